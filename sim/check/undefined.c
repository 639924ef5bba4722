// Following undefined values through registers, as Valgrind's Memcheck does.
//
// Correct code often loads what it has not written: the padding of a struct, or the end of a last
// tile. So a load is reported only when its value reaches a branch, an address, an atomic or global
// memory. Where it is not known whether a result depends on the value, it is taken not to.
#include "sim/check/state.h"

typedef struct {
    LaneMask any, all; // the lanes in which any of the registers is undefined, and all are
    uint32_t origin;
} Taint;

static Taint taint_of(const Undefined *undefined, const Spans *spans) {
    Taint taint = {.all = spans->count ? ALL_LANES : 0};
    for (const Span *span = spans->items; span < spans->items + spans->count; span++) {
        for (unsigned value = span->first; value < span->first + span->count; value++) {
            taint.any |= undefined->lanes[value];
            taint.all &= undefined->lanes[value];
            taint.origin =
                undefined->lanes[value] && !taint.origin ? undefined->origins[value] : taint.origin;
        }
    }
    return taint;
}

void note_undefined(Visit *visit, const Touch *touch, FindingKind kind, const char *advice) {
    CheckedLaunch *launch = visit->launch;
    if (!launch->origins)
        launch->origins = NEW_ARRAY(Origin, launch->sites->sites.count);
    if ((visit->result_origin & ~MAY_BE_PADDING) != index_of_site(visit) + 1)
        launch->origins[index_of_site(visit)] = (Origin){witness_of(visit, *touch), kind, advice};
    visit->undefined_result |= bit(touch->lane);
    visit->result_origin = index_of_site(visit) + 1;
}

void report_use(const Visit *visit, uint32_t origin, LaneMask lanes, const char *action) {
    const Origin *cause = &visit->launch->origins[(origin & ~MAY_BE_PADDING) - 1];
    Witness use = witness_of_lanes(visit, lanes, action);
    report_finding(visit->checker, (Verdict){.kind = cause->kind, .advice = cause->advice},
                   &cause->witness, use.site == cause->witness.site ? NULL : &use);
}

static void check_use(const Visit *visit, Taint taint, LaneMask lanes, const char *action) {
    if (taint.any & lanes)
        report_use(visit, taint.origin, taint.any & lanes, action);
}

static void shuffle(Visit *visit, Taint operand) {
    const CheckedWarp *warp = visit->warp;
    bool follows_barrier = index_of_site(visit) && visit->site[-1].role == ROLE_WARP_BARRIER;
    visit->result_origin = operand.origin;
    ARRAY_FOR_EACH(const Touch, touch, &visit->launch->access_log->touches) {
        LaneMask members =
            visit->record->guard | (follows_barrier ? warp->masks[touch->lane] & warp->live : 0);
        unsigned source = touch->address % MAX_LANES;
        if (!(members >> source & 1))
            note_undefined(visit, touch, FINDING_BARRIER,
                           "The lane that it reads takes no part in the shuffle, so the value is "
                           "undefined: call it in that lane too, or do not use the result.");
        else if (operand.any >> source & 1)
            visit->undefined_result |= bit(touch->lane);
    }
}

static void compute(Visit *visit, Taint operands) {
    LaneMask lanes = visit->record->guard;
    Spread spread = visit->site->spread;
    visit->result_origin = operands.origin & ~(visit->site->is_move ? 0 : MAY_BE_PADDING);
    visit->undefined_result = spread == SPREAD_ANY                                 ? operands.any
                              : spread == SPREAD_ALL                               ? operands.all
                              : spread == SPREAD_MIXED && !(lanes & ~operands.any) ? lanes
                                                                                   : 0;
}

void read_operands(Visit *visit) {
    const Site *site = visit->site;
    const Undefined *undefined = visit->warp->undefined;
    bool has_any = undefined && undefined->count;
    Taint operands = has_any ? taint_of(undefined, &site->operands) : (Taint){0};
    if (site->spread == SPREAD_SHUFFLE) {
        shuffle(visit, operands);
        return;
    }
    if (!has_any)
        return;
    LaneMask lanes = visit->record->guard;
    if (writes_memory(site) || site->action == ACTION_BRANCH || site->action == ACTION_EXIT)
        check_use(visit, taint_of(undefined, &site->conditions), visit->record->active,
                  "branches on the result");
    check_use(visit, taint_of(undefined, &site->addresses), lanes, "uses the result as an address");
    if (is_atomic(site)) {
        check_use(visit, operands, lanes, "gives the result to an atomic");
    } else if (site->action == ACTION_STORE) {
        visit->undefined_operand =
            site->is_collective && lanes & ~operands.all ? 0 : operands.all & lanes;
        visit->operand_origin = operands.origin;
    } else if (!visit->launch->access_log->touches.count) {
        compute(visit, operands);
    }
}

static void set_lanes(Undefined *undefined, const Spans *spans, LaneMask written, Taint taint) {
    for (const Span *span = spans->items; span < spans->items + spans->count; span++) {
        for (unsigned value = span->first; value < span->first + span->count; value++) {
            LaneMask lanes = (undefined->lanes[value] & ~written) | taint.any;
            undefined->count += (unsigned)(lanes != 0) - (undefined->lanes[value] != 0);
            undefined->lanes[value] = lanes;
            undefined->origins[value] = taint.any ? taint.origin : undefined->origins[value];
        }
    }
}

void write_results(Visit *visit) {
    const Site *site = visit->site;
    CheckedWarp *warp = visit->warp;
    LaneMask lanes = visit->record->guard;
    Taint result = {.any = visit->undefined_result & lanes, .origin = visit->result_origin};
    // What an atomic or an asynchronous unit reads goes straight into its result in memory.
    if (result.any && site->action != ACTION_LOAD && site->action != ACTION_ASYNC_COPY &&
        site->spread != SPREAD_SHUFFLE && visit->launch->access_log->touches.count) {
        report_use(visit, result.origin, result.any, "uses the result");
        result.any = 0;
    }
    LaneMask any = result.any;
    for (unsigned word = 0; word < MOST_LOADED_WORDS; word++)
        any |= visit->undefined_words[word];
    if (any && !warp->undefined)
        warp->undefined = NEW(Undefined);
    if (!warp->undefined || (!any && !warp->undefined->count))
        return;
    Taint conditions = taint_of(warp->undefined, &site->conditions);
    if (conditions.any & visit->record->active && site->action != ACTION_BRANCH)
        result = (Taint){.any = result.any | (conditions.any & visit->record->active),
                         .origin = conditions.origin};
    set_lanes(warp->undefined, &site->results, lanes, result);
    Span loaded = site->results.items[0];
    for (unsigned word = 0;
         site->action == ACTION_LOAD && word < min_u64(loaded.count, MOST_LOADED_WORDS); word++)
        set_lanes(warp->undefined, &(Spans){{{(uint16_t)(loaded.first + word), 1}}, 1}, 0,
                  (Taint){.any = visit->undefined_words[word], .origin = visit->result_origin});
}
