// libFuzzer's way in. $PARSER names the parser.
#include "sim/trace/lst/blob.h"
#include "tests/fuzz/parsers.h"

#include <string.h>
#include <xxhash.h>
#include <zstd.h>

enum { LARGEST_CONTENTS = 1 << 16, CHUNK = LST_HEADER_BYTES, FRAME = CHUNK + CHUNK_HEADER_BYTES };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *name = getenv("PARSER");
    const Parser *parser = parsers;
    while (name && parser->name && strcmp(parser->name, name) != 0)
        parser++;
    if (!name || !parser->name) {
        fputs("PARSER must be a name from tests/fuzz/parsers.c\n", stderr);
        _Exit(2);
    }
    try_parser(parser, data, size);
    return 0;
}

// Checksums would stop nearly every change to a .lst file, so one of a single chunk is unpacked,
// changed and sealed again.
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed) {
    static uint8_t contents[LARGEST_CONTENTS];
    if (seed % 16 == 0 || size < FRAME + LST_TRAILER_BYTES ||
        memcmp(data, LST_MAGIC, LST_MAGIC_BYTES) != 0)
        return LLVMFuzzerMutate(data, size, most);
    uint8_t trailer[LST_TRAILER_BYTES];
    memcpy(trailer, data + size - sizeof trailer, sizeof trailer);
    size_t plain =
        ZSTD_decompress(contents, sizeof contents, data + FRAME, size - FRAME - sizeof trailer);
    if (ZSTD_isError(plain) || !plain)
        return LLVMFuzzerMutate(data, size, most);
    // Its length stays, so that references go on pointing at their blobs.
    size_t start = seed / 16 % plain;
    size_t length = min_u64(plain - start, 24);
    LLVMFuzzerMutate(contents + start, length, length);
    size_t stored = ZSTD_compress(data + FRAME, most - FRAME - sizeof trailer, contents, plain, 1);
    if (ZSTD_isError(stored))
        return size;
    store_little_endian(data + CHUNK + 8, stored, 4);
    store_little_endian(data + CHUNK, XXH3_64bits_withSeed(data + CHUNK + 8, stored + 8, CHUNK), 8);
    memcpy(data + FRAME + stored, trailer, sizeof trailer);
    return FRAME + stored + sizeof trailer;
}
