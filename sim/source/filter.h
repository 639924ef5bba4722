// A source that passes on another's records, and lets its owner see or change each as it goes by.
#pragma once

#include "sim/source/source.h"

typedef struct {
    void *context;
    size_t warp_bytes; // of state that is kept for each warp; it starts as zeros
    void (*record)(void *context, const SourceBlock *block, unsigned warp, void *state,
                   Record *record);
    void (*end_block)(void *context, const SourceBlock *block, void *warps); // may be NULL
    void (*end)(void *context);                                              // may be NULL
} Filter;

// Closing it leaves `inner` open.
Source *filter_open(Source *inner, Filter filter);
