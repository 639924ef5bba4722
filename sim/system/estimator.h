// The analytical model, following a stream of commands.
#pragma once

#include "sim/analytic/estimate.h"
#include "sim/base/name_table.h"
#include "sim/mem/page_table.h"

// Zero-initialised, with `config` set, it is ready.
typedef struct {
    const Config *config;
    PageTable *pages;
    History history;
    NameTable inseparable; // kernels whose blocks could not be dry-run
    Surveyor *surveyor;
    Source *source, *watched;
} Estimator;

// Surveys a launch. Returns NULL; or, if that takes running it, the source to run to its end.
Source *estimator_begin(Estimator *estimator, Source *source, Occupancy occupancy);

// Must follow that. Unless the source has failed, adds the estimate to the result, and with
// `counts` the survey's counts too.
void estimator_end(Estimator *estimator, KernelResult *result, bool counts);

// For a launch that is not timed, before it runs.
void estimator_pass(Estimator *estimator, Source *source, Occupancy occupancy);

void estimator_free(Estimator *estimator);

static inline void add_movement(Migration *migration, Movement movement) {
    migration->faults += (double)movement.pages_in;
    migration->evictions += (double)movement.pages_out;
    migration->bytes_in += (double)movement.in;
    migration->bytes_out += (double)movement.out;
}
