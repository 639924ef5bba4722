// FP64 in micro-ops.
#pragma once

#include "isa/micro/formulas.h"

// Each of the two has the doubles of half of a chunk's lanes.
typedef struct {
    Value first, second;
} Doubles;

Doubles doubles_of(Pair words);
Pair words_of_doubles(Doubles a);
Doubles double_number(Graph *graph, double value);

// `op` is one of the micro-ops on doubles. Operands that it lacks are all zero.
Doubles double_op(MicroOp op, Doubles a, Doubles b, Doubles c);
Value compare_doubles(unsigned outcomes, Doubles a, Doubles b);

Doubles float_to_doubles(Value a);
Doubles integer_to_doubles(Value a, bool is_signed);
Value doubles_to_float(Doubles a);
Doubles reciprocal_of(Doubles a);
Doubles root_of(Doubles a);
