// One warp, instruction against lane, under one policy or two side by side.
#pragma once

#include "isa/lanes.h"

typedef struct {
    uint64_t pc;
    LaneMask active, guard;
    char opcode[12];
} LaneRow;

typedef struct {
    const char *policy;
    ARRAY(LaneRow) rows;
} LaneHistory;

// It begins just before two histories first differ, or else before the lanes first part.
void draw_lanes(const LaneHistory *histories, size_t count, unsigned lanes, uint64_t most_rows,
                Text *text);
