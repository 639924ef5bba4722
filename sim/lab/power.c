// The lab on the power limit.
#include "sim/config/peaks.h"
#include "sim/lab/lab.h"

static double megahertz(const Trial *trial) {
    return trial->result.hertz / 1e6;
}

static double watts(const Trial *trial) {
    return watts_of(&trial->result.energy, trial->result.nanoseconds);
}

static double percent_of_datasheet(const Trial *trial) {
    return 100 * flop_per_cycle(trial) * trial->result.hertz / tensor_peak(trial->config, MMA_BF16);
}

static double picojoules_per_flop(const Trial *trial) {
    return 1e12 * total_joules(&trial->result.energy) /
           floating_operations(&trial->result.counters);
}

const Lab power_lab = {
    .name = "power",
    .topic = "Why the datasheet's peak is not sustained",
    .question = "One SM's share of the board's power is {power.limit}. If a kernel never lets the "
                "tensor cores rest, does it reach the datasheet's peak?",
    .explanation =
        "Each multiply-add takes energy, so power grows with the work done in a second. At the "
        "boost clock busy tensor cores would draw more than the board allows, and the GPU lowers "
        "its clock until they do not. The last row shows what the peak would need. It can pass "
        "100%, because a datasheet may rate tensor cores at less than the boost clock.\n"
        "A lower clock also allows a lower voltage, and energy goes with its square. So power "
        "falls much faster than speed, and a throttled kernel takes less energy for each "
        "operation. "
        "Under a power limit, the way to go faster is to spend less energy on each one.",
    .gpus = {"h100"},
    .sms = 1,
    .repeated_launches = 1,
    .reruns = {{"no limit", {"power.limit=0W"}}},
    .columns = {{"tensor_pct", "Tensor cores\nbusy, %", 0,
                 "sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_active", NULL},
                {"clock_mhz", "Clock,\nMHz", 0, NULL, megahertz},
                {"power_w", "Power,\nW", 2, NULL, watts},
                {"peak_pct", "Of the tensor\npeak, %", 0, NULL, percent_of_datasheet},
                {"pj_per_flop", "pJ for\na FLOP", 2, NULL, picojoules_per_flop}},
    .charted = 3,
    .draw = draw_bars,
};
