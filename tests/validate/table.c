#include "tests/validate/table.h"

#include "tests/validate/sheet.h"

#include <math.h>
#include <regex.h>
#include <string.h>

enum { HELD_OUT_EVERY = 5 };

static void check_pattern(const char *pattern, Place place, Error *error) {
    regex_t compiled;
    if (regcomp(&compiled, pattern, REG_EXTENDED | REG_NEWLINE) != 0) {
        error_set(error, place, "the pattern '%s' is not a regular expression", pattern);
        return;
    }
    if (!compiled.re_nsub)
        error_set(error, place, "the pattern '%s' has no group for the figure", pattern);
    regfree(&compiled);
}

static void read_measurement(Row *row, const Sheet *sheet, Error *error) {
    const char *pattern = sheet_text(sheet, "pattern");
    row->selector = copy_string(*pattern ? pattern : sheet_text(sheet, "mangled"));
    if (*pattern) {
        check_pattern(pattern, sheet->place, error);
        row->measure = MEASURE_PRINTED;
        row->measured = sheet_number(sheet, "value", error);
        row->unit_ns = sheet_number(sheet, "unit_ns", error);
    } else if (*sheet_text(sheet, "duration_ns")) {
        row->measure = MEASURE_NANOSECONDS;
        row->measured = sheet_number(sheet, "duration_ns", error);
        row->unit_ns = 1;
    } else {
        row->measure = MEASURE_CYCLES;
        row->measured = sheet_number(sheet, "cycles", error);
    }
    if (!*row->selector || !row->measured)
        error_set(error, sheet->place,
                  "a row needs mangled with duration_ns or cycles, or pattern with value");
}

const CounterNames scored_counters[SCORED_COUNT] = {
#define COUNTER(id, column, metric) {column, metric},
#include "tests/validate/counters.def"
#undef COUNTER
};

static Row read_row(const Sheet *sheet, Error *error) {
    Row row = {.program = copy_string(sheet_text(sheet, "program")),
               .gpu = copy_string(sheet_text(sheet, "gpu")),
               .args = copy_string(sheet_text(sheet, "args")),
               .clock = copy_string(sheet_text(sheet, "clock_mhz")),
               .options = copy_string(sheet_text(sheet, "options")),
               .registers = sheet_number(sheet, "regs_per_thread", error)};
    if (!*row.program || !*row.gpu)
        error_set(error, sheet->place, "a row needs a program and a gpu");
    sheet_number(sheet, "clock_mhz", error);
    read_measurement(&row, sheet, error);
    for (ScoredCounter i = 0; i < SCORED_COUNT; i++)
        row.counters[i] = (CounterPair){sheet_amount(sheet, scored_counters[i].column, error), NAN};
    const char *kernel = sheet_text(sheet, "kernel");
    bool by_args = row.measure == MEASURE_PRINTED && *row.args;
    row.name = copy_string(*kernel ? kernel : by_args ? row.args : row.selector);
    return row;
}

static void row_free(Row *row) {
    free(row->program);
    free(row->gpu);
    free(row->args);
    free(row->clock);
    free(row->options);
    free(row->name);
    free(row->selector);
    free(row->failure);
}

// By the whole table, so that choosing some rows does not change which they are.
static void mark_held_out(Table *table) {
    Notes programs = {0};
    ARRAY_FOR_EACH(Row, row, table)
        notes_add(&programs, "%s", row->program);
    ARRAY_FOR_EACH(Row, row, table) {
        size_t earlier = 0;
        ARRAY_FOR_EACH(char *, program, &programs)
            earlier += strcmp(*program, row->program) < 0;
        row->held_out = earlier % HELD_OUT_EVERY == HELD_OUT_EVERY - 1;
    }
    notes_free(&programs);
}

static void keep_only(Table *table, const char *only) {
    size_t kept = 0;
    ARRAY_FOR_EACH(Row, row, table) {
        char *full = format_string("%s/%s", row->gpu, row->program);
        if (strstr(full, only))
            table->items[kept++] = *row;
        else
            row_free(row);
        free(full);
    }
    table->count = kept;
}

bool table_read(Table *table, const char *path, const char *only, Error *error) {
    Sheet sheet;
    sheet_open(&sheet, path, "program gpu", error);
    while (sheet_next(&sheet, error))
        ARRAY_PUSH(table, read_row(&sheet, error));
    sheet_close(&sheet);
    mark_held_out(table);
    keep_only(table, only);
    if (!table->count)
        error_set(error, in_file(path), "it has no rows%s", *only ? " that match ONLY" : "");
    return !failed(error);
}

void table_free(Table *table) {
    ARRAY_FOR_EACH(Row, row, table)
        row_free(row);
    free(table->items);
}
