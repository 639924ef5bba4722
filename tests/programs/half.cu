// FP16 and BF16, alone and in pairs. The host works in long double and rounds once.
#include "check.cuh"

#ifdef __HIP__
#include <hip/hip_fp16.h>

#define __hgeu(a, b) !__hlt(a, b) // older headers make it false for NaN
#define __hmax(a, b) __builtin_fmaxf16(__half_raw(a).data, __half_raw(b).data)
#define __hmin2(a, b) __builtin_elementwise_min(__half2_raw(a).data, __half2_raw(b).data)
#else
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#endif

struct Half {
    typedef __half One;
    typedef __half2 Two;
    enum { DIGITS = 11, MAX_EXPONENT = 16 };
};

#ifndef __HIP__
struct Bfloat {
    typedef __nv_bfloat16 One;
    typedef __nv_bfloat162 Two;
    enum { DIGITS = 8, MAX_EXPONENT = 128 };
};
#endif

template <class Format>
float narrow(long double x, long double (*to_integer)(long double) = rintl) {
    if (x == 0 || !std::isfinite(x))
        return x;
    int last = std::max(ilogbl(x), 2 - Format::MAX_EXPONENT) - (Format::DIGITS - 1);
    x = ldexpl(to_integer(ldexpl(x, -last)), last);
    if (fabsl(x) < ldexpl(1, Format::MAX_EXPONENT))
        return x;
    float largest = ldexpl(1 - ldexpl(1, -Format::DIGITS), Format::MAX_EXPONENT);
    return copysignf(to_integer == truncl ? largest : INFINITY, x);
}

// Operands are floats that both sides first round to the format.
#define D(x) typename Format::One(x)
#define PAIR(x, y) typename Format::Two(D(x), D(y))
#define H(x) ((long double)narrow<Format>(x))
#define GIVES(device, host) MATCHES(float, float, float(device), narrow<Format>(host))

template <class Format> void arithmetic() {
    GIVES(D(a), a);
    GIVES(__hadd(D(a), D(b)), H(a) + H(b));
    GIVES(__hsub(D(a), D(b)), H(a) - H(b));
    GIVES(__hmul(D(a), D(b)), H(a) * H(b));
    GIVES(__hneg(__habs(D(a))), -fabsl(H(a)));
    GIVES(__hadd(D(a), D(1.5f)), H(a) + 1.5);
    GIVES(hfloor(D(a)), floorl(H(a)));
    GIVES(hrint(D(a)), rintl(H(a)));
    MATCHES(float, float, float(__hmax(D(a), D(b))) + 0.0f, fmaxl(H(a), H(b)) + 0);
    MATCHES(float, int, __hlt(D(a), D(b)) | __hgeu(D(a), D(c)) << 1 | __hisnan(D(c)) << 2,
            (H(a) < H(b)) | !(H(a) < H(c)) << 1 | (c != c) << 2);
    MATCHES(int, float, float(D(a)), narrow<Format>(a));
    MATCHES(double, float, float(D(a)), narrow<Format>(a));

    GIVES(__low2float(__hadd2(PAIR(a, b), PAIR(c, a))), H(a) + H(c));
    GIVES(__high2float(__hadd2(PAIR(a, b), PAIR(c, a))), H(b) + H(a));
    GIVES(__high2float(__hmul2(PAIR(a, b), PAIR(c, c))), H(b) * H(c));
    GIVES(__high2float(__hmul2(__lowhigh2highlow(PAIR(a, b)), PAIR(2.0f, -3.0f))), H(a) * -3);
    GIVES(__high2float(__hgt2(PAIR(a, b), PAIR(c, a))), H(b) > H(a));
    MATCHES(float, float, float(__hmin2(PAIR(a, b), PAIR(c, a)).y) + 0.0f, fminl(H(b), H(a)) + 0);
    MATCHES(float, int, __hble2(PAIR(a, b), PAIR(c, a)), H(a) <= H(c) && H(b) <= H(a));
}

static bool close_for_half(float actual, float wanted) {
    return identical(actual, wanted) ||
           (std::isfinite(wanted) && fabsf(actual - wanted) <= fabsf(wanted) / 1024 + 6e-8f);
}

template <class Format = Half> void half_only() {
    GIVES(__hfma(D(a), D(b), D(c)), H(a) * H(b) + H(c));
    GIVES(__high2float(__hfma2(PAIR(a, b), PAIR(b, c), __hneg2(PAIR(c, a)))), H(b) * H(c) - H(a));
    GIVES(__high2float(__floats2half2_rn(a, b)), b);
#ifndef __HIP__ // whose versions of these differ
    GIVES(__low2float(__hcmadd(PAIR(a, b), PAIR(b, c), PAIR(c, a))),
          H(H(a) * H(b) + H(c)) - H(b) * H(c));
    GIVES(__high2float(__hcmadd(PAIR(a, b), PAIR(b, c), PAIR(c, a))),
          H(H(a) * H(c) + H(a)) + H(b) * H(b));
    GIVES(__hadd_sat(D(a), D(b)), H(a) + H(b) > 0 ? fminl(H(a) + H(b), 1) : 0);
    MATCHES(float, float, __half2float(__float2half_rz(a)), narrow<Half>(a, truncl));
    MATCHES(float, int, __half2int_rd(D(fabsf(a) < 6e4f ? a : 0)),
            floorl(H(fabsf(a) < 6e4f ? a : 0)));
#endif
    COMPARE(float, float, float(__hdiv(D(a), D(b))), narrow<Half>(H(a) / H(b)), close_for_half);
    COMPARE(float, float, float(hsqrt(D(a))), narrow<Half>(sqrtl(H(a))), close_for_half);
    COMPARE(float, float, float(hexp(D(a))), narrow<Half>(expl(H(a))), close_for_half);
}

#ifndef __HIP__
// There is no fused BF16 operation before sm_80.
__device__ float fused(__nv_bfloat162 a, __nv_bfloat162 b, __nv_bfloat162 c) {
#if __CUDA_ARCH__ >= 800
    return __hfma2(a, b, c).y;
#else
    return __nv_bfloat16(fmaf(a.y, b.y, c.y));
#endif
}

template <class Format = Bfloat> void bfloat_only() {
    // Small integers keep the unrounded result exact on the host and in FP32.
    MATCHES(int8_t, float, fused(PAIR(c, a), PAIR(a, b), PAIR(b, c)), narrow<Bfloat>(a * b + c));
    GIVES(__floats2bfloat162_rn(a, b).y, b);
    MATCHES(float, float, __bfloat162float(__float2bfloat16_rz(a)), narrow<Bfloat>(a, truncl));
}
#endif

int main() {
    arithmetic<Half>();
    half_only();
#ifndef __HIP__
    arithmetic<Bfloat>();
    bfloat_only();
#endif

    return finish();
}
