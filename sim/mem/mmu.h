// The memory management unit: the TLB that the SMs share, its page walks, and page faults.
//
// It sits halfway along the crossbar, so a request that goes through it and finds all in order
// takes no longer than one that does not. Requests go through it only if they might not find that.
#pragma once

#include "sim/mem/layout.h"
#include "sim/mem/page_table.h"
#include "sim/mem/tlb.h"

// Which requests an SM must send to the MMU. This changes only between windows.
typedef struct {
    bool is_needed;  // Any of the following holds, or has while the chip has been busy.
    bool looks_up;   // What is mapped outgrows a TLB whose misses cost time.
    bool places_all; // The policy gives a home to every page.
    uint64_t first_managed, end_managed; // lines round the managed pages that it must see
} Routes;

typedef struct {
    Node node;
    const Config *config;
    Layout layout;
    Routes routes;
    bool migrates;
    uint64_t mapped_bytes;
    Tlb tlb;
    Tick *walkers; // when each is next free
    uint64_t walks;
    PageTable pages;
    NodeHooks *hooks;
    Pool waiters;
    uint32_t waiting[OWNERS]; // requests of each, for pages that are arriving
} Mmu;

static inline Tick mmu_one_way(const Config *config) {
    return ticks_of(config->crossbar_latency) / 2;
}

// Local memory, which lies above any address of a program, is packed into few pages on a GPU.
static inline bool is_translated(uint64_t line) {
    return !(line >> HOME_TAG_SHIFT);
}

static inline bool needs_page_table(const Routes *routes, uint64_t line) {
    return line - routes->first_managed < routes->end_managed - routes->first_managed ||
           (routes->places_all && !is_pinned_address(line * LINE_BYTES));
}

static inline uint64_t tlb_page_of(const Config *config, uint64_t line) {
    return line * LINE_BYTES >> lowest_bit(config->tlb_page_size);
}

void mmu_init(Mmu *mmu, HookHost *host);

// These take no simulated time.

// With `is_idle`, no request is on its way.
void mmu_choose_routes(Mmu *mmu, bool is_idle);
// Returns what a prefetch must move.
Movement mmu_change_pages(Mmu *mmu, PageChange change, uint64_t address, uint64_t bytes,
                          bool is_idle);
// Work that is not timed has used a range: its pages come to the GPU, and into the shared TLB.
Movement mmu_use_range(Mmu *mmu, uint64_t address, uint64_t bytes);
// The line as the L2 knows it.
uint64_t mmu_physical_line(Mmu *mmu, uint64_t line);
