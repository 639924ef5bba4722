#include "sim/report/energy_text.h"

#include "sim/report/rows.h"

enum { COMPONENTS_SHOWN = 4 };

void describe_joules(const Energy *energy, double nanoseconds, Text *text) {
    text_add(text, "%s at %.0f W, for random data%s", label_energy(total_joules(energy)).text,
             watts_of(energy, nanoseconds),
             energy->is_checked ? "" : "; an estimate, as this GPU has no power measurements");
}

void describe_energy(const KernelResult *result, Text *text) {
    Energy left = result->energy;
    if (!left.is_known)
        return;
    if (left.is_throttled) {
        start_row(text, "Clock");
        text_add(text, "the power limit holds it to %.0f MHz; --clock MHZ locks it instead",
                 result->hertz / 1e6);
    }
    start_row(text, "Energy");
    describe_joules(&left, result->nanoseconds, text);
    start_row(text, "");
    for (size_t i = 0; i < COMPONENTS_SHOWN; i++) {
        Component most = 0;
        for (Component component = 1; component < COMPONENT_COUNT; component++)
            most = left.joules[component] > left.joules[most] ? component : most;
        text_add(text, "%s%s %.0f%%", i ? ", " : "", component_name(most),
                 100 * left.joules[most] / total_joules(&result->energy));
        left.joules[most] = -1;
    }
}
