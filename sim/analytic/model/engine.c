#include "sim/analytic/model/engine.h"

#include "isa/arch.h"
#include "sim/analytic/overlap.h"
#include "sim/base/sectors.h"
#include "sim/rules/pipes.h"
#include "sim/stats/limiter.h"

#include <string.h>

enum { WARP_ROWS = 16, WARPGROUP_ROWS = 64 };

const DataType data_types[] = {
    {"fp64", MMA_FP64, 8, 8, 1, 1},   {"fp32", MMA_FP32, 4, 4, 1, 1},
    {"tf32", MMA_TF32, 4, 4, 1, 1},   {"fp16", MMA_FP16, 2, 2, 1, 1},
    {"bf16", MMA_BF16, 2, 2, 1, 1},   {"fp8", MMA_FP8, 1, 2, 1, 1},
    {"fp4", MMA_FP4, 0.5, 2, 1, 1},   {"int8", MMA_INT8, 1, 4, 1, 1},
    {"tf32x3", MMA_TF32, 4, 4, 2, 3}, {"bf16x9", MMA_BF16, 2, 4, 3, 9},
};

const DataType *type_named(const char *name) {
    const DataType *type = data_types;
    while (strcmp(type->name, name) != 0)
        type++;
    return type;
}

Resource resource_of_engine(const Engine *engine) {
    return engine->kind != ON_LANES   ? RESOURCE_TENSOR
           : engine->type == MMA_FP64 ? RESOURCE_FP64
           : engine->type == MMA_FP16 ? RESOURCE_FP16
                                      : RESOURCE_FMA;
}

static bool is_wide(MmaType type) {
    return type == MMA_FP64 || type == MMA_FP32;
}

bool find_engine(const Config *config, const DataType *type, Engine *engine, Error *error) {
    MmaType multiplied = type->multiplied;
    double rate = (double)tensor_rate(config, multiplied);
    double peak = tensor_peak(config, multiplied);
    if (rate == 0)
        *engine = (Engine){ON_LANES,
                           multiplied,
                           (double)lane_rate(config, multiplied),
                           lane_peak(config, multiplied),
                           1,
                           ORDER_OF_WARPS};
    else if (is_wide(multiplied))
        *engine = (Engine){BY_WARP, multiplied, rate, peak, WARP_ROWS, ORDER_OF_WARPS};
    else if (config->tensor_queue_latency)
        *engine = (Engine){BY_QUEUE, multiplied, rate, peak, MMA_ARRAY_ROWS, ORDER_OF_STAGES};
    else if (config->tensor_group_latency)
        *engine = (Engine){BY_WARPGROUP, multiplied, rate, peak, WARPGROUP_ROWS, ORDER_OF_STAGES};
    else
        *engine = (Engine){BY_WARP, multiplied, rate * (double)config->tensor_warp_percent / 100,
                           peak,    WARP_ROWS,  ORDER_OF_WARPS};
    return engine->rate > 0 ||
           FAIL(error, in_file("--dtype"),
                "%s cannot multiply %s: %s is 0; choose another type or --gpu, or --set the key",
                config->name, type->name, config_keys[tensor_key(multiplied)].name);
}

// A lane reads three registers and writes one. An MMA of 16 by 8 by 16 has 448 words of operands,
// and one of a warpgroup reads and writes only its sums. Those of a queue are in tensor memory.
void count_products(const Config *config, const Engine *engine, double products, Actions *actions) {
    static const double words[] = {
        [ON_LANES] = 4, [BY_WARP] = 448.0 / 2048, [BY_WARPGROUP] = 2.0 / 16, [BY_QUEUE] = 0};
    double *counts = actions->counts;
    if (engine->kind == ON_LANES) {
        products /= engine->type == MMA_FP16 ? 2 : 1;
        counts[engine->type == MMA_FP64   ? COST_FP64
               : engine->type == MMA_FP16 ? COST_FP16
                                          : COST_FP32] += products;
        counts[COST_ISSUE] += products / lanes_of_arch((unsigned)config->gpu_arch);
    } else {
        counts[cost_of_products(engine->type)] += products;
        // Narrower numbers make an instruction deeper, and its operands no larger.
        products *= (double)config->tensor_fp16 / (double)tensor_rate(config, engine->type);
        counts[COST_ISSUE] += engine->kind == BY_WARP ? products / 1024 : 0;
    }
    counts[COST_REGISTER] += products * words[engine->kind];
}

void count_steps(const Config *config, const double stages[RESOURCE_COUNT], double steps,
                 Actions *actions) {
    double *counts = actions->counts;
    double sectors = steps * stages[RESOURCE_CROSSBAR] / cycles_to_receive(config, SECTOR_BYTES);
    counts[COST_SHARED] += steps * stages[RESOURCE_SHARED];
    counts[COST_CROSSBAR] += sectors;
    counts[COST_L2] += sectors;
    counts[COST_SFU] += steps * stages[RESOURCE_SFU] * (double)config->sm_sfu_lanes;
}

void limit_clock(const Config *config, Duration duration, double busy_sms, Prediction *prediction) {
    Actions *actions = &prediction->actions;
    count_dram_bytes(actions, prediction->dram_bytes, (double)config->dram_row_size);
    actions->counts[COST_SM_CYCLE] = busy_sms * duration.cycles;
    prediction->hertz = sustained_hertz(config, price_actions(config, actions), duration);
}

double cycles_to_receive(const Config *config, double bytes) {
    return bytes /
           (double)(config->tma_latency ? config->tma_read_bytes : config->crossbar_read_bytes);
}

double cycles_in_banks(const Config *config, double bytes, double operands) {
    double row = (double)(config->shared_banks * WORD_BYTES) /
                 (config->shared_own_pipe ? 1 : (double)config->l1_pass_cycles);
    return operands / row + bytes / (config->tma_latency ? (double)config->tma_bank_bytes : row);
}

double overlap_all(const double stages[RESOURCE_COUNT], int order) {
    double sum = 0;
    for (Resource resource = 0; resource < RESOURCE_COUNT; resource++)
        sum += stages[resource] > 0 ? pow(stages[resource], order) : 0;
    return pow(sum, 1.0 / order);
}

double roofline_of(const Config *config, double peak, double operations, double bytes) {
    return 1e9 * fmax(operations / peak, bytes / (double)config->dram_bandwidth);
}

Need list_needs(const Prediction *prediction, Need *needs) {
    for (Resource resource = 0; resource < RESOURCE_COUNT; resource++)
        needs[resource] =
            (Need){resource_name(resource), resource_what(resource), prediction->needs[resource]};
    needs[RESOURCE_COUNT] = (Need){"launch", "the fixed cost of launches", prediction->launch};
    needs[RESOURCE_COUNT + 1] =
        (Need){"latency", "round trips that nothing hides", prediction->latency};
    Need greatest = needs[0];
    for (size_t i = 1; i < NEEDS_OF_A_PREDICTION; i++)
        greatest = needs[i].time > greatest.time ? needs[i] : greatest;
    return greatest;
}
