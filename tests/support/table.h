// Reading the CSV files that lanesim writes.
#pragma once

#include "tests/support/cli.h"

// A list of objects, in which each cell is a string under its column's name. Release it.
json_t *read_table(const char *path, const char *some_column);

// The one row that has these cells: a column's name, its value, and so on.
const json_t *find_row(const json_t *table, const char *const *cells);
#define ROW_WITH(table, ...) find_row(table, (const char *const[]){__VA_ARGS__, NULL})

double number_in_row(const json_t *row, const char *column);
