// Writing segments as C, in the macros of prelude.h.
#pragma once

#include "isa/micro/translate.h"

// The text of prelude.h and what it includes, which the build makes.
extern const unsigned char native_prelude[];

static inline bool always_leaves(const Ending *ending) {
    return ending->leaves && ending->leaves->op == MICRO_NUMBER && ending->leaves->number;
}

void emit_segment(Text *out, const Lowering *lowering, CodeRange range, const Segment *segment);
// `body` has the range's segments, in order.
void emit_function(Text *out, const Lowering *lowering, CodeRange range, const bool *entries,
                   const Text *body);
