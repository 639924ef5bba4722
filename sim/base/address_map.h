// Where a program's memory lies. Pinned memory has a range of its own, so that an address says
// which side of the link to the host it is on, in a saved trace too.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// A range that Linux, and the sanitizers, leave empty. Pages cost nothing until they are touched.
#ifdef __SANITIZE_THREAD__ // which leaves programs only a few ranges
#define ARENA_START UINT64_C(0x1000000000)
#define ARENA_BYTES (UINT64_C(1) << 36)
#else
#define ARENA_START UINT64_C(0x200000000000)
#define ARENA_BYTES (UINT64_C(1) << 41)
#endif

// The GPU's own memory lies below this, and the rest of the arena is open to the host.
#define MANAGED_START (ARENA_START + ARENA_BYTES / 32 * 10)
#define PINNED_START (ARENA_START + ARENA_BYTES / 2)

// What a program reserves and maps itself follows the arena, and is as large.
#define VIRTUAL_START (ARENA_START + ARENA_BYTES)
// The bytes of memory that the host may not touch lie this far above their addresses.
#define HIDDEN_OFFSET (2 * ARENA_BYTES)

static inline bool is_pinned_address(uint64_t address) {
    return address - PINNED_START < ARENA_BYTES / 2;
}
