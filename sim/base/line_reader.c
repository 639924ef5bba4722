#include "sim/base/line_reader.h"

#include <string.h>

enum {
    REFILL_BYTES = 64 << 10,
    WORTH_A_THREAD = 1 << 20, // bytes of text so far
};

struct LineReader {
    Place place;
    TextMaker maker;
    TextPiece piece; // what is left of it
    uint64_t bytes_made;
    bool may_read_ahead, text_ended;
    size_t start, end; // the text not yet returned
    char text[MAX_LINE_BYTES + REFILL_BYTES + 1];
};

LineReader *line_reader_over(const char *path, TextMaker maker) {
    LineReader *reader = require_memory(malloc(sizeof *reader));
    memset(reader, 0, offsetof(LineReader, text));
    reader->place = in_file(path);
    reader->maker = maker;
    return reader;
}

LineReader *line_reader_open(const char *path, Error *error) {
    TextMaker maker;
    return open_file_text(path, &maker, error) ? line_reader_over(path, maker) : NULL;
}

void line_reader_allow_thread(LineReader *reader) {
    reader->may_read_ahead = true;
}

void line_reader_close(LineReader *reader) {
    if (reader)
        reader->maker.close(reader->maker.context);
    free(reader);
}

static Place next_line(const LineReader *reader) {
    return (Place){reader->place.file, reader->place.line + 1};
}

static bool get_piece(LineReader *reader, Error *error) {
    if (reader->may_read_ahead && reader->bytes_made >= WORTH_A_THREAD) {
        reader->maker = read_ahead(reader->maker);
        reader->may_read_ahead = false;
    }
    reader->piece = reader->maker.next(reader->maker.context, error);
    reader->bytes_made += reader->piece.length;
    reader->text_ended = !reader->piece.length;
    if (reader->piece.problem)
        error_set(error, next_line(reader), "%s at or after this line", reader->piece.problem);
    return !failed(error);
}

// Moves the unfinished line to the front and adds more text behind it.
static bool refill(LineReader *reader, Error *error) {
    reader->end -= reader->start;
    memmove(reader->text, reader->text + reader->start, reader->end);
    reader->start = 0;
    if (reader->end > MAX_LINE_BYTES)
        return FAIL(error, next_line(reader), "the line is longer than %d bytes", MAX_LINE_BYTES);
    if (!reader->piece.length && !get_piece(reader, error))
        return false;
    if (reader->text_ended)
        return true;
    size_t size = reader->piece.length < REFILL_BYTES ? reader->piece.length : REFILL_BYTES;
    memcpy(reader->text + reader->end, reader->piece.text, size);
    reader->end += size;
    reader->piece.text += size;
    reader->piece.length -= size;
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
        if (starts_with(text, "\xff\xfe") || starts_with(text, "\xfe\xff"))
            return FAIL(error, in_file(reader->place.file),
                        "this is UTF-16 text; save it as UTF-8");
        if (strchr(text, '\r') && strlen(text) == (size_t)(newline - text))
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
    return reader->piece.progress;
}
