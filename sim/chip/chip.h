// All the nodes of a GPU, and the grids that run on them.
#pragma once

#include "sim/chip/copy_engine.h"
#include "sim/chip/dispatcher.h"
#include "sim/engine/calendar.h"
#include "sim/engine/shards.h"
#include "sim/mem/memory_system.h"

// A chip knows nothing of queues. It is given grids, each with a cycle at which to start, and runs
// them a window at a time. Its clock is its own, and its user may stop it while the chip is idle.
// Caches keep their contents from one grid to the next.
typedef struct {
    const Config *config; // points to the next
    Config clocked;       // It borrows all but its core clock from the chip's user.
    HookHost hooks;
    Network network;
    Calendar calendar;
    Shards shards; // has the nodes; an SM is made when it first gets a block
    MemorySystem memory;
    Dispatcher dispatcher;
    CopyEngine copy_engines[COPY_ENGINES];
    Grid *grids[MOST_GRIDS]; // by owner
    SmKernel *kernels[MOST_GRIDS];
    GridList running; // in order of their start
    uint64_t grids_begun;
    Cycle sm_time; // all SMs have run up to this
    uint64_t sm_pace, memory_pace;
    bool expects_overlap; // its user sets this, so that SMs are shared out to suit any grid
    bool keeps_gpcs_together;
    bool drops_sm_work; // while grids that were given up drain away
} Chip;

void chip_init(Chip *chip, const Config *config, unsigned threads, bool eager);
void chip_free(Chip *chip);

static inline Sm *chip_sm(const Chip *chip, uint64_t index) {
    return (Sm *)chip->shards.nodes[index];
}

static inline bool chip_is_idle(const Chip *chip) {
    return !chip->running.count && calendar_next(&chip->calendar) == NEVER;
}

typedef struct {
    SmKernel kernel; // the chip fills in its serial number and its programs
    Cycle start;     // its first dispatch must be no sooner than a busy chip's horizon
    unsigned priority;
    const SmSet *sms;
    bool cooperative;
} GridRequest;

// Fewer than MOST_GRIDS must be running.
Grid *chip_begin_grid(Chip *chip, GridRequest request);
// For a grid that is done or abandoned.
void chip_end_grid(Chip *chip, Grid *grid);

// Runs each side for a window, up to `stop` at most. Grids may then be done.
void chip_advance(Chip *chip, Tick stop);
void chip_run_until_quiet(Chip *chip);

// Nothing may be due before `now`, and no node may have run past it.
void chip_change_clock(Chip *chip, uint64_t hertz, Tick now);

// The launches that the grid depends on ended at `time`.
void chip_tell_prior_done(Chip *chip, Grid *grid, Cycle time);

// Whether the grid can do nothing more unless another grid ends.
bool chip_grid_at_rest(const Chip *chip, const Grid *grid);
// Adds a line for each of some of its warps.
void chip_describe_grid(const Chip *chip, const Grid *grid, Text *text);

// How many of its warps a scheduler from a plug-in has long left ready.
uint64_t chip_count_starved(const Chip *chip, const Grid *grid);
// Adds a line for each plug-in that holds the grid back.
void chip_explain_starvation(const Chip *chip, const Grid *grid, Text *text);

// What has been counted so far, less the instructions' own counts.
void chip_count(const Chip *chip, const Grid *grid, Counters *counters);
// The same, for a time up to which all SMs have run.
void chip_count_at(const Chip *chip, const Grid *grid, Cycle now, Counters *counters);
// Adds how often each instruction has been executed, unless `executed` is NULL, and returns the
// sum.
uint64_t chip_count_executions(const Chip *chip, const Grid *grid, uint64_t *executed);
// Gathers the instructions' counts in one program. Call it once, when nothing more is to issue.
Program *chip_sum_programs(const Chip *chip, Grid *grid);

// When its last block, write or transfer ended.
Cycle chip_grid_end(const Chip *chip, const Grid *grid);
// Starts to write back what a grid's end must.
void chip_release_writes(Chip *chip, const Grid *grid);
// Stops all grids where they are, and lists in each the blocks that had not ended. The L2 keeps its
// contents.
void chip_abandon(Chip *chip);

// It must be idle.
void chip_flush_caches(Chip *chip);
