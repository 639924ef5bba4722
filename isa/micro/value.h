// The values that a straight piece of code computes, as a graph of micro-ops. Equal values are one
// node, and constants are folded as the graph is made.
#pragma once

#include "sim/base/alloc.h"

#include <stdbool.h>
#include <stdint.h>

typedef enum {
#define INTEGER_OP(name, operands, on_words, on_chunks) MICRO_##name,
#define VECTOR_OP(name, operands, on_chunks) MICRO_##name,
#include "isa/micro/micro_ops.def"
#undef INTEGER_OP
#undef VECTOR_OP
    MICRO_NUMBER,
    MICRO_LANE,   // each lane's own number
    MICRO_WORD,   // a word of state that the lanes share
    MICRO_ROW,    // a row of state, with a word for each lane
    MICRO_EXPAND, // each lane's truth, from the two words of a lane mask
    MICRO_PACK,   // the word `number` of the lane mask that truths make
} MicroOp;

// Native code has one loop over the lanes. A value that they share is computed before it, or after
// it if it depends on a lane mask that the loop makes.
typedef enum { BEFORE_LOOP, IN_LOOP, AFTER_LOOP } Stage;

typedef enum { IN_WARP, IN_MACHINE, IN_REGISTERS } Area;

// Where some state is. Offsets are in bytes.
typedef struct {
    Area area;
    bool is_indirect; // `offset` is then from where the area's pointer at `pointer` leads
    uint32_t pointer, offset;
} Field;

typedef struct Graph Graph;
typedef const struct GraphNode *Value;

typedef struct GraphNode {
    Graph *graph;
    Value operands[3];
    MicroOp op;
    Stage stage;
    uint32_t id, number;
    Field field;
} GraphNode;

// A 64-bit number, or a lane mask. A mask of 32 lanes has the same word twice.
typedef struct {
    Value low, high;
} Pair;

struct Graph {
    ARRAY(GraphNode *) nodes; // operands come before their users
    unsigned lanes;
    Field active;    // the mask of the active lanes; what other lanes compute does not matter
    bool is_tangled; // the loop needs something that is known only after it
};

void graph_clear(Graph *graph);

Value number(Graph *graph, uint32_t value);
Value lane_number(Graph *graph);
// As the state was before the piece of code.
Value word_at(Graph *graph, Field field);
Value row_at(Graph *graph, Field field);
Pair mask_at(Graph *graph, Field field);

Value micro_op(MicroOp op, Value a, Value b, Value c);
Value truths_of(Pair mask);
Pair mask_of(Value truths);

static inline bool is_same_field(Field a, Field b) {
    return a.area == b.area && a.is_indirect == b.is_indirect && a.pointer == b.pointer &&
           a.offset == b.offset;
}

static inline bool is_number(Value value, uint32_t wanted) {
    return value->op == MICRO_NUMBER && value->number == wanted;
}

static inline bool is_shared(Value value) {
    return value->stage != IN_LOOP;
}

// Each row of the table becomes a function, such as op_add.
#define MICRO_PARAMETERS_1 Value a
#define MICRO_PARAMETERS_2 Value a, Value b
#define MICRO_PARAMETERS_3 Value a, Value b, Value c
#define MICRO_ARGUMENTS_1 a, NULL, NULL
#define MICRO_ARGUMENTS_2 a, b, NULL
#define MICRO_ARGUMENTS_3 a, b, c
#define INTEGER_OP(name, operands, ...) VECTOR_OP(name, operands, )
#define VECTOR_OP(name, operands, on_chunks)                                                       \
    static inline Value op_##name(MICRO_PARAMETERS_##operands) {                                   \
        return micro_op(MICRO_##name, MICRO_ARGUMENTS_##operands);                                 \
    }
#include "isa/micro/micro_ops.def"
#undef INTEGER_OP
#undef VECTOR_OP
