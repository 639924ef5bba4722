// Integer arithmetic and comparison.
#include "isa/sass/semantics/operands.h"

// A sum as the adder forms it: the low word, and how often it has carried.
typedef struct {
    Row low, carries;
} Sum;

INLINED void add_row(Sum *restrict sum, const uint32_t *restrict values) {
    EACH_LANE {
        sum->low[lane] += values[lane];
        sum->carries[lane] += sum->low[lane] < values[lane];
    }
}

// The sum begins with the carries in, and a one for each negation: -x is ~x + 1, which can carry.
INLINED void begin_sum(const Step *step, Sum *restrict sum, uint32_t negations) {
    EACH_LANE sum->low[lane] = negations;
    EACH_LANE sum->carries[lane] = 0;
    if (!has(step, MOD_X))
        return;
    uint32_t first = read_condition(step, 0, 0);
    uint32_t second = read_condition(step, 1, 0);
    EACH_LANE sum->low[lane] += (uint32_t)in_mask(first, lane) + in_mask(second, lane);
}

INLINED void add_term(const Term *term, uint32_t *restrict values, Sum *restrict sum) {
    uint32_t flip = all_if(term->negated || term->inverted);
    EACH_LANE values[lane] ^= flip;
    add_row(sum, values);
}

INLINED void finish_sum(const Step *step, const Sum *restrict sum) {
    write_result(step, sum->low);
    for (unsigned index = 0; index < 2; index++) {
        if (!wants_predicate(step, index))
            continue;
        uint32_t carried = 0;
        EACH_LANE carried |= bit_if((int32_t)sum->carries[lane] > (int32_t)index, lane);
        write_predicate(step, index, carried);
    }
}

// The lanes in which negating a source, as ~x + 1, carries.
static uint32_t negation_carries(const Step *step, unsigned index, const uint64_t *values) {
    uint32_t carries = 0;
    if (source(step, index)->negated && wants_predicate(step, 0))
        EACH_LANE carries |= bit_if(!values[lane], lane);
    return carries;
}

// Writes a + b as a pair, or its high word alone, with a carry in and out.
INLINED void finish_wide_sum(const Step *step, const uint64_t *restrict a, uint64_t *restrict b,
                             uint32_t carry_out, bool high_only) {
    uint32_t carry_in = has(step, MOD_X) ? read_condition(step, 0, 0) : 0;
    if (carry_in || wants_predicate(step, 0)) {
        EACH_LANE {
            bool carried = __builtin_add_overflow(a[lane], b[lane], &b[lane]);
            carried |= __builtin_add_overflow(b[lane], in_mask(carry_in, lane), &b[lane]);
            carry_out |= bit_if(carried, lane);
        }
    } else {
        EACH_LANE b[lane] += a[lane];
    }
    write_predicate(step, 0, carry_out);
    if (!high_only) {
        write_pair(step, b);
        return;
    }
    Row high;
    EACH_LANE high[lane] = (uint32_t)(b[lane] >> 32);
    write_result(step, high);
}

static void add_wide(const Step *step) {
    WideRow a;
    WideRow b;
    WideRow c;
    read_wide_integer(step, 0, a);
    read_wide_integer(step, 1, b);
    read_wide_integer(step, 2, c);
    uint32_t carries = negation_carries(step, 0, a) | negation_carries(step, 1, b);
    EACH_LANE a[lane] += c[lane];
    finish_wide_sum(step, a, b, carries, false);
}

static bool has_bytes(const Step *step) {
    return has(step, MOD_S8x4) || has(step, MOD_U8x4);
}

static bool is_packed(const Step *step) {
    return has(step, MOD_16x2) || has(step, MOD_S16x2) || has(step, MOD_U16x2) || has_bytes(step);
}

// On two or four small numbers in each register: adds the first `addends` sources, and then takes
// the minimum or maximum with any others.
static void add_min_max_packed(const Step *step, unsigned addends) {
    unsigned bits = has_bytes(step) ? 8 : 16;
    uint32_t field = (uint32_t)low_bits(bits);
    uint32_t minimum = read_condition(step, 0, UINT32_MAX);
    uint32_t bias = has(step, MOD_S16x2) || has(step, MOD_S8x4) ? field / 2 + 1 : 0;
    uint32_t floor = has(step, MOD_RELU) ? bias : 0;
    Row sources[MAX_SOURCES];
    Row result = {0};
    for (unsigned i = 0; i < step->operation->source_count; i++)
        read_bits(step, i, sources[i]);
    for (unsigned shift = 0; shift < 32; shift += bits) {
        EACH_LANE {
            uint32_t key = bias;
            for (unsigned i = 0; i < step->operation->source_count; i++) {
                uint32_t value = sources[i][lane] >> shift;
                value = (source(step, i)->negated ? 0 - value : value) & field;
                if (i < addends)
                    key = (key + value) & field;
                else if (((value ^ bias) < key) == in_mask(minimum, lane))
                    key = value ^ bias;
            }
            result[lane] |= ((key < floor ? floor : key) ^ bias) << shift;
        }
    }
    write_result(step, result);
}

static void add_saturating(const Step *step) {
    Row a;
    Row b;
    read_bits(step, 0, a);
    read_bits(step, 1, b);
    EACH_LANE {
        int64_t sum = (source(step, 0)->negated ? -1 : 1) * (int64_t)(int32_t)a[lane] +
                      (source(step, 1)->negated ? -1 : 1) * (int64_t)(int32_t)b[lane];
        a[lane] = (uint32_t)(sum < INT32_MIN ? INT32_MIN : sum > INT32_MAX ? INT32_MAX : sum);
    }
    write_result(step, a);
}

VECTORISED void run_add(Step *step) {
    Row a;
    Row b;
    Row c;
    if (is_packed(step)) {
        add_min_max_packed(step, 2);
    } else if (has(step, MOD_ISAT)) {
        add_saturating(step);
    } else if (has(step, MOD_64)) {
        add_wide(step);
    } else if (has(step, MOD_X) || wants_predicate(step, 0) || wants_predicate(step, 1)) {
        const Term *terms = source(step, 0);
        Sum sum;
        begin_sum(step, &sum, (uint32_t)terms[0].negated + terms[1].negated + terms[2].negated);
        read_bits(step, 0, a);
        add_term(&terms[0], a, &sum);
        read_bits(step, 1, b);
        add_term(&terms[1], b, &sum);
        read_bits(step, 2, c);
        add_term(&terms[2], c, &sum);
        finish_sum(step, &sum);
    } else {
        read_integer(step, 0, a);
        read_integer(step, 1, b);
        read_integer(step, 2, c);
        EACH_LANE a[lane] += b[lane] + c[lane];
        write_result(step, a);
    }
}

VECTORISED static void multiply_add_wide(const Step *step) {
    Row a;
    Row b;
    WideRow products;
    WideRow addends;
    read_integer(step, 0, a);
    read_integer(step, 1, b);
    read_wide_integer(step, 2, addends);
    if (is_unsigned(step))
        EACH_LANE products[lane] = (uint64_t)a[lane] * b[lane];
    else
        EACH_LANE products[lane] = (uint64_t)((int64_t)(int32_t)a[lane] * (int32_t)b[lane]);
    finish_wide_sum(step, products, addends, negation_carries(step, 2, addends), has(step, MOD_HI));
}

// Most wide multiplications find an element of an array, which takes only shifts.
INLINED bool indexes_array(const Step *step) {
    const Term *size = source(step, 1);
    const Term *base = source(step, 2);
    return size->kind == TERM_IMMEDIATE && size->value > 1 && size->value < SIGN_BIT &&
           !(size->value & (size->value - 1)) && !base->negated && !base->inverted &&
           !has(step, MOD_X) && !wants_predicate(step, 0);
}

INLINED void index_array(const Step *step) {
    unsigned shift = lowest_bit(source(step, 1)->value);
    uint32_t extension = is_unsigned(step) ? (uint32_t)low_bits(shift) : UINT32_MAX;
    Row index;
    Row low;
    Row high;
    read_integer(step, 0, index);
    read_word(step, source(step, 2), 0, low);
    read_word(step, source(step, 2), 1, high);
    EACH_LANE {
        uint32_t scaled = index[lane] << shift;
        low[lane] += scaled;
        high[lane] +=
            ((uint32_t)((int32_t)index[lane] >> (32 - shift)) & extension) + (low[lane] < scaled);
    }
    write_word(step, 0, low);
    write_word(step, 1, high);
}

VECTORISED void run_multiply_add(Step *step) {
    if (has(step, MOD_WIDE) && indexes_array(step)) {
        index_array(step);
        return;
    }
    if (has(step, MOD_WIDE) || has(step, MOD_HI)) {
        multiply_add_wide(step);
        return;
    }
    Row a;
    Row b;
    Row c;
    read_integer(step, 0, a);
    read_integer(step, 1, b);
    read_integer(step, 2, c);
    EACH_LANE a[lane] = a[lane] * b[lane] + c[lane];
    if (has(step, MOD_X)) {
        uint32_t carry = read_condition(step, 0, 0);
        EACH_LANE a[lane] += in_mask(carry, lane);
    }
    write_result(step, a);
}

// LEA: (a << n) + b. With .HI it is the high word of (c:a << n), and with .SX32 c is a's sign.
VECTORISED void run_shift_add(Step *step) {
    Row a;
    Row b;
    read_bits(step, 0, a);
    unsigned shift = source(step, step->operation->source_count - 1U)->value & 31;
    if (has(step, MOD_HI)) {
        if (has(step, MOD_SX32))
            EACH_LANE b[lane] = 0 - (a[lane] >> 31);
        else
            read_bits(step, 2, b);
        EACH_LANE a[lane] = b[lane] << shift | a[lane] >> 1 >> (31 - shift);
    } else {
        EACH_LANE a[lane] <<= shift;
    }
    Sum sum;
    begin_sum(step, &sum, (uint32_t)source(step, 0)->negated + source(step, 1)->negated);
    add_term(source(step, 0), a, &sum);
    read_bits(step, 1, b);
    add_term(source(step, 1), b, &sum);
    finish_sum(step, &sum);
}

// Keys that order as unsigned numbers do.
INLINED void read_ordered(const Step *step, unsigned index, uint32_t *restrict out) {
    uint32_t bias = is_unsigned(step) ? 0 : SIGN_BIT;
    read_integer(step, index, out);
    EACH_LANE out[lane] ^= bias;
}

INLINED void read_wide_ordered(const Step *step, unsigned index, uint64_t *restrict out) {
    uint64_t bias = is_unsigned(step) ? 0 : bit(63);
    read_wide_integer(step, index, out);
    EACH_LANE out[lane] ^= bias;
}

VECTORISED static uint32_t compare_wide(const Step *step) {
    WideRow a;
    WideRow b;
    read_wide_ordered(step, 0, a);
    read_wide_ordered(step, 1, b);
    uint32_t holds = 0;
    COMPARE_LANES(holds, step, a, b);
    return holds;
}

VECTORISED void run_compare_integers(Step *step) {
    uint32_t holds = 0;
    if (step->operation->types[0].bits == 64) {
        holds = compare_wide(step);
    } else {
        Row a;
        Row b;
        read_ordered(step, 0, a);
        read_ordered(step, 1, b);
        COMPARE_LANES(holds, step, a, b);
        if (has(step, MOD_EX)) {
            // These are high words. Where they are equal, the low words' comparison decides.
            uint32_t tied = 0;
            EACH_LANE tied |= bit_if(a[lane] == b[lane], lane);
            holds = (holds & ~tied) | (read_condition(step, 1, 0) & tied);
        }
    }
    write_comparison(step, holds, ~holds);
}

// A true predicate asks for the minimum. `best` holds keys; the sources from `next` on join it.
INLINED void finish_min_max(const Step *step, uint32_t *restrict best, unsigned next) {
    uint32_t minimum = read_condition(step, 0, UINT32_MAX);
    for (Row other; next < step->operation->source_count; next++) {
        read_ordered(step, next, other);
        EACH_LANE best[lane] =
            (other[lane] < best[lane]) == in_mask(minimum, lane) ? other[lane] : best[lane];
    }
    uint32_t bias = is_unsigned(step) ? 0 : SIGN_BIT;
    uint32_t floor = has(step, MOD_RELU) ? bias : 0;
    EACH_LANE best[lane] = (best[lane] < floor ? floor : best[lane]) ^ bias;
    write_result(step, best);
}

static void min_max_wide(const Step *step) {
    WideRow a;
    WideRow b;
    read_wide_ordered(step, 0, a);
    read_wide_ordered(step, 1, b);
    uint32_t minimum = read_condition(step, 0, UINT32_MAX);
    uint64_t bias = is_unsigned(step) ? 0 : bit(63);
    EACH_LANE a[lane] = ((b[lane] < a[lane]) == in_mask(minimum, lane) ? b[lane] : a[lane]) ^ bias;
    write_pair(step, a);
}

VECTORISED void run_min_max(Step *step) {
    Row best;
    if (is_packed(step)) {
        add_min_max_packed(step, 1);
    } else if (step->operation->types[0].bits == 64) {
        min_max_wide(step);
    } else {
        read_ordered(step, 0, best);
        finish_min_max(step, best, 1);
    }
}

VECTORISED void run_add_min_max(Step *step) {
    if (is_packed(step)) {
        add_min_max_packed(step, 2);
        return;
    }
    Row a;
    Row b;
    read_ordered(step, 0, a);
    read_integer(step, 1, b);
    EACH_LANE a[lane] += b[lane];
    finish_min_max(step, a, 2);
}

void run_absolute(Step *step) {
    Row a;
    read_integer(step, 0, a);
    EACH_LANE a[lane] = a[lane] & SIGN_BIT ? 0 - a[lane] : a[lane];
    write_result(step, a);
}

static uint32_t distance(uint32_t a, uint32_t b) {
    return a > b ? a - b : b - a;
}

void run_difference(Step *step) {
    Row a;
    Row b;
    Row c;
    read_ordered(step, 0, a);
    read_ordered(step, 1, b);
    read_bits(step, 2, c);
    EACH_LANE c[lane] += distance(a[lane], b[lane]);
    write_result(step, c);
}

void run_byte_differences(Step *step) {
    Row a;
    Row b;
    Row result = {0};
    read_bits(step, 0, a);
    read_bits(step, 1, b);
    if (has(step, MOD_ACC))
        read_bits(step, 2, result);
    uint32_t bias = is_unsigned(step) ? 0 : 0x80;
    for (unsigned shift = 0; shift < 32; shift += 8)
        EACH_LANE result[lane] +=
            distance((a[lane] >> shift & 0xff) ^ bias, (b[lane] >> shift & 0xff) ^ bias)
            << (has(step, MOD_ACC) ? 0 : shift);
    write_result(step, result);
}

static uint32_t element(uint32_t word, unsigned index, NumberType type) {
    uint64_t bits = (word >> (index * type.bits)) & low_bits(type.bits);
    return (uint32_t)(type.kind == 'S' ? (uint64_t)sign_extend(bits, type.bits) : bits);
}

void run_dot_product(Step *step) {
    Row a;
    Row b;
    Row sums;
    read_bits(step, 0, a);
    read_bits(step, 1, b);
    read_integer(step, 2, sums);
    const NumberType *types = step->operation->types;
    unsigned first = has(step, MOD_HI) ? 2 : 0;
    for (unsigned i = 0; i < (has(step, MOD_2A) ? 2U : 4U); i++)
        EACH_LANE sums[lane] +=
            element(a[lane], i, types[0]) * element(b[lane], first + i, types[1]);
    write_result(step, sums);
}
