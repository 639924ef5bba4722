#include "isa/amdgpu/semantics/kernels.h"

#include "isa/amdgpu/semantics/expressions.h"
#include "isa/amdgpu/semantics/numerics.h"

#include <float.h>

INLINED int64_t saturate(int64_t value, int64_t least, int64_t most) {
    return GREATER(LESSER(value, most), least);
}

// NaN gives 0.
INLINED int64_t to_integer(double x, double least, double most) {
    return isnan(x) ? 0 : (int64_t)GREATER(LESSER(x, most), least);
}

INLINED bool sum_is_negative(int64_t a, int64_t b) {
    return (a >> 1) + (b >> 1) + (a & b & 1) < 0;
}

// A 64-bit number as two words, so that vectors of them need not be widened.
typedef struct {
    uint32_t low, high;
} Words;

INLINED Words words_of(uint64_t value) {
    return (Words){(uint32_t)value, (uint32_t)(value >> 32)};
}

INLINED Words same_words(Words value) {
    return value;
}

INLINED Words shift_and_add(Words a, uint32_t shift, Words c) {
    uint32_t low = (a.low << shift) + c.low;
    return (Words){low, (a.high << shift | a.low >> 1 >> (31 - shift)) + c.high + (low < c.low)};
}

// Selectors above 7 give the signs of the odd bytes, then zeros, then ones.
static uint32_t permute_bytes(uint64_t bytes, uint32_t selectors) {
    uint32_t result = 0;
    for (unsigned shift = 0; shift < 32; shift += 8) {
        unsigned selector = selectors >> shift & 0xff;
        uint64_t byte = selector < 8     ? bytes >> (8 * selector)
                        : selector < 12  ? 0 - (bytes >> (16 * (selector - 8) + 15) & 1)
                        : selector == 12 ? 0
                                         : 0xff;
        result |= (uint32_t)(byte & 0xff) << shift;
    }
    return result;
}

INLINED int64_t part_of(uint32_t word, unsigned shift, unsigned bits, bool is_signed) {
    return is_signed ? sign_extend(word >> shift, bits) : (int64_t)(word >> shift & low_bits(bits));
}

INLINED int64_t sum_of_differences(uint32_t a, uint32_t b, unsigned bits) {
    int64_t sum = 0;
    for (unsigned shift = 0; shift < 32; shift += bits)
        sum += llabs(part_of(a, shift, bits, false) - part_of(b, shift, bits, false));
    return sum;
}

INLINED int64_t dot(uint32_t a, uint32_t b, unsigned bits, bool is_signed) {
    int64_t sum = 0;
    for (unsigned shift = 0; shift < 32; shift += bits)
        sum += part_of(a, shift, bits, is_signed) * part_of(b, shift, bits, is_signed);
    return sum;
}

static double dot_of_halves(uint32_t a, uint32_t b) {
    return widen_half(a & 0xffff, false) * widen_half(b & 0xffff, false) +
           widen_half(a >> 16, false) * widen_half(b >> 16, false);
}

// Some instructions have no denormals, whatever the mode says.
INLINED float flushed(float x) {
    return float_of_bits(flush_denormal(bits_of_float(x)));
}

static double as_half(double x) {
    return widen_half(narrow_to_half(x, false, ROUND_NEAREST), false);
}

static double least(double a, double b) {
    return min_or_max(a, b, true, false);
}

static double greatest(double a, double b) {
    return min_or_max(a, b, false, false);
}

static double median(double a, double b, double c) {
    if (isnan(a) || isnan(b) || isnan(c))
        return least(least(a, b), c);
    return greatest(least(a, b), least(greatest(a, b), c));
}

static uint64_t widen_two_bytes(uint32_t bits, ByteFloat format) {
    return join(bits_of_float(widen_byte(bits >> 8 & 0xff, format)),
                bits_of_float(widen_byte(bits & 0xff, format)));
}

// Each row mixes types as its instruction does.
#pragma GCC diagnostic ignored "-Wconversion"
#pragma GCC diagnostic ignored "-Wfloat-conversion"
#pragma GCC diagnostic ignored "-Wsign-conversion"

#define PAIR(row) join((row)[WAVE_LANES + lane], (row)[lane])
#define READ_NONE(name, row) (void)(row)
#define READ_MASK(name, row) const uint32_t name = (row)[lane] & 1
#define READ_U16(name, row) const uint32_t name = (row)[lane] & 0xffff
#define READ_I16(name, row) const int32_t name = (int16_t)(row)[lane]
#define READ_F16(name, row) const double name = widen_half((row)[lane] & 0xffff, false)
#define READ_U24(name, row) const uint32_t name = (row)[lane] & 0xffffff
#define READ_I24(name, row) const int32_t name = (int32_t)((row)[lane] << 8) >> 8
#define READ_U32(name, row) const uint32_t name = (row)[lane]
#define READ_I32(name, row) const int32_t name = (int32_t)(row)[lane]
#define READ_F32(name, row) const float name = float_of_bits((row)[lane])
#define READ_U64(name, row)                                                                        \
    const uint64_t name __attribute__((unused)) = PAIR(row);                                       \
    const Words name##_words __attribute__((unused)) = {(row)[lane], (row)[WAVE_LANES + lane]}
#define READ_I64(name, row) const int64_t name = (int64_t)PAIR(row)
#define READ_F64(name, row) const double name = double_of_bits(PAIR(row))

#define WRITE_U32(value) out[lane] = (uint32_t)(value)
#define WRITE_I32(value) WRITE_U32(value)
#define WRITE_MASK(value) WRITE_U32(value)
#define WRITE_U16(value) WRITE_U32((uint16_t)(value))
#define WRITE_I16(value) WRITE_U16(value)
#define WRITE_F16(value) WRITE_U32(narrow_to_half(value, false, ROUND_NEAREST))
#define WRITE_F32(value) WRITE_U32(bits_of_float(value))
#define WRITE_U64(value)                                                                           \
    const Words pair = _Generic((value), Words : same_words, default : words_of)(value);           \
    WRITE_U32(pair.low);                                                                           \
    out[WAVE_LANES + lane] = pair.high
#define WRITE_F64(value) WRITE_U64(bits_of_double(value))

#define FLAGGED(value, flag) (flags[lane] = (flag), (value))

// NOLINTBEGIN(readability-non-const-parameter): only some rows have flags
#define VECTOR(name, unit, result, first, second, third, value)                                    \
    VECTORISED static void name(const Lanes *lanes, uint32_t *restrict out,                        \
                                uint32_t *restrict flags) {                                        \
        const uint32_t *x = lanes->sources[0];                                                     \
        const uint32_t *y = lanes->sources[1];                                                     \
        const uint32_t *z = lanes->sources[2];                                                     \
        const unsigned condition = lanes->condition;                                               \
        (void)flags, (void)condition;                                                              \
        EACH_WAVE_LANE {                                                                           \
            READ_##first(a, x);                                                                    \
            READ_##second(b, y);                                                                   \
            READ_##third(c, z);                                                                    \
            WRITE_##result(value);                                                                 \
        }                                                                                          \
    }
#include "isa/amdgpu/vector.def"
#undef VECTOR
// NOLINTEND(readability-non-const-parameter)

const VectorKernel vector_kernels[] = {
#define VECTOR(name, unit, result, first, second, third, value) name,
#include "isa/amdgpu/vector.def"
#undef VECTOR
};
