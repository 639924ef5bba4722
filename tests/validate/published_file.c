// A published curve's file has fields between blanks. Its last comment has their titles.
#include "tests/validate/curve.h"

#include "sim/base/line_reader.h"
#include "tests/validate/sheet.h"
#include "tests/validate/words.h"

#include <math.h>
#include <string.h>

// Shares no factor with any number of columns, so each comes up in turn, at unrelated rows.
enum { COLUMN_STEP = 5, PLATEAU_REACH = 2, MOST_TRUSTED_CHAINS = 5 };

static const double PLATEAU_TOLERANCE = 0.02;

typedef struct {
    Words titles;
    ARRAY(Words) rows;
    size_t first, last; // the columns of figures
} Sweep;

static bool add_row(Sweep *sweep, const CurveKind *kind, const char *text, Place place,
                    Error *error) {
    sweep->first = words_find(&sweep->titles, kind->first_figure);
    sweep->last = words_find(&sweep->titles, kind->last_figure);
    if (sweep->last == SIZE_MAX || sweep->first > sweep->last)
        return FAIL(error, place, "no comment above names the column %s", kind->last_figure);
    Words row = {0};
    words_split(&row, text);
    ARRAY_PUSH(&sweep->rows, row);
    if (row.count != sweep->titles.count)
        return FAIL(error, place, "%zu fields under %zu titles", row.count, sweep->titles.count);
    for (size_t column = sweep->first; column <= sweep->last; column++) {
        if (!positive_number(row.items[column]))
            return FAIL(error, place, "'%s' is not a number above zero", row.items[column]);
    }
    return true;
}

static bool read_sweep(Sweep *sweep, const CurveKind *kind, const char *path, Error *error) {
    LineReader *reader = line_reader_open(path, error);
    for (Line line; !failed(error) && line_reader_next(reader, &line, error);) {
        if (line.text[0] == '#' && !sweep->rows.count) {
            words_free(&sweep->titles);
            words_split(&sweep->titles, line.text + 1);
        } else if (line.length && line.text[0] != '#') {
            add_row(sweep, kind, line.text, line_reader_place(reader), error);
        }
    }
    line_reader_close(reader);
    return !failed(error);
}

static double figure_at(const Sweep *sweep, size_t row, size_t column) {
    return positive_number(sweep->rows.items[row].items[column]);
}

static bool is_on_plateau(const Sweep *sweep, size_t row) {
    size_t other = row < PLATEAU_REACH ? 0 : row - PLATEAU_REACH;
    for (; other <= row + PLATEAU_REACH && other < sweep->rows.count; other++) {
        double ratio = figure_at(sweep, other, sweep->first) / figure_at(sweep, row, sweep->first);
        if (fabs(ratio - 1) > PLATEAU_TOLERANCE)
            return false;
    }
    return true;
}

static size_t column_for(const Sweep *sweep, const CurveKind *kind, size_t row, size_t point) {
    size_t columns = sweep->last - sweep->first + 1;
    size_t choice = point * COLUMN_STEP % columns;
    if (kind->usable == USE_FEW_CHAINS_OR_FMA &&
        words_find(&sweep->rows.items[row], "DFMA") == SIZE_MAX)
        choice %= MOST_TRUSTED_CHAINS;
    return sweep->first + choice;
}

// NULL if the pattern names a column that is not there.
static char *label_for(const Sweep *sweep, const char *pattern, size_t row, size_t column) {
    Text label = {0};
    for (const char *open; (open = strchr(pattern, '{')); pattern = strchr(open, '}') + 1) {
        char *title = copy_chars(open + 1, strcspn(open + 1, "}"));
        size_t field = *title ? words_find(&sweep->titles, title) : column;
        const Words *from = *title ? &sweep->rows.items[row] : &sweep->titles;
        free(title);
        if (field >= from->count) {
            text_free(&label);
            return NULL;
        }
        text_add(&label, "%.*s%s", (int)(open - pattern), pattern, from->items[field]);
    }
    text_add(&label, "%s", pattern);
    return label.items;
}

// The usable rows are cut into equal runs, and the middle one of each is taken.
static bool choose_points(Curve *curve, const Sweep *sweep, const CurveKind *kind, Place place,
                          Error *error) {
    ARRAY(size_t) usable = {0};
    for (size_t row = 0; row < sweep->rows.count; row++) {
        if (kind->usable != USE_PLATEAUS || is_on_plateau(sweep, row))
            ARRAY_PUSH(&usable, row);
    }
    size_t count = usable.count < kind->points ? usable.count : kind->points;
    for (size_t i = 0; i < count; i++) {
        size_t row = usable.items[(2 * i + 1) * usable.count / (2 * count)];
        size_t column = column_for(sweep, kind, row, i);
        char *label = label_for(sweep, kind->point, row, column);
        if (label)
            ARRAY_PUSH(&curve->points, (CurvePoint){label, figure_at(sweep, row, column)});
        else
            error_set(error, place, "it lacks a column of %s", kind->point);
    }
    free(usable.items);
    return count ? !failed(error) : FAIL(error, place, "it has no usable rows");
}

bool read_published_curve(Curves *curves, const PublishedCurve *published, const char *folder,
                          Error *error) {
    char *path = format_string("%s/%s.txt", folder, published->file);
    Curve curve = {.name = copy_string(published->file),
                   .gpu = copy_string(published->gpu),
                   .program = copy_string(published->kind->program),
                   .clock = published->clock,
                   .board = published->board};
    Sweep sweep = {0};
    bool read = read_sweep(&sweep, published->kind, path, error) &&
                choose_points(&curve, &sweep, published->kind, in_file(path), error);
    ARRAY_PUSH(curves, curve);
    ARRAY_FOR_EACH(Words, row, &sweep.rows)
        words_free(row);
    free(sweep.rows.items);
    words_free(&sweep.titles);
    free(path);
    return read;
}
