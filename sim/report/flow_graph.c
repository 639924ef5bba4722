#include "sim/report/flow.h"

#include "sim/base/demangle.h"

#include <inttypes.h>

// Graphviz expands entities as well as escapes in a quoted string.
static void write_escaped(FILE *out, const char *text) {
    char *copy = copy_string(text);
    make_printable(copy, false);
    for (const char *c = copy; *c; c++) {
        if (*c == '&')
            fputs("&amp;", out);
        else
            fprintf(out, "%s%c", *c == '"' || *c == '\\' ? "\\" : "", *c);
    }
    free(copy);
}

static void write_block(FILE *out, const BasicBlock *block, size_t index) {
    fprintf(out, "  b%zu [label=\"", index);
    ARRAY_FOR_EACH(const CodeLine, line, &block->lines) {
        fprintf(out, "%04" PRIx64 "  ", line->pc);
        write_escaped(out, line->text);
        fputs("\\l", out);
    }
    fputs("\"];\n", out);
    ARRAY_FOR_EACH(const uint32_t, next, &block->successors)
        fprintf(out, "  b%zu -> b%u;\n", index, *next);
}

static void write_branch(FILE *out, const KernelFlow *flow, const DivergentBranch *found) {
    static const char *const colours[] = {"darkgreen", "blue", "red", "gray40"};
    const char *colour = colours[found->placing];
    uint32_t join = flow->blocks.items[found->block].post_dominator;
    fprintf(out, "  b%u [color=%s, penwidth=2];\n", found->block, colour);
    if (found->meeting_block != NO_BLOCK)
        fprintf(out,
                "  b%u -> b%u [style=dashed, constraint=false, color=%s, fontcolor=%s, "
                "label=\"meets: %s\"];\n",
                found->block, found->meeting_block, colour, colour, placing_name(found->placing));
    if (join != NO_BLOCK && found->placing != PLACED_AT_JOIN)
        fprintf(out, "  b%u -> b%u [style=dotted, constraint=false, label=\"post-dominator\"];\n",
                found->block, join);
}

void write_flow_graph(FILE *out, const KernelFlow *flow) {
    char *name = demangle_short(flow->mangled);
    fputs("digraph {\n  labelloc=t;\n  label=\"", out);
    write_escaped(out, name);
    free(name);
    fprintf(out, " for %s\";\n  node [shape=box, fontname=monospace, fontsize=10];\n",
            label_flow_arch(&flow->totals).text);
    for (size_t i = 0; i < flow->blocks.count; i++)
        write_block(out, &flow->blocks.items[i], i);
    ARRAY_FOR_EACH(const DivergentBranch, found, &flow->branches)
        write_branch(out, flow, found);
    fputs("}\n", out);
}
