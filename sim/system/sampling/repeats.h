// Launches that repeat an earlier one: the same kernel and shape, and as far as their previews show
// the same control flow, accesses that cost the same, and caches in the same state.
#pragma once

#include "sim/mem/memory_system.h"
#include "sim/stats/limiter.h"
#include "sim/system/sampling/preview.h"
#include "sim/system/sampling/skipped.h"
#include "sim/system/timing.h"

typedef struct {
    uint64_t key;   // of its kernel and shape
    Tally *tallies; // these three are of the first one's preview
    uint64_t global_sectors;
    uint64_t costs[COSTS_OF_ACCESSES];
    double warmth,
        warmth_of_l2; // the share of what it loads that is in the last cache, and in the L2
    double dirt;      // the bytes of earlier writes that it pushes out to DRAM
    uint64_t launches, next_timed; // counts of its launches
    uint64_t timings;              // since its time was last known

    // Of the last that was timed. The timing has no instructions until it can be used again.
    Timing timing;
    Load load;
    double waits_for_data; // the share of its warps' time
    uint64_t work;
    uint64_t longest_warp;
    Dependence dependence;
} Repeat;

// What a launch that was not timed would have left in the caches.
typedef struct {
    Ranges touched;
    double lines; // that it touches among those
} Footprint;

typedef struct {
    ARRAY(Repeat) known;
    size_t oldest;
    History history;           // of what launches and copies have touched
    ARRAY(Footprint) deferred; // since the last launch that was timed, oldest first
} Repeats;

// Counts the launch, and records what it touches if `keeps_caches`. The entry lasts until the next
// call.
Repeat *repeats_find(Repeats *repeats, const Config *config, const Launch *launch,
                     const Preview *preview, bool keeps_caches);

void repeats_note_untimed(Repeats *repeats, const Config *config, const Preview *preview);

// False if this launch must be timed.
bool repeat_is_known(const Repeat *repeat);
// `difference` is the fraction by which its work turned out to differ. If that is too much, the
// next launch is timed.
bool repeat_stands(Repeat *repeat, double difference);
// After a launch of `repeat` has been timed. `result` has its counters.
void repeat_remember(Repeats *repeats, Repeat *repeat, const Launch *launch, const Preview *preview,
                     const Timing *timing, const KernelResult *result);

// A later launch that is timed must find a repeat's lines in the caches, and not those that they
// would have pushed out. Most are pushed out themselves by then, so they are put in only when
// asked.
void repeats_defer_footprint(Repeats *repeats, const Config *config, const Preview *preview);
void repeats_leave_footprints(Repeats *repeats, MemorySystem *memory);

void repeats_free(Repeats *repeats);
