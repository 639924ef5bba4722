// Reads a text file, plain or compressed, a line at a time in constant memory.
#pragma once

#include "sim/base/text_maker.h"

enum { MAX_LINE_BYTES = 1 << 20 };

typedef struct LineReader LineReader;

typedef struct {
    char *text; // ends in a zero byte; valid until the next line is read
    size_t length;
} Line;

// The content, not the name, says whether the file is compressed. `path` must outlive the reader.
LineReader *line_reader_open(const char *path, Error *error);
LineReader *line_reader_over(const char *path, TextMaker maker);
void line_reader_close(LineReader *reader);

// If the text turns out to be long, it is then decompressed on another thread.
void line_reader_allow_thread(LineReader *reader);

// The next line, without byte-order mark, line end or trailing blanks. False at the end of the
// file, and on failure, which sets `error`.
bool line_reader_next(LineReader *reader, Line *line, Error *error);

// The line that was read last.
Place line_reader_place(const LineReader *reader);

// How much of the file has been read, from 0 to 1.
double line_reader_progress(const LineReader *reader);
