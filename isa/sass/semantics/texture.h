// What texture and surface instructions share. They have operands like no others.
#pragma once

#include "isa/sass/semantics/access.h"

// What bind_image_operands leaves in the sources.
enum { FIRST_ARGUMENTS, MORE_ARGUMENTS, HANDLE, LATER_RESULTS, STORED = MORE_ARGUMENTS };

// Sets the operation's result, sources and `image`, or its problem.
void bind_image_operands(Operation *operation, const Statement *statement);

// These two give NULL after a fault.
typedef enum { ANY_IMAGE, A_TEXTURE, A_SURFACE } ImageKind;
const Image *find_image(const Step *step, unsigned lane, uint32_t handle, ImageKind kind);
uint8_t *reach_texel(const Step *step, unsigned lane, uint64_t address, unsigned size);

// What the lanes touched, as far as timing goes: the first texel of each.
typedef struct {
    LaneAddresses addresses;
    uint32_t lanes;
} Touched;

void touch(const Step *step, Touched *touched, unsigned lane, uint64_t address);
void report_touched(const Step *step, Touched *touched);
