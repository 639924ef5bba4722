// The order that the barriers of warps, blocks and clusters give. Lanes that have ended count as
// having arrived.
#include "sim/check/state.h"

static void release_warps(CheckedBlock *block, unsigned id) {
    const CheckedBarrier *barrier = &block->barriers[id];
    for (CheckedWarp *warp = block->warps; warp < block->warps + block->cluster->launch->warps;
         warp++) {
        if (!warp->has_arrived || warp->barrier != id)
            continue;
        warp_adopt(warp, warp->at_barrier, barrier->gathered.clock);
        warp->at_barrier = 0;
        warp->has_arrived = false;
        // Many programs fence in every thread, and set the flag in one after a barrier.
        if (barrier->fenced.clock != warp->fenced_far)
            inherit_fence(warp, barrier->fenced.clock);
    }
}

static void open_if_complete(CheckedBlock *block, unsigned id) {
    CheckedBarrier *barrier = &block->barriers[id];
    bool is_for_all = !barrier->expected || barrier->expected == block->cluster->launch->warps;
    if (!barrier->arrived ||
        barrier->arrived < (is_for_all ? block->warps_left : barrier->expected))
        return;
    bool lacks_warps = is_for_all && barrier->arrived < block->cluster->launch->warps;
    if (lacks_warps && !barrier->has_waiter)
        return;
    if (lacks_warps)
        clock_join(&barrier->gathered.clock, block->ended.clock);
    if (is_for_all)
        note_opening(&block->absentee, &barrier->first, ALL_LANES);
    release_warps(block, id);
    gathering_clear(&barrier->gathered);
    gathering_clear(&barrier->fenced);
    barrier->arrived = 0;
    barrier->has_waiter = false;
}

static void arrive(CheckedWarp *warp, LaneMask lanes) {
    CheckedBarrier *barrier = &warp->block->barriers[warp->barrier];
    warp_publish(warp, lanes, &barrier->gathered);
    gathering_add(&barrier->fenced, warp->fenced_far);
    barrier->expected =
        (unsigned)divide_up(warp->barrier_threads, warp->block->cluster->launch->launch->lanes);
    barrier->has_waiter |= warp->has_arrived;
    if (!barrier->arrived++)
        barrier->first = warp->barrier_place;
    open_if_complete(warp->block, warp->barrier);
}

static void arrive_if_gathered(CheckedWarp *warp) {
    if (!warp->at_barrier || warp->has_arrived || warp->live & ~warp->at_barrier)
        return;
    warp->has_arrived = true;
    arrive(warp, warp->at_barrier);
}

void check_block_barrier(const Visit *visit) {
    CheckedWarp *warp = visit->warp;
    const Record *record = visit->record;
    warp->barrier = (unsigned)min_u64(record_operand(record, OPERAND_BARRIER_ID), UNNAMED_BARRIER);
    warp->barrier_threads =
        (unsigned)min_u64(record_operand(record, OPERAND_BARRIER_THREADS), MAX_BLOCK_THREADS);
    note_arrival(visit, &warp->block->barriers[warp->barrier]);
    if (visit->site->action == ACTION_BARRIER_ARRIVE) {
        arrive(warp, record->guard);
        return;
    }
    warp->at_barrier |= visit->launch->sites->is_lockstep ? warp->live : record->active;
    arrive_if_gathered(warp);
}

static void open_warp_barriers(CheckedWarp *warp) {
    for (LaneMask left = warp->at_warp_barrier; left;) {
        uint32_t mask = warp->masks[lowest_bit(left)];
        LaneMask alike = 0;
        FOR_EACH_BIT(lane, left)
            alike |= warp->masks[lane] == mask ? bit((unsigned)lane) : 0;
        left &= ~alike;
        if (mask & warp->live & ~warp->at_warp_barrier)
            continue;
        LaneMask members = (mask & warp->live) | alike;
        note_opening(&warp->absentee, &warp->warp_barrier_place, mask);
        warp_synchronise(warp, members);
        warp->at_warp_barrier &= ~members;
        left &= ~members;
    }
}

// A capture does not have the masks, so it is given the benefit of the doubt.
void check_warp_barrier(const Visit *visit) {
    CheckedWarp *warp = visit->warp;
    const Touches *touches = &visit->launch->access_log->touches;
    if (!touches->count) {
        warp_synchronise(warp, warp->live);
        return;
    }
    note_warp_arrival(visit, touches->items[0].address);
    ARRAY_FOR_EACH(const Touch, touch, touches) {
        warp->masks[touch->lane] = (uint32_t)touch->address;
        warp->at_warp_barrier |= bit(touch->lane);
        if (touch->address >> touch->lane & 1)
            continue;
        Witness witness = witness_of_lanes(visit, bit(touch->lane), "is not in its own mask");
        report_finding(
            visit->checker,
            (Verdict){.kind = FINDING_BARRIER,
                      .advice =
                          "The mask of a warp collective must name every lane that calls it."},
            &witness, NULL);
    }
    open_warp_barriers(warp);
}

static bool cluster_has_arrived(const CheckedCluster *cluster) {
    const CheckedLaunch *launch = cluster->launch;
    for (unsigned rank = launch->blocks; rank-- > 0;) {
        for (unsigned i = launch->warps; i-- > 0;) {
            const CheckedWarp *warp = &cluster->blocks[rank].warps[i];
            if (warp->live && warp->cluster_arrivals <= cluster->openings)
                return false;
        }
    }
    return true;
}

static void open_cluster_barrier(CheckedCluster *cluster) {
    const CheckedLaunch *launch = cluster->launch;
    if (!cluster->arrivals.clock || !cluster_has_arrived(cluster))
        return;
    for (unsigned rank = 0; rank < launch->blocks; rank++)
        clock_join(&cluster->arrivals.clock, cluster->blocks[rank].ended.clock);
    clock_assign(&cluster->opened, cluster->arrivals.clock);
    gathering_clear(&cluster->arrivals);
    cluster->openings++;
    for (unsigned rank = 0; rank < launch->blocks; rank++) {
        for (unsigned i = 0; i < launch->warps; i++) {
            CheckedWarp *warp = &cluster->blocks[rank].warps[i];
            if (warp->at_cluster_barrier)
                warp_learn(warp, warp->at_cluster_barrier, cluster->opened);
            warp->at_cluster_barrier = 0;
        }
    }
}

void check_cluster_barrier(const Visit *visit) {
    CheckedWarp *warp = visit->warp;
    CheckedCluster *cluster = warp->block->cluster;
    if (visit->site->action == ACTION_CLUSTER_ARRIVE) {
        warp_publish(warp, visit->record->guard, &cluster->arrivals);
        warp->cluster_arrivals++;
        open_cluster_barrier(cluster);
    } else if (warp->cluster_arrivals <= cluster->openings) {
        warp_learn(warp, visit->record->guard, cluster->opened);
    } else {
        warp->at_cluster_barrier |= visit->record->guard;
    }
}

void check_exit(const Visit *visit) {
    CheckedWarp *warp = visit->warp;
    CheckedBlock *block = warp->block;
    const CheckedLaunch *launch = visit->launch;
    LaneMask leaving = warp->live & (launch->sites->is_amd ? ALL_LANES : visit->record->guard);
    if (!leaving)
        return;
    note_exit(visit, leaving);
    if (launch->sites->has_barriers || launch->blocks > 1)
        warp_publish(warp, leaving, &block->ended);
    warp->live &= ~leaving;
    open_warp_barriers(warp);
    arrive_if_gathered(warp);
    if (warp->live)
        return;
    block->warps_left--;
    for (unsigned id = 0; id <= UNNAMED_BARRIER; id++)
        open_if_complete(block, id);
    open_cluster_barrier(block->cluster);
}
