// Why two results differ. docs/reports.md describes the document, in which pairs are [A, B].
#pragma once

#include "sim/base/text.h"

#include <jansson.h>
#include <stdio.h>

// The caller releases it. Its "kernels" is empty if the two have no timed kernel in common.
json_t *difference_between(const json_t *a, const json_t *b, const char *const names[2]);

void print_difference(FILE *out, const json_t *document, bool in_full);
void write_difference_page(FILE *file, const json_t *document);

static inline double number_of_pair(const json_t *pair, size_t side) {
    return json_number_value(json_array_get(pair, side));
}

// "" if it is no string.
static inline const char *string_of(const json_t *value) {
    return json_is_string(value) ? json_string_value(value) : "";
}
