// A kernel's native code. The kernel is cut into regions of consecutive instructions, and each is
// compiled by itself once it is hot. Everything else stays with the interpreter.
#pragma once

#include "isa/micro/translate.h"
#include "sim/exec/jit/compiler.h"

typedef struct {
    CodeRange range;
    uint64_t heat; // how many of its instructions have run
    bool was_looked_up;
    NativeImage image;
} NativeRegion;

// Zero-initialised it has no regions yet.
typedef struct {
    NativeCode *entries; // by instruction: the code that can be entered there, or NULL
    ARRAY(NativeRegion) regions;
} Translation;

// Call before each launch. `error` is set only under JIT_ALWAYS.
void translation_prepare(Translation *translation, JitCompiler *compiler, const Lowering *lowering,
                         Error *error);
// Takes note of what has run since the tallies were last shown to it, and compiles what is hot.
void translation_review(Translation *translation, JitCompiler *compiler, const Lowering *lowering,
                        Tally *tallies);
void translation_free(Translation *translation);

// Runs fewer than `most` instructions from `*next`, which must have an entry, and moves that on.
// Returns how many ran.
static inline uint64_t run_native(const NativeCode *entries, NativeFrame *frame, uint32_t *next,
                                  uint64_t most) {
    uint32_t at = *next;
    frame->limit = at + most;
    frame->rows_unspoilt = 0;
    do
        at = entries[at](frame, at);
    while (!(at & LEAVES_NATIVE_CODE) && entries[at]);
    *next = at & ~LEAVES_NATIVE_CODE;
    return most - (frame->limit - *next);
}
