// The blocks of one kernel while its records arrive, in whatever order they do.
#pragma once

#include "sim/trace/lst/writer.h"
#include "sim/trace/nvbit/line.h"
#include "sim/trace/nvbit/warp.h"
#include "sim/trace/options.h"

typedef struct OpenBlock {
    uint64_t index;
    WarpTracker *trackers;
    WarpWriter *writers;
    unsigned warps_ended;
    bool waiting_to_close;
    struct OpenBlock *next; // in its hash bucket, or among the spares
} OpenBlock;

typedef struct {
    LineReader *reader;
    LaunchWriter *writer;
    const TraceOptions *options;
    Progress progress;
    Error *error;
    Launch *launch;
    unsigned warps; // in a block
    OpenBlock *spare_blocks;
    uint64_t blocks_written, highest_block;
    uint64_t empty_warps, cut_warps, thin_warps, gaps;
    uint64_t entry_pc;
    bool entries_differ;
    bool accesses_global, has_global_address; // other than 0
    LineParser parser;
} KernelImport;

// Reads the body that starts at `first_line` into the writer's current launch.
bool nvbit_read_grouped(KernelImport *kernel, Line first_line);
bool nvbit_read_raw(KernelImport *kernel, Line first_line);

// What the two readers share.

// The next line that is not blank.
bool kernel_next_line(KernelImport *kernel, Line *line);
bool kernel_block_index(KernelImport *kernel, Dim3 position, uint64_t *index);
bool kernel_check_warp(KernelImport *kernel, uint64_t warp);
OpenBlock *kernel_open_block(KernelImport *kernel, uint64_t index);
bool kernel_add_record(KernelImport *kernel, OpenBlock *block, unsigned warp, Record *record);

// Checks that its warps have ended, and writes the block. After a failure it only releases it.
bool kernel_close_block(KernelImport *kernel, OpenBlock *block);

// Fails with `problem` unless incomplete traces are allowed.
bool kernel_tolerate(KernelImport *kernel, const char *problem, ...) PRINTF_LIKE(2);

// Checks that no block is missing, and adds the launch's notes.
bool kernel_finish(KernelImport *kernel);
void kernel_free(KernelImport *kernel);
