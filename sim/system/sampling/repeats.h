// Launches that repeat an earlier one: the same kernel and shape, and the same control flow as far
// as their previews show.
#pragma once

#include "sim/system/sampling/preview.h"
#include "sim/system/timing.h"

typedef struct {
    uint64_t key;
    uint64_t launches, next_timed; // counts of its launches
    Timing timing; // of the last that was timed; with no instructions until two have agreed
} Repeat;

typedef struct {
    ARRAY(Repeat) known;
    size_t oldest;
} Repeats;

// Counts the launch. The entry lasts until the next call.
Repeat *repeats_find(Repeats *repeats, const Launch *launch, const Preview *preview);

// False if this launch must be timed.
bool repeat_is_known(const Repeat *repeat);
// `difference` is the fraction by which its instructions turned out to differ. If that is too much,
// the next launch is timed.
bool repeat_stands(Repeat *repeat, double difference);
void repeat_remember(Repeat *repeat, const Launch *launch, const Preview *preview,
                     const Timing *timing);

void repeats_free(Repeats *repeats);
