// Reading blank-separated numbers off a line. These run for every token of a trace, hence inline.
// Each advances `*text` past the token if it succeeds, and to its start if not.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

static inline bool is_blank(char c) {
    return c == ' ' || c == '\t';
}

static inline bool ends_token(char c) {
    return is_blank(c) || c == '\0';
}

static inline const char *skip_blanks(const char *text) {
    while (is_blank(*text))
        text++;
    return text;
}

static inline size_t token_length(const char *text) {
    size_t length = 0;
    while (!ends_token(text[length]))
        length++;
    return length;
}

static inline const char *skip_token(const char *text) {
    text = skip_blanks(text);
    return text + token_length(text);
}

// 16 or more for any other character.
static inline unsigned hex_digit(char c) {
    unsigned digit = (unsigned)(unsigned char)c - '0';
    unsigned letter = ((unsigned)(unsigned char)c | 0x20) - 'a';
    return digit < 10 ? digit : letter < 6 ? letter + 10 : 16;
}

// With or without "0x".
static inline bool scan_hex(const char **text, uint64_t *value) {
    const char *start = *text = skip_blanks(*text);
    if (start[0] == '0' && start[1] == 'x')
        start += 2;
    const char *end = start;
    uint64_t sum = 0;
    for (unsigned digit = 0; (digit = hex_digit(*end)) < 16; end++)
        sum = sum << 4 | digit;
    if (end == start || end - start > 16 || !ends_token(*end))
        return false;
    *text = end;
    *value = sum;
    return true;
}

// A negative number comes back in two's complement.
static inline bool scan_signed(const char **text, uint64_t *value) {
    const char *start = *text = skip_blanks(*text);
    bool negative = *start == '-';
    const char *end = start += negative;
    uint64_t sum = 0;
    for (; *end >= '0' && *end <= '9'; end++) {
        if (__builtin_mul_overflow(sum, 10, &sum) || __builtin_add_overflow(sum, *end - '0', &sum))
            return false;
    }
    if (end == start || !ends_token(*end))
        return false;
    *text = end;
    *value = negative ? 0 - sum : sum;
    return true;
}

static inline bool scan_at_most(const char **text, uint64_t limit, uint64_t *value) {
    const char *next = *text = skip_blanks(*text);
    if (*next == '-' || !scan_signed(&next, value) || *value > limit)
        return false;
    *text = next;
    return true;
}
