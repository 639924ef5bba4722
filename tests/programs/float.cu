// FP32 and FP64: rounding modes, denormals, conversions and the maths library.
#include "check.cuh"

#include <cfenv>

// The volatile copies keep the host compiler from moving the arithmetic out of the mode.
template <class R, class T, class F> R rounded(int mode, T a, T b, T c, F function) {
    fesetround(mode);
    volatile T x = a, y = b, z = c;
    volatile R result = function(x, y, z);
    fesetround(FE_TONEAREST);
    return result;
}

#define IN_MODE(T, R, device, mode, host)                                                          \
    MATCHES(T, R, device, rounded<R>(mode, a, b, c, [](T a, T b, T c) -> R { return host; }))
#ifdef __HIP__
// Its headers have only the usual mode. wave.hip tries the others.
#define IN_EVERY_MODE(T, R, name, arguments, host)                                                 \
    IN_MODE(T, R, name##_rn arguments, FE_TONEAREST, host)
#else
#define IN_EVERY_MODE(T, R, name, arguments, host)                                                 \
    IN_MODE(T, R, name##_rn arguments, FE_TONEAREST, host);                                        \
    IN_MODE(T, R, name##_rz arguments, FE_TOWARDZERO, host);                                       \
    IN_MODE(T, R, name##_ru arguments, FE_UPWARD, host);                                           \
    IN_MODE(T, R, name##_rd arguments, FE_DOWNWARD, host)
#endif

void arithmetic() {
    IN_EVERY_MODE(float, float, __fadd, (a, b), a + b);
    IN_EVERY_MODE(float, float, __fmul, (a, b), a *b);
    IN_EVERY_MODE(float, float, __fmaf, (a, b, c), fmaf(a, b, c));
    IN_EVERY_MODE(float, float, __fdiv, (a, b), a / b);
    IN_EVERY_MODE(float, float, __frcp, (a), 1 / a);
    IN_EVERY_MODE(float, float, __fsqrt, (a), sqrtf(a));
    IN_EVERY_MODE(double, double, __dadd, (a, b), a + b);
    IN_EVERY_MODE(double, double, __dmul, (a, b), a *b);
    IN_EVERY_MODE(double, double, __fma, (a, b, c), fma(a, b, c));
    IN_EVERY_MODE(double, double, __ddiv, (a, b), a / b);
    IN_EVERY_MODE(double, double, __drcp, (a), 1 / a);
    IN_EVERY_MODE(double, double, __dsqrt, (a), sqrt(a));
#ifdef __HIP__ // whose __saturatef keeps NaN
    MATCHES(float, float, fminf(fmaxf(a + b, 0), 1) + 0.0f, a + b > 0 ? fminf(a + b, 1) : 0);
#else
    MATCHES(float, float, __saturatef(a + b), a + b > 0 ? fminf(a + b, 1) : 0);
#endif
}

// Conversions to integers saturate. What NaN gives depends on the types, so it is left out.
template <class R> R saturated(long double x) {
    typedef std::numeric_limits<R> Limits;
    return x <= Limits::min() ? Limits::min() : x >= Limits::max() ? Limits::max() : R(x);
}

template <class T> __host__ __device__ T number(T x) {
    return x == x ? x : 0;
}

#define TO_INTEGER(T, R, name)                                                                     \
    IN_EVERY_MODE(T, R, name, (number(a)), saturated<R>(nearbyint(number(a))))

void conversions() {
    TO_INTEGER(float, int, __float2int);
    TO_INTEGER(float, unsigned, __float2uint);
    TO_INTEGER(double, int, __double2int);
#ifndef __HIP__ // whose 64-bit ones do not saturate
    TO_INTEGER(float, i64, __float2ll);
    TO_INTEGER(double, u64, __double2ull);
#endif
    MATCHES(float, int, __float2int_rz(a), saturated<int>(number(a)));
    IN_EVERY_MODE(int, float, __int2float, (a), a);
    IN_EVERY_MODE(unsigned, float, __uint2float, (a), a);
    IN_EVERY_MODE(i64, float, __ll2float, (a), a);
    IN_EVERY_MODE(u64, double, __ull2double, (a), (long double)a);
    IN_EVERY_MODE(double, float, __double2float, (a), a);
    SAME(float, double, a);
    SAME(int, double, a);
    SAME(int, float, float(int8_t(a >> 8)) + float(uint16_t(b >> 16)));
}

template <class T> void exact_functions() {
    SAME(T, T, -fabs(a) - b);
    SAME(T, T, a / b);
    SAME(T, T, floor(a));
    SAME(T, T, ceil(a));
    SAME(T, T, trunc(a));
    SAME(T, T, rint(a));
    SAME(T, T, round(a));
    SAME(T, T, copysign(a, number(b)));
    SAME(T, T, fmod(a, b));
    // Adding zero hides which zero was chosen, which C leaves open.
    SAME(T, T, fmin(a, b) + T(0));
    SAME(T, T, fmax(a, b) + T(0));
    SAME(T, int, (a < b) | (a >= b) << 1 | (a == b) << 2 | (a != c) << 3 | !(a > c) << 4);
    SAME(T, T, a <= b ? T(1) : T(0));
    SAME(T, int, std::isnan(a) | std::isinf(b) << 1 | std::isfinite(c) << 2);
}

#ifndef __HIP__
__device__ float multiply_flushing(float a, float b) {
    asm("mul.ftz.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    return a;
}

__device__ float add_flushing(float a, float b) {
    asm("add.ftz.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    return a;
}

static float flushed(float x) {
    return std::fpclassify(x) == FP_SUBNORMAL ? copysignf(0, x) : x;
}
#endif

template <class T, int ULPS> bool within_ulps(T actual, T wanted) {
    // An error of one place in the largest number overflows.
    if (std::isinf(actual) && std::isfinite(wanted))
        actual = nextafter(actual, T(0));
    T ulp = fmax(fabs(wanted) * std::numeric_limits<T>::epsilon(),
                 std::numeric_limits<T>::denorm_min());
    return identical(actual, wanted) ||
           (std::isfinite(wanted) && fabs(actual - wanted) <= ULPS * ulp);
}

// The bounds are those of the CUDA programming guide, and one more for the host's library.
#define CLOSE(T, expression, ulps) COMPARE(T, T, expression, expression, (within_ulps<T, ulps + 1>))

template <class T> void library() {
    CLOSE(T, exp(a), 2);
    CLOSE(T, exp2(a), 2);
    CLOSE(T, log(a), 1);
    CLOSE(T, log1p(a), 1);
    CLOSE(T, sin(a), 2);
    CLOSE(T, cos(a), 2);
    CLOSE(T, tan(a), 4);
    CLOSE(T, asin(a), 2);
    CLOSE(T, atan2(a, b), 3);
    CLOSE(T, tanh(a), 2);
    CLOSE(T, pow(a, b), 4);
    CLOSE(T, erf(a), 2);
    CLOSE(T, hypot(a, b), 3);
    COMPARE(T, T, cbrt(a), cbrtl(a), (within_ulps<T, 2>));
    COMPARE(T, T, rsqrt(a), 1 / sqrtl(a), (within_ulps<T, 3>));
}

// The fast intrinsics are only accurate for moderate arguments.
__host__ __device__ float moderate(float x) {
    return fabsf(x) > 0.01f && fabsf(x) < 3 ? x : 0.75f;
}

static bool roughly(float actual, float wanted) {
    return fabsf(actual - wanted) <= 2e-6f * fmaxf(1, fabsf(wanted));
}

void fast_intrinsics() {
    COMPARE(float, float, __sinf(moderate(a)), sinf(moderate(a)), roughly);
    COMPARE(float, float, __cosf(moderate(a)), cosf(moderate(a)), roughly);
    COMPARE(float, float, __expf(moderate(a)), expf(moderate(a)), roughly);
    COMPARE(float, float, __log2f(fabsf(moderate(a))), log2f(fabsf(moderate(a))), roughly);
    COMPARE(float, float, __fdividef(moderate(a), moderate(b)), moderate(a) / moderate(b), roughly);
#ifndef __HIP__
    MATCHES(float, float, add_flushing(a, b), flushed(flushed(a) + flushed(b)));
    MATCHES(float, float, multiply_flushing(a, b), flushed(flushed(a) * flushed(b)));
#endif
}

int main() {
    arithmetic();
    conversions();
    exact_functions<float>();
    exact_functions<double>();
    library<float>();
    library<double>();
    fast_intrinsics();
    return finish();
}
