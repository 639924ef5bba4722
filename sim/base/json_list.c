// Jansson reads a value whole, so the two outer levels of a long file are walked here.
#include "sim/base/json_file.h"

#include "sim/base/bits.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>

enum { LEAST_READ = 1 << 20, LONGEST_LETTER = 4 };

typedef struct {
    FILE *file;
    Text buffer;
    size_t next;
    Place place;
    uint64_t column;
    const char *advice;
    Error *error;
} Reader;

static size_t unread(const Reader *reader) {
    return reader->buffer.count - reader->next;
}

static bool read_more(Reader *reader) {
    size_t kept = unread(reader);
    size_t wanted = max_u64(kept, LEAST_READ);
    if (kept + wanted > INT_MAX)
        return false;
    char *bytes = ARRAY_RESERVE(&reader->buffer, kept + wanted + 1);
    memmove(bytes, bytes + reader->next, kept);
    reader->next = 0;
    reader->buffer.count = kept + fread(bytes + kept, 1, wanted, reader->file);
    bytes[reader->buffer.count] = '\0';
    return reader->buffer.count > kept;
}

static void advance(Reader *reader, size_t count) {
    for (; count; count--) {
        bool ends_line = reader->buffer.items[reader->next++] == '\n';
        reader->place.line += ends_line;
        reader->column = ends_line ? 0 : reader->column + 1;
    }
}

// The next character that is no blank, or EOF.
static int peek(Reader *reader) {
    while (unread(reader) || read_more(reader)) {
        advance(reader, strspn(reader->buffer.items + reader->next, " \t\r\n"));
        if (unread(reader))
            return (unsigned char)reader->buffer.items[reader->next];
    }
    return EOF;
}

static bool accept(Reader *reader, char mark) {
    bool is_next = peek(reader) == mark;
    advance(reader, is_next);
    return is_next;
}

static bool damaged(const Reader *reader, const char *problem) {
    return FAIL(reader->error, reader->place, "damaged JSON at column %" PRIu64 ": %s; %s",
                reader->column, problem, reader->advice);
}

static json_t *read_value(Reader *reader) {
    for (bool has_more = peek(reader) != EOF;; has_more = read_more(reader)) {
        json_error_t end;
        json_t *value = json_loadb(reader->buffer.items + reader->next, unread(reader),
                                   JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, &end);
        // What ends with the buffer may go on in the file.
        if (has_more && (size_t)end.position + LONGEST_LETTER > unread(reader)) {
            json_decref(value);
            continue;
        }
        advance(reader, (size_t)end.position);
        if (!value)
            damaged(reader, end.text);
        return value;
    }
}

static void read_elements(Reader *reader, ElementTaker *take, void *context) {
    if (accept(reader, ']'))
        return;
    do {
        json_t *element = read_value(reader);
        if (element)
            take(context, element);
        json_decref(element);
    } while (!failed(reader->error) && accept(reader, ','));
    if (!accept(reader, ']'))
        damaged(reader, "']' expected");
}

static void read_members(Reader *reader, json_t *object, const char *list, ElementTaker *take,
                         void *context) {
    if (accept(reader, '}'))
        return;
    do {
        json_t *key = read_value(reader);
        if (!json_is_string(key) || !accept(reader, ':')) {
            damaged(reader, "a name and ':' expected");
        } else if (strcmp(json_string_value(key), list) == 0 && accept(reader, '[')) {
            read_elements(reader, take, context);
            json_object_set_new(object, list, json_array());
        } else {
            json_object_set_new(object, json_string_value(key), read_value(reader));
        }
        json_decref(key);
    } while (!failed(reader->error) && accept(reader, ','));
    if (!accept(reader, '}'))
        damaged(reader, "'}' expected");
}

json_t *read_json_list(const char *path, const char *list, ElementTaker *take, void *context,
                       const char *advice, Error *error) {
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    Reader reader = {fopen(path, "re"), .place = {path, 1}, .advice = advice, .error = error};
    if (!reader.file) {
        error_set(error, in_file(path), "cannot open: %s; %s", strerror(errno), advice);
        return NULL;
    }
    json_t *object = json_object();
    if (read_more(&reader) && starts_with(reader.buffer.items, byte_order_mark))
        reader.next = strlen(byte_order_mark);
    if (accept(&reader, '{')) {
        read_members(&reader, object, list, take, context);
    } else {
        json_decref(read_value(&reader));
        error_set(error, in_file(path), "expected a JSON object; %s", advice);
    }
    if (peek(&reader) != EOF)
        damaged(&reader, "end of file expected");
    fclose(reader.file);
    text_free(&reader.buffer);
    if (!failed(error))
        return object;
    json_decref(object);
    return NULL;
}
