// Putting findings into words, and counting those that come again.
#include "sim/check/state.h"

#include <inttypes.h>

Witness witness_of(const Visit *visit, Touch touch) {
    const Site *site = visit->site;
    bool names_caller = site && site->is_in_routine && visit->warp->last_call;
    return (Witness){.work = visit->work,
                     .site = names_caller ? visit->warp->last_call : site,
                     .block = visit->access.block,
                     .warp = visit->access.warp,
                     .touch = touch};
}

Witness witness_of_lanes(const Visit *visit, LaneMask lanes, const char *action) {
    Witness witness = witness_of(visit, (Touch){.lane = (uint8_t)(lanes ? lowest_bit(lanes) : 0)});
    witness.action = action;
    return witness;
}

static char *describe_action(const Witness *witness) {
    static const char *const verbs[] = {"reads", "writes", "updates"};
    const Touch *touch = &witness->touch;
    const char *verb = witness->work->kind == COMMAND_CALL ||
                               (witness->site && witness->site->action == ACTION_FREE_COLUMNS)
                           ? "frees"
                           : verbs[touch->kind];
    uint32_t offset = touch->address & SHARED_OFFSET_MASK;
    if (witness->action)
        return copy_string(witness->action);
    if (touch->space == SPACE_LANES)
        return format_string("reads lane %" PRIu64 "'s value", touch->address);
    if (touch->space == SPACE_TENSOR)
        return format_string("%s tensor memory at lane %u, column %u", verb,
                             offset / TENSOR_LANE_BYTES, offset % TENSOR_LANE_BYTES / 4);
    if (witness->site && witness->site->action >= ACTION_MBARRIER_INIT &&
        witness->site->action <= ACTION_SIGNAL_AFTER_MMAS && touch->bytes == sizeof(uint64_t))
        verb = witness->site->action == ACTION_MBARRIER_INIT ? "sets up an mbarrier in" : "uses";
    return format_string("%s %s memory at 0x%" PRIx64, verb, space_name(touch->space),
                         touch->space == SPACE_SHARED ? offset : touch->address);
}

static char *describe_actor(const CheckedWork *work) {
    static const char *const names[] = {[COMMAND_COPY_TO_DEVICE] = "a copy to the device",
                                        [COMMAND_COPY_TO_HOST] = "a copy to the host",
                                        [COMMAND_COPY_ON_DEVICE] = "a copy on the device",
                                        [COMMAND_FILL] = "a memset"};
    if (work->kind == COMMAND_HOST_WAIT)
        return format_string("the host (%s)", work->place);
    if (work->kind == COMMAND_CALL)
        return copy_string("an asynchronous free");
    return format_string("%s in stream %" PRIu64, names[work->kind], work->stream);
}

static Party describe(const Witness *witness) {
    const CheckedWork *work = witness->work;
    const Site *site = witness->site;
    if (!site)
        return (Party){.action = describe_action(witness), .actor = describe_actor(work)};
    Dim3 block =
        block_position(&(Launch){.grid = work->grid, .cluster = work->cluster}, witness->block);
    uint64_t number = witness->warp * (work->sites->is_amd ? 64U : 32U) + witness->touch.lane;
    Dim3 thread = position_in(work->block, number);
    return (Party){.action = describe_action(witness),
                   .kernel = copy_string(work->sites->mangled),
                   .launch = work->launch,
                   .block = {block.x, block.y, block.z},
                   .thread = {thread.x, thread.y, thread.z},
                   .file = site->file ? copy_string(site->file) : NULL,
                   .line = site->line,
                   .pc = site->pc,
                   .instruction = copy_string(site->text)};
}

static uint64_t hash_of(const Witness *witness) {
    return !witness ? 0 : witness->site ? (uintptr_t)witness->site : witness->work->kind;
}

void report_finding(Checker *checker, Verdict verdict, const Witness *first,
                    const Witness *second) {
    uint64_t key = (hash_of(first) * UINT64_C(0x9e3779b97f4a7c15) + hash_of(second)) * 16 +
                   2UL * verdict.kind + verdict.is_deliberate;
    PendingFinding *pending = address_table_get(&checker->pending_table, key);
    if (pending && pending->reach >= verdict.reach) {
        pending->finding.count++;
        return;
    }
    if (!pending) {
        pending = NEW(PendingFinding);
        address_table_put(&checker->pending_table, key, pending);
        ARRAY_PUSH(&checker->pending, pending);
    }
    uint64_t count = pending->finding.count + 1;
    finding_free(&pending->finding);
    *pending =
        (PendingFinding){{.kind = verdict.kind,
                          .is_deliberate = verdict.is_deliberate,
                          .count = count,
                          .advice = copy_string(verdict.advice),
                          .party_count = second ? 2 : 1,
                          .parties = {describe(first), second ? describe(second) : (Party){0}}},
                         verdict.reach};
}

// The first finding of a mistake is the one that is shown.
void flush_findings(Checker *checker) {
    for (unsigned reach = REACH_COUNT; reach-- > 0;) {
        ARRAY_FOR_EACH(PendingFinding *const, pending, &checker->pending) {
            if ((*pending)->reach == reach && checker->client.on_finding)
                checker->client.on_finding(checker->client.context, &(*pending)->finding);
        }
    }
    ARRAY_FOR_EACH(PendingFinding *const, pending, &checker->pending) {
        finding_free(&(*pending)->finding);
        free(*pending);
    }
    checker->pending.count = 0;
    address_table_free(&checker->pending_table);
}
