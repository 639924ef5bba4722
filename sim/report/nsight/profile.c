#include "sim/report/nsight/profile.h"

#include "sim/base/bits.h"
#include "sim/base/csv_reader.h"
#include "sim/base/name_table.h"
#include "sim/report/nsight/quantity.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define CLOCK_METRIC "gpc__cycles_elapsed.avg.per_second"
#define NAME_TITLE "Kernel Name"
#define HOW_TO_GET_ONE "write one with ncu --csv --page raw PROGRAM, or ncu --import REPORT --csv"

// A value whose decimal mark is not known until the whole file has been read.
typedef struct {
    size_t launch;
    uint32_t metric;
    double factor;
    char *text;
    uint64_t line;
} Reading;

// Of the raw page.
typedef struct {
    size_t index;
    uint32_t metric;
    double factor;
} Column;

typedef struct {
    CsvReader csv;
    Profile *profile;
    Error *error;
    NameTable metric_names, launch_ids;
    size_t name, grid, block, item, metric_name, metric_unit, metric_value; // columns
    size_t width;
    ARRAY(Column) columns;
    ARRAY(Reading) readings;
} Reader;

static Place place_of(const Reader *reader) {
    return line_reader_place(reader->csv.lines);
}

static const char *name_of(uint32_t metric) {
    return metric == CLOCK_VALUE ? CLOCK_METRIC : metrics[metric].name;
}

static bool find_metric(const Reader *reader, const char *name, uint32_t *metric) {
    static const char *const labels[][2] = {
#define LABEL(label, name) {label, name},
#include "sim/report/nsight/labels.def"
#undef LABEL
    };
    // --print-metric-name label-name writes "Label (name)".
    const char *bracket = strrchr(name, '(');
    if (bracket && strstr(bracket, "__")) {
        char *inner = copy_chars(bracket + 1, strcspn(bracket + 1, ")"));
        bool is_known = name_table_find(&reader->metric_names, inner, metric);
        free(inner);
        return is_known;
    }
    for (size_t i = 0; i < COUNT_OF(labels); i++)
        name = strcmp(name, labels[i][0]) == 0 ? labels[i][1] : name;
    return name_table_find(&reader->metric_names, name, metric);
}

static double factor_for(const Reader *reader, uint32_t metric, const char *unit) {
    double factor = unit_factor(unit, metric == CLOCK_VALUE ? "cycles/s" : metrics[metric].unit);
    if (isnan(factor))
        error_set(reader->error, place_of(reader), "'%.40s' is not a unit of %s", unit,
                  name_of(metric));
    return factor;
}

// The profiler's messages and the program's output are in the same stream. A row begins with its
// launch's number, or with nothing if it holds the units.
static bool is_row(const char *line, char separator) {
    const char *rest = line + strspn(line, "\" 0123456789");
    return *rest == separator && rest[strspn(rest, "\",;\t ")];
}

static void add_digits(Text *shape, const char *dimensions) {
    for (; *dimensions; dimensions++) {
        if (strchr("0123456789,", *dimensions))
            text_add(shape, "%c", *dimensions);
    }
}

// The rows of one launch need not be together. SIZE_MAX on failure.
static size_t launch_of_row(Reader *reader) {
    const CsvReader *csv = &reader->csv;
    const char *name = csv_field(csv, reader->name);
    size_t index = name_table_add(&reader->launch_ids, csv_field(csv, 0));
    if (index < reader->profile->count) {
        if (!reader->columns.count && strcmp(name, reader->profile->items[index].name) == 0)
            return index;
        error_set(reader->error, place_of(reader),
                  "two launches have the ID %.20s; compare one profile at a time",
                  csv_field(csv, 0));
        return SIZE_MAX;
    }
    Text shape = {0};
    add_digits(&shape, csv_field(csv, reader->grid));
    if (shape.count)
        text_add(&shape, " ");
    add_digits(&shape, csv_field(csv, reader->block));
    ProfiledLaunch launch = {.id = strtoull(csv_field(csv, 0), NULL, 10),
                             .name = copy_string(name),
                             .shape = copy_string(text_string(&shape))};
    text_free(&shape);
    for (size_t i = 0; i < PROFILED_VALUES; i++)
        launch.values[i] = NAN;
    ARRAY_PUSH(reader->profile, launch);
    return index;
}

static bool is_missing(const char *value) {
    return !*value || strcasecmp(value, "n/a") == 0 || strcasecmp(value, "nan") == 0 ||
           strcasecmp(value, "no data") == 0 || starts_with(value, "(!)");
}

static void add_reading(Reader *reader, size_t launch, Column column) {
    const char *text = csv_field(&reader->csv, column.index);
    if (!is_missing(text))
        ARRAY_PUSH(&reader->readings, (Reading){launch, column.metric, column.factor,
                                                copy_string(text), place_of(reader).line});
}

static void read_detail(Reader *reader, size_t launch) {
    const char *name = csv_field(&reader->csv, reader->metric_name);
    const char *unit = csv_field(&reader->csv, reader->metric_unit);
    Column column = {.index = reader->metric_value};
    // A section's tables repeat a label for a mean, a least, a most and a sum.
    bool is_ambiguous = *csv_field(&reader->csv, reader->item) && !strstr(name, "__");
    if (is_ambiguous || !find_metric(reader, name, &column.metric) ||
        is_missing(csv_field(&reader->csv, column.index)) ||
        (strcmp(name, "Memory Throughput") == 0 && strcmp(unit, "%") == 0))
        return;
    column.factor = factor_for(reader, column.metric, unit);
    add_reading(reader, launch, column);
}

static bool read_raw_header(Reader *reader) {
    CsvReader *csv = &reader->csv;
    Column column = {0};
    for (; column.index < csv->fields.count; column.index++) {
        if (name_table_find(&reader->metric_names, csv->fields.items[column.index], &column.metric))
            ARRAY_PUSH(&reader->columns, column);
    }
    if (!reader->columns.count)
        return FAIL(reader->error, place_of(reader),
                    "no column is a metric that lanesim has; lanesim help metrics lists them");
    Place header = place_of(reader);
    if (!csv_next(csv, is_row, reader->error) || *csv_field(csv, 0))
        return FAIL(reader->error, header, "the row of units that follows this header is missing");
    ARRAY_FOR_EACH(Column, each, &reader->columns)
        each->factor = factor_for(reader, each->metric, csv_field(csv, each->index));
    return !failed(reader->error);
}

static bool read_header(Reader *reader) {
    const CsvReader *csv = &reader->csv;
    reader->name = csv_find(csv, NAME_TITLE);
    reader->grid = csv_find(csv, "Grid Size");
    reader->block = csv_find(csv, "Block Size");
    reader->item = csv_find(csv, "Body Item Label");
    reader->metric_name = csv_find(csv, "Metric Name");
    reader->metric_unit = csv_find(csv, "Metric Unit");
    reader->metric_value = csv_find(csv, "Metric Value");
    if (csv_find(csv, "Average") != SIZE_MAX)
        return FAIL(reader->error, place_of(reader),
                    "a summary (--print-summary) is not supported, since it has no launches");
    if (csv_find(csv, "ID") != 0)
        return FAIL(reader->error, place_of(reader), "the first column is not ID; " HOW_TO_GET_ONE);
    reader->width = reader->metric_value == SIZE_MAX ? csv->fields.count : reader->metric_value + 1;
    return reader->metric_value != SIZE_MAX || read_raw_header(reader);
}

static bool read_rows(Reader *reader) {
    while (!failed(reader->error) && csv_next(&reader->csv, is_row, reader->error)) {
        // --print-details all has narrow tables of the machine among its rows.
        if (reader->item != SIZE_MAX && reader->csv.fields.count < reader->item)
            continue;
        if (reader->csv.fields.count < reader->width)
            return FAIL(reader->error, place_of(reader), "this row has %zu fields, and needs %zu",
                        reader->csv.fields.count, reader->width);
        if (!*csv_field(&reader->csv, 0))
            return FAIL(reader->error, place_of(reader),
                        "this row has no ID; compare one profile at a time");
        size_t launch = launch_of_row(reader);
        if (launch == SIZE_MAX)
            return false;
        if (!reader->columns.count)
            read_detail(reader, launch);
        ARRAY_FOR_EACH(const Column, column, &reader->columns)
            add_reading(reader, launch, *column);
    }
    return !failed(reader->error);
}

// That of the first value that can be read in only one way.
static char decimal_mark_of(const Reader *reader) {
    ARRAY_FOR_EACH(const Reading, reading, &reader->readings) {
        double value = 0;
        bool with_point = parse_grouped_number(reading->text, '.', &value);
        if (with_point != parse_grouped_number(reading->text, ',', &value))
            return with_point ? '.' : ',';
    }
    return '.';
}

static bool take_values(const Reader *reader, const char *path) {
    char mark = decimal_mark_of(reader);
    ARRAY_FOR_EACH(const Reading, reading, &reader->readings) {
        double value = 0;
        if (!parse_grouped_number(reading->text, mark, &value))
            return FAIL(reader->error, ((Place){path, reading->line}),
                        "%s is '%.40s', which is not a number with a decimal %s",
                        name_of(reading->metric), reading->text, mark == '.' ? "point" : "comma");
        reader->profile->items[reading->launch].values[reading->metric] = value * reading->factor;
    }
    return reader->readings.count ||
           FAIL(reader->error, in_file(path),
                "it has no value of a metric that lanesim has; lanesim help metrics lists them");
}

bool profile_read(Profile *profile, const char *path, Error *error) {
    *profile = (Profile){0};
    Reader reader = {.profile = profile, .error = error};
    for (uint32_t metric = 0; metric < PROFILED_VALUES; metric++)
        name_table_add(&reader.metric_names, name_of(metric));
    if (!csv_open(&reader.csv, path, NAME_TITLE, error))
        error_set(error, in_file(path),
                  "it is not Nsight Compute's CSV, which has a column '" NAME_TITLE
                  "'; " HOW_TO_GET_ONE);
    else if (read_header(&reader) && read_rows(&reader))
        take_values(&reader, path);
    ARRAY_FOR_EACH(const Reading, reading, &reader.readings)
        free(reading->text);
    free(reader.readings.items);
    free(reader.columns.items);
    name_table_free(&reader.metric_names);
    name_table_free(&reader.launch_ids);
    csv_close(&reader.csv);
    return !failed(error);
}

void profile_free(Profile *profile) {
    ARRAY_FOR_EACH(const ProfiledLaunch, launch, profile) {
        free(launch->name);
        free(launch->shape);
    }
    free(profile->items);
}
