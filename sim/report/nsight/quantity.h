// Numbers and units as Nsight Compute prints them, which depends on the user's locale.
#pragma once

#include <stdbool.h>

// Digits may be grouped by the other of '.' and ',', by blanks or by apostrophes.
bool parse_grouped_number(const char *text, char decimal_mark, double *value);

// What a value in the `printed` unit is multiplied by to be in one of the metric table's. NaN if
// the unit is unknown or of another kind.
double unit_factor(const char *printed, const char *wanted);
