#include "sim/gpu/sampling/forecast.h"

#include "sim/gpu/sampling/tail.h"
#include "sim/mem/dram.h"
#include "sim/rules/occupancy.h"

#include <math.h>
#include <string.h>

enum { LOOKS_PER_DOUBLING = 24 };

// In cycles. A kernel's start has no more effect after it has settled.
enum { SHORTEST_STRETCH = 1500, SETTLING_TIME = 8000, LONG_WAVE = 50000 };

#define TOLERATED_ERROR 0.04
#define ERROR_OF_MIX 0.5 // for each share of the instructions that differs

// A kernel can seem steady while its blocks are still in step, so it runs for one of these at
// least.
#define FEWEST_WAVES 6
#define LEAST_SHARE 0.05
#define FEWEST_CYCLES 20000
#define LATEST_STOP 0.7 // of the work; beyond it too little is saved

// Blocks that share data are followed for this many waves, if DRAM is already this busy.
#define WAVES_TO_PART 4
#define TELLING_DRAM_LOAD 0.3

// As shares of the work so far: where the stretch may begin, and since when forecasts must agree.
#define EARLIEST_START 0.1
#define LATEST_START 0.55
#define AGREEING_SINCE 0.75

static double fraction(double part, double whole) {
    return whole > 0 ? part / whole : 0;
}

void forecast_begin(Forecast *forecast, const Chip *chip, const Preview *preview,
                    const KernelResult *launch, Cycle start) {
    const Launch *shape = &chip->kernel.source->launch;
    *forecast = (Forecast){.preview = preview,
                           .launch = launch,
                           .config = chip->config,
                           .code_count = shape->code.count,
                           .clusters = volume(shape->grid) / volume(shape->cluster),
                           .resident = resident_clusters(chip->config, launch->occupancy.blocks,
                                                         volume(shape->cluster)),
                           .start = start,
                           .origin_time = start + launch_latency_cycles(chip->config)};
}

void forecast_free(Forecast *forecast) {
    ARRAY_FOR_EACH(const Milestone, milestone, &forecast->milestones)
        free(milestone->executed);
    free(forecast->milestones.items);
}

static Milestone *latest(const Forecast *forecast) {
    return &forecast->milestones.items[forecast->milestones.count - 1];
}

// The share of the work since the origin that had been done at a milestone.
static double share_at(const Forecast *forecast, const Milestone *milestone, uint64_t now) {
    return ratio(milestone->work - forecast->origin, now - forecast->origin);
}

static bool has_settled(const Forecast *forecast, const Milestone *milestone) {
    return milestone->time >= forecast->origin_time + SETTLING_TIME;
}

static void add_milestone(Forecast *forecast, const Chip *chip) {
    Milestone now = {.time = chip->sm_time, .executed = NEW_ARRAY(uint64_t, forecast->code_count)};
    now.work = chip_count_executions(chip, now.executed);
    for (size_t i = 0; i < forecast->code_count; i++)
        now.work -= forecast->preview->polls[i] ? now.executed[i] : 0;
    chip_count(chip, &now.counters);
    Milestone *all = forecast->milestones.items;
    size_t outdated = 0;
    while (outdated + 1 < forecast->milestones.count &&
           share_at(forecast, &all[outdated + 1], now.work) <= EARLIEST_START &&
           !has_settled(forecast, &all[outdated + 1]))
        free(all[outdated++].executed);
    forecast->milestones.count -= outdated;
    if (outdated)
        memmove(all, all + outdated, forecast->milestones.count * sizeof *all);
    ARRAY_PUSH(&forecast->milestones, now);
}

// The share of instructions that would have to change for the stretch to be like what is left.
static double difference_in_mix(const Forecast *forecast, const Milestone *from,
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

static double waves_in_all(const Forecast *forecast) {
    return fmax(ratio(forecast->clusters, forecast->resident), 1);
}

static double cycles_in_a_wave(const Forecast *forecast) {
    return forecast->pace * (double)forecast->preview->work / waves_in_all(forecast);
}

// Blocks that start together go through their phases together, so the stretch is a whole number of
// waves. False if none has passed.
static bool measure_waves(Forecast *forecast) {
    const Milestone *to = latest(forecast);
    double wave = (double)forecast->preview->work / waves_in_all(forecast);
    double done = (double)(to->work - forecast->origin);
    double waves = fmax(round((1 - LATEST_START) * done / wave), 1);
    double begin = (double)to->work - waves * wave;
    const Milestone *after = forecast->milestones.items + 1;
    if (after > to || begin < (double)after[-1].work)
        return false;
    while ((double)after->work <= begin)
        after++;
    const Milestone *before = after - 1;
    if (waves * wave > (1 - EARLIEST_START) * done && !has_settled(forecast, before))
        return false;
    double part = (begin - (double)before->work) / (double)(after->work - before->work);
    double time = (double)before->time + part * (double)(after->time - before->time);
    forecast->from = part < 0.5 || after == to ? before : after;
    forecast->pace = ((double)to->time - time) / (waves * wave);
    return true;
}

// Within a wave, the stretch is the one that is most like what is left.
static bool measure_loop(Forecast *forecast) {
    const Milestone *to = latest(forecast);
    double least = INFINITY;
    forecast->from = NULL;
    for (const Milestone *from = forecast->milestones.items;
         from < to && share_at(forecast, from, to->work) < LATEST_START; from++) {
        double difference = share_at(forecast, from, to->work) < EARLIEST_START
                                ? INFINITY
                                : difference_in_mix(forecast, from, forecast->preview->tallies);
        if (difference < least) {
            least = difference;
            forecast->from = from;
        }
    }
    if (forecast->from)
        forecast->pace = ratio(to->time - forecast->from->time, to->work - forecast->from->work);
    return forecast->from;
}

static Load load_in_stretch(const Forecast *forecast, const Chip *chip) {
    const Milestone *from = forecast->from;
    const Milestone *to = latest(forecast);
    KernelResult stretch = *forecast->launch;
    stretch.cycles = to->time - from->time;
    counters_extend(&stretch.counters, &from->counters, &to->counters, 1);
    for (size_t i = 0; i < forecast->code_count; i++)
        count_pipe_time(&stretch.counters, &chip->kernel.program.ops[i],
                        to->executed[i] - from->executed[i]);
    return find_load(&stretch);
}

// Returns the doubt in it, in cycles.
static double add_tail(Forecast *forecast, const Chip *chip, Load load) {
    const Preview *preview = forecast->preview;
    if (preview->pools_work)
        return 0;
    if (!chip->dispatcher.blocks_done)
        forecast->starvation = measure_starvation(chip);
    Tail tail = foretell_tail((Ending){ratio(forecast->clusters, forecast->resident),
                                       (double)forecast->launch->occupancy.blocks, preview->longest,
                                       forecast->starvation, load});
    double wave_cycles = cycles_in_a_wave(forecast);
    forecast->extra += wave_cycles * tail.length;
    return wave_cycles * tail.doubt;
}

// Into the last level. A partition keeps a copy of what passes through it to another.
static uint64_t sectors_brought_in(const Config *config, const Counters *counters) {
    return counters->dram_sectors_read + counters->l2_misses[ACCESS_STORE] +
           (config->llc_size ? 0 : counters->l2_far_sectors);
}

// The same, or more if what is written uses up the L2's room for dirty lines sooner.
static uint64_t room_used(const Config *config, const Counters *counters) {
    uint64_t dirty_ways = min_u64(config->l2_dirty_ways, config->l2_ways);
    return max_u64(sectors_brought_in(config, counters),
                   config->llc_size ? 0
                                    : counters->l2_sectors_dirtied * config->l2_ways / dirty_ways);
}

static uint64_t sectors_in_caches(const Config *config) {
    return max_u64(config->l2_size, config->llc_size) / SECTOR_BYTES;
}

static double sectors_by_the_end(const Forecast *forecast) {
    const Milestone *to = latest(forecast);
    return (double)room_used(forecast->config, &to->counters) *
           ratio(forecast->preview->work, to->work);
}

// The share of DRAM's bandwidth that these would take if they were moved during the stretch.
static double dram_load(const Forecast *forecast, double sectors) {
    const Config *config = forecast->config;
    double seconds =
        (double)(latest(forecast)->time - forecast->from->time) / (double)config->core_clock;
    return sectors * SECTOR_BYTES / (seconds * (double)config->dram_bandwidth);
}

// Until the caches have filled, what is written stays there, and what earlier work left there is
// still found. That matters if DRAM would be busy without either.
static double doubt_of_caches(const Forecast *forecast) {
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
static double doubt_of_backlog(const Forecast *forecast) {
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

// Measuring again must be cheap, and the kernel must go on to fill them several times.
static bool may_fill_caches(const Forecast *forecast) {
    const Config *config = forecast->config;
    return (config->llc_size || !config->l2_private) &&
           (waves_in_all(forecast) < 2 || cycles_in_a_wave(forecast) <= LONG_WAVE) &&
           ratio(latest(forecast)->work, forecast->preview->work) < LATEST_STOP / 2 &&
           sectors_by_the_end(forecast) > 2 * (double)sectors_in_caches(config);
}

// Brings on at once the state that the caches would reach, and starts to measure again.
static void fill_caches(Forecast *forecast, Chip *chip) {
    const Config *config = forecast->config;
    const Milestone *from = forecast->from;
    Milestone now = *latest(forecast);
    uint64_t so_far = room_used(config, &now.counters);
    uint64_t used = so_far - room_used(config, &from->counters);
    uint64_t brought =
        sectors_brought_in(config, &now.counters) - sectors_brought_in(config, &from->counters);
    uint64_t written = now.counters.l2_sectors_dirtied - from->counters.l2_sectors_dirtied;
    // A last-level cache that writes to DRAM is full already, and only the L2 was not.
    bool llc_was_full = config->llc_size && now.counters.dram_sectors_written;
    uint64_t room = llc_was_full ? config->l2_size / SECTOR_BYTES : sectors_in_caches(config);
    memory_crowd(&chip->memory, ratio(written, brought));
    forecast->cold_pace = forecast->pace;
    forecast->cold_work =
        fmin((double)(room - min_u64(so_far, room)) * ratio(now.work - from->work, used),
             (double)(forecast->preview->work - now.work));
    forecast->origin = now.work;
    forecast->origin_time = now.time;
    while (--forecast->milestones.count)
        free(latest(forecast)->executed);
    now.end = 0;
    ARRAY_PUSH(&forecast->milestones, now);
}

static uint64_t global_sectors(const Counters *counters) {
    uint64_t sectors = (counters->bulk_bytes_read + counters->bulk_bytes_written) / SECTOR_BYTES;
    for (AccessKind kind = 0; kind < ACCESS_KIND_COUNT; kind++)
        sectors += counters->global[kind].sectors;
    return sectors;
}

// Later blocks may run the same instructions on addresses that are further apart.
static double difference_in_sectors(const Forecast *forecast) {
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
static double doubt_of_reuse(const Forecast *forecast) {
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
static double doubt_of_cold_code(const Forecast *forecast) {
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
static double drift(const Forecast *forecast, bool by_waves) {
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
static double doubt_of_later_waves(const Forecast *forecast) {
    const Milestone *to = latest(forecast);
    double running = (double)(to->time - forecast->start - launch_latency_cycles(forecast->config));
    double expected = forecast->cold_pace * (double)forecast->origin +
                      forecast->pace * (double)(to->work - forecast->origin);
    double waves_seen = ceil(ratio(to->work, forecast->preview->work) * waves_in_all(forecast));
    return (2 * waves_in_all(forecast) / fmax(waves_seen, 1) - 1) * fabs(running - expected);
}

// Foretells the end from the stretch, and returns the doubt in it apart from that of the caches.
static double foretell_end(Forecast *forecast, const Chip *chip, bool by_waves) {
    const Preview *preview = forecast->preview;
    Milestone *now = latest(forecast);
    double left = forecast->pace * (double)(preview->work - now->work);
    Load load = load_in_stretch(forecast, chip);
    forecast->extra = (forecast->cold_pace - forecast->pace) * forecast->cold_work;
    double doubts[] = {
        fabs(forecast->extra) / 5,
        add_tail(forecast, chip, load),
        left * ERROR_OF_MIX * difference_in_mix(forecast, forecast->from, preview->tallies),
        left * difference_in_sectors(forecast),
        left * preview->error,
        left * doubt_of_backlog(forecast),
        left * doubt_of_cold_code(forecast),
        left * (1 - load.own * load.own) * doubt_of_reuse(forecast),
        by_waves ? 0 : doubt_of_later_waves(forecast),
    };
    now->end = (double)(now->time - forecast->start) + left + forecast->extra;
    double doubt = drift(forecast, by_waves);
    for (size_t i = 0; i < COUNT_OF(doubts); i++)
        doubt = hypot(doubt, doubts[i]);
    return doubt / now->end;
}

static bool has_run_long_enough(const Forecast *forecast) {
    const Milestone *now = latest(forecast);
    double share = ratio(now->work, forecast->preview->work);
    return now->time - forecast->from->time >= SHORTEST_STRETCH &&
           (share >= LEAST_SHARE || share * waves_in_all(forecast) >= FEWEST_WAVES ||
            now->time - forecast->start >= FEWEST_CYCLES);
}

// The first wave's blocks start together, and so read what they share at the same time. Later ones
// may drift until the L2 no longer keeps it from one to the next.
static bool may_yet_drift_apart(const Forecast *forecast) {
    const Counters *from = &forecast->from->counters;
    const Milestone *to = latest(forecast);
    uint64_t asked = to->counters.l2_sectors[ACCESS_LOAD] - from->l2_sectors[ACCESS_LOAD];
    uint64_t read = to->counters.dram_sectors_read - from->dram_sectors_read;
    double waves = ratio(to->work, forecast->preview->work) * waves_in_all(forecast);
    return waves < WAVES_TO_PART && cycles_in_a_wave(forecast) > LONG_WAVE &&
           forecast->preview->span > sectors_in_caches(forecast->config) && asked > 2 * read &&
           dram_load(forecast, (double)read) > TELLING_DRAM_LOAD;
}

bool forecast_is_sure(Forecast *forecast, Chip *chip) {
    const Config *config = forecast->config;
    if (chip->sm_time < forecast->next_look)
        return false;
    add_milestone(forecast, chip);
    const Milestone *now = latest(forecast);
    double share = ratio(now->work, forecast->preview->work);
    // Once the caches have been filled, running to the end would not give the true time.
    bool gives_up = share >= 1 || (share > LATEST_STOP && !forecast->origin);
    Cycle running = now->time - min_u64(forecast->start + launch_latency_cycles(config), now->time);
    forecast->next_look = gives_up ? NEVER : now->time + 1 + running / LOOKS_PER_DOUBLING;
    bool by_waves = !gives_up && measure_waves(forecast);
    if (gives_up || (!by_waves && !measure_loop(forecast)))
        return false;
    double doubt = foretell_end(forecast, chip, by_waves);
    double of_caches = (1 - share) * doubt_of_caches(forecast);
    forecast->error = hypot(doubt, of_caches);
    if (of_caches > TOLERATED_ERROR / 2 && doubt <= 2 * TOLERATED_ERROR &&
        may_fill_caches(forecast)) {
        fill_caches(forecast, chip);
        return false;
    }
    bool is_steady =
        forecast->error <= TOLERATED_ERROR && !(by_waves && may_yet_drift_apart(forecast));
    return (is_steady || share > LATEST_STOP) && has_run_long_enough(forecast);
}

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
    double surprise = fabs(ratio(total, forecast->preview->work) - 1);
    const Config *config = forecast->config;
    left = fmax(left + forecast->extra, 0);
    if (config->l2_private)
        left += add_write_backs(forecast, left, counters);
    return (Outcome){
        .end = (Cycle)llround((double)to->time + left) + config->launch_block_latency,
        .error = fmax(hypot(forecast->error, surprise), difference_in_mix(forecast, from, totals)),
        .fills_caches = sectors_by_the_end(forecast) > 2 * (double)sectors_in_caches(config),
        .fills_l2 = config->l2_private &&
                    sectors_into_l2(config, counters) > config->l2_size / SECTOR_BYTES,
        .fills_llc = outgrows_llc(forecast, counters),
        .dirty_share = dirty_share(config, counters)};
}
