#include "sim/system/sampling/uncertainty.h"

#include "sim/mem/dram.h"
#include "sim/system/sampling/stretch.h"

// Forecasts must agree since this share of the work so far.
#define AGREEING_SINCE 0.75

// Until the caches have filled, what is written stays there, and what earlier work left there is
// still found. That matters if DRAM would be busy without either.
double uncertainty_of_caches(const Forecast *forecast) {
    const Config *config = forecast->config;
    const Counters *from = &forecast->from->counters;
    const Counters *to = &latest(forecast)->counters;
    uint64_t room = sectors_in_caches(config);
    if (forecast->origin || room_used(config, from) >= room ||
        sectors_by_the_end(forecast) < (double)room / 2)
        return 0;
    double moved = (double)(to->dram_sectors_read + to->dram_sectors_written -
                            from->dram_sectors_read - from->dram_sectors_written);
    double to_move = (double)(to->dram_sectors_read + to->l2_sectors[ACCESS_STORE] -
                              from->dram_sectors_read - from->l2_sectors[ACCESS_STORE]);
    return fmax(dram_load(forecast, to_move) - 0.4, 0) * fmax(1 - fraction(moved, to_move), 0);
}

// Once they are full, every line that is dirtied sends one to DRAM. While DRAM falls behind that,
// the queues before it are still filling, and the SMs have yet to be held back.
double uncertainty_of_backlog(const Forecast *forecast) {
    const Config *config = forecast->config;
    const Counters *from = &forecast->from->counters;
    const Counters *to = &latest(forecast)->counters;
    if (config->l2_private ||
        (!forecast->origin && room_used(config, from) < sectors_in_caches(config)))
        return 0;
    double read = (double)(to->dram_sectors_read - from->dram_sectors_read);
    double moved = read + (double)(to->dram_sectors_written - from->dram_sectors_written);
    double to_move = read + (double)(to->l2_sectors_dirtied - from->l2_sectors_dirtied);
    return 4 * fmax(dram_load(forecast, to_move) - 0.6, 0) * fmax(1 - fraction(moved, to_move), 0);
}

static uint64_t global_sectors(const Counters *counters) {
    uint64_t sectors = (counters->bulk_bytes_read + counters->bulk_bytes_written) / SECTOR_BYTES;
    for (AccessKind kind = 0; kind < ACCESS_KIND_COUNT; kind++)
        sectors += counters->global[kind].sectors;
    return sectors;
}

// Later blocks may run the same instructions on addresses that are further apart.
double difference_in_sectors(const Forecast *forecast) {
    const Preview *preview = forecast->preview;
    const Milestone *from = forecast->from;
    const Milestone *to = latest(forecast);
    double seen = ratio(global_sectors(&to->counters) - global_sectors(&from->counters),
                        to->work - from->work);
    double left = fraction((double)preview->global_sectors - (double)global_sectors(&to->counters),
                           (double)(preview->work - to->work));
    // An L1 takes about as long over four sectors as its SM over four instructions.
    return fabs(left - seen) / fmax(fmax(left, seen), 1);
}

// Data that fits the caches is read from DRAM only once. If the stretch reads faster than that
// allows, later loads will be quicker than its own.
double uncertainty_of_reuse(const Forecast *forecast) {
    enum { COST_OF_A_MISS = 10 }; // in hits of the L1
    const Preview *preview = forecast->preview;
    const Counters *from = &forecast->from->counters;
    const Milestone *to = latest(forecast);
    uint64_t read = to->counters.dram_sectors_read - from->dram_sectors_read;
    double to_read =
        (double)read * ratio(preview->work - to->work, to->work - forecast->from->work);
    double unread =
        (double)(preview->span - min_u64(to->counters.dram_sectors_read, preview->span));
    if (preview->span > sectors_in_caches(forecast->config) || to_read <= unread)
        return 0;
    double misses = ratio(read, global_sectors(&to->counters) - global_sectors(from));
    return (1 - unread / to_read) * fmin(COST_OF_A_MISS * misses, 1) / 2;
}

// The share of the stretch that may have gone on fetching code for the first time.
double uncertainty_of_cold_code(const Forecast *forecast) {
    enum { INSTRUCTIONS_IN_A_LINE = 8 };
    const Config *config = forecast->config;
    const Milestone *from = forecast->from;
    const Milestone *to = latest(forecast);
    uint64_t fresh = 0;
    for (size_t i = 0; i < forecast->code_count; i++)
        fresh += to->executed[i] && !from->executed[i];
    return ratio(fresh * config->icache_cold_latency, INSTRUCTIONS_IN_A_LINE *
                                                          (1 + config->icache_prefetch_lines) *
                                                          (to->time - from->time));
}

// How far the recent forecasts are from this one, in cycles.
double drift(const Forecast *forecast, bool by_waves) {
    const Milestone *to = latest(forecast);
    // One wave is then evidence enough.
    bool has_long_wave = by_waves && cycles_in_a_wave(forecast) > LONG_WAVE;
    double most = 0;
    for (const Milestone *earlier = to; earlier > forecast->milestones.items;) {
        earlier--;
        most = fmax(most, fabs(earlier->end - to->end));
        if (share_at(forecast, earlier, to->work) < AGREEING_SINCE ||
            (has_long_wave && earlier->time + SETTLING_TIME / 2 < to->time))
            return most;
    }
    return to->end;
}

// Every later wave may lose as much time in starting, and again in ending, as the first has.
double uncertainty_of_later_waves(const Forecast *forecast) {
    const Milestone *to = latest(forecast);
    double running = (double)(to->time - forecast->start - launch_latency_cycles(forecast->config));
    double expected = forecast->cold_pace * (double)forecast->origin +
                      forecast->pace * (double)(to->work - forecast->origin);
    double waves_seen = ceil(ratio(to->work, forecast->preview->work) * waves_in_all(forecast));
    return (2 * waves_in_all(forecast) / fmax(waves_seen, 1) - 1) * fabs(running - expected);
}
