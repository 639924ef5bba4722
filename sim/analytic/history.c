#include "sim/analytic/history.h"

#include "sim/analytic/levels.h"
#include "sim/analytic/overlap.h"
#include "sim/base/sectors.h"

enum { MOST_REMNANTS = 256, MOST_KERNELS = 64 };

static double bytes_of(Remnant remnant) {
    return (double)(remnant.range.end - remnant.range.first) * LINE_BYTES * remnant.density;
}

static double lines_in_common(Range a, Range b) {
    uint64_t first = max_u64(a.first, b.first);
    return (double)(max_u64(min_u64(a.end, b.end), first) - first);
}

static void add_remnant(History *history, const Config *config, Remnant remnant) {
    History older = {.remnants = history->remnants};
    history->remnants = (History){0}.remnants;
    ARRAY_PUSH(&history->remnants, remnant);
    double room = 2 * (double)max_u64(config->l2_size, config->llc_size) - bytes_of(remnant);
    ARRAY_FOR_EACH(const Remnant, old, &older.remnants) {
        Range parts[] = {{old->range.first, min_u64(old->range.end, remnant.range.first)},
                         {max_u64(old->range.first, remnant.range.end), old->range.end}};
        for (size_t i = 0; i < COUNT_OF(parts); i++) {
            if (parts[i].first >= parts[i].end || (room <= 0 && old->moment != remnant.moment) ||
                history->remnants.count == MOST_REMNANTS)
                continue;
            Remnant part = *old;
            part.range = parts[i];
            ARRAY_PUSH(&history->remnants, part);
            room -= bytes_of(part);
        }
    }
    free(older.remnants.items);
}

void history_add(History *history, const Config *config, const Remnant *remnants, size_t count) {
    uint32_t moment = history->remnants.count ? history->remnants.items->moment + 1 : 0;
    for (size_t i = 0; i < count; i++) {
        Remnant remnant = remnants[i];
        remnant.moment = moment;
        add_remnant(history, config, remnant);
    }
}

void history_add_copy(History *history, const Config *config, uint64_t address, uint64_t bytes) {
    Range range = {address / LINE_BYTES, address / LINE_BYTES + bytes / LINE_BYTES + 1};
    if (bytes)
        history_add(history, config, &(Remnant){.range = range, .density = 1}, 1);
}

bool history_add_code(History *history, uint64_t address) {
    ARRAY_FOR_EACH(const uint64_t, known, &history->code) {
        if (*known == address)
            return true;
    }
    if (history->code.count == MOST_KERNELS)
        history->code.count = 0;
    ARRAY_PUSH(&history->code, address);
    return false;
}

static double bytes_in_common(Remnant old, const Remnant *kernel, size_t count) {
    double bytes = 0;
    for (size_t i = 0; i < count; i++)
        bytes += lines_in_common(old.range, kernel[i].range) * LINE_BYTES *
                 fmin(old.density, kernel[i].density);
    return bytes;
}

// Since a line was last used there has been all that is newer, the rest of its own range, and half
// of what the kernel has besides.
double history_find(const History *history, Range range, const Remnant *kernel, size_t count,
                    double capacity, bool needs_kernel) {
    double besides = 0;
    for (size_t i = 0; i < count; i++)
        besides += bytes_of(kernel[i]);
    double since = 0;
    double found = 0;
    ARRAY_FOR_EACH(const Remnant, old, &history->remnants) {
        if (needs_kernel && !old->by_kernel)
            continue;
        since += bytes_of(*old);
        besides -= bytes_in_common(*old, kernel, count);
        found += lines_in_common(old->range, range) *
                 (1 - miss_share(since + fmax(besides, 0) / 2, capacity));
    }
    return share_of(found, (double)(range.end - range.first));
}

// Of a moment that does not fit, the cache has the same share of each range. A kernel that starts
// at their beginnings does not find those.
Contents history_contents(const History *history, const Remnant *kernel, size_t count,
                          double capacity) {
    const Remnant *remnants = history->remnants.items;
    Contents contents = {0};
    for (size_t first = 0, end = 0; first < history->remnants.count && capacity > 0; first = end) {
        double bytes = 0;
        for (; end < history->remnants.count && remnants[end].moment == remnants[first].moment;
             end++)
            bytes += bytes_of(remnants[end]);
        for (const Remnant *old = remnants + first; old < remnants + end; old++)
            *(old->dirty ? &contents.dirty : &contents.clean) +=
                bytes > capacity ? bytes_of(*old) * capacity / bytes
                                 : fmax(bytes_of(*old) - bytes_in_common(*old, kernel, count), 0);
        capacity -= bytes;
    }
    return contents;
}

void history_free(History *history) {
    free(history->remnants.items);
    free(history->code.items);
    *history = (History){0};
}
