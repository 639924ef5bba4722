// Adding to the access log, for a machine that keeps one.
#pragma once

#include "isa/sass/semantics/access.h"

static inline bool logs_accesses(const Step *step) {
    return step->machine->access_log != NULL;
}

INLINED Touch touch_of_lane(const Step *step, const LaneAddresses *addresses, unsigned lane,
                            unsigned bytes, TouchKind kind) {
    uint64_t address = address_of_lane(addresses, lane);
    Space space = addresses->space == SPACE_GENERIC ? resolve_generic(step->warp, &address)
                                                    : addresses->space;
    return (Touch){address, bytes, (uint8_t)lane, (uint8_t)space, (uint8_t)kind, false};
}

void touch_lanes(const Step *step, const LaneAddresses *addresses, uint32_t lanes, unsigned bytes,
                 TouchKind kind);

// For an instruction that acts once for the warp. These do nothing if no access log is kept.
void touch_bytes(const Step *step, Space space, uint64_t address, uint64_t bytes, TouchKind kind);
void touch_in_block(const Step *step, const SassBlock *block, Space space, uint32_t address,
                    uint64_t bytes, TouchKind kind);
void touch_columns(const Step *step, const SassBlock *block, unsigned lane, unsigned first,
                   unsigned count, TouchKind kind);
// What each of `lanes` says of the warp's other lanes.
void touch_other_lanes(const Step *step, uint32_t lanes, const uint32_t *operands);
