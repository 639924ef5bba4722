// Writing and reading byte strings of variable-length integers (LEB128).
#pragma once

#include "sim/base/alloc.h"
#include "sim/base/bits.h"

#include <stdio.h>

#include <stdbool.h>
#include <stdint.h>

typedef ARRAY(uint8_t) Bytes;

static inline void store_little_endian(uint8_t *bytes, uint64_t value, unsigned size) {
    for (unsigned i = 0; i < size; i++)
        bytes[i] = (uint8_t)(value >> (8 * i));
}

static inline uint64_t load_little_endian(const uint8_t *bytes, unsigned size) {
    uint64_t value = 0;
    for (unsigned i = 0; i < size; i++)
        value |= (uint64_t)bytes[i] << (8 * i);
    return value;
}

static inline void put_byte(Bytes *bytes, uint8_t value) {
    ARRAY_PUSH(bytes, value);
}

static inline void put_number(Bytes *bytes, uint64_t value) {
    for (; value >= 0x80; value >>= 7)
        put_byte(bytes, (uint8_t)(value | 0x80));
    put_byte(bytes, (uint8_t)value);
}

// A difference modulo 2^64, zigzag-coded so that small negative ones are short.
static inline void put_difference(Bytes *bytes, uint64_t difference) {
    put_number(bytes, (difference << 1) ^ (0 - (difference >> 63)));
}

void put_bytes(Bytes *bytes, const void *data, size_t size);
// All that is left of the file.
void put_stream(Bytes *bytes, FILE *file);
void put_string(Bytes *bytes, const char *text);
void bytes_free(Bytes *bytes);

// Reading past the end, or a value out of range, gives zeros and sets `bad`, so a decoder checks
// once when it is done.
typedef struct {
    const uint8_t *next;
    size_t left;
    bool bad;
} ByteReader;

static inline ByteReader read_bytes(const Bytes *bytes) {
    return (ByteReader){bytes->items, bytes->count, false};
}

static inline uint8_t get_byte(ByteReader *reader) {
    if (!reader->left) {
        reader->bad = true;
        return 0;
    }
    reader->left--;
    return *reader->next++;
}

static inline uint64_t get_number(ByteReader *reader) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = get_byte(reader);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    reader->bad = true;
    return 0;
}

static inline uint64_t get_difference(ByteReader *reader) {
    uint64_t coded = get_number(reader);
    return (coded >> 1) ^ (0 - (coded & 1));
}

static inline uint64_t get_at_most(ByteReader *reader, uint64_t limit) {
    uint64_t value = get_number(reader);
    if (value <= limit)
        return value;
    reader->bad = true;
    return 0;
}

// A little-endian integer of `size` bytes.
uint64_t get_fixed(ByteReader *reader, unsigned size);

// The next `size` bytes as a reader of their own.
ByteReader get_slice(ByteReader *reader, uint64_t size);

// A newly allocated, printable string.
char *get_string(ByteReader *reader);
