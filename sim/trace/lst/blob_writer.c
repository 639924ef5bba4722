#include "sim/trace/lst/blob.h"

#include <errno.h>
#include <string.h>
#include <xxhash.h>
#include <zstd.h>

enum {
    // A warp that wants one small blob pays for its whole chunk, so chunks are kept small.
    CHUNK_TARGET_BYTES = 32 << 10,
    // Sharing looks back over a fixed table, so memory does not grow with the trace.
    REMEMBERED_BLOBS = 1 << 15,
};

typedef struct {
    XXH128_hash_t hash;
    BlobRef ref;
} KnownBlob;

struct BlobWriter {
    FILE *file;
    Error *error;
    int zstd_level;
    ZSTD_CCtx *compressor;
    uint8_t header[LST_HEADER_BYTES];
    uint64_t file_bytes; // where the open chunk will start
    Bytes open_chunk, stored;
    KnownBlob known[REMEMBERED_BLOBS];
};

static void report_write_failure(BlobWriter *writer) {
    error_set(writer->error, NOWHERE, "cannot write a scratch file: %s (set TMPDIR)",
              strerror(errno));
}

static void write_bytes(BlobWriter *writer, const uint8_t *data, size_t size) {
    if (!failed(writer->error) && fwrite(data, 1, size, writer->file) != size)
        report_write_failure(writer);
    writer->file_bytes += size;
}

BlobWriter *blob_writer_create(FILE *file, int zstd_level, Error *error) {
    BlobWriter *writer = NEW(BlobWriter);
    writer->file = file;
    writer->error = error;
    writer->zstd_level = zstd_level;
    writer->compressor = require_memory(ZSTD_createCCtx());
    memcpy(writer->header, LST_MAGIC, LST_MAGIC_BYTES);
    store_little_endian(writer->header + LST_MAGIC_BYTES, LST_VERSION, 4);
    write_bytes(writer, writer->header, LST_HEADER_BYTES);
    return writer;
}

static void flush_chunk(BlobWriter *writer) {
    Bytes *plain = &writer->open_chunk;
    if (!plain->count)
        return;
    size_t bound = ZSTD_compressBound(plain->count);
    uint8_t *header = ARRAY_RESERVE(&writer->stored, CHUNK_HEADER_BYTES + bound);
    size_t size = ZSTD_compressCCtx(writer->compressor, header + CHUNK_HEADER_BYTES, bound,
                                    plain->items, plain->count, writer->zstd_level);
    if (ZSTD_isError(size)) {
        error_set(writer->error, NOWHERE, "cannot compress: %s", ZSTD_getErrorName(size));
    } else {
        store_little_endian(header + 8, size, 4);
        store_little_endian(header + 12, plain->count, 4);
        store_little_endian(header, XXH3_64bits_withSeed(header + 8, size + 8, writer->file_bytes),
                            8);
        write_bytes(writer, header, CHUNK_HEADER_BYTES + size);
    }
    plain->count = 0;
}

BlobRef blob_write(BlobWriter *writer, const Bytes *blob) {
    if (blob->count > MAX_CHUNK_BYTES)
        error_set(writer->error, NOWHERE, "one block or kernel is too large for the trace format");
    if (!blob->count || failed(writer->error))
        return (BlobRef){0};
    XXH128_hash_t hash = XXH3_128bits(blob->items, blob->count);
    KnownBlob *known = &writer->known[hash.low64 % REMEMBERED_BLOBS];
    if (known->ref.size == blob->count && XXH128_isEqual(known->hash, hash))
        return known->ref;

    if (writer->open_chunk.count + blob->count > CHUNK_TARGET_BYTES)
        flush_chunk(writer);
    BlobRef ref = {writer->file_bytes, (uint32_t)writer->open_chunk.count, (uint32_t)blob->count};
    put_bytes(&writer->open_chunk, blob->items, blob->count);
    *known = (KnownBlob){hash, ref};
    return ref;
}

bool blob_writer_finish(BlobWriter *writer, BlobRef root) {
    flush_chunk(writer);
    uint8_t trailer[LST_TRAILER_BYTES];
    store_little_endian(trailer, root.chunk, 8);
    store_little_endian(trailer + 8, root.offset, 4);
    store_little_endian(trailer + 12, root.size, 4);
    uint64_t seed = XXH3_64bits(writer->header, LST_HEADER_BYTES);
    store_little_endian(trailer + 16, XXH3_64bits_withSeed(trailer, 16, seed), 8);
    write_bytes(writer, trailer, sizeof trailer);
    if (fflush(writer->file) != 0)
        report_write_failure(writer);
    return !failed(writer->error);
}

void blob_writer_free(BlobWriter *writer) {
    ZSTD_freeCCtx(writer->compressor);
    bytes_free(&writer->open_chunk);
    bytes_free(&writer->stored);
    free(writer);
}
