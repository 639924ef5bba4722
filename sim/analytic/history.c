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

void history_add(History *history, const Config *config, Remnant remnant) {
    History older = {.remnants = history->remnants};
    history->remnants = (History){0}.remnants;
    ARRAY_PUSH(&history->remnants, remnant);
    double room = 2 * (double)max_u64(config->l2_size, config->llc_size) - bytes_of(remnant);
    ARRAY_FOR_EACH(const Remnant, old, &older.remnants) {
        Range parts[] = {{old->range.first, min_u64(old->range.end, remnant.range.first)},
                         {max_u64(old->range.first, remnant.range.end), old->range.end}};
        for (size_t i = 0; i < COUNT_OF(parts); i++) {
            if (parts[i].first >= parts[i].end || room <= 0 ||
                history->remnants.count == MOST_REMNANTS)
                continue;
            Remnant part = {parts[i], old->density, old->by_kernel, old->dirty};
            ARRAY_PUSH(&history->remnants, part);
            room -= bytes_of(part);
        }
    }
    free(older.remnants.items);
}

void history_add_copy(History *history, const Config *config, uint64_t address, uint64_t bytes) {
    Range range = {address / LINE_BYTES, address / LINE_BYTES + bytes / LINE_BYTES + 1};
    if (bytes)
        history_add(history, config, (Remnant){range, 1, false, false});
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

double history_dirty_bytes(const History *history, const Remnant *kernel, size_t count,
                           double capacity) {
    double since = 0;
    double dirty = 0;
    ARRAY_FOR_EACH(const Remnant, old, &history->remnants) {
        double bytes = bytes_of(*old);
        double kept = clamp(capacity - since, 0, bytes);
        since += bytes;
        if (old->dirty)
            dirty += bytes > capacity ? kept : fmax(kept - bytes_in_common(*old, kernel, count), 0);
    }
    return dirty;
}

void history_free(History *history) {
    free(history->remnants.items);
    free(history->code.items);
    *history = (History){0};
}
