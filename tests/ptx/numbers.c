// Number formats, written from their definitions and sharing nothing with the simulator's.
#include "tests/ptx/forms.h"

#include <math.h>
#include <string.h>

enum { EDGES = 16 };

uint64_t bits_at(const uint8_t *bytes, size_t at, unsigned count) {
    uint64_t bits = 0;
    memcpy(&bits, bytes + at / 8, divide_up(at % 8 + count, 8));
    return bits >> at % 8 & low_bits(count);
}

void set_bits(uint8_t *bytes, size_t at, unsigned count, uint64_t bits) {
    uint64_t old = 0;
    uint64_t field = low_bits(count) << at % 8;
    memcpy(&old, bytes + at / 8, divide_up(at % 8 + count, 8));
    old = (old & ~field) | (bits << at % 8 & field);
    memcpy(bytes + at / 8, &old, divide_up(at % 8 + count, 8));
}

uint64_t element_at(const Value *value, const Scalar *scalar, unsigned index) {
    return bits_at(value->bytes, index * scalar->bits, scalar->bits);
}

void set_element(Value *value, const Scalar *scalar, unsigned index, uint64_t bits) {
    set_bits(value->bytes, index * scalar->bits, scalar->bits, bits);
}

static int least_exponent(const Scalar *scalar) {
    return 2 - (1 << (scalar->exponent_bits - 1));
}

static unsigned magnitude_bits(const Scalar *scalar) {
    return (unsigned)scalar->exponent_bits + scalar->fraction_bits;
}

// TF32 lies at the top of its register.
static unsigned padding_of(const Scalar *scalar) {
    return scalar->bits == 32 ? 31 - magnitude_bits(scalar) : 0;
}

static uint64_t largest_code(const Scalar *scalar) {
    return scalar->largest ? scalar->largest
                           : (low_bits(scalar->exponent_bits) << scalar->fraction_bits) - 1;
}

long double decode(const Scalar *scalar, uint64_t bits) {
    bits >>= padding_of(scalar);
    uint64_t code = bits & low_bits(magnitude_bits(scalar));
    uint64_t exponent = code >> scalar->fraction_bits;
    uint64_t significand =
        (code & low_bits(scalar->fraction_bits)) + (exponent ? bit(scalar->fraction_bits) : 0);
    long double value = ldexpl(significand, (int)max_u64(exponent, 1) - 1 + least_exponent(scalar) -
                                                scalar->fraction_bits);
    if (code > largest_code(scalar))
        value = code == largest_code(scalar) + 1 && !scalar->largest ? INFINITY : NAN;
    return bits >> magnitude_bits(scalar) & 1 ? -value : value;
}

long double largest_of(const Scalar *scalar) {
    return decode(scalar, largest_code(scalar) << padding_of(scalar));
}

long double least_normal_of(const Scalar *scalar) {
    return ldexpl(1, least_exponent(scalar));
}

long double ulp_at(const Scalar *scalar, long double value) {
    return ldexpl(1, ilogbl(fmaxl(fabsl(value), least_normal_of(scalar))) - scalar->fraction_bits);
}

uint64_t encode(const Scalar *scalar, long double value, char rounding) {
    if (isnan(value))
        return low_bits(magnitude_bits(scalar)) << padding_of(scalar);
    bool away = rounding == (signbit(value) ? 'm' : 'p');
    bool may_overflow =
        !scalar->largest && (away || rounding == 'n' || rounding == 'a' || isinf(value));
    uint64_t code = largest_code(scalar) + may_overflow;
    if (fabsl(value) <= 2 * largest_of(scalar)) {
        long double unit = ulp_at(scalar, value);
        long double units = fabsl(value) / unit;
        units = rounding == 'n'   ? nearbyintl(units)
                : rounding == 'a' ? roundl(units)
                : away            ? ceill(units)
                                  : floorl(units);
        uint64_t binades =
            (uint64_t)(ilogbl(unit) + scalar->fraction_bits - least_exponent(scalar));
        code = min_u64(code, (binades << scalar->fraction_bits) + (uint64_t)units);
    }
    return (code | (signbit(value) ? bit(magnitude_bits(scalar)) : 0)) << padding_of(scalar);
}

static uint64_t float_edge(const Scalar *scalar, unsigned which) {
    long double normal = least_normal_of(scalar);
    long double largest = largest_of(scalar);
    const long double edges[EDGES] = {
        0,           -0.0L,  1,        -1,      0.5,      -2.5,      3,   ulp_at(scalar, 0),
        -normal / 3, normal, -largest, largest, INFINITY, -INFINITY, NAN, 1 + ulp_at(scalar, 1)};
    return encode(scalar, edges[which], 'n');
}

static uint64_t integer_edge(unsigned bits, unsigned which) {
    uint64_t lowest = bit(bits - 1);
    const uint64_t edges[EDGES] = {0,
                                   1,
                                   2,
                                   7,
                                   31,
                                   32,
                                   33,
                                   63,
                                   64,
                                   -UINT64_C(1),
                                   -UINT64_C(7),
                                   lowest,
                                   lowest - 1,
                                   lowest + 1,
                                   lowest / 2,
                                   0x8080};
    return edges[which];
}

// Mostly of like sizes, so that sums round, and often with few bits, so that there are ties.
static uint64_t random_float(const Scalar *scalar, unsigned number, uint64_t random) {
    int range = number % 4 ? 8 : number % 8 ? 70 : 1 << (scalar->exponent_bits - 1);
    uint64_t more = scramble(random);
    uint64_t dropped = number % 3 ? 0 : low_bits(36 + (unsigned)(more >> 32) % 26);
    return encode(
        scalar,
        ldexpl((int64_t)(random & ~dropped), (int)(more % (2U * (unsigned)range)) - range - 62),
        'z');
}

uint64_t sample(const Scalar *scalar, unsigned operand, unsigned number, uint64_t random) {
    if (scalar->kind == 'p')
        return random & 1;
    if (number >= EDGES * EDGES && scalar->kind == 'f')
        return scalar->bits <= 8 ? random & low_bits(magnitude_bits(scalar) + 1)
                                 : random_float(scalar, number, random);
    if (number >= EDGES * EDGES)
        return (uint64_t)((int64_t)random >> (number % 2 ? scramble(random) % 64 : 0));
    unsigned which = operand == A                   ? number / EDGES
                     : operand == B || operand == M ? number % EDGES
                                                    : (unsigned)(random % EDGES);
    return scalar->kind == 'f' ? float_edge(scalar, which) : integer_edge(scalar->bits, which);
}

char rounding_of(const Case *x) {
    static const char *const words[] = {"rz", "rm", "rp", "rzi", "rmi", "rpi"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (has(x, words[i]))
            return words[i][1];
    }
    return has(x, "rna") ? 'a' : 'n';
}

static uint64_t input(const Case *x, unsigned operand) {
    return (const uint64_t[]){x->a, x->b, x->c, x->e, x->m}[operand];
}

// Of two formats, .ftz applies to FP32 alone.
static bool flushes(const Case *x, const Scalar *scalar) {
    return has(x, "ftz") && (!has(x, "cvt") || scalar->bits == 32);
}

long double real(const Case *x, unsigned operand) {
    const Scalar *scalar = scalar_of(x, operand);
    long double value = decode(scalar, input(x, operand));
    return flushes(x, scalar) && fabsl(value) < least_normal_of(scalar) ? copysignl(0, value)
                                                                        : value;
}

uint64_t rounded(const Case *x, long double value) {
    const Scalar *scalar = scalar_of(x, D);
    if (has(x, "sat"))
        value = value > 0 ? fminl(value, 1) : 0;
    if (has(x, "relu") && value <= 0)
        value = 0;
    if (has(x, "satfinite") && fabsl(value) > largest_of(scalar))
        value = copysignl(largest_of(scalar), value);
    uint64_t bits = encode(scalar, value, rounding_of(x));
    bool is_tiny = fabsl(decode(scalar, bits)) < least_normal_of(scalar);
    return is_tiny && flushes(x, scalar) ? encode(scalar, copysignl(0, value), 'n') : bits;
}

uint64_t approximately(Case *x, long double value, long double error) {
    uint64_t bits = rounded(x, value);
    long double nearest = decode(scalar_of(x, D), bits);
    x->is_approximate = isfinite(nearest) && value != 0;
    x->least = fminl(value - error, nearest);
    x->most = fmaxl(value + error, nearest);
    return bits;
}

uint64_t undefined(Case *x) {
    x->is_undefined = true;
    return 0;
}

__int128 whole(const Case *x, unsigned operand) {
    const Scalar *scalar = scalar_of(x, operand);
    uint64_t bits = input(x, operand) & low_bits(scalar->bits);
    return scalar->kind == 's' ? sign_extend(bits, scalar->bits) : (__int128)bits;
}

__int128 clamped(__int128 value, unsigned bits, bool is_signed) {
    __int128 most = ((__int128)1 << (bits - is_signed)) - 1;
    __int128 least = is_signed ? -most - 1 : 0;
    return value < least ? least : value > most ? most : value;
}

bool compares(const Case *x, long double a, long double b) {
    bool unordered = isnan(a) || isnan(b);
    const struct {
        const char *name, *unsigned_name, *unordered_name;
        bool holds;
    } tests[] = {{"eq", "eq", "equ", a == b}, {"ne", "ne", "neu", a < b || a > b},
                 {"lt", "lo", "ltu", a < b},  {"le", "ls", "leu", a <= b},
                 {"gt", "hi", "gtu", a > b},  {"ge", "hs", "geu", a >= b}};
    for (size_t i = 0; i < COUNT_OF(tests); i++) {
        if (has(x, tests[i].name) || has(x, tests[i].unsigned_name))
            return tests[i].holds;
        if (has(x, tests[i].unordered_name))
            return tests[i].holds || unordered;
    }
    return has(x, "nan") == unordered;
}
