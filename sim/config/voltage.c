#include "sim/config/voltage.h"

#include "sim/base/sectors.h"

#include <math.h>

enum { MULTIPLY_ADDS_IN_A_LANE = 16 };

double voltage_factor(const Config *config, double hertz) {
    double knee = (double)config->power_knee_percent / 100;
    double rise = fmax(hertz / (double)config->clock_nominal - knee, 0) / (1 - knee);
    double least = (double)config->power_least_voltage / (double)config->power_voltage;
    double voltage = least + (1 - least) * rise;
    return voltage * voltage;
}

double leakage_watts(const Config *c, double hertz) {
    uint64_t lanes = c->sm_alu_lanes + c->sm_fma_lanes + c->sm_fp16_lanes + c->sm_fp64_lanes +
                     c->sm_sfu_lanes + c->tensor_fp16 / MULTIPLY_ADDS_IN_A_LANE;
    uint64_t bytes =
        c->sm_count * (c->sm_registers * WORD_BYTES + c->l1_size) + c->l2_size + c->llc_size;
    double microwatts =
        (double)c->sm_count * ((double)c->power_sm + (double)(lanes * c->power_lane)) +
        (double)bytes / MIB(1) * (double)c->power_cache;
    return microwatts / WATTS(1) * (double)c->energy_logic_percent / 100 * voltage_factor(c, hertz);
}

double static_watts(const Config *config, double hertz) {
    return (double)config->power_idle / WATTS(1) + leakage_watts(config, hertz);
}
