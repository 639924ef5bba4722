#include "sim/trace/nvbit/tracez.h"

#include "sim/base/bytes.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <zstd.h>

enum { LARGEST_PART = 1 << 26, LONGEST_HEADER = 1 << 20, UNPACKED_BYTES = 64 << 10 };

// The index and the warps' records are read side by side, each from its own offset.
typedef struct {
    const char *path;
    FILE *file;
    Error *error;
    ZSTD_DCtx *decoder;
    uint64_t index_at, chunk_at;
    uint64_t blocks, blocks_left, warps, warps_left, chunks_left;
    bool started, in_block, in_chunk;
    Bytes packed;
    ZSTD_inBuffer input;
    Text text;
} Tracez;

static bool damaged(Tracez *tracez, const char *what, uint64_t offset) {
    return FAIL(tracez->error, in_file(tracez->path),
                "%s at byte %" PRIu64 ": the .tracez file is truncated or damaged", what, offset);
}

static bool read_at(Tracez *tracez, uint64_t *offset, void *to, size_t size) {
    if (failed(tracez->error))
        return false;
    if (*offset > INT64_MAX || fseeko(tracez->file, (off_t)*offset, SEEK_SET) != 0 ||
        fread(to, 1, size, tracez->file) != size)
        return damaged(tracez, "nothing can be read", *offset);
    *offset += size;
    return true;
}

// 0 after a failure.
static uint64_t number_at(Tracez *tracez, uint64_t *offset, unsigned size) {
    uint8_t bytes[8];
    return read_at(tracez, offset, bytes, size) ? load_little_endian(bytes, size) : 0;
}

static bool read_packed(Tracez *tracez, uint64_t *offset, uint64_t size) {
    if (size > LARGEST_PART)
        return damaged(tracez, "an impossible size", *offset);
    tracez->packed.count = 0;
    tracez->input = (ZSTD_inBuffer){ARRAY_RESERVE(&tracez->packed, size + 1), size, 0};
    return read_at(tracez, offset, tracez->packed.items, size);
}

static void read_header(Tracez *tracez) {
    for (int c = 0; (c = getc(tracez->file)) > 0 && tracez->text.count < LONGEST_HEADER;)
        text_add(&tracez->text, "%c", c);
    uint64_t at = tracez->text.count + 1;
    text_add(&tracez->text, "\n");
    uint64_t dictionary_bytes = number_at(tracez, &at, 4);
    at += 4; // the nominal length of a chunk
    if (read_packed(tracez, &at, dictionary_bytes) &&
        ZSTD_isError(
            ZSTD_DCtx_loadDictionary(tracez->decoder, tracez->packed.items, dictionary_bytes)))
        damaged(tracez, "a bad dictionary", at);
    at = fseeko(tracez->file, -8, SEEK_END) == 0 ? (uint64_t)ftello(tracez->file) : 0;
    tracez->index_at = number_at(tracez, &at, 8);
    tracez->blocks = tracez->blocks_left = number_at(tracez, &tracez->index_at, 4);
    tracez->started = true;
}

static void begin_block(Tracez *tracez) {
    static const char *const keys[] = {"thread block", "cluster id", "cluster cta"};
    text_add(&tracez->text, "#BEGIN_TB\n");
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        text_add(&tracez->text, "%s = ", keys[i]);
        for (int axis = 0; axis < 3; axis++)
            text_add(&tracez->text, "%" PRIu64 "%c", number_at(tracez, &tracez->index_at, 4),
                     ",,\n"[axis]);
    }
    text_add(&tracez->text, "cluster rank = %" PRIu64 "\n",
             number_at(tracez, &tracez->index_at, 4));
    tracez->warps = tracez->warps_left = number_at(tracez, &tracez->index_at, 4);
    tracez->blocks_left--;
    tracez->in_block = true;
}

static void begin_warp(Tracez *tracez) {
    uint64_t lines = number_at(tracez, &tracez->index_at, 4);
    tracez->chunks_left = number_at(tracez, &tracez->index_at, 4);
    tracez->chunk_at = number_at(tracez, &tracez->index_at, 8) + 8; // past the same two counts
    tracez->index_at += 4 * tracez->chunks_left;
    text_add(&tracez->text, "warp = %" PRIu64 "\ninsts = %" PRIu64 "\n",
             tracez->warps - tracez->warps_left--, lines);
}

static void unpack_some(Tracez *tracez) {
    ZSTD_outBuffer output = {ARRAY_RESERVE(&tracez->text, UNPACKED_BYTES + 2), UNPACKED_BYTES, 0};
    size_t status = ZSTD_decompressStream(tracez->decoder, &output, &tracez->input);
    bool starved = status && tracez->input.pos == tracez->input.size && output.pos < output.size;
    if (ZSTD_isError(status) || starved)
        damaged(tracez, "bad zstd data ends", tracez->chunk_at);
    tracez->text.count = output.pos;
    tracez->in_chunk = status != 0;
    if (!tracez->in_chunk)
        text_add(&tracez->text, "\n");
}

// Makes the next piece of text, which may be empty. False at the end.
static bool advance(Tracez *tracez) {
    if (!tracez->started) {
        read_header(tracez);
    } else if (tracez->in_chunk) {
        unpack_some(tracez);
    } else if (tracez->chunks_left) {
        tracez->chunks_left--;
        uint64_t size = number_at(tracez, &tracez->chunk_at, 4);
        tracez->in_chunk = read_packed(tracez, &tracez->chunk_at, size);
    } else if (tracez->warps_left) {
        begin_warp(tracez);
    } else if (tracez->in_block) {
        text_add(&tracez->text, "#END_TB\n");
        tracez->in_block = false;
    } else if (tracez->blocks_left) {
        begin_block(tracez);
    } else {
        return false;
    }
    return !failed(tracez->error);
}

static TextPiece next_piece(void *context, Error *error) {
    Tracez *tracez = context;
    tracez->error = error;
    tracez->text.count = 0;
    while (!tracez->text.count && advance(tracez))
        continue;
    double done = 1 - (double)tracez->blocks_left / (double)max_u64(tracez->blocks, 1);
    return (TextPiece){.text = tracez->text.items, .length = tracez->text.count, .progress = done};
}

static void close_tracez(void *context) {
    Tracez *tracez = context;
    fclose(tracez->file);
    ZSTD_freeDCtx(tracez->decoder);
    bytes_free(&tracez->packed);
    text_free(&tracez->text);
    free(tracez);
}

LineReader *nvbit_open_kernel_file(const char *path, Error *error) {
    if (!ends_with(path, ".tracez"))
        return line_reader_open(path, error);
    FILE *file = fopen(path, "rbe");
    if (!file) {
        error_set(error, in_file(path), "cannot open: %s", strerror(errno));
        return NULL;
    }
    Tracez *tracez = NEW(Tracez);
    *tracez = (Tracez){.path = path, .file = file, .decoder = require_memory(ZSTD_createDCtx())};
    return line_reader_over(path, (TextMaker){next_piece, close_tracez, tracez});
}
