// Figures that several labs show.
#include "sim/lab/lab.h"

#include "sim/stats/limiter.h"

double microseconds(const Trial *trial) {
    return trial->result.nanoseconds / 1000;
}

double working_cycles(const Trial *trial) {
    return (double)(trial->result.cycles - trial->result.launch_cycles);
}

double speedup_of(const Trial *trial) {
    return trial->speedup;
}

double flop_per_cycle(const Trial *trial) {
    return floating_operations(&trial->result.counters) / working_cycles(trial);
}

double flop_per_byte(const Trial *trial) {
    return floating_operations(&trial->result.counters) /
           metric_named(&trial->metrics, "dram__bytes.sum");
}

double percent_of_dram(const Trial *trial) {
    return percent_of_elapsed(&trial->result, RESOURCE_DRAM) * (double)trial->result.cycles /
           working_cycles(trial);
}
