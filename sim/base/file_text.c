#include "sim/base/text_maker.h"

#include <errno.h>
#include <fcntl.h>
#include <lzma.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// Small enough to be parsed while it is still in the host's cache.
enum { READ_BYTES = 64 << 10 };

typedef struct {
    const char *path;
    int file;
    uint64_t file_bytes, bytes_read;
    bool compressed, input_ended, text_ended;
    lzma_stream input; // next_in and avail_in serve plain files too
    uint8_t input_buffer[READ_BYTES], unpacked[READ_BYTES];
} FileText;

static bool read_input(FileText *source, Error *error) {
    if (source->input.avail_in || source->input_ended)
        return true;
    ssize_t size = read(source->file, source->input_buffer, READ_BYTES);
    if (size < 0)
        return FAIL(error, in_file(source->path), "cannot read: %s", strerror(errno));
    source->input.next_in = source->input_buffer;
    source->input.avail_in = (size_t)size;
    source->input_ended = size == 0;
    source->bytes_read += (uint64_t)size;
    return true;
}

static bool input_starts_with(const FileText *source, const char *magic) {
    return source->input.avail_in >= strlen(magic) &&
           memcmp(source->input_buffer, magic, strlen(magic)) == 0;
}

// xz -9 needs a quarter of this.
enum { MOST_FOR_XZ = 256 << 20 };

static bool choose_decoder(FileText *source, Error *error) {
    static const struct {
        const char *magic, *name;
    } refused[] = {
        {"\x1f\x8b", "gzip data"},       {"\x28\xb5\x2f\xfd", "zstd data"},
        {"PK\x03\x04", "a zip archive"}, {"\xff\xfe", "UTF-16 text"},
        {"\xfe\xff", "UTF-16 text"},
    };
    Place file = in_file(source->path);
    for (size_t i = 0; i < sizeof refused / sizeof refused[0]; i++) {
        if (input_starts_with(source, refused[i].magic))
            return FAIL(error, file, "this is %s; only UTF-8 text, plain or xz, can be read",
                        refused[i].name);
    }
    source->compressed = input_starts_with(source, "\3757zXZ");
    if (source->compressed &&
        lzma_stream_decoder(&source->input, MOST_FOR_XZ, LZMA_CONCATENATED) != LZMA_OK)
        return FAIL(error, file, "cannot start the xz decoder");
    return true;
}

static TextPiece take_plain(FileText *source) {
    TextPiece piece = {.text = (const char *)source->input.next_in,
                       .length = source->input.avail_in};
    source->input.avail_in = 0;
    source->text_ended = source->input_ended;
    return piece;
}

static TextPiece decompress(FileText *source) {
    source->input.next_out = source->unpacked;
    source->input.avail_out = READ_BYTES;
    lzma_ret status = lzma_code(&source->input, source->input_ended ? LZMA_FINISH : LZMA_RUN);
    source->text_ended = status != LZMA_OK;
    if (status != LZMA_OK && status != LZMA_STREAM_END)
        return (TextPiece){.problem =
                               status == LZMA_BUF_ERROR ? "the xz data is truncated"
                               : status == LZMA_MEMLIMIT_ERROR
                                   ? "the xz data would take over 256 MiB of memory to unpack"
                                   : "the xz data is damaged"};
    return (TextPiece){.text = (const char *)source->unpacked,
                       .length = READ_BYTES - source->input.avail_out};
}

static TextPiece next_piece(void *context, Error *error) {
    FileText *source = context;
    TextPiece piece = {0};
    while (!piece.length && !source->text_ended && read_input(source, error))
        piece = source->compressed ? decompress(source) : take_plain(source);
    uint64_t consumed = source->bytes_read - source->input.avail_in;
    piece.progress = source->file_bytes ? (double)consumed / (double)source->file_bytes : 0;
    return piece;
}

static void close_file(void *context) {
    FileText *source = context;
    lzma_end(&source->input);
    close(source->file);
    free(source);
}

bool open_file_text(const char *path, TextMaker *maker, Error *error) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return FAIL(error, in_file(path), "cannot open: %s", strerror(errno));
    FileText *source = require_memory(malloc(sizeof *source));
    memset(source, 0, offsetof(FileText, input_buffer));
    source->path = path;
    source->file = file;
    struct stat status;
    source->file_bytes = fstat(file, &status) == 0 ? (uint64_t)status.st_size : 0;
    *maker = (TextMaker){next_piece, close_file, source};
    if (read_input(source, error) && choose_decoder(source, error))
        return true;
    close_file(source);
    return false;
}
