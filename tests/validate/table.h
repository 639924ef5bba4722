// A table of measured kernels and programs, and what the simulator made of each row.
#pragma once

#include "sim/base/error.h"

typedef enum { MEASURE_NANOSECONDS, MEASURE_CYCLES, MEASURE_PRINTED } Measure;

typedef enum {
#define COUNTER(id, column, metric) SCORED_##id,
#include "tests/validate/counters.def"
#undef COUNTER
    SCORED_COUNT
} ScoredCounter;

typedef struct {
    const char *column, *metric;
} CounterNames;

extern const CounterNames scored_counters[SCORED_COUNT];

typedef struct {
    double measured, simulated; // NAN if unknown
} CounterPair;

typedef struct {
    char *program, *gpu, *args, *clock, *options; // rows that agree in these share a run
    char *name;
    char *selector; // the mangled name, or the pattern of a printed figure
    Measure measure;
    double measured;
    double unit_ns;   // the time that one of `measured` stands for; 0 if that is unknown
    double registers; // 0 if unknown
    bool held_out;

    double simulated, simulated_registers;
    double analytic, roofline; // of a kernel, in the unit of `measured`; 0 in cycle mode
    char *failure;             // NULL once it is scored
    CounterPair counters[SCORED_COUNT];
    bool sampled, rest_skipped, overruns_allowed;
} Row;

typedef ARRAY(Row) Table;

// Keeps the rows whose GPU/PROGRAM contains `only`. Free the table even if this fails.
bool table_read(Table *table, const char *path, const char *only, Error *error);
void table_free(Table *table);

static inline double percent_error(const Row *row) {
    return 100 * (row->simulated / row->measured - 1);
}

void table_print_scores(const Table *table, const char *gpu, bool verbose);
// The errors of the speed-up from one GPU to the other, if some kernel was scored on both.
void table_print_speedups(const Table *table, const char *from, const char *to);

// errors.csv, and GPU.svg.
bool table_write_errors(const Table *table, const char *folder, Error *error);
bool table_write_plot(const Table *table, const char *gpu, const char *folder, Error *error);
