// Shadow memory: for each byte, the accesses that a later one might race with.
//
// A page keeps one cell for as many bytes as have always been accessed together, and has only the
// planes that it has needed. So an array of floats that is written and then read takes twice its
// size, and one that is only copied takes almost nothing.
#pragma once

#include "sim/base/address_table.h"
#include "sim/base/alloc.h"
#include "sim/base/bits.h"

#include <stdbool.h>

// An access, by its number, and below that the lane that made it. 0 stands for none.
typedef uint32_t Cell;

enum { CELL_LANE_BITS = 6, SHADOW_PAGE_BITS = 12, SHADOW_PAGE_BYTES = 1 << SHADOW_PAGE_BITS };

// Reads do not race with one another, nor do atomics, so many of each may be unordered. Of those,
// the two that are farthest apart are kept. That loses no race where order comes from barriers and
// launches (Raman and others, "Scalable and precise dynamic datarace detection for structured
// parallelism", PLDI 2012).
typedef enum { WRITE, FIRST_READ, SECOND_READ, FIRST_UPDATE, SECOND_UPDATE, PLANES } Plane;

typedef struct {
    Cell *planes[PLANES]; // NULL for one that is all 0
    uint8_t cell_bits;    // a cell stands for 2 to this many bytes
    bool is_initialised;  // by something that the checker does not see
} ShadowPage;

typedef struct ShadowChunk ShadowChunk;

enum { RECENT_CHUNKS = 256 };

typedef struct {
    uint64_t *bytes_used; // a total, which other shadows also add to
    AddressTable table;
    ARRAY(ShadowChunk *) chunks;
    ShadowChunk *recent[RECENT_CHUNKS];
} Shadow;

ShadowPage *shadow_page(Shadow *shadow, uint64_t address);
// Makes the page's cells so small that `boundaries`, offsets that are ORed together, fall between.
void shadow_refine(Shadow *shadow, ShadowPage *page, uint64_t boundaries);
Cell *shadow_plane(Shadow *shadow, ShadowPage *page, Plane plane);
bool shadow_has_page(const Shadow *shadow, uint64_t address);

void shadow_forget(Shadow *shadow, uint64_t address, uint64_t bytes);
// Sets the flag, in `marks`, of each access that a cell names.
void shadow_mark(const Shadow *shadow, bool *marks);
void shadow_free(Shadow *shadow);
