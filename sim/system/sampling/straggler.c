#include "sim/system/sampling/straggler.h"

#include "sim/system/sampling/stretch.h"

// How far out the pace of a lone warp may be: where other warps were timed on the same code, and
// where only the compiler's stall counts are known.
#define ERROR_IF_TIMED 0.25
#define ERROR_IF_NOT_TIMED 1.0

// Without the waits that only other warps cause.
static double cycles_alone(const Config *config, const Op *op, const InstructionCounters *timed) {
    static const Stall contention[] = {
        STALL_NOT_SELECTED, STALL_DISPATCH,     STALL_MATH_PIPE_THROTTLE, STALL_MIO_THROTTLE,
        STALL_LG_THROTTLE,  STALL_TEX_THROTTLE, STALL_NO_INSTRUCTION};
    if (!timed->executed)
        return (double)max_u64(op->action == ACTION_BRANCH ? config->sm_jump_latency : op->use.gap,
                               goes_to_lsu(op) ? config->l1_latency : config->sm_issue_interval);
    uint64_t cycles = warp_cycles_of(timed);
    for (size_t i = 0; i < COUNT_OF(contention); i++)
        cycles -= timed->stalls[contention[i]];
    return ratio(cycles, timed->executed);
}

// Its code is taken to be what ran more often than the preview foretold.
Straggler find_straggler(const Forecast *forecast, LongestWarp longest, const Tally *totals,
                         const InstructionCounters *timed) {
    const Preview *preview = forecast->preview;
    if (longest.instructions <= 2 * preview->longest_warp)
        return (Straggler){0};
    double excess = 0;
    double cycles = 0;
    double excess_timed = 0;
    for (size_t i = 0; i < forecast->code_count; i++) {
        double more = fmax((double)totals[i].executed - (double)preview->tallies[i].executed, 0);
        excess += more;
        excess_timed += timed[i].executed ? more : 0;
        cycles += more * cycles_alone(forecast->config, &forecast->grid->kernel.original->ops[i],
                                      &timed[i]);
    }
    double place = ratio(longest.block, volume(grid_launch(forecast->grid)->grid));
    return (Straggler){(double)longest.instructions, fmax(place - 1 / waves_in_all(forecast), 0),
                       fraction(cycles, excess), fraction(excess_timed, excess)};
}

// Beside the others it goes as fast as the average warp, but the scheduler may favour or starve it.
bool add_straggler(Outcome *outcome, const Forecast *forecast, Straggler straggler) {
    const Milestone *to = latest(forecast);
    double others = (double)(outcome->end - forecast->start);
    double beside_others = (1 - straggler.start) * others;
    double crowded = fmax(ratio(to->counters.warp_cycles, to->work), straggler.alone);
    double length = straggler.instructions * straggler.alone;
    double alone = fmax(length - beside_others * straggler.alone / crowded, 0);
    double error =
        straggler.timed_share * ERROR_IF_TIMED + (1 - straggler.timed_share) * ERROR_IF_NOT_TIMED;
    double uncertainty = fmin(error * length + beside_others / 2, length);
    bool matters = alone > outcome->error * others;
    outcome->end += (Cycle)alone;
    outcome->error = hypot(outcome->error * others, uncertainty) / (others + alone);
    return matters;
}
