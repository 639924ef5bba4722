// The contents of a TLB: set-associative, with replacement at random. It knows nothing of time.
#pragma once

#include "sim/base/clock.h"
#include "sim/base/divisor.h"

typedef struct {
    uint64_t page; // 1 plus its number; 0 if the entry is empty
    Tick ready;    // when its walk ends
} TlbEntry;

// Its entries are made when the first is inserted.
typedef struct {
    TlbEntry *entries;
    Divisor sets;
    uint32_t ways;
    uint64_t insertions;
} Tlb;

Tlb tlb_of(uint64_t entries);
void tlb_free(Tlb *tlb);

// NULL on a miss.
TlbEntry *tlb_find(const Tlb *tlb, uint64_t page);
// Finds the page, or else inserts it, ready at once.
TlbEntry *tlb_obtain(Tlb *tlb, uint64_t page);
