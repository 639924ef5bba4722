#include "sim/check/shadow.h"

#include <string.h>

enum { CHUNK_PAGES = 16, CHUNK_BYTES = CHUNK_PAGES * SHADOW_PAGE_BYTES };

struct ShadowChunk {
    uint64_t number;
    size_t position; // in the list
    ShadowPage pages[CHUNK_PAGES];
};

static size_t cells_of(const ShadowPage *page) {
    return (size_t)SHADOW_PAGE_BYTES >> page->cell_bits;
}

static ShadowChunk *add_chunk(Shadow *shadow, uint64_t number) {
    ShadowChunk *chunk = NEW(ShadowChunk);
    chunk->number = number;
    chunk->position = shadow->chunks.count;
    for (size_t i = 0; i < CHUNK_PAGES; i++)
        chunk->pages[i].cell_bits = SHADOW_PAGE_BITS;
    ARRAY_PUSH(&shadow->chunks, chunk);
    address_table_put(&shadow->table, number, chunk);
    *shadow->bytes_used += sizeof *chunk;
    return chunk;
}

static ShadowChunk **recent_place(Shadow *shadow, uint64_t number) {
    return &shadow->recent[number * UINT64_C(0x9e3779b97f4a7c15) >> 56];
}

ShadowPage *shadow_page(Shadow *shadow, uint64_t address) {
    uint64_t number = address / CHUNK_BYTES;
    ShadowChunk **recent = recent_place(shadow, number);
    if (!*recent || (*recent)->number != number) {
        ShadowChunk *known = address_table_get(&shadow->table, number);
        *recent = known ? known : add_chunk(shadow, number);
    }
    return &(*recent)->pages[address / SHADOW_PAGE_BYTES % CHUNK_PAGES];
}

bool shadow_has_page(const Shadow *shadow, uint64_t address) {
    return address_table_get(&shadow->table, address / CHUNK_BYTES) != NULL;
}

void shadow_refine(Shadow *shadow, ShadowPage *page, uint64_t boundaries) {
    unsigned bits = lowest_bit(boundaries | SHADOW_PAGE_BYTES);
    if (bits >= page->cell_bits)
        return;
    size_t count = (size_t)SHADOW_PAGE_BYTES >> bits;
    for (Plane plane = 0; plane < PLANES; plane++) {
        if (!page->planes[plane])
            continue;
        Cell *cells = NEW_ARRAY(Cell, count);
        for (size_t i = 0; i < count; i++)
            cells[i] = page->planes[plane][i >> (page->cell_bits - bits)];
        free(page->planes[plane]);
        page->planes[plane] = cells;
        *shadow->bytes_used += (count - cells_of(page)) * sizeof(Cell);
    }
    page->cell_bits = (uint8_t)bits;
}

Cell *shadow_plane(Shadow *shadow, ShadowPage *page, Plane plane) {
    if (!page->planes[plane]) {
        page->planes[plane] = NEW_ARRAY(Cell, cells_of(page));
        *shadow->bytes_used += cells_of(page) * sizeof(Cell);
    }
    return page->planes[plane];
}

static void clear_page(Shadow *shadow, ShadowPage *page) {
    for (Plane plane = 0; plane < PLANES; plane++) {
        *shadow->bytes_used -= page->planes[plane] ? cells_of(page) * sizeof(Cell) : 0;
        free(page->planes[plane]);
    }
    *page = (ShadowPage){.cell_bits = SHADOW_PAGE_BITS};
}

static void clear_cells(Shadow *shadow, ShadowPage *page, size_t first, size_t end) {
    shadow_refine(shadow, page, first | end);
    bool is_empty = true;
    for (Plane plane = 0; plane < PLANES; plane++) {
        Cell *cells = page->planes[plane];
        if (!cells)
            continue;
        memset(cells + (first >> page->cell_bits), 0,
               ((end - first) >> page->cell_bits) * sizeof(Cell));
        for (size_t i = 0; is_empty && i < cells_of(page); i++)
            is_empty = !cells[i];
    }
    if (is_empty)
        clear_page(shadow, page);
}

static void remove_chunk(Shadow *shadow, ShadowChunk *chunk) {
    for (size_t i = 0; i < CHUNK_PAGES; i++)
        clear_page(shadow, &chunk->pages[i]);
    ShadowChunk *last = shadow->chunks.items[--shadow->chunks.count];
    shadow->chunks.items[last->position = chunk->position] = last;
    address_table_remove(&shadow->table, chunk->number);
    *recent_place(shadow, chunk->number) = NULL;
    *shadow->bytes_used -= sizeof *chunk;
    free(chunk);
}

void shadow_forget(Shadow *shadow, uint64_t address, uint64_t bytes) {
    for (uint64_t end = address + bytes; address < end;) {
        ShadowChunk *chunk = address_table_get(&shadow->table, address / CHUNK_BYTES);
        bool is_whole = !chunk || (address % CHUNK_BYTES == 0 && end - address >= CHUNK_BYTES);
        uint64_t next =
            min_u64(round_up(address + 1, is_whole ? CHUNK_BYTES : SHADOW_PAGE_BYTES), end);
        size_t first = address % SHADOW_PAGE_BYTES;
        if (!is_whole)
            clear_cells(shadow, shadow_page(shadow, address), first, first + (next - address));
        else if (chunk)
            remove_chunk(shadow, chunk);
        address = next;
    }
}

static void mark_page(const ShadowPage *page, bool *marks) {
    for (Plane plane = 0; plane < PLANES; plane++) {
        const Cell *cells = page->planes[plane];
        for (size_t i = cells ? cells_of(page) : 0; i-- > 0;)
            marks[cells[i] >> CELL_LANE_BITS] = true;
    }
}

void shadow_mark(const Shadow *shadow, bool *marks) {
    ARRAY_FOR_EACH(ShadowChunk *const, chunk, &shadow->chunks) {
        for (size_t i = 0; i < CHUNK_PAGES; i++)
            mark_page(&(*chunk)->pages[i], marks);
    }
}

void shadow_free(Shadow *shadow) {
    while (shadow->chunks.count)
        remove_chunk(shadow, shadow->chunks.items[shadow->chunks.count - 1]);
    free(shadow->chunks.items);
    address_table_free(&shadow->table);
}
