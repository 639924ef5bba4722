#include "isa/amdgpu/lowering/operands.h"

static Field scalar_field(unsigned reg) {
    return in_warp(offsetof(Wave, scalars) + reg * sizeof(uint32_t));
}

Pair scalar_pair(Segment *segment, unsigned first) {
    Value low = segment_word(segment, scalar_field(first));
    return (Pair){low, segment_word(segment, scalar_field(first + 1))};
}

Value scc_value(Segment *segment) {
    Value flag = segment_word(segment, in_warp(offsetof(Wave, scc)));
    return op_subtract(like(flag, 0), flag);
}

void put_scc(Segment *segment, Value truth) {
    segment_set_word(segment, in_warp(offsetof(Wave, scc)), masked(truth, 1));
}

static Value argument_word(Segment *segment, const Argument *argument, unsigned word) {
    Graph *graph = &segment->graph;
    if (argument->kind == ARGUMENT_VECTOR || argument->kind == ARGUMENT_SCALAR) {
        if (word && argument->count < 2)
            return number(graph, 0);
        return argument->kind == ARGUMENT_VECTOR
                   ? segment_row(segment, argument->first + word)
                   : segment_word(segment, scalar_field(argument->first + word));
    }
    if (argument->kind == ARGUMENT_SCC)
        return word ? number(graph, 0) : masked(scc_value(segment), 1);
    return number(graph, (uint32_t)(argument->value >> (32 * word)));
}

Pair argument_value(Segment *segment, const Argument *argument) {
    Value low = argument_word(segment, argument, 0);
    return (Pair){low, argument_word(segment, argument, 1)};
}

void put_argument(Segment *segment, const Argument *argument, Pair value) {
    segment_require(segment,
                    (argument->kind == ARGUMENT_VECTOR || argument->kind == ARGUMENT_SCALAR) &&
                        (argument->count < 2 || value.high));
    for (unsigned word = 0; !segment->is_refused && word <= (argument->count > 1); word++) {
        if (argument->kind == ARGUMENT_VECTOR)
            segment_set_row(segment, argument->first + word, word ? value.high : value.low);
        else
            segment_set_word(segment, scalar_field(argument->first + word),
                             word ? value.high : value.low);
    }
}

void put_exec(Segment *segment, const AmdOperation *operation, Pair mask) {
    put_argument(segment, &(Argument){.kind = ARGUMENT_SCALAR, .first = EXEC, .count = 2}, mask);
    if (operation->narrows_exec) {
        Pair active = segment_active(segment);
        segment_disable(segment, pair_op(MICRO_and, active, inverted_pair(mask)));
    }
}

Pair pair_op(MicroOp op, Pair a, Pair b) {
    Value low = micro_op(op, a.low, b.low, NULL);
    return (Pair){low, micro_op(op, a.high, b.high, NULL)};
}

Pair inverted_pair(Pair a) {
    Value low = inverted(a.low);
    return (Pair){low, inverted(a.high)};
}
