// The tensor memory accelerator. It takes bulk copies in order, and makes one request a cycle. Data
// share the SM's crossbar ports with the L1, and take their turn at the banks of shared memory.
#pragma once

#include "sim/base/pool.h"
#include "sim/core/program.h"
#include "sim/source/source.h"

typedef struct Warp Warp;
typedef struct Sm Sm;

typedef struct {
    Sm *sm;
    Pool copies;
    uint32_t first, last; // of those that have requests to make; NO_INDEX if there is none
    uint64_t outstanding;
    Cycle free, due;
} Tma;

void tma_init(Tma *tma, Sm *sm);
void tma_submit(Tma *tma, Warp *warp, const Op *op, const Record *record, Cycle now);
void tma_step(Tma *tma, Cycle now);
void tma_answered(Tma *tma, uint32_t token, unsigned sectors, Cycle now);
