// What is counted of one static instruction when nothing is timed. Every translation to native code
// is compiled with this file.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Executions, and the lanes that were active in them.
typedef uint64_t SpanCounts __attribute__((vector_size(16)));

typedef struct {
    uint64_t executed, active_lanes, enabled_lanes;
    bool wants_records; // so a fast-forward stops before it; see may_want_records
    uint64_t reviewed;  // of those executed, how many have counted towards compiling it
    // Native code counts a straight run at its two ends. It adds to this at the first instruction,
    // and takes as much from the one after the last.
    SpanCounts spans;
} Tally;

// For a caller that is compiled for hosts on which counting bits is one instruction.
static inline __attribute__((always_inline)) void tally_add(Tally *tally, uint64_t active,
                                                            uint64_t enabled) {
    tally->executed++;
    tally->active_lanes += (unsigned)__builtin_popcountll(active);
    tally->enabled_lanes += (unsigned)__builtin_popcountll(enabled);
}

// Adds the spans to the counts of the instructions in them.
static inline void tallies_spread(Tally *tallies, uint64_t count) {
    SpanCounts open = {0};
    for (Tally *tally = tallies; tally < tallies + count; tally++) {
        open += tally->spans;
        tally->spans = (SpanCounts){0};
        tally->executed += open[0];
        tally->active_lanes += open[1];
        tally->enabled_lanes += open[1];
    }
}
