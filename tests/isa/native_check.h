// Holds native code against the interpreter, for either vendor.
#pragma once

#include "isa/machine.h"
#include "sim/exec/jit/translation.h"

typedef struct {
    const char *const *patterns;
    size_t pattern_count;
    const char *jump_to_next; // a pattern that ends a segment, and does nothing else
    // Decodes an instance of the pattern, as the kernel's instruction `index`.
    void (*bind)(const char *pattern, uint32_t index);
    Lowering lowering; // whose count is that of the instructions to make

    void *world; // all that an instruction can change
    size_t world_bytes;
    // Fills the world, and points the frame at it. Returns where its warp has its next instruction.
    uint32_t *(*make_world)(NativeFrame *frame);
    void (*interpret)(Tally *tallies); // one instruction
    bool (*are_alike)(const void *a, const void *b);
} NativeCheck;

// Makes a random kernel, and runs it both ways from each entry, on random state. Every pattern must
// at some time run as native code.
void check_native_code(const NativeCheck *check);
