// Moves, logic, shifts and bit fields.
#include "isa/sass/semantics/operands.h"

VECTORISED void run_move(Step *step) {
    Row words[2];
    read_integer(step, 0, words[0]);
    if (has(step, MOD_64)) {
        read_word(step, source(step, 0), 1, words[1]);
        write_word(step, 1, words[1]);
    }
    write_result(step, words[0]);
}

// The predicate is true in lanes whose value is not the one that was taken.
void run_to_uniform(Step *step) {
    Row values;
    read_bits(step, 0, values);
    uint32_t differing = 0;
    EACH_LANE differing |= bit_if(values[lane] != values[lowest_bit(step->lanes)], lane);
    if (has(step, MOD_OR))
        differing |= step->warp->predicates[step->operation->predicate_results[0]];
    write_result(step, values);
    write_predicate(step, 0, differing);
}

VECTORISED void run_select(Step *step) {
    uint32_t first = read_condition(step, 0, UINT32_MAX);
    for (unsigned word = 0; word <= has(step, MOD_64); word++) {
        Row a;
        Row b;
        read_word(step, source(step, 0), word, a);
        read_word(step, source(step, 1), word, b);
        EACH_LANE a[lane] = in_mask(first, lane) ? a[lane] : b[lane];
        write_word(step, word, a);
    }
}

// Bit 4a + 2b + c of the table is the result.
INLINED uint32_t look_up(uint32_t table, uint32_t a, uint32_t b, uint32_t c) {
#define ENTRY(index) (0 - ((table >> (index)) & 1))
    return choose_bits(
        a, choose_bits(b, choose_bits(c, ENTRY(7), ENTRY(6)), choose_bits(c, ENTRY(5), ENTRY(4))),
        choose_bits(b, choose_bits(c, ENTRY(3), ENTRY(2)), choose_bits(c, ENTRY(1), ENTRY(0))));
#undef ENTRY
}

VECTORISED void run_logic(Step *step) {
    Row a;
    Row b;
    Row c;
    read_integer(step, 0, a);
    read_integer(step, 1, b);
    read_integer(step, 2, c);
    uint32_t table = (uint32_t)source(step, 3)->value;
    EACH_LANE a[lane] = look_up(table, a[lane], b[lane], c[lane]);
    write_result(step, a);
    if (!wants_predicate(step, 0))
        return;
    uint32_t nonzero = 0;
    EACH_LANE nonzero |= bit_if(a[lane] != 0, lane);
    uint32_t other = read_condition(step, 0, 0);
    write_predicate(step, 0, has(step, MOD_PAND) ? nonzero & other : nonzero | other);
}

void run_predicate_logic(Step *step) {
    uint32_t a = read_condition(step, 0, 0);
    uint32_t b = read_condition(step, 1, 0);
    uint32_t c = read_condition(step, 2, 0);
    for (unsigned i = 0; i < 2; i++)
        write_predicate(step, i, look_up((uint32_t)source(step, i)->value, a, b, c));
}

// SHF shifts the pair c:a by b, and keeps one word.
VECTORISED void run_funnel_shift(Step *step) {
    Row low;
    Row shifts;
    Row high;
    read_bits(step, 0, low);
    read_bits(step, 1, shifts);
    read_bits(step, 2, high);
    uint32_t width = step->operation->types[0].bits == 64 ? 64 : 32;
    if (has(step, MOD_W))
        EACH_LANE shifts[lane] &= width - 1;
    else
        EACH_LANE shifts[lane] = shifts[lane] < width ? shifts[lane] : width;
    unsigned kept = has(step, MOD_HI) ? 32 : 0;
    uint64_t extends = is_unsigned(step) ? 0 : 1;
    // In two steps, since a shift by 64 is undefined in C.
    if (has(step, MOD_L)) {
        EACH_LANE {
            uint64_t pair = (uint64_t)high[lane] << 32 | low[lane];
            uint64_t half = shifts[lane] / 2;
            low[lane] = (uint32_t)(pair << half << (shifts[lane] - half) >> kept);
        }
    } else {
        EACH_LANE {
            uint64_t pair = (uint64_t)high[lane] << 32 | low[lane];
            uint64_t sign = 0 - (pair >> 63 & extends);
            uint64_t half = shifts[lane] / 2;
            low[lane] =
                (uint32_t)((((pair ^ sign) >> half >> (shifts[lane] - half)) ^ sign) >> kept);
        }
    }
    write_result(step, low);
}

// In a named mode, the two low bits of b choose one of four fixed selectors.
static void apply_permute_mode(const Step *step, uint32_t *selectors) {
    static const struct {
        Modifier mode;
        uint16_t selectors[4];
    } modes[] = {
        {MOD_F4E, {0x3210, 0x4321, 0x5432, 0x6543}}, {MOD_B4E, {0x5670, 0x6701, 0x7012, 0x0123}},
        {MOD_RC8, {0x0000, 0x1111, 0x2222, 0x3333}}, {MOD_ECL, {0x3210, 0x3211, 0x3222, 0x3333}},
        {MOD_ECR, {0x0000, 0x1110, 0x2210, 0x3210}}, {MOD_RC16, {0x1010, 0x3232, 0x1010, 0x3232}}};
    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        if (has(step, modes[i].mode))
            EACH_LANE selectors[lane] = modes[i].selectors[selectors[lane] % 4];
    }
}

// Each nibble of b picks a byte of c:a; its top bit asks for that byte's sign instead.
VECTORISED void run_permute(Step *step) {
    Row a;
    Row selectors;
    Row c;
    Row result = {0};
    read_bits(step, 0, a);
    read_bits(step, 1, selectors);
    read_bits(step, 2, c);
    apply_permute_mode(step, selectors);
    for (unsigned i = 0; i < 4; i++) {
        EACH_LANE {
            uint32_t selector = selectors[lane] >> (4 * i);
            uint32_t byte = (selector & 4 ? c[lane] : a[lane]) >> (8 * (selector & 3)) & 0xff;
            result[lane] |= (selector & 8 ? (byte >> 7) * 0xff : byte) << (8 * i);
        }
    }
    write_result(step, result);
}

void run_count_ones(Step *step) {
    Row a;
    read_integer(step, 0, a);
    EACH_LANE a[lane] = count_bits(a[lane]);
    write_result(step, a);
}

// The position of the highest bit that is not a sign bit, or with .SH the shift that brings it up.
void run_find_leading(Step *step) {
    Row a;
    read_integer(step, 0, a);
    EACH_LANE {
        uint32_t value = !is_unsigned(step) && (a[lane] & SIGN_BIT) ? ~a[lane] : a[lane];
        uint32_t zeros = value ? (uint32_t)__builtin_clz(value) : 0;
        a[lane] = !value ? UINT32_MAX : has(step, MOD_SH) ? zeros : 31 - zeros;
    }
    write_result(step, a);
}

void run_reverse(Step *step) {
    Row a;
    read_bits(step, 0, a);
    EACH_LANE {
        uint32_t value = __builtin_bswap32(a[lane]);
        value = (value & 0xf0f0f0f0) >> 4 | (value & 0x0f0f0f0f) << 4;
        value = (value & 0xcccccccc) >> 2 | (value & 0x33333333) << 2;
        a[lane] = (value & 0xaaaaaaaa) >> 1 | (value & 0x55555555) << 1;
    }
    write_result(step, a);
}

static unsigned bit_count_operand(const Step *step, uint32_t value) {
    return has(step, MOD_W) ? value & 31 : (unsigned)min_u64(value, 32);
}

void run_bit_mask(Step *step) {
    Row positions;
    Row widths;
    read_bits(step, 0, positions);
    read_bits(step, 1, widths);
    EACH_LANE widths[lane] = (uint32_t)(low_bits(bit_count_operand(step, widths[lane]))
                                        << bit_count_operand(step, positions[lane]));
    write_result(step, widths);
}

void run_extend(Step *step) {
    Row a;
    Row widths;
    read_bits(step, 0, a);
    read_bits(step, 1, widths);
    EACH_LANE {
        unsigned width = bit_count_operand(step, widths[lane]);
        a[lane] = (uint32_t)(is_unsigned(step) || !width ? a[lane] & low_bits(width)
                                                         : (uint64_t)sign_extend(a[lane], width));
    }
    write_result(step, a);
}

// The first source of both names the predicate file; its value is the first predicate's number.

void run_pack_predicates(Step *step) {
    Row result;
    read_bits(step, 1, result);
    unsigned shift = has(step, MOD_B1) ? 8 : has(step, MOD_B2) ? 16 : has(step, MOD_B3) ? 24 : 0;
    const uint32_t *predicates =
        step->warp->predicates + (source(step, 0)->value & FIRST_UNIFORM_PREDICATE);
    FOR_EACH_BIT(index, read_scalar(step, 2) & 0xff) {
        uint32_t place = (uint32_t)bit((unsigned)index + shift);
        uint32_t lanes = index == TRUE_PREDICATE ? 0 : predicates[index];
        EACH_LANE result[lane] =
            in_mask(lanes, lane) ? result[lane] | place : result[lane] & ~place;
    }
    write_result(step, result);
}

void run_unpack_predicates(Step *step) {
    Row a;
    read_bits(step, 1, a);
    unsigned first = source(step, 0)->value & FIRST_UNIFORM_PREDICATE;
    FOR_EACH_BIT(index, step->operation->source_count > 2 ? read_scalar(step, 2) & 0xff : 0xff) {
        uint32_t lanes = 0;
        EACH_LANE lanes |= bit_if(a[lane] >> (index + part_shift(source(step, 1))) & 1, lane);
        set_predicate(step, first + (unsigned)index, lanes);
    }
}
