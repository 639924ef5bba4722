// Where each page is, and which must leave to make room. It knows nothing of time.
//
// It has entries only for managed memory, and for pages that a policy has placed.
#pragma once

#include "sim/base/address_table.h"
#include "sim/base/memory_hints.h"
#include "sim/hooks/hooks.h"

typedef enum { PAGE_ON_GPU, PAGE_UNTOUCHED, PAGE_ON_HOST, PAGE_ARRIVING } Whereabouts;

typedef struct Page Page;
struct Page {
    Page *older, *newer; // by last use, among the managed pages that are on the GPU
    uint64_t number;
    uint32_t allocations; // of managed memory that reach into it
    uint32_t remote_accesses;
    uint32_t first_waiter, last_waiter; // the MMU's, while it is arriving
    uint8_t whereabouts;
    uint8_t tag; // of its home, if it `is_placed`
    bool is_placed : 1, host_has_copy : 1;
    bool is_read_mostly : 1, prefers_gpu : 1, prefers_host : 1, is_accessed_by_gpu : 1;
};

typedef struct {
    const Config *config;
    const Instance *policy;
    unsigned page_bits;
    AddressTable chunks;
    ARRAY(Page *) all_chunks;
    Page *last_chunk; // that was looked up
    Page *oldest, *newest;
    uint64_t device_bytes;               // that cannot leave the GPU
    uint64_t managed, resident;          // pages; the latter are on the GPU, or are arriving
    uint64_t first_managed, end_managed; // lines round all that has ever been managed
    uint64_t first_absent, end_absent;   // pages round those that are not on the GPU
} PageTable;

// Bytes that have to cross the link.
typedef struct {
    uint64_t in, out;
    uint64_t pages_in, pages_out; // that came and left, with or without their bytes
} Movement;

void page_table_init(PageTable *table, const Config *config, const Instance *policy);
void page_table_free(PageTable *table);

// It has an entry afterwards, which never moves.
Page *page_at(PageTable *table, uint64_t address);
// NULL unless the page has an entry.
Page *page_if_known(PageTable *table, uint64_t address);

static inline bool gpu_lacks(const Page *page) {
    return page->whereabouts == PAGE_UNTOUCHED || page->whereabouts == PAGE_ON_HOST;
}

// `near` is the partition of the SM that asks.
LanesimPage page_describe(const PageTable *table, const Page *page, uint32_t near);
// For a page on the GPU.
void page_use(PageTable *table, Page *page);
// Evicts what it must, and leaves the page arriving.
void page_make_room(PageTable *table, Page *page, Movement *movement);
void page_arrive(PageTable *table, Page *page);

// For any change that is of managed memory. Nothing is moved over the link for it.
Movement pages_change(PageTable *table, PageChange change, uint64_t address, uint64_t bytes);
// Brings what the GPU lacks of a range, as a kernel's faults would; or only tells if there is any.
Movement pages_bring(PageTable *table, uint64_t address, uint64_t bytes);
bool pages_are_lacking(PageTable *table, uint64_t address, uint64_t bytes);
// The bytes that would cross the link to bring all of a range, with those of the pages that it
// would push out. Nothing is changed.
uint64_t pages_cost_to_bring(PageTable *table, uint64_t address, uint64_t bytes);
// The bytes of a range that lie in pages on the host.
uint64_t pages_bytes_on_host(PageTable *table, uint64_t address, uint64_t bytes);
// Whether some managed pages can be evicted.
bool is_oversubscribed(const PageTable *table);
// Draws `first_absent` and `end_absent` in as far as they go.
void pages_narrow_absent(PageTable *table);
// The memory of a freed range may get another home.
void pages_forget_homes(PageTable *table, uint64_t address, uint64_t bytes);
