// Parses one instruction line into a record.
#pragma once

#include "sim/source/source.h"
#include "sim/trace/nvbit/code.h"

typedef struct {
    NvbitFormat format;
    // No header says how lines start or end, so these are learnt from the first one.
    bool layout_known;
    unsigned prefix_numbers;
    bool has_immediate;
    bool lost_barrier_ids; // of barriers for part of a block, where the id matters
    NvbitCode code;
} LineParser;

// The block and warp that a line names, if lines have a prefix.
typedef struct {
    bool present;
    Dim3 block;
    uint32_t warp;
} LinePrefix;

// In place of an instruction, for the lines round a polling loop. The wait inside says it all.
#define REPLAY_MARKER UINT32_MAX

// The line's one mask goes into the record's guard; its active mask is left to the caller.
bool nvbit_parse_line(LineParser *parser, Line line, LinePrefix *prefix, Record *record,
                      Place place, Error *error);
