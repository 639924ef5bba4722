#include "isa/sass/lowering/operands.h"

static Field uniform_field(unsigned reg) {
    return in_warp(offsetof(SassWarp, uniforms) + reg * sizeof(uint32_t));
}

static Field predicate_field(unsigned predicate) {
    return in_warp(offsetof(SassWarp, predicates) + predicate * sizeof(uint32_t));
}

Value uniform_value(const Lowerer *lowerer, unsigned reg, unsigned word) {
    return reg == ZERO_REGISTER ? literal(lowerer, 0)
                                : segment_word(lowerer->segment, uniform_field(reg + word));
}

static Value constant_value(const Lowerer *lowerer, const Term *term, unsigned word) {
    require(lowerer, term->reg == ZERO_REGISTER && term->uniform == ZERO_REGISTER);
    uint64_t offset = (term->value + 4 * word) % BANK_BYTES;
    if (offset + sizeof(uint32_t) > lowerer->kernel->machine->banks[term->bank].size)
        return literal(lowerer, 0);
    size_t bank = offsetof(SassMachine, banks[0].data) + term->bank * sizeof(ConstantBank);
    return segment_word(lowerer->segment, behind_pointer(IN_MACHINE, bank, offset));
}

Value word_of_term(const Lowerer *lowerer, const Term *term, unsigned word) {
    if (term->kind == TERM_REGISTER && term->reg != ZERO_REGISTER)
        return segment_row(lowerer->segment, term->reg + word);
    if (term->kind == TERM_UNIFORM)
        return uniform_value(lowerer, term->reg, word);
    if (term->kind == TERM_CONSTANT)
        return constant_value(lowerer, term, word);
    return literal(lowerer,
                   term->kind == TERM_IMMEDIATE ? (uint32_t)(term->value >> (32 * (word & 1))) : 0);
}

Value source_bits(const Lowerer *lowerer, unsigned index) {
    return word_of_term(lowerer, term_of(lowerer, index), 0);
}

Pair source_pair(const Lowerer *lowerer, unsigned index) {
    Value low = source_bits(lowerer, index);
    return (Pair){low, word_of_term(lowerer, term_of(lowerer, index), 1)};
}

Value source_integer(const Lowerer *lowerer, unsigned index) {
    const Term *term = term_of(lowerer, index);
    Value bits = source_bits(lowerer, index);
    return term->negated ? op_subtract(literal(lowerer, 0), bits)
                         : inverted_if(term->inverted, bits);
}

Pair source_wide_integer(const Lowerer *lowerer, unsigned index) {
    const Term *term = term_of(lowerer, index);
    Pair bits = source_pair(lowerer, index);
    bits.low = inverted_if(term->negated || term->inverted, bits.low);
    bits.high = inverted_if(term->negated || term->inverted, bits.high);
    Value zero = literal(lowerer, 0);
    Value carry = inverted_if(term->negated, zero);
    return add_pairs(bits, (Pair){zero, zero}, &carry);
}

uint32_t source_number(const Lowerer *lowerer, unsigned index) {
    Value value = source_bits(lowerer, index);
    require(lowerer, value->op == MICRO_NUMBER);
    return value->number;
}

static bool is_always_true(unsigned predicate) {
    return predicate % FIRST_UNIFORM_PREDICATE == TRUE_PREDICATE;
}

Value predicate_mask(const Lowerer *lowerer, unsigned predicate) {
    return is_always_true(predicate) ? literal(lowerer, UINT32_MAX)
                                     : segment_word(lowerer->segment, predicate_field(predicate));
}

Value condition_mask(const Lowerer *lowerer, unsigned index, bool absent) {
    const Term *term = &lowerer->operation->conditions[index];
    if (term->kind == TERM_NONE)
        return literal(lowerer, absent ? UINT32_MAX : 0);
    require(lowerer, term->kind != TERM_FLAGS);
    return inverted_if(term->inverted, term->kind == TERM_PREDICATE
                                           ? predicate_mask(lowerer, term->reg)
                                           : mask_of(sign_of(word_of_term(lowerer, term, 0))).low);
}

// A uniform predicate's mask is all or nothing, and so is a truth already.
static Value truths_in(Value mask, bool is_uniform) {
    return is_uniform ? mask : truths_of((Pair){mask, mask});
}

Value condition_truths(const Lowerer *lowerer, unsigned index, bool absent) {
    const Term *term = &lowerer->operation->conditions[index];
    return truths_in(condition_mask(lowerer, index, absent),
                     term->kind == TERM_PREDICATE && term->reg >= FIRST_UNIFORM_PREDICATE);
}

Value combined(const Lowerer *lowerer, Value mask) {
    MicroOp op = with(lowerer, MOD_OR) ? MICRO_or : with(lowerer, MOD_XOR) ? MICRO_xor : MICRO_and;
    return micro_op(op, mask, condition_mask(lowerer, 0, true), NULL);
}

static void put_uniform(const Lowerer *lowerer, Field field, Value value) {
    if (!is_number(lowerer->guard, UINT32_MAX)) {
        Value old = segment_word(lowerer->segment, field);
        value = op_select(is_not_zero(lowerer->lanes), value, old);
    }
    segment_set_word(lowerer->segment, field, value);
}

void put_word(const Lowerer *lowerer, unsigned word, Value value) {
    const Term *result = &lowerer->operation->result;
    if (result->kind == TERM_NONE || result->reg == ZERO_REGISTER)
        return;
    if (result->kind == TERM_UNIFORM) {
        put_uniform(lowerer, uniform_field(result->reg + word), value);
        return;
    }
    Value old = segment_row(lowerer->segment, result->reg + word);
    Value enabled = truths_in(lowerer->guard, lowerer->operation->guard >= FIRST_UNIFORM_PREDICATE);
    segment_set_row(lowerer->segment, result->reg + word, op_select(enabled, value, old));
}

void put_pair(const Lowerer *lowerer, Pair value) {
    put_word(lowerer, 0, value.low);
    put_word(lowerer, 1, value.high);
}

void put_mask_in(const Lowerer *lowerer, unsigned predicate, Value mask) {
    if (is_always_true(predicate))
        return;
    if (predicate >= FIRST_UNIFORM_PREDICATE)
        put_uniform(lowerer, predicate_field(predicate), is_not_zero(op_and(mask, lowerer->lanes)));
    else
        segment_set_word(lowerer->segment, predicate_field(predicate),
                         op_select(lowerer->lanes, mask, predicate_mask(lowerer, predicate)));
}

void put_predicate_mask(const Lowerer *lowerer, unsigned index, Value mask) {
    put_mask_in(lowerer, lowerer->operation->predicate_results[index], mask);
}

void put_predicate(const Lowerer *lowerer, unsigned index, Value truths) {
    put_predicate_mask(lowerer, index, mask_of(truths).low);
}

void put_comparison(const Lowerer *lowerer, Value truths) {
    Value mask = mask_of(truths).low;
    put_predicate_mask(lowerer, 1, combined(lowerer, inverted(mask)));
    put_predicate_mask(lowerer, 0, combined(lowerer, mask));
}
