// A whole GPU. It runs one kernel at a time, and its L2 keeps its contents from one to the next.
#pragma once

#include "sim/base/progress.h"
#include "sim/config/config.h"
#include "sim/rules/occupancy.h"
#include "sim/stats/mode.h"
#include "sim/trace/source.h"

typedef struct Gpu Gpu;

typedef struct {
    Mode mode;
    Cycle max_cycles;     // for each kernel; 0 for no bound
    Tick longest_turn;    // 0 for as long as is safe. Results do not depend on it; tests show so.
    unsigned threads;     // of the host, at most; results do not depend on it
    bool eager_threads;   // uses them even where that is slower, for tests
    bool samples;         // times only as much of a launch as it must
    bool skips_unsampled; // and does not execute the rest
    Observing observing;
    Progress progress; // through the current kernel
} GpuOptions;

// `config` must outlive the GPU.
Gpu *gpu_create(const Config *config, GpuOptions options);
void gpu_free(Gpu *gpu);

BlockDemand demand_of(const Launch *launch);

// For a launch whose block fits an SM.
bool check_cluster_fits(const Config *config, const Launch *launch, Place place, Error *error);

// Times a launch as the mode says. Its cluster must fit, and its instructions must all have a unit.
// The result refers to the source's strings, and lasts until the next launch. After a failure the
// GPU can only be freed. `error` must be the source's.
bool gpu_run_kernel(Gpu *gpu, Source *source, KernelResult *result, Error *error);

// Counts a launch's instructions with no timing, and leaves its data in the L2.
bool gpu_run_untimed(Gpu *gpu, Source *source, KernelResult *result);

// Only counts, for a run in which nothing is timed.
bool gpu_count_kernel(const Gpu *gpu, Source *source, KernelResult *result);

// Carries out a command that is not a launch.
void gpu_run_command(Gpu *gpu, const Command *command);

void gpu_flush_caches(Gpu *gpu);
