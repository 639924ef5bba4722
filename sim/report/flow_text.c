#include "sim/report/flow.h"

#include "sim/base/bits.h"
#include "sim/base/demangle.h"

#include <inttypes.h>
#include <string.h>

static const struct {
    bool is_greatest;
    const char *label;
} rows[FLOW_COUNTS] = {
#define FLOW_COUNT(id, field, is_greatest, label) {is_greatest, label},
#include "sim/stats/flow_counts.def"
#undef FLOW_COUNT
};

static unsigned rank_of(const FlowCounts *counts) {
    return 2 * counts->arch + counts->arch_specific;
}

void flow_totals_add(FlowTotals *totals, const FlowCounts *more) {
    size_t position = 0;
    while (position < totals->count && rank_of(&totals->items[position]) < rank_of(more))
        position++;
    if (position == totals->count || rank_of(&totals->items[position]) != rank_of(more)) {
        ARRAY_PUSH(totals, *more);
        memmove(&totals->items[position + 1], &totals->items[position],
                (totals->count - 1 - position) * sizeof *more);
        totals->items[position] = *more;
        return;
    }
    uint64_t *counts = totals->items[position].counts;
    for (FlowCount i = 0; i < FLOW_COUNTS; i++)
        counts[i] =
            rows[i].is_greatest ? max_u64(counts[i], more->counts[i]) : counts[i] + more->counts[i];
}

Label label_flow_arch(const FlowCounts *counts) {
    Label label;
    snprintf(label.text, sizeof label.text, "sm_%u%s", counts->arch,
             counts->arch_specific ? "a" : "");
    return label;
}

static Label label_pc(uint64_t pc) {
    Label label = {"none"};
    if (pc != NO_PC)
        snprintf(label.text, sizeof label.text, "0x%04" PRIx64, pc);
    return label;
}

void describe_flow_branches(const KernelFlow *flow, Text *text) {
    char *name = demangle_short(flow->mangled);
    make_printable(name, false);
    text_add(text, "%s for %s: %zu basic block%s, %zu branch%s that may diverge\n", name,
             label_flow_arch(&flow->totals).text, flow->blocks.count, plural(flow->blocks.count),
             flow->branches.count, flow->branches.count == 1 ? "" : "es");
    free(name);
    if (flow->branches.count)
        text_add(text, "  %-35s %-15s %-9s %-15s %-13s %s\n", "branch", "post-dominator",
                 "meets at", "which is", "barrier", "line");
    ARRAY_FOR_EACH(const DivergentBranch, found, &flow->branches) {
        text_add(text, "  %s %-28.28s %-15s %-9s %-15s ", label_pc(found->branch.pc).text,
                 found->branch.text, label_pc(found->join_pc).text,
                 label_pc(found->meeting_pc).text, placing_name(found->placing));
        if (found->branch.line)
            text_add(text, "%-13s %u\n", mechanism_name(found->mechanism), found->branch.line);
        else
            text_add(text, "%s\n", mechanism_name(found->mechanism));
    }
    text_add(text, "\n");
}

void describe_flow_totals(const FlowTotals *totals, Text *text) {
    text_add(text, "%36s", "");
    ARRAY_FOR_EACH(const FlowCounts, column, totals)
        text_add(text, " %9s", label_flow_arch(column).text);
    for (FlowCount i = 0; i < FLOW_COUNTS; i++) {
        text_add(text, "\n%-36s", rows[i].label);
        ARRAY_FOR_EACH(const FlowCounts, column, totals)
            text_add(text, " %9s", label_count(column->counts[i]).text);
    }
    text_add(text, "\n");
}
