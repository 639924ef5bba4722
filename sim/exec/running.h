// A launch while it executes. For the files of sim/exec.
#pragma once

#include "sim/exec/code.h"
#include "sim/exec/executor.h"

#include <fenv.h>

typedef struct RunningBlock RunningBlock;

typedef struct {
    Source base;
    Machine machine;
    LaunchRequest request;
    DeviceMemory *memory;
    const LoadedKernel *kernel;
    const Code *code;
    uint64_t launch_constants; // the address of bank 0
    RunningBlock *spare_blocks;
    fenv_t host_environment;
} Executor;

static inline Executor *executor_of(const Machine *machine) {
    return (Executor *)host_pointer((uintptr_t)machine - offsetof(Executor, machine));
}

// Builds constant bank 0, and points the machine at the other banks.
bool set_up_constants(Executor *executor, Error *error);

bool call_system(Machine *machine, uint64_t address, SassWarp *warp, uint32_t lanes);

// Copies bytes from a generic address of one lane, or faults.
bool read_generic(Machine *machine, const SassWarp *warp, unsigned lane, uint64_t address,
                  void *out, size_t bytes);

// Adds the zero-terminated string at a generic address, or faults.
bool read_generic_string(Machine *machine, const SassWarp *warp, unsigned lane, uint64_t address,
                         Text *text);

// Returns how many arguments it took.
unsigned device_printf(Machine *machine, const SassWarp *warp, unsigned lane, uint64_t format,
                       uint64_t arguments, Text *text);
