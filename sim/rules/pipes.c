#include "sim/rules/pipes.h"

#include "isa/arch.h"
#include "sim/base/sectors.h"
#include "sim/config/peaks.h"
#include "sim/rules/atomics.h"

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

// The compiler's stall counts end at 15, so it waits for anything slower on a scoreboard.
enum { LONGEST_FIXED_LATENCY = 15 };

static bool is_lane_unit(Unit unit) {
    return unit <= UNIT_SFU || unit == UNIT_LSU;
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
    if (instruction->converts_64_bits && !config->sm_sfu_lanes)
        return config_keys[KEY_sm_sfu_lanes].name;
    MmaType type = instruction->mma_type;
    return type != MMA_NONE && !tensor_rate(config, type) ? config_keys[tensor_key(type)].name
                                                          : NULL;
}

// How long `work` keeps a sub-core's share of a pipe that does `rate` a cycle in the whole SM.
static uint32_t interval_of(const Config *config, uint64_t work, uint64_t rate) {
    return (uint32_t)min_u64(divide_up(ticks_of(work * config->sm_subcores), rate), UINT32_MAX);
}

static void assign_tensor_pipe(PipeUse *use, const Config *config, const Instruction *instruction,
                               unsigned lanes, uint64_t sums) {
    if (instruction->action == ACTION_GROUP_MMA) {
        use->interval = 0; // it books the pipe when it issues
        return;
    }
    uint64_t share = instruction->mma_type == MMA_FP64 ? 100 : config->tensor_warp_percent;
    if (instruction->sums_in_fp16)
        share *= config->tensor_fp16_sum_speedup;
    // A narrow warp does its lanes' part of the products.
    uint64_t products =
        (uint64_t)instruction->mma_products * lanes / lanes_of_arch(config->gpu_arch);
    use->interval =
        interval_of(config, products * 100, tensor_rate(config, instruction->mma_type) * share);
    if (config->tensor_sum_lanes)
        use->interval =
            (uint32_t)max_u64(use->interval, interval_of(config, sums, config->tensor_sum_lanes));
    use->latency = (uint16_t)min_u64(cycle_at(use->interval) + config->tensor_latency, UINT16_MAX);
}

static bool uses_mbarrier(const Instruction *instruction) {
    return key_of_unit(instruction) == KEY_mbarrier_latency;
}

static void keep_warp_for(PipeUse *use, Cycle cycles) {
    use->gap = (uint16_t)min_u64(max_u64(use->gap, cycles), UINT16_MAX);
}

// An MMA needs the lanes only to start, unless they are what does its arithmetic.
static void share_lanes(PipeUse *use, const Config *config, MmaType type) {
    bool only_starts = use->pipe == UNIT_TENSOR && type != MMA_FP64 &&
                       !(type == MMA_FP32 && config->tensor_fp32_on_lanes);
    use->shared_pipe = UNIT_VECTOR;
    use->shared_interval =
        only_starts ? (uint32_t)ticks_of(config->sm_issue_interval) : use->interval;
    keep_warp_for(use, cycle_at(use->shared_interval));
}

Cycle shared_store_cycles(const Config *config, const Instruction *instruction, unsigned lanes) {
    if (!config->shared_store_bytes || instruction->action == ACTION_LOAD)
        return 0;
    uint64_t words = 1 + instruction->passes * divide_up(instruction->access_bytes, WORD_BYTES);
    return divide_up(words * WORD_BYTES * lanes, config->shared_store_bytes);
}

// Where sub-cores issue in rotation, a pipe accepts one instruction in each issue cycle.
static void fit_to_issue_cycles(PipeUse *use, const Config *config,
                                const Instruction *instruction) {
    if (use->pipe == UNIT_BRANCH || use->pipe == UNIT_SPECIAL)
        use->interval = (uint32_t)ticks_of(config->sm_issue_interval);
    if (instruction->action == ACTION_COMPUTE && instruction->amounts[0])
        keep_warp_for(use, (1U + instruction->amounts[0]) * config->sm_issue_interval);
}

static void assign_memory_pipe(PipeUse *use, const Config *config, const Instruction *instruction,
                               unsigned lanes) {
    if (config->shared_own_pipe &&
        (instruction->space == SPACE_SHARED || instruction->space == SPACE_NONE))
        use->pipe = UNIT_SHARED;
    if (instruction->space == SPACE_SHARED) {
        keep_warp_for(use, shared_store_cycles(config, instruction, lanes));
    } else if (is_atomic(instruction) && config->lsu_atomic_bytes) {
        uint64_t bytes = (sizeof(uint64_t) + atomic_operand_bytes(instruction)) * lanes;
        use->interval = (uint32_t)(ticks_of(bytes) / config->lsu_atomic_bytes);
    }
}

static void assign_pipes(PipeUse *use, const Config *config, const Instruction *instruction,
                         unsigned lanes) {
    Unit unit = instruction->unit;
    if (unit == UNIT_UNIFORM && !config->sm_uniform_interval)
        unit = UNIT_ALU;
    uint64_t work = (uint64_t)lanes * instruction->passes;
    // In the FP64 pipe, too, a conversion goes no faster than in the SFU.
    if (instruction->converts_64_bits && config->sm_sfu_converts_fp64)
        unit = UNIT_SFU;
    else if (instruction->converts_64_bits)
        work *= divide_up(config->sm_fp64_lanes, config->sm_sfu_lanes);
    use->pipe = (uint8_t)unit;
    use->shared_pipe = UNIT_NONE;
    use->interval = TICKS_PER_CYCLE;
    use->latency = (uint16_t)config->sm_alu_latency;
    if (is_lane_unit(unit)) {
        use->interval = interval_of(config, work, config_value(config, lane_keys[unit].lanes));
        use->latency = (uint16_t)config_value(config, lane_keys[unit].latency);
    }
    switch (unit) {
    case UNIT_IMAD:
        use->shared_pipe = UNIT_FMA;
        use->shared_interval = interval_of(config, work, config->sm_fma_lanes);
        break;
    case UNIT_FP64:
        use->sharers =
            (uint8_t)(config->sm_fp64_lanes < config->sm_subcores ? config->sm_subcores : 0);
        break;
    case UNIT_SFU:
        use->queue = (uint8_t)config->sm_sfu_queue;
        break;
    case UNIT_UNIFORM:
        use->interval = (uint32_t)ticks_of(config->sm_uniform_interval);
        use->latency = (uint16_t)(instruction->space == SPACE_CONSTANT && instruction->counted_by
                                      ? config->constant_latency
                                      : config->sm_uniform_latency);
        use->wait_margin = (uint16_t)config->sm_uniform_margin;
        break;
    case UNIT_TENSOR:
        assign_tensor_pipe(use, config, instruction, lanes, work);
        break;
    case UNIT_TMEM:
        use->interval = interval_of(config, work * WORD_BYTES,
                                    instruction->action == ACTION_LOAD ? config->tmem_read_bytes
                                                                       : config->tmem_write_bytes);
        use->latency =
            (uint16_t)min_u64(cycle_at(use->interval) + config->tmem_latency, UINT16_MAX);
        break;
    case UNIT_SPECIAL:
        use->latency = (uint16_t)(instruction->space == SPACE_CONSTANT ? config->constant_latency
                                  : uses_mbarrier(instruction)         ? config->mbarrier_latency
                                                               : config->sm_special_latency);
        break;
    case UNIT_LSU:
        assign_memory_pipe(use, config, instruction, lanes);
        break;
    case UNIT_BRANCH:
        use->wait_margin = (uint16_t)config->sm_guard_latency;
        break;
    default:
        break;
    }
    if (config->sm_shared_lanes && (unit <= UNIT_SFU || unit == UNIT_TENSOR))
        share_lanes(use, config, instruction->mma_type);
    fit_to_issue_cycles(use, config, instruction);
    use->scoreboarded = unit == UNIT_SFU || unit == UNIT_SPECIAL || unit == UNIT_LSU ||
                        unit == UNIT_TMEM ||
                        (unit != UNIT_TENSOR && use->latency > LONGEST_FIXED_LATENCY);
}

PipeUse pipe_use(const Config *config, const Instruction *instruction, unsigned lanes) {
    PipeUse use = {.gap = (uint16_t)(config->sm_issue_interval > 1 ? config->sm_issue_interval
                                                                   : config->sm_issue_width == 1)};
    assign_pipes(&use, config, instruction, lanes);
    return use;
}

Resource resource_of_pipe(Unit pipe) {
    static const Resource resources[UNIT_COUNT] = {
        [UNIT_ALU] = RESOURCE_ALU,       [UNIT_FMA] = RESOURCE_FMA,
        [UNIT_IMAD] = RESOURCE_IMAD,     [UNIT_FP16] = RESOURCE_FP16,
        [UNIT_FP64] = RESOURCE_FP64,     [UNIT_SFU] = RESOURCE_SFU,
        [UNIT_LSU] = RESOURCE_LSU,       [UNIT_UNIFORM] = RESOURCE_UNIFORM,
        [UNIT_TENSOR] = RESOURCE_TENSOR, [UNIT_TMEM] = RESOURCE_TMEM,
        [UNIT_VECTOR] = RESOURCE_VECTOR, [UNIT_BRANCH] = RESOURCE_COUNT,
        [UNIT_SPECIAL] = RESOURCE_COUNT, [UNIT_SHARED] = RESOURCE_COUNT,
        [UNIT_NONE] = RESOURCE_COUNT,
    };
    return resources[pipe];
}
