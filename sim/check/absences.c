// Barriers that only some threads reach.
//
// A thread that returns early is no mistake: the hardware counts it as having arrived, and many
// correct programs rely on that. A thread is at fault if it goes round the barrier to code that the
// others run after it, or if it waits at another barrier. Only stores and comparisons count as such
// code, since the way to a return may lead through any of the rest.
#include "sim/check/state.h"

static const char *const every_thread =
    "Every thread of the block that has not returned must reach the same barrier: move it out of "
    "the condition, or out of the loop whose length differs.";

static const char *const every_lane =
    "The mask of a warp collective names lanes that do not call it: make the mask with "
    "__ballot_sync() before the branch, or call it in all of them.";

// A compiler may copy one statement into several places.
static bool are_one_statement(const Site *a, const Site *b) {
    return a == b || (a->line && a->line == b->line && a->file == b->file);
}

static void report_barrier(const Visit *visit, const char *advice, const Witness *barrier,
                           const Witness *other) {
    report_finding(visit->checker, (Verdict){.kind = FINDING_BARRIER, .advice = advice}, barrier,
                   other);
}

static void confirm(const Visit *visit, Absentee *absentee, const char *advice) {
    if (!absentee->barrier.site || !are_one_statement(absentee->effect.site, visit->site))
        return;
    report_barrier(visit, advice, &absentee->barrier, &absentee->effect);
    *absentee = (Absentee){0};
}

static void check_rejoined(const Visit *visit) {
    CheckedWarp *warp = visit->warp;
    LaneMask lanes = visit->record->guard;
    if (!(lanes & warp->passed_by))
        return;
    Witness other = witness_of_lanes(visit, lanes & warp->passed_by, "comes here without it");
    if (lanes & ~warp->passed_by || visit->site->action == ACTION_BARRIER) {
        report_barrier(visit, every_thread, &warp->barrier_place, &other);
        warp->passed_by = 0;
    }
}

void note_effect(const Visit *visit) {
    CheckedWarp *warp = visit->warp;
    check_rejoined(visit);
    confirm(visit, &warp->block->absentee, every_thread);
    confirm(visit, &warp->absentee, every_lane);
    warp->last_effect = visit->site;
    warp->last_effect_lanes = visit->record->guard;
}

// A barrier that is named by its caller is in the compiler's routine for a warp that has split.
static bool is_aligned(const Site *site) {
    return site->action == ACTION_BARRIER && !site->is_unaligned;
}

// Only the first barrier, with no count, is __syncthreads(). The others may be reached from
// different places, as they are when warps are specialised. Without lines, two barriers cannot be
// told from two copies of one.
void note_arrival(const Visit *visit, const CheckedBarrier *barrier) {
    CheckedWarp *warp = visit->warp;
    const Record *record = visit->record;
    Witness place = witness_of_lanes(visit, record->guard, "waits at a barrier");
    if (!warp->barrier && !warp->barrier_threads) {
        check_rejoined(visit);
        const Witness *other = warp->at_barrier   ? &warp->barrier_place
                               : barrier->arrived ? &barrier->first
                                                  : NULL;
        if (other && place.site->line && is_aligned(other->site) && is_aligned(place.site) &&
            !are_one_statement(other->site, place.site))
            report_barrier(visit, every_thread, other, &place);
        if (!visit->launch->launch->active_masks_inferred && record->guard)
            warp->passed_by =
                (visit->launch->sites->is_lockstep ? warp->live : record->active) & ~record->guard;
    }
    warp->barrier_place = place;
    warp->last_effect_lanes &= ~record->guard;
}

// Lanes may meet at different places, but only to do the same thing.
void note_warp_arrival(const Visit *visit, LaneMask mask) {
    CheckedWarp *warp = visit->warp;
    const char *collective = visit->site->collective;
    Witness place = witness_of_lanes(visit, visit->record->guard, "waits for its mask's lanes");
    Witness *earlier = &warp->warp_barrier_place;
    if ((warp->at_warp_barrier & mask) >> earlier->touch.lane & 1 && collective &&
        warp->collective && collective != warp->collective) {
        bool is_block_barrier = visit->site[1].action == ACTION_BARRIER;
        report_barrier(visit, every_lane, is_block_barrier ? earlier : &place,
                       is_block_barrier ? &place : earlier);
    }
    *earlier = place;
    warp->collective = collective;
}

static void keep_furthest(Absentee *absentee, const Witness *effect) {
    if (!absentee->barrier.site && (!absentee->effect.site || absentee->effect.site < effect->site))
        absentee->effect = *effect;
}

void note_exit(const Visit *visit, LaneMask lanes) {
    CheckedWarp *warp = visit->warp;
    if (!(lanes & warp->last_effect_lanes))
        return;
    Witness effect =
        witness_of_lanes(visit, lanes & warp->last_effect_lanes, "comes here without it");
    effect.site = warp->last_effect;
    keep_furthest(&warp->block->absentee, &effect);
    keep_furthest(&warp->absentee, &effect);
}

void note_opening(Absentee *absentee, const Witness *barrier, LaneMask awaited) {
    const Witness *effect = &absentee->effect;
    if (effect->site && !absentee->barrier.site && awaited >> effect->touch.lane & 1 &&
        effect->site > barrier->site)
        absentee->barrier = *barrier;
}

void report_stalemate(const Visit *visit) {
    const CheckedWarp *warp = visit->warp;
    const Site *site = visit->site;
    if (site->action == ACTION_BARRIER)
        check_block_barrier(visit);
    else if (site->role == ROLE_WARP_BARRIER)
        check_warp_barrier(visit);
    if (warp->at_warp_barrier && warp->at_barrier)
        report_barrier(visit, every_lane, &warp->warp_barrier_place, &warp->barrier_place);
}
