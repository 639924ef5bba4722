#include "tests/validate/sheet.h"

#include <math.h>

bool sheet_open(Sheet *sheet, const char *path, const char *required, Error *error) {
    *sheet = (Sheet){0};
    Words needed = {0};
    words_split(&needed, required);
    // The reader knows a header by a title that is not the last, and one of any two is not.
    bool found = csv_open(&sheet->reader, path, needed.items[0], error);
    if (!found && !failed(error)) {
        csv_close(&sheet->reader);
        found = csv_open(&sheet->reader, path, needed.items[1], error);
    }
    sheet->place = found ? line_reader_place(sheet->reader.lines) : (Place){path, 1};
    for (size_t i = 0; found && i < sheet->reader.fields.count; i++)
        words_add(&sheet->titles, "%s", sheet->reader.fields.items[i]);
    ARRAY_FOR_EACH(char *, title, &needed) {
        if (words_find(&sheet->titles, *title) == SIZE_MAX)
            error_set(error, sheet->place, "the header has no column '%s'", *title);
    }
    words_free(&needed);
    return !failed(error);
}

void sheet_close(Sheet *sheet) {
    csv_close(&sheet->reader);
    words_free(&sheet->titles);
}

static bool is_row(const char *line, char separator) {
    (void)separator;
    return *line && *line != '#';
}

bool sheet_next(Sheet *sheet, Error *error) {
    if (failed(error) || !csv_next(&sheet->reader, is_row, error))
        return false;
    sheet->place = line_reader_place(sheet->reader.lines);
    return sheet->reader.fields.count == sheet->titles.count ||
           FAIL(error, sheet->place, "%zu fields under %zu titles", sheet->reader.fields.count,
                sheet->titles.count);
}

const char *sheet_text(const Sheet *sheet, const char *title) {
    return csv_field(&sheet->reader, words_find(&sheet->titles, title));
}

double sheet_number(const Sheet *sheet, const char *title, Error *error) {
    const char *text = sheet_text(sheet, title);
    double number = positive_number(text);
    if (*text && !number)
        error_set(error, sheet->place, "%s is '%s', and must be a number above zero", title, text);
    return number;
}

double positive_number(const char *text) {
    char *end;
    double number = strtod(text, &end);
    return !*end && isfinite(number) && number > 0 ? number : 0;
}

double sheet_amount(const Sheet *sheet, const char *title, Error *error) {
    const char *text = sheet_text(sheet, title);
    char *end;
    double value = strtod(text, &end);
    if (*text && (*end || !isfinite(value) || value < 0))
        error_set(error, sheet->place, "%s is '%s', and must be a number of 0 or more", title,
                  text);
    return *text ? value : NAN;
}
