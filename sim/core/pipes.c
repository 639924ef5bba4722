#include "sim/core/pipes.h"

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
};

// The compiler's stall counts end at 15, so it waits for anything slower on a scoreboard.
enum { LONGEST_FIXED_LATENCY = 15 };

static bool is_lane_unit(Unit unit) {
    return unit <= UNIT_SFU || unit == UNIT_LSU;
}

const char *missing_unit(const Config *config, const Instruction *instruction) {
    KeyId key = KEY_lsu_async_copy;
    if (instruction->unit == UNIT_TENSOR)
        key = tensor_keys[instruction->mma_type];
    else if (instruction->action != ACTION_ASYNC_COPY && is_lane_unit(instruction->unit))
        key = lane_keys[instruction->unit].lanes;
    else if (instruction->action != ACTION_ASYNC_COPY)
        return NULL;
    return config_value(config, key) ? NULL : config_keys[key].name;
}

// How long `work` keeps a sub-core's share of a pipe that does `rate` a cycle in the whole SM.
static uint32_t interval_of(const Config *config, uint64_t work, uint64_t rate) {
    return (uint32_t)min_u64(divide_up(ticks_of(work * config->sm_subcores), rate), UINT32_MAX);
}

static void assign_tensor_pipe(Op *op, const Config *config) {
    const Instruction *instruction = op->instruction;
    uint64_t share = instruction->mma_type == MMA_FP64 ? 100 : config->tensor_warp_percent;
    op->interval = interval_of(config, (uint64_t)instruction->mma_products * 100,
                               config_value(config, tensor_keys[instruction->mma_type]) * share);
    op->latency = (uint16_t)min_u64(cycle_at(op->interval) + config->tensor_latency, UINT16_MAX);
}

void assign_pipes(Op *op, const Config *config, unsigned lanes) {
    const Instruction *instruction = op->instruction;
    Unit unit = instruction->unit;
    if (unit == UNIT_UNIFORM && !config->sm_uniform_interval)
        unit = UNIT_ALU;
    op->pipe = (uint8_t)unit;
    op->shared_pipe = UNIT_NONE;
    op->interval = TICKS_PER_CYCLE;
    op->latency = (uint16_t)config->sm_alu_latency;
    uint64_t work = (uint64_t)lanes * instruction->passes;
    if (is_lane_unit(unit)) {
        op->interval = interval_of(config, work, config_value(config, lane_keys[unit].lanes));
        op->latency = (uint16_t)config_value(config, lane_keys[unit].latency);
    }
    switch (unit) {
    case UNIT_IMAD:
        op->shared_pipe = UNIT_FMA;
        op->shared_interval = interval_of(config, work, config->sm_fma_lanes);
        break;
    case UNIT_UNIFORM:
        op->interval = (uint32_t)ticks_of(config->sm_uniform_interval);
        op->latency = (uint16_t)config->sm_uniform_latency;
        break;
    case UNIT_TENSOR:
        assign_tensor_pipe(op, config);
        break;
    case UNIT_SPECIAL:
        op->latency = (uint16_t)(instruction->space == SPACE_CONSTANT ? config->constant_latency
                                                                      : config->sm_special_latency);
        break;
    case UNIT_BRANCH:
        op->wait_margin = (uint16_t)config->sm_guard_latency;
        break;
    default:
        break;
    }
    bool scoreboarded = unit == UNIT_SFU || unit == UNIT_SPECIAL || unit == UNIT_LSU ||
                        (unit != UNIT_TENSOR && op->latency > LONGEST_FIXED_LATENCY);
    op->wait_kind = scoreboarded ? WAIT_SHORT : WAIT_FIXED;
}
