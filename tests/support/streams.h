// Several commands on the queues of one system, with kernels written as in kernel.h.
#pragma once

#include "tests/support/kernel.h"

enum { MOST_STEPS = 16, MOST_TEST_STREAMS = 8 };

// A launch if its kernel has a program, and otherwise what its command says.
typedef struct {
    unsigned stream;
    TestKernel kernel;
    Command command;
    unsigned after; // the step, counted from 1, that it also follows; or 0
} TestStep;

// Stream 0 is the default one. Others block unless `queues` says otherwise. Handing over a command
// takes the host no time unless the settings say so.
typedef struct {
    const char *gpu, *settings;
    SystemOptions options;
    QueueSpec queues[MOST_TEST_STREAMS];
    TestStep steps[MOST_STEPS];
    size_t count;
} Scenario;

// By step. Times are in nanoseconds, which on tests/data/plain.cfg are cycles.
typedef struct {
    double ends[MOST_STEPS];
    KernelResult results[MOST_STEPS];
    const char *failure; // or NULL
} Played;

const Played *play(const Scenario *scenario);

#define STEPS(...)                                                                                 \
    .steps = {__VA_ARGS__}, .count = sizeof((TestStep[]){__VA_ARGS__}) / sizeof(TestStep)
#define PLAY(...) play(&(Scenario){__VA_ARGS__})
