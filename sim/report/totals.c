#include "sim/report/totals.h"

#include "sim/report/kernel_names.h"
#include "sim/stats/limiter.h"

void totals_add_span(Totals *totals, double begin_ns, double end_ns) {
    totals->first_ns =
        totals->has_span && totals->first_ns < begin_ns ? totals->first_ns : begin_ns;
    totals->last_ns = totals->last_ns > end_ns ? totals->last_ns : end_ns;
    totals->has_span = true;
}

const KernelTotal *totals_add(Totals *totals, const KernelResult *result) {
    totals_add_span(totals, result->begin_ns, result->end_ns);
    uint32_t number = name_table_add(&totals->names, result->mangled);
    if (number == totals->kernels.count)
        ARRAY_PUSH(&totals->kernels,
                   (KernelTotal){.mangled = totals->names.names.items[number], .number = number});
    KernelTotal *total = &totals->kernels.items[number];
    totals->launches++;
    total->launches++;
    total->warp_instructions += result->counters.total.executed;
    range_totals_add(&totals->by_range, result->ranges, number, result->nanoseconds);
    if (!is_given_a_time(result))
        return total;
    totals->nanoseconds += result->nanoseconds;
    double overlap = overlap_add(&totals->overlap, (TimeSpan){result->begin_ns, result->end_ns});
    totals->overlap_ns += overlap;
    if (result->energy.is_known) {
        total->joules += total_joules(&result->energy);
        totals->joules += total_joules(&result->energy) -
                          resting_joules(&result->energy) * overlap / result->nanoseconds;
    }
    total->nanoseconds += result->nanoseconds;
    if (result->nanoseconds > total->longest) {
        total->longest = result->nanoseconds;
        total->limiter = find_limiter(result).name;
    }
    return total;
}

static int by_cost(const void *a, const void *b) {
    const KernelTotal *first = a;
    const KernelTotal *second = b;
    if (first->nanoseconds != second->nanoseconds)
        return first->nanoseconds > second->nanoseconds ? -1 : 1;
    if (first->warp_instructions != second->warp_instructions)
        return first->warp_instructions > second->warp_instructions ? -1 : 1;
    return first->number < second->number ? -1 : 1;
}

KernelTotal *costliest_first(const Totals *totals) {
    KernelTotal *sorted = NEW_ARRAY(KernelTotal, totals->kernels.count + 1);
    for (size_t i = 0; i < totals->kernels.count; i++)
        sorted[i] = totals->kernels.items[i];
    qsort(sorted, totals->kernels.count, sizeof *sorted, by_cost);
    return sorted;
}

Notes names_of_kernels(const Totals *totals, size_t width) {
    return distinct_kernel_names((const char *const *)totals->names.names.items,
                                 totals->names.names.count, width);
}

double share_of_time(const Totals *totals, double nanoseconds) {
    return totals->nanoseconds > 0 ? nanoseconds / totals->nanoseconds : 0;
}

void totals_free(Totals *totals) {
    name_table_free(&totals->names);
    range_totals_free(&totals->by_range);
    overlap_free(&totals->overlap);
    free(totals->kernels.items);
}
