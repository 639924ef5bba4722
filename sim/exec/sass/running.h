// A SASS launch while it executes.
#pragma once

#include "isa/sass/lowering/lower.h"
#include "sim/exec/running.h"
#include "sim/exec/sass/code.h"

typedef struct {
    Executor base;
    SassMachine machine;
    const SassModule *module;
    const LoadedKernel *kernel;
    const Code *code;
    Shortcut *shortcuts;
    Runner runner;
    SassLowering lowering;
    Row (*thread_indices)[3]; // for each warp of a block
} SassExecutor;

// Builds constant bank 0, and points the machine at the other banks.
bool set_up_constants(SassExecutor *executor, Error *error);

bool reads_grid_id(const Executor *executor);

bool call_system(Machine *machine, uint64_t address, SassWarp *warp, uint32_t lanes);
