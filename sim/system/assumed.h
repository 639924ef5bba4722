// What a capture leaves out, as the capture.* keys say: addresses, and the other SMs. Each level of
// memory gets a pool of lines that fits it and not the level before, and accesses go round these.
#pragma once

#include "sim/mem/memory_system.h"
#include "sim/source/source.h"
#include "sim/stats/result.h"

void note_assumption(const Config *config, Launch *launch);

// Loads the pools into the caches, and notes the assumption in the launch of `inner`, which is an
// excerpt. Closing the result leaves `inner` open. `serial` is new for each kernel.
Source *assume_addresses(Source *inner, MemorySystem *memory, uint64_t serial);

// How long a sector from or to a traced SM keeps that SM's share of the level with the least to
// spare, when the SMs that were not traced have theirs. 0 if those are idle.
Tick assume_shared_bandwidth(const Config *config, const Excerpt *excerpt);

// Adds the time for which the SMs that were not traced keep each level busy, so that the limiter is
// the one of the whole GPU.
void assume_untraced_load(const Config *config, const Excerpt *excerpt, Counters *counters);
