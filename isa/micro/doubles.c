#include "isa/micro/doubles.h"

static const Doubles absent;

Doubles doubles_of(Pair words) {
    Value first = op_first_doubles(words.low, words.high);
    return (Doubles){first, op_second_doubles(words.low, words.high)};
}

Pair words_of_doubles(Doubles a) {
    Value low = op_low_words(a.first, a.second);
    return (Pair){low, op_high_words(a.first, a.second)};
}

Doubles double_number(Graph *graph, double value) {
    Value low = number(graph, (uint32_t)bits_of_double(value));
    Value each = op_first_doubles(low, number(graph, (uint32_t)(bits_of_double(value) >> 32)));
    return (Doubles){each, each};
}

Doubles double_op(MicroOp op, Doubles a, Doubles b, Doubles c) {
    Value first = micro_op(op, a.first, b.first, c.first);
    return (Doubles){first, micro_op(op, a.second, b.second, c.second)};
}

static Value test(MicroOp op, Doubles a, Doubles b) {
    return words_of_doubles(double_op(op, a, b, absent)).low;
}

Value compare_doubles(unsigned outcomes, Doubles a, Doubles b) {
    Value less = test(MICRO_double_less, a, b);
    Value equal = test(MICRO_double_equal, a, b);
    Value greater = test(MICRO_double_less, b, a);
    return any_outcome(outcomes, less, equal, greater, test(MICRO_double_unordered, a, b));
}

Doubles float_to_doubles(Value a) {
    Value first = op_first_widened(a);
    return (Doubles){first, op_second_widened(a)};
}

// The double 2^52 + n has n for its low word. A signed number is first made positive.
Doubles integer_to_doubles(Value a, bool is_signed) {
    uint32_t bias = is_signed ? SIGN_BIT : 0;
    Value low = op_xor(a, like(a, bias));
    Doubles raised = doubles_of((Pair){low, like(a, (uint32_t)(bits_of_double(0x1p52) >> 32))});
    return double_op(MICRO_double_add, raised, double_number(a->graph, -0x1p52 - bias), absent);
}

Value doubles_to_float(Doubles a) {
    Doubles narrowed = double_op(MICRO_narrowed, a, absent, absent);
    return op_joined(narrowed.first, narrowed.second);
}

Doubles reciprocal_of(Doubles a) {
    return double_op(MICRO_double_divide, double_number(a.first->graph, 1), a, absent);
}

Doubles root_of(Doubles a) {
    return double_op(MICRO_double_root, a, absent, absent);
}
