// All the nodes of a GPU, running one kernel.
#pragma once

#include "sim/gpu/calendar.h"
#include "sim/gpu/dispatcher.h"
#include "sim/gpu/shards.h"
#include "sim/mem/memory_system.h"

typedef struct {
    const Config *config;
    Network network;
    Calendar calendar;
    Shards shards;
    MemorySystem memory;
    Dispatcher dispatcher;
    Sm **sms;        // each is made when it first gets a block
    SmKernel kernel; // which each shard copies; it has their sums once chip_sum_kernel is called
    Cycle sm_time;   // all SMs have run up to this
    uint64_t sm_pace, memory_pace;
    bool stores_held;
    bool drops_sm_work; // while a kernel that was given up drains away
} Chip;

void chip_init(Chip *chip, const Config *config, unsigned threads, bool eager);
void chip_free(Chip *chip);

// The chip builds the kernel's program, and gives it its serial number.
void chip_begin_kernel(Chip *chip, SmKernel kernel, Cycle start);

// What has been counted so far, less the instructions' own counts.
void chip_count(const Chip *chip, Counters *counters);
// Adds how often each instruction has been executed, unless `executed` is NULL, and returns the
// sum.
uint64_t chip_count_executions(const Chip *chip, uint64_t *executed);
// Brings together what the shards know of the kernel. Call it once nothing more is to issue.
void chip_sum_kernel(Chip *chip);

// When its last block, write or transfer ended.
Cycle chip_kernel_end(const Chip *chip);
// Writes back what a kernel's end must.
void chip_release_writes(Chip *chip);
// Stops the kernel where it is, and lists the blocks that had not ended. The L2 keeps its contents.
void chip_abandon_kernel(Chip *chip, BlockList *unfinished);
void chip_end_kernel(Chip *chip);

void chip_flush_caches(Chip *chip);
