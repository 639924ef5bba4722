// Errors that a user can cause. A function that can fail returns false or NULL and fills an Error.
#pragma once

#include "sim/base/text.h"

// The values are the program's exit statuses.
typedef enum {
    ERROR_NONE = 0,
    ERROR_SIMULATION = 1, // the simulated work hung or ran past its bound
    ERROR_INPUT = 2,      // bad input or usage, or a file that cannot be read or written
} ErrorKind;

typedef struct {
    ErrorKind kind;
    Text message; // may be extended with text_add
} Error;

// Where in the input something is. Line 0 stands for the file as a whole.
typedef struct {
    const char *file;
    uint64_t line;
} Place;

#define NOWHERE ((Place){NULL, 0})

// Records an input error. The first error stays: later ones are usually its consequences.
void error_set(Error *error, Place place, const char *format, ...) PRINTF_LIKE(3);
void error_free(Error *error);

// Adds "file:line" to `text`.
void text_add_place(Text *text, Place place);

static inline Place in_file(const char *file) {
    return (Place){file, 0};
}

static inline bool failed(const Error *error) {
    return error->kind != ERROR_NONE;
}

// For `return FAIL(error, place, ...)`.
#define FAIL(...) (error_set(__VA_ARGS__), false)
