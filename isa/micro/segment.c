#include "isa/micro/segment.h"

static Value assigned_to(const Segment *segment, Field field) {
    for (size_t i = segment->settled; i--;) {
        if (is_same_field(segment->assignments.items[i].field, field))
            return segment->assignments.items[i].value;
    }
    return NULL;
}

static Field field_of_row(const Segment *segment, unsigned row) {
    return (Field){.area = IN_REGISTERS,
                   .offset = row * segment->graph.lanes * (uint32_t)sizeof(uint32_t)};
}

Value segment_word(Segment *segment, Field field) {
    Value assigned = assigned_to(segment, field);
    return assigned ? assigned : word_at(&segment->graph, field);
}

Value segment_row(Segment *segment, unsigned row) {
    Value assigned = assigned_to(segment, field_of_row(segment, row));
    return assigned ? assigned : row_at(&segment->graph, field_of_row(segment, row));
}

Pair segment_active(Segment *segment) {
    return mask_at(&segment->graph, segment->graph.active);
}

void segment_set_word(Segment *segment, Field field, Value value) {
    segment_require(segment, is_shared(value));
    ARRAY_PUSH(&segment->assignments, (Assignment){field, value});
}

void segment_set_row(Segment *segment, unsigned row, Value value) {
    segment->graph.is_tangled |= value->stage == AFTER_LOOP;
    ARRAY_PUSH(&segment->assignments, (Assignment){field_of_row(segment, row), value});
}

void segment_disable(Segment *segment, Pair lanes) {
    if (!is_number(lanes.low, 0) || !is_number(lanes.high, 0))
        ARRAY_PUSH(&segment->disabled, (DisabledLanes){segment->end, lanes});
}

void segment_take_back(Segment *segment) {
    segment->assignments.count = segment->settled;
    while (segment->disabled.count &&
           segment->disabled.items[segment->disabled.count - 1].instruction == segment->end)
        segment->disabled.count--;
    segment->ending = (Ending){0};
    segment->is_refused = segment->graph.is_tangled = false;
}

bool is_overwritten(const Segment *segment, const Assignment *assignment) {
    const Assignment *end = segment->assignments.items + segment->assignments.count;
    for (const Assignment *later = assignment + 1; later < end; later++) {
        if (is_same_field(later->field, assignment->field))
            return true;
    }
    return false;
}

bool changes_active_lanes(const Segment *segment) {
    ARRAY_FOR_EACH(const Assignment, assignment, &segment->assignments) {
        if (assignment->field.area == IN_WARP &&
            assignment->field.offset - segment->graph.active.offset < segment->graph.lanes / 8)
            return true;
    }
    return false;
}

void segment_reset(Segment *segment, uint32_t first) {
    graph_clear(&segment->graph);
    free(segment->assignments.items);
    free(segment->disabled.items);
    *segment = (Segment){.graph = segment->graph, .first = first, .end = first};
}
