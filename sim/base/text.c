#include "sim/base/text.h"

#include "sim/base/bits.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

void text_add_list(Text *text, const char *format, va_list arguments) {
    char *piece = NULL;
    int length = vasprintf(&piece, format, arguments);
    piece = require_memory(length < 0 ? NULL : piece);
    ARRAY_RESERVE(text, text->count + (size_t)length + 1);
    memcpy(text->items + text->count, piece, (size_t)length + 1);
    text->count += (size_t)length;
    free(piece);
}

void text_add(Text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_add_list(text, format, arguments);
    va_end(arguments);
}

const char *text_string(const Text *text) {
    return text->count ? text->items : "";
}

void text_free(Text *text) {
    free(text->items);
    *text = (Text){0};
}

char *format_string(const char *format, ...) {
    Text text = {0};
    va_list arguments;
    va_start(arguments, format);
    text_add_list(&text, format, arguments);
    va_end(arguments);
    return text.items;
}

bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool ends_with(const char *text, const char *suffix) {
    size_t length = strlen(text);
    size_t suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

bool parse_unsigned(const char *text, int base, uint64_t *value) {
    char *end = NULL;
    errno = 0;
    *value = strtoull(text, &end, base);
    return isxdigit((unsigned char)text[0]) && end != text && *end == '\0' && errno == 0;
}

// The length of the well-formed, printable UTF-8 sequence at `text`, or 0.
static size_t printable_length(const unsigned char *text) {
    if (text[0] < 0x80)
        return text[0] >= ' ' && text[0] != 0x7f;
    static const uint32_t smallest[] = {0, 0, 0xa0, 0x800, 0x10000};
    size_t length = text[0] >= 0xf0 ? 4 : text[0] >= 0xe0 ? 3 : 2;
    if (text[0] < 0xc0 || text[0] > 0xf4)
        return 0;
    uint32_t code = text[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3fU);
    }
    bool surrogate = code >= 0xd800 && code < 0xe000;
    return code < smallest[length] || code > 0x10ffff || surrogate ? 0 : length;
}

void make_printable(char *text, bool keep_newlines) {
    while (*text) {
        size_t length = printable_length((const unsigned char *)text);
        if (!length && !(keep_newlines && *text == '\n'))
            *text = '?';
        text += length ? length : 1;
    }
}

Label label_count(uint64_t count) {
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
    Label label = {{0}};
    char *out = label.text;
    for (int i = 0; i < length; i++) {
        if (i && (length - i) % 3 == 0)
            *out++ = ',';
        *out++ = digits[i];
    }
    return label;
}

static Label label_scaled(double value, double step, const char *const *units, size_t count) {
    size_t unit = 0;
    for (; value >= step && unit + 1 < count; unit++)
        value /= step;
    Label label;
    snprintf(label.text, sizeof label.text, value < 100 ? "%.3g %s" : "%.0f %s", value,
             units[unit]);
    return label;
}

Label label_bytes(double bytes) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    return label_scaled(bytes, 1024, units, COUNT_OF(units));
}

Label label_time(double nanoseconds) {
    static const char *const units[] = {"ns", "us", "ms", "s"};
    return label_scaled(nanoseconds, 1000, units, COUNT_OF(units));
}

Label label_energy(double joules) {
    static const char *const units[] = {"nJ", "uJ", "mJ", "J", "kJ"};
    return label_scaled(joules * 1e9, 1000, units, COUNT_OF(units));
}

const char *plural(uint64_t count) {
    return count == 1 ? "" : "s";
}

// Levenshtein distance over the first characters of each name, ignoring case.
static size_t edit_distance(const char *a, const char *b) {
    enum { COMPARED = 64 };
    size_t a_length = strnlen(a, COMPARED);
    size_t b_length = strnlen(b, COMPARED);
    size_t row[COMPARED + 1] = {0};
    for (size_t j = 0; j <= b_length; j++)
        row[j] = j;
    for (size_t i = 1; i <= a_length; i++) {
        size_t diagonal = row[0];
        row[0] = i;
        for (size_t j = 1; j <= b_length; j++) {
            bool differs = tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]);
            size_t best = min_u64(diagonal + differs, min_u64(row[j], row[j - 1]) + 1);
            diagonal = row[j];
            row[j] = best;
        }
    }
    return row[b_length];
}

void suggestion_offer(Suggestion *suggestion, const char *candidate) {
    size_t distance = edit_distance(suggestion->wanted, candidate);
    if (distance < suggestion->distance) {
        suggestion->nearest = candidate;
        suggestion->distance = distance;
    }
}

void notes_add(Notes *notes, const char *format, ...) {
    Text note = {0};
    va_list arguments;
    va_start(arguments, format);
    text_add_list(&note, format, arguments);
    va_end(arguments);
    make_printable(note.items, false);
    ARRAY_FOR_EACH(char *, known, notes) {
        if (strcmp(*known, note.items) == 0) {
            text_free(&note);
            return;
        }
    }
    ARRAY_PUSH(notes, note.items);
}

void notes_free(Notes *notes) {
    ARRAY_FOR_EACH(char *, note, notes)
        free(*note);
    free(notes->items);
    *notes = (Notes){0};
}
