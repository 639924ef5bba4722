#include "sim/report/summary.h"

#include "isa/arch.h"
#include "sim/report/kernel_text.h"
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
    if (!summary->in_full)
        fprintf(out, "\n%7s  %-*s %9s %13s %6s  %s\n", "Kernel", NAME_WIDTH, "Name", "Time",
                "Instructions", "Lanes", "Limited by");
}

static void print_row(FILE *out, const KernelResult *result) {
    const InstructionCounters *total = &result->counters.total;
    char *name = short_kernel_name(result->mangled, NAME_WIDTH);
    fprintf(out, "%7" PRIu64 "  %-*s %9s %13s %5.0f%%  %s\n", result->id, NAME_WIDTH, name,
            result->timed ? label_time(result->nanoseconds).text : "-",
            label_count(total->executed).text,
            percent(total->enabled_lanes, total->executed * result->lanes),
            result->timed ? find_limiter(result).name : "-");
    free(name);
}

void summary_add_kernel(Summary *summary, const KernelResult *result) {
    summary->kernels++;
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
        if (summary->estimated)
            fprintf(out, "--sample estimated the times of %s of them\n",
                    label_count(summary->estimated).text);
    }
    text_free(&summary->longest);
}
