// What earlier copies and kernels have left in the caches, as ranges of lines.
#pragma once

#include "sim/analytic/survey.h"

typedef struct {
    Range range;
    double density; // the share of its lines that were touched
    bool by_kernel; // a private L2 has only those
    bool dirty;
    uint32_t moment; // those of one kernel share it
} Remnant;

// Zero-initialised it is empty.
typedef struct {
    ARRAY(Remnant) remnants; // newest first, and none overlap
    ARRAY(uint64_t) code;    // the addresses of the kernels that have run
} History;

// All were touched at the same time.
void history_add(History *history, const Config *config, const Remnant *remnants, size_t count);
void history_add_copy(History *history, const Config *config, uint64_t address, uint64_t bytes);

// Returns whether it had run before.
bool history_add_code(History *history, uint64_t address);

// The share of a range that a kernel finds in a cache. `kernel` has all of its ranges, with their
// densities: what it brings in pushes the rest out.
double history_find(const History *history, Range range, const Remnant *kernel, size_t count,
                    double capacity, bool needs_kernel);

typedef struct {
    double clean, dirty;
} Contents;

// The bytes in a cache that `kernel` does not touch.
Contents history_contents(const History *history, const Remnant *kernel, size_t count,
                          double capacity);

void history_free(History *history);
