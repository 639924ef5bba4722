// From a forecast to the counts of the whole kernel.
#include "sim/mem/dram.h"
#include "sim/system/sampling/stretch.h"

// Nine in ten of a normal distribution are within this many standard deviations.
#define DEVIATIONS 1.645
// What no stretch shows, such as warps that slowly fall out of step. It is fitted to the errors of
// the kernels in docs/performance.md.
#define UNSEEN_ERROR 0.045

static uint64_t scaled(uint64_t count, double factor) {
    return (uint64_t)llround((double)count * factor);
}

// Each instruction's stalls grow with its executions, and then all are made to fill the warps'
// time.
static void extend_instructions(size_t count, const Tally *totals, Counters *counters,
                                InstructionCounters *instructions) {
    double stalled = 0;
    double issuing = 0;
    for (size_t i = 0; i < count; i++) {
        const InstructionCounters *counted = &instructions[i];
        stalled += (double)(warp_cycles_of(counted) - counted->stalls[STALL_SELECTED]) *
                   ratio(totals[i].executed, counted->executed);
        issuing += (double)totals[i].executed;
    }
    double stretch = fraction(fmax((double)counters->warp_cycles - issuing, 0), stalled);
    counters->warp_cycles = 0;
    for (size_t i = 0; i < count; i++) {
        InstructionCounters *counted = &instructions[i];
        double growth = ratio(totals[i].executed, counted->executed);
        for (Stall stall = 0; stall < STALL_COUNT; stall++)
            counted->stalls[stall] = scaled(counted->stalls[stall], growth * stretch);
        counted->stalls[STALL_SELECTED] = counted->executed = totals[i].executed;
        counted->active_lanes = totals[i].active_lanes;
        counted->enabled_lanes = totals[i].enabled_lanes;
        counted->sectors = scaled(counted->sectors, growth);
        counted->passes = scaled(counted->passes, growth);
        counted->splits = scaled(counted->splits, growth);
        counted->lost_lane_cycles = scaled(counted->lost_lane_cycles, growth);
        counted->lost_lane_slots = scaled(counted->lost_lane_slots, growth);
        counters->warp_cycles += warp_cycles_of(counted);
    }
}

static uint64_t sectors_into_l2(const Config *config, const Counters *counters) {
    return (config->llc_size ? counters->llc_sectors_read : counters->dram_sectors_read) +
           counters->l2_misses[ACCESS_STORE];
}

static double dirty_share(const Config *config, const Counters *counters) {
    uint64_t dirtied = counters->l2_sectors_dirtied;
    return ratio(dirtied, max_u64(sectors_into_l2(config, counters), dirtied));
}

// Private L2s write back within a kernel all that it writes, but the stretch may have come before
// they had to. What they can hold goes after the last block, and the rest beside the kernel's
// reads once they are full. Adds that to `whole`, the extended counts, and returns the cycles that
// it adds to `left`.
static double add_write_backs(const Forecast *forecast, double left, Counters *whole) {
    const Config *config = forecast->config;
    const Counters *so_far = &latest(forecast)->counters;
    Resource level = config->llc_size ? RESOURCE_LLC : RESOURCE_DRAM;
    uint64_t *written =
        config->llc_size ? &whole->llc_sectors_written : &whole->dram_sectors_written;
    uint64_t owed = whole->l2_sectors_dirtied - min_u64(*written, whole->l2_sectors_dirtied);
    Tick each = channel_ticks_per_sector(config, config->llc_size ? config->llc_bandwidth
                                                                  : config->dram_bandwidth);
    uint64_t room = config->l2_size / SECTOR_BYTES;
    uint64_t brought = sectors_into_l2(config, so_far);
    double share_until_full =
        fmin(ratio(room - min_u64(brought, room), sectors_into_l2(config, whole) - brought), 1);
    Tick capacity = ticks_of(config->dram_channels); // in a cycle
    double idle = left - ratio(whole->busy[level] - so_far->busy[level], capacity);
    double held = fmin((double)owed, dirty_share(config, whole) * (double)room);
    *written += owed;
    whole->busy[level] += owed * each;
    return fmax(held * ratio(each, capacity),
                ratio(owed * each, capacity) - (1 - share_until_full) * fmax(idle, 0));
}

// What earlier work left in a last-level cache hides how much a stretch brings in, so this goes by
// the addresses that the preview saw.
static bool outgrows_llc(const Forecast *forecast, const Counters *whole) {
    const Config *config = forecast->config;
    return config->llc_size && min_u64(forecast->preview->span, whole->llc_sectors_read) +
                                       whole->l2_misses[ACCESS_STORE] >
                                   config->llc_size / SECTOR_BYTES;
}

Outcome forecast_complete(const Forecast *forecast, const Tally *totals, Counters *counters,
                          InstructionCounters *instructions) {
    const Milestone *from = forecast->from;
    const Milestone *to = latest(forecast);
    uint64_t total = preview_work_in(forecast->preview, totals, forecast->code_count);
    double left = forecast->pace * (double)(total - min_u64(to->work, total));
    *counters = to->counters;
    counters_extend(counters, &from->counters, &to->counters,
                    left / (double)(to->time - from->time));

    extend_instructions(forecast->code_count, totals, counters, instructions);
    // Work that the preview did not foresee may go at another pace.
    double surprise = fmax(fabs(ratio(total, forecast->preview->work) - 1),
                           difference_in_mix(forecast, from, totals) -
                               difference_in_mix(forecast, from, forecast->preview->tallies));
    const Config *config = forecast->config;
    left = fmax(left + forecast->extra, 0);
    if (config->l2_private)
        left += add_write_backs(forecast, left, counters);
    return (Outcome){
        .end = (Cycle)llround((double)to->time + left) + config->launch_block_latency,
        .error = DEVIATIONS * hypot(hypot(forecast->error, UNSEEN_ERROR),
                                    hypot(surprise, forecast->error_of_filling / to->end)),
        .fills_caches = sectors_by_the_end(forecast) > 2 * (double)sectors_in_caches(config),
        .fills_l2 = config->l2_private &&
                    sectors_into_l2(config, counters) > config->l2_size / SECTOR_BYTES,
        .fills_llc = outgrows_llc(forecast, counters),
        .dirty_share = dirty_share(config, counters)};
}
