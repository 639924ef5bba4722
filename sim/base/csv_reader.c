#include "sim/base/csv_reader.h"

#include <string.h>

static bool ends_within_quotes(const char *text) {
    bool within = false;
    for (; *text; text++)
        within ^= *text == '"';
    return within;
}

// In place. Blanks round a field go.
static void split_row(CsvReader *reader) {
    reader->fields.count = 0;
    char *from = reader->row.items;
    for (bool more = true; more; from++) {
        from += strspn(from, " ");
        char *start = from;
        char *to = from;
        for (bool within = false; *from && (within || *from != reader->separator); from++) {
            if (*from != '"')
                *to++ = *from;
            else if (within && from[1] == '"')
                *to++ = *from++;
            else
                within = !within;
        }
        while (to > start && to[-1] == ' ')
            to--;
        more = *from;
        *to = '\0';
        ARRAY_PUSH(&reader->fields, start);
    }
}

static void begin_row(CsvReader *reader, const char *line) {
    reader->row.count = 0;
    text_add(&reader->row, "%s", line);
}

bool csv_open(CsvReader *reader, const char *path, const char *title, Error *error) {
    *reader = (CsvReader){.lines = line_reader_open(path, error)};
    for (Line line; reader->lines && line_reader_next(reader->lines, &line, error);) {
        const char *found = strstr(line.text, title);
        const char *separator = found ? strpbrk(found, ",;\t") : NULL;
        if (!separator)
            continue;
        reader->separator = *separator;
        begin_row(reader, line.text);
        split_row(reader);
        if (csv_find(reader, title) != SIZE_MAX)
            return true;
    }
    return false;
}

void csv_close(CsvReader *reader) {
    line_reader_close(reader->lines);
    text_free(&reader->row);
    free(reader->fields.items);
}

bool csv_next(CsvReader *reader, bool (*is_row)(const char *line, char separator), Error *error) {
    Line line;
    do {
        if (!line_reader_next(reader->lines, &line, error))
            return false;
    } while (!is_row(line.text, reader->separator));
    Place place = line_reader_place(reader->lines);
    begin_row(reader, line.text);
    for (bool open = ends_within_quotes(line.text); open; open ^= ends_within_quotes(line.text)) {
        if (!line_reader_next(reader->lines, &line, error))
            return FAIL(error, place, "a quotation mark is never closed; is the file cut short?");
        text_add(&reader->row, " %s", line.text);
    }
    split_row(reader);
    return true;
}

size_t csv_find(const CsvReader *reader, const char *field) {
    for (size_t i = 0; i < reader->fields.count; i++) {
        if (strcmp(reader->fields.items[i], field) == 0)
            return i;
    }
    return SIZE_MAX;
}
