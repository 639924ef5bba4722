#include "sim/mem/tlb.h"

#include "sim/mem/cache.h"

enum { TLB_WAYS = 8 };

Tlb tlb_of(uint64_t entries) {
    uint64_t sets = divide_up(entries, TLB_WAYS);
    return (Tlb){.sets = divisor_of((uint32_t)sets), .ways = (uint32_t)divide_up(entries, sets)};
}

void tlb_free(Tlb *tlb) {
    free(tlb->entries);
}

static TlbEntry *set_of(const Tlb *tlb, uint64_t page) {
    return tlb->entries + (size_t)deal(page, tlb->sets, 0).place * tlb->ways;
}

TlbEntry *tlb_find(const Tlb *tlb, uint64_t page) {
    TlbEntry *set = tlb->entries ? set_of(tlb, page) : NULL;
    for (uint32_t way = 0; set && way < tlb->ways; way++) {
        if (set[way].page == page + 1)
            return &set[way];
    }
    return NULL;
}

TlbEntry *tlb_obtain(Tlb *tlb, uint64_t page) {
    if (!tlb->entries)
        tlb->entries = NEW_ARRAY(TlbEntry, (size_t)tlb->sets.value * tlb->ways);
    TlbEntry *set = set_of(tlb, page);
    uint32_t way = 0;
    while (way < tlb->ways && set[way].page && set[way].page != page + 1)
        way++;
    if (way == tlb->ways)
        way = hash_below(scramble(++tlb->insertions), tlb->ways);
    if (set[way].page != page + 1)
        set[way] = (TlbEntry){.page = page + 1};
    return &set[way];
}
