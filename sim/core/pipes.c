#include "sim/core/pipes.h"

#include "sim/base/sectors.h"

typedef struct {
    KeyId lanes, latency;
} LaneKeys;

static const LaneKeys lane_keys[UNIT_COUNT] = {
    [UNIT_ALU] = {KEY_sm_alu_lanes, KEY_sm_alu_latency},
    [UNIT_FMA] = {KEY_sm_fma_lanes, KEY_sm_fma_latency},
    [UNIT_IMAD] = {KEY_sm_imad_lanes, KEY_sm_imad_latency},
    [UNIT_FP16] = {KEY_sm_fp16_lanes, KEY_sm_fp16_latency},
    [UNIT_FP64] = {KEY_sm_fp64_lanes, KEY_sm_fp64_latency},
    [UNIT_SFU] = {KEY_sm_sfu_lanes, KEY_sm_sfu_latency},
    [UNIT_LSU] = {KEY_lsu_lanes, KEY_lsu_shuffle_latency},
};

static const KeyId tensor_keys[] = {
    [MMA_FP16] = KEY_tensor_fp16, [MMA_BF16] = KEY_tensor_bf16, [MMA_TF32] = KEY_tensor_tf32,
    [MMA_FP64] = KEY_tensor_fp64, [MMA_INT8] = KEY_tensor_int8, [MMA_FP8] = KEY_tensor_fp8,
    [MMA_FP4] = KEY_tensor_fp4,   [MMA_FP32] = KEY_tensor_fp32,
};

// The compiler's stall counts end at 15, so it waits for anything slower on a scoreboard.
enum { LONGEST_FIXED_LATENCY = 15 };

static bool is_lane_unit(Unit unit) {
    return unit <= UNIT_SFU || unit == UNIT_LSU;
}

uint64_t tensor_rate(const Config *config, MmaType type) {
    return type == MMA_NONE ? 0 : config_value(config, tensor_keys[type]);
}

// The key that is 0 if the GPU lacks the instruction's unit, or CONFIG_KEY_COUNT if all have it.
static KeyId key_of_unit(const Instruction *instruction) {
    switch (instruction->action) {
    case ACTION_ASYNC_COPY:
        return KEY_lsu_async_copy;
    case ACTION_MBARRIER_INIT:
    case ACTION_MBARRIER_SIGNAL:
    case ACTION_MBARRIER_WAIT:
        return KEY_mbarrier_latency;
    case ACTION_BULK_COPY:
        return KEY_tma_latency;
    case ACTION_GROUP_MMA:
        return KEY_tensor_group_latency;
    case ACTION_QUEUED_MMA:
        return KEY_tensor_queue_latency;
    case ACTION_TAKE_COLUMNS:
        return KEY_tmem_columns;
    default:
        return is_lane_unit(instruction->unit) ? lane_keys[instruction->unit].lanes
                                               : CONFIG_KEY_COUNT;
    }
}

const char *missing_unit(const Config *config, const Instruction *instruction) {
    KeyId key = key_of_unit(instruction);
    if (key != CONFIG_KEY_COUNT && !config_value(config, key))
        return config_keys[key].name;
    MmaType type = instruction->mma_type;
    return type != MMA_NONE && !tensor_rate(config, type) ? config_keys[tensor_keys[type]].name
                                                          : NULL;
}

// How long `work` keeps a sub-core's share of a pipe that does `rate` a cycle in the whole SM.
static uint32_t interval_of(const Config *config, uint64_t work, uint64_t rate) {
    return (uint32_t)min_u64(divide_up(ticks_of(work * config->sm_subcores), rate), UINT32_MAX);
}

static void assign_tensor_pipe(Op *op, const Config *config, uint64_t sums) {
    const Instruction *instruction = op->instruction;
    if (instruction->action == ACTION_GROUP_MMA) {
        op->interval = 0; // it books the pipe when it issues
        return;
    }
    uint64_t share = instruction->mma_type == MMA_FP64 ? 100 : config->tensor_warp_percent;
    op->interval = interval_of(config, (uint64_t)instruction->mma_products * 100,
                               config_value(config, tensor_keys[instruction->mma_type]) * share);
    if (config->tensor_sum_lanes)
        op->interval =
            (uint32_t)max_u64(op->interval, interval_of(config, sums, config->tensor_sum_lanes));
    op->latency = (uint16_t)min_u64(cycle_at(op->interval) + config->tensor_latency, UINT16_MAX);
}

static bool uses_mbarrier(const Instruction *instruction) {
    return key_of_unit(instruction) == KEY_mbarrier_latency;
}

static void keep_warp_for(Op *op, Cycle cycles) {
    op->gap = (uint16_t)min_u64(max_u64(op->gap, cycles), UINT16_MAX);
}

// An MMA needs the lanes only to start, unless they are what does its arithmetic.
static void share_lanes(Op *op, const Config *config) {
    MmaType type = op->instruction->mma_type;
    bool only_starts = op->pipe == UNIT_TENSOR && type != MMA_FP64 &&
                       !(type == MMA_FP32 && config->tensor_fp32_on_lanes);
    op->shared_pipe = UNIT_VECTOR;
    op->shared_interval =
        only_starts ? (uint32_t)ticks_of(config->sm_issue_interval) : op->interval;
    keep_warp_for(op, cycle_at(op->shared_interval));
}

Cycle shared_store_cycles(const Config *config, const Instruction *instruction, unsigned lanes) {
    if (!config->shared_store_bytes || instruction->action == ACTION_LOAD)
        return 0;
    uint64_t words = 1 + instruction->passes * divide_up(instruction->access_bytes, WORD_BYTES);
    return divide_up(words * WORD_BYTES * lanes, config->shared_store_bytes);
}

// Where sub-cores take turns, a pipe accepts one instruction in a turn.
static void fit_to_turns(Op *op, const Config *config) {
    if (op->pipe == UNIT_BRANCH || op->pipe == UNIT_SPECIAL)
        op->interval = (uint32_t)ticks_of(config->sm_issue_interval);
    if (op->action == ACTION_COMPUTE && op->instruction->amounts[0])
        keep_warp_for(op, (1U + op->instruction->amounts[0]) * config->sm_issue_interval);
}

void assign_pipes(Op *op, const Config *config, unsigned lanes) {
    const Instruction *instruction = op->instruction;
    Unit unit = instruction->unit;
    if (unit == UNIT_UNIFORM && !config->sm_uniform_interval)
        unit = UNIT_ALU;
    uint64_t work = (uint64_t)lanes * instruction->passes;
    if (instruction->converts_64_bits && config->sm_sfu_converts_fp64) {
        unit = UNIT_SFU;
        work = lanes;
    }
    op->pipe = (uint8_t)unit;
    op->shared_pipe = UNIT_NONE;
    op->interval = TICKS_PER_CYCLE;
    op->latency = (uint16_t)config->sm_alu_latency;
    if (is_lane_unit(unit)) {
        op->interval = interval_of(config, work, config_value(config, lane_keys[unit].lanes));
        op->latency = (uint16_t)config_value(config, lane_keys[unit].latency);
    }
    switch (unit) {
    case UNIT_IMAD:
        op->shared_pipe = UNIT_FMA;
        op->shared_interval = interval_of(config, work, config->sm_fma_lanes);
        break;
    case UNIT_SFU:
        op->queue = (uint8_t)config->sm_sfu_queue;
        break;
    case UNIT_UNIFORM:
        op->interval = (uint32_t)ticks_of(config->sm_uniform_interval);
        op->latency = (uint16_t)(instruction->space == SPACE_CONSTANT && instruction->counted_by
                                     ? config->constant_latency
                                     : config->sm_uniform_latency);
        op->wait_margin = (uint16_t)config->sm_uniform_margin;
        break;
    case UNIT_TENSOR:
        assign_tensor_pipe(op, config, work);
        break;
    case UNIT_TMEM:
        op->interval = interval_of(config, work * WORD_BYTES,
                                   instruction->action == ACTION_LOAD ? config->tmem_read_bytes
                                                                      : config->tmem_write_bytes);
        op->latency = (uint16_t)min_u64(cycle_at(op->interval) + config->tmem_latency, UINT16_MAX);
        break;
    case UNIT_SPECIAL:
        op->latency = (uint16_t)(instruction->space == SPACE_CONSTANT ? config->constant_latency
                                 : uses_mbarrier(instruction)         ? config->mbarrier_latency
                                                                      : config->sm_special_latency);
        break;
    case UNIT_LSU:
        if (config->shared_own_pipe &&
            (instruction->space == SPACE_SHARED || instruction->space == SPACE_NONE))
            op->pipe = UNIT_SHARED;
        if (instruction->space == SPACE_SHARED)
            keep_warp_for(op, shared_store_cycles(config, instruction, lanes));
        break;
    case UNIT_BRANCH:
        op->wait_margin = (uint16_t)config->sm_guard_latency;
        break;
    default:
        break;
    }
    if (config->sm_shared_lanes && (unit <= UNIT_SFU || unit == UNIT_TENSOR))
        share_lanes(op, config);
    fit_to_turns(op, config);
    bool scoreboarded = unit == UNIT_SFU || unit == UNIT_SPECIAL || unit == UNIT_LSU ||
                        unit == UNIT_TMEM ||
                        (unit != UNIT_TENSOR && op->latency > LONGEST_FIXED_LATENCY);
    op->wait_kind = scoreboarded ? WAIT_SHORT : WAIT_FIXED;
}
