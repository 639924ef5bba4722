// Lowering floating-point arithmetic and conversions.
#include "isa/sass/lowering/operands.h"
#include "isa/sass/semantics/formats.h"

static const Doubles absent;

static Value flushed(const Lowerer *lowerer, Value a) {
    return with(lowerer, MOD_FTZ) ? without_denormal(a) : a;
}

Value with_canonical_nan(Value a) {
    Value nan = like(a, CANONICAL_NAN);
    return op_select(is_nan(a), nan, a);
}

// With its "|x|" and "-", and .FTZ.
static Value source_float_bits(const Lowerer *lowerer, unsigned index) {
    const Term *term = term_of(lowerer, index);
    return flushed(lowerer, with_signs(source_bits(lowerer, index), term->absolute, term->negated));
}

// To arithmetic one NaN is as good as another, so a chain of it need make only its last canonical.
static Value source_float(const Lowerer *lowerer, unsigned index) {
    const Term *term = term_of(lowerer, index);
    Value bits = source_bits(lowerer, index);
    if (bits->op == MICRO_select && is_number(bits->operands[1], CANONICAL_NAN) &&
        bits->operands[0] == is_nan(bits->operands[2]))
        bits = bits->operands[2];
    return flushed(lowerer, with_signs(bits, term->absolute, term->negated));
}

static void put_float(const Lowerer *lowerer, Value a) {
    if (with(lowerer, MOD_SAT)) {
        Value below_one = op_min_signed(a, like(a, bits_of_float(1)));
        a = op_and(below_one, op_float_less(like(a, 0), a));
    }
    put_word(lowerer, 0, with_canonical_nan(flushed(lowerer, a)));
}

void lower_float_add(const Lowerer *lowerer) {
    Value a = source_float(lowerer, 0);
    put_float(lowerer, op_float_add(a, source_float(lowerer, 1)));
}

void lower_float_multiply(const Lowerer *lowerer) {
    static const Modifier scales[] = {MOD_D2, MOD_D4, MOD_D8, MOD_M2, MOD_M4, MOD_M8};
    for (size_t i = 0; i < COUNT_OF(scales); i++)
        require(lowerer, !with(lowerer, scales[i]));
    Value a = source_float(lowerer, 0);
    put_float(lowerer, op_float_multiply(a, source_float(lowerer, 1)));
}

void lower_float_fma(const Lowerer *lowerer) {
    Value a = source_float(lowerer, 0);
    Value b = source_float(lowerer, 1);
    put_float(lowerer, op_float_fma(a, b, source_float(lowerer, 2)));
}

void lower_float_min_max(const Lowerer *lowerer) {
    require(lowerer, !with(lowerer, MOD_XORSIGN));
    Value minimum = condition_truths(lowerer, 0, true);
    Value best = source_float(lowerer, 0);
    for (unsigned i = 1; i < lowerer->operation->source_count; i++) {
        Value other = source_float(lowerer, i);
        Value spoilt = with(lowerer, MOD_NAN) ? op_float_unordered(best, other) : like(best, 0);
        best = op_or(float_min_or_max(best, other, minimum), spoilt);
    }
    put_float(lowerer, best);
}

void lower_float_select(const Lowerer *lowerer) {
    Value a = source_float_bits(lowerer, 0);
    Value b = source_float_bits(lowerer, 1);
    put_word(lowerer, 0, op_select(condition_truths(lowerer, 0, true), a, b));
}

static Value test_floats(const Lowerer *lowerer) {
    Value a = source_float(lowerer, 0);
    return compare_floats(lowerer->operation->comparison, a, source_float(lowerer, 1));
}

void lower_compare_floats(const Lowerer *lowerer) {
    put_comparison(lowerer, test_floats(lowerer));
}

void lower_float_set(const Lowerer *lowerer) {
    Value mask = combined(lowerer, mask_of(test_floats(lowerer)).low);
    put_word(lowerer, 0,
             masked(truths_of((Pair){mask, mask}),
                    with(lowerer, MOD_BF) ? bits_of_float(1) : UINT32_MAX));
}

static Value lies_outside(Value a, int32_t least, int32_t most) {
    Value above_least = op_subtract(a, like(a, (uint32_t)least));
    return op_less(like(a, (uint32_t)(most - least)), above_least);
}

// The bounds are those of run_check_division, with the exponents' bias.
void lower_check_division(const Lowerer *lowerer) {
    Value top = masked(shifted_right(source_bits(lowerer, 0), 23), 0xff);
    Value bottom = masked(shifted_right(source_bits(lowerer, 1), 23), 0xff);
    Value slow = lies_outside(top, 25, 254);
    slow = op_or(slow, lies_outside(bottom, 2, 251));
    put_predicate(lowerer, 0, op_or(slow, lies_outside(op_subtract(top, bottom), -124, 126)));
}

static Value without_double_denormal(Value high) {
    Value sign = masked(high, SIGN_BIT);
    return op_select(is_not_zero(masked(high, 0x7ff00000)), high, sign);
}

static void lower_special_of_high_word(const Lowerer *lowerer) {
    Value high = without_double_denormal(source_float_bits(lowerer, 0));
    Doubles x = doubles_of((Pair){like(high, 0), high});
    Doubles result = reciprocal_of(with(lowerer, MOD_RSQ64H) ? root_of(x) : x);
    high = without_double_denormal(words_of_doubles(result).high);
    Value nan = like(high, CANONICAL_NAN);
    put_word(lowerer, 0, op_select(compare_doubles(IS_UNORDERED, result, result), nan, high));
}

// A quotient or a root that is rounded to a double and then to a float is as if rounded once.
void lower_special_function(const Lowerer *lowerer) {
    require(lowerer, !lowerer->operation->types[0].kind);
    if (with(lowerer, MOD_RCP64H) || with(lowerer, MOD_RSQ64H)) {
        lower_special_of_high_word(lowerer);
        return;
    }
    require(lowerer, with(lowerer, MOD_RCP) || with(lowerer, MOD_RSQ) || with(lowerer, MOD_SQRT));
    Value x = without_denormal(source_float(lowerer, 0));
    Value result = with(lowerer, MOD_RCP) ? op_float_divide(like(x, bits_of_float(1)), x)
                   : with(lowerer, MOD_RSQ)
                       ? doubles_to_float(reciprocal_of(root_of(float_to_doubles(x))))
                       : op_float_root(x);
    put_word(lowerer, 0, with_canonical_nan(without_denormal(result)));
}

static Doubles source_doubles(const Lowerer *lowerer, unsigned index) {
    const Term *term = term_of(lowerer, index);
    if (term->is_real)
        return double_number(&lowerer->segment->graph, double_of_bits(double_immediate(term)));
    Pair words = source_pair(lowerer, index);
    words.high = with_signs(words.high, term->absolute, term->negated);
    return doubles_of(words);
}

static void put_double_op(const Lowerer *lowerer, MicroOp op) {
    Doubles a = source_doubles(lowerer, 0);
    Doubles b = source_doubles(lowerer, 1);
    Doubles c = op == MICRO_double_fma ? source_doubles(lowerer, 2) : absent;
    put_pair(lowerer, words_of_doubles(double_op(op, a, b, c)));
}

void lower_double_add(const Lowerer *lowerer) {
    put_double_op(lowerer, MICRO_double_add);
}

void lower_double_multiply(const Lowerer *lowerer) {
    put_double_op(lowerer, MICRO_double_multiply);
}

void lower_double_fma(const Lowerer *lowerer) {
    put_double_op(lowerer, MICRO_double_fma);
}

void lower_compare_doubles(const Lowerer *lowerer) {
    require(lowerer, !with(lowerer, MOD_MIN) && !with(lowerer, MOD_MAX));
    Doubles a = source_doubles(lowerer, 0);
    put_comparison(lowerer,
                   compare_doubles(lowerer->operation->comparison, a, source_doubles(lowerer, 1)));
}

static bool is_type(NumberType type, char kind, unsigned bits) {
    return type.kind == kind && type.bits == bits;
}

void lower_float_to_float(const Lowerer *lowerer) {
    NumberType to = lowerer->operation->types[0];
    NumberType from = lowerer->operation->types[1];
    if (is_type(to, 'F', 32) && is_type(from, 'F', 64)) {
        put_float(lowerer, doubles_to_float(source_doubles(lowerer, 0)));
        return;
    }
    require(lowerer, is_type(from, 'F', 32) && to.bits != 32);
    Value a = source_float_bits(lowerer, 0);
    if (to.bits == 64)
        put_pair(lowerer, words_of_doubles(float_to_doubles(a)));
    else
        put_word(lowerer, 0, float_to_half(a, to.kind == 'B'));
}

void lower_pack_floats(const Lowerer *lowerer) {
    static const Modifier others[] = {
        MOD_RS, MOD_RELU, MOD_SATFINITE, MOD_MERGE_C, MOD_PACK_AB_MERGE_C, MOD_UNPACK_B_MERGE_C};
    const Operation *operation = lowerer->operation;
    Element to = operation->format_count ? operation->formats[0] : ELEMENT_F16;
    for (size_t i = 0; i < COUNT_OF(others); i++)
        require(lowerer, !with(lowerer, others[i]));
    require(lowerer, (to == ELEMENT_F16 || to == ELEMENT_BF16) &&
                         (operation->format_count < 2 || operation->formats[1] == ELEMENT_F32));
    Value upper = shifted_left(float_to_half(source_float(lowerer, 0), to == ELEMENT_BF16), 16);
    put_word(lowerer, 0, op_or(upper, float_to_half(source_float(lowerer, 1), to == ELEMENT_BF16)));
}

void lower_round_to_whole(const Lowerer *lowerer) {
    require(lowerer, named_type(lowerer->operation, true).bits == 32);
    put_float(lowerer, float_to_whole(source_float(lowerer, 0), lowerer->operation->rounding));
}

void lower_float_to_integer(const Lowerer *lowerer) {
    NumberType to = named_type(lowerer->operation, false);
    require(lowerer, named_type(lowerer->operation, true).bits == 32 && to.bits == 32);
    Value whole = float_to_whole(source_float(lowerer, 0), lowerer->operation->rounding);
    put_word(lowerer, 0, float_to_integer(whole, to.kind == 'S'));
}

// Integer division rounds its divisor up. Where the nearest float is too low, the next is taken.
void lower_integer_to_float(const Lowerer *lowerer) {
    NumberType from = named_type(lowerer->operation, false);
    NumberType to = named_type(lowerer->operation, true);
    const Term *term = term_of(lowerer, 0);
    Rounding rounding = lowerer->operation->rounding;
    require(lowerer, from.bits <= 32 && to.bits >= 32 && !term->absolute && !term->negated &&
                         (rounding == ROUND_NEAREST || rounding == ROUND_UP));
    bool is_signed = from.kind == 'S';
    Value a = extended(shifted_right(source_bits(lowerer, 0), part_shift(term)),
                       (unsigned)min_u64(from.bits, 32), is_signed);
    Doubles exact = integer_to_doubles(a, is_signed);
    if (to.bits == 64) {
        put_pair(lowerer, words_of_doubles(exact));
        return;
    }
    Value result = integer_to_float(a, is_signed || from.bits < 32);
    if (rounding == ROUND_UP) {
        Value step = op_or(sign_of(result), like(a, 1));
        Value is_low = compare_doubles(IS_LESS, float_to_doubles(result), exact);
        result = op_add(result, op_and(is_low, step));
    }
    put_word(lowerer, 0, result);
}
