// Submits a trace's commands to a system, as the program's host did.
#pragma once

#include "sim/system/selection.h"
#include "sim/system/system.h"
#include "sim/trace/trace.h"

// How the host hands the commands over.
typedef enum {
    HANDOVER_AS_RECORDED,
    HANDOVER_ONE_QUEUE,
    HANDOVER_WAITING, // for each to end
    HANDOVER_GRAPH,   // all at once, with the dependencies that were recorded
} Handover;

typedef struct {
    SystemOptions gpu;
    bool skip_untimed; // leave the other launches out, and not merely untimed
    Handover handover;
    Progress progress; // through the whole trace
    // Each may be NULL. `watch` may return a filter to put round a timed launch.
    void (*on_result)(void *context, const KernelResult *result);
    void (*on_transfer)(void *context, const Transfer *transfer);
    void (*on_finding)(void *context, const Finding *finding);
    void (*on_handover)(void *context, uint64_t stream, Picoseconds begin, Picoseconds end);
    Source *(*watch)(void *context, Source *source);
    void *context;
} ReplayOptions;

// What a replay will do.
typedef struct {
    uint64_t launches, timed_launches;
    uint64_t timed_instructions;
    ARRAY(bool) is_timed; // by launch, as far as the last that is
    Notes notes;
} ReplayPlan;

// The name of the preset that fits its newest code, or NULL.
const char *preset_for_trace(const Trace *trace, Error *error);

// Checks, before cycle 0, that every launch that is to be timed can run on this GPU.
bool plan_replay(const Trace *trace, const Config *config, Selection *selection, ReplayPlan *plan,
                 Error *error);

// Free the plan even if that failed.
void replay_plan_free(ReplayPlan *plan);

bool run_replay(const Trace *trace, const Config *config, const ReplayPlan *plan,
                const ReplayOptions *options, Error *error);
