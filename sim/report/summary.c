#include "sim/report/summary.h"

#include "isa/arch.h"
#include "sim/report/kernel_text.h"
#include "sim/report/vocabulary.h"
#include "sim/stats/agreement.h"
#include "sim/stats/limiter.h"

#include <inttypes.h>

enum {
    NAME_WIDTH = 44,
    TOTAL_NAME_WIDTH = 72,
    KERNELS_SHOWN = 15,
    RANGES_SHOWN = 30,
    RANGE_WIDTH = 24
};

void summary_begin(Summary *summary, FILE *out, const RunInfo *run, bool all_in_full) {
    *summary =
        (Summary){.out = out, .in_full = all_in_full || run->kernels <= MOST_KERNELS_IN_FULL};
    const Config *config = run->config;
    summary->is_amd = isa_of(config->gpu_arch) == ISA_AMDGPU;
    fprintf(out, "%s: %s, %" PRIu64 " %s%s at %.6g MHz\n", config->name,
            config->description ? config->description : "a custom GPU", config->sm_count,
            summary->is_amd ? "CU" : "SM", plural(config->sm_count),
            (double)config->core_clock / 1e6);
    Text *rows = &summary->heading;
    text_add(rows, "\n%7s  %-*s %9s", "Kernel", NAME_WIDTH, "Name", "Time");
    if (run->mode == MODE_BOTH)
        text_add(rows, " %10s", "Analytical");
    if (mode_estimates(run->mode))
        text_add(rows, " %9s", "Roofline");
    text_add(rows, " %13s %6s  %s\n", "Instructions", "Lanes", "Limited by");
}

static bool is_flagged(const KernelResult *result) {
    return result->timed && result->estimate.is_known && find_agreement(result).is_flagged;
}

static void add_row(Text *out, const KernelResult *result) {
    const InstructionCounters *total = &result->counters.total;
    const Estimate *estimate = &result->estimate;
    text_add(out, "%9s", is_given_a_time(result) ? label_time(result->nanoseconds).text : "-");
    if (estimate->is_known && result->timed)
        text_add(out, " %10s", label_time(estimate->time).text);
    if (estimate->is_known)
        text_add(out, " %9s", label_time(estimate->roofline).text);
    text_add(out, " %13s %5.0f%%  %s", label_count(total->executed).text,
             percent(total->enabled_lanes, total->executed * result->lanes),
             is_given_a_time(result) ? limiter_word(result->is_amd, find_limiter(result).name)
                                     : "-");
    if (is_flagged(result))
        text_add(out, "  DISAGREEMENT on %s", find_agreement(result).name);
    text_add(out, "\n");
}

void summary_add_kernel(Summary *summary, const KernelResult *result, uint32_t kernel) {
    summary->kernels++;
    summary->flagged += is_flagged(result);
    summary->estimated += result->sampling.was_tried && result->sampling.share < 1;
    summary->warp_instructions += result->counters.total.executed;
    summary->thread_instructions += result->counters.total.enabled_lanes;
    summary->cycles += result->cycles;
    summary->nanoseconds += result->nanoseconds;
    if (summary->in_full || result->cycles > summary->longest_cycles) {
        summary->longest_cycles = result->cycles;
        summary->longest.count = 0;
        describe_kernel(result, &summary->longest);
    }
    if (summary->in_full) {
        fprintf(summary->out, "\n%s", text_string(&summary->longest));
    } else if (summary->kernels <= MOST_SUMMARY_ROWS) {
        SummaryRow *row = &summary->rows[summary->kernels - 1];
        *row = (SummaryRow){.launch = result->id, .kernel = kernel};
        add_row(&row->figures, result);
    }
    fflush(summary->out);
}

static void print_share(const Summary *summary, const Totals *totals, double nanoseconds) {
    if (totals->nanoseconds > 0)
        fprintf(summary->out, "%6.1f%% %9s", 100 * share_of_time(totals, nanoseconds),
                label_time(nanoseconds).text);
    else
        fprintf(summary->out, "%7s %9s", "-", "-");
}

static void print_total(const Summary *summary, const Totals *totals, const KernelTotal *total,
                        const char *name) {
    print_share(summary, totals, total->nanoseconds);
    fprintf(summary->out, " %9s  %-10s  %s\n", label_count(total->launches).text,
            total->limiter ? limiter_word(summary->is_amd, total->limiter) : "-", name);
}

static void print_totals(const Summary *summary, const Totals *totals) {
    KernelTotal *sorted = costliest_first(totals);
    KernelTotal rest = {0};
    Notes names = names_of_kernels(totals, TOTAL_NAME_WIDTH);
    fprintf(summary->out, "\n%7s %9s %9s  %-10s  %s\n", "Share", "Time", "Launches", "Limited by",
            "By kernel");
    for (size_t i = 0; i < totals->kernels.count; i++) {
        if (i >= KERNELS_SHOWN && !summary->in_full) {
            rest.launches += sorted[i].launches;
            rest.nanoseconds += sorted[i].nanoseconds;
            continue;
        }
        print_total(summary, totals, &sorted[i], names.items[sorted[i].number]);
    }
    if (rest.launches) {
        char *name = format_string("and %zu more, which --json lists",
                                   totals->kernels.count - KERNELS_SHOWN);
        print_total(summary, totals, &rest, name);
        free(name);
    }
    notes_free(&names);
    free(sorted);
}

static void print_ranges(const Summary *summary, const Totals *totals) {
    const RangeTotals *all = &totals->by_range;
    RangeList ranges = list_ranges(all, summary->in_full ? SIZE_MAX : RANGES_SHOWN);
    Notes names = names_of_kernels(totals, TOTAL_NAME_WIDTH);
    fprintf(summary->out, "\n%7s %9s %9s  %-*s  %s\n", "Share", "Time", "Launches", RANGE_WIDTH,
            "By NVTX range", totals->nanoseconds > 0 ? "Its costliest kernel" : "Its first kernel");
    ARRAY_FOR_EACH(const RangeTotal *const, entry, &ranges) {
        const RangeTotal *range = *entry;
        char *name = format_string("%*s%s", 2 * ((int)range->depth - 1), "", range->name);
        print_share(summary, totals, range->nanoseconds);
        // A character of several bytes takes one column.
        int width = RANGE_WIDTH;
        for (const char *byte = name; *byte; byte++)
            width += (*byte & 0xc0) == 0x80;
        fprintf(summary->out, " %9s  %-*s  %s\n", label_count(range->launches).text, width, name,
                names.items[costliest_in(all, range)->kernel]);
        free(name);
    }
    if (ranges.count + 1 < all->ranges.count)
        fprintf(summary->out, "%29sand %zu more, which --json lists\n", "",
                all->ranges.count - 1 - ranges.count);
    notes_free(&names);
    free(ranges.items);
}

static void print_rows(const Summary *summary, const Totals *totals) {
    Notes names = names_of_kernels(totals, NAME_WIDTH);
    fputs(text_string(&summary->heading), summary->out);
    for (const SummaryRow *row = summary->rows; row < summary->rows + summary->kernels; row++)
        fprintf(summary->out, "%7" PRIu64 "  %-*s %s", row->launch, NAME_WIDTH,
                names.items[row->kernel], text_string(&row->figures));
    notes_free(&names);
}

void summary_end(Summary *summary, const Totals *totals) {
    FILE *out = summary->out;
    if (summary->kernels > MOST_KERNELS_IN_FULL)
        print_totals(summary, totals);
    if (totals->by_range.ranges.count > 1)
        print_ranges(summary, totals);
    if (!summary->in_full && summary->kernels > MOST_SUMMARY_ROWS)
        fputs("\n--csv and --json have each launch.\n", out);
    else if (!summary->in_full && summary->kernels)
        print_rows(summary, totals);
    if (!summary->in_full && summary->longest.count)
        fprintf(out, "\nThe longest kernel (--details shows every one like this):\n\n%s",
                text_string(&summary->longest));
    if (summary->kernels > 1) {
        fprintf(out, "\nTotal: %s kernels, ", label_count(summary->kernels).text);
        if (summary->cycles)
            fprintf(out, "%s (%s cycles), ", label_time(summary->nanoseconds).text,
                    label_count(summary->cycles).text);
        fprintf(out, "%s %s instructions, %s thread instructions\n",
                label_count(summary->warp_instructions).text, summary->is_amd ? "wave" : "warp",
                label_count(summary->thread_instructions).text);
        if (totals->overlap_ns > 0)
            fprintf(out, "They overlap, and together keep the GPU busy for %s\n",
                    label_time(totals->nanoseconds - totals->overlap_ns).text);
        if (totals->joules > 0)
            fprintf(out, "They take %s, at %.0f W\n", label_energy(totals->joules).text,
                    totals->joules / (totals->nanoseconds - totals->overlap_ns) * 1e9);
        if (summary->flagged)
            fprintf(out, "The two models differ by over 25%% on %s of them\n",
                    label_count(summary->flagged).text);
        if (summary->estimated)
            fprintf(out, "--sample estimated the times of %s of them\n",
                    label_count(summary->estimated).text);
    }
    for (size_t i = 0; i < MOST_SUMMARY_ROWS; i++)
        text_free(&summary->rows[i].figures);
    text_free(&summary->heading);
    text_free(&summary->longest);
}
