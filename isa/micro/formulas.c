#include "isa/micro/formulas.h"

enum { LESS = 1, EQUAL = 2, GREATER = 4, UNORDERED = 8, ORDERED = LESS | EQUAL | GREATER };

Value count_ones(Value a) {
    Value twos = op_subtract(a, masked(shifted_right(a, 1), 0x55555555));
    Value low = masked(twos, 0x33333333);
    Value fours = op_add(low, masked(shifted_right(twos, 2), 0x33333333));
    Value eights = masked(op_add(fours, shifted_right(fours, 4)), 0x0f0f0f0f);
    return shifted_right(op_multiply(eights, like(a, 0x01010101)), 24);
}

Value extended(Value a, unsigned bits, bool is_signed) {
    Value spare = like(a, 32 - bits);
    return is_signed ? op_shift_right_signed(op_shift_left(a, spare), spare)
                     : masked(a, UINT32_MAX >> (32 - bits));
}

// Exactly one outcome holds, so a test for many of them is made as a test against the others.
// `unordered` is NULL for integers.
Value any_outcome(unsigned outcomes, Value less, Value equal, Value greater, Value unordered) {
    const Value truths[] = {less, equal, greater, unordered};
    unsigned possible = unordered ? ORDERED | UNORDERED : ORDERED;
    bool inverts = 2 * __builtin_popcount(outcomes & possible) > __builtin_popcount(possible);
    unsigned tested = (inverts ? ~outcomes : outcomes) & possible;
    Value holds = like(less, 0);
    for (unsigned i = 0; tested >> i; i++)
        holds = tested >> i & 1 ? op_or(holds, truths[i]) : holds;
    return inverted_if(inverts, holds);
}

static Value is_less(Value a, Value b, bool is_signed) {
    return is_signed ? op_less_signed(a, b) : op_less(a, b);
}

Value compare_integers(unsigned outcomes, Value a, Value b, bool is_signed) {
    Value less = is_less(a, b, is_signed);
    Value equal = op_equal(a, b);
    return any_outcome(outcomes, less, equal, is_less(b, a, is_signed), NULL);
}

Value compare_pairs(unsigned outcomes, Pair a, Pair b, bool is_signed) {
    Value by_low = compare_integers(outcomes, a.low, b.low, false);
    Value by_high = compare_integers(outcomes, a.high, b.high, is_signed);
    return op_select(op_equal(a.high, b.high), by_low, by_high);
}

Value compare_floats(unsigned outcomes, Value a, Value b) {
    Value less = op_float_less(a, b);
    Value equal = op_float_equal(a, b);
    Value greater = op_float_less(b, a);
    return any_outcome(outcomes, less, equal, greater, op_float_unordered(a, b));
}

CarryingSum sum_of(Value first) {
    return (CarryingSum){first, like(first, 0), like(first, 0)};
}

static CarryingSum after_adding(CarryingSum sum, Value low) {
    Value carried = op_less(low, sum.low);
    Value twice = op_or(sum.carried_twice, op_and(sum.carried, carried));
    return (CarryingSum){low, op_or(sum.carried, carried), twice};
}

CarryingSum sum_with(CarryingSum sum, Value addend) {
    return after_adding(sum, op_add(sum.low, addend));
}

CarryingSum sum_with_carry(CarryingSum sum, Value carry) {
    return after_adding(sum, op_subtract(sum.low, carry));
}

Pair add_pairs(Pair a, Pair b, Value *carry) {
    CarryingSum low = sum_with_carry(sum_with(sum_of(a.low), b.low), *carry);
    CarryingSum high = sum_with_carry(sum_with(sum_of(a.high), b.high), low.carried);
    *carry = high.carried;
    return (Pair){low.low, high.low};
}

Pair multiply_wide(Value a, Value b, bool is_signed) {
    Value low = op_multiply(a, b);
    return (Pair){low, is_signed ? op_multiply_high_signed(a, b) : op_multiply_high(a, b)};
}

Pair select_pair(Value truth, Pair if_true, Pair if_false) {
    Value low = op_select(truth, if_true.low, if_false.low);
    return (Pair){low, op_select(truth, if_true.high, if_false.high)};
}

// What a shift by `bits`, which is under 32, moves into the other word. That takes two steps, as
// nothing may be shifted by 32.
static Value spilled(MicroOp opposite_shift, Value word, Value bits) {
    if (bits->op == MICRO_NUMBER)
        return bits->number ? micro_op(opposite_shift, word, like(word, 32 - bits->number), NULL)
                            : bits;
    Value once = micro_op(opposite_shift, word, like(word, 1), NULL);
    return micro_op(opposite_shift, once, op_xor(bits, like(bits, 31)), NULL);
}

Pair shift_pair_left(Pair a, Value bits) {
    Value within = masked(bits, 31);
    Value low = op_shift_left(a.low, within);
    Value high = op_shift_left(a.high, within);
    high = op_or(high, spilled(MICRO_shift_right, a.low, within));
    Pair by_a_word = {like(low, 0), low};
    return select_pair(sign_of(shifted_left(bits, 26)), by_a_word, (Pair){low, high});
}

Pair shift_pair_right(Pair a, Value bits, bool is_signed) {
    Value within = masked(bits, 31);
    Value high = is_signed ? op_shift_right_signed(a.high, within) : op_shift_right(a.high, within);
    Value low = op_shift_right(a.low, within);
    low = op_or(low, spilled(MICRO_shift_left, a.high, within));
    Pair by_a_word = {high, is_signed ? sign_of(a.high) : like(high, 0)};
    return select_pair(sign_of(shifted_left(bits, 26)), by_a_word, (Pair){low, high});
}

Value is_nan(Value a) {
    return op_float_unordered(a, a);
}

Value with_signs(Value a, bool absolute, bool negated) {
    Value kept = masked(a, absolute ? ~SIGN_BIT : UINT32_MAX);
    return op_xor(kept, like(a, negated ? SIGN_BIT : 0));
}

Value without_denormal(Value a) {
    Value zero = like(a, 0);
    Value is_tiny = op_equal(masked(a, EXPONENT_BITS), zero);
    return op_select(is_tiny, masked(a, SIGN_BIT), a);
}

// Floats order as these integers do, with -0 below +0.
static Value ordering_key(Value a) {
    return op_xor(a, shifted_right(sign_of(a), 1));
}

Value float_min_or_max(Value a, Value b, Value minimum) {
    Value key = ordering_key(a);
    Value takes_b = op_xor(op_less_signed(key, ordering_key(b)), minimum);
    Value b_is_nan = is_nan(b);
    Value quiet_b = op_or(b, masked(b_is_nan, QUIET_BIT));
    takes_b = op_and(takes_b, inverted(b_is_nan));
    return op_select(op_or(takes_b, is_nan(a)), quiet_b, a);
}

Value float_to_whole(Value a, Rounding rounding) {
    static const MicroOp ops[] = {[ROUND_NEAREST] = MICRO_float_nearest,
                                  [ROUND_DOWN] = MICRO_float_floor,
                                  [ROUND_UP] = MICRO_float_ceiling,
                                  [ROUND_TO_ZERO] = MICRO_float_truncate};
    return micro_op(ops[rounding], a, NULL, NULL);
}

Value float_to_integer(Value a, bool is_signed) {
    Value half_range = like(a, bits_of_float(0x1p31F));
    Value fits = op_float_less(a, half_range);
    Value direct = op_integer_of_float(a);
    if (is_signed) {
        Value saturated = op_select(fits, direct, like(a, INT32_MAX));
        return op_and(saturated, inverted(is_nan(a)));
    }
    Value excess = op_integer_of_float(op_float_subtract(a, half_range));
    Value large = op_or(excess, sign_of(excess));
    Value saturated = op_select(fits, direct, op_or(large, like(a, SIGN_BIT)));
    return op_and(saturated, op_float_less(like(a, 0), a));
}

// Each half of an unsigned word converts exactly, so their sum rounds only once.
Value integer_to_float(Value a, bool is_signed) {
    if (is_signed)
        return op_float_of_integer(a);
    Value high = op_float_of_integer(shifted_right(a, 16));
    Value low = op_float_of_integer(masked(a, 0xffff));
    return op_float_fma(high, like(a, bits_of_float(0x1p16F)), low);
}

Value float_to_half(Value a, bool brain) {
    Value odd = masked(shifted_right(a, 16), 1);
    Value rounded = op_add(op_add(a, odd), like(a, 0x7fff));
    Value half = brain ? shifted_right(rounded, 16) : op_half_of_float(a);
    Value nan = like(a, 0x7fff);
    return op_select(is_nan(a), nan, half);
}
