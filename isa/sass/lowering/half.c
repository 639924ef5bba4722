// Lowering arithmetic on pairs of FP16 or BF16 numbers. It is done in FP32, whose rounding is too
// fine to change the second one, to 16 bits.
#include "isa/sass/lowering/operands.h"
#include "isa/sass/semantics/formats.h"

static Value source_half(const Lowerer *lowerer, unsigned index, unsigned half) {
    const Term *term = term_of(lowerer, index);
    require(lowerer, term->part != PART_H0_NH1 && term->part != PART_F32);
    bool is_upper = term->part == PART_H1_H1 || (half && term->part != PART_H0_H0);
    Value bits = source_bits(lowerer, index);
    Value wide = with(lowerer, MOD_BF16_V2)
                     ? (is_upper ? masked(bits, 0xffff0000) : shifted_left(bits, 16))
                     : op_float_of_half(is_upper ? shifted_right(bits, 16) : masked(bits, 0xffff));
    return with_signs(wide, term->absolute, term->negated);
}

// A sum with a product of 22 bits is not so fine. Its last bit is set if it is inexact, so that
// rounding it again rounds only once.
static Value sum_rounded_to_odd(Value a, Value b) {
    Value sum = op_float_add(a, b);
    Value from_b = op_float_subtract(sum, a);
    Value lost_of_a = op_float_subtract(a, op_float_subtract(sum, from_b));
    Value lost = op_float_add(lost_of_a, op_float_subtract(b, from_b));
    Value is_inexact = op_float_less(like(a, 0), masked(lost, ~SIGN_BIT));
    Value truncated = op_add(sum, op_and(is_inexact, sign_of(op_xor(sum, lost))));
    return op_or(truncated, masked(is_inexact, 1));
}

// A product of two BF16 numbers may be out of FP32's range, and is left to the interpreter.
static Value half_result(const Lowerer *lowerer, unsigned half, bool multiplies, bool adds) {
    require(lowerer, !multiplies || !with(lowerer, MOD_BF16_V2));
    Value a = source_half(lowerer, 0, half);
    Value b = source_half(lowerer, 1, half);
    Value result = multiplies ? op_float_multiply(a, b) : op_float_add(a, b);
    if (multiplies && adds)
        result = sum_rounded_to_odd(result, source_half(lowerer, 2, half));
    return float_to_half(result, with(lowerer, MOD_BF16_V2));
}

static void put_halves(const Lowerer *lowerer, bool multiplies, bool adds) {
    static const Modifier others[] = {MOD_FTZ, MOD_SAT, MOD_RELU, MOD_OOB, MOD_MRG_H0, MOD_MRG_H1};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        require(lowerer, !with(lowerer, others[i]));
    const Term *first = term_of(lowerer, 0);
    if (with(lowerer, MOD_F32)) {
        // The compiler widens a half by adding -0 to it.
        require(lowerer, !multiplies && first->kind == TERM_REGISTER &&
                             first->reg == ZERO_REGISTER && first->negated &&
                             first->part != PART_H0_NH1);
        put_word(lowerer, 0, with_canonical_nan(source_half(lowerer, 1, 0)));
        return;
    }
    Value low = half_result(lowerer, 0, multiplies, adds);
    put_word(lowerer, 0, op_or(low, shifted_left(half_result(lowerer, 1, multiplies, adds), 16)));
}

void lower_half_add(const Lowerer *lowerer) {
    put_halves(lowerer, false, true);
}

void lower_half_multiply(const Lowerer *lowerer) {
    put_halves(lowerer, true, false);
}

void lower_half_fma(const Lowerer *lowerer) {
    put_halves(lowerer, true, true);
}
