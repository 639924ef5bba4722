// The difference between two results, on the terminal, as a page and as JSON.
#include "sim/report/difference.h"

#include "sim/base/bits.h"
#include "sim/base/demangle.h"
#include "sim/report/html/page.h"
#include "sim/report/kernel_charts.h"
#include "sim/report/summary.h"
#include "sim/stats/limiter.h"

#include <math.h>
#include <string.h>

enum { CHANGES_SHOWN = 12, KERNELS_ON_PAGE = 50, TOTALS_ON_PAGE = 300, WIDEST_ROW = 50 };

typedef struct {
    const char *name;
    double values[2];
} Row;

typedef ARRAY(Row) Rows;

static int by_size(const void *a, const void *b) {
    const Row *first = a;
    const Row *second = b;
    double sizes[] = {fmax(first->values[0], first->values[1]),
                      fmax(second->values[0], second->values[1])};
    return sizes[0] != sizes[1] ? (sizes[0] < sizes[1] ? 1 : -1)
                                : strcmp(first->name, second->name);
}

// The pairs of an object that reach `least`, largest first.
static Rows rows_of(const json_t *pair, const char *field, double least) {
    Rows rows = {0};
    const char *name = NULL;
    json_t *values = NULL;
    json_object_foreach(json_object_get(pair, field), name, values) {
        Row row = {name, {number_of_pair(values, 0), number_of_pair(values, 1)}};
        if (fmax(row.values[0], row.values[1]) >= least)
            ARRAY_PUSH(&rows, row);
    }
    qsort(ARRAY_RESERVE(&rows, 1), rows.count, sizeof(Row), by_size);
    return rows;
}

static double time_of(const json_t *pair, size_t side) {
    return number_of_pair(json_object_get(pair, "time_ns"), side);
}

static Rows stalls_of(const json_t *pair) {
    return rows_of(pair, "stalls_ns", fmax(time_of(pair, 0), time_of(pair, 1)) / 100);
}

static const char *string_at(const json_t *object, const char *field, size_t side) {
    return string_of(json_array_get(json_object_get(object, field), side));
}

static char *title_of(const json_t *pair) {
    const char *names[] = {string_at(pair, "name", 0), string_at(pair, "name", 1)};
    bool differ = strcmp(names[0], names[1]) != 0;
    return format_string("Kernel %.0f: %s%s%s", number_of_pair(json_object_get(pair, "id"), 0),
                         names[0], differ ? " against " : "", differ ? names[1] : "");
}

static void print_rows(FILE *out, const char *heading, Rows rows, Label (*label)(double)) {
    if (rows.count)
        fprintf(out, "\n  %-*s %10s %10s %11s\n", WIDEST_ROW + 2, heading, "A", "B", "change");
    ARRAY_FOR_EACH(const Row, row, &rows) {
        double change = row->values[1] - row->values[0];
        change = fabs(change) > 1e-9 * row->values[0] ? change : 0;
        char *shown = format_string("%s%s",
                                    change < 0   ? "-"
                                    : change > 0 ? "+"
                                                 : "",
                                    label(fabs(change)).text);
        fprintf(out, "    %-*s %10s %10s %11s\n", WIDEST_ROW, row->name, label(row->values[0]).text,
                label(row->values[1]).text, shown);
        free(shown);
    }
    free(rows.items);
}

// Releases the pair.
static void print_pair(FILE *out, json_t *pair) {
    char *title = title_of(pair);
    fprintf(out, "\n%s\n  Time          %s, then %s\n  Limiter       %s, then %s\n  %s\n", title,
            label_time(time_of(pair, 0)).text, label_time(time_of(pair, 1)).text,
            string_at(pair, "limiter", 0), string_at(pair, "limiter", 1),
            string_of(json_object_get(pair, "explanation")));
    print_rows(out, "Stall stack, scaled to the time", stalls_of(pair), label_time);
    print_rows(out, "Use of each resource", rows_of(pair, "busy_pct", 2), label_percent);
    print_rows(out, "Metrics", rows_of(pair, "metrics", 0), label_number);
    free(title);
    json_decref(pair);
}

static void describe_changes(const json_t *document, size_t most, const char *separator,
                             Text *text) {
    json_t *changes = json_object_get(document, "changes");
    const char *key = NULL;
    json_t *values = NULL;
    size_t shown = 0;
    json_object_foreach(changes, key, values) {
        if (shown++ < most)
            text_add(text, "%s%s: %s, then %s", shown > 1 ? separator : "", key,
                     string_at(changes, key, 0), string_at(changes, key, 1));
    }
    if (shown > most)
        text_add(text, "%sand %zu more, which --details lists", separator, shown - most);
    if (!shown)
        text_add(text, "The configurations are the same");
}

// The pairs of one kernel.
typedef struct {
    uint64_t launches;
    double times[2];
    const LaunchPair *longest; // in A
} PairTotal;

typedef ARRAY(PairTotal) PairTotals;

static int by_time(const void *a, const void *b) {
    const PairTotal *first = a;
    const PairTotal *second = b;
    return first->times[0] != second->times[0] ? (first->times[0] < second->times[0] ? 1 : -1)
                                               : (first->longest < second->longest ? -1 : 1);
}

static PairTotals totals_by_kernel(const Difference *difference) {
    PairTotals totals = {0};
    size_t *places = NEW_ARRAY(size_t, difference->words.names.count); // they count from 1
    ARRAY_RESERVE(&totals, difference->words.names.count);
    ARRAY_FOR_EACH(const LaunchPair, pair, &difference->pairs) {
        size_t *place = &places[pair->sides[0]->name];
        if (!*place) {
            ARRAY_PUSH(&totals, (PairTotal){.longest = pair});
            *place = totals.count;
        }
        PairTotal *total = &totals.items[*place - 1];
        total->launches++;
        total->times[0] += pair->sides[0]->nanoseconds;
        total->times[1] += pair->sides[1]->nanoseconds;
        if (pair->sides[0]->nanoseconds > total->longest->sides[0]->nanoseconds)
            total->longest = pair;
    }
    qsort(totals.items, totals.count, sizeof *totals.items, by_time);
    free(places);
    return totals;
}

static void print_totals(FILE *out, const Difference *difference) {
    PairTotals totals = totals_by_kernel(difference);
    fprintf(out, "\n%-44s %9s %10s %10s %9s  %s\n", "By kernel", "Launches", "A", "B", "Speed-up",
            "Limiter");
    for (size_t i = 0; i < totals.count && i < MOST_SUMMARY_ROWS; i++) {
        const PairTotal *total = &totals.items[i];
        json_t *pair = describe_pair(difference, total->longest);
        fprintf(out, "%-44.44s %9s %10s %10s %9.2f  %s, then %s\n", string_at(pair, "name", 0),
                label_count(total->launches).text, label_time(total->times[0]).text,
                label_time(total->times[1]).text, total->times[0] / total->times[1],
                string_at(pair, "limiter", 0), string_at(pair, "limiter", 1));
        json_decref(pair);
    }
    if (totals.count > MOST_SUMMARY_ROWS)
        fprintf(out, "and %zu more, which --details lists\n", totals.count - MOST_SUMMARY_ROWS);
    free(totals.items);
}

void print_difference(FILE *out, const Difference *difference, bool in_full) {
    const json_t *document = difference->document;
    Text changes = {0};
    describe_changes(document, in_full ? SIZE_MAX : CHANGES_SHOWN, "\n  ", &changes);
    fprintf(out, "A: %s\nB: %s\n  %s\n", string_at(document, "results", 0),
            string_at(document, "results", 1), changes.items);
    text_free(&changes);
    if (in_full || difference->pairs.count <= MOST_KERNELS_IN_FULL) {
        ARRAY_FOR_EACH(const LaunchPair, pair, &difference->pairs)
            print_pair(out, describe_pair(difference, pair));
    } else {
        print_totals(out, difference);
        fputs("\nThe largest difference (--details shows every kernel like this):\n", out);
        print_pair(out, describe_pair(difference, largest_difference(difference)));
    }
    if (difference->pairs.count > 1)
        fprintf(out, "\nTotal: %s, then %s; a speed-up of %.2f\n",
                label_time(time_of(document, 0)).text, label_time(time_of(document, 1)).text,
                time_of(document, 0) / time_of(document, 1));
}

static void chart_stall_pair(Text *chart, const json_t *pair) {
    Rows rows = stalls_of(pair);
    LegendEntry legend[STALL_COUNT + 1];
    double parts[2][STALL_COUNT + 1];
    for (size_t i = 0; i < rows.count; i++) {
        legend[i] = (LegendEntry){rows.items[i].name, "#b9c2cc"};
        for (Stall stall = 0; stall < STALL_COUNT; stall++)
            legend[i].colour =
                strcmp(legend[i].name, stall_name(stall)) ? legend[i].colour : stall_colour(stall);
        parts[0][i] = rows.items[i].values[0];
        parts[1][i] = rows.items[i].values[1];
    }
    const StackRow stacks[] = {{"A", parts[0], label_time(time_of(pair, 0))},
                               {"B", parts[1], label_time(time_of(pair, 1))}};
    if (rows.count)
        chart_stacks(chart, "Stall stack, scaled to the time", legend, rows.count, stacks,
                     COUNT_OF(stacks));
    free(rows.items);
}

static void chart_busy_pair(Text *chart, const json_t *pair) {
    enum { MOST_SHOWN = 5 };
    Rows rows = rows_of(pair, "busy_pct", 0);
    Bar bars[2 * MOST_SHOWN];
    char *names[2 * MOST_SHOWN];
    size_t count = 2 * min_u64(rows.count, MOST_SHOWN);
    for (size_t i = 0; i < count; i++) {
        double value = rows.items[i / 2].values[i % 2];
        names[i] = format_string("%s in %c", rows.items[i / 2].name, "AB"[i % 2]);
        bars[i] = (Bar){names[i], value, label_percent(value), i % 2 ? BLUE : GREY};
    }
    chart_bars(chart, "Share of peak, over the whole GPU, launch included", bars, count, 100);
    for (size_t i = 0; i < count; i++)
        free(names[i]);
    free(rows.items);
}

static void add_pair_section(Text *out, const Difference *difference, const LaunchPair *launches) {
    json_t *pair = describe_pair(difference, launches);
    char *heading = title_of(pair);
    Text chart = {0};
    add_element(out, "h3", "%s", heading);
    add_element(out, "p", "%s", string_of(json_object_get(pair, "explanation")));
    text_add(out, "<div class=\"grid\">");
    chart_stall_pair(&chart, pair);
    add_figure(out, &chart);
    chart_busy_pair(&chart, pair);
    add_figure(out, &chart);
    text_add(out, "</div>\n");
    free(heading);
    json_decref(pair);
}

static void add_totals(Text *out, const Difference *difference, const PairTotals *totals) {
    text_add(out,
             "<div class=\"table\"><table "
             "class=\"sorts\"><tr><th>A<th>B<th>Speed-up<th>Launches<th class=\"left\">Kernel");
    for (size_t i = 0; i < totals->count && i < TOTALS_ON_PAGE; i++) {
        const PairTotal *total = &totals->items[i];
        char *name = demangle_short(difference->words.names.items[total->longest->sides[0]->name]);
        text_add(out, "\n<tr>");
        for (size_t side = 0; side < 2; side++)
            add_sorted_cell(out, total->times[side], label_time(total->times[side]).text);
        text_add(out, "<td>%.3f", total->times[0] / total->times[1]);
        add_sorted_cell(out, (double)total->launches, label_count(total->launches).text);
        add_element(out, "td class=\"name\"", "%s", name);
        free(name);
    }
    text_add(out, "</table></div>\n");
}

void write_difference_page(FILE *file, const Difference *difference) {
    const json_t *document = difference->document;
    char *title = format_string("A: %s, and B: %s", string_at(document, "results", 0),
                                string_at(document, "results", 1));
    PairTotals totals = totals_by_kernel(difference);
    Text out = {0};
    Text changes = {0};
    describe_changes(document, SIZE_MAX, "; ", &changes);
    page_begin(&out, title, "");
    add_element(&out, "p class=\"about\"", "%s.", changes.items);
    if (difference->pairs.count > 1)
        add_totals(&out, difference, &totals);
    if (difference->pairs.count <= KERNELS_ON_PAGE) {
        ARRAY_FOR_EACH(const LaunchPair, pair, &difference->pairs)
            add_pair_section(&out, difference, pair);
    } else {
        add_element(&out, "p class=\"about\"",
                    "The table has up to %d kernels. Below is the longest launch of each of the "
                    "first %d; --json has every launch.",
                    TOTALS_ON_PAGE, KERNELS_ON_PAGE);
        for (size_t i = 0; i < totals.count && i < KERNELS_ON_PAGE; i++)
            add_pair_section(&out, difference, totals.items[i].longest);
    }
    text_add(&out, "</main>");
    page_end(&out);
    write_text(file, &out);
    text_free(&changes);
    free(totals.items);
    free(title);
}

void write_difference_json(FILE *file, const Difference *difference) {
    fputc('{', file);
    json_dumpf(difference->document, file, JSON_INDENT(2) | JSON_EMBED);
    fputs(", \"kernels\": [", file);
    ARRAY_FOR_EACH(const LaunchPair, launches, &difference->pairs) {
        json_t *pair = describe_pair(difference, launches);
        fputs(launches == difference->pairs.items ? "\n" : ",\n", file);
        json_dumpf(pair, file, JSON_INDENT(2));
        json_decref(pair);
    }
    fputs("\n]}\n", file);
}
