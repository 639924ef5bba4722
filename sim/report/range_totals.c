#include "sim/report/range_totals.h"

#include "sim/base/ranges.h"

#include <stdio.h>
#include <string.h>

static uint32_t range_within(RangeTotals *totals, uint32_t parent, Range range) {
    char *key = format_string("%u %.*s", parent, range.length, range.name);
    uint32_t number = name_table_add(&totals->range_keys, key) + 1;
    free(key);
    if (number < totals->ranges.count)
        return number;
    RangeTotal *outer = &totals->ranges.items[parent];
    ARRAY_PUSH(&outer->children, number);
    char *path = format_string("%s%s%.*s", parent ? outer->path : "", parent ? "/" : "",
                               range.length, range.name);
    RangeTotal added = {path, path + strlen(path) - range.length, .depth = outer->depth + 1};
    ARRAY_PUSH(&totals->ranges, added);
    return number;
}

static KernelInRange *share_of(RangeTotals *totals, uint32_t range, uint32_t kernel) {
    char key[sizeof "ffffffff ffffffff"];
    snprintf(key, sizeof key, "%x %x", range, kernel);
    uint32_t number = name_table_add(&totals->share_keys, key);
    if (number == totals->shares.count) {
        ARRAY_PUSH(&totals->shares, (KernelInRange){.kernel = kernel});
        ARRAY_PUSH(&totals->ranges.items[range].kernels, number);
    }
    return &totals->shares.items[number];
}

void range_totals_add(RangeTotals *totals, const char *ranges, uint32_t kernel,
                      double nanoseconds) {
    if (!totals->ranges.count)
        ARRAY_PUSH(&totals->ranges, (RangeTotal){0});
    uint32_t number = 0;
    for (Range range; ranges_next(&ranges, &range);) {
        number = range_within(totals, number, range);
        totals->ranges.items[number].launches++;
        totals->ranges.items[number].nanoseconds += nanoseconds;
        KernelInRange *share = share_of(totals, number, kernel);
        share->launches++;
        share->nanoseconds += nanoseconds;
    }
}

// A range costs no more than the one round it, and comes later, so it never goes before that.
static int by_cost(const void *a, const void *b) {
    const RangeTotal *first = *(const RangeTotal *const *)a;
    const RangeTotal *second = *(const RangeTotal *const *)b;
    if (first->nanoseconds != second->nanoseconds)
        return first->nanoseconds > second->nanoseconds ? -1 : 1;
    if (first->launches != second->launches)
        return first->launches > second->launches ? -1 : 1;
    return (first > second) - (first < second);
}

static void list_within(const RangeTotals *totals, const RangeTotal *outer, const RangeTotal *last,
                        RangeList *list) {
    ARRAY_FOR_EACH(const uint32_t, child, &outer->children) {
        const RangeTotal *range = &totals->ranges.items[*child];
        if (by_cost(&range, &last) > 0)
            continue;
        ARRAY_PUSH(list, range);
        list_within(totals, range, last, list);
    }
}

RangeList list_ranges(const RangeTotals *totals, size_t most) {
    RangeList list = {0};
    for (size_t i = 1; i < totals->ranges.count; i++)
        ARRAY_PUSH(&list, &totals->ranges.items[i]);
    if (!list.count)
        return list;
    qsort(list.items, list.count, sizeof(const RangeTotal *), by_cost);
    const RangeTotal *last = list.items[(most < list.count ? most : list.count) - 1];
    list.count = 0;
    list_within(totals, totals->ranges.items, last, &list);
    return list;
}

const KernelInRange *costliest_in(const RangeTotals *totals, const RangeTotal *range) {
    const KernelInRange *best = &totals->shares.items[range->kernels.items[0]];
    ARRAY_FOR_EACH(const uint32_t, number, &range->kernels) {
        if (totals->shares.items[*number].nanoseconds > best->nanoseconds)
            best = &totals->shares.items[*number];
    }
    return best;
}

void range_totals_free(RangeTotals *totals) {
    ARRAY_FOR_EACH(RangeTotal, range, &totals->ranges) {
        free(range->path);
        free(range->children.items);
        free(range->kernels.items);
    }
    free(totals->ranges.items);
    free(totals->shares.items);
    name_table_free(&totals->range_keys);
    name_table_free(&totals->share_keys);
}
