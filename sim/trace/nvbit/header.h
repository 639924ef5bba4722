// The "-key = value" lines at the top of a kernel's trace.
#pragma once

#include "sim/base/line_reader.h"
#include "sim/source/launch.h"
#include "sim/trace/options.h"
#include "sim/trace/origins.h"

// What the header says about reading the lines below it.
typedef struct {
    unsigned version;
    unsigned immediates; // at the end of a line, at most
    bool has_source_lines;
    uint64_t shared_window, local_window; // generic addresses; 0 if unknown
} NvbitFormat;

typedef struct {
    Launch launch;
    NvbitFormat format;
    LaunchOrigin origin;
} NvbitHeader;

// Reads up to the first line of the body, and leaves that in `line`.
// What `given` has takes the place of the header's own values.
bool nvbit_read_header(LineReader *reader, const LaunchShape *given, NvbitHeader *header,
                       Line *line, Error *error);

// "x,y,z", with or without parentheses and blanks.
bool nvbit_parse_dim3(const char *text, Dim3 *size);
