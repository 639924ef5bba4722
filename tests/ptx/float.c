// Floating-point arithmetic in every width.
#include "tests/ptx/forms.h"

#include <fenv.h>
#include <float.h>
#include <math.h>

static long double operate(const Case *x, const volatile long double *in) {
    if (has(x, "add") || has(x, "sub"))
        return has(x, "add") ? in[A] + in[B] : in[A] - in[B];
    if (has(x, "mul") || has(x, "div"))
        return has(x, "mul") ? in[A] * in[B] : in[A] / in[B];
    if (has(x, "rcp") || has(x, "sqrt"))
        return has(x, "rcp") ? 1 / in[A] : sqrtl(in[A]);
    return fmal(in[A], in[B], in[C]);
}

// The result is first rounded to odd, in more bits, so that it is in effect rounded only once.
static uint64_t correctly_rounded(Case *x) {
    volatile long double in[3] = {0};
    for (unsigned operand = A; operand <= C; operand++)
        in[operand] = scalar_of(x, operand) ? real(x, operand) : 0;
    fesetround(FE_DOWNWARD);
    volatile long double below = operate(x, in);
    fesetround(FE_UPWARD);
    volatile long double above = operate(x, in);
    fesetround(FE_TONEAREST);
    if (below == above || isnan(below))
        return rounded(x, rounding_of(x) == 'm' ? below : above);
    // Whether .ftz flushes a subnormal that would round to a normal number is not said.
    const Scalar *type = scalar_of(x, D);
    if (has(x, "ftz") && fabsl(below) < least_normal_of(type) &&
        fabsl(below) > least_normal_of(type) - ulp_at(type, 0))
        return undefined(x);
    bool is_odd = fmodl(ldexpl(below, LDBL_MANT_DIG - 1 - ilogbl(below)), 2) != 0;
    return rounded(x, is_odd ? below : above);
}

// Tensor maps fill with this NaN what lies out of bounds.
enum { OUT_OF_BOUNDS_NAN = 0x7ff7 };

static uint64_t fused_unless_out_of_bounds(Case *x) {
    return x->a == OUT_OF_BOUNDS_NAN || x->b == OUT_OF_BOUNDS_NAN ? 0 : correctly_rounded(x);
}

static void add_out_of_bounds(const Form *form, Inputs *inputs, uint64_t random) {
    if (random % 4 == 0)
        set_element(&inputs->of[random >> 2 & 1 ? A : B], form->operands[A].scalar,
                    (unsigned)(random >> 3) % form->operands[A].packed, OUT_OF_BOUNDS_NAN);
}

static uint64_t test_property(Case *x) {
    long double a = real(x, A);
    bool is_subnormal = a != 0 && fabsl(a) < least_normal_of(scalar_of(x, A));
    return has(x, "finite")       ? isfinite(a) != 0
           : has(x, "infinite")   ? isinf(a) != 0
           : has(x, "number")     ? !isnan(a)
           : has(x, "notanumber") ? isnan(a) != 0
           : has(x, "normal")     ? isfinite(a) && !is_subnormal
                                  : is_subnormal;
}

static uint64_t change_sign(Case *x) {
    long double a = real(x, A);
    return rounded(x, has(x, "abs") ? fabsl(a) : has(x, "neg") ? -a : copysignl(real(x, B), a));
}

static uint64_t min_max(Case *x) {
    long double best = NAN;
    for (unsigned operand = A; operand <= C && scalar_of(x, operand); operand++) {
        long double value = has(x, "abs") ? fabsl(real(x, operand)) : real(x, operand);
        if (isnan(value) && has(x, "NaN"))
            return rounded(x, NAN);
        bool is_less = value < best || (value == best && signbit(value));
        if (!isnan(value) && (isnan(best) || is_less == has(x, "min")))
            best = value;
    }
    bool signs_differ = (x->a ^ x->b) >> (scalar_of(x, A)->bits - 1);
    return rounded(x, has(x, "xorsign") && signs_differ ? -best : best);
}

// The errors are those that the manual allows.
static uint64_t approximate(Case *x) {
    const Scalar *type = scalar_of(x, D);
    long double a = real(x, A);
    if (has(x, "sin") || has(x, "cos"))
        return fabsl(a) > 100 * M_PI && isfinite(a)
                   ? undefined(x)
                   : approximately(x, has(x, "sin") ? sinl(a) : cosl(a),
                                   exp2l(fabsl(a) < 2 * M_PI ? -20.5L : -14.7L));
    if (has(x, "lg2"))
        return approximately(x, log2l(a), 0x1p-22L * fmaxl(fabsl(log2l(a)), 1));
    if (has(x, "tanh") && fabsl(a) < least_normal_of(type))
        return x->a;
    if (has(x, "tanh"))
        return approximately(x, tanhl(a),
                             fmaxl(0x1p-11L * fabsl(tanhl(a)), ulp_at(type, tanhl(a))));
    long double b = has(x, "div") ? real(x, B) : 1;
    if (has(x, "approx") && isfinite(b) && fabsl(b) > 0x1p126L)
        return rounded(x, a * copysignl(0, b));
    long double exact = has(x, "ex2")     ? exp2l(a)
                        : has(x, "rcp")   ? 1 / a
                        : has(x, "sqrt")  ? sqrtl(a)
                        : has(x, "rsqrt") ? 1 / sqrtl(a)
                                          : a / b;
    bool is_gross = type->bits == 64 && has(x, "ftz"); // only the high word is worked out
    return approximately(x, exact, ulp_at(type, exact) * (is_gross ? 0x1p33L : 2));
}

#define ROUNDING "<.rn|.rz|.rm|.rp>"
#define ANY_ROUNDING "<|.rn|.rz|.rm|.rp>"
#define WIDE "<.f32|.ftz.f32|.sat.f32|.ftz.sat.f32|.f64|.f32x2@100|.ftz.f32x2@100>"
#define FULL "<.f32|.ftz.f32|.f64>"

const Row float_rows[] = {
    {"<add|sub|mul>" ANY_ROUNDING WIDE " $d, $a, $b", .oracle = correctly_rounded},
    {"fma" ROUNDING WIDE " $d, $a, $b, $c", .oracle = correctly_rounded},
    {"mad" ROUNDING "<.f32|.ftz.f32|.sat.f32|.f64> $d, $a, $b, $c", .oracle = correctly_rounded},
    {"div" ROUNDING FULL " $d, $a, $b", .oracle = correctly_rounded},
    {"<rcp|sqrt>" ROUNDING FULL " $d, $a", .oracle = correctly_rounded},
    {"<add|sub|mul><|.rn><|.ftz><|.sat>.<f16|f16x2> $d, $a, $b", .oracle = correctly_rounded},
    {"@90 <add|sub|mul><|.rn>.<bf16|bf16x2> $d, $a, $b", .oracle = correctly_rounded},
    {"fma.rn<|.ftz><|.sat|.relu@80>.<f16|f16x2> $d, $a, $b, $c", .oracle = correctly_rounded},
    {"@80 fma.rn<|.relu>.<bf16|bf16x2> $d, $a, $b, $c", .oracle = correctly_rounded},
    {"@90 fma.rn.oob<|.relu>.<f16|f16x2|bf16|bf16x2> $d, $a, $b, $c",
     .oracle = fused_unless_out_of_bounds, .adjust = add_out_of_bounds},
    {"@100 <add|sub>" ANY_ROUNDING "<|.sat>.f32.<f16|bf16> $d:0, $a, $b:0",
     .oracle = correctly_rounded},
    {"@100 fma" ROUNDING "<|.sat>.f32.<f16|bf16> $d:0, $a, $b, $c:0", .oracle = correctly_rounded},
    {"testp.<finite|infinite|number|notanumber|normal|subnormal>.<f32|f64> $d:pred, $a",
     .oracle = test_property},
    {"copysign.<f32|f64> $d, $a, $b", .oracle = change_sign},
    {"<abs|neg><.f32|.ftz.f32|.f64|.f16|.ftz.f16|.f16x2|.ftz.f16x2|.bf16@80|.bf16x2@80> $d, $a",
     .oracle = change_sign},
    {"<min|max><|.ftz><|.NaN@80><|.xorsign.abs@86>.<f32|f16@80|f16x2@80> $d, $a, $b",
     .oracle = min_max},
    {"@80 <min|max><|.NaN><|.xorsign.abs@86>.<bf16|bf16x2> $d, $a, $b", .oracle = min_max},
    {"@100 <min|max><|.ftz><|.NaN><|.abs>.f32 $d, $a, $b, $c", .oracle = min_max},
    {"<min|max>.f64 $d, $a, $b", .oracle = min_max},
    {"div.<approx|full><|.ftz>.f32 $d, $a, $b", .oracle = approximate},
    {"<rcp|sqrt|rsqrt|sin|cos|lg2|ex2>.approx<|.ftz>.f32 $d, $a", .oracle = approximate},
    {"<rcp.approx.ftz|rsqrt.approx|rsqrt.approx.ftz>.f64 $d, $a", .oracle = approximate},
    {"tanh.approx.<f32|f16|f16x2|bf16@90|bf16x2@90> $d, $a", .oracle = approximate},
    {"ex2.approx.<f16|f16x2|ftz.bf16@90|ftz.bf16x2@90> $d, $a", .oracle = approximate},
    {0},
};
