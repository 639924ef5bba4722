#include "sim/trace/lst/blob.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>
#include <zstd.h>

enum { CACHED_CHUNKS = 32 };

typedef struct {
    uint64_t offset; // 0 when empty
    uint64_t end;    // of the stored chunk in the file
    uint64_t last_use;
    Bytes plain;
} CachedChunk;

struct BlobReader {
    int file;
    const char *name;
    uint64_t chunks_end;
    ZSTD_DCtx *decompressor;
    Bytes stored;
    uint64_t uses;
    CachedChunk cache[CACHED_CHUNKS];
};

static bool read_at(int file, uint64_t offset, uint8_t *data, size_t size) {
    return pread(file, data, size, (off_t)offset) == (ssize_t)size;
}

static bool read_ends(int file, Place place, uint64_t *chunks_end, BlobRef *root, unsigned *found,
                      Error *error) {
    uint8_t header[LST_HEADER_BYTES];
    uint8_t trailer[LST_TRAILER_BYTES];
    struct stat status;
    if (fstat(file, &status) != 0 || status.st_size < LST_HEADER_BYTES + LST_TRAILER_BYTES ||
        !read_at(file, 0, header, sizeof header))
        return FAIL(error, place, "too short to be a lanesim trace: the file is truncated");
    if (memcmp(header, LST_MAGIC, LST_MAGIC_BYTES) != 0)
        return FAIL(error, place, "not a lanesim trace, or one that was copied as text");
    uint64_t version = load_little_endian(header + LST_MAGIC_BYTES, 4);
    if (!version || version > LST_VERSION)
        return FAIL(error, place,
                    "format version %" PRIu64 " is unknown; this lanesim reads versions 1 to %d",
                    version, LST_VERSION);
    *found = (unsigned)version;
    *chunks_end = (uint64_t)status.st_size - LST_TRAILER_BYTES;
    uint64_t seed = XXH3_64bits(header, sizeof header);
    if (!read_at(file, *chunks_end, trailer, sizeof trailer) ||
        XXH3_64bits_withSeed(trailer, 16, seed) != load_little_endian(trailer + 16, 8))
        return FAIL(error, place,
                    "the trailer's checksum is wrong: the file is truncated or damaged");
    *root = (BlobRef){load_little_endian(trailer, 8), (uint32_t)load_little_endian(trailer + 8, 4),
                      (uint32_t)load_little_endian(trailer + 12, 4)};
    return true;
}

BlobReader *blob_reader_open(FILE *file, const char *name, BlobRef *root, unsigned *version,
                             Error *error) {
    uint64_t chunks_end = 0;
    if (!read_ends(fileno(file), in_file(name), &chunks_end, root, version, error))
        return NULL;
    BlobReader *reader = NEW(BlobReader);
    reader->file = fileno(file);
    reader->name = name;
    reader->chunks_end = chunks_end;
    reader->decompressor = require_memory(ZSTD_createDCtx());
    return reader;
}

void blob_reader_close(BlobReader *reader) {
    if (!reader)
        return;
    for (size_t i = 0; i < CACHED_CHUNKS; i++)
        bytes_free(&reader->cache[i].plain);
    bytes_free(&reader->stored);
    ZSTD_freeDCtx(reader->decompressor);
    free(reader);
}

// Returns what is wrong with the chunk, or NULL.
static const char *load_chunk(BlobReader *reader, uint64_t offset, CachedChunk *chunk) {
    uint8_t header[CHUNK_HEADER_BYTES];
    if (offset < LST_HEADER_BYTES || offset > reader->chunks_end - CHUNK_HEADER_BYTES ||
        !read_at(reader->file, offset, header, sizeof header))
        return "it lies outside the file";
    uint64_t stored_size = load_little_endian(header + 8, 4);
    uint64_t plain_size = load_little_endian(header + 12, 4);
    chunk->end = offset + CHUNK_HEADER_BYTES + stored_size;
    if (chunk->end > reader->chunks_end || plain_size > MAX_CHUNK_BYTES)
        return "its size is impossible";

    uint8_t *checked = ARRAY_RESERVE(&reader->stored, stored_size + 8);
    if (!read_at(reader->file, offset + 8, checked, stored_size + 8) ||
        XXH3_64bits_withSeed(checked, stored_size + 8, offset) != load_little_endian(header, 8))
        return "its checksum is wrong";
    uint8_t *plain = ARRAY_RESERVE(&chunk->plain, plain_size);
    if (ZSTD_decompressDCtx(reader->decompressor, plain, plain_size, checked + 8, stored_size) !=
        plain_size)
        return "it does not decompress";
    chunk->plain.count = plain_size;
    chunk->offset = offset;
    return NULL;
}

static const CachedChunk *fetch_chunk(BlobReader *reader, uint64_t offset, Error *error) {
    CachedChunk *chunk = reader->cache;
    for (size_t i = 0; i < CACHED_CHUNKS && chunk->offset != offset; i++) {
        if (reader->cache[i].offset == offset || reader->cache[i].last_use < chunk->last_use)
            chunk = &reader->cache[i];
    }
    chunk->last_use = ++reader->uses;
    if (offset && chunk->offset == offset)
        return chunk;
    chunk->offset = 0;
    const char *fault = load_chunk(reader, offset, chunk);
    if (fault)
        error_set(error, in_file(reader->name), "the chunk at byte %" PRIu64 " is damaged: %s",
                  offset, fault);
    return fault ? NULL : chunk;
}

bool blob_append(BlobReader *reader, BlobRef ref, Bytes *bytes, Error *error) {
    if (!ref.size)
        return true;
    const CachedChunk *chunk = fetch_chunk(reader, ref.chunk, error);
    if (!chunk)
        return false;
    if ((uint64_t)ref.offset + ref.size > chunk->plain.count)
        return FAIL(error, in_file(reader->name),
                    "a reference runs past the end of the chunk at byte %" PRIu64, ref.chunk);
    put_bytes(bytes, chunk->plain.items + ref.offset, ref.size);
    return true;
}

bool blob_verify_all(BlobReader *reader, Error *error) {
    for (uint64_t offset = LST_HEADER_BYTES; offset < reader->chunks_end;) {
        const CachedChunk *chunk = fetch_chunk(reader, offset, error);
        if (!chunk)
            return false;
        offset = chunk->end;
    }
    return true;
}
