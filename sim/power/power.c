#include "sim/power/power.h"

#include "sim/base/sectors.h"

#include <math.h>

// A limit just above idle power would otherwise stop the clock.
#define LEAST_SHARE_OF_CLOCK 0.01

// Wires and arrays get longer with the side of what they serve.
static double growth(const Config *c, Cost cost) {
    switch (cost) {
    case COST_REGISTER:
        return sqrt((double)c->sm_registers / 65536);
    case COST_SHARED:
    case COST_L1:
        return sqrt((double)c->l1_size / KIB(128));
    case COST_CROSSBAR:
        return sqrt((double)c->sm_count / 64);
    case COST_L2:
        return sqrt((double)c->l2_size / (double)c->l2_slices / KIB(128));
    case COST_LLC:
        return sqrt((double)c->llc_size / (double)c->dram_channels / MIB(2));
    case COST_DRAM_ROW:
        return (double)c->dram_row_size / KIB(1);
    default:
        return 1;
    }
}

static Energy at_full_voltage(const Config *config, const Actions *actions) {
    Energy energy = {0};
#define COST(id, field, component)                                                                 \
    energy.joules[COMPONENT_##component] +=                                                        \
        actions->counts[COST_##id] * (double)config->field * 1e-15 * growth(config, COST_##id);
#include "sim/power/costs.def"
#undef COST
    for (Component component = 0; component < COMPONENT_DRAM; component++)
        energy.joules[component] *= (double)config->energy_logic_percent / 100;
    return energy;
}

Switching price_actions(const Config *config, const Actions *actions) {
    Energy energy = at_full_voltage(config, actions);
    double dram = energy.joules[COMPONENT_DRAM];
    return (Switching){total_joules(&energy) - dram, dram};
}

Energy find_energy(const Config *config, const Actions *actions, double hertz, double seconds) {
    if (!models_energy(config) || seconds <= 0)
        return (Energy){0};
    Energy energy = at_full_voltage(config, actions);
    for (Component component = 0; component < COMPONENT_DRAM; component++)
        energy.joules[component] *= voltage_factor(config, hertz);
    energy.joules[COMPONENT_STATIC] = leakage_watts(config, hertz) * seconds;
    energy.joules[COMPONENT_IDLE] = (double)config->power_idle / WATTS(1) * seconds;
    energy.is_known = true;
    energy.is_checked = config->power_is_checked;
    energy.is_throttled = hertz < (double)config->core_clock;
    return energy;
}

static bool is_within_limit(const Config *config, Switching switching, Duration duration,
                            double hertz) {
    double seconds = fmax(duration.cycles / hertz, duration.least) + duration.fixed;
    double spare = (double)config->power_limit / WATTS(1) - static_watts(config, hertz);
    return switching.chip * voltage_factor(config, hertz) + switching.dram <= spare * seconds;
}

double sustained_hertz(const Config *config, Switching switching, Duration duration) {
    double too_high = (double)config->core_clock;
    if (!may_throttle(config) || is_within_limit(config, switching, duration, too_high))
        return too_high;
    double allowed = ceil(too_high * LEAST_SHARE_OF_CLOCK);
    while (too_high - allowed > 1) {
        double middle = floor((allowed + too_high) / 2);
        *(is_within_limit(config, switching, duration, middle) ? &allowed : &too_high) = middle;
    }
    return allowed;
}
