// The errors of a table's rows, summed up for one GPU.
#include "tests/validate/table.h"

#include "sim/base/bits.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { LONG_NANOSECONDS = 10000, WORST_SHOWN = 10 };

// Nsight Compute reports no fewer, however few the kernel uses.
enum { FEWEST_REGISTERS = 16 };

typedef ARRAY(const Row *) Rows;

typedef struct {
    const char *title;
    bool (*has)(const Row *row);
} Class;

static bool is_any(const Row *row) {
    return row;
}

static bool is_short(const Row *row) {
    return row->unit_ns && row->measured * row->unit_ns < LONG_NANOSECONDS;
}

static bool is_long(const Row *row) {
    return row->measured * row->unit_ns >= LONG_NANOSECONDS;
}

static bool is_held_out(const Row *row) {
    return row->held_out;
}

static bool is_not_held_out(const Row *row) {
    return !row->held_out;
}

static bool was_sampled(const Row *row) {
    return row->sampled;
}

static bool had_rest_skipped(const Row *row) {
    return row->rest_skipped;
}

static bool had_overruns_allowed(const Row *row) {
    return row->overruns_allowed;
}

static int worst_first(const void *a, const void *b) {
    const Row *first = *(const Row *const *)a, *second = *(const Row *const *)b;
    double difference = fabs(percent_error(second)) - fabs(percent_error(first));
    return difference ? (difference > 0) - (difference < 0) : (first > second) - (first < second);
}

// Between the two nearest, of values in falling order.
static double quantile(const double *values, size_t count, double share) {
    double place = (1 - share) * (double)(count - 1);
    size_t before = (size_t)place;
    size_t after = before + 1 < count ? before + 1 : before;
    return values[before] + (place - (double)before) * (values[after] - values[before]);
}

static int falling(const void *a, const void *b) {
    double first = *(const double *)a, second = *(const double *)b;
    return (first < second) - (first > second);
}

static void print_class(const Rows *rows, Class class, double (*error_of)(const Row *row)) {
    size_t all = 0, count = 0;
    double sum = 0;
    double *errors = NEW_ARRAY(double, rows->count + 1);
    ARRAY_FOR_EACH(const Row *, row, rows) {
        all += class.has(*row);
        if (class.has(*row) && !(*row)->failure)
            sum += errors[count++] = fabs(error_of(*row));
    }
    qsort(errors, count, sizeof *errors, falling);
    printf("  %-12s %4zu of %4zu", class.title, count, all);
    if (count)
        printf("  %6.1f%%  %6.1f%%  %6.1f%%", sum / (double)count, quantile(errors, count, 0.5),
               quantile(errors, count, 0.9));
    printf("\n");
    free(errors);
}

static bool was_estimated(const Row *row) {
    return row->analytic > 0;
}

static double analytic_error(const Row *row) {
    return 100 * (row->analytic / row->measured - 1);
}

static double roofline_error(const Row *row) {
    return 100 * (row->roofline / row->measured - 1);
}

static double between_models(const Row *row) {
    return 100 * (row->analytic / row->simulated - 1);
}

static void print_other_models(const Rows *rows) {
    bool any = false, both = false;
    ARRAY_FOR_EACH(const Row *, row, rows) {
        any |= was_estimated(*row);
        both |= was_estimated(*row) && fabs(between_models(*row)) > 1e-6;
    }
    if (both)
        print_class(rows, (Class){"analytical", was_estimated}, analytic_error);
    if (any)
        print_class(rows, (Class){"roofline", was_estimated}, roofline_error);
    if (both)
        print_class(rows, (Class){"difference", was_estimated}, between_models);
}

static void print_programs(const Rows *rows, Class class) {
    Notes programs = {0};
    size_t count = 0;
    ARRAY_FOR_EACH(const Row *, row, rows) {
        if (!(*row)->failure && class.has(*row)) {
            notes_add(&programs, "%s", (*row)->program);
            count++;
        }
    }
    if (count)
        printf("  %s: %zu kernel%s, of", class.title, count, plural(count));
    for (size_t i = 0; i < programs.count; i++)
        printf(" %s%s", programs.items[i], i + 1 < programs.count ? "," : "\n");
    notes_free(&programs);
}

static void print_worst(const Rows *scored, bool verbose) {
    static const char *const units[] = {
        [MEASURE_NANOSECONDS] = " ns", [MEASURE_CYCLES] = " cycles", [MEASURE_PRINTED] = ""};
    for (size_t i = 0; i < scored->count && (verbose || i < WORST_SHOWN); i++) {
        const Row *row = scored->items[i];
        printf("%s    %+7.1f%%  %s %s: measured %.7g%s, simulated %.7g%s%s\n",
               i ? "" : "  Worst:\n", percent_error(row), row->program, row->name, row->measured,
               units[row->measure], row->simulated, row->sampled ? ", sampled" : "",
               row->held_out ? ", held out" : "");
    }
}

void table_print_scores(const Table *table, const char *gpu, bool verbose) {
    static const Class classes[] = {{"all", is_any},
                                    {"under 10 us", is_short},
                                    {"over 10 us", is_long},
                                    {"held out", is_held_out},
                                    {"the rest", is_not_held_out}};
    static const Class treatments[] = {{"Sampled", was_sampled},
                                       {"Run with --rest skip", had_rest_skipped},
                                       {"Run with --overruns allow", had_overruns_allowed}};
    Rows rows = {0}, scored = {0};
    ARRAY_FOR_EACH(const Row, row, table) {
        if (strcmp(row->gpu, gpu) != 0)
            continue;
        ARRAY_PUSH(&rows, row); // NOLINT(bugprone-sizeof-expression)
        if (!row->failure)
            ARRAY_PUSH(&scored, row); // NOLINT(bugprone-sizeof-expression)
    }
    if (scored.count)
        qsort(scored.items, scored.count, sizeof(const Row *), worst_first);
    printf("\n%s: %zu of %zu kernels scored, %zu failed\n", gpu, scored.count, rows.count,
           rows.count - scored.count);
    printf("  %-12s %12s  %7s  %7s  %7s\n", "", "kernels", "mean", "median", "90th");
    for (size_t i = 0; i < COUNT_OF(classes); i++)
        print_class(&rows, classes[i], percent_error);
    print_other_models(&rows);
    print_worst(&scored, verbose);
    for (size_t i = 0; i < COUNT_OF(treatments); i++)
        print_programs(&rows, treatments[i]);
    ARRAY_FOR_EACH(const Row *, entry, &rows) {
        const Row *row = *entry;
        if (row->failure)
            printf("  Failed: %s %s: %s\n", row->program, row->name, row->failure);
        else if (row->registers && row->simulated_registers &&
                 fmax(row->registers, FEWEST_REGISTERS) !=
                     fmax(row->simulated_registers, FEWEST_REGISTERS))
            printf("  Warning: %s %s has %.0f registers, and was measured with %.0f\n",
                   row->program, row->name, row->simulated_registers, row->registers);
    }
    free(rows.items);
    free(scored.items);
}
