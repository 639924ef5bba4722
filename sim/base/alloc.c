#include "sim/base/alloc.h"

#include <stdio.h>
#include <string.h>

void *require_memory(void *memory) {
    if (!memory) {
        fputs("lanesim: out of memory\n", stderr);
        _Exit(2); // as for any input that cannot be handled
    }
    return memory;
}

void *allocate(size_t count, size_t item_size) {
    return require_memory(calloc(count ? count : 1, item_size));
}

char *copy_chars(const char *text, size_t length) {
    char *copy = allocate(length + 1, 1);
    if (length)
        memcpy(copy, text, length);
    return copy;
}

char *copy_string(const char *text) {
    return copy_chars(text, strlen(text));
}

void *grow_array(void *items, size_t *capacity, size_t needed, size_t item_size) {
    size_t grown = *capacity < 8 ? 8 : *capacity + *capacity / 2;
    *capacity = grown > needed ? grown : needed;
    return require_memory(reallocarray(items, *capacity, item_size));
}

void *allocate_lines(size_t count, size_t item_size) {
    size_t bytes = (count * item_size / HOST_LINE_BYTES + 1) * HOST_LINE_BYTES;
    return memset(require_memory(aligned_alloc(HOST_LINE_BYTES, bytes)), 0, bytes);
}
