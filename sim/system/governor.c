// A kernel is throttled only if its mean power since it began would pass the limit, as if it ran
// again and again. The chip's clock is then changed as it runs, so that memory is as fast beside
// the SMs as it really would be. The looks come at fixed cycles, so results do not depend on
// windows, and ever more seldom, so they cost little.
#include "sim/system/run.h"

#include <math.h>

enum { SHORTEST_INTERVAL = 2048, LOOKS_IN_AGE = 8 };

Actions actions_of_grid(const Chip *chip, const Grid *grid, Cycle now, bool is_summed) {
    Actions actions = {0};
    Counters counters;
    chip_count_at(chip, grid, now, &counters);
    count_traffic(&actions, &counters);
    for (unsigned shard = 0; shard < (is_summed ? 1 : chip->shards.count); shard++)
        program_count_actions(&grid->kernel.programs[shard], &actions);
    return actions;
}

static bool is_metered(const Run *run) {
    return run->grid && run->grid->stage == GRID_RUNNING && !run->result.is_excerpt;
}

void governor_admit(Run *run) {
    System *system = run->system;
    if (!may_throttle(system->config) || !is_metered(run))
        return;
    Cycle first_block = cycle_at(run->grid->first_dispatch);
    run->metering =
        (Metering){.seen_at = first_block,
                   .was_slowed = system->chip.config->core_clock != system->config->core_clock};
    system->next_look = min_u64(system->next_look, ticks_of(first_block + SHORTEST_INTERVAL));
    for (size_t i = 0; system->chip.running.count > 1 && i < system->runs.count; i++)
        system->runs.items[i]->metering.has_company = true;
}

static void add_rate(Switching *rate, Switching total, Switching before, Cycle cycles) {
    rate->chip += (total.chip - before.chip) / (double)cycles;
    rate->dram += (total.dram - before.dram) / (double)cycles;
}

static void change_clock(System *system, uint64_t hertz, Cycle cycle, Picoseconds time) {
    system->origin_cycle = cycle;
    system->origin_time = time;
    chip_change_clock(&system->chip, hertz, ticks_of(cycle));
}

void governor_look(System *system) {
    const Config *config = system->config;
    const Duration one_cycle = {.cycles = 1};
    Tick tick = system->next_look;
    if (tick == NEVER || calendar_next(&system->chip.calendar) < tick)
        return;
    Cycle now = cycle_at(tick);
    Cycle youngest = NEVER;
    Switching mean = {0};
    Switching recent = {0};
    ARRAY_FOR_EACH(Run *const, entry, &system->runs) {
        Run *run = *entry;
        Metering *metering = &run->metering;
        if (!is_metered(run))
            continue;
        youngest = min_u64(youngest, now - min_u64(run->grid->start, now));
        if (now <= metering->seen_at)
            continue;
        Actions actions = actions_of_grid(&system->chip, run->grid, now, false);
        Switching total = price_actions(config, &actions);
        add_rate(&mean, total, (Switching){0}, now - run->grid->start);
        add_rate(&recent, total, metering->seen, now - metering->seen_at);
        metering->seen = total;
        metering->seen_at = now;
    }
    uint64_t hertz = (uint64_t)sustained_hertz(config, mean, one_cycle);
    if (hertz < config->core_clock)
        hertz = (uint64_t)sustained_hertz(config, recent, one_cycle);
    if (hertz != system->chip.config->core_clock) {
        change_clock(system, hertz, now, time_of_tick(system, tick));
        ARRAY_FOR_EACH(Run *const, run, &system->runs)
            (*run)->metering.was_slowed = true;
    }
    system->next_look = youngest == NEVER
                            ? NEVER
                            : ticks_of(now + max_u64(youngest / LOOKS_IN_AGE, SHORTEST_INTERVAL));
}

// Kernels that overlap share the limit, so each gets the mean of the clocks that it met.
static double hertz_in_company(const Run *run) {
    const KernelResult *result = &run->result;
    double full = (double)run->system->config->core_clock;
    Picoseconds end = time_of_tick(run->system, ticks_of(run->grid->start + result->cycles));
    if (!run->metering.was_slowed || end <= run->job->begin)
        return full;
    double cycles = (double)(result->cycles - min_u64(result->early_cycles, result->cycles - 1));
    return fmin(cycles * 1e12 / (double)(end - run->job->begin), full);
}

void governor_settle(Run *run, const Program *program) {
    const Config *config = run->system->config;
    KernelResult *result = &run->result;
    double cycles = (double)result->cycles;
    Actions actions = {0};
    if (!result->is_excerpt && models_energy(config)) {
        count_traffic(&actions, &result->counters);
        program_count_actions(program, &actions);
        result->hertz =
            sustained_hertz(config, price_actions(config, &actions), (Duration){.cycles = cycles});
        if (run->metering.has_company)
            result->hertz = fmin(result->hertz, hertz_in_company(run));
        result->energy = find_energy(config, &actions, result->hertz, cycles / result->hertz);
    }
    result->nanoseconds = cycles * 1e9 / result->hertz;
    ARRAY_FOR_EACH(ActivityPoint, point, &run->observer.detail.activity.points)
        point->chip_joules *= voltage_factor(config, result->hertz);
}

void governor_rest(System *system, Cycle cycle, Picoseconds picoseconds) {
    system->next_look = NEVER;
    if (system->chip.config->core_clock != system->config->core_clock)
        change_clock(system, system->config->core_clock, cycle, picoseconds);
}
