#include "isa/micro/value.h"

#include "sim/base/bits.h"

#include <string.h>

void graph_clear(Graph *graph) {
    ARRAY_FOR_EACH(GraphNode *, node, &graph->nodes)
        free(*node);
    free(graph->nodes.items);
    *graph = (Graph){.lanes = graph->lanes, .active = graph->active};
}

static Value obtain(Graph *graph, GraphNode wanted) {
    for (size_t i = graph->nodes.count; i--;) {
        const GraphNode *node = graph->nodes.items[i];
        if (node->op == wanted.op && node->number == wanted.number &&
            !memcmp(node->operands, wanted.operands, sizeof wanted.operands) &&
            is_same_field(node->field, wanted.field))
            return node;
    }
    GraphNode *node = NEW(GraphNode);
    *node = wanted;
    node->graph = graph;
    node->id = (uint32_t)graph->nodes.count;
    ARRAY_PUSH(&graph->nodes, node);
    return node;
}

Value number(Graph *graph, uint32_t value) {
    return obtain(graph, (GraphNode){.op = MICRO_NUMBER, .number = value});
}

Value lane_number(Graph *graph) {
    return obtain(graph, (GraphNode){.op = MICRO_LANE, .stage = IN_LOOP});
}

Value word_at(Graph *graph, Field field) {
    return obtain(graph, (GraphNode){.op = MICRO_WORD, .field = field});
}

Value row_at(Graph *graph, Field field) {
    return obtain(graph, (GraphNode){.op = MICRO_ROW, .stage = IN_LOOP, .field = field});
}

Pair mask_at(Graph *graph, Field field) {
    Value low = word_at(graph, field);
    field.offset += graph->lanes > 32 ? (uint32_t)sizeof(uint32_t) : 0;
    return (Pair){low, word_at(graph, field)};
}

static bool works_on_words(MicroOp op) {
    return op <= MICRO_select;
}

static uint32_t evaluate(MicroOp op, uint32_t a, uint32_t b, uint32_t c) {
    switch (op) {
#define INTEGER_OP(name, operands, on_words, on_chunks)                                            \
    case MICRO_##name:                                                                             \
        return (uint32_t)(on_words);
#define VECTOR_OP(name, operands, on_chunks)
#include "isa/micro/micro_ops.def"
    default:
        return 0;
    }
}

static bool is_shift(MicroOp op) {
    return op >= MICRO_shift_left && op <= MICRO_shift_right_signed;
}

static bool is_bitwise(MicroOp op) {
    return op == MICRO_and || op == MICRO_or || op == MICRO_xor;
}

static bool commutes(MicroOp op) {
    return works_on_words(op) && !is_shift(op) && op != MICRO_subtract && op < MICRO_less;
}

static Value simplify_with_number(MicroOp op, Value a, Value b) {
    uint32_t value = b->number;
    bool is_product =
        op == MICRO_multiply || op == MICRO_multiply_high || op == MICRO_multiply_high_signed;
    if (value == (op == MICRO_or ? UINT32_MAX : 0) &&
        (is_product || op == MICRO_and || op == MICRO_or || op == MICRO_less))
        return b;
    if (value == (op == MICRO_and ? UINT32_MAX : 0) &&
        (op == MICRO_add || op == MICRO_subtract || is_bitwise(op) || is_shift(op)))
        return a;
    if (op == MICRO_xor && a->op == MICRO_xor && a->operands[1] == b)
        return a->operands[0];
    if (!is_product || count_bits(value) != 1 || value >> 31)
        return NULL;
    unsigned power = lowest_bit(value);
    if (op == MICRO_multiply)
        return op_shift_left(a, number(a->graph, power));
    if (op == MICRO_multiply_high_signed)
        return op_shift_right_signed(a, number(a->graph, power ? 32 - power : 31));
    return power ? op_shift_right(a, number(a->graph, 32 - power)) : number(a->graph, 0);
}

// Returns NULL if nothing is simpler.
static Value simplify(MicroOp op, Value a, Value b, Value c) {
    if (op == MICRO_select)
        return is_number(a, UINT32_MAX) || b == c ? b : is_number(a, 0) ? c : NULL;
    if ((op == MICRO_first_doubles || op == MICRO_second_doubles) && a->op == MICRO_low_words &&
        b->op == MICRO_high_words && !memcmp(a->operands, b->operands, sizeof a->operands))
        return a->operands[op == MICRO_second_doubles];
    if (!works_on_words(op))
        return NULL;
    if (is_shift(op) && is_number(a, 0))
        return a;
    if (a == b && (op == MICRO_less || op == MICRO_xor))
        return number(a->graph, 0);
    if (a == b && (op == MICRO_and || op == MICRO_or))
        return a;
    return b->op == MICRO_NUMBER ? simplify_with_number(op, a, b) : NULL;
}

static Value staged(Graph *graph, GraphNode node) {
    bool is_late = false;
    for (size_t i = 0; i < COUNT_OF(node.operands) && node.operands[i]; i++) {
        node.stage = node.operands[i]->stage == IN_LOOP ? IN_LOOP : node.stage;
        is_late |= node.operands[i]->stage == AFTER_LOOP;
    }
    graph->is_tangled |= is_late && node.stage == IN_LOOP;
    node.stage = is_late && node.stage != IN_LOOP ? AFTER_LOOP : node.stage;
    return obtain(graph, node);
}

Value micro_op(MicroOp op, Value a, Value b, Value c) {
    if (works_on_words(op) && a->op == MICRO_NUMBER && b->op == MICRO_NUMBER &&
        (!c || c->op == MICRO_NUMBER))
        return number(a->graph, evaluate(op, a->number, b->number, c ? c->number : 0));
    if (commutes(op) && a->op == MICRO_NUMBER)
        return micro_op(op, b, a, c);
    Value simpler = simplify(op, a, b, c);
    return simpler
               ? simpler
               : staged(a->graph, (GraphNode){.op = op,
                                              .operands = {a, b, c},
                                              .stage = works_on_words(op) ? BEFORE_LOOP : IN_LOOP});
}

// The truths behind a mask that the loop itself makes are found by undoing the logic on its words.
Value truths_of(Pair mask) {
    Value low = mask.low;
    Value high = mask.high;
    Graph *graph = low->graph;
    Pair active = mask_at(graph, graph->active);
    if (low == active.low && high == active.high)
        return number(graph, UINT32_MAX);
    if (low == high && (is_number(low, 0) || is_number(low, UINT32_MAX)))
        return low;
    if (low->op == MICRO_PACK && high->op == MICRO_PACK && low->operands[0] == high->operands[0] &&
        !low->number && high->number == (graph->lanes > 32))
        return low->operands[0];
    if (low->stage != AFTER_LOOP || low->op != high->op ||
        !(is_bitwise(low->op) || low->op == MICRO_select))
        return staged(graph,
                      (GraphNode){.op = MICRO_EXPAND, .operands = {low, high}, .stage = IN_LOOP});
    Value parts[3] = {0};
    for (size_t i = 0; i < COUNT_OF(parts) && low->operands[i]; i++)
        parts[i] = truths_of((Pair){low->operands[i], high->operands[i]});
    return micro_op(low->op, parts[0], parts[1], parts[2]);
}

Pair mask_of(Value truths) {
    if (is_shared(truths))
        return (Pair){truths, truths};
    if (truths->op == MICRO_xor && is_number(truths->operands[1], UINT32_MAX)) {
        Pair opposite = mask_of(truths->operands[0]);
        Value low = op_xor(opposite.low, truths->operands[1]);
        return (Pair){low, op_xor(opposite.high, truths->operands[1])};
    }
    Graph *graph = truths->graph;
    GraphNode word = {.op = MICRO_PACK, .operands = {truths}, .stage = AFTER_LOOP};
    Value low = obtain(graph, word);
    word.number = graph->lanes > 32;
    return (Pair){low, obtain(graph, word)};
}
