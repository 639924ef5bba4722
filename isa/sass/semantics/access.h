// Turning an address operand into the bytes that each lane touches.
#pragma once

#include "isa/sass/semantics/operands.h"

typedef struct {
    uint8_t *bytes[SASS_LANES]; // for the lanes that were asked for
} Reached;

// Shared and local addresses come back as offsets.
void compute_addresses(const Step *step, const Term *term, Space space, uint64_t *addresses);

// Finds `size` aligned bytes for each of `lanes`, or faults. Reports the addresses for timing.
bool reach(const Step *step, Space space, uint64_t *addresses, uint32_t lanes, unsigned size,
           Reached *reached);

// Both, for the operation's first source and its enabled lanes.
bool reach_operand(const Step *step, Reached *reached);

// Reports the addresses of `lanes` for timing. Other enabled lanes follow the first of them.
void report_addresses(const Step *step, Space space, const uint64_t *addresses, uint32_t lanes);
