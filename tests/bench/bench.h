// What the parts of the benchmark share.
#pragma once

#include "sim/base/bits.h"
#include "sim/base/files.h"
#include "tests/support/process.h"

#include <jansson.h>
#include <math.h>
#include <stdbool.h>

typedef struct {
    const char *lanesim, *shared;
    const char *accelsim, *release, *programs; // each may be NULL
    char *folder;                              // for a part's files, which go when it ends
    char *json;                                // in it
} Bench;

typedef struct {
    double seconds, mebibytes, wall_seconds;
} Cost;

static const Cost unmeasured = {INFINITY, 0, INFINITY};

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

_Noreturn void give_up(const char *what, const char *why);

// Keeps the least times and the most memory. `success` must be in the output, if it is given.
void measure(Cost *cost, const char *const *words, const char *folder, const char *success);
void print_cost(const char *what, Cost cost);

// Over the kernels of a JSON result.
double total_in_results(const char *path, const char *field);

// Prints a ratio beside its target, and returns `met`.
bool verdict(const char *what, double value, const char *target, bool met);

FILE *create_in(const char *folder, const char *name);
// Paths in the part's folder, newly allocated. A program's is NULL, with a message, without nvcc.
char *compile_cuda(const Bench *bench, const char *target, const char *source);
char *convert_capture(const Bench *bench, const char *name);
// The folder of an NVBit capture, newly allocated; or NULL, with a message.
char *find_capture(const Bench *bench, const char *name);

// The four workloads of kernels.cu, built for each vendor.
enum { WORKLOADS = 4, VENDORS = 2 };
extern const char *const workloads[WORKLOADS];

typedef struct {
    const char *gpu;
    char *program;
} Contender;

// False, with a message and nothing to free, if a compiler is missing.
bool compile_workloads(const Bench *bench, Contender *contenders);

// A kernel under `--sample`, against full detail.
typedef struct {
    double error, estimate, share; // in percent
    double gain;
} Comparison;

typedef ARRAY(Comparison) Comparisons;

void print_comparison_heading(void);
// Reads the sampled result from the bench's JSON file, and prints it.
void add_comparison(Comparisons *all, const Bench *bench, const char *name, double full_cycles,
                    double gain);
// Also frees them.
bool judge_comparisons(Comparisons *all);

// The parts. Each returns whether its ratios meet their targets.
bool against_accelsim(const Bench *bench);
bool growth(const Bench *bench);
bool policy_speeds(const Bench *bench);
bool execution_rates(const Bench *bench);
bool checking_costs(const Bench *bench);
bool launch_rate(const Bench *bench);
bool thread_gains(const Bench *bench);
bool sampling_gains(const Bench *bench);
bool language_model(const Bench *bench);
bool outside_programs(const Bench *bench);
bool against_release(const Bench *bench);
bool analytical_gains(const Bench *bench);
bool large_gemms(const Bench *bench);
bool trace_sizes(const Bench *bench);
bool long_replay(const Bench *bench);
bool sweep_speed(const Bench *bench);
