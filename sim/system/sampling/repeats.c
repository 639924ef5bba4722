#include "sim/system/sampling/repeats.h"

#include "sim/system/sampling/demands.h"

#include <math.h>
#include <string.h>
#include <xxhash.h>

// Once a time is known, only the launch that is this many times as far along is timed again.
enum { MOST_KNOWN = 512, CHECK_FACTOR = 64 };

// The most that a kernel is taken to lose on its first launch.
enum { FIRST_LAUNCH_CYCLES = 2000 };

// A wait for a miss is about this many times one for a hit, and warps that wait hold up others at
// barriers. So the share of time that warps wait understates what colder caches could cost.
#define WAIT_MARGIN 3

#define AGREEMENT 0.02
#define WARMTH_AGREEMENT 0.1

// Of different bytes, as far as the preview shows.
static double bytes_touched(const Preview *preview) {
    return fmin((double)preview->global_sectors * SECTOR_BYTES,
                (double)lines_in(&preview->touched) * LINE_BYTES);
}

static Remnant *remnants_of(const Preview *preview) {
    const Ranges *touched = &preview->touched;
    double density = bytes_touched(preview) / (double)max_u64(lines_in(touched) * LINE_BYTES, 1);
    Remnant *remnants = NEW_ARRAY(Remnant, touched->count);
    for (size_t i = 0; i < touched->count; i++) {
        remnants[i] = (Remnant){.range = touched->items[i], density, .by_kernel = true};
        ARRAY_FOR_EACH(const Range, stored, &preview->stored)
            remnants[i].dirty |=
                stored->first >= touched->items[i].first && stored->end <= touched->items[i].end;
    }
    return remnants;
}

// Notes what the launch finds in the caches, and then adds it to their history.
static void touch(History *history, const Config *config, const Preview *preview, Repeat *repeat) {
    Remnant *remnants = remnants_of(preview);
    size_t count = preview->touched.count;
    double capacity = (double)max_u64(config->l2_size, config->llc_size);
    double lines = (double)max_u64(lines_in(&preview->loaded), 1);
    ARRAY_FOR_EACH(const Range, range, &preview->loaded) {
        double share = (double)(range->end - range->first) / lines;
        repeat->warmth += share * history_find(history, *range, remnants, count, capacity, false);
        repeat->warmth_of_l2 += share * history_find(history, *range, remnants, count,
                                                     (double)config->l2_size, config->l2_private);
    }
    Contents before = history_contents(history, NULL, 0, capacity);
    double pushed_out =
        before.clean + before.dirty + (1 - repeat->warmth) * bytes_touched(preview) - capacity;
    repeat->dirt = fmin(fmax(pushed_out, 0) / capacity, 1) * before.dirty;
    history_add(history, config, remnants, count);
    free(remnants);
}

static bool agree(uint64_t known, uint64_t other) {
    return fabs((double)known - (double)other) <= AGREEMENT * (double)known;
}

// Instructions must agree one by one, so that more of one kind cannot make up for fewer of another.
static bool has_same_work(const Repeat *known, const Launch *launch, const Preview *preview) {
    double apart = 0;
    for (size_t i = 0; i < launch->code.count; i++) {
        const Tally *a = &known->tallies[i];
        const Tally *b = &preview->tallies[i];
        apart += fmax(fabs((double)a->executed - (double)b->executed),
                      fabs((double)a->enabled_lanes - (double)b->enabled_lanes) / launch->lanes);
    }
    bool same = apart <= AGREEMENT * (double)preview->executed &&
                agree(known->global_sectors, preview->global_sectors);
    for (size_t i = 0; i < COSTS_OF_ACCESSES; i++)
        same &= agree(known->costs[i], preview->costs[i]);
    return same;
}

static bool finds_same_caches(const Config *config, const Repeat *known, const Repeat *launch) {
    double writing = fabs(known->dirt - launch->dirt) * (double)config->core_clock /
                     (double)config->dram_bandwidth / fmax((double)known->timing.cycles, 1);
    double shared = known->load.shared;
    // An SM that is busy with other warps hides misses, as does a warp that loads far ahead.
    double exposed = fmin(1 - pow(known->load.own, 2), WAIT_MARGIN * known->waits_for_data);
    return exposed * fmax(fabs(known->warmth - launch->warmth),
                          fabs(known->warmth_of_l2 - launch->warmth_of_l2)) <=
               WARMTH_AGREEMENT &&
           change_of_pace(shared, shared + writing, BANDWIDTH) <= AGREEMENT;
}

static void forget(Repeat *repeat) {
    free(repeat->tallies);
    free(repeat->timing.instructions);
}

Repeat *repeats_find(Repeats *repeats, const Config *config, const Launch *launch,
                     const Preview *preview, bool keeps_caches) {
    const uint64_t features[] = {volume(launch->grid),
                                 launch->grid.x,
                                 launch->grid.y,
                                 volume(launch->block),
                                 launch->block.x,
                                 launch->block.y,
                                 volume(launch->cluster),
                                 launch->shared_bytes,
                                 launch->code.count,
                                 launch->code_address,
                                 launch->hints.carveout,
                                 launch->hints.window.bytes,
                                 launch->hints.window.share,
                                 launch->hints.window.chosen};
    uint64_t key = XXH3_64bits_withSeed(features, sizeof features,
                                        XXH3_64bits(launch->mangled, strlen(launch->mangled)));
    Repeat own = {.key = key, .global_sectors = preview->global_sectors, .launches = 1};
    if (keeps_caches)
        touch(&repeats->history, config, preview, &own);
    memcpy(own.costs, preview->costs, sizeof own.costs);
    ARRAY_FOR_EACH(Repeat, repeat, &repeats->known) {
        if (repeat->key == key && finds_same_caches(config, repeat, &own) &&
            has_same_work(repeat, launch, preview)) {
            repeat->launches++;
            return repeat;
        }
    }
    if (repeats->known.count < MOST_KNOWN)
        ARRAY_PUSH(&repeats->known, (Repeat){0});
    Repeat *repeat = &repeats->known.items[repeats->oldest++ % MOST_KNOWN];
    forget(repeat);
    *repeat = own;
    repeat->tallies = memcpy(NEW_ARRAY(Tally, launch->code.count), preview->tallies,
                             launch->code.count * sizeof(Tally));
    return repeat;
}

void repeats_note_untimed(Repeats *repeats, const Config *config, const Preview *preview) {
    touch(&repeats->history, config, preview, &(Repeat){0});
}

bool repeat_is_known(const Repeat *repeat) {
    return repeat->launches < repeat->next_timed;
}

bool repeat_stands(Repeat *repeat, double difference) {
    if (difference > AGREEMENT)
        repeat->next_timed = 0;
    return difference <= AGREEMENT;
}

static uint64_t work_timed(const Launch *launch, const Preview *preview, const Timing *timing) {
    uint64_t work = 0;
    for (size_t i = 0; i < launch->code.count; i++)
        work += preview->polls[i] ? 0 : timing->instructions[i].executed;
    return work;
}

// How far the next launch that is alike may be from this one. A second timing shows that. Without
// one, a kernel's first launch has waited longer for its code and data, and half of what the
// preview missed may differ.
static double expected_change(const Repeat *repeat, const Timing *timing, uint64_t work,
                              uint64_t foreseen, double cold_waits) {
    if (repeat->timing.cycles)
        return fmax(fabs(ratio(repeat->timing.cycles, timing->cycles) - 1),
                    fabs(ratio(repeat->work, work) - 1));
    return hypot(fmin(ratio(FIRST_LAUNCH_CYCLES, timing->cycles), WAIT_MARGIN * cold_waits),
                 fabs(ratio(work, foreseen) - 1) / 2);
}

void repeat_remember(Repeats *repeats, Repeat *repeat, const Launch *launch, const Preview *preview,
                     const Timing *timing, const KernelResult *result) {
    uint64_t work = work_timed(launch, preview, timing);
    const Counters *counters = &result->counters;
    const uint64_t *stalls = counters->total.stalls;
    repeat->waits_for_data = ratio(stalls[STALL_LONG_SCOREBOARD] + stalls[STALL_MBARRIER] +
                                       stalls[STALL_LG_THROTTLE] + stalls[STALL_TEX_THROTTLE],
                                   counters->warp_cycles);
    bool is_first = !history_add_code(&repeats->history, launch->code_address);
    double waits =
        repeat->waits_for_data + ratio(stalls[STALL_NO_INSTRUCTION], counters->warp_cycles);
    double change = expected_change(repeat, timing, work, preview->work, is_first ? waits : 0);
    free(repeat->timing.instructions);
    repeat->timing = *timing;
    repeat->timing.instructions = NULL;
    repeat->load = find_load(result);
    repeat->work = work;
    // Launches whose times only scatter would otherwise all be timed.
    if (change > AGREEMENT * (double)++repeat->timings)
        return;
    repeat->timings = 0;
    size_t count = launch->code.count;
    repeat->next_timed = CHECK_FACTOR * repeat->launches;
    repeat->timing.instructions =
        memcpy(NEW_ARRAY(InstructionCounters, count), timing->instructions,
               count * sizeof *timing->instructions);
    repeat->timing.sampling.error = hypot(timing->sampling.error, fmax(change, AGREEMENT));
    repeat->timing.sampling.share = 0;
    repeat->timing.sampling.repeated = launch->id;
}

// Twice its size goes through a cache before nothing earlier is left in it.
static double lines_to_sweep(const Config *config) {
    return 2 * ratio(max_u64(config->l2_size, config->llc_size), LINE_BYTES);
}

void repeats_defer_footprint(Repeats *repeats, const Config *config, const Preview *preview) {
    Footprint newest = {.lines = bytes_touched(preview) / LINE_BYTES};
    ARRAY_FOR_EACH(const Range, range, &preview->touched)
        ARRAY_PUSH(&newest.touched, *range);
    double since = newest.lines;
    size_t first_kept = repeats->deferred.count;
    for (size_t i = repeats->deferred.count; i--;) {
        Footprint *older = &repeats->deferred.items[i];
        bool is_replaced =
            older->touched.count == newest.touched.count &&
            (!newest.touched.count || !memcmp(older->touched.items, newest.touched.items,
                                              newest.touched.count * sizeof(Range)));
        if (is_replaced || since >= lines_to_sweep(config) ||
            repeats->deferred.count - i > MOST_KNOWN) {
            free(older->touched.items);
            continue;
        }
        since += older->lines;
        repeats->deferred.items[--first_kept] = *older;
    }
    size_t kept = repeats->deferred.count - first_kept;
    Footprint *items = ARRAY_RESERVE(&repeats->deferred, kept + 1);
    memmove(items, items + first_kept, kept * sizeof *items);
    items[kept] = newest;
    repeats->deferred.count = kept + 1;
}

static void leave_footprint(MemorySystem *memory, const Footprint *footprint) {
    const Config *config = memory->config;
    if (footprint->lines >= lines_to_sweep(config)) {
        memory_flush(memory);
        return;
    }
    double step = fmax((double)lines_in(&footprint->touched) / fmax(footprint->lines, 1), 1);
    ARRAY_FOR_EACH(const Range, range, &footprint->touched) {
        for (uint64_t i = 0; (double)i * step < (double)(range->end - range->first); i++) {
            uint64_t line = range->first + (uint64_t)((double)i * step);
            memory_preload(memory, line, UINT32_MAX, false);
            // The SM that touched it is not known, and has a copy in its own partition.
            memory_preload_near(memory, line, (NodeId)(i % config->sm_count));
        }
    }
}

void repeats_leave_footprints(Repeats *repeats, MemorySystem *memory) {
    ARRAY_FOR_EACH(const Footprint, footprint, &repeats->deferred) {
        leave_footprint(memory, footprint);
        free(footprint->touched.items);
    }
    repeats->deferred.count = 0;
}

void repeats_free(Repeats *repeats) {
    ARRAY_FOR_EACH(const Footprint, footprint, &repeats->deferred)
        free(footprint->touched.items);
    free(repeats->deferred.items);
    ARRAY_FOR_EACH(Repeat, repeat, &repeats->known)
        forget(repeat);
    free(repeats->known.items);
    history_free(&repeats->history);
}
