#include "sim/stats/metrics.h"

#include "sim/base/sectors.h"
#include "sim/stats/limiter.h"

#include <assert.h>
#include <math.h>
#include <string.h>

enum { COUNTED = false, TIMED = true };

const MetricInfo metrics[METRIC_COUNT] = {
#define METRIC(name, unit, needs, formula, meaning) {name, unit, meaning, needs},
#include "sim/stats/metrics.def"
#undef METRIC
#define STALL(id, name, meaning)                                                                   \
    {"smsp__average_warps_issue_stalled_" name "_per_issue_active.ratio", "cycles",                \
     "Warp-cycles for each issue: " meaning, TIMED},
#include "sim/stats/stalls.def"
#undef STALL
};

static uint64_t grid_size(const KernelResult *result) {
    return (uint64_t)result->grid[0] * result->grid[1] * result->grid[2];
}

static double busiest_in_sm(const KernelResult *result) {
    double busiest = 0;
    for (Resource resource = RESOURCE_ISSUE; resource <= RESOURCE_LSU; resource++)
        busiest = fmax(busiest, percent_of_elapsed(result, resource));
    return busiest;
}

static double busiest_of_l1_and_shared(const KernelResult *result) {
    double l1 = percent_of_elapsed(result, RESOURCE_L1);
    double shared = percent_of_elapsed(result, RESOURCE_SHARED);
    return result->shared_has_own_pipe ? fmax(l1, shared) : l1 + shared;
}

// A metric of something that the GPU lacks is left out.
static double only_if(bool present, double value) {
    return present ? value : NAN;
}

static CachedAccessCounters l1_totals(const Counters *counters) {
    CachedAccessCounters total = {0};
    for (AccessKind kind = 0; kind < ACCESS_KIND_COUNT; kind++) {
        total.sectors += counters->global[kind].sectors + counters->local[kind].sectors;
        total.sector_hits += counters->global[kind].sector_hits + counters->local[kind].sector_hits;
    }
    return total;
}

static SharedAccessCounters shared_totals(const Counters *counters) {
    SharedAccessCounters total = {0};
    for (AccessKind kind = 0; kind < ACCESS_KIND_COUNT; kind++) {
        total.passes += counters->shared[kind].passes;
        total.conflicts += counters->shared[kind].conflicts;
    }
    return total;
}

static uint64_t sum_of(const uint64_t by_kind[ACCESS_KIND_COUNT]) {
    uint64_t sum = 0;
    for (AccessKind kind = 0; kind < ACCESS_KIND_COUNT; kind++)
        sum += by_kind[kind];
    return sum;
}

// On A100, Nsight Compute's counters show each written sector reaching the other partition too,
// wherever its home is.
static uint64_t l2_lookups(const KernelResult *result, AccessKind kind) {
    const Counters *counters = &result->counters;
    bool is_mirrored = kind == ACCESS_STORE && result->mirrors_writes;
    return counters->l2_sectors[kind] * (1 + is_mirrored) + counters->l2_far_by_kind[kind];
}

static uint64_t l2_lookup_misses(const Counters *counters, AccessKind kind) {
    return kind == ACCESS_STORE ? 0 : counters->l2_misses[kind] + counters->l2_far_by_kind[kind];
}

static uint64_t all_l2_lookups(const KernelResult *result) {
    uint64_t sum = 0;
    for (AccessKind kind = 0; kind < ACCESS_KIND_COUNT; kind++)
        sum += l2_lookups(result, kind);
    return sum;
}

static uint64_t all_l2_lookup_misses(const Counters *counters) {
    uint64_t sum = 0;
    for (AccessKind kind = 0; kind < ACCESS_KIND_COUNT; kind++)
        sum += l2_lookup_misses(counters, kind);
    return sum;
}

static uint64_t blocks_in_carveout(const Occupancy *occupancy) {
    return occupancy->shared_allocated ? occupancy->shared_carveout / occupancy->shared_allocated
                                       : occupancy->allowed_by[LIMIT_SHARED];
}

static uint64_t dram_bytes(const Counters *counters) {
    return (counters->dram_sectors_read + counters->dram_sectors_written) * SECTOR_BYTES;
}

static uint64_t count_loads(const Counters *counters) {
    uint64_t loads = 0;
    for (size_t i = 0; i < LATENCY_BUCKETS; i++)
        loads += counters->loads_by_latency[i];
    return loads;
}

// A kernel may use what the one before it prefetched.
static double prefetch_accuracy(const CacheCounters *cache) {
    return only_if(cache->prefetched, fmin(percent(cache->useful, cache->prefetched), 100));
}

static double prefetch_timeliness(const CacheCounters *cache) {
    return only_if(cache->useful, 100 - percent(cache->useful_late, cache->useful));
}

void compute_metrics(const KernelResult *r, MetricValues *values) {
    const Counters *c = &r->counters;
    double *next = values->values;
#define METRIC(name, unit, needs, formula, meaning) *next++ = (double)(formula);
#include "sim/stats/metrics.def"
#undef METRIC
    for (Stall stall = 0; stall < STALL_COUNT; stall++)
        *next++ = ratio(c->total.stalls[stall], c->total.stalls[STALL_SELECTED]);
    for (size_t i = 0; i < METRIC_COUNT; i++) {
        if (metrics[i].needs_timing && !r->timed)
            values->values[i] = NAN;
    }
}

double metric_named(const MetricValues *values, const char *name) {
    for (size_t i = 0; i < METRIC_COUNT; i++) {
        if (strcmp(metrics[i].name, name) == 0)
            return values->values[i];
    }
    assert(false && "no such metric");
    return NAN;
}
