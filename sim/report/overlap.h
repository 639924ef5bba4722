// How much of the kernels' time they spent beside one another.
#pragma once

#include "sim/base/alloc.h"

typedef struct {
    double begin, end;
} TimeSpan;

// The union of the latest spans, as sorted ones that do not touch. The host can be only a
// bounded number of launches ahead of the GPU, so the oldest are forgotten. Zero-initialised it is
// empty.
typedef struct {
    ARRAY(TimeSpan) busy;
} Overlap;

// Returns how much of the span was in the union already.
double overlap_add(Overlap *overlap, TimeSpan span);

void overlap_free(Overlap *overlap);
