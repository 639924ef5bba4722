// Random CUDA programs that run each of their functions on the host and on the device, and fail if
// any bit differs. They include tests/programs/random.cuh.
#pragma once

#include <stdint.h>

// The source, newly allocated, of a function for each of `count` seeds from `first_seed`. A
// function depends on its seed alone and is named after it, so one that fails can be made again by
// itself.
char *random_program(uint64_t first_seed, unsigned count);
