#include "sim/report/summary.h"

#include "isa/arch.h"
#include "sim/report/kernel_text.h"
#include "sim/stats/agreement.h"
#include "sim/stats/limiter.h"

#include <inttypes.h>

enum { NAME_WIDTH = 44 };

void summary_begin(Summary *summary, FILE *out, const RunInfo *run, bool all_in_full) {
    *summary =
        (Summary){.out = out, .in_full = all_in_full || run->kernels <= MOST_KERNELS_IN_FULL};
    const Config *config = run->config;
    fprintf(out, "%s: %s, %" PRIu64 " %s%s at %.6g MHz\n", config->name,
            config->description ? config->description : "a custom GPU", config->sm_count,
            isa_of(config->gpu_arch) == ISA_AMDGPU ? "CU" : "SM", plural(config->sm_count),
            (double)config->core_clock / 1e6);
    if (summary->in_full)
        return;
    fprintf(out, "\n%7s  %-*s %9s", "Kernel", NAME_WIDTH, "Name", "Time");
    if (run->mode == MODE_BOTH)
        fprintf(out, " %10s", "Analytical");
    if (mode_estimates(run->mode))
        fprintf(out, " %9s", "Roofline");
    fprintf(out, " %13s %6s  %s\n", "Instructions", "Lanes", "Limited by");
}

static bool is_flagged(const KernelResult *result) {
    return result->timed && result->estimate.is_known && find_agreement(result).is_flagged;
}

static void print_row(FILE *out, const KernelResult *result) {
    const InstructionCounters *total = &result->counters.total;
    const Estimate *estimate = &result->estimate;
    char *name = short_kernel_name(result->mangled, NAME_WIDTH);
    fprintf(out, "%7" PRIu64 "  %-*s %9s", result->id, NAME_WIDTH, name,
            is_given_a_time(result) ? label_time(result->nanoseconds).text : "-");
    free(name);
    if (estimate->is_known && result->timed)
        fprintf(out, " %10s", label_time(estimate->time).text);
    if (estimate->is_known)
        fprintf(out, " %9s", label_time(estimate->roofline).text);
    fprintf(out, " %13s %5.0f%%  %s", label_count(total->executed).text,
            percent(total->enabled_lanes, total->executed * result->lanes),
            is_given_a_time(result) ? find_limiter(result).name : "-");
    if (is_flagged(result))
        fprintf(out, "  DISAGREEMENT on %s", find_agreement(result).name);
    fputc('\n', out);
}

void summary_add_kernel(Summary *summary, const KernelResult *result) {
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
    if (summary->in_full)
        fprintf(summary->out, "\n%s", text_string(&summary->longest));
    else
        print_row(summary->out, result);
    fflush(summary->out);
}

void summary_end(Summary *summary) {
    FILE *out = summary->out;
    if (!summary->in_full && summary->longest.count)
        fprintf(out, "\nThe longest kernel (--details shows every one like this):\n\n%s",
                text_string(&summary->longest));
    if (summary->kernels > 1) {
        fprintf(out, "\nTotal: %s kernels, ", label_count(summary->kernels).text);
        if (summary->cycles)
            fprintf(out, "%s (%s cycles), ", label_time(summary->nanoseconds).text,
                    label_count(summary->cycles).text);
        fprintf(out, "%s warp instructions, %s thread instructions\n",
                label_count(summary->warp_instructions).text,
                label_count(summary->thread_instructions).text);
        if (summary->flagged)
            fprintf(out, "The two models differ by over 25%% on %s of them\n",
                    label_count(summary->flagged).text);
        if (summary->estimated)
            fprintf(out, "--sample estimated the times of %s of them\n",
                    label_count(summary->estimated).text);
    }
    text_free(&summary->longest);
}
