// Allocation and growable arrays. Sizes taken from input are checked before they get here, so
// running out of memory is not an error that callers handle: it ends the process with a message.
#pragma once

#include <stddef.h>
#include <stdlib.h>

enum { HOST_LINE_BYTES = 64 };

// Zeroed memory for `count` items.
void *allocate(size_t count, size_t item_size) __attribute__((returns_nonnull, malloc));
// The same, in whole lines of the host's cache that nothing else is in.
void *allocate_lines(size_t count, size_t item_size) __attribute__((returns_nonnull, malloc));
char *copy_string(const char *text) __attribute__((returns_nonnull));
char *copy_chars(const char *text, size_t length) __attribute__((returns_nonnull));

// Passes on what a library allocated, or ends the process if that is NULL.
void *require_memory(void *memory) __attribute__((returns_nonnull));

// Returns `items`, moved if need be, with room for at least `needed` of them.
void *grow_array(void *items, size_t *capacity, size_t needed, size_t item_size)
    __attribute__((returns_nonnull));

#define NEW(type) ((type *)allocate(1, sizeof(type)))
#define NEW_ARRAY(type, count) ((type *)allocate(count, sizeof(type)))

// A growable array. Zero-initialised it is empty; free `items` when done.
#define ARRAY(type)                                                                                \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

// NOLINTNEXTLINE(bugprone-sizeof-expression): the items may be pointers
#define ITEM_SIZE(array) sizeof *(array)->items

#define ARRAY_RESERVE(array, needed)                                                               \
    ((array)->items && (needed) <= (array)->capacity                                               \
         ? (array)->items                                                                          \
         : ((array)->items =                                                                       \
                grow_array((array)->items, &(array)->capacity, needed, ITEM_SIZE(array))))

#define ARRAY_PUSH(array, ...)                                                                     \
    ((void)ARRAY_RESERVE(array, (array)->count + 1),                                               \
     (void)((array)->items[(array)->count] = (__VA_ARGS__)), (void)(array)->count++)

#define ARRAY_FOR_EACH(type, item, array)                                                          \
    for (type *item = (array)->items; item && item < (array)->items + (array)->count; item++)

// The empty statement keeps gcc from dropping a function that does nothing else, as useless.
static inline void host_prefetch(const void *address) {
    __builtin_prefetch(address);
    __asm__ volatile("");
}
