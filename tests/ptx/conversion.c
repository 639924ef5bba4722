// cvt, in all its forms.
#include "tests/ptx/forms.h"

#include <math.h>

static long double integral(const Case *x, long double value) {
    char rounding = rounding_of(x);
    return rounding == 'n'   ? nearbyintl(value)
           : rounding == 'z' ? truncl(value)
           : rounding == 'm' ? floorl(value)
                             : ceill(value);
}

static uint64_t to_integer(Case *x) {
    const Scalar *to = x->form->types[0].scalar;
    bool is_signed = to->kind == 's';
    if (scalar_of(x, A)->kind != 'f') {
        __int128 value = has(x, "sat") ? clamped(whole(x, A), to->bits, is_signed) : whole(x, A);
        uint64_t bits = (uint64_t)value & low_bits(to->bits);
        return is_signed ? (uint64_t)sign_extend(bits, to->bits) : bits;
    }
    long double value = integral(x, real(x, A));
    if (isnan(value))
        return to->bits == 64 || has(x, "f64") ? bit(to->bits - 1U) : 0;
    return (uint64_t)clamped((__int128)fmaxl(fminl(value, 0x1p70L), -0x1p70L), to->bits, is_signed);
}

static uint64_t to_float(Case *x) {
    // ptxas 13.0 drops .ftz from this one, which shows only in rounding away from zero.
    if (has(x, "ftz") && scalar_of(x, D)->exponent_bits == 5 && real(x, A) == 0 && x->a << 33)
        return undefined(x);
    return rounded(x, scalar_of(x, A)->kind == 'f' ? real(x, A) : (long double)whole(x, A));
}

static uint64_t to_whole_float(Case *x) {
    return rounded(x, integral(x, real(x, A)));
}

// The low bits of a TF32 register are no part of its value.
static uint64_t to_tf32(Case *x) {
    long double value = decode(scalar_of(x, D), to_float(x));
    x->is_approximate = value != 0;
    x->least = x->most = value;
    return isnan(value) ? undefined(x) : to_float(x);
}

// The first source goes to the highest element.
static long double packed_source(const Case *x) {
    Case one = *x;
    unsigned from_top = x->form->operands[D].packed - 1 - x->index;
    if (x->form->operands[A].is_vector)
        one.a = element_at(&x->warp[x->lane].of[A], scalar_of(x, A), from_top);
    else if (x->form->operands[A].packed == 1 && from_top)
        one.a = x->b;
    return real(&one, A);
}

// Formats with no NaN give their largest number for one.
static uint64_t pack(Case *x) {
    return rounded(x, packed_source(x));
}

// Random bits are added below the last place, and the sum is truncated.
static uint64_t pack_stochastically(Case *x) {
    const Scalar *to = scalar_of(x, D);
    long double value = packed_source(x);
    unsigned bits = 23U - to->fraction_bits;
    uint64_t random = x->c >> (16 * x->index) & low_bits(bits);
    long double unit = isfinite(value) ? ulp_at(to, value) : 1;
    long double units = floorl(fabsl(value) / unit + ldexpl(random, -(int)bits));
    return rounded(x, copysignl(units * unit, value));
}

// The manual does not say how two numbers share their random bits. So these are all 0, which
// truncates, or all 1, which goes up from the middle of two neighbours.
static void make_random_bits_alike(const Form *form, Inputs *inputs, uint64_t random) {
    set_element(&inputs->of[C], form->operands[C].scalar, 0, random & 1 ? UINT32_MAX : 0);
    for (unsigned i = 0; i < elements_of(form->operands[A]); i++)
        set_element(&inputs->of[A], form->operands[A].scalar, i,
                    element_at(&inputs->of[A], form->operands[A].scalar, i) & ~low_bits(16));
}

static uint64_t pack_four_stochastically(Case *x) {
    long double value = packed_source(x);
    long double unit = isfinite(value) ? ulp_at(scalar_of(x, D), value) : 1;
    long double units = fabsl(value) / unit;
    if (x->c && units > floorl(units) && units - floorl(units) < 0x1p-8L)
        return undefined(x);
    return rounded(x, copysignl((x->c ? ceill(units) : floorl(units)) * unit, value));
}

static uint64_t to_scale(Case *x) {
    enum { BIAS = 127, NOT_A_NUMBER = 0xff };
    long double value = fabsl(packed_source(x));
    if (isnan(value))
        return NOT_A_NUMBER;
    uint64_t code = 0;
    while (code < NOT_A_NUMBER && (has(x, "rp") ? ldexpl(1, (int)code - BIAS) < value
                                                : ldexpl(2, (int)code - BIAS) <= value))
        code++;
    return code - (code == NOT_A_NUMBER && has(x, "satfinite"));
}

static uint64_t from_scale(Case *x) {
    return rounded(x, x->a == 0xff ? NAN : ldexpl(1, (int)x->a - 127));
}

static uint64_t pack_integers(Case *x) {
    const Scalar *to = x->form->types[0].scalar;
    uint64_t result = x->c;
    for (unsigned operand = A; operand <= B; operand++)
        result =
            result << to->bits |
            ((uint64_t)clamped(whole(x, operand), to->bits, to->kind == 's') & low_bits(to->bits));
    return result;
}

#define INTEGERS "<u8|u16|u32|u64|s8|s16|s32|s64>"
#define ROUNDING "<rn|rz|rm|rp>"
#define WHOLE "<rni|rzi|rmi|rpi>"
#define ONE " $d:0, $a"
#define SMALL "<e4m3x2@89|e5m2x2@89|e2m1x2@100|e2m3x2@100|e3m2x2@100>"

const Row conversion_rows[] = {
    {"cvt." INTEGERS "." INTEGERS ONE, .oracle = to_integer},
    {"cvt.<u8|s8|u16|s16>.<u32|s64> $d:b32, $a", .oracle = to_integer},
    {"cvt.sat.<u8|s8>.<u16|u32|u64|s16|s32|s64>" ONE, .oracle = to_integer},
    {"cvt.sat.<u16|s16>.<u32|u64|s32|s64>" ONE, .oracle = to_integer},
    {"cvt.sat.<u32|s32>.<u64|s64>" ONE, .oracle = to_integer},
    {"cvt.sat.<u8.s8|s8.u8|u16.s8|u16.s16|s16.u16|u32.s8|u32.s16|u32.s32|s32.u32|u64.s8|u64.s16|"
     "u64.s32|u64.s64|s64.u64>" ONE,
     .oracle = to_integer},
    {"cvt." WHOLE "." INTEGERS ".<f16|f32|f64>" ONE, .oracle = to_integer},
    {"@90 cvt." WHOLE ".<u16|u32|u64|s16|s32|s64>.bf16" ONE, .oracle = to_integer},
    {"cvt." WHOLE ".<ftz|sat>." INTEGERS ".f32" ONE, .oracle = to_integer},
    {"cvt." ROUNDING ".<f16|f32|f64|sat.f16|sat.f32|sat.f64|ftz.f32>." INTEGERS ONE,
     .oracle = to_float},
    {"@90 cvt." ROUNDING ".bf16.<u16|u32|u64|s16|s32|s64>" ONE, .oracle = to_float},
    {"cvt." ROUNDING "<|.sat>.<f16.f32|ftz.f16.f32|f16.f64|f32.f64|ftz.f32.f64>" ONE,
     .oracle = to_float},
    {"cvt<|.sat>.<f32.f16|ftz.f32.f16|f64.f16|f64.f32|ftz.f64.f32|f16.f16|f32.f32|ftz.f32.f32|f64."
     "f64>" ONE,
     .oracle = to_float},
    {"@90 cvt." ROUNDING ".<bf16.f32|ftz.bf16.f32|bf16.f64|bf16.f16|f16.bf16>" ONE,
     .oracle = to_float},
    {"cvt.<f32.bf16@80|ftz.f32.bf16@90|f64.bf16@90|bf16.bf16@90>" ONE, .oracle = to_float},
    {"cvt." WHOLE
     ".<f16.f16|f32.f32|ftz.f32.f32|f64.f64|sat.f16.f16|sat.f32.f32|sat.f64.f64|bf16.bf16@90>" ONE,
     .oracle = to_whole_float},
    {"@80 cvt.<rn|rz><|.relu><|.satfinite>.<f16|bf16>.f32" ONE, .oracle = to_float},
    {"@80 cvt.<rn|rz><|.relu><|.satfinite>.<f16x2|bf16x2>.f32" ONE ", $b", .oracle = pack},
    {"@80 cvt.rna<|.satfinite>.tf32.f32" ONE, .oracle = to_tf32},
    {"@90 cvt.<rn|rz><|.satfinite@100><|.relu>.tf32.f32" ONE, .oracle = to_tf32},
    {"cvt.rn.satfinite<|.relu>." SMALL ".f32" ONE ", $b", .oracle = pack},
    {"@89 cvt.rn.satfinite<|.relu>.<e4m3x2|e5m2x2>.f16x2" ONE, .oracle = pack},
    {"cvt.rn<|.relu>.f16x2." SMALL ONE, .oracle = to_float},
    {"@100-103 cvt.rs<|.relu><|.satfinite>.<f16x2|bf16x2>.f32" ONE ", $b, $c:b32",
     .oracle = pack_stochastically},
    {"@100-103 cvt.rs<|.relu>.satfinite.<e4m3x4|e5m2x4|e2m1x4|e2m3x4|e3m2x4>.f32 $d:0, $a:f32*4, "
     "$c:b32",
     .oracle = pack_four_stochastically, .adjust = make_random_bits_alike},
    {"@100 cvt.<rz|rp><|.satfinite>.ue8m0x2.<f32" ONE ", $b|bf16x2" ONE ">", .oracle = to_scale},
    {"@100 cvt.rn.bf16x2.ue8m0x2" ONE, .oracle = from_scale},
    {"cvt.pack.sat.<u16|s16>.s32 $d:b32, $a, $b", .oracle = pack_integers},
    {"cvt.pack.sat.<u2|s2|u4|s4|u8|s8>.s32.b32 $d, $a:1, $b:1, $c", .oracle = pack_integers},
    {0},
};
