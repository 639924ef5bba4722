#include "sim/gpu/sampling/forecast.h"

#include "sim/rules/occupancy.h"
#include "sim/stats/limiter.h"

#include <math.h>
#include <string.h>

enum { LOOKS_PER_DOUBLING = 24, SHORTEST_STRETCH = 1500 }; // the latter in cycles

#define TOLERATED_ERROR 0.03
#define LATEST_STOP 0.7 // of the work; beyond it too little is saved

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
                           .start = start};
}

void forecast_free(Forecast *forecast) {
    ARRAY_FOR_EACH(const Milestone, milestone, &forecast->milestones)
        free(milestone->executed);
    free(forecast->milestones.items);
}

static Milestone *latest(const Forecast *forecast) {
    return &forecast->milestones.items[forecast->milestones.count - 1];
}

static void add_milestone(Forecast *forecast, const Chip *chip) {
    Milestone now = {.time = chip->sm_time, .executed = NEW_ARRAY(uint64_t, forecast->code_count)};
    now.work = chip_count_executions(chip, now.executed);
    chip_count(chip, &now.counters);
    Milestone *all = forecast->milestones.items;
    size_t outdated = 0;
    while (outdated + 1 < forecast->milestones.count &&
           (double)all[outdated + 1].work <= EARLIEST_START * (double)now.work)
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
    double left = 0;
    for (size_t i = 0; i < forecast->code_count; i++)
        left += (double)(totals[i].executed - min_u64(to->executed[i], totals[i].executed));
    double each_left = fraction(1, left);
    double each_done = fraction(1, (double)(to->work - from->work));
    double sum = 0;
    for (size_t i = 0; i < forecast->code_count; i++)
        sum += fabs(each_left * ((double)totals[i].executed - (double)to->executed[i]) -
                    each_done * (double)(to->executed[i] - from->executed[i]));
    return sum / 2;
}

static double waves_in_all(const Forecast *forecast) {
    return fmax(ratio(forecast->clusters, forecast->resident), 1);
}

// Blocks that start together go through their phases together, so the stretch is a whole number of
// waves. False if none has passed.
static bool measure_waves(Forecast *forecast) {
    const Milestone *to = latest(forecast);
    double wave = (double)forecast->preview->executed / waves_in_all(forecast);
    double waves = fmax(round((1 - LATEST_START) * (double)to->work / wave), 1);
    double begin = (double)to->work - waves * wave;
    const Milestone *after = forecast->milestones.items + 1;
    if (begin < EARLIEST_START * (double)to->work || after > to || begin < (double)after[-1].work)
        return false;
    while ((double)after->work <= begin)
        after++;
    const Milestone *before = after - 1;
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
         (double)from->work < LATEST_START * (double)to->work; from++) {
        double difference = (double)from->work < EARLIEST_START * (double)to->work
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

// The last wave is not full. What limits all SMs together lets it end sooner in proportion, what
// limits each SM in proportion to the fullest one's blocks, and latency not at all. Returns the
// doubt in that, in cycles.
static double foretell_tail(Forecast *forecast, Load load) {
    const Preview *preview = forecast->preview;
    double places = (double)forecast->launch->occupancy.blocks; // on an SM
    double waves = ratio(forecast->clusters, forecast->resident);
    double wave_cycles = forecast->pace * (double)preview->executed / waves_in_all(forecast);
    double last = waves - ceil(waves) + 1;
    double fullest = ceil(last * places - 1e-9) / places;
    if (waves <= 1) { // the pace is that of this very wave
        fullest = last * places < 1 ? 1 : fullest / last;
        last = 1;
    }
    double by_sharing = load.shared * load.shared;
    double by_own = load.own * load.own;
    double length = by_sharing * last + (1 - by_sharing) * (by_own * fullest + 1 - by_own);
    double doubt = (1 - by_sharing) * (by_own * (1 - by_own) * fabs(1 - fullest) +
                                       by_sharing * fabs(by_own * fullest + 1 - by_own - last));
    double unevenness = (preview->longest - 1) / 2;
    forecast->tail = preview->pools_work ? 0 : wave_cycles * (length - last + unevenness / 2);
    return preview->pools_work ? 0 : wave_cycles * (doubt + unevenness);
}

static uint64_t sectors_brought_in(const Counters *counters) {
    return counters->dram_sectors_read + counters->l2_misses[ACCESS_STORE];
}

static uint64_t sectors_in_caches(const Config *config) {
    return max_u64(config->l2_size, config->llc_size) / SECTOR_BYTES;
}

static double sectors_by_the_end(const Forecast *forecast) {
    const Milestone *to = latest(forecast);
    return (double)sectors_brought_in(&to->counters) * ratio(forecast->preview->executed, to->work);
}

// Until the caches have filled, what is written stays there, and what earlier work left there is
// still found. That matters if DRAM would be busy without either.
static double doubt_of_caches(const Forecast *forecast) {
    const Config *config = forecast->config;
    const Counters *from = &forecast->from->counters;
    const Counters *to = &latest(forecast)->counters;
    uint64_t room = sectors_in_caches(config);
    if (sectors_brought_in(from) >= room || sectors_by_the_end(forecast) < (double)room / 2)
        return 0;
    double moved = (double)(to->dram_sectors_read + to->dram_sectors_written -
                            from->dram_sectors_read - from->dram_sectors_written);
    double to_move = (double)(to->dram_sectors_read + to->l2_sectors[ACCESS_STORE] -
                              from->dram_sectors_read - from->l2_sectors[ACCESS_STORE]);
    double seconds =
        (double)(latest(forecast)->time - forecast->from->time) / (double)config->core_clock;
    double load = to_move * SECTOR_BYTES / (seconds * (double)config->dram_bandwidth);
    return fmax(load - 0.4, 0) * fmax(1 - fraction(moved, to_move), 0);
}

static uint64_t global_sectors(const Counters *counters) {
    uint64_t sectors = 0;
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
                           (double)(preview->executed - to->work));
    // An L1 takes about as long over four sectors as its SM over four instructions.
    return fabs(left - seen) / fmax(fmax(left, seen), 1);
}

// How far the recent forecasts are from this one, in cycles.
static double drift(const Forecast *forecast) {
    const Milestone *to = latest(forecast);
    double most = 0;
    for (const Milestone *earlier = to; earlier > forecast->milestones.items;) {
        earlier--;
        most = fmax(most, fabs(earlier->end - to->end));
        if ((double)earlier->work < AGREEING_SINCE * (double)to->work)
            return most;
    }
    return to->end;
}

// Every later wave may lose as much time in starting, and again in ending, as the first has.
static double doubt_of_later_waves(const Forecast *forecast) {
    const Milestone *to = latest(forecast);
    double running = (double)(to->time - forecast->start - forecast->config->launch_latency);
    return (2 * waves_in_all(forecast) - 1) * fabs(running - forecast->pace * (double)to->work);
}

bool forecast_is_sure(Forecast *forecast, const Chip *chip) {
    const Preview *preview = forecast->preview;
    if (chip->sm_time < forecast->next_look)
        return false;
    add_milestone(forecast, chip);
    Milestone *now = latest(forecast);
    bool too_late = (double)now->work > LATEST_STOP * (double)preview->executed;
    Cycle running =
        now->time - min_u64(forecast->start + forecast->config->launch_latency, now->time);
    forecast->next_look = too_late ? NEVER : now->time + 1 + running / LOOKS_PER_DOUBLING;
    bool by_waves = !too_late && measure_waves(forecast);
    if (too_late || (!by_waves && !measure_loop(forecast)))
        return false;
    double left = forecast->pace * (double)(preview->executed - now->work);
    double doubts[] = {
        foretell_tail(forecast, load_in_stretch(forecast, chip)),
        left * difference_in_mix(forecast, forecast->from, preview->tallies),
        left * difference_in_sectors(forecast),
        left * doubt_of_caches(forecast),
        left * preview->error,
        by_waves ? 0 : doubt_of_later_waves(forecast),
    };
    now->end = (double)(now->time - forecast->start) + left + forecast->tail;
    double doubt = drift(forecast);
    for (size_t i = 0; i < COUNT_OF(doubts); i++)
        doubt = hypot(doubt, doubts[i]);
    forecast->error = doubt / now->end;
    return forecast->error <= TOLERATED_ERROR &&
           now->time - forecast->from->time >= SHORTEST_STRETCH;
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
        counted->splits = scaled(counted->splits, growth);
        counted->lost_lane_cycles = scaled(counted->lost_lane_cycles, growth);
        counted->lost_lane_slots = scaled(counted->lost_lane_slots, growth);
        counters->warp_cycles += warp_cycles_of(counted);
    }
}

Outcome forecast_complete(const Forecast *forecast, const Tally *totals, Counters *counters,
                          InstructionCounters *instructions) {
    const Milestone *from = forecast->from;
    const Milestone *to = latest(forecast);
    uint64_t total = 0;
    for (size_t i = 0; i < forecast->code_count; i++)
        total += totals[i].executed;
    double left = forecast->pace * (double)(total - min_u64(to->work, total));
    *counters = to->counters;
    counters_extend(counters, &from->counters, &to->counters,
                    left / (double)(to->time - from->time));

    extend_instructions(forecast->code_count, totals, counters, instructions);
    double surprise = fabs(ratio(total, forecast->preview->executed) - 1);
    return (Outcome){
        to->time + (Cycle)llround(fmax(left + forecast->tail, 0)) +
            forecast->config->launch_block_latency,
        fmax(hypot(forecast->error, surprise), difference_in_mix(forecast, from, totals)),
        sectors_by_the_end(forecast) > 2 * (double)sectors_in_caches(forecast->config)};
}
