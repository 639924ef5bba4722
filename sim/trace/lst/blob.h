// The container under a .lst file: byte strings ("blobs") packed into checksummed zstd chunks,
// with equal blobs stored once. docs/trace-format.md specifies the layout.
#pragma once

#include "sim/base/bytes.h"
#include "sim/base/error.h"

#include <stdio.h>

#define LST_MAGIC "\x89LST\r\n\x1a\n"

enum {
    LST_VERSION = 8, // earlier versions differ from it in the root, and lack some flags
    LST_MAGIC_BYTES = 8,
    LST_HEADER_BYTES = 16,
    LST_TRAILER_BYTES = 24,
    CHUNK_HEADER_BYTES = 16,
    MAX_CHUNK_BYTES = 1 << 30,
};

typedef struct {
    uint64_t chunk;  // file offset of the chunk
    uint32_t offset; // in its decompressed contents
    uint32_t size;   // 0 for the empty blob, which is stored nowhere
} BlobRef;

// References are coded against the one before in their list, which `previous` tracks from zero.
static inline void put_ref(Bytes *bytes, BlobRef ref, BlobRef *previous) {
    put_number(bytes, ref.size);
    if (!ref.size)
        return;
    put_difference(bytes, ref.chunk - previous->chunk);
    put_difference(bytes, (uint64_t)ref.offset - previous->offset);
    *previous = ref;
}

static inline BlobRef get_ref(ByteReader *reader, BlobRef *previous) {
    uint32_t size = (uint32_t)get_at_most(reader, MAX_CHUNK_BYTES);
    if (!size)
        return (BlobRef){0};
    previous->chunk += get_difference(reader);
    previous->offset += (uint32_t)get_difference(reader);
    previous->size = size;
    return *previous;
}

typedef struct BlobWriter BlobWriter;

// A failure to write sets `error`, after which the writer discards what it is given.
BlobWriter *blob_writer_create(FILE *file, int zstd_level, Error *error);
BlobRef blob_write(BlobWriter *writer, const Bytes *blob);
bool blob_writer_finish(BlobWriter *writer, BlobRef root);
void blob_writer_free(BlobWriter *writer);

typedef struct BlobReader BlobReader;

// `name` is for messages. The file and the name must outlive the reader.
BlobReader *blob_reader_open(FILE *file, const char *name, BlobRef *root, unsigned *version,
                             Error *error);
void blob_reader_close(BlobReader *reader);

bool blob_append(BlobReader *reader, BlobRef ref, Bytes *bytes, Error *error);

// Checks every chunk, whether or not anything refers to it.
bool blob_verify_all(BlobReader *reader, Error *error);
