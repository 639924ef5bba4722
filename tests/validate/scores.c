// The errors of a table's rows, summed up for one GPU.
#include "tests/validate/table.h"

#include "sim/base/bits.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { LONG_NANOSECONDS = 10000, WORST_SHOWN = 10 };

// Below this, most of what a profile counts is code, page tables and the profiler's own.
enum { FEWEST_DRAM_BYTES = 1 << 20 };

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

static bool was_executed(const Row *row) {
    return !row->failure && !row->rest_skipped;
}

static bool was_reached_by_skipping(const Row *row) {
    return !row->failure && row->rest_skipped;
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

// Ends a line of the table.
static void print_errors(double *errors, size_t count, const char *unit) {
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += errors[i];
    qsort(errors, count, sizeof *errors, falling);
    if (count)
        printf("  %6.1f%s  %6.1f%s  %6.1f%s", sum / (double)count, unit,
               quantile(errors, count, 0.5), unit, quantile(errors, count, 0.9), unit);
    printf("\n");
}

static void print_class(const Rows *rows, Class class, double (*error_of)(const Row *row)) {
    size_t all = 0, count = 0;
    double *errors = NEW_ARRAY(double, rows->count + 1);
    ARRAY_FOR_EACH(const Row *, row, rows) {
        all += class.has(*row);
        if (class.has(*row) && !(*row)->failure)
            errors[count++] = fabs(error_of(*row));
    }
    printf("  %-12s %4zu of %4zu", class.title, count, all);
    print_errors(errors, count, "%");
    free(errors);
}

// Each of these is NAN if the table or the run lacks a counter that it needs.
static double l1_hits_error(const CounterPair *counters) {
    return counters[SCORED_L1_HITS].simulated - counters[SCORED_L1_HITS].measured;
}

static double l2_hits_error(const CounterPair *counters) {
    return counters[SCORED_L2_HITS].simulated - counters[SCORED_L2_HITS].measured;
}

static double dram_bytes_error(const CounterPair *counters) {
    CounterPair bytes = counters[SCORED_DRAM_BYTES];
    return bytes.measured >= FEWEST_DRAM_BYTES ? 100 * (bytes.simulated / bytes.measured - 1) : NAN;
}

// The share of the warps' time that is put down to a wrong reason. Those that the table does not
// list count as one.
static double stalls_error(const CounterPair *counters) {
    CounterPair whole = counters[SCORED_WARP_LATENCY];
    double wrong = 0, others = 0;
    for (const CounterPair *part = counters + SCORED_WARP_LATENCY + 1;
         part < counters + SCORED_COUNT; part++) {
        double difference = part->simulated / whole.simulated - part->measured / whole.measured;
        wrong += fabs(difference);
        others -= difference;
    }
    return 100 * (wrong + fabs(others)) / 2;
}

static void print_counters(const Rows *scored) {
    static const struct {
        const char *title, *unit;
        double (*error_of)(const CounterPair *counters);
    } scores[] = {{"L1 hit rate, points", " ", l1_hits_error},
                  {"L2 hit rate, points", " ", l2_hits_error},
                  {"stalls, points", " ", stalls_error},
                  {"DRAM bytes", "%", dram_bytes_error}};
    for (size_t i = 0; i < COUNT_OF(scores); i++) {
        size_t count = 0;
        double *errors = NEW_ARRAY(double, scored->count + 1);
        ARRAY_FOR_EACH(const Row *, row, scored) {
            errors[count] = fabs(scores[i].error_of((*row)->counters));
            count += isfinite(errors[count]) != 0;
        }
        if (count) {
            printf("  %-20s %4zu", scores[i].title, count);
            print_errors(errors, count, scores[i].unit);
        }
        free(errors);
    }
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
                                    {"the rest", is_not_held_out},
                                    {"executed", was_executed},
                                    {"--rest skip", was_reached_by_skipping}};
    static const Class treatments[] = {{"Sampled", was_sampled},
                                       {"Run with --rest skip", was_reached_by_skipping},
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
    print_counters(&scored);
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

static bool is_same_kernel(const Row *a, const Row *b) {
    return a->measure == b->measure && strcmp(a->program, b->program) == 0 &&
           strcmp(a->args, b->args) == 0 && strcmp(a->selector, b->selector) == 0;
}

void table_print_speedups(const Table *table, const char *from, const char *to) {
    size_t count = 0;
    double *errors = NEW_ARRAY(double, table->count);
    ARRAY_FOR_EACH(const Row, before, table) {
        if (before->failure || strcmp(before->gpu, from) != 0)
            continue;
        ARRAY_FOR_EACH(const Row, after, table) {
            if (!after->failure && strcmp(after->gpu, to) == 0 && is_same_kernel(before, after)) {
                double measured = before->measured / after->measured;
                errors[count++] = 100 * fabs(before->simulated / after->simulated / measured - 1);
                break;
            }
        }
    }
    if (count) {
        printf("\nSpeed-up from %s to %s\n  %-20s %4zu", from, to, "kernels on both", count);
        print_errors(errors, count, "%");
    }
    free(errors);
}
