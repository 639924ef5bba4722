// Turning the address operands of a memory instruction into the bytes that each lane touches.
#pragma once

#include "isa/amdgpu/semantics/wave.h"

// The order that binding puts their sources in.
enum { SOURCE_ADDRESS, SOURCE_BASE, SOURCE_DATA, SOURCE_EXTRA }; // more data, or a scalar offset

typedef struct {
    // Host addresses. A lane that is left out has another lane's.
    _Alignas(HOST_LINE_BYTES) uint64_t places[WAVE_LANES];
    LaneMask lanes;            // those that are enabled and, in a buffer, within its range
    LaneMask global;           // those of them that are in global memory
    uint8_t words[WAVE_LANES]; // how many of a buffer access's are within it
} WaveAccess;

// False after a fault. Only the first `part` of an access with two is reported for timing.
bool amd_reach(const AmdStep *step, unsigned part, WaveAccess *access);

// Adds an access that has been reached to the access log.
void amd_touch(const AmdStep *step, unsigned part, Space space, const uint64_t *addresses,
               const WaveAccess *access);

INLINED uint8_t *place_of(const WaveAccess *access, unsigned lane) {
    return (uint8_t *)(uintptr_t)access->places[lane]; // NOLINT(performance-no-int-to-ptr)
}
