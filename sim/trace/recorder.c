#include "sim/trace/recorder.h"

typedef struct {
    Source source;
    Source *inner;
    LstWriter *writer;
} Recorder;

typedef struct RecordedBlock RecordedBlock;

typedef struct {
    Recorder *recorder;
    RecordedBlock *block;
    SourceWarp *inner;
    WarpWriter *writer;
} RecordedWarp;

struct RecordedBlock {
    SourceBlock block;
    SourceBlock *inner;
    RecordedWarp *warps;
    WarpWriter *writers;
};

static SourceBlock *open_block(Source *source, uint64_t from) {
    Recorder *recorder = (Recorder *)source;
    SourceBlock *inner = recorder->inner->ops->open_block(recorder->inner, from);
    if (!inner)
        return NULL;
    unsigned count = warps_per_block(&source->launch);
    RecordedBlock *block = NEW(RecordedBlock);
    *block =
        (RecordedBlock){.block = {.index = inner->index, .warps = NEW_ARRAY(SourceWarp *, count)},
                        .inner = inner,
                        .warps = NEW_ARRAY(RecordedWarp, count),
                        .writers = NEW_ARRAY(WarpWriter, count)};
    block->block.sm = inner->sm;
    for (unsigned i = 0; i < count; i++) {
        block->warps[i] = (RecordedWarp){recorder, block, inner->warps[i], &block->writers[i]};
        block->block.warps[i] = (SourceWarp *)&block->warps[i];
    }
    return &block->block;
}

static void close_block(Source *source, SourceBlock *outer) {
    Recorder *recorder = (Recorder *)source;
    RecordedBlock *block = (RecordedBlock *)outer;
    lst_write_block(recorder->writer, outer->index, block->writers);
    recorder->inner->ops->close_block(recorder->inner, block->inner);
    for (unsigned i = 0; i < warps_per_block(&source->launch); i++)
        warp_writer_free(&block->writers[i]);
    free(block->writers);
    free(block->warps);
    free(outer->warps);
    free(block);
}

static bool peek(SourceWarp *outer, Path *path) {
    const RecordedWarp *warp = (RecordedWarp *)outer;
    return warp->recorder->inner->ops->peek(warp->inner, path);
}

static void issue(SourceWarp *outer, Cycle now, Record *record) {
    const RecordedWarp *warp = (RecordedWarp *)outer;
    const Source *inner = warp->recorder->inner;
    warp->block->inner->sm = warp->block->block.sm; // our user sets it after opening the block
    inner->ops->issue(warp->inner, now, record);
    if (!failed(inner->error))
        lst_write_record(warp->recorder->writer, warp->writer, record);
}

static void describe_wait(const SourceWarp *outer, Text *text) {
    const RecordedWarp *warp = (const RecordedWarp *)outer;
    const SourceOps *ops = warp->recorder->inner->ops;
    if (ops->describe_wait)
        ops->describe_wait(warp->inner, text);
}

static void close_recorder(Source *source) {
    Recorder *recorder = (Recorder *)source;
    lst_end_launch(recorder->writer);
    free(recorder);
}

Source *recorder_open(Source *inner, LstWriter *writer) {
    static const SourceOps ops = {.open_block = open_block,
                                  .close_block = close_block,
                                  .peek = peek,
                                  .issue = issue,
                                  .close = close_recorder,
                                  .describe_wait = describe_wait};
    Recorder *recorder = NEW(Recorder);
    // The copy of the launch only borrows what the original owns.
    *recorder = (Recorder){*inner, inner, writer};
    recorder->source.ops = &ops;
    lst_begin_launch(writer, &inner->launch);
    return &recorder->source;
}
