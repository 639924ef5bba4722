// Small kernels written as text, and running them.
//
// A warp's program is NVBit instruction lines without their PCs, separated by ';':
//
//     "1 R1 FADD 2 R1 R2 0; 10* 1 R3 MOV 0 0; @40 /0000ffff 0 EXIT 0 0"
//
// "N*" repeats a line, "@HEX" gives its PC, which otherwise follows on, and "/MASK" gives its mask,
// which is otherwise all lanes. An EXIT is added unless the program ends in one.
#pragma once

#include "sim/system/system.h"
#include "sim/trace/trace.h"
#include "tests/support/test.h"

typedef struct {
    const char *warps[8]; // a warp with no program runs the last that is given
    unsigned threads;     // default: 32 for each program
    unsigned blocks;      // default 1
    unsigned registers;   // default 32
    unsigned shared_bytes;
    unsigned arch; // default 80
    const char *name, *stream;

    // For simulate.
    const char *gpu;      // default tests/data/plain.cfg
    const char *settings; // KEY=VALUE, with blanks between
    const char *clock;
    uint64_t warm_bytes;     // are copied to address 0 first, and so are in L2
    const Control *controls; // for each instruction, in order of first use
    SystemOptions options;
} TestKernel;

typedef struct {
    Cycle cycles; // of the whole kernel
    Cycle active; // from when a block reached the SM until the last warp left it
    KernelResult result;
    Counters counters;
    const char *failure; // or NULL
} Outcome;

// The kernel as a grouped version 5 trace.
const char *kernel_text(TestKernel kernel);

void load_test_gpu(Config *config, const char *gpu, const char *settings, const char *clock);

Outcome simulate(TestKernel kernel);

#define KERNEL(...) ((TestKernel){__VA_ARGS__})
#define SIMULATE(...) simulate(KERNEL(__VA_ARGS__))
#define ACTIVE_CYCLES(...) SIMULATE(__VA_ARGS__).active
