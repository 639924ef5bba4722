#include "sim/report/flow.h"

#include "sim/base/demangle.h"

#include <inttypes.h>

// Graphviz expands entities as well as escapes in a quoted string.
static void add_escaped(Text *out, const char *text) {
    char *copy = copy_string(text);
    make_printable(copy, false);
    for (const char *c = copy; *c; c++) {
        if (*c == '&')
            text_add(out, "&amp;");
        else
            text_add(out, "%s%c", *c == '"' || *c == '\\' ? "\\" : "", *c);
    }
    free(copy);
}

static void add_block(Text *out, const BasicBlock *block, size_t index) {
    text_add(out, "  b%zu [label=\"", index);
    ARRAY_FOR_EACH(const CodeLine, line, &block->lines) {
        text_add(out, "%04" PRIx64 "  ", line->pc);
        add_escaped(out, line->text);
        text_add(out, "\\l");
    }
    text_add(out, "\"];\n");
    ARRAY_FOR_EACH(const uint32_t, next, &block->successors)
        text_add(out, "  b%zu -> b%u;\n", index, *next);
}

static void add_branch(Text *out, const KernelFlow *flow, const DivergentBranch *found) {
    static const char *const colours[PLACINGS] = {"darkgreen", "blue",       "red",
                                                  "purple",    "darkorange", "gray40"};
    const char *colour = colours[found->placing];
    uint32_t join = flow->blocks.items[found->block].post_dominator;
    text_add(out, "  b%u [color=%s, penwidth=2];\n", found->block, colour);
    if (found->meeting_block != NO_BLOCK)
        text_add(out,
                 "  b%u -> b%u [style=dashed, constraint=false, color=%s, fontcolor=%s, "
                 "label=\"meets: %s\"];\n",
                 found->block, found->meeting_block, colour, colour, placing_name(found->placing));
    if (join != NO_BLOCK && found->placing != PLACED_AT_JOIN)
        text_add(out, "  b%u -> b%u [style=dotted, constraint=false, label=\"post-dominator\"];\n",
                 found->block, join);
}

void describe_flow_graph(const KernelFlow *flow, Text *out) {
    char *name = demangle_short(flow->mangled);
    text_add(out, "digraph {\n  labelloc=t;\n  label=\"");
    add_escaped(out, name);
    free(name);
    text_add(out, " for %s\";\n  node [shape=box, fontname=monospace, fontsize=10];\n",
             label_flow_arch(&flow->totals).text);
    for (size_t i = 0; i < flow->blocks.count; i++)
        add_block(out, &flow->blocks.items[i], i);
    ARRAY_FOR_EACH(const DivergentBranch, found, &flow->branches)
        add_branch(out, flow, found);
    text_add(out, "}\n");
}
