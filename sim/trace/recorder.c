#include "sim/trace/recorder.h"

#include "sim/source/filter.h"

typedef struct {
    LaunchWriter *writer;
    const Error *error;
    const AccessLog *log; // or NULL
    unsigned warps;       // in a block
} Recorder;

static void write_record(void *context, const SourceBlock *block, unsigned index, void *warp,
                         Record *record) {
    (void)index;
    (void)block;
    const Recorder *recorder = context;
    if (recorder->log)
        lst_write_logged_record(recorder->writer, warp, record, recorder->log);
    else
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
    (failed(recorder->error) ? lst_drop_launch : lst_end_launch)(recorder->writer);
    free(recorder);
}

Source *recorder_open(Source *inner, LstWriter *writer, uint64_t position) {
    Recorder *recorder = NEW(Recorder);
    *recorder = (Recorder){
        .error = inner->error, .log = inner->access_log, .warps = warps_per_block(&inner->launch)};
    Source *source = filter_open(
        inner, (Filter){recorder, sizeof(WarpWriter), write_record, write_block, end_launch});
    source->runs_once = true;
    recorder->writer = lst_begin_launch(writer, &inner->launch, position);
    return source;
}
