#include "sim/trace/recorder.h"

#include "sim/trace/filter.h"

typedef struct {
    LstWriter *writer;
    unsigned warps; // in a block
} Recorder;

static void write_record(void *context, const SourceBlock *block, unsigned index, void *warp,
                         Record *record) {
    (void)index;
    (void)block;
    const Recorder *recorder = context;
    lst_write_record(recorder->writer, warp, record);
}

static void write_block(void *context, const SourceBlock *block, void *warps) {
    const Recorder *recorder = context;
    lst_write_block(recorder->writer, block->index, warps);
    for (unsigned i = 0; i < recorder->warps; i++)
        warp_writer_free((WarpWriter *)warps + i);
}

static void end_launch(void *context) {
    Recorder *recorder = context;
    lst_end_launch(recorder->writer);
    free(recorder);
}

Source *recorder_open(Source *inner, LstWriter *writer) {
    Recorder *recorder = NEW(Recorder);
    *recorder = (Recorder){writer, warps_per_block(&inner->launch)};
    Source *source = filter_open(
        inner, (Filter){recorder, sizeof(WarpWriter), write_record, write_block, end_launch});
    source->runs_once = true;
    lst_begin_launch(writer, &inner->launch);
    return source;
}
