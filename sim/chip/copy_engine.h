// A DMA engine, as it runs beside kernels: it reads and writes a line at a time, through the link
// to the host and behind the L2, at the pace that it would keep alone. It has a bounded number of
// requests outstanding, so it falls behind when others lengthen their queues.
#pragma once

#include "sim/mem/layout.h"

// What is left of a copy or a fill.
typedef struct {
    uint64_t to, from; // lines; each is ignored if that end is the host, or nothing
    bool to_host, from_host, fills;
    uint64_t lines;
    Tick next;     // when the next line is due; once none is left, when the copy ends
    Tick interval; // between lines
} CopyTask;

typedef struct {
    Node node;
    const Config *config;
    uint64_t hertz; // of the core clock, when its times were worked out
    Layout layout;
    Owner owner;
    CopyTask task;
    uint64_t outstanding, window;
    Tick to_memory, to_host;
} CopyEngine;

void copy_engine_init(CopyEngine *engine, const Config *config, uint32_t index);

// The task's first line must be due no sooner than the calendar's horizon.
void copy_engine_start(CopyEngine *engine, CopyTask task);
