// Measures of a forecast's stretch, which all its parts use.
#pragma once

#include "sim/system/sampling/forecast.h"

#include <math.h>

// In cycles. A kernel's start has no more effect after it has settled.
enum { SHORTEST_STRETCH = 1500, SETTLING_TIME = 8000, LONG_WAVE = 50000 };

static inline double fraction(double part, double whole) {
    return whole > 0 ? part / whole : 0;
}

static inline Milestone *latest(const Forecast *forecast) {
    return &forecast->milestones.items[forecast->milestones.count - 1];
}

// The share of the work since the origin that had been done at a milestone.
static inline double share_at(const Forecast *forecast, const Milestone *milestone, uint64_t now) {
    return ratio(milestone->work - forecast->origin, now - forecast->origin);
}

// The share of instructions that would have to change for the stretch to be like what is left.
static inline double difference_in_mix(const Forecast *forecast, const Milestone *from,
                                       const Tally *totals) {
    const Milestone *to = latest(forecast);
    const bool *polls = forecast->preview->polls;
    double left = 0;
    for (size_t i = 0; i < forecast->code_count; i++) {
        if (!polls[i])
            left += (double)(totals[i].executed - min_u64(to->executed[i], totals[i].executed));
    }
    double each_left = fraction(1, left);
    double each_done = fraction(1, (double)(to->work - from->work));
    double sum = 0;
    for (size_t i = 0; i < forecast->code_count; i++) {
        if (!polls[i])
            sum += fabs(each_left * ((double)totals[i].executed - (double)to->executed[i]) -
                        each_done * (double)(to->executed[i] - from->executed[i]));
    }
    return sum / 2;
}

static inline double waves_in_all(const Forecast *forecast) {
    return fmax(ratio(forecast->clusters, forecast->resident), 1);
}

static inline double waves_done(const Forecast *forecast) {
    return ratio(latest(forecast)->work, forecast->preview->work) * waves_in_all(forecast);
}

static inline double cycles_in_a_wave(const Forecast *forecast) {
    return forecast->pace * (double)forecast->preview->work / waves_in_all(forecast);
}

// Into the last level. A partition keeps a copy of what passes through it to another.
static inline uint64_t sectors_brought_in(const Config *config, const Counters *counters) {
    return counters->dram_sectors_read + counters->l2_misses[ACCESS_STORE] +
           (config->llc_size ? 0 : counters->l2_far_sectors);
}

// The same, or more if what is written uses up the L2's room for dirty lines sooner.
static inline uint64_t room_used(const Config *config, const Counters *counters) {
    uint64_t dirty_ways = min_u64(config->l2_dirty_ways, config->l2_ways);
    return max_u64(sectors_brought_in(config, counters),
                   config->llc_size ? 0
                                    : counters->l2_sectors_dirtied * config->l2_ways / dirty_ways);
}

static inline uint64_t sectors_in_caches(const Config *config) {
    return max_u64(config->l2_size, config->llc_size) / SECTOR_BYTES;
}

static inline double sectors_by_the_end(const Forecast *forecast) {
    const Milestone *to = latest(forecast);
    return (double)room_used(forecast->config, &to->counters) *
           ratio(forecast->preview->work, to->work);
}
