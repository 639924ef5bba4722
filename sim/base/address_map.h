// Where a program's memory lies. Pinned memory has a range of its own, so that an address says
// which side of the link to the host it is on, in a saved trace too.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// A range that Linux, and the sanitizers, leave empty. Pages cost nothing until they are touched.
#ifdef __SANITIZE_THREAD__ // which leaves programs only a few ranges
#define ARENA_START UINT64_C(0x1000000000)
#define ARENA_BYTES (UINT64_C(1) << 37)
#else
#define ARENA_START UINT64_C(0x200000000000)
#define ARENA_BYTES (UINT64_C(1) << 41)
#endif

#define PINNED_START (ARENA_START + ARENA_BYTES / 2)

static inline bool is_pinned_address(uint64_t address) {
    return address - PINNED_START < ARENA_BYTES / 2;
}
