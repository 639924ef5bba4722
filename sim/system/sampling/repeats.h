// Launches that repeat an earlier one: the same kernel and shape, and as far as their previews show
// the same control flow, accesses that cost the same, and as much of their input in the caches.
#pragma once

#include "sim/system/sampling/preview.h"
#include "sim/system/timing.h"

typedef struct {
    uint64_t key;
    uint64_t costs[COST_COUNT];
    double warmth;                 // the share of what it loads that was touched lately
    uint64_t launches, next_timed; // counts of its launches
    Timing timing; // of the last that was timed; with no instructions until two have agreed
} Repeat;

typedef struct {
    ARRAY(Repeat) known;
    size_t oldest;
    History history; // of what launches and copies have touched
} Repeats;

// Counts the launch. The entry lasts until the next call.
Repeat *repeats_find(Repeats *repeats, const Config *config, const Launch *launch,
                     const Preview *preview);
// Records what the launch leaves in the caches.
void repeats_note_touched(Repeats *repeats, const Config *config, const Preview *preview);
// Of different bytes, as far as the preview shows.
double bytes_touched(const Preview *preview);

// False if this launch must be timed.
bool repeat_is_known(const Repeat *repeat);
// `difference` is the fraction by which its instructions turned out to differ. If that is too much,
// the next launch is timed.
bool repeat_stands(Repeat *repeat, double difference);
void repeat_remember(Repeat *repeat, const Launch *launch, const Preview *preview,
                     const Timing *timing);

void repeats_free(Repeats *repeats);
