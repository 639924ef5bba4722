#include "sim/base/bytes.h"

#include "sim/base/text.h"

#include <string.h>

void put_bytes(Bytes *bytes, const void *data, size_t size) {
    if (!size)
        return;
    ARRAY_RESERVE(bytes, bytes->count + size);
    memcpy(bytes->items + bytes->count, data, size);
    bytes->count += size;
}

void put_stream(Bytes *bytes, FILE *file) {
    uint8_t buffer[1 << 14];
    for (size_t size = 0; (size = fread(buffer, 1, sizeof buffer, file)) > 0;)
        put_bytes(bytes, buffer, size);
}

void put_string(Bytes *bytes, const char *text) {
    size_t length = strlen(text);
    put_number(bytes, length);
    put_bytes(bytes, text, length);
}

void bytes_free(Bytes *bytes) {
    free(bytes->items);
    *bytes = (Bytes){0};
}

ByteReader get_slice(ByteReader *reader, uint64_t size) {
    if (size > reader->left) {
        reader->bad = true;
        return (ByteReader){.bad = true};
    }
    ByteReader slice = {reader->next, size, false};
    if (size)
        reader->next += size;
    reader->left -= size;
    return slice;
}

uint64_t get_fixed(ByteReader *reader, unsigned size) {
    ByteReader slice = get_slice(reader, size);
    return load_little_endian(slice.next, (unsigned)slice.left);
}

char *get_string(ByteReader *reader) {
    ByteReader slice = get_slice(reader, get_number(reader));
    char *text = copy_chars((const char *)slice.next, slice.left);
    make_printable(text, false);
    return text;
}
