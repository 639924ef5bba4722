// What the rows of scalar.def and vector.def here are written in.
#pragma once

#include "isa/amdgpu/lowering/operands.h"

// The sources of one instruction. A mask has become truths, and a narrow type has been extended.
typedef struct {
    Pair a, b, c;
    Pair old;  // the destination's value, for a scalar instruction
    Value scc; // as a truth
    unsigned condition;
} Sources;

// `flag` is a truth: the new SCC, or each lane's bit of a scalar result. It is NULL if there is
// none.
typedef struct {
    Pair value;
    Value flag;
} Outcome;

typedef Outcome (*Recipe)(Sources in);

// In a row, a, b and c are the sources' low words, and in.a and so on their pairs.
#define RECIPE(name, outcome)                                                                      \
    static Outcome name(Sources in) {                                                              \
        __attribute__((unused)) Value a = in.a.low, b = in.b.low, c = in.c.low;                    \
        return outcome;                                                                            \
    }

static inline Outcome word(Value value) {
    return (Outcome){{value, NULL}, NULL};
}

static inline Outcome pair(Pair value) {
    return (Outcome){value, NULL};
}

static inline Outcome flagged(Value value, Value flag) {
    return (Outcome){{value, NULL}, flag};
}

static inline Outcome with_carry(Value a, Value b, Value carry) {
    CarryingSum sum = sum_with_carry(sum_with(sum_of(a), b), carry ? carry : like(a, 0));
    return flagged(sum.low, sum.carried);
}

static inline Outcome with_borrow(Value a, Value b, Value borrow) {
    Value difference = op_subtract(a, b);
    Value result = op_add(difference, borrow ? borrow : like(a, 0));
    Value borrowed = op_less(a, b);
    return flagged(result, op_or(borrowed, op_less(difference, result)));
}

static inline Value left_by(Value a, Value bits) {
    return op_shift_left(a, masked(bits, 31));
}

static inline Value right_by(Value a, Value bits) {
    return op_shift_right(a, masked(bits, 31));
}

static inline Value signed_right_by(Value a, Value bits) {
    return op_shift_right_signed(a, masked(bits, 31));
}
