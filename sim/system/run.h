// A launch from its start to its end, in whichever way the options choose.
#pragma once

#include "sim/system/governor.h"
#include "sim/system/observer.h"
#include "sim/system/sampling/forecast.h"
#include "sim/system/state.h"
#include "sim/system/untimed.h"

enum { MOST_LAYERS = 6 };

// A run never blocks. At any moment it is on the chip, where each window advances it, or is being
// executed with no timing, a slice at a time; a sampled launch is first the one and then the other.
// Each stage names the function that goes on from its end.
struct Run {
    System *system;
    Job *job;
    Error error;
    Source *opened; // by the client
    Source *source; // that, under the layers
    Source *layers[MOST_LAYERS];
    size_t layer_count;
    KernelResult result;
    uint64_t counted_by_warps[MOST_PLUGIN_COUNTERS]; // for a reconvergence plug-in

    Grid *grid;
    Observer observer;
    Metering metering;
    Timing timing;

    UntimedRun *untimed;
    void (*after_untimed)(Run *run);

    bool is_estimated;
    Source *watched; // for the estimate, if that takes running the launch

    bool is_sampled;
    Preview preview;
    Forecast forecast; // has no preview unless one is being made
    Repeat *repeat;
    Migration migration; // that was done before it was sampled
    bool spoils_output;
    Dependence dependence; // on data that was skipped

    bool reads_host_memory; // when it was last found spinning
    unsigned confirmations; // of that
};

// launches.c
void launch_start(System *system, Job *job);
void run_add_layer(Run *run, Source *layer);
// Finds its dependence, unless that is known, and adds a note if it is steered.
void run_check_dependence(Run *run, bool is_known);
// Executes the source with no timing, and then goes on with `next`.
void run_untimed(Run *run, UntimedRun *untimed, void (*next)(Run *run));
// Reports it and frees it; or, if it has failed, fails the system.
void run_finish(Run *run);
// How far it has got.
Picoseconds run_time(const Run *run);

typedef enum {
    SLICING_NONE,
    SLICING_ENDED,      // a run has come to the end of its stage
    SLICING_MAY_WAIT,   // each of them may be waiting for something that takes time
    SLICING_HOLDS_TIME, // one of them needs nothing, and takes no time
} Slicing;

// Gives each untimed run a slice.
Slicing runs_take_slices(System *system);
void runs_drop(System *system);

// checks.c
void check_launch(Run *run);

// timed.c
void timed_begin(Run *run);
// Runs the chip for a window, which does not go past `until`.
void runs_advance(System *system, Picoseconds until);
void run_prior_done(Run *run);
// Takes what the chip has counted of it so far.
void timed_collect(Run *run, bool is_cut);
// Makes the result from its timing and its instructions' counts, and finishes it.
void timed_finish(Run *run, const Program *program);
// The blocks of an abandoned grid that had not ended.
OpenClusters timed_unfinished(const Run *run);
void report_long_estimate(Run *run, const char *whose);
// When a launch that has the chip to itself begins.
void run_claim_idle_chip(Run *run);

// paging.c
void add_sampled_faults(Run *run);

// sampled.c
void sampled_begin(Run *run);
// For a launch that is not timed. False if each of its accesses must be shown to the caches.
bool sampled_warms_by_preview(Run *run);
// Once its forecast is sure.
void sampled_cut(Run *run);
void sampled_finish(Run *run);
void note_spoilt_output(Run *run);
