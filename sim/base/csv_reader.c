#include "sim/base/csv_reader.h"

#include <string.h>

static void take_field(void *text, size_t length, void *context) {
    CsvReader *reader = context;
    char *field = copy_chars(text ? text : "", length);
    for (char *at = field; (at = strchr(at, '\n'));)
        *at = ' ';
    ARRAY_PUSH(&reader->fields, field);
}

static void end_row(int ending, void *context) {
    (void)ending;
    ((CsvReader *)context)->row_has_ended = true;
}

// A tab may be the separator, so it is no blank.
static int is_blank(unsigned char letter) {
    return letter == ' ';
}

static void begin_row(CsvReader *reader) {
    csv_fini(&reader->parser, NULL, NULL, NULL);
    csv_set_delim(&reader->parser, (unsigned char)reader->separator);
    notes_free(&reader->fields);
    reader->row_has_ended = false;
}

static void parse_line(CsvReader *reader, Line line) {
    csv_parse(&reader->parser, line.text, line.length, take_field, end_row, reader);
    csv_parse(&reader->parser, "\n", 1, take_field, end_row, reader);
}

bool csv_open(CsvReader *reader, const char *path, const char *title, Error *error) {
    *reader = (CsvReader){.lines = line_reader_open(path, error)};
    csv_init(&reader->parser, 0);
    csv_set_space_func(&reader->parser, is_blank);
    for (Line line; reader->lines && line_reader_next(reader->lines, &line, error);) {
        const char *found = strstr(line.text, title);
        const char *separator = found ? strpbrk(found, ",;\t") : NULL;
        if (!separator)
            continue;
        reader->separator = *separator;
        begin_row(reader);
        parse_line(reader, line);
        if (csv_find(reader, title) != SIZE_MAX)
            return true;
    }
    return false;
}

void csv_close(CsvReader *reader) {
    line_reader_close(reader->lines);
    csv_free(&reader->parser);
    notes_free(&reader->fields);
}

bool csv_next(CsvReader *reader, bool (*is_row)(const char *line, char separator), Error *error) {
    Line line;
    do {
        if (!line_reader_next(reader->lines, &line, error))
            return false;
    } while (!line.length || !is_row(line.text, reader->separator));
    Place place = line_reader_place(reader->lines);
    begin_row(reader);
    for (parse_line(reader, line); !reader->row_has_ended; parse_line(reader, line)) {
        if (!line_reader_next(reader->lines, &line, error))
            return FAIL(error, place, "a quotation mark is never closed; is the file cut short?");
    }
    return true;
}

size_t csv_find(const CsvReader *reader, const char *field) {
    for (size_t i = 0; i < reader->fields.count; i++) {
        if (strcmp(reader->fields.items[i], field) == 0)
            return i;
    }
    return SIZE_MAX;
}
