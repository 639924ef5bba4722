// Addresses for a capture that has none, which behave as the capture.* keys say. Each level of
// memory gets a pool of lines that fits it and not the level before, and accesses go round these.
#pragma once

#include "sim/mem/memory_system.h"
#include "sim/trace/source.h"

// Loads the pools into the caches, and notes the assumption in the launch of `inner`, which is an
// excerpt. Closing the result leaves `inner` open.
Source *assume_addresses(Source *inner, MemorySystem *memory);
