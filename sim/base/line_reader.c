#include "sim/base/line_reader.h"

#include <errno.h>
#include <fcntl.h>
#include <lzma.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// Small enough to be parsed while it is still in the host's cache.
enum { READ_BYTES = 64 << 10 };

struct LineReader {
    Place place;
    int file;
    TextMaker maker; // instead of the file
    double progress_of_maker;
    uint64_t file_bytes, bytes_read;
    bool compressed, input_ended, text_ended;
    lzma_stream input; // next_in and avail_in serve plain files too
    size_t start, end; // the text not yet returned
    uint8_t input_buffer[READ_BYTES];
    char text[MAX_LINE_BYTES + READ_BYTES + 1];
};

static bool read_input(LineReader *reader, Error *error) {
    if (reader->maker.next) {
        TextPiece piece = reader->maker.next(reader->maker.context, error);
        reader->input.next_in = (const uint8_t *)piece.text;
        reader->input.avail_in = piece.length;
        reader->input_ended = !piece.length;
        reader->progress_of_maker = piece.progress;
        return !failed(error);
    }
    ssize_t size = read(reader->file, reader->input_buffer, READ_BYTES);
    if (size < 0)
        return FAIL(error, in_file(reader->place.file), "cannot read: %s", strerror(errno));
    reader->input.next_in = reader->input_buffer;
    reader->input.avail_in = (size_t)size;
    reader->input_ended = size == 0;
    reader->bytes_read += (uint64_t)size;
    return true;
}

static bool input_starts_with(const LineReader *reader, const char *magic) {
    return reader->input.avail_in >= strlen(magic) &&
           memcmp(reader->input_buffer, magic, strlen(magic)) == 0;
}

static bool choose_decoder(LineReader *reader, Error *error) {
    static const struct {
        const char *magic, *name;
    } refused[] = {
        {"\x1f\x8b", "gzip data"},       {"\x28\xb5\x2f\xfd", "zstd data"},
        {"PK\x03\x04", "a zip archive"}, {"\xff\xfe", "UTF-16 text"},
        {"\xfe\xff", "UTF-16 text"},
    };
    Place file = in_file(reader->place.file);
    for (size_t i = 0; i < sizeof refused / sizeof refused[0]; i++) {
        if (input_starts_with(reader, refused[i].magic))
            return FAIL(error, file, "this is %s; only UTF-8 text, plain or xz, can be read",
                        refused[i].name);
    }
    reader->compressed = input_starts_with(reader, "\3757zXZ");
    if (reader->compressed &&
        lzma_stream_decoder(&reader->input, UINT64_MAX, LZMA_CONCATENATED) != LZMA_OK)
        return FAIL(error, file, "cannot start the xz decoder");
    return true;
}

LineReader *line_reader_over(const char *path, TextMaker maker) {
    LineReader *reader = require_memory(malloc(sizeof *reader));
    memset(reader, 0, offsetof(LineReader, input_buffer));
    reader->place = in_file(path);
    reader->maker = maker;
    return reader;
}

LineReader *line_reader_open(const char *path, Error *error) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        error_set(error, in_file(path), "cannot open: %s", strerror(errno));
        return NULL;
    }
    LineReader *reader = line_reader_over(path, (TextMaker){0});
    reader->file = file;
    struct stat status;
    reader->file_bytes = fstat(file, &status) == 0 ? (uint64_t)status.st_size : 0;
    if (read_input(reader, error) && choose_decoder(reader, error))
        return reader;
    line_reader_close(reader);
    return NULL;
}

void line_reader_close(LineReader *reader) {
    if (!reader)
        return;
    lzma_end(&reader->input);
    if (reader->maker.close)
        reader->maker.close(reader->maker.context);
    else
        close(reader->file);
    free(reader);
}

static bool decompress(LineReader *reader, Error *error) {
    reader->input.next_out = (uint8_t *)reader->text + reader->end;
    reader->input.avail_out = READ_BYTES;
    lzma_ret status = lzma_code(&reader->input, reader->input_ended ? LZMA_FINISH : LZMA_RUN);
    reader->end += READ_BYTES - reader->input.avail_out;
    reader->text_ended = status == LZMA_STREAM_END;
    if (status == LZMA_OK || status == LZMA_STREAM_END)
        return true;
    return FAIL(error, (Place){reader->place.file, reader->place.line + 1},
                "the xz data is %s at or after this line",
                status == LZMA_BUF_ERROR ? "truncated" : "damaged");
}

// Moves the unfinished line to the front and adds more text behind it.
static bool refill(LineReader *reader, Error *error) {
    reader->end -= reader->start;
    memmove(reader->text, reader->text + reader->start, reader->end);
    reader->start = 0;
    if (reader->end > MAX_LINE_BYTES)
        return FAIL(error, (Place){reader->place.file, reader->place.line + 1},
                    "the line is longer than %d bytes", MAX_LINE_BYTES);
    if (!reader->input.avail_in && !reader->input_ended && !read_input(reader, error))
        return false;
    if (reader->compressed)
        return decompress(reader, error);
    size_t size = reader->input.avail_in < READ_BYTES ? reader->input.avail_in : READ_BYTES;
    if (size)
        memcpy(reader->text + reader->end, reader->input.next_in, size);
    reader->end += size;
    reader->input.next_in += size;
    reader->input.avail_in -= size;
    reader->text_ended = reader->input_ended;
    return true;
}

bool line_reader_next(LineReader *reader, Line *line, Error *error) {
    char *newline = NULL;
    while (!(newline = memchr(reader->text + reader->start, '\n', reader->end - reader->start))) {
        if (!reader->text_ended) {
            if (!refill(reader, error))
                return false;
        } else if (reader->start == reader->end) {
            return false;
        } else {
            reader->text[reader->end++] = '\n';
        }
    }
    char *text = reader->text + reader->start;
    reader->start = (size_t)(newline + 1 - reader->text);
    while (newline > text && (newline[-1] == ' ' || newline[-1] == '\r' || newline[-1] == '\t'))
        newline--;
    *newline = '\0';
    if (reader->place.line++ == 0) {
        text += starts_with(text, "\xef\xbb\xbf") ? 3 : 0;
        if (strchr(text, '\r'))
            return FAIL(error, reader->place,
                        "lines end in a bare carriage return; use LF or CRLF");
    }
    *line = (Line){text, (size_t)(newline - text)};
    return true;
}

Place line_reader_place(const LineReader *reader) {
    return reader->place;
}

double line_reader_progress(const LineReader *reader) {
    uint64_t consumed = reader->bytes_read - reader->input.avail_in;
    return reader->file_bytes ? (double)consumed / (double)reader->file_bytes
                              : reader->progress_of_maker;
}
