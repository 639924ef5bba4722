// The order that mbarriers give. A wait learns what came before the arrivals of the phase that it
// waits for, and that the copies which signalled that phase have ended.
#include "isa/mbarrier.h"
#include "sim/check/state.h"

struct CheckedMbarrier {
    uint64_t place; // in its cluster's shadow
    Mbarrier state;
    uint32_t agent, phases;
    Gathering gathered;
    VectorClock *completed;
};

static CheckedMbarrier *mbarrier_at(const CheckedBlock *block, uint64_t address) {
    CheckedCluster *cluster = block->cluster;
    uint64_t place = place_in_cluster(block, SPACE_SHARED, address);
    ARRAY_FOR_EACH(CheckedMbarrier *const, known, &cluster->mbarriers) {
        if ((*known)->place == place)
            return *known;
    }
    CheckedMbarrier *barrier = NEW(CheckedMbarrier);
    barrier->place = place;
    barrier->agent = ++cluster->launch->agents;
    if ((place & SHARED_OFFSET_MASK) == PAIR_HANDSHAKE_ADDRESS)
        barrier->state = pair_handshake((unsigned)(place >> RANK_SHIFT));
    ARRAY_PUSH(&cluster->mbarriers, barrier);
    return barrier;
}

void free_mbarriers(CheckedCluster *cluster) {
    ARRAY_FOR_EACH(CheckedMbarrier *const, barrier, &cluster->mbarriers) {
        gathering_clear(&(*barrier)->gathered);
        clock_release((*barrier)->completed);
        free(*barrier);
    }
    free(cluster->mbarriers.items);
}

// For a pair of blocks, the signal goes to whichever of the receiver's pair the address names.
static uint32_t signalled_address(const Visit *visit, unsigned receiver) {
    unsigned own_rank = visit->warp->block->rank;
    uint32_t address = (uint32_t)record_operand(visit->record, OPERAND_MBARRIER);
    if (!record_operand(visit->record, OPERAND_MULTICAST))
        return address;
    if (visit->site->action == ACTION_BULK_COPY &&
        visit->launch->launch->code.items[visit->record->instruction].paired)
        receiver = (receiver & ~1U) | (rank_at(address, own_rank) & 1);
    return in_block_of_rank(address, receiver, own_rank);
}

static uint64_t receivers_of(const Visit *visit) {
    uint64_t multicast = record_operand(visit->record, OPERAND_MULTICAST);
    return multicast ? multicast & low_bits(visit->launch->blocks) : 1;
}

void stamp_with_mbarrier(Visit *visit, const Touch *touch) {
    const CheckedBlock *block = visit->warp->block;
    const Addresses *addresses = &visit->record->addresses;
    unsigned receiver = touch->space == SPACE_SHARED && touch->kind != TOUCH_READ
                            ? rank_at((uint32_t)touch->address, block->rank)
                            : lowest_bit(receivers_of(visit) | bit(MAX_CLUSTER_BLOCKS));
    const CheckedMbarrier *barrier = mbarrier_at(block, addresses->lanes >> touch->lane & 1
                                                            ? lane_address(addresses, touch->lane)
                                                            : signalled_address(visit, receiver));
    visit->access.agent = barrier->agent;
    visit->access.time = barrier->phases;
}

// Setting one up is a write, which every use must follow.
static CheckedMbarrier *use(const Visit *visit, uint64_t address, LaneMask lanes, TouchKind kind) {
    CheckedBlock *block = visit->warp->block;
    const CheckedLaunch *launch = visit->launch;
    CheckedMbarrier *barrier = mbarrier_at(block, address);
    if ((address & SHARED_OFFSET_MASK) < launch->launch->shared_first ||
        !launch->launch->has_access_logs)
        return barrier;
    Touch touch = {address,      sizeof(Mbarrier), (uint8_t)lowest_bit(lanes),
                   SPACE_SHARED, (uint8_t)kind,    false};
    Visit own = *visit;
    own.access.ending = ENDS_AT_ONCE;
    own.access.agent = visit->warp->agents[ENDS_AT_ONCE];
    own.access.time = visit->warp->time;
    own.leaves_no_trace = kind == TOUCH_READ;
    Witness witness = witness_of(visit, touch);
    if (!check_touch(&own, &block->cluster->shadow, barrier->place, &touch).has_defined &&
        kind == TOUCH_READ)
        report_finding(
            visit->checker,
            (Verdict){.kind = FINDING_UNINITIALISED,
                      .advice = "The mbarrier has not been set up: do that first, and then have a "
                                "barrier."},
            &witness, NULL);
    return barrier;
}

static void complete_phase(CheckedCluster *cluster, CheckedMbarrier *barrier) {
    clock_raise(&barrier->gathered.clock, barrier->agent, ALL_LANES, ++barrier->phases);
    clock_assign(&barrier->completed, barrier->gathered.clock);
    if (barrier->place >> RANK_SHIFT >= cluster->launch->blocks)
        return;
    CheckedWarp *warps = cluster->blocks[barrier->place >> RANK_SHIFT].warps;
    for (CheckedWarp *warp = warps; warp < warps + cluster->launch->warps; warp++) {
        if (warp->at_mbarrier && warp->mbarrier == barrier) {
            warp_learn(warp, warp->at_mbarrier, barrier->completed);
            warp->at_mbarrier = 0;
        }
    }
}

static void signal_one(const Visit *visit, uint64_t address, LaneMask lanes,
                       MbarrierUpdate update) {
    CheckedWarp *warp = visit->warp;
    CheckedMbarrier *barrier = use(visit, address, lanes, TOUCH_READ);
    Action action = visit->site->action;
    warp_publish(warp, lanes, &barrier->gathered);
    if (action == ACTION_SIGNAL_AFTER_COPIES || action == ACTION_SIGNAL_AFTER_MMAS)
        clock_raise(&barrier->gathered.clock,
                    agent_of(warp, action == ACTION_SIGNAL_AFTER_MMAS ? ENDS_WITH_COMMIT
                                                                      : ENDS_WITH_COPY_GROUP),
                    ALL_LANES, warp->time);
    bool phase = barrier->state >> 63;
    barrier->state = mbarrier_updated(barrier->state, update);
    if (mbarrier_has_passed(barrier->state, phase))
        complete_phase(warp->block->cluster, barrier);
}

static void signal_all(const Visit *visit) {
    const Record *record = visit->record;
    const Addresses *addresses = &record->addresses;
    for (LaneMask left = addresses->lanes; left;) {
        uint64_t address = lane_address(addresses, lowest_bit(left));
        LaneMask lanes = 0;
        FOR_EACH_BIT(lane, left)
            lanes |= lane_address(addresses, (unsigned)lane) == address ? bit((unsigned)lane) : 0;
        signal_one(visit, address, lanes,
                   recorded_update(record->operands, record->operand_count, lanes));
        left &= ~lanes;
    }
    MbarrierUpdate update =
        visit->site->action == ACTION_BULK_COPY
            ? (MbarrierUpdate){.bytes = (int32_t)(0 - (uint32_t)record_operand(
                                                          record, OPERAND_SIGNALLED_BYTES))}
            : recorded_update(record->operands, record->operand_count, 1);
    FOR_EACH_BIT(receiver, addresses->lanes ? 0 : receivers_of(visit))
        signal_one(visit, signalled_address(visit, (unsigned)receiver), record->guard, update);
}

// Those that ordinary stores set up are in the access log already.
static void set_up(const Visit *visit) {
    const Record *record = visit->record;
    FOR_EACH_BIT(lane, record->addresses.lanes) {
        uint64_t packed = record_operand(record, (unsigned)lane / ARRIVALS_IN_OPERAND);
        uint32_t arrivals = (uint32_t)(packed >> lane % ARRIVALS_IN_OPERAND * ARRIVALS_BITS &
                                       low_bits(ARRIVALS_BITS));
        if (arrivals)
            mbarrier_at(visit->warp->block, lane_address(&record->addresses, (unsigned)lane))
                ->state = mbarrier_make(arrivals, false);
    }
    if (!record->addresses.lanes)
        use(visit, record->operands[OPERAND_MBARRIER], record->guard, TOUCH_WRITE)->state =
            record_operand(record, OPERAND_INITIAL_STATE);
}

static void wait_for_phase(const Visit *visit) {
    CheckedWarp *warp = visit->warp;
    const Record *record = visit->record;
    const CheckedMbarrier *barrier =
        use(visit, record->operands[OPERAND_MBARRIER], record->guard, TOUCH_READ);
    if (mbarrier_has_passed(barrier->state, record_operand(record, OPERAND_PHASE))) {
        warp_learn(warp, record->guard, barrier->completed);
    } else {
        warp->at_mbarrier = record->guard;
        warp->mbarrier = barrier;
    }
}

void check_mbarrier(Visit *visit) {
    Action action = visit->site->action;
    if (!visit->record->operand_count)
        return;
    if (action == ACTION_MBARRIER_INIT)
        set_up(visit);
    else if (action == ACTION_MBARRIER_WAIT)
        wait_for_phase(visit);
    else if (action != ACTION_BULK_COPY || record_operand(visit->record, OPERAND_SIGNALLED_BYTES))
        signal_all(visit);
}
