// Building and comparing strings.
#pragma once

#include "sim/base/alloc.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

typedef ARRAY(char) Text;

void text_add(Text *text, const char *format, ...) PRINTF_LIKE(2);
void text_add_list(Text *text, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));
const char *text_string(const Text *text);
void text_free(Text *text);

// A newly allocated string.
char *format_string(const char *format, ...) PRINTF_LIKE(1) __attribute__((returns_nonnull));

bool starts_with(const char *text, const char *prefix);
bool ends_with(const char *text, const char *suffix);

// The whole of `text` as a number in `base`, with no sign and no overflow.
bool parse_unsigned(const char *text, int base, uint64_t *value);

// Replaces control characters and broken UTF-8 with '?', so that text from a file can go to a
// terminal or into JSON. Newlines stay if `keep_newlines`.
void make_printable(char *text, bool keep_newlines);

// Short formatted values, returned by value so that they can be used inside one printf call.
typedef struct {
    char text[48];
} Label;

Label label_count(uint64_t count);    // 1,234,567
Label label_bytes(double bytes);      // 1.5 MiB
Label label_energy(double joules);    // 4.56 mJ
Label label_time(double nanoseconds); // 12.3 us
const char *plural(uint64_t count);   // "s" unless count is 1

// Finds the known name nearest to a misspelt one: start one, then offer each candidate.
typedef struct {
    const char *wanted;
    const char *nearest;
    size_t distance;
} Suggestion;

static inline Suggestion suggest_for(const char *wanted) {
    return (Suggestion){wanted, "", SIZE_MAX};
}

void suggestion_offer(Suggestion *suggestion, const char *candidate);

// A list of distinct sentences, in the order that they were first added.
typedef ARRAY(char *) Notes;

void notes_add(Notes *notes, const char *format, ...) PRINTF_LIKE(2);
void notes_free(Notes *notes);
