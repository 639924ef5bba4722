// The source that replays one launch of a .lst file.
#include "sim/trace/lst/launch_codec.h"
#include "sim/trace/lst/reader.h"
#include "sim/trace/lst/writer.h"

#include <inttypes.h>
#include <pthread.h>

typedef struct Replay Replay;

struct SourceWarp {
    RecordDecoder decoder;
    Replay *replay;
    size_t next_segment, end_segment; // in its block's list
    const struct ReplayBlock *block;
    LaneMask lanes;
    Bytes segment; // its flow, then its data
};

typedef struct ReplayBlock {
    SourceBlock base;
    SourceWarp *warps;
    ARRAY(Segment) segments;
    struct ReplayBlock *next_spare;
} ReplayBlock;

struct Replay {
    Source base;
    const LstFile *file;
    uint64_t number; // of the launch, from 1
    unsigned warps;  // in a block
    ARRAY(BlobRef) pages;
    uint64_t loaded_page;
    BlobRef page[BLOCKS_PER_PAGE];
    Bytes scratch;
    BlobRef pattern_blob;
    Patterns patterns;
    AccessLog log;
    pthread_mutex_t lock;      // warps share the file and the error
    ReplayBlock *spare_blocks; // closed blocks keep their buffers for the next ones
};

static bool report_damage(const Replay *replay, const char *part) {
    return FAIL(replay->base.error, in_file(replay->file->name),
                "launch %" PRIu64 " is damaged: bad %s", replay->number, part);
}

static bool read_blob(const Replay *replay, BlobRef ref, Bytes *blob) {
    blob->count = 0;
    return !failed(replay->base.error) &&
           blob_append(replay->file->blobs, ref, blob, replay->base.error);
}

static bool load_page(Replay *replay, uint64_t number) {
    if (replay->loaded_page == number)
        return true;
    if (!read_blob(replay, replay->pages.items[number], &replay->scratch))
        return false;
    ByteReader reader = read_bytes(&replay->scratch);
    BlobRef previous = {0};
    uint64_t blocks_left = volume(replay->base.launch.grid) - number * BLOCKS_PER_PAGE;
    for (uint64_t i = 0; i < BLOCKS_PER_PAGE; i++)
        replay->page[i] = i < blocks_left ? get_ref(&reader, &previous) : (BlobRef){0};
    replay->loaded_page = number;
    return (!reader.bad && !reader.left) || report_damage(replay, "block index");
}

// Advances `index` to a block that is present.
static bool find_block(Replay *replay, uint64_t *index) {
    for (uint64_t page = *index / BLOCKS_PER_PAGE; page < replay->pages.count; page++) {
        *index = max_u64(*index, page * BLOCKS_PER_PAGE);
        if (!replay->pages.items[page].size)
            continue;
        if (!load_page(replay, page))
            return false;
        for (; *index / BLOCKS_PER_PAGE == page; ++*index) {
            if (replay->page[*index % BLOCKS_PER_PAGE].size)
                return true;
        }
    }
    return false;
}

static ReplayBlock *take_block(Replay *replay) {
    ReplayBlock *block = replay->spare_blocks;
    if (block) {
        replay->spare_blocks = block->next_spare;
        return block;
    }
    unsigned warps = replay->warps;
    block = NEW(ReplayBlock);
    block->warps = NEW_ARRAY(SourceWarp, warps);
    block->base.warps = NEW_ARRAY(SourceWarp *, warps);
    for (unsigned i = 0; i < warps; i++) {
        block->warps[i] = (SourceWarp){
            .replay = replay, .block = block, .lanes = lanes_of_warp(&replay->base.launch, i)};
        block->base.warps[i] = &block->warps[i];
    }
    return block;
}

static void close_block(Source *source, SourceBlock *closed) {
    Replay *replay = (Replay *)source;
    ReplayBlock *block = (ReplayBlock *)closed;
    block->next_spare = replay->spare_blocks;
    replay->spare_blocks = block;
}

static bool read_segment(SourceWarp *warp, Segment segment) {
    const Replay *replay = warp->replay;
    RecordDecoder *decoder = &warp->decoder;
    if (!read_blob(replay, segment.flow, &warp->segment) ||
        !blob_append(replay->file->blobs, segment.data, &warp->segment, replay->base.error))
        return false;
    decoder->data = read_bytes(&warp->segment);
    decoder->flow = get_slice(&decoder->data, segment.flow.size);
    record_context_reset(&decoder->context);
    return true;
}

static bool decode_block(const Replay *replay, ReplayBlock *block) {
    ByteReader reader = read_bytes(&replay->scratch);
    Segment previous = {0};
    block->segments.count = 0;
    for (unsigned i = 0; i < replay->warps; i++) {
        SourceWarp *warp = &block->warps[i];
        warp->decoder.flow = warp->decoder.data = (ByteReader){0};
        warp->next_segment = block->segments.count;
        for (uint64_t left = get_at_most(&reader, reader.left); left; left--) {
            Segment segment;
            segment.flow = get_ref(&reader, &previous.flow);
            segment.data = get_ref(&reader, &previous.data);
            ARRAY_PUSH(&block->segments, segment);
        }
        warp->end_segment = block->segments.count;
    }
    return (!reader.bad && !reader.left) || report_damage(replay, "list of segments");
}

static SourceBlock *open_block(Source *source, uint64_t from) {
    Replay *replay = (Replay *)source;
    if (!find_block(replay, &from) ||
        !read_blob(replay, replay->page[from % BLOCKS_PER_PAGE], &replay->scratch))
        return NULL;
    ReplayBlock *block = take_block(replay);
    block->base.index = from;
    if (decode_block(replay, block))
        return &block->base;
    close_block(source, &block->base);
    return NULL;
}

static bool report_bad_records(Replay *replay) {
    pthread_mutex_lock(&replay->lock);
    report_damage(replay, "records");
    pthread_mutex_unlock(&replay->lock);
    return false;
}

static bool load_next_segment(SourceWarp *warp) {
    RecordDecoder *decoder = &warp->decoder;
    Replay *replay = warp->replay;
    if (decoder->flow.bad || decoder->data.bad || decoder->data.left)
        return report_bad_records(replay);
    if (warp->next_segment == warp->end_segment)
        return false;
    Segment segment = warp->block->segments.items[warp->next_segment++];
    pthread_mutex_lock(&replay->lock);
    bool loaded = read_segment(warp, segment);
    pthread_mutex_unlock(&replay->lock);
    return loaded;
}

static bool peek(SourceWarp *warp, Path *path) {
    if (!warp->decoder.flow.left && !load_next_segment(warp))
        return false;
    decode_path(&warp->decoder, path);
    bool valid = path->instruction < warp->replay->base.launch.code.count &&
                 !(path->active & ~warp->lanes) && !warp->decoder.flow.bad;
    return valid || report_bad_records(warp->replay);
}

static void issue(SourceWarp *warp, Cycle now, Record *record) {
    (void)now;
    decode_rest(&warp->decoder, record);
}

static void issue_logged(SourceWarp *warp, Cycle now, Record *record) {
    Replay *replay = warp->replay;
    const Launch *launch = &replay->base.launch;
    issue(warp, now, record);
    LogSummary summary = launch->has_access_logs ? warp->decoder.log : (LogSummary){0};
    if (summary.pattern > replay->patterns.patterns.count)
        report_bad_records(replay);
    else
        restore_log(&replay->patterns, &launch->code.items[record->instruction], record, summary,
                    &replay->log);
}

static void close_replay(Source *source) {
    Replay *replay = (Replay *)source;
    while (replay->spare_blocks) {
        ReplayBlock *block = take_block(replay);
        for (unsigned i = 0; i < replay->warps; i++)
            bytes_free(&block->warps[i].segment);
        free(block->segments.items);
        free(block->base.warps);
        free(block->warps);
        free(block);
    }
    launch_free(&source->launch);
    bytes_free(&replay->scratch);
    free(replay->pages.items);
    patterns_free(&replay->patterns);
    access_log_free(&replay->log);
    free(replay);
}

static void log_accesses(Source *source) {
    static const SourceOps ops = {.open_block = open_block,
                                  .close_block = close_block,
                                  .peek = peek,
                                  .issue = issue_logged,
                                  .close = close_replay};
    Replay *replay = (Replay *)source;
    source->ops = &ops;
    source->access_log = &replay->log;
    if (replay->pattern_blob.size && read_blob(replay, replay->pattern_blob, &replay->scratch) &&
        !decode_patterns(&replay->scratch, source->launch.lanes, &replay->patterns))
        report_damage(replay, "patterns");
}

static bool load_launch(Replay *replay, BlobRef ref, BlobRef *code) {
    Launch *launch = &replay->base.launch;
    LaunchParts parts;
    if (!read_blob(replay, ref, &replay->scratch) ||
        !decode_launch(&replay->scratch, launch, &parts))
        return report_damage(replay, "description");
    replay->warps = warps_per_block(launch);
    *code = parts.code;
    replay->pattern_blob = parts.patterns;
    if (!read_blob(replay, parts.pages, &replay->scratch))
        return false;
    ByteReader reader = read_bytes(&replay->scratch);
    BlobRef previous = {0};
    uint64_t page_count = divide_up(volume(launch->grid), BLOCKS_PER_PAGE);
    while (replay->pages.count < page_count && !reader.bad)
        ARRAY_PUSH(&replay->pages, get_ref(&reader, &previous));
    return (!reader.bad && !reader.left) || report_damage(replay, "block index");
}

Source *lst_open_shape(const LstFile *file, const Command *command, BlobRef *code, Error *error) {
    static const SourceOps ops = {.open_block = open_block,
                                  .close_block = close_block,
                                  .peek = peek,
                                  .issue = issue,
                                  .close = close_replay,
                                  .log_accesses = log_accesses};
    Replay *replay = NEW(Replay);
    replay->base = (Source){
        .ops = &ops, .launch.stream = command->stream, .error = error, .allows_threads = true};
    pthread_mutex_init(&replay->lock, NULL);
    replay->file = file;
    replay->number = command->launch + 1;
    replay->loaded_page = UINT64_MAX;
    if (load_launch(replay, file->launches.items[command->launch], code))
        return &replay->base;
    close_replay(&replay->base);
    return NULL;
}

bool lst_load_code(Source *source, BlobRef code) {
    Replay *replay = (Replay *)source;
    return (read_blob(replay, code, &replay->scratch) &&
            decode_code(&replay->scratch, &source->launch)) ||
           report_damage(replay, "code");
}

Source *lst_open_launch(const LstFile *file, const Command *command, Error *error) {
    BlobRef code = {0};
    Source *source = lst_open_shape(file, command, &code, error);
    if (!source || lst_load_code(source, code))
        return source;
    close_replay(source);
    return NULL;
}
