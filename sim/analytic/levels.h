// The levels of memory past the L1 as latencies and rates. All times are core cycles, and a rate's
// are those for which the whole of a level is busy.
#pragma once

#include "sim/config/config.h"

// What each level adds to a round trip that reaches it, on average and with no queues.
typedef struct {
    double l2, llc, dram, host;
} Latencies;

Latencies latencies_of(const Config *config);

// What the slowest of so many lines, asked for together, takes from DRAM beyond that:
// some have their home in another partition, and some meet a refresh.
double straggler_cycles(const Config *config, double lines);

// How long the slowest part of `bytes` waits, if channels are writing for this share of the time.
double write_batch_wait(const Config *config, double bytes, double writing);

static inline double in_cycles(Tick ticks) {
    return (double)ticks / TICKS_PER_CYCLE;
}

double cycles_to_move(const Config *config, double bytes, uint64_t bandwidth);
double in_nanoseconds(const Config *config, double cycles);

// What every launch costs.
double launch_cycles_of(const Config *config);

// Of the requests that reach a partition, those whose line has its home in another.
double far_share(const Config *config);

double l2_read_cycles(const Config *config, double lines, double sectors);
double l2_write_cycles(const Config *config, double lines, double sectors);

// Of `reads`, those that take a slice's time, if only `distinct` differ at any moment.
double l2_reads_served(const Config *config, double reads, double distinct);

// For the last-level cache, which must exist.
double llc_cycles(const Config *config, double read_bytes, double written_bytes,
                  double missed_bytes);
double dram_cycles(const Config *config, double read_bytes, double written_bytes);

// What DRAM loses besides, if only `run_bytes` are read from each row that it opens.
double row_gap_cycles(const Config *config, double read_bytes, double run_bytes);

// For a kernel's reads of pinned memory, in whole lines.
double host_read_cycles(const Config *config, double bytes);

// What code or a constant that no SM has asked for takes, once it has missed in the SM.
double first_fetch_cycles(const Config *config);

// For bytes that go all the way: the longer of those two.
double memory_cycles(const Config *config, double read_bytes, double written_bytes);

// The share of re-reads that miss, when this much has been touched since. Sets fill unevenly, so it
// is a ramp and not a step.
double miss_share(double bytes_between, double capacity);
