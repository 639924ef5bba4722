#include "sim/analytic/visit.h"

#include "isa/mbarrier.h"
#include "sim/analytic/levels.h"
#include "sim/base/sectors.h"
#include "sim/config/peaks.h"
#include "sim/rules/pipes.h"

#include <math.h>

// Operands come from a file, and are cut to what hardware could have.
enum { LARGEST_SIDE = 512, LARGEST_BYTES = 1 << 20, LARGEST_COUNT = (1 << 20) - 1 };

typedef struct {
    Visit *visit;
    Trail *trail; // NULL once it is full
    const Instruction *instruction;
    const Record *record;
    Work *work;
    Step step;
    unsigned rank;
} Taking;

static void add_cue(Taking *taking, Cue cue) {
    if (!taking->trail)
        return;
    ARRAY_PUSH(&taking->trail->cues, cue);
    taking->step.amount++;
}

static uint32_t operand_to(const Taking *taking, unsigned index, uint32_t most) {
    return (uint32_t)min_u64(record_operand(taking->record, index), most);
}

static uint32_t with_rank(uint64_t address, unsigned rank) {
    return ((uint32_t)address & SHARED_OFFSET_MASK) | rank << RANK_SHIFT;
}

static uint32_t resolved(const Taking *taking, uint64_t address) {
    return with_rank(address, rank_at((uint32_t)address, taking->rank));
}

static Cue cue_of_lane(const Taking *taking, uint64_t address, unsigned lane) {
    const Record *record = taking->record;
    MbarrierUpdate update = recorded_update(record->operands, record->operand_count, bit(lane));
    return (Cue){resolved(taking, address), (uint32_t)min_u64(update.arrivals, LARGEST_COUNT),
                 update.bytes, (uint32_t)min_u64(update.drops, LARGEST_COUNT)};
}

static void take_signals(Taking *taking) {
    const Record *record = taking->record;
    uint64_t address = record_operand(record, OPERAND_MBARRIER);
    uint16_t multicast = (uint16_t)record_operand(record, OPERAND_MULTICAST);
    Cue cue = cue_of_lane(taking, address, 0);
    FOR_EACH_BIT(lane, record->addresses.lanes)
        add_cue(taking, cue_of_lane(taking, lane_address(&record->addresses, (unsigned)lane),
                                    (unsigned)lane));
    if (record->addresses.lanes || !record->operand_count)
        return;
    if (!multicast)
        add_cue(taking, cue);
    FOR_EACH_BIT(rank, multicast) {
        cue.address = with_rank(address, (unsigned)rank);
        add_cue(taking, cue);
    }
}

// The cue has the arrivals that the barrier expects, and in `drops` its phase.
static void take_set_up(Taking *taking) {
    const Record *record = taking->record;
    if (!record->addresses.lanes && record->operand_count) {
        Mbarrier state = record_operand(record, OPERAND_INITIAL_STATE);
        add_cue(taking, (Cue){with_rank(record_operand(record, OPERAND_MBARRIER), taking->rank),
                              mbarrier_expected(state), 0, mbarrier_has_passed(state, false)});
    }
    FOR_EACH_BIT(lane, record->addresses.lanes) {
        uint64_t packed = record_operand(record, (unsigned)lane / ARRIVALS_IN_OPERAND);
        add_cue(taking,
                (Cue){with_rank(lane_address(&record->addresses, (unsigned)lane), taking->rank),
                      packed >> lane % ARRIVALS_IN_OPERAND * ARRIVALS_BITS & LARGEST_COUNT, 0, 0});
    }
}

// The first cue has its kind and the cycles that it keeps the unit. The others are its signals.
static void take_bulk_copy(Taking *taking, unsigned warp) {
    const Config *config = taking->visit->config;
    const Record *record = taking->record;
    BulkKind kind = record_copy_kind(taking->record);
    double bytes = operand_to(taking, OPERAND_SHARED_BYTES, LARGEST_BYTES);
    uint16_t multicast = (uint16_t)record_operand(record, OPERAND_MULTICAST);
    double lines = (double)visit_box(taking->visit, warp, record, &taking->step);
    double delivered = bytes * (double)max_u64(count_bits(multicast), 1);
    uint64_t width = kind == BULK_LOAD       ? config->tma_read_bytes
                     : kind == BULK_TO_BLOCK ? config->cluster_bytes
                                             : config->crossbar_write_bytes;
    taking->work->copy_lines += lines;
    taking->work->shared_passes += delivered / (double)config->tma_bank_bytes;
    taking->work->copied_in += kind == BULK_LOAD ? delivered : 0;
    taking->work->remote += kind == BULK_TO_BLOCK ? bytes : 0;
    add_cue(taking, (Cue){kind, (uint32_t)fmax(lines, delivered / (double)width), 0, 0});
    if (kind != BULK_LOAD && kind != BULK_TO_BLOCK)
        return;
    uint32_t address = (uint32_t)record_operand(record, OPERAND_MBARRIER);
    unsigned named = rank_at(address, taking->rank) % MAX_CLUSTER_BLOCKS;
    bool paired = taking->instruction->paired;
    FOR_EACH_BIT(rank, multicast ? multicast : bit(paired ? taking->rank : named)) {
        unsigned signalled = paired ? ((unsigned)rank & ~1U) | (named & 1) : (unsigned)rank;
        add_cue(taking,
                (Cue){with_rank(address, signalled), 0,
                      -(int32_t)operand_to(taking, OPERAND_SIGNALLED_BYTES, LARGEST_BYTES), 0});
    }
}

// The cue has the cycles that it keeps its pipe, and in `drops` whether it ends a group.
static void take_mma(Taking *taking) {
    const Config *config = taking->visit->config;
    const Instruction *instruction = taking->instruction;
    MmaType type = operand_to(taking, OPERAND_MMA_TYPE, MMA_TYPE_COUNT - 1);
    bool is_queued = instruction->action == ACTION_QUEUED_MMA;
    uint64_t rows = operand_to(taking, OPERAND_MMA_M, LARGEST_SIDE);
    double area = (double)operand_to(taking, OPERAND_MMA_N, LARGEST_SIDE) *
                  operand_to(taking, OPERAND_MMA_K, LARGEST_SIDE);
    double sms = instruction->paired ? 2 : 1;
    double cycles =
        (double)(is_queued && !instruction->paired ? round_up(rows, MMA_ARRAY_ROWS) : rows) * area /
        (double)max_u64(tensor_rate(config, type), 1);
    double passes = (double)(operand_to(taking, OPERAND_A_BYTES, LARGEST_BYTES) +
                             operand_to(taking, OPERAND_B_BYTES, LARGEST_BYTES)) /
                    (double)(config->shared_banks * WORD_BYTES);
    taking->work->mma_cycles += sms * cycles;
    taking->work->shared_passes += sms * passes;
    taking->work->products[type] += sms * (double)rows * area;
    if (tensor_rate(config, type))
        taking->work->mma_peak_seconds += 2 * sms * (double)rows * area / tensor_peak(config, type);
    // A warp has one sub-core's pipe, and its share of the banks.
    double length = fmax(cycles, passes) * (is_queued ? 1 : (double)config->sm_subcores);
    length = length > 0 ? fmax(length, (double)config->tensor_async_interval) : 0;
    add_cue(taking, (Cue){0, (uint32_t)length, 0, operand_to(taking, OPERAND_ENDS_GROUP, 1)});
}

// The paths of a split warp reach a barrier one by one, and only the last arrives.
static void take_barrier(Taking *taking, VisitedWarp *warp) {
    const Launch *launch = taking->visit->survey->launch;
    uint64_t warps =
        divide_up(operand_to(taking, OPERAND_BARRIER_THREADS, MAX_BLOCK_THREADS), launch->lanes);
    add_cue(taking, (Cue){operand_to(taking, OPERAND_BARRIER_ID, UNNAMED_BARRIER),
                          warps == warps_per_block(launch) ? 0 : (uint32_t)warps, 0, 0});
    if (!taking->trail || taking->instruction->action != ACTION_BARRIER ||
        taking->instruction->ignores_mask)
        return;
    if (warp->parked)
        taking->trail->steps.items[warp->parked_step].acts = false;
    warp->parked |= taking->record->active;
    warp->parked_step = taking->trail->steps.count;
}

static void take_sleep(Taking *taking) {
    const Config *config = taking->visit->config;
    const Instruction *instruction = taking->instruction;
    uint64_t cycles =
        instruction->ignores_mask
            ? instruction->amounts[0] * config->sm_issue_interval
            : cycle_at(ticks_of_picoseconds(
                  config, NS(operand_to(taking, OPERAND_NANOSECONDS, LARGEST_COUNT))));
    add_cue(taking, (Cue){.count = (uint32_t)cycles});
}

static void take_action(Taking *taking, unsigned warp) {
    switch (taking->instruction->action) {
    case ACTION_BARRIER:
    case ACTION_BARRIER_ARRIVE:
        take_barrier(taking, &taking->visit->warps[warp]);
        break;
    case ACTION_ASYNC_WAIT:
    case ACTION_GROUP_MMA_WAIT:
        add_cue(taking, (Cue){.count = operand_to(taking, OPERAND_GROUPS_LEFT, LARGEST_COUNT)});
        break;
    case ACTION_SLEEP:
        take_sleep(taking);
        break;
    case ACTION_MBARRIER_INIT:
        take_set_up(taking);
        break;
    case ACTION_MBARRIER_WAIT:
        if (taking->record->operand_count)
            add_cue(taking,
                    (Cue){with_rank(taking->record->operands[OPERAND_MBARRIER], taking->rank),
                          operand_to(taking, OPERAND_PHASE, 1), 0, 0});
        break;
    case ACTION_MBARRIER_SIGNAL:
    case ACTION_SIGNAL_AFTER_COPIES:
    case ACTION_SIGNAL_AFTER_MMAS:
        take_signals(taking);
        break;
    case ACTION_BULK_COPY:
        take_bulk_copy(taking, warp);
        break;
    case ACTION_GROUP_MMA:
    case ACTION_QUEUED_MMA:
        take_mma(taking);
        break;
    default:
        break;
    }
}

// Going anywhere but to the next instruction in memory, or to other lanes, redirects the fetch.
static bool has_jumped(const Instruction *code, const VisitedWarp *warp, const Record *record) {
    const Instruction *last = &code[warp->last_instruction];
    return warp->trail.executed && (code[record->instruction].pc != last->pc + last->size ||
                                    (!(warp->last_active & record->active) && warp->last_active &&
                                     record->active && !last->ignores_mask));
}

void visit_record(Visit *visit, unsigned index, const Record *record) {
    const Launch *launch = visit->survey->launch;
    const Instruction *instruction = &launch->code.items[record->instruction];
    VisitedWarp *warp = &visit->warps[index];
    Trail *trail = warp->trail.steps.count < visit->most_steps ? &warp->trail : NULL;
    Work *work = &visit->stratum->work[record->instruction];
    Step step = {.instruction = record->instruction,
                 .acts = record->guard || instruction->ignores_mask,
                 .jumped = trail && has_jumped(launch->code.items, warp, record)};
    unsigned active = count_bits(record->active);
    visit->clock++;
    work->executed++;
    work->active_lanes += active;
    work->enabled_lanes += record->guard == record->active ? active : count_bits(record->guard);
    if (warp->parked & record->active)
        warp->parked = 0;
    if (step.acts && instruction->unit == UNIT_LSU) {
        visit_access(visit, index, record, &step);
    } else if (step.acts && instruction->action != ACTION_COMPUTE) {
        Taking taking = {
            visit, trail, instruction, record, work, step, index / warps_per_block(launch)};
        take_action(&taking, index);
        step = taking.step;
    }
    if (trail)
        ARRAY_PUSH(&trail->steps, step);
    warp->trail.executed++;
    warp->last_instruction = record->instruction;
    warp->last_active = record->active;
}
