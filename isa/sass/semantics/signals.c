// Copies and MMAs are done when they issue, and signal their mbarriers at once. So these barriers
// run ahead of the timing model's, which are the ones that hold warps when a kernel is timed.
#include "isa/sass/semantics/signals.h"

#include "isa/sass/semantics/atomic.h"
#include "isa/sass/semantics/bulk.h"
#include "isa/sass/semantics/touches.h"
#include "sim/base/bytes.h"

enum { MBARRIER_BYTES = sizeof(Mbarrier), WORK_ANSWER_BYTES = 16 };

static uint8_t *reach_mbarrier(const Step *step, uint32_t address) {
    return reach_bytes(step, SPACE_SHARED, address, MBARRIER_BYTES, MBARRIER_BYTES);
}

// Returns the state that it had. A wait names only a phase's parity, so a warp that ends a phase
// gives way: it might otherwise end the next too, before those that only watch have seen this one.
static Mbarrier update_one(const Step *step, uint32_t address, MbarrierUpdate update) {
    uint8_t *bytes = reach_mbarrier(step, address);
    Mbarrier old = bytes ? load_little_endian(bytes, MBARRIER_BYTES) : 0;
    if (bytes) {
        Mbarrier updated = mbarrier_updated(old, update);
        store_little_endian(bytes, updated, MBARRIER_BYTES);
        step->warp->gives_way |= mbarrier_has_passed(updated, old >> 63);
    }
    step->machine->disturbed = true;
    return old;
}

void signal_mbarrier(const Step *step, uint32_t address, uint32_t multicast,
                     MbarrierUpdate update) {
    if (!multicast)
        update_one(step, address, update);
    FOR_EACH_BIT(rank, multicast)
        update_one(step, in_block_of_rank(address, (unsigned)rank, step->warp->block->rank),
                   update);
}

void report_signal(Step *step, uint32_t address, uint32_t multicast, MbarrierUpdate update) {
    step->operand_count = put_signal(step->operands, address, multicast, update);
}

static void read_addresses(const Step *step, unsigned word, LaneAddresses *addresses) {
    const Term *term = source(step, 0);
    const uint32_t *base = register_row(step, term->reg, word);
    *addresses = (LaneAddresses){.space = SPACE_SHARED};
    EACH_LANE addresses->low[lane] =
        cluster_address(step->warp, base[lane] + uniform_address(step, term, 0));
}

static MbarrierUpdate update_of(const Step *step, uint32_t value) {
    return update_of_form(step->operation->signal, value);
}

static void report_lanes(Step *step, const LaneAddresses *addresses, const uint32_t *values) {
    unsigned first = lowest_bit(step->lanes);
    LaneSignals signals =
        merge_signals(step->operation->signal, step->lanes, addresses->low, values);
    report_signal(step, addresses->low[first], 0,
                  signals.fits_record ? signals.update : update_of(step, 1));
    if (!signals.fits_record)
        step->operand_count = put_lane_counts(step->operands, step->lanes, values);
    if (!signals.one_barrier)
        report_addresses(step, addresses, step->lanes);
}

// Each lane gets the high word from before any of them arrived at its mbarrier, and below that the
// mask of those that did. From these it works out its own place in the count.
static void name_fellow_lanes(const Step *step, const LaneAddresses *addresses, uint64_t *olds) {
    FOR_EACH_BIT(lane, step->lanes) {
        uint32_t fellows = 0;
        FOR_EACH_BIT(other, step->lanes)
            fellows |= bit_if(addresses->low[other] == addresses->low[lane], (unsigned)other);
        olds[lane] = olds[lowest_bit(fellows)] >> 32 << 32 | fellows;
    }
}

static void arrive(Step *step) {
    LaneAddresses addresses;
    Row values;
    WideRow olds = {0};
    read_addresses(step, 0, &addresses);
    read_bits(step, 1, values);
    FOR_EACH_BIT(lane, step->lanes)
        olds[lane] = update_one(step, addresses.low[lane], update_of(step, values[lane]));
    if (has(step, MOD_TMASK))
        name_fellow_lanes(step, &addresses, olds);
    report_lanes(step, &addresses, values);
    write_pair(step, olds);
}

static void initialise(Step *step) {
    uint32_t address = uniform_address(step, source(step, 0), 0) & SHARED_OFFSET_MASK;
    Mbarrier state = (uint64_t)shared_word(step, source(step, 1), 1) << 32 |
                     shared_word(step, source(step, 1), 0);
    uint8_t *bytes = reach_mbarrier(step, address);
    if (bytes)
        store_little_endian(bytes, state, MBARRIER_BYTES);
    step->machine->disturbed = true;
    step->operands[OPERAND_MBARRIER] = address;
    step->operands[OPERAND_INITIAL_STATE] = state;
    step->operand_count = 2;
}

void run_store_mbarriers(Step *step) {
    LaneAddresses addresses;
    WideRow states;
    run_store(step);
    compute_addresses(step, source(step, 0), SPACE_SHARED, &addresses);
    read_pair(step, source(step, 1), states);
    uint32_t lanes = 0;
    memset(step->operands, 0, MAX_RECORD_OPERANDS * sizeof *step->operands);
    FOR_EACH_BIT(lane, step->lanes) {
        uint32_t arrivals = mbarrier_expected(states[lane]);
        if (!arrivals || states[lane] != mbarrier_make(arrivals, false))
            continue; // it is only data
        lanes |= bit_if(true, (unsigned)lane);
        step->operands[lane / ARRIVALS_IN_OPERAND] |= (uint64_t)arrivals
                                                      << lane % ARRIVALS_IN_OPERAND * ARRIVALS_BITS;
        step->operand_count = (uint8_t)(lane / ARRIVALS_IN_OPERAND + 1);
    }
    report_addresses(step, &addresses, lanes);
}

// A test that would be tried again succeeds at once, and holds the warp instead: so a trace has one
// record for a wait. That is not safe if other lanes of the warp may be the ones to end it.
static void test_phase(Step *step) {
    SassWarp *warp = step->warp;
    LaneAddresses addresses;
    Row phases;
    compute_addresses(step, source(step, 0), SPACE_SHARED, &addresses);
    read_bits(step, 1, phases);
    unsigned first = lowest_bit(step->lanes);
    uint32_t passed = 0;
    bool may_hold = step->operation->waits;
    FOR_EACH_BIT(lane, step->lanes) {
        const uint8_t *bytes = reach_mbarrier(step, addresses.low[lane]);
        if (!bytes)
            return;
        passed |= bit_if(
            mbarrier_has_passed(load_little_endian(bytes, MBARRIER_BYTES), phases[lane] >> 31),
            (unsigned)lane);
        may_hold &=
            addresses.low[lane] == addresses.low[first] && !((phases[lane] ^ phases[first]) >> 31);
    }
    for (unsigned i = 1; i < warp->path_count; i++)
        may_hold &= warp->paths[i].wait != RUNS;
    if (may_hold && !passed) {
        passed = step->lanes;
        warp->hold = HELD_BY_MBARRIER;
        warp->mbarrier = addresses.low[first];
        warp->mbarrier_phase = phases[first] >> 31;
    }
    write_predicate(step, 0, passed);
    if (passed) {
        step->operands[OPERAND_MBARRIER] = addresses.low[lowest_bit(passed)];
        step->operands[OPERAND_PHASE] = phases[lowest_bit(passed)] >> 31;
        step->operand_count = 2;
    } else if (step->operation->waits || !has(step, MOD_TRYWAIT)) {
        run_yield(step);
    }
}

void run_mbarrier(Step *step) {
    if (has(step, MOD_PHASECHK))
        test_phase(step);
    else if (has(step, MOD_EXCH))
        initialise(step);
    else if (!has(step, MOD_CCTL))
        arrive(step);
}

void run_arrive_after_copies(Step *step) {
    LaneAddresses addresses;
    compute_addresses(step, source(step, 0), SPACE_SHARED, &addresses);
    bool is_ampere = !has(step, MOD_ARVCNT) && !has(step, MOD_TRANSCNT);
    MbarrierUpdate update = update_of(step, 0);
    FOR_EACH_BIT(lane, step->lanes) {
        uint8_t *bytes = is_ampere ? reach_mbarrier(step, addresses.low[lane]) : NULL;
        if (bytes)
            store_little_endian(bytes, ampere_arrival(load_little_endian(bytes, MBARRIER_BYTES)),
                                MBARRIER_BYTES);
        else
            update_one(step, addresses.low[lane], update);
    }
    step->machine->disturbed = true;
    if (is_ampere && logs_accesses(step))
        touch_lanes(step, &addresses, step->lanes, MBARRIER_BYTES, TOUCH_UPDATE);
    if (is_ampere)
        return; // its waits are ordinary loads
    report_signal(step, 0, 0, update);
    report_addresses(step, &addresses, step->lanes);
}

// The pair of registers holds the address to write and that of the mbarrier.
void run_store_and_signal(Step *step) {
    unsigned size = step->operation->access_bytes;
    LaneAddresses targets;
    LaneAddresses barriers;
    read_addresses(step, 0, &targets);
    const uint32_t *barrier_row = register_row(step, source(step, 0)->reg, 1);
    barriers = targets;
    MbarrierUpdate update = {0, 0, -(int32_t)size};
    FOR_EACH_BIT(lane, step->lanes) {
        uint8_t *to = reach_bytes(step, SPACE_SHARED, targets.low[lane], size, size);
        if (!to)
            return;
        uint32_t words[4];
        for (unsigned word = 0; 4 * word < size; word++)
            words[word] = register_row(step, source(step, 1)->reg, word)[lane];
        if (names_reduction(step))
            reduce_bytes(step, (NumberType){0}, to, (const uint8_t *)words, size);
        else
            memcpy(to, words, size);
        if (logs_accesses(step))
            touch_lanes(step, &targets, lane_bits[lane], size, kind_of_copy(step));
        barriers.low[lane] = cluster_address(step->warp, barrier_row[lane]);
        update_one(step, barriers.low[lane], update);
    }
    report_signal(step, 0, 0, update);
    report_addresses(step, &barriers, step->lanes);
}

void run_take_work(Step *step) {
    Machine *machine = step->machine;
    unsigned own_rank = step->warp->block->rank;
    uint32_t position[3] = {0};
    bool taken = as_sass(machine)->cancel_cluster(machine, position);
    uint32_t answer[] = {position[0], position[1] | position[2] << 16, taken, 0};
    uint32_t blocks =
        (uint32_t)(has(step, MOD_BROADCAST) ? low_bits(machine->cluster_blocks) : bit(own_rank));
    FOR_EACH_BIT(rank, blocks) {
        uint32_t address =
            in_block_of_rank(uniform_address(step, source(step, 0), 0), (unsigned)rank, own_rank);
        uint8_t *to = reach_bytes(step, SPACE_SHARED, address, sizeof answer, sizeof answer);
        if (to)
            memcpy(to, answer, sizeof answer);
        touch_bytes(step, SPACE_SHARED, address, sizeof answer, TOUCH_WRITE);
    }
    uint32_t barrier = uniform_address(step, source(step, 1), 0) & SHARED_OFFSET_MASK;
    MbarrierUpdate update = {0, 0, -WORK_ANSWER_BYTES};
    signal_mbarrier(step, barrier, blocks, update);
    report_signal(step, barrier, blocks, update);
}

void run_cluster_arrive(Step *step) {
    step->warp->cluster_arrivals++;
    step->machine->disturbed = true;
}

void run_cluster_wait(Step *step) {
    step->warp->hold = HELD_BY_CLUSTER;
}

// Registers move between warps only as far as timing goes: each has all that its code names.
void run_set_registers(Step *step) {
    write_predicate(step, 0, UINT32_MAX);
    step->operands[OPERAND_AMOUNT] = read_scalar(step, 0);
    step->operand_count = 1;
}

static Mbarrier awaited_mbarrier(const SassWarp *warp) {
    return load_little_endian(warp->block->shared + warp->mbarrier, MBARRIER_BYTES);
}

// Warps that have exited count as having arrived.
static unsigned warps_behind(const SassWarp *warp) {
    unsigned behind = 0;
    for (SassBlock *const *block = warp->block->cluster; *block; block++) {
        for (unsigned i = 0; i < (*block)->warp_count; i++) {
            const SassWarp *other = (*block)->warps[i];
            behind += other->live && other->cluster_arrivals < warp->cluster_arrivals;
        }
    }
    return behind;
}

static bool warpgroup_is_behind(const SassWarp *warp) {
    unsigned first = warp->index / WARPGROUP_WARPS * WARPGROUP_WARPS;
    for (unsigned i = first; i < min_u64(first + WARPGROUP_WARPS, warp->block->warp_count); i++) {
        const SassWarp *other = warp->block->warps[i];
        if (other->live && other->mma_groups < warp->mma_groups_awaited)
            return true;
    }
    return false;
}

bool warp_is_blocked(const SassWarp *warp) {
    if (warp->hold == HELD_BY_WARPGROUP)
        return warpgroup_is_behind(warp);
    if (warp->hold == HELD_BY_MBARRIER)
        return !mbarrier_has_passed(awaited_mbarrier(warp), warp->mbarrier_phase);
    return warp->hold == HELD_BY_CLUSTER ? warps_behind(warp) != 0 : warp->at_barrier;
}

void describe_blocked_warp(const SassWarp *warp, Text *text) {
    if (warp->hold == HELD_BY_MBARRIER)
        mbarrier_describe(awaited_mbarrier(warp), warp->mbarrier, text);
    else if (warp->hold == HELD_BY_WARPGROUP)
        text_add(text, "waits for the rest of its warpgroup to issue their MMAs");
    else if (warp->hold == HELD_BY_CLUSTER)
        text_add(text, "waits at the cluster's barrier for %u warps", warps_behind(warp));
    else
        text_add(text, "waits at barrier %u", warp->barrier);
}
