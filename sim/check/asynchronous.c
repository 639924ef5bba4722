// Copies and MMAs that a warp waits for by group, and its accesses to tensor memory. Each kind is
// an agent of its own, which even the thread that issued them knows nothing of until it has waited.
#include "sim/check/state.h"

static CheckedWarp *leader_of(const CheckedWarp *warp) {
    return &warp->block->warps[warp->index - warp->index % WARPGROUP_WARPS];
}

// A load of tensor memory is waited for through the control barrier that it holds.
static void wait_for_loads(const Visit *visit, const Control *control) {
    CheckedWarp *warp = visit->warp;
    FOR_EACH_BIT(barrier, control->wait_mask & low_bits(CONTROL_BARRIERS)) {
        if (warp->load_times[barrier])
            warp_learn_of(warp, ALL_LANES, warp->agents[ENDS_WITH_LOAD_WAIT],
                          warp->load_times[barrier]);
        warp->load_times[barrier] = 0;
    }
}

static bool overlap(const Spans *spans, Span other) {
    for (const Span *span = spans->items; span < spans->items + spans->count; span++) {
        if (span->first < other.first + other.count && other.first < span->first + span->count)
            return true;
    }
    return false;
}

static void check_busy_registers(const Visit *visit) {
    const Site *site = visit->site;
    Span sums = visit->warp->busy_mma->results.items[0];
    if (site->action == ACTION_GROUP_MMA ||
        !(overlap(&site->operands, sums) || overlap(&site->results, sums)))
        return;
    Witness use = witness_of_lanes(visit, visit->record->guard, "uses the registers of the sums");
    Witness mma = witness_of_lanes(visit, visit->record->guard, "starts an MMA into them");
    mma.site = visit->warp->busy_mma;
    report_finding(visit->checker,
                   (Verdict){.kind = FINDING_UNFINISHED_COPY,
                             .advice =
                                 "The MMA may still be running: wait for it with wgmma.wait_group "
                                 "before its sums are used."},
                   &use, &mma);
}

void begin_asynchronous(Visit *visit) {
    CheckedWarp *warp = visit->warp;
    const Instruction *instruction = &visit->launch->launch->code.items[visit->record->instruction];
    if (warp->agents[ENDS_WITH_LOAD_WAIT])
        wait_for_loads(visit, &instruction->control);
    if (warp->busy_mma && visit->record->guard)
        check_busy_registers(visit);
    Ending ending = visit->site->ending;
    if (ending == ENDS_AT_ONCE)
        return;
    if (visit->site->action == ACTION_BULK_COPY &&
        !record_operand(visit->record, OPERAND_SIGNALLED_BYTES))
        ending = ENDS_WITH_COPY_GROUP;
    visit->access.ending = (uint8_t)ending;
    // A warpgroup's MMAs end together.
    visit->access.agent = agent_of(ending == ENDS_WITH_MMA_GROUP ? leader_of(warp) : warp, ending);
    visit->access.time = ending == ENDS_WITH_MMA_GROUP ? warp->mma_groups : warp->time;
}

static void commit(CheckedWarp *warp) {
    warp->commit_times[warp->commits++ % REMEMBERED_GROUPS] = ++warp->time;
}

static void wait_for_groups(const Visit *visit, uint64_t left) {
    CheckedWarp *warp = visit->warp;
    if (left >= min_u64(warp->commits, REMEMBERED_GROUPS) || !warp->agents[ENDS_WITH_COPY_GROUP])
        return;
    warp->awaited_time = warp->commit_times[(warp->commits - left - 1) % REMEMBERED_GROUPS];
    warp_learn_of(warp, visit->record->guard, warp->agents[ENDS_WITH_COPY_GROUP],
                  warp->awaited_time);
}

static void wait_for_mmas(const Visit *visit, uint64_t left) {
    CheckedWarp *warp = visit->warp;
    if (left >= warp->mma_groups)
        return;
    uint32_t done = warp->mma_groups - (uint32_t)left;
    warp_learn_of(warp, ALL_LANES, agent_of(leader_of(warp), ENDS_WITH_MMA_GROUP), done);
    warp->busy_mma = warp->busy_mma_group < done ? NULL : warp->busy_mma;
}

void end_asynchronous(const Visit *visit) {
    CheckedWarp *warp = visit->warp;
    const Site *site = visit->site;
    const Record *record = visit->record;
    const Instruction *instruction = &visit->launch->launch->code.items[record->instruction];
    // On AMD each access to global memory is a group of its own.
    if (site->action == ACTION_ASYNC_COMMIT || instruction->counted_by & bit(COUNTER_GLOBAL))
        commit(warp);
    if (site->action == ACTION_ASYNC_WAIT)
        wait_for_groups(visit, record_operand(record, OPERAND_GROUPS_LEFT));
    else if (site->action == ACTION_COUNTER_WAIT)
        wait_for_groups(visit, instruction->amounts[COUNTER_GLOBAL]);
    else if (site->action == ACTION_GROUP_MMA_WAIT)
        wait_for_mmas(visit, record_operand(record, OPERAND_GROUPS_LEFT));
    // A wait for all of a bulk store differs from one for its source by emptying the L1.
    else if (site->action == ACTION_INVALIDATE && warp->agents[ENDS_WITH_FULL_WAIT])
        warp_learn_of(warp, record->guard, warp->agents[ENDS_WITH_FULL_WAIT], warp->awaited_time);
    else if (site->role == ROLE_STORE_WAIT && warp->agents[ENDS_WITH_STORE_WAIT])
        warp_learn_of(warp, ALL_LANES, warp->agents[ENDS_WITH_STORE_WAIT], ++warp->time);
    else if (site->ending == ENDS_WITH_LOAD_WAIT &&
             instruction->control.write_barrier < CONTROL_BARRIERS)
        warp->load_times[instruction->control.write_barrier] = ++warp->time;
    if (site->action != ACTION_GROUP_MMA)
        return;
    if (site->results.count) {
        warp->busy_mma = site;
        warp->busy_mma_group = warp->mma_groups;
    }
    warp->mma_groups += record_operand(record, OPERAND_ENDS_GROUP) != 0;
}
