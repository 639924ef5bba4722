#include "sim/system/sampling/forecast.h"

#include "sim/mem/dram.h"
#include "sim/rules/occupancy.h"
#include "sim/system/sampling/demands.h"
#include "sim/system/sampling/stretch.h"
#include "sim/system/sampling/tail.h"

#include <math.h>
#include <string.h>

enum { LOOKS_PER_DOUBLING = 24 };

#define TOLERATED_ERROR 0.035

// A kernel can seem steady while its blocks are still in step, so it runs for one of these at
// least.
#define FEWEST_WAVES 6
#define LEAST_SHARE 0.05
#define FEWEST_CYCLES 20000
#define LATEST_STOP 0.7 // of the work; beyond it too little is saved

// As shares of the work so far: where the stretch may begin.
#define EARLIEST_START 0.1
#define LATEST_START 0.55
// Forecasts must agree since this share of it.
#define AGREEING_SINCE 0.75

void forecast_begin(Forecast *forecast, const Chip *chip, const Grid *grid,
                    const KernelResult *launch) {
    const Launch *shape = grid_launch(grid);
    Cycle start = grid->start;
    *forecast = (Forecast){.preview = forecast->preview,
                           .grid = grid,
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

static bool has_settled(const Forecast *forecast, const Milestone *milestone) {
    return milestone->time >= forecast->origin_time + SETTLING_TIME;
}

static void add_milestone(Forecast *forecast, const Chip *chip) {
    Milestone now = {.time = chip->sm_time, .executed = NEW_ARRAY(uint64_t, forecast->code_count)};
    now.work = chip_count_executions(chip, forecast->grid, now.executed);
    for (size_t i = 0; i < forecast->code_count; i++)
        now.work -= forecast->preview->polls[i] ? now.executed[i] : 0;
    chip_count(chip, forecast->grid, &now.counters);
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

static Load load_in_stretch(const Forecast *forecast) {
    const Milestone *from = forecast->from;
    const Milestone *to = latest(forecast);
    KernelResult stretch = *forecast->launch;
    stretch.cycles = to->time - from->time;
    counters_extend(&stretch.counters, &from->counters, &to->counters, 1);
    for (size_t i = 0; i < forecast->code_count; i++)
        count_pipe_time(&stretch.counters, &forecast->grid->kernel.original->ops[i],
                        to->executed[i] - from->executed[i]);
    return find_load(&stretch);
}

// Returns the uncertainty in it, in cycles.
static double add_tail(Forecast *forecast, const Chip *chip, Load load) {
    const Preview *preview = forecast->preview;
    if (preview->pools_work)
        return 0;
    if (!forecast->grid->blocks_done)
        forecast->starvation = measure_starvation(chip);
    Tail tail = foretell_tail((Ending){ratio(forecast->clusters, forecast->resident),
                                       (double)forecast->launch->occupancy.blocks, preview->longest,
                                       forecast->starvation, load});
    double wave_cycles = cycles_in_a_wave(forecast);
    forecast->extra += wave_cycles * tail.length;
    return wave_cycles * tail.uncertainty;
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

// A stretch within a wave has no start or end of a block. Every later wave may lose as much time in
// each as the first has in starting.
static double time_between_waves(const Forecast *forecast) {
    const Milestone *to = latest(forecast);
    double running = (double)(to->time - forecast->start - launch_latency_cycles(forecast->config));
    double expected = forecast->cold_pace * (double)forecast->origin +
                      forecast->pace * (double)(to->work - forecast->origin);
    return (2 * waves_in_all(forecast) / fmax(ceil(waves_done(forecast)), 1) - 1) *
           fabs(running - expected);
}

// Foretells the end from the stretch, with its uncertainty. Returns the part of that which comes
// from caches that have yet to fill.
static double foretell_end(Forecast *forecast, const Chip *chip, bool by_waves) {
    Milestone *now = latest(forecast);
    double left = forecast->pace * (double)(forecast->preview->work - now->work);
    Load load = load_in_stretch(forecast);
    Unlikeness unlikeness = find_unlikeness(forecast, load);
    double saved =
        (forecast->pace * (1 + unlikeness.change) - forecast->cold_pace) * forecast->cold_work;
    forecast->extra = left * unlikeness.change + unlikeness.backlog - saved;
    // No more timing would make this surer.
    forecast->error_of_filling = saved / 5;
    double of_ends =
        hypot(add_tail(forecast, chip, load), by_waves ? 0 : time_between_waves(forecast));
    now->end = (double)(now->time - forecast->start) + left + forecast->extra;
    double of_rest = left * hypot(unlikeness.uncertainty, forecast->preview->error);
    forecast->error = hypot(hypot(of_rest, of_ends), drift(forecast, by_waves)) / now->end;
    return left * unlikeness.from_empty_caches / now->end;
}

static bool has_run_long_enough(const Forecast *forecast) {
    const Milestone *now = latest(forecast);
    double share = ratio(now->work, forecast->preview->work);
    return now->time - forecast->from->time >= SHORTEST_STRETCH &&
           (share >= LEAST_SHARE || waves_done(forecast) >= FEWEST_WAVES ||
            now->time - forecast->start >= FEWEST_CYCLES);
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
    double of_caches = foretell_end(forecast, chip, by_waves);
    if (of_caches > TOLERATED_ERROR / 2 &&
        forecast->error <= hypot(of_caches, 2 * TOLERATED_ERROR) && may_fill_caches(forecast)) {
        fill_caches(forecast, chip);
        return false;
    }
    return (forecast->error <= TOLERATED_ERROR || share > LATEST_STOP) &&
           has_run_long_enough(forecast);
}
