// Lowering moves, integer arithmetic and logic.
#include "isa/sass/lowering/operands.h"
#include "isa/sass/semantics/operands.h"

static bool sets_predicate(const Lowerer *lowerer, unsigned index) {
    return lowerer->operation->predicate_results[index] % FIRST_UNIFORM_PREDICATE != TRUE_PREDICATE;
}

static void require_whole_words(const Lowerer *lowerer) {
    static const Modifier others[] = {MOD_16x2, MOD_S16x2, MOD_U16x2, MOD_S8x4, MOD_U8x4, MOD_ISAT};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        require(lowerer, !with(lowerer, others[i]));
}

void lower_move(const Lowerer *lowerer) {
    put_word(lowerer, 0, source_integer(lowerer, 0));
    if (with(lowerer, MOD_64))
        put_word(lowerer, 1, source_pair(lowerer, 0).high);
}

void lower_select(const Lowerer *lowerer) {
    Value first = condition_truths(lowerer, 0, true);
    for (unsigned word = 0; word <= with(lowerer, MOD_64); word++) {
        Value a = word_of_term(lowerer, term_of(lowerer, 0), word);
        put_word(lowerer, word,
                 op_select(first, a, word_of_term(lowerer, term_of(lowerer, 1), word)));
    }
}

static Value carry_in(const Lowerer *lowerer, unsigned index) {
    return with(lowerer, MOD_X) ? condition_truths(lowerer, index, false) : literal(lowerer, 0);
}

// `addends` are the first sources without their signs. A negation is ~x + 1, which can carry.
static void put_sum(const Lowerer *lowerer, const Value *addends, unsigned count) {
    bool carries = sets_predicate(lowerer, 0) || sets_predicate(lowerer, 1);
    CarryingSum sum = sum_of(literal(lowerer, 0));
    uint32_t negations = 0;
    for (unsigned i = 0; i < count; i++) {
        const Term *term = term_of(lowerer, i);
        if (term->negated && !carries) {
            sum.low = op_subtract(sum.low, addends[i]);
            continue;
        }
        Value addend = inverted_if(term->negated || term->inverted, addends[i]);
        sum = i ? sum_with(sum, addend) : sum_of(addend);
        negations += term->negated;
    }
    sum = sum_with(sum, literal(lowerer, negations));
    sum = sum_with_carry(sum, carry_in(lowerer, 0));
    sum = sum_with_carry(sum, carry_in(lowerer, 1));
    put_word(lowerer, 0, sum.low);
    put_predicate(lowerer, 0, sum.carried);
    put_predicate(lowerer, 1, sum.carried_twice);
}

// The interpreter has the carries that come of negating a pair.
static void put_wide_sum(const Lowerer *lowerer, Pair a, Pair b) {
    for (unsigned i = 0; i < 3; i++)
        require(lowerer, !sets_predicate(lowerer, 0) || !term_of(lowerer, i)->negated);
    Value carry = carry_in(lowerer, 0);
    Pair sum = add_pairs(a, b, &carry);
    put_predicate(lowerer, 0, carry);
    if (with(lowerer, MOD_HI))
        put_word(lowerer, 0, sum.high);
    else
        put_pair(lowerer, sum);
}

void lower_add(const Lowerer *lowerer) {
    require_whole_words(lowerer);
    if (with(lowerer, MOD_64)) {
        Value none = literal(lowerer, 0);
        Pair first = source_wide_integer(lowerer, 0);
        Pair outer = add_pairs(first, source_wide_integer(lowerer, 2), &none);
        put_wide_sum(lowerer, outer, source_wide_integer(lowerer, 1));
        return;
    }
    Value addends[3];
    for (unsigned i = 0; i < COUNT_OF(addends); i++)
        addends[i] = source_bits(lowerer, i);
    put_sum(lowerer, addends, COUNT_OF(addends));
}

void lower_multiply_add(const Lowerer *lowerer) {
    Value a = source_integer(lowerer, 0);
    Pair product = multiply_wide(a, source_integer(lowerer, 1), has_signed_type(lowerer));
    if (with(lowerer, MOD_WIDE) || with(lowerer, MOD_HI)) {
        put_wide_sum(lowerer, product, source_wide_integer(lowerer, 2));
        return;
    }
    Value sum = op_add(product.low, source_integer(lowerer, 2));
    put_word(lowerer, 0, op_subtract(sum, carry_in(lowerer, 0)));
}

void lower_shift_add(const Lowerer *lowerer) {
    unsigned last = (unsigned)max_u64(lowerer->operation->source_count, 1) - 1;
    Value shift = literal(lowerer, term_of(lowerer, last)->value & 31);
    Value a = source_bits(lowerer, 0);
    Value above = with(lowerer, MOD_SX32) ? sign_of(a) : source_bits(lowerer, 2);
    Pair shifted = shift_pair_left((Pair){a, above}, shift);
    Value addends[] = {with(lowerer, MOD_HI) ? shifted.high : shifted.low, source_bits(lowerer, 1)};
    put_sum(lowerer, addends, COUNT_OF(addends));
}

// Splits a table on its first input. The lower half is for that input being 0.
static Value look_up(unsigned table, const Value *inputs, unsigned count) {
    unsigned half = 1U << (count - 1);
    unsigned all = (unsigned)low_bits(half);
    unsigned if_clear = table & all;
    unsigned if_set = table >> half & all;
    Value input = inputs[0];
    Value clear = count > 1 ? look_up(if_clear, inputs + 1, count - 1) : like(input, 0 - if_clear);
    Value set = count > 1 ? look_up(if_set, inputs + 1, count - 1) : like(input, 0 - if_set);
    if (if_set == if_clear)
        return set;
    if ((if_set ^ if_clear) == all)
        return op_xor(input, clear);
    if (!if_clear || if_set == all)
        return if_clear ? op_or(input, clear) : op_and(input, set);
    if (!if_set || if_clear == all)
        return if_set ? op_or(inverted(input), set) : op_and(inverted(input), clear);
    return op_xor(clear, op_and(input, op_xor(set, clear)));
}

void lower_logic(const Lowerer *lowerer) {
    Value inputs[3];
    for (unsigned i = 0; i < COUNT_OF(inputs); i++)
        inputs[i] = source_integer(lowerer, i);
    Value result = look_up((unsigned)term_of(lowerer, 3)->value, inputs, COUNT_OF(inputs));
    put_word(lowerer, 0, result);
    Value nonzero = mask_of(is_not_zero(result)).low;
    Value other = condition_mask(lowerer, 0, false);
    put_predicate_mask(lowerer, 0,
                       with(lowerer, MOD_PAND) ? op_and(nonzero, other) : op_or(nonzero, other));
}

void lower_predicate_logic(const Lowerer *lowerer) {
    Value inputs[3];
    for (unsigned i = 0; i < COUNT_OF(inputs); i++)
        inputs[i] = condition_mask(lowerer, i, false);
    for (unsigned i = 0; i < 2; i++)
        put_predicate_mask(lowerer, i,
                           look_up((unsigned)term_of(lowerer, i)->value, inputs, COUNT_OF(inputs)));
}

void lower_funnel_shift(const Lowerer *lowerer) {
    uint32_t width = lowerer->operation->types[0].bits == 64 ? 64 : 32;
    Value bits = source_bits(lowerer, 1);
    bits = with(lowerer, MOD_W) ? masked(bits, width - 1) : op_min(bits, like(bits, width));
    Value low = source_bits(lowerer, 0);
    Pair pair = {low, source_bits(lowerer, 2)};
    bool extends = !with(lowerer, MOD_L) && has_signed_type(lowerer);
    Pair shifted =
        with(lowerer, MOD_L) ? shift_pair_left(pair, bits) : shift_pair_right(pair, bits, extends);
    Value kept = with(lowerer, MOD_HI) ? shifted.high : shifted.low;
    if (width == 64 && !with(lowerer, MOD_W)) {
        Value filling = extends ? sign_of(pair.high) : like(bits, 0);
        kept = op_select(op_equal(bits, like(bits, width)), filling, kept);
    }
    put_word(lowerer, 0, kept);
}

// Bytes that move by the same distance within one source are moved together.
void lower_permute(const Lowerer *lowerer) {
    static const Modifier modes[] = {MOD_F4E, MOD_B4E, MOD_RC8, MOD_ECL, MOD_ECR, MOD_RC16};
    for (size_t i = 0; i < COUNT_OF(modes); i++)
        require(lowerer, !with(lowerer, modes[i]));
    uint32_t selectors = source_number(lowerer, 1);
    uint32_t masks[2][7] = {0}; // by source, and by three more than the bytes moved up
    Value result = literal(lowerer, 0);
    for (unsigned to = 0; to < 4; to++, selectors >>= 4) {
        unsigned from = selectors & 3;
        Value word = source_bits(lowerer, selectors & 4 ? 2 : 0);
        if (selectors & 8)
            result =
                op_or(result, masked(sign_of(shifted_left(word, 24 - 8 * from)), 0xffU << 8 * to));
        else
            masks[selectors >> 2 & 1][3 + to - from] |= 0xffU << 8 * to;
    }
    for (unsigned i = 0; i < 2 * COUNT_OF(*masks); i++) {
        unsigned up = i / 2;
        Value word = source_bits(lowerer, 2 * (i % 2));
        word = up > 3 ? shifted_left(word, 8 * (up - 3)) : shifted_right(word, 8 * (3 - up));
        result = op_or(result, masked(word, masks[i % 2][up]));
    }
    put_word(lowerer, 0, result);
}

void lower_compare_integers(const Lowerer *lowerer) {
    unsigned outcomes = lowerer->operation->comparison;
    if (lowerer->operation->types[0].bits == 64) {
        Pair a = source_wide_integer(lowerer, 0);
        Pair b = source_wide_integer(lowerer, 1);
        put_comparison(lowerer, compare_pairs(outcomes, a, b, has_signed_type(lowerer)));
        return;
    }
    Value a = source_integer(lowerer, 0);
    Value b = source_integer(lowerer, 1);
    Value holds = compare_integers(outcomes, a, b, has_signed_type(lowerer));
    if (with(lowerer, MOD_EX)) {
        Value by_low_words = condition_truths(lowerer, 1, false);
        holds = op_select(op_equal(a, b), by_low_words, holds);
    }
    put_comparison(lowerer, holds);
}

// The sources from `next` on join `best`.
static void put_min_or_max(const Lowerer *lowerer, Value best, unsigned next) {
    require_whole_words(lowerer);
    require(lowerer, lowerer->operation->types[0].bits != 64);
    bool is_signed = has_signed_type(lowerer);
    Value minimum = condition_truths(lowerer, 0, true);
    for (; next < lowerer->operation->source_count; next++) {
        Value other = source_integer(lowerer, next);
        Value least = is_signed ? op_min_signed(best, other) : op_min(best, other);
        best =
            op_select(minimum, least, is_signed ? op_max_signed(best, other) : op_max(best, other));
    }
    put_word(lowerer, 0,
             with(lowerer, MOD_RELU) && is_signed ? op_max_signed(best, like(best, 0)) : best);
}

void lower_min_max(const Lowerer *lowerer) {
    put_min_or_max(lowerer, source_integer(lowerer, 0), 1);
}

void lower_add_min_max(const Lowerer *lowerer) {
    Value a = source_integer(lowerer, 0);
    put_min_or_max(lowerer, op_add(a, source_integer(lowerer, 1)), 2);
}

void lower_absolute(const Lowerer *lowerer) {
    Value a = source_integer(lowerer, 0);
    put_word(lowerer, 0, op_max_signed(a, op_subtract(like(a, 0), a)));
}

void lower_count_ones(const Lowerer *lowerer) {
    put_word(lowerer, 0, count_ones(source_integer(lowerer, 0)));
}

void lower_extend(const Lowerer *lowerer) {
    uint32_t bits = source_number(lowerer, 1);
    require(lowerer, bits && bits < 32);
    if (bits && bits < 32)
        put_word(lowerer, 0, extended(source_bits(lowerer, 0), bits, has_signed_type(lowerer)));
}

void lower_pack_predicates(const Lowerer *lowerer) {
    unsigned shift = with(lowerer, MOD_B1)   ? 8
                     : with(lowerer, MOD_B2) ? 16
                     : with(lowerer, MOD_B3) ? 24
                                             : 0;
    uint32_t chosen = source_number(lowerer, 2) & 0xff;
    require(lowerer, !term_of(lowerer, 0)->value);
    Value result = masked(source_bits(lowerer, 1), ~(chosen << shift));
    FOR_EACH_BIT(predicate, chosen & ~bit(TRUE_PREDICATE)) {
        Value mask = predicate_mask(lowerer, (unsigned)predicate);
        result = op_or(result, masked(truths_of((Pair){mask, mask}), 1U << (predicate + shift)));
    }
    put_word(lowerer, 0, result);
}

void lower_unpack_predicates(const Lowerer *lowerer) {
    unsigned first = term_of(lowerer, 0)->value & FIRST_UNIFORM_PREDICATE;
    uint32_t chosen = lowerer->operation->source_count > 2 ? source_number(lowerer, 2) : 0xff;
    FOR_EACH_BIT(index, chosen & 0xff) {
        unsigned place = (unsigned)index + part_shift(term_of(lowerer, 1));
        Value truths = sign_of(shifted_left(source_bits(lowerer, 1), 31 - place));
        put_mask_in(lowerer, first + (unsigned)index, mask_of(truths).low);
    }
}
