// Reads a table of quoted fields that may have other text before and among its rows.
#pragma once

#include "sim/base/line_reader.h"

#include <csv.h>

typedef struct {
    LineReader *lines;
    char separator; // a comma, a semicolon or a tab: whichever follows `title` in the header
    struct csv_parser parser;
    bool row_has_ended;
    Notes fields; // of the last row read; valid until the next
} CsvReader;

// Reads as far as the header, which is the first line to have `title` as a field. False if none
// has, with no error; and on failure. Close the reader either way.
bool csv_open(CsvReader *reader, const char *path, const char *title, Error *error);
void csv_close(CsvReader *reader);

// Passes over the lines that `is_row` rejects, whose quotes need not match. False at the end of the
// file, and on failure.
bool csv_next(CsvReader *reader, bool (*is_row)(const char *line, char separator), Error *error);

// In the last row read; SIZE_MAX if it is not there.
size_t csv_find(const CsvReader *reader, const char *field);

// Empty if the row is too short.
static inline const char *csv_field(const CsvReader *reader, size_t column) {
    return column < reader->fields.count ? reader->fields.items[column] : "";
}
