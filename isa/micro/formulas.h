// Arithmetic that both vendors' instructions need, written in micro-ops.
#pragma once

#include "isa/floats.h"
#include "isa/micro/value.h"

// A number in the graph of another value.
static inline Value like(Value other, uint32_t value) {
    return number(other->graph, value);
}

static inline Value inverted(Value a) {
    return op_xor(a, like(a, UINT32_MAX));
}

static inline Value inverted_if(bool condition, Value a) {
    return condition ? inverted(a) : a;
}

static inline Value masked(Value a, uint32_t mask) {
    return op_and(a, like(a, mask));
}

static inline Value shifted_left(Value a, unsigned bits) {
    return op_shift_left(a, like(a, bits));
}

static inline Value shifted_right(Value a, unsigned bits) {
    return op_shift_right(a, like(a, bits));
}

// As a truth.
static inline Value sign_of(Value a) {
    return op_shift_right_signed(a, like(a, 31));
}

static inline Value is_not_zero(Value a) {
    return inverted(op_equal(a, like(a, 0)));
}

Value count_ones(Value a);
// The lowest `bits`, from 1 to 32, extended.
Value extended(Value a, unsigned bits, bool is_signed);

// `outcomes` has a bit each for less, equal, greater and unordered. These give truths.
Value any_outcome(unsigned outcomes, Value less, Value equal, Value greater, Value unordered);
Value compare_integers(unsigned outcomes, Value a, Value b, bool is_signed);
Value compare_pairs(unsigned outcomes, Pair a, Pair b, bool is_signed);
Value compare_floats(unsigned outcomes, Value a, Value b);

// A sum, with the truths that it has carried once or more, and twice or more.
typedef struct {
    Value low, carried, carried_twice;
} CarryingSum;

CarryingSum sum_of(Value first);
CarryingSum sum_with(CarryingSum sum, Value addend);
// Adds one where `carry` is true.
CarryingSum sum_with_carry(CarryingSum sum, Value carry);

// `carry` is a truth, both going in and coming out.
Pair add_pairs(Pair a, Pair b, Value *carry);
Pair multiply_wide(Value a, Value b, bool is_signed);
// By less than 64 bits.
Pair shift_pair_left(Pair a, Value bits);
Pair shift_pair_right(Pair a, Value bits, bool is_signed);
Pair select_pair(Value truth, Pair if_true, Pair if_false);

Value is_nan(Value a);
// Of a float, or the high word of a double.
Value with_signs(Value a, bool absolute, bool negated);
Value without_denormal(Value a);
// As min_or_max, where a NaN loses. `minimum` is a truth.
Value float_min_or_max(Value a, Value b, Value minimum);
Value float_to_whole(Value a, Rounding rounding);
// Of a whole number. It saturates, and a NaN gives 0.
Value float_to_integer(Value a, bool is_signed);
Value integer_to_float(Value a, bool is_signed);
// As narrow_to_half, to the nearest.
Value float_to_half(Value a, bool brain);
