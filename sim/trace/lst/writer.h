// Writes a .lst file in one pass. Warps may be fed in any interleaving and blocks finished in any
// order; memory holds only an open segment for each unfinished warp.
#pragma once

#include "sim/trace/lst/blob.h"
#include "sim/trace/lst/command_codec.h"
#include "sim/trace/lst/record_codec.h"

typedef struct LstWriter LstWriter;
typedef struct LaunchWriter LaunchWriter;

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

// Only for a stream that is not an ordinary one. Stream 0 is otherwise the default, and others
// block.
void lst_write_queue(LstWriter *writer, const QueueSpec *queue);
// Returns a launch's position among the launches. One whose body is never written reads as a mark.
uint64_t lst_write_command(LstWriter *writer, const Command *command, const Link *links,
                           size_t count);
// For a call, that returns the position to give here.
void lst_set_delay(LstWriter *writer, uint64_t position, uint64_t picoseconds);

// Writes the body of the launch at that position. Several may be open at once. The launch's shape
// must be final here. Its code and notes may grow until lst_end_launch, which also sets its totals.
LaunchWriter *lst_begin_launch(LstWriter *writer, Launch *launch, uint64_t position);
// The same for a launch that follows the commands so far, in its own stream.
LaunchWriter *lst_append_launch(LstWriter *writer, Launch *launch);
void lst_write_record(LaunchWriter *writer, WarpWriter *warp, const Record *record);
// For a launch that has access logs.
void lst_write_logged_record(LaunchWriter *writer, WarpWriter *warp, const Record *record,
                             const AccessLog *log);
void lst_write_block(LaunchWriter *writer, uint64_t index, WarpWriter *warps);
bool lst_has_block(const LaunchWriter *writer, uint64_t index);
// Both free the launch's writer. The second leaves the launch out.
void lst_end_launch(LaunchWriter *writer);
void lst_drop_launch(LaunchWriter *writer);

void warp_writer_free(WarpWriter *warp);
