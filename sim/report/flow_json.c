#include "sim/report/flow.h"

#include "sim/base/demangle.h"

#include <inttypes.h>

static json_t *number_unless(uint64_t number, uint64_t none) {
    return number == none ? json_null() : json_integer((json_int_t)number);
}

static json_t *pc_as_json(uint64_t pc) {
    return pc == NO_PC ? json_null() : json_sprintf("0x%04" PRIx64, pc);
}

// Takes `text`.
static json_t *printable(char *text) {
    make_printable(text, false);
    json_t *string = json_string(text);
    free(text);
    return string;
}

static json_t *add_weight(json_t *object, BranchWeight weight) {
    json_object_set_new(object, "executed", json_integer((json_int_t)weight.executed));
    json_object_set_new(object, "splits", json_integer((json_int_t)weight.splits));
    return object;
}

static json_t *weights_as_json(const FlowCounts *counts) {
    static const char *const fields[FLOW_COUNTS] = {
#define FLOW_COUNT(id, field, is_greatest, label) field,
#include "sim/stats/flow_counts.def"
#undef FLOW_COUNT
    };
    json_t *object = json_pack("{s:I}", "launches", (json_int_t)counts->launches);
    for (Placing placing = 0; placing < PLACINGS; placing++)
        json_object_set_new(object, fields[COUNT_AT_JOIN + placing],
                            add_weight(json_object(), counts->weights[placing]));
    json_object_set_new(object, "uniform", add_weight(json_object(), counts->uniform));
    return object;
}

static json_t *counts_as_json(const FlowCounts *counts) {
    json_t *object = json_pack("{s:s}", "arch", label_flow_arch(counts).text);
#define FLOW_COUNT(id, field, is_greatest, label)                                                  \
    json_object_set_new(object, field, json_integer((json_int_t)counts->counts[COUNT_##id]));
#include "sim/stats/flow_counts.def"
#undef FLOW_COUNT
    if (counts->is_weighed)
        json_object_set_new(object, "trace", weights_as_json(counts));
    return require_memory(object);
}

json_t *flow_totals_as_json(const FlowTotals *totals) {
    json_t *architectures = json_array();
    ARRAY_FOR_EACH(const FlowCounts, counts, totals)
        json_array_append_new(architectures, counts_as_json(counts));
    return require_memory(architectures);
}

json_t *flow_file_as_json(const char *path, const FlowTotals *totals) {
    return require_memory(json_pack("{s:o, s:o}", "file", printable(copy_string(path)),
                                    "architectures", flow_totals_as_json(totals)));
}

static json_t *block_as_json(const BasicBlock *block) {
    json_t *successors = json_array();
    ARRAY_FOR_EACH(const uint32_t, next, &block->successors)
        json_array_append_new(successors, json_integer(*next));
    return json_pack("{s:o, s:o, s:o, s:o}", "first_pc", pc_as_json(block->lines.items[0].pc),
                     "last_pc", pc_as_json(block->lines.items[block->lines.count - 1].pc),
                     "successors", successors, "post_dominator",
                     number_unless(block->post_dominator, NO_BLOCK));
}

static json_t *branch_as_json(const DivergentBranch *found, bool is_weighed) {
    json_t *object = json_pack(
        "{s:o, s:o, s:o, s:o, s:o, s:s, s:s, s:I}", "pc", pc_as_json(found->branch.pc), "text",
        printable(copy_string(found->branch.text)), "line", number_unless(found->branch.line, 0),
        "post_dominator_pc", pc_as_json(found->join_pc), "reconvergence_pc",
        pc_as_json(found->meeting_pc), "reconvergence", placing_name(found->placing), "barrier",
        mechanism_name(found->mechanism), "repeated_instructions", (json_int_t)found->repeated);
    return is_weighed ? add_weight(object, found->weight) : object;
}

json_t *flow_as_json(const KernelFlow *flow) {
    json_t *blocks = json_array();
    json_t *branches = json_array();
    ARRAY_FOR_EACH(const BasicBlock, block, &flow->blocks)
        json_array_append_new(blocks, block_as_json(block));
    ARRAY_FOR_EACH(const DivergentBranch, found, &flow->branches)
        json_array_append_new(branches, branch_as_json(found, flow->totals.is_weighed));
    return require_memory(
        json_pack("{s:o, s:o, s:o, s:s, s:o, s:o, s:o}", "name", printable(demangle(flow->mangled)),
                  "mangled", printable(copy_string(flow->mangled)), "file",
                  printable(copy_string(flow->path)), "arch", label_flow_arch(&flow->totals).text,
                  "counts", counts_as_json(&flow->totals), "branches", branches, "blocks", blocks));
}
