/* liblanesim: replay a trace on a model of a GPU, and read the results.
 *
 * Build with `pkg-config --cflags --libs lanesim`. One Lanesim is for one thread at a time, and
 * several may run at once. Strings belong to it, and last until its next run. */
#ifndef LANESIM_H
#define LANESIM_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct Lanesim Lanesim;

/* The command's exit statuses. */
typedef enum { LANESIM_OK = 0, LANESIM_SIMULATION_FAILED = 1, LANESIM_BAD_INPUT = 2 } LanesimStatus;

const char *lanesim_version(void);

/* `gpu` is a preset or a file, or NULL for the preset that fits each trace. */
Lanesim *lanesim_new(const char *gpu);
void lanesim_free(Lanesim *simulator);

/* Sets a configuration key, such as "l2.size"; or "clock", "mode", "cache-control", "kernel",
 * "concurrent-kernels", "threads" or "max-cycles", which take what the options of those names do. A
 * value that is refused changes nothing. */
LanesimStatus lanesim_set(Lanesim *simulator, const char *key, const char *value);

/* `trace` is anything that `lanesim run` takes. The results replace the last run's. */
LanesimStatus lanesim_run(Lanesim *simulator, const char *trace);

/* Why the last of those two calls failed, or "". */
const char *lanesim_error(const Lanesim *simulator);

/* The launches that were timed, or after a failure those that finished. */
size_t lanesim_kernel_count(const Lanesim *simulator);

/* For a kernel or a figure that is not there, these give NULL, 0 or NaN. */
const char *lanesim_kernel_name(const Lanesim *simulator, size_t kernel);
const char *lanesim_limiter(const Lanesim *simulator, size_t kernel);
uint64_t lanesim_cycles(const Lanesim *simulator, size_t kernel);
double lanesim_time_ns(const Lanesim *simulator, size_t kernel);
/* By its name in `lanesim help metrics`. */
double lanesim_metric(const Lanesim *simulator, size_t kernel, const char *name);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
