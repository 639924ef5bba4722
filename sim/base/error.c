#include "sim/base/error.h"

#include <inttypes.h>

void text_add_place(Text *text, Place place) {
    text_add(text, "%s", place.file);
    if (place.line)
        text_add(text, ":%" PRIu64, place.line);
}

void error_set(Error *error, Place place, const char *format, ...) {
    if (failed(error))
        return;
    error->kind = ERROR_INPUT;
    if (place.file) {
        text_add_place(&error->message, place);
        text_add(&error->message, ": ");
    }
    va_list arguments;
    va_start(arguments, format);
    text_add_list(&error->message, format, arguments);
    va_end(arguments);
}

void error_free(Error *error) {
    text_free(&error->message);
    error->kind = ERROR_NONE;
}
