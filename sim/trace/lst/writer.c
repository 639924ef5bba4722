#include "sim/trace/lst/writer.h"

#include "sim/trace/lst/launch_codec.h"

#include <assert.h>

// A replay holds one segment for each resident warp, so this bounds its memory.
enum { SEGMENT_BYTES = 1024 };

// A page goes to the file, and out of memory, as soon as all of its blocks have come.
typedef struct {
    BlobRef stored;
    BlobRef *blocks;
    uint32_t block_count;
} Page;

struct LstWriter {
    BlobWriter *blobs;
    Bytes commands, scratch;
    BlobRef previous_launch;
    Launch *launch;
    Page *pages;
    size_t page_count;
};

LstWriter *lst_writer_create(FILE *file, LstEffort effort, Error *error) {
    LstWriter *writer = NEW(LstWriter);
    writer->blobs = blob_writer_create(file, effort == LST_FOR_SIZE ? 12 : 1, error);
    return writer;
}

static BlobRef store_scratch(LstWriter *writer) {
    BlobRef ref = blob_write(writer->blobs, &writer->scratch);
    writer->scratch.count = 0;
    return ref;
}

bool lst_writer_finish(LstWriter *writer, const Notes *notes) {
    encode_notes(notes, &writer->scratch);
    put_bytes(&writer->scratch, writer->commands.items, writer->commands.count);
    return blob_writer_finish(writer->blobs, store_scratch(writer));
}

static void free_pages(LstWriter *writer) {
    for (size_t i = 0; i < writer->page_count; i++)
        free(writer->pages[i].blocks);
    free(writer->pages);
    writer->pages = NULL;
    writer->page_count = 0;
}

void lst_writer_free(LstWriter *writer) {
    free_pages(writer);
    blob_writer_free(writer->blobs);
    bytes_free(&writer->commands);
    bytes_free(&writer->scratch);
    free(writer);
}

void lst_write_command(LstWriter *writer, const Command *command) {
    assert(command->kind != COMMAND_LAUNCH);
    put_number(&writer->commands, command->kind);
    put_number(&writer->commands, command->stream);
    put_number(&writer->commands, command->to);
    put_number(&writer->commands, command->from);
    put_number(&writer->commands, command->bytes);
}

void lst_begin_launch(LstWriter *writer, Launch *launch) {
    writer->launch = launch;
    writer->page_count = divide_up(volume(launch->grid), BLOCKS_PER_PAGE);
    writer->pages = NEW_ARRAY(Page, writer->page_count);
    launch->warp_instructions = launch->thread_instructions = 0;
}

static void end_segment(LstWriter *writer, WarpWriter *warp) {
    if (!warp->flow.count)
        return;
    Segment segment;
    segment.flow = blob_write(writer->blobs, &warp->flow);
    segment.data = blob_write(writer->blobs, &warp->data);
    ARRAY_PUSH(&warp->segments, segment);
    warp->flow.count = warp->data.count = 0;
    record_context_reset(&warp->context);
}

void lst_write_record(LstWriter *writer, WarpWriter *warp, const Record *record) {
    assert(!(record->guard & ~record->active));
    assert(!record->addresses.lanes || record->addresses.lanes == record->guard);
    encode_record(&warp->context, record, &warp->flow, &warp->data);
    writer->launch->warp_instructions++;
    writer->launch->thread_instructions += count_bits(record->guard);
    if (warp->flow.count + warp->data.count >= SEGMENT_BYTES)
        end_segment(writer, warp);
}

static uint32_t blocks_in_page(const LstWriter *writer, const Page *page) {
    uint64_t first = (uint64_t)(page - writer->pages) * BLOCKS_PER_PAGE;
    return (uint32_t)min_u64(volume(writer->launch->grid) - first, BLOCKS_PER_PAGE);
}

static void store_page(LstWriter *writer, Page *page) {
    BlobRef previous = {0};
    for (uint32_t i = 0; i < blocks_in_page(writer, page); i++)
        put_ref(&writer->scratch, page->blocks[i], &previous);
    page->stored = store_scratch(writer);
    free(page->blocks);
    page->blocks = NULL;
}

void lst_write_block(LstWriter *writer, uint64_t index, WarpWriter *warps) {
    assert(!lst_has_block(writer, index));
    Segment previous = {0};
    for (WarpWriter *warp = warps; warp < warps + warps_per_block(writer->launch); warp++) {
        end_segment(writer, warp);
        put_number(&writer->scratch, warp->segments.count);
        ARRAY_FOR_EACH(const Segment, segment, &warp->segments) {
            put_ref(&writer->scratch, segment->flow, &previous.flow);
            put_ref(&writer->scratch, segment->data, &previous.data);
        }
        warp->segments.count = 0;
    }
    Page *page = &writer->pages[index / BLOCKS_PER_PAGE];
    if (!page->blocks)
        page->blocks = NEW_ARRAY(BlobRef, blocks_in_page(writer, page));
    page->blocks[index % BLOCKS_PER_PAGE] = store_scratch(writer);
    if (++page->block_count == blocks_in_page(writer, page))
        store_page(writer, page);
}

bool lst_has_block(const LstWriter *writer, uint64_t index) {
    const Page *page = &writer->pages[index / BLOCKS_PER_PAGE];
    return page->blocks ? page->blocks[index % BLOCKS_PER_PAGE].size != 0 : page->block_count != 0;
}

void lst_end_launch(LstWriter *writer) {
    for (size_t i = 0; i < writer->page_count; i++) {
        if (writer->pages[i].blocks)
            store_page(writer, &writer->pages[i]);
    }
    LaunchParts parts;
    BlobRef previous = {0};
    for (size_t i = 0; i < writer->page_count; i++)
        put_ref(&writer->scratch, writer->pages[i].stored, &previous);
    parts.pages = store_scratch(writer);
    free_pages(writer);
    encode_code(writer->launch, &writer->scratch);
    parts.code = store_scratch(writer);
    encode_launch(writer->launch, parts, &writer->scratch);

    put_number(&writer->commands, COMMAND_LAUNCH);
    put_number(&writer->commands, writer->launch->stream);
    put_ref(&writer->commands, store_scratch(writer), &writer->previous_launch);
    writer->launch = NULL;
}

void warp_writer_free(WarpWriter *warp) {
    bytes_free(&warp->flow);
    bytes_free(&warp->data);
    free(warp->segments.items);
}
