#include "sim/stats/energy.h"

double total_joules(const Energy *energy) {
    double sum = 0;
    for (Component component = 0; component < COMPONENT_COUNT; component++)
        sum += energy->joules[component];
    return sum;
}

double resting_joules(const Energy *energy) {
    return energy->joules[COMPONENT_STATIC] + energy->joules[COMPONENT_IDLE];
}

const char *component_name(Component component) {
    static const char *const names[] = {
#define COMPONENT(id, name) name,
#include "sim/stats/components.def"
#undef COMPONENT
    };
    return names[component];
}
