// Writes a .lst file in one pass. Warps may be fed in any interleaving and blocks finished in any
// order; memory holds only an open segment for each unfinished warp.
#pragma once

#include "sim/trace/lst/blob.h"
#include "sim/trace/lst/record_codec.h"

typedef struct LstWriter LstWriter;

typedef struct {
    BlobRef flow, data;
} Segment;

// One warp's records on their way into the file. Zero-initialised it is empty, and
// lst_write_block empties it again.
typedef struct {
    RecordContext context;
    Bytes flow, data;
    ARRAY(Segment) segments;
} WarpWriter;

typedef enum { LST_FOR_SPEED, LST_FOR_SIZE } LstEffort;

// Failures set `error`; check it when convenient, and the result of lst_writer_finish.
LstWriter *lst_writer_create(FILE *file, LstEffort effort, Error *error);
bool lst_writer_finish(LstWriter *writer, const Notes *notes);
void lst_writer_free(LstWriter *writer);

// Any command but a launch.
void lst_write_command(LstWriter *writer, const Command *command);

// The launch's shape must be final here. Its code and notes may grow until lst_end_launch, which
// also sets its totals.
void lst_begin_launch(LstWriter *writer, Launch *launch);
void lst_write_record(LstWriter *writer, WarpWriter *warp, const Record *record);
void lst_write_block(LstWriter *writer, uint64_t index, WarpWriter *warps);
bool lst_has_block(const LstWriter *writer, uint64_t index);
void lst_end_launch(LstWriter *writer);

void warp_writer_free(WarpWriter *warp);
