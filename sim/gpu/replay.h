// Runs a trace's command stream on a GPU.
#pragma once

#include "sim/gpu/gpu.h"
#include "sim/gpu/selection.h"
#include "sim/trace/trace.h"

typedef struct {
    bool flush_caches; // before each timed launch
    bool skip_untimed; // leave the other launches out, and not merely untimed
    GpuOptions gpu;    // its progress is through the whole trace
    // Either may be NULL. `watch` may return a filter to put round a timed launch.
    void (*on_result)(void *context, const KernelResult *result);
    Source *(*watch)(void *context, Source *source);
    void *context;
} ReplayOptions;

// What a replay will do.
typedef struct {
    uint64_t launches, timed_launches;
    uint64_t timed_instructions;
    Notes notes;
} ReplayPlan;

// The name of the preset that fits its newest code, or NULL.
const char *preset_for_trace(const Trace *trace, Error *error);

// Checks, before cycle 0, that every launch that is to be timed can run on this GPU.
bool plan_replay(const Trace *trace, const Config *config, Selection *selection, ReplayPlan *plan,
                 Error *error);

bool run_replay(const Trace *trace, const Config *config, Selection *selection,
                const ReplayPlan *plan, const ReplayOptions *options, Error *error);
