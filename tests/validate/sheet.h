// Tables of measurements in CSV, read by the titles of their columns. Lines that start with # are
// comments.
#pragma once

#include "sim/base/csv_reader.h"
#include "tests/validate/words.h"

typedef struct {
    CsvReader reader;
    Words titles;
    Place place; // of the row
} Sheet;

// `required` has titles between blanks, at least two. Close the sheet even if this fails.
bool sheet_open(Sheet *sheet, const char *path, const char *required, Error *error);
void sheet_close(Sheet *sheet);

// False at the end, and on failure.
bool sheet_next(Sheet *sheet, Error *error);

// Empty if there is no such column.
const char *sheet_text(const Sheet *sheet, const char *title);

// 0 if the field is empty, or with an error if it is anything but a number above zero.
double sheet_number(const Sheet *sheet, const char *title, Error *error);

// NAN if the field is empty, or with an error if it is anything but a number that is not negative.
double sheet_amount(const Sheet *sheet, const char *title, Error *error);

// The whole of `text` as a finite number above zero; or else 0.
double positive_number(const char *text);
