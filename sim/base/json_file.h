#pragma once

#include "sim/base/error.h"

#include <jansson.h>

// The object that a file holds, for the caller to release; or NULL. `advice` ends the message if
// the file is missing or is anything else.
json_t *read_json_object(const char *path, const char *advice, Error *error);

// `element` is only lent.
typedef void ElementTaker(void *context, json_t *element);

// The same for a file of any length. The elements of the array called `list` go to `take` one at a
// time, until there is an error, and the object has that array empty.
json_t *read_json_list(const char *path, const char *list, ElementTaker *take, void *context,
                       const char *advice, Error *error);

// False if `value` is not a whole number from 0 up.
static inline bool json_count(const json_t *value, uint64_t *count) {
    *count = (uint64_t)json_integer_value(value);
    return json_is_integer(value) && json_integer_value(value) >= 0;
}
