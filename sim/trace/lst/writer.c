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
    Bytes queues, commands, scratch;
    uint64_t queue_count;
    ARRAY(BlobRef) launches;
};

struct LaunchWriter {
    LstWriter *file;
    Launch *launch;
    uint64_t position;
    Page *pages;
    size_t page_count;
    PatternWriter patterns;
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
    Bytes *root = &writer->scratch;
    encode_notes(notes, root);
    put_number(root, writer->queue_count);
    put_bytes(root, writer->queues.items, writer->queues.count);
    put_number(root, writer->launches.count);
    BlobRef previous = {0};
    ARRAY_FOR_EACH(const BlobRef, launch, &writer->launches)
        put_ref(root, *launch, &previous);
    put_bytes(root, writer->commands.items, writer->commands.count);
    return blob_writer_finish(writer->blobs, store_scratch(writer));
}

void lst_writer_free(LstWriter *writer) {
    blob_writer_free(writer->blobs);
    bytes_free(&writer->queues);
    bytes_free(&writer->commands);
    bytes_free(&writer->scratch);
    free(writer->launches.items);
    free(writer);
}

void lst_write_queue(LstWriter *writer, const QueueSpec *queue) {
    encode_queue(queue, &writer->queues);
    writer->queue_count++;
}

uint64_t lst_write_command(LstWriter *writer, const Command *command, const Link *links,
                           size_t count) {
    encode_command(command, links, count, &writer->commands);
    if (command->kind == COMMAND_CALL)
        return writer->commands.count - DELAY_BYTES;
    if (command->kind != COMMAND_LAUNCH || command->treatment == LAUNCH_SKIPPED)
        return 0;
    ARRAY_PUSH(&writer->launches, (BlobRef){0});
    return writer->launches.count - 1;
}

void lst_set_delay(LstWriter *writer, uint64_t position, uint64_t picoseconds) {
    encode_delay(picoseconds, writer->commands.items + position);
}

LaunchWriter *lst_begin_launch(LstWriter *writer, Launch *launch, uint64_t position) {
    size_t pages = divide_up(volume(launch->grid), BLOCKS_PER_PAGE);
    LaunchWriter *body = NEW(LaunchWriter);
    *body = (LaunchWriter){.file = writer,
                           .launch = launch,
                           .position = position,
                           .pages = NEW_ARRAY(Page, pages),
                           .page_count = pages};
    launch->warp_instructions = launch->thread_instructions = 0;
    return body;
}

LaunchWriter *lst_append_launch(LstWriter *writer, Launch *launch) {
    Command command = {.kind = COMMAND_LAUNCH, .stream = launch->stream};
    return lst_begin_launch(writer, launch, lst_write_command(writer, &command, NULL, 0));
}

void lst_drop_launch(LaunchWriter *writer) {
    for (size_t i = 0; i < writer->page_count; i++)
        free(writer->pages[i].blocks);
    free(writer->pages);
    pattern_writer_free(&writer->patterns);
    free(writer);
}

static void end_segment(LaunchWriter *writer, WarpWriter *warp) {
    if (!warp->flow.count)
        return;
    Segment segment;
    segment.flow = blob_write(writer->file->blobs, &warp->flow);
    segment.data = blob_write(writer->file->blobs, &warp->data);
    ARRAY_PUSH(&warp->segments, segment);
    warp->flow.count = warp->data.count = 0;
    record_context_reset(&warp->context);
}

static void write_record(LaunchWriter *writer, WarpWriter *warp, const Record *record,
                         LogSummary log) {
    assert(!(record->guard & ~record->active));
    assert(!record->addresses.lanes || record->addresses.lanes == record->guard);
    encode_record(&warp->context, record, log, &warp->flow, &warp->data);
    writer->launch->warp_instructions++;
    writer->launch->thread_instructions += count_bits(record->guard);
    if (warp->flow.count + warp->data.count >= SEGMENT_BYTES)
        end_segment(writer, warp);
}

void lst_write_record(LaunchWriter *writer, WarpWriter *warp, const Record *record) {
    write_record(writer, warp, record, (LogSummary){0});
}

void lst_write_logged_record(LaunchWriter *writer, WarpWriter *warp, const Record *record,
                             const AccessLog *log) {
    const Instruction *instruction = &writer->launch->code.items[record->instruction];
    write_record(writer, warp, record, summarise_log(&writer->patterns, instruction, record, log));
}

static uint32_t blocks_in_page(const LaunchWriter *writer, const Page *page) {
    uint64_t first = (uint64_t)(page - writer->pages) * BLOCKS_PER_PAGE;
    return (uint32_t)min_u64(volume(writer->launch->grid) - first, BLOCKS_PER_PAGE);
}

static void store_page(LaunchWriter *writer, Page *page) {
    BlobRef previous = {0};
    for (uint32_t i = 0; i < blocks_in_page(writer, page); i++)
        put_ref(&writer->file->scratch, page->blocks[i], &previous);
    page->stored = store_scratch(writer->file);
    free(page->blocks);
    page->blocks = NULL;
}

void lst_write_block(LaunchWriter *writer, uint64_t index, WarpWriter *warps) {
    assert(!lst_has_block(writer, index));
    Segment previous = {0};
    for (WarpWriter *warp = warps; warp < warps + warps_per_block(writer->launch); warp++) {
        end_segment(writer, warp);
        put_number(&writer->file->scratch, warp->segments.count);
        ARRAY_FOR_EACH(const Segment, segment, &warp->segments) {
            put_ref(&writer->file->scratch, segment->flow, &previous.flow);
            put_ref(&writer->file->scratch, segment->data, &previous.data);
        }
        warp->segments.count = 0;
    }
    Page *page = &writer->pages[index / BLOCKS_PER_PAGE];
    if (!page->blocks)
        page->blocks = NEW_ARRAY(BlobRef, blocks_in_page(writer, page));
    page->blocks[index % BLOCKS_PER_PAGE] = store_scratch(writer->file);
    if (++page->block_count == blocks_in_page(writer, page))
        store_page(writer, page);
}

bool lst_has_block(const LaunchWriter *writer, uint64_t index) {
    const Page *page = &writer->pages[index / BLOCKS_PER_PAGE];
    return page->blocks ? page->blocks[index % BLOCKS_PER_PAGE].size != 0 : page->block_count != 0;
}

void lst_end_launch(LaunchWriter *writer) {
    for (size_t i = 0; i < writer->page_count; i++) {
        if (writer->pages[i].blocks)
            store_page(writer, &writer->pages[i]);
    }
    LaunchParts parts = {0};
    writer->launch->has_access_logs &= !writer->patterns.is_full;
    if (writer->launch->has_access_logs && writer->patterns.count)
        parts.patterns = blob_write(writer->file->blobs, &writer->patterns.blob);
    BlobRef previous = {0};
    for (size_t i = 0; i < writer->page_count; i++)
        put_ref(&writer->file->scratch, writer->pages[i].stored, &previous);
    parts.pages = store_scratch(writer->file);
    encode_code(writer->launch, &writer->file->scratch);
    parts.code = store_scratch(writer->file);
    encode_launch(writer->launch, parts, &writer->file->scratch);
    writer->file->launches.items[writer->position] = store_scratch(writer->file);
    lst_drop_launch(writer);
}

void warp_writer_free(WarpWriter *warp) {
    bytes_free(&warp->flow);
    bytes_free(&warp->data);
    free(warp->segments.items);
}
