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
    FlowCounts *total = &totals->items[position];
    total->launches += more->launches;
    weight_add(&total->uniform, more->uniform);
    for (Placing placing = 0; placing < PLACINGS; placing++)
        weight_add(&total->weights[placing], more->weights[placing]);
    uint64_t *counts = total->counts;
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

static void add_printable(Text *text, const char *before, const char *name) {
    char *copy = copy_string(name);
    make_printable(copy, false);
    text_add(text, "%s%s", before, copy);
    free(copy);
}

static void describe_branch(const DivergentBranch *found, bool is_weighed, Text *text) {
    text_add(text, "  %s %-28.28s %-15s %-9s %-15s ", label_pc(found->branch.pc).text,
             found->branch.text, label_pc(found->join_pc).text, label_pc(found->meeting_pc).text,
             placing_name(found->placing));
    if (is_weighed)
        text_add(text, "%11s %11s  ", label_count(found->weight.executed).text,
                 label_count(found->weight.splits).text);
    if (found->branch.line)
        text_add(text, "%-13s %u\n", mechanism_name(found->mechanism), found->branch.line);
    else
        text_add(text, "%s\n", mechanism_name(found->mechanism));
}

void describe_flow_branches(const KernelFlow *flow, bool names_file, Text *text) {
    char *name = demangle_short(flow->mangled);
    add_printable(text, "", name);
    free(name);
    text_add(text, " for %s", label_flow_arch(&flow->totals).text);
    if (names_file)
        add_printable(text, " in ", flow->path);
    text_add(text, ": %zu basic block%s, %zu branch%s that may diverge\n", flow->blocks.count,
             plural(flow->blocks.count), flow->branches.count,
             flow->branches.count == 1 ? "" : "es");
    if (flow->branches.count)
        text_add(text, "  %-35s %-15s %-9s %-15s %s%-13s %s\n", "branch", "post-dominator",
                 "meets at", "which is", flow->totals.is_weighed ? "   executed      splits  " : "",
                 "barrier", "line");
    ARRAY_FOR_EACH(const DivergentBranch, found, &flow->branches)
        describe_branch(found, flow->totals.is_weighed, text);
    text_add(text, "\n");
}

void describe_flow_files(const char *const *paths, const FlowTotals *files, size_t count,
                         Text *text) {
    text_add(text, "%-8s %9s %12s %15s", "", "kernels", "may diverge",
             placing_name(PLACED_AT_JOIN));
    for (Placing placing = PLACED_EARLIER; placing < PLACINGS; placing++)
        text_add(text, " %9s", placing_name(placing));
    text_add(text, "  file\n");
    for (size_t file = 0; file < count; file++) {
        ARRAY_FOR_EACH(const FlowCounts, row, &files[file]) {
            text_add(text, "%-8s %9s %12s", label_flow_arch(row).text,
                     label_count(row->counts[COUNT_KERNELS]).text,
                     label_count(row->counts[COUNT_DIVERGENT]).text);
            for (Placing placing = 0; placing < PLACINGS; placing++)
                text_add(text, " %*s", placing == PLACED_AT_JOIN ? 15 : 9,
                         label_count(row->counts[COUNT_AT_JOIN + placing]).text);
            add_printable(text, "  ", paths[file]);
            text_add(text, "\n");
        }
    }
    text_add(text, "\n");
}

static void add_cell(Text *text, uint64_t count) {
    text_add(text, " %11s", label_count(count).text);
}

// The row of PLACINGS is for the branches that were judged uniform.
static uint64_t weight_in_row(const FlowCounts *counts, Placing row, bool is_splits) {
    BranchWeight weight = row == PLACINGS ? counts->uniform : counts->weights[row];
    return is_splits ? weight.splits : weight.executed;
}

static void describe_weights(const FlowTotals *totals, bool is_splits, Text *text) {
    text_add(text, "\n%-36s", is_splits ? "Splits of a warp" : "Branches executed");
    ARRAY_FOR_EACH(const FlowCounts, column, totals) {
        uint64_t sum = 0;
        for (Placing row = 0; row <= PLACINGS; row++)
            sum += weight_in_row(column, row, is_splits);
        add_cell(text, sum);
    }
    for (Placing row = 0; row <= PLACINGS; row++) {
        text_add(text, "\n%-36s",
                 row == PLACINGS ? "  judged uniform" : rows[COUNT_AT_JOIN + row].label + 2);
        ARRAY_FOR_EACH(const FlowCounts, column, totals)
            add_cell(text, weight_in_row(column, row, is_splits));
    }
}

void describe_flow_totals(const FlowTotals *totals, Text *text) {
    text_add(text, "%36s", "");
    ARRAY_FOR_EACH(const FlowCounts, column, totals)
        text_add(text, " %11s", label_flow_arch(column).text);
    for (FlowCount i = 0; i < FLOW_COUNTS; i++) {
        text_add(text, "\n%-36s", rows[i].label);
        ARRAY_FOR_EACH(const FlowCounts, column, totals)
            add_cell(text, column->counts[i]);
    }
    if (totals->count && totals->items[0].is_weighed) {
        text_add(text, "\n\n%-36s", "Launches in the trace");
        ARRAY_FOR_EACH(const FlowCounts, column, totals)
            add_cell(text, column->launches);
        describe_weights(totals, false, text);
        describe_weights(totals, true, text);
    }
    text_add(text, "\n");
}
