#include "isa/micro/translate.h"

#include "isa/micro/emit.h"

// A longer segment would have more values than the host has registers. The interpreter also runs
// what is left of one when a time slice ends.
enum { LONGEST_SEGMENT = 24 };

static bool has_ended(const Segment *segment) {
    const Ending *ending = &segment->ending;
    return ending->leaves || ending->jumps || ending->base.low || changes_active_lanes(segment);
}

// False if the instruction must begin a segment of its own.
static bool add_instruction(const Lowering *lowering, Segment *segment) {
    lowering->lower(lowering->context, segment);
    bool is_tangled = segment->graph.is_tangled;
    if (is_tangled && segment->end != segment->first) {
        segment_take_back(segment);
        return false;
    }
    // Only the interpreter can tell that a warp has run off the end of its code.
    if (segment->is_refused || is_tangled || segment->end + 1 == lowering->count) {
        segment_take_back(segment);
        segment->ending.leaves = number(&segment->graph, 1);
    }
    if (!segment->ending.leaves && may_want_records(&lowering->code[segment->end]))
        segment->ending.leaves = number(&segment->graph, 0);
    segment->settled = segment->assignments.count;
    segment->end++;
    return true;
}

static bool *find_targets(const Lowering *lowering, CodeRange range) {
    bool *is_target = NEW_ARRAY(bool, range.end - range.first);
    for (uint32_t i = 0; i < lowering->count; i++) {
        uint32_t target = lowering->target_of(lowering->context, i);
        if (target >= range.first && target < range.end)
            is_target[target - range.first] = true;
    }
    return is_target;
}

static bool only_leaves(const Segment *segment) {
    return segment->end == segment->first + 1 && always_leaves(&segment->ending);
}

void translate(const Lowering *lowering, CodeRange range, Text *source, bool *entries) {
    bool *is_target = find_targets(lowering, range);
    Text body = {0};
    uint8_t global_accesses = 0;
    Segment segment = {.graph = {.lanes = lowering->lanes, .active = in_warp(lowering->active)}};
    for (segment_reset(&segment, range.first); segment.first < range.end;
         segment_reset(&segment, segment.end)) {
        while (add_instruction(lowering, &segment) && !has_ended(&segment) &&
               segment.end < range.end && !is_target[segment.end - range.first] &&
               segment.end - segment.first < LONGEST_SEGMENT)
            continue;
        entries[segment.first - range.first] = !only_leaves(&segment);
        AccessorKind kind = segment.ending.accessor;
        if (segment.ending.base.low && kind != ACCESSOR_LOAD_SHARED &&
            kind != ACCESSOR_STORE_SHARED)
            segment.ending.access.ordinal = global_accesses++;
        emit_segment(&body, lowering, range, &segment);
    }
    emit_function(source, lowering, range, entries, &body);
    text_free(&body);
    free(is_target);
}
