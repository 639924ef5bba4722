// Integer instructions that later chips lack, or that use the condition code.
#include "isa/sass/semantics/pascal/flags.h"

// -x is ~x + 1, and in the high word of a long sum that one is the carry from below.
INLINED void add_term(const Step *step, unsigned index, const uint32_t *values, uint64_t *sums) {
    bool negated = source(step, index)->negated;
    EACH_LANE sums[lane] +=
        (uint64_t)(values[lane] ^ all_if(negated)) + (negated && !has(step, MOD_X));
}

// `first` and `second` have the signs of what was added, for the overflow.
INLINED void finish_sum(const Step *step, uint64_t *sums, const uint32_t *first,
                        const uint32_t *second, uint32_t *result) {
    Flags old = step->warp->flags;
    if (has(step, MOD_X))
        EACH_LANE sums[lane] +=
            (uint32_t)in_mask(old.carry, lane) + in_mask(old.second_carry, lane);
    EACH_LANE result[lane] = (uint32_t)sums[lane];
    write_result(step, result);
    if (!step->operation->result.sets_flags)
        return;
    Flags flags = flags_of_word(step, result);
    uint32_t flips[] = {all_if(source(step, 0)->negated), all_if(source(step, 1)->negated)};
    EACH_LANE {
        uint32_t carries = (uint32_t)(sums[lane] >> 32);
        flags.carry |= bit_if(carries > 0, lane);
        flags.second_carry |= bit_if(carries > 1, lane);
        flags.overflow |= bit_if((first[lane] ^ flips[0] ^ result[lane]) &
                                     (second[lane] ^ flips[1] ^ result[lane]) & SIGN_BIT,
                                 lane);
    }
    write_flags(step, flags);
}

// Each operand of IADD3 may be half of a register. .RS and .LS shift the sum of the first two.
VECTORISED void run_add_with_flags(Step *step) {
    Row terms[3];
    WideRow sums;
    EACH_LANE sums[lane] = has(step, MOD_PO);
    for (unsigned i = 0; i < 3; i++) {
        read_bits(step, i, terms[i]);
        if (source(step, i)->part != PART_ALL)
            EACH_LANE terms[i][lane] = terms[i][lane] >> part_shift(source(step, i)) & 0xffff;
        if (i == 2 && (has(step, MOD_RS) || has(step, MOD_LS)))
            EACH_LANE sums[lane] =
                has(step, MOD_RS) ? sums[lane] >> 16 : (uint32_t)sums[lane] << 16;
        add_term(step, i, terms[i], sums);
    }
    finish_sum(step, sums, terms[0], terms[1], terms[2]);
}

// (a << n) + b, or with .HI the high word of (c:a << n) + b. LEA's predicate says that the result,
// as the high word of an address, is not in shared memory.
VECTORISED void run_scale_and_add(Step *step) {
    Row a;
    Row b;
    Row result;
    WideRow sums = {0};
    read_bits(step, 0, a);
    unsigned shift = source(step, has(step, MOD_HI) ? 3 : 2)->value & 31;
    if (has(step, MOD_HI)) {
        read_bits(step, 2, b);
        EACH_LANE a[lane] = b[lane] << shift | a[lane] >> 1 >> (31 - shift);
    } else {
        EACH_LANE a[lane] <<= shift;
    }
    read_bits(step, 1, b);
    add_term(step, 0, a, sums);
    add_term(step, 1, b, sums);
    finish_sum(step, sums, a, b, result);
    uint32_t shared = 0;
    if (wants_predicate(step, 0))
        EACH_LANE shared |= bit_if(result[lane] == SHARED_WINDOW >> 32, lane);
    write_predicate(step, 0, ~shared);
}

INLINED void take_half(const Step *step, unsigned index, const uint32_t *words, uint32_t *halves) {
    uint32_t sign = step->operation->types[index].kind == 'S' ? 0x8000 : 0;
    unsigned shift = part_shift(source(step, index));
    EACH_LANE halves[lane] = ((words[lane] >> shift & 0xffff) ^ sign) - sign;
}

// XMAD: a product of 16-bit halves, of which three or four make one of 32 bits. .CSFU takes off
// what the two cross products of a signed one gain when they are added up as unsigned.
VECTORISED void run_multiply_halves(Step *step) {
    Row a;
    Row b;
    Row c;
    Row products;
    Row other;
    read_bits(step, 0, a);
    read_bits(step, 1, b);
    read_bits(step, 2, c);
    take_half(step, 0, a, products);
    take_half(step, 1, b, other);
    if (has(step, MOD_CSFU))
        EACH_LANE c[lane] -= (uint32_t)((products[lane] >> 31 && b[lane] & 0xffff) +
                                        (other[lane] >> 31 && a[lane] & 0xffff))
                             << 16;
    else if (has(step, MOD_CLO) || has(step, MOD_CHI))
        EACH_LANE c[lane] = has(step, MOD_CLO) ? c[lane] & 0xffff : c[lane] >> 16;
    else if (has(step, MOD_CBCC))
        EACH_LANE c[lane] += b[lane] << 16;
    unsigned shift = has(step, MOD_PSL) ? 16 : 0;
    WideRow sums;
    EACH_LANE products[lane] = products[lane] * other[lane] << shift;
    EACH_LANE sums[lane] = (uint64_t)products[lane] + c[lane];
    finish_sum(step, sums, products, c, other);
    if (has(step, MOD_MRG)) {
        EACH_LANE other[lane] = (other[lane] & 0xffff) | b[lane] << 16;
        write_result(step, other);
    }
}

VECTORISED void run_two_input_logic(Step *step) {
    Row a;
    Row b;
    read_integer(step, 0, a);
    read_integer(step, 1, b);
    if (has(step, MOD_AND))
        EACH_LANE b[lane] &= a[lane];
    else if (has(step, MOD_OR))
        EACH_LANE b[lane] |= a[lane];
    else if (has(step, MOD_XOR))
        EACH_LANE b[lane] ^= a[lane];
    write_result(step, b);
    if (wants_predicate(step, 0))
        write_predicate(step, 0, flags_of_word(step, b).zero ^ all_if(!has(step, MOD_Z)));
}

VECTORISED void run_shift(Step *step) {
    Row a;
    Row shifts;
    read_bits(step, 0, a);
    read_bits(step, 1, shifts);
    uint32_t kept = has(step, MOD_W) ? 31 : UINT32_MAX;
    bool leftwards = has(step, MOD_L);
    uint32_t extends = all_if(!leftwards && !is_unsigned(step));
    EACH_LANE {
        uint32_t shift = shifts[lane] & kept;
        uint32_t fill = extends & all_if(a[lane] & SIGN_BIT);
        a[lane] = shift > 31  ? fill
                  : leftwards ? a[lane] << shift
                              : ((a[lane] ^ fill) >> shift) ^ fill;
    }
    write_result(step, a);
}

// A field is named by its position in one byte and its length in the next.
static unsigned field_part(uint32_t field, unsigned byte) {
    return (unsigned)min_u64(field >> (8 * byte) & 0xff, 32);
}

void run_extract_field(Step *step) {
    Row a;
    Row fields;
    read_bits(step, 0, a);
    read_bits(step, 1, fields);
    EACH_LANE {
        uint64_t word = has(step, MOD_BREV) ? reverse_bits(a[lane], 32) : a[lane];
        unsigned position = field_part(fields[lane], 0);
        unsigned length = field_part(fields[lane], 1);
        a[lane] = (uint32_t)(is_unsigned(step)
                                 ? word >> position & low_bits(length)
                                 : (uint64_t)sign_extend(
                                       (uint64_t)(sign_extend(word, 32) >> position), length));
    }
    write_result(step, a);
}

void run_insert_field(Step *step) {
    Row a;
    Row fields;
    Row c;
    read_bits(step, 0, a);
    read_bits(step, 1, fields);
    read_bits(step, 2, c);
    EACH_LANE {
        unsigned position = field_part(fields[lane], 0);
        c[lane] = choose_bits((uint32_t)(low_bits(field_part(fields[lane], 1)) << position),
                              (uint32_t)((uint64_t)a[lane] << position), c[lane]);
    }
    write_result(step, c);
}

static Flags compare_sources(const Step *step, uint32_t *a, uint32_t *b, bool as_unsigned) {
    uint32_t bias = as_unsigned ? 0 : SIGN_BIT;
    Flags order = {0};
    read_integer(step, 0, a);
    read_integer(step, 1, b);
    EACH_LANE {
        order.zero |= bit_if(a[lane] == b[lane], lane);
        order.carry |= bit_if((a[lane] ^ bias) >= (b[lane] ^ bias), lane);
    }
    return order;
}

// Of two long numbers the high words go first, and leave their order in the flags.
void run_min_max_of_words(Step *step) {
    Row a;
    Row b;
    Flags order = compare_sources(step, a, b, is_unsigned(step) || has(step, MOD_XLO));
    if (has(step, MOD_XLO))
        order.carry = choose_bits(step->warp->flags.zero, order.carry, step->warp->flags.carry);
    uint32_t first = order.carry ^ read_condition(step, 0, UINT32_MAX);
    EACH_LANE a[lane] = in_mask(first, lane) ? a[lane] : b[lane];
    write_result(step, a);
    if (has(step, MOD_XHI))
        write_flags(step, order);
}

// The least of a and b, or with .MX the greatest; and then .MIN or .MAX with c.
void run_min_max_twice(Step *step) {
    Row a;
    Row b;
    Row c;
    uint32_t first =
        compare_sources(step, a, b, is_unsigned(step)).carry ^ all_if(!has(step, MOD_MX));
    uint32_t bias = is_unsigned(step) ? 0 : SIGN_BIT;
    read_bits(step, 2, c);
    EACH_LANE {
        uint32_t value = in_mask(first, lane) ? a[lane] : b[lane];
        bool less = (c[lane] ^ bias) < (value ^ bias);
        a[lane] = has(step, less ? MOD_MIN : MOD_MAX) ? c[lane] : value;
    }
    write_result(step, a);
}

// With .X these are high words, and the flags are those of subtracting the low ones.
void run_compare_with_flags(Step *step) {
    Row a;
    Row b;
    Flags order = compare_sources(step, a, b, is_unsigned(step));
    if (has(step, MOD_X)) {
        order.carry = choose_bits(order.zero, step->warp->flags.carry, order.carry);
        order.zero &= step->warp->flags.zero;
    }
    unsigned wanted = step->operation->comparison;
    write_truth(step, (all_if(wanted & IS_LESS) & ~order.carry) |
                          (all_if(wanted & IS_EQUAL) & order.zero) |
                          (all_if(wanted & IS_GREATER) & order.carry & ~order.zero));
}

void run_select_by_integer(Step *step) {
    Row a;
    Row b;
    Row tested;
    read_bits(step, 0, a);
    read_bits(step, 1, b);
    read_bits(step, 2, tested);
    EACH_LANE {
        unsigned outcome = !tested[lane]                                   ? IS_EQUAL
                           : tested[lane] & SIGN_BIT && !is_unsigned(step) ? IS_LESS
                                                                           : IS_GREATER;
        a[lane] = step->operation->comparison & outcome ? a[lane] : b[lane];
    }
    write_result(step, a);
}
