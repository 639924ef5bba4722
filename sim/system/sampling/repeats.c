#include "sim/system/sampling/repeats.h"

#include <math.h>
#include <string.h>
#include <xxhash.h>

// After two launches agree, only every one that is this many times as far along is timed again.
enum { MOST_KNOWN = 128, CHECK_FACTOR = 4 };

#define AGREEMENT 0.02
#define WARMTH_AGREEMENT 0.1

double bytes_touched(const Preview *preview) {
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

void repeats_note_touched(Repeats *repeats, const Config *config, const Preview *preview) {
    Remnant *remnants = remnants_of(preview);
    history_add(&repeats->history, config, remnants, preview->touched.count);
    free(remnants);
}

static double warmth_of(const Repeats *repeats, const Config *config, const Preview *preview) {
    Remnant *remnants = remnants_of(preview);
    double capacity = (double)max_u64(config->l2_size, config->llc_size);
    double found = 0;
    ARRAY_FOR_EACH(const Range, range, &preview->loaded)
        found += (double)(range->end - range->first) *
                 history_find(&repeats->history, *range, remnants, preview->touched.count, capacity,
                              false);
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
                     const Preview *preview) {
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
    Repeat own = {.key = key, .warmth = warmth_of(repeats, config, preview), .launches = 1};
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
    double change = fabs(ratio(repeat->timing.cycles, timing->cycles) - 1);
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

void repeats_free(Repeats *repeats) {
    ARRAY_FOR_EACH(const Repeat, repeat, &repeats->known)
        free(repeat->timing.instructions);
    free(repeats->known.items);
    history_free(&repeats->history);
}
