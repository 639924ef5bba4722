// The body of a .trace file: the lines of all running warps, in the order that they arrived.
#include "sim/trace/nvbit/kernel.h"

enum {
    BUCKETS = 1 << 13,
    // Nothing marks the end of a block, and an EXIT's mask can overstate who left. So a block that
    // seems to have ended stays open until this many others have.
    LINGERING_BLOCKS = 512,
};

typedef struct {
    KernelImport *kernel;
    OpenBlock *buckets[BUCKETS];
    OpenBlock *lingering[LINGERING_BLOCKS];
    size_t next_lingering;
} RawImport;

// The link that points, or would point, to the block.
static OpenBlock **link_to(RawImport *raw, uint64_t index) {
    OpenBlock **link = &raw->buckets[scramble(index) % BUCKETS];
    while (*link && (*link)->index != index)
        link = &(*link)->next;
    return link;
}

static void close_block(RawImport *raw, OpenBlock *block) {
    KernelImport *kernel = raw->kernel;
    *link_to(raw, block->index) = block->next;
    for (unsigned warp = 0; warp < kernel->warps; warp++) {
        if (!block->trackers[warp].records)
            kernel_tolerate(kernel, "block %s has no records for warp %u",
                            label_block(kernel->launch, block->index).text, warp);
    }
    kernel_close_block(kernel, block);
}

static void let_linger(RawImport *raw, OpenBlock *block) {
    OpenBlock **slot = &raw->lingering[raw->next_lingering++ % LINGERING_BLOCKS];
    OpenBlock *oldest = *slot;
    *slot = block;
    block->waiting_to_close = true;
    if (!oldest)
        return;
    oldest->waiting_to_close = false;
    if (oldest->warps_ended == raw->kernel->warps)
        close_block(raw, oldest);
}

// An asynchronous copy has a line for its shared address and then one for its global address.
// Grouped traces keep only the second, and so do we.
static bool add_line(KernelImport *kernel, OpenBlock *block, unsigned warp, Record *record) {
    WarpTracker *tracker = &block->trackers[warp];
    bool is_copy = kernel->launch->code.items[record->instruction].action == ACTION_ASYNC_COPY;
    if (tracker->half_copy && !is_copy)
        return FAIL(kernel->error, line_reader_place(kernel->reader),
                    "expected the second line of this warp's LDGSTS, with its global addresses");
    tracker->half_copy = is_copy && !tracker->half_copy;
    return tracker->half_copy || kernel_add_record(kernel, block, warp, record);
}

static bool read_line(RawImport *raw, Line line) {
    KernelImport *kernel = raw->kernel;
    Place place = line_reader_place(kernel->reader);
    LinePrefix prefix;
    Record record;
    uint64_t index = 0;
    if (!nvbit_parse_line(&kernel->parser, line, &prefix, &record, place, kernel->error))
        return false;
    if (record.instruction == REPLAY_MARKER)
        return true;
    if (!prefix.present)
        return FAIL(kernel->error, place,
                    "the line names no block and warp, and no #BEGIN_TB is above it");
    if (!kernel_block_index(kernel, prefix.block, &index) ||
        !kernel_check_warp(kernel, prefix.warp))
        return false;
    OpenBlock **link = link_to(raw, index);
    if (!*link)
        *link = kernel_open_block(kernel, index);
    OpenBlock *block = *link;
    if (!block || !add_line(kernel, block, prefix.warp, &record))
        return false;
    if (block->warps_ended == kernel->warps && !block->waiting_to_close)
        let_linger(raw, block);
    return true;
}

static int by_index(const void *a, const void *b) {
    uint64_t first = *(const uint64_t *)a;
    uint64_t second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

// In order, so that neighbouring blocks are neighbours in the file.
static void close_remaining(RawImport *raw) {
    ARRAY(uint64_t) open = {0};
    for (size_t i = 0; i < BUCKETS; i++) {
        for (const OpenBlock *block = raw->buckets[i]; block; block = block->next)
            ARRAY_PUSH(&open, block->index);
    }
    if (open.count)
        qsort(open.items, open.count, sizeof *open.items, by_index);
    ARRAY_FOR_EACH(const uint64_t, index, &open) {
        OpenBlock *block = *link_to(raw, *index);
        if (block)
            close_block(raw, block);
    }
    free(open.items);
}

bool nvbit_read_raw(KernelImport *kernel, Line first_line) {
    RawImport *raw = NEW(RawImport);
    raw->kernel = kernel;
    Line line = first_line;
    while (read_line(raw, line) && kernel_next_line(kernel, &line))
        continue;
    close_remaining(raw);
    free(raw);
    return !failed(kernel->error);
}
