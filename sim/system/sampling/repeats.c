#include "sim/system/sampling/repeats.h"

#include <math.h>
#include <string.h>
#include <xxhash.h>

// Once a time is known, only the launch that is this many times as far along is timed again.
enum { MOST_KNOWN = 512, CHECK_FACTOR = 64 };

// About how much longer a kernel can take on its first launch.
enum { FIRST_LAUNCH_CYCLES = 2000 };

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
    for (size_t i = 0; i < touched->count; i++)
        remnants[i] = (Remnant){.range = touched->items[i], density, .by_kernel = true};
    return remnants;
}

// Returns the share of what the launch loads that was touched lately, and then adds it to the
// history.
static double touch(History *history, const Config *config, const Preview *preview) {
    Remnant *remnants = remnants_of(preview);
    double capacity = (double)max_u64(config->l2_size, config->llc_size);
    double found = 0;
    ARRAY_FOR_EACH(const Range, range, &preview->loaded)
        found += (double)(range->end - range->first) *
                 history_find(history, *range, remnants, preview->touched.count, capacity, false);
    history_add(history, config, remnants, preview->touched.count);
    free(remnants);
    return found / (double)max_u64(lines_in(&preview->loaded), 1);
}

static bool is_alike(const Repeat *a, const Repeat *b) {
    bool alike = a->key == b->key && fabs(a->warmth - b->warmth) <= WARMTH_AGREEMENT;
    for (size_t i = 0; alike && i < COST_COUNT; i++)
        alike = fabs((double)a->costs[i] - (double)b->costs[i]) <= AGREEMENT * (double)a->costs[i];
    return alike;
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
                                 launch->warp_instructions,
                                 launch->thread_instructions,
                                 preview->hash,
                                 preview->global_sectors};
    uint64_t key = XXH3_64bits_withSeed(features, sizeof features,
                                        XXH3_64bits(launch->mangled, strlen(launch->mangled)));
    Repeat own = {.key = key,
                  .warmth = keeps_caches ? touch(&repeats->history, config, preview) : 0,
                  .launches = 1};
    memcpy(own.costs, preview->costs, sizeof own.costs);
    ARRAY_FOR_EACH(Repeat, repeat, &repeats->known) {
        if (is_alike(repeat, &own)) {
            repeat->launches++;
            return repeat;
        }
    }
    if (repeats->known.count < MOST_KNOWN)
        ARRAY_PUSH(&repeats->known, (Repeat){0});
    Repeat *repeat = &repeats->known.items[repeats->oldest++ % MOST_KNOWN];
    free(repeat->timing.instructions);
    *repeat = own;
    return repeat;
}

bool repeat_is_known(const Repeat *repeat) {
    return repeat->launches < repeat->next_timed;
}

bool repeat_stands(Repeat *repeat, double difference) {
    if (difference > AGREEMENT)
        repeat->next_timed = 0;
    return difference <= AGREEMENT;
}

// Equal previews say little about launches that differ from their previews.
static bool was_foreseen(const Launch *launch, const Preview *preview, const Timing *timing) {
    uint64_t executed = 0;
    for (size_t i = 0; i < launch->code.count; i++)
        executed += timing->instructions[i].executed;
    return fabs(ratio(executed, preview->executed) - 1) <= 3 * preview->error;
}

void repeat_remember(Repeat *repeat, const Launch *launch, const Preview *preview,
                     const Timing *timing) {
    // Only a first launch waits for its code, so a long one needs no second to bear it out.
    double change = repeat->timing.cycles ? fabs(ratio(repeat->timing.cycles, timing->cycles) - 1)
                                          : ratio(FIRST_LAUNCH_CYCLES, timing->cycles);
    free(repeat->timing.instructions);
    repeat->timing = *timing;
    repeat->timing.instructions = NULL;

    if (change > AGREEMENT || !was_foreseen(launch, preview, timing))
        return;
    size_t count = launch->code.count;
    repeat->next_timed = CHECK_FACTOR * repeat->launches;
    repeat->timing.instructions =
        memcpy(NEW_ARRAY(InstructionCounters, count), timing->instructions,
               count * sizeof *timing->instructions);
    repeat->timing.sampling.error = hypot(timing->sampling.error, change);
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
            if (!is_across_link(config, line))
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
    ARRAY_FOR_EACH(const Repeat, repeat, &repeats->known)
        free(repeat->timing.instructions);
    free(repeats->known.items);
    history_free(&repeats->history);
}
