// Sums in which each term is cut off a fixed number of bits below the largest exponent. A product's
// exponent is the sum of its factors', with no normalising, and a subnormal has its format's least.
//
// Products are formed as floats and added as integers. Where an exponent is too extreme for that,
// or an input is not finite, the same is done in doubles.
#include "isa/matrix/strip.h"

#include "sim/base/bits.h"

// Each of these outweighs those before it when two exponents are added.
enum { ZERO_EXPONENT = -4000, NOT_FINITE = 12000, HOLE_EXPONENT = -20000 };
enum { LEAST_EXPONENT = -126, LEAST_NARROW = -100, MOST_NARROW = 120, MOST_WIDE = 600 };
enum { TERMS_IN_A_WORD = 16 }; // each is below 2^27, so that so many cannot overflow

typedef int32_t EightWords __attribute__((vector_size(32), aligned(4), may_alias));
typedef uint32_t EightBits __attribute__((vector_size(32), aligned(4), may_alias));
typedef int16_t Sixteen __attribute__((vector_size(32), aligned(2), may_alias));

// A tile is the sums of a strip and four columns, by columns.
enum { TILE_SUMS = MMA_ROW_GROUP * TILE_COLUMNS };
typedef int32_t WordTile[TILE_SUMS];
typedef float FloatTile[TILE_SUMS];
typedef double DoubleTile[TILE_SUMS];
#define EACH_SUM for (size_t i = 0; i < TILE_SUMS; i++)
#define EACH_COLUMN _Pragma("GCC unroll 4") for (size_t j = 0; j < TILE_COLUMNS; j++)

typedef struct {
    FloatColumn values[MAX_MMA_K];
    int16_t exponents[MAX_MMA_K][MMA_ROW_GROUP];
    FloatColumn scales[MAX_SCALES];
} Strip;

typedef struct {
    float values[MAX_MMA_K];
    uint32_t exponents[MAX_MMA_K]; // each twice over, so that a plain load can fill a vector
    const float *scales;
    bool spoils_holes; // it has a value that gives a NaN even with 0
} Column;

// Some of the products of a tile: every `step`th from `first` until `end`.
typedef struct {
    const MatrixProduct *product;
    const Strip *a;
    const Column *b;
    size_t first, end, step;
    bool needs_doubles; // whatever its exponents are
} Terms;

INLINED int32_t larger(int32_t a, int32_t b) {
    return a > b ? a : b;
}

INLINED int32_t exponent_of(float value, int32_t least) {
    int32_t magnitude = (int32_t)(bits_of_float(value) & ~SIGN_BIT);
    int32_t exponent = larger((magnitude >> 23) - 127, least);
    return exponent + (-(magnitude == 0) & ZERO_EXPONENT) + (-(exponent == 128) & NOT_FINITE);
}

// The exponent that a block is aligned to, within what a double can follow.
INLINED int32_t bounded(int32_t exponent) {
    return larger(exponent < MOST_WIDE ? exponent : MOST_WIDE, -MOST_WIDE);
}

INLINED double power_of_two(int32_t exponent) {
    return double_of_bits((uint64_t)(uint32_t)(exponent + 1023) << 52);
}

INLINED float narrow_power_of_two(int32_t exponent) {
    return float_of_bits((uint32_t)(exponent + 127) << 23);
}

INLINED bool are_narrow(const int32_t *exponents) {
    int32_t outside = 0;
    EACH_SUM outside |= (exponents[i] > MOST_NARROW) |
                        ((exponents[i] < LEAST_NARROW) & (exponents[i] > -MOST_WIDE));
    return !outside;
}

INLINED void find_largest_exponents(Terms terms, int32_t *restrict largest) {
    Sixteen most[TILE_COLUMNS];
    EACH_COLUMN most[j] = (Sixteen){0} + ZERO_EXPONENT;
    for (size_t k = terms.first; k < terms.end; k += terms.step) {
        EACH_COLUMN {
            Sixteen sum = *(const Sixteen *)terms.a->exponents[k] +
                          (Sixteen)((EightWords){0} + (int32_t)terms.b[j].exponents[k]);
            Sixteen before = most[j];
            Sixteen next;
            EACH_ROW next[row] = (int16_t)(sum[row] > before[row] ? sum[row] : before[row]);
            most[j] = next;
        }
    }
    EACH_COLUMN EACH_ROW largest[j * MMA_ROW_GROUP + row] = most[j][row];
}

// Adds up the products times `gains`, each cut to a whole number, and adds that to `totals`. False
// if one of those overflows.
INLINED bool add_narrow_terms(Terms terms, const float *gains, int32_t *restrict totals) {
    EightBits overflows = {0};
    for (size_t k = terms.first; k < terms.end;) {
        EightWords words[2 * TILE_COLUMNS];
        EACH_COLUMN words[2 * j] = words[2 * j + 1] = (EightWords){0};
        for (size_t end = min_u64(terms.end, k + TERMS_IN_A_WORD * terms.step); k < end;
             k += terms.step) {
            const Eight *a = (const Eight *)terms.a->values[k];
            EACH_COLUMN {
                const Eight *gain = (const Eight *)gains + 2 * j;
                float b = terms.b[j].values[k];
                words[2 * j] += __builtin_convertvector(a[0] * b * gain[0], EightWords);
                words[2 * j + 1] += __builtin_convertvector(a[1] * b * gain[1], EightWords);
            }
        }
#pragma GCC unroll 8
        for (size_t i = 0; i < COUNT_OF(words); i++) {
            EightBits before = ((EightBits *)totals)[i];
            EightBits after = ((EightBits *)totals)[i] = before + (EightBits)words[i];
            overflows |= (after ^ before) & (after ^ (EightBits)words[i]);
        }
    }
    uint32_t any = 0;
    for (size_t i = 0; i < 8; i++)
        any |= overflows[i];
    return !(any & SIGN_BIT);
}

// A product that reaches `limit` is infinite. Whatever is not finite passes into the total.
INLINED void add_wide_terms(Terms terms, const double *gains, double limit,
                            double *restrict totals) {
    int32_t has_holes = terms.product->is_sparse;
    for (size_t j = 0; j < TILE_COLUMNS; j++, gains += MMA_ROW_GROUP, totals += MMA_ROW_GROUP) {
        for (size_t k = terms.first; k < terms.end; k += terms.step) {
            const float *a = terms.a->values[k];
            double b = terms.b[j].values[k];
            EACH_ROW {
                double term = (has_holes & (bits_of_float(a[row]) == HOLE_BITS)) ? 0 : a[row] * b;
                totals[row] += trunc(term * (fabs(term) < limit ? gains[row] : (double)INFINITY));
            }
        }
    }
}

// Cuts a sum to the bits that the result keeps.
INLINED double truncated(double sum, unsigned fraction_bits) {
    return double_of_bits(bits_of_double(sum) & UINT64_MAX << (52 - fraction_bits));
}

INLINED void write_sums(const MatrixProduct *product, const double *totals,
                        uint32_t *restrict sums) {
    unsigned bits = product->summation.result_bits;
    double least = power_of_two(LEAST_EXPONENT - (int32_t)bits);
    if (product->sum == ELEMENT_F16) {
        EACH_SUM sums[i] = bits_of_sum(round_to_half(totals[i]));
        return;
    }
    // A NaN stays one, since its leading bit of fraction is set. Adding 0 makes a zero positive.
    EACH_SUM sums[i] =
        bits_of_sum((float)(trunc(truncated(totals[i], bits) / least) * least + 0.0));
}

INLINED int32_t least_exponent_of_sum(const MatrixProduct *product) {
    return product->sum == ELEMENT_F16 ? -14 : LEAST_EXPONENT;
}

// Clearing the first bit that a float has no room for makes the conversion round towards zero.
INLINED uint32_t truncated_word(int32_t total, float unit, unsigned fraction_bits) {
    uint32_t size = total < 0 ? -(uint32_t)total : (uint32_t)total;
    float value = fabsf((float)(int32_t)(size & ~(size >> 24)));
    uint32_t kept = bits_of_float(value) & UINT32_MAX << (23 - fraction_bits);
    return bits_of_float(float_of_bits(kept) * unit) | ((uint32_t)total & SIGN_BIT);
}

// False if it has changed nothing, because a total is too large for a word.
INLINED bool add_narrow_block(Terms terms, const int32_t *exponents, uint32_t *restrict sums) {
    Summation rule = terms.product->summation;
    FloatTile gains;
    FloatTile units;
    WordTile totals;
    EACH_SUM {
        int32_t last_place = larger(exponents[i], LEAST_NARROW) - rule.fraction_bits;
        gains[i] = narrow_power_of_two(-last_place);
        units[i] = narrow_power_of_two(last_place);
        totals[i] = (int32_t)(float_of_bits(sums[i]) * gains[i]);
    }
    if (!add_narrow_terms(terms, gains, totals))
        return false;
    if (terms.product->sum == ELEMENT_F16)
        EACH_SUM sums[i] = bits_of_float(round_to_half((double)totals[i] * units[i]));
    else
        EACH_SUM sums[i] = truncated_word(totals[i], units[i], rule.result_bits);
    return true;
}

// Gives the weights of the last place and their inverses, and starts the totals with C.
INLINED void align_to(const MatrixProduct *product, const int32_t *exponents, const uint32_t *sums,
                      double *restrict units, double *restrict gains, double *restrict totals) {
    int32_t fraction_bits = product->summation.fraction_bits;
    EACH_SUM {
        int32_t last_place = bounded(larger(exponents[i], LEAST_EXPONENT)) - fraction_bits;
        units[i] = power_of_two(last_place);
        gains[i] = power_of_two(-last_place);
        totals[i] = trunc(float_of_bits(sums[i]) * gains[i]);
    }
}

// The product of the rows' and the columns' scales for one part of K, and its exponent.
INLINED void find_scales(Terms terms, size_t part, double *restrict scales,
                         int32_t *restrict exponents) {
    int32_t least = element_least_exponent(terms.product->scale);
    const float *a = terms.a->scales[part];
    for (size_t j = 0; j < TILE_COLUMNS; j++) {
        float b = terms.b[j].scales[part];
        EACH_ROW scales[j * MMA_ROW_GROUP + row] = (double)a[row] * b;
        EACH_ROW exponents[j * MMA_ROW_GROUP + row] =
            exponent_of(a[row], least) + exponent_of(b, least);
    }
}

INLINED void add_aligned_block(Terms terms, uint32_t *restrict sums) {
    const MatrixProduct *product = terms.product;
    int32_t least = least_exponent_of_sum(product);
    WordTile exponents;
    DoubleTile scales;
    find_largest_exponents(terms, exponents);
    if (product->scale_count) {
        WordTile shifts;
        find_scales(terms, 0, scales, shifts);
        EACH_SUM exponents[i] += shifts[i];
    }
    EACH_SUM exponents[i] = larger(exponents[i], exponent_of(float_of_bits(sums[i]), least));
    if (!terms.needs_doubles && are_narrow(exponents) && add_narrow_block(terms, exponents, sums))
        return;
    DoubleTile units;
    DoubleTile gains;
    DoubleTile totals;
    align_to(product, exponents, sums, units, gains, totals);
    if (product->scale_count)
        EACH_SUM gains[i] *= scales[i];
    add_wide_terms(terms, gains, (double)INFINITY, totals);
    EACH_SUM totals[i] *= units[i];
    write_sums(product, totals, sums);
}

// A group's exponent is that of its scales alone.
INLINED void add_groups(Terms terms, size_t group_size, uint32_t *restrict sums) {
    const MatrixProduct *product = terms.product;
    size_t count = product->k / group_size;
    DoubleTile groups[MAX_SCALES];
    WordTile exponents;
    EACH_SUM exponents[i] = exponent_of(float_of_bits(sums[i]), LEAST_EXPONENT);
    for (size_t group = 0; group < count; group++) {
        FloatTile exact = {0};
        WordTile shifts;
        for (size_t k = group * group_size; k < (group + 1) * group_size; k++)
            EACH_COLUMN EACH_ROW exact[j * MMA_ROW_GROUP + row] +=
                terms.a->values[k][row] * terms.b[j].values[k];
        find_scales(terms, group * product->scale_count / count, groups[group], shifts);
        EACH_SUM groups[group][i] *= exact[i];
        EACH_SUM exponents[i] = larger(exponents[i], shifts[i]);
    }
    DoubleTile units;
    DoubleTile gains;
    DoubleTile totals;
    align_to(product, exponents, sums, units, gains, totals);
    for (size_t group = 0; group < count; group++)
        EACH_SUM totals[i] += trunc(groups[group][i] * gains[i]);
    EACH_SUM totals[i] *= units[i];
    write_sums(product, totals, sums);
}

INLINED double floored(double value, int32_t last_place) {
    return floor(value * power_of_two(-last_place)) * power_of_two(last_place);
}

// The first of CDNA3's two stages, which C takes no part in.
INLINED void add_products_alone(Terms terms, double *restrict totals, int32_t *restrict exponents) {
    int32_t fraction_bits = terms.product->summation.fraction_bits;
    find_largest_exponents(terms, exponents);
    bool is_narrow = !terms.needs_doubles && are_narrow(exponents);
    EACH_SUM exponents[i] = bounded(exponents[i]);
    EACH_SUM totals[i] = 0;
    if (is_narrow) {
        FloatTile gains;
        EACH_SUM gains[i] = narrow_power_of_two(fraction_bits - larger(exponents[i], LEAST_NARROW));
        WordTile words = {0};
        add_narrow_terms(terms, gains, words);
        EACH_SUM totals[i] = words[i];
    } else {
        DoubleTile gains;
        EACH_SUM gains[i] = power_of_two(fraction_bits - exponents[i]);
        add_wide_terms(terms, gains, 0x1p128, totals);
    }
    EACH_SUM totals[i] *= power_of_two(exponents[i] - fraction_bits);
}

// The second stage rounds its terms down, and its result to nearest. FP8's even and odd products
// go through the first stage apart, and a C that is shifted right out is 0 even if it is negative.
INLINED void add_in_two_stages(Terms terms, bool is_fp8, uint32_t *restrict sums) {
    enum { PRODUCTS_BITS = 31 };
    int32_t fraction_bits = terms.product->summation.fraction_bits;
    int32_t reach = is_fp8 ? fraction_bits + 1 : 2 * MOST_WIDE;
    DoubleTile totals;
    WordTile exponents;
    terms.step += is_fp8;
    add_products_alone(terms, totals, exponents);
    if (is_fp8) {
        DoubleTile odd_totals;
        WordTile odd_exponents;
        terms.first++;
        add_products_alone(terms, odd_totals, odd_exponents);
        EACH_SUM exponents[i] = larger(exponents[i], odd_exponents[i]);
        EACH_SUM totals[i] = floored(totals[i], exponents[i] - fraction_bits) +
                             floored(odd_totals[i], exponents[i] - fraction_bits);
    }
    EACH_SUM {
        float c = float_of_bits(sums[i]);
        int32_t own = exponent_of(c, LEAST_EXPONENT);
        int32_t exponent = bounded(larger(exponents[i], own));
        c = own < exponent - reach ? 0 : c;
        sums[i] = bits_of_float((float)(floored(totals[i], exponent - PRODUCTS_BITS) +
                                        floored(c, exponent - fraction_bits) + 0.0));
    }
}

INLINED void prepare_strip(const MatrixProduct *product, const Factor *a, size_t first,
                           Strip *restrict strip) {
    int32_t least = element_least_exponent(a->element);
    read_strip(a, first, product->k, strip->values);
    for (size_t k = 0; k < product->k; k++)
        EACH_ROW strip->exponents[k][row] = (int16_t)exponent_of(strip->values[k][row], least);
    for (size_t k = 0; product->is_sparse && k < product->k; k++)
        EACH_ROW strip->exponents[k][row] =
            (int16_t)(bits_of_float(strip->values[k][row]) == HOLE_BITS ? HOLE_EXPONENT
                                                                        : strip->exponents[k][row]);
    for (size_t part = 0; part < product->scale_count; part++)
        EACH_ROW strip->scales[part][row] = a->scales[first + row][part];
}

INLINED void prepare_column(const MatrixProduct *product, const Factor *b, size_t index,
                            int32_t least, Column *restrict column) {
    const float *from = b->values + index * b->stride;
    size_t count = product->k;
    size_t step = b->k_stride;
    for (size_t k = 0; k < count; k++) {
        float value = step == 1 ? from[k] : from[k * step];
        uint32_t exponent = (uint32_t)exponent_of(value, least);
        column->values[k] = value;
        column->exponents[k] = exponent << 16 | (exponent & 0xffff);
    }
    int32_t is_finite = true;
    for (size_t k = 0; product->is_sparse && k < count; k++)
        is_finite &= fabsf(column->values[k]) < INFINITY;
    column->spoils_holes = !is_finite;
    column->scales = product->scale_count ? b->scales[index] : NULL;
}

INLINED void add_to_tile(const MatrixProduct *product, const Strip *strip, const Column *columns,
                         bool is_fp8, uint32_t *restrict tile) {
    SumMethod method = product->summation.method;
    size_t block = (size_t)product->summation.block << product->is_sparse;
    Terms terms = {product, strip, columns, .step = 1, .needs_doubles = product->scale_count};
    EACH_COLUMN terms.needs_doubles |= columns[j].spoils_holes;
    if (method == SUM_OF_GROUPS)
        add_groups(terms, block, tile);
    for (; method != SUM_OF_GROUPS && terms.first < product->k; terms.first = terms.end) {
        terms.end = min_u64(terms.first + block, product->k);
        if (method == SUM_ALIGNED)
            add_aligned_block(terms, tile);
        else
            add_in_two_stages(terms, is_fp8, tile);
    }
}

VECTORISED void add_aligned_products(const MatrixProduct *product, const Factor *a, const Factor *b,
                                     uint32_t *sums) {
    Strip strips[MAX_MMA_M / MMA_ROW_GROUP];
    size_t m = product->m;
    for (size_t first = 0; first < m; first += MMA_ROW_GROUP)
        prepare_strip(product, a, first, &strips[first / MMA_ROW_GROUP]);
    int32_t least = element_least_exponent(b->element);
    bool is_fp8 = element_bits(a->element) == 8;
    for (size_t index = 0; index < product->n; index += TILE_COLUMNS, sums += TILE_COLUMNS * m) {
        Column columns[TILE_COLUMNS];
        for (size_t j = 0; j < TILE_COLUMNS; j++)
            prepare_column(product, b, index + j, least, &columns[j]);
        for (size_t first = 0; first < m; first += MMA_ROW_GROUP) {
            uint32_t tile[TILE_SUMS];
            EACH_COLUMN EACH_ROW tile[j * MMA_ROW_GROUP + row] = sums[j * m + first + row];
            add_to_tile(product, &strips[first / MMA_ROW_GROUP], columns, is_fp8, tile);
            EACH_COLUMN EACH_ROW sums[j * m + first + row] = tile[j * MMA_ROW_GROUP + row];
        }
    }
}
