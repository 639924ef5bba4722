// What random programs are made of: operations that are defined for every input, and that give the
// same bits on the host and the device. Build them with -fmad=false -Xcompiler -ffp-contract=off.
#pragma once

#include "check.cuh"

#define BOTH __host__ __device__ inline

template <class T> BOTH T divisor(T x) {
    return x == 0 || x == T(-1) ? 3 : x;
}

template <class T> BOTH T least(T a, T b) {
    return a < b ? a : b;
}

template <class T> BOTH T greatest(T a, T b) {
    return a > b ? a : b;
}

template <class T> BOTH T rotated(T x, unsigned count) {
    const unsigned last = 8 * sizeof(T) - 1;
    std::make_unsigned_t<T> bits = x;
    return T(bits << (count & last) | bits >> (-count & last));
}

#ifdef ON_DEVICE
#define EITHER(device, host) (device)
#else
#define EITHER(device, host) (host)
#endif

BOTH int ones(u64 x) {
    return EITHER(__popcll(x), __builtin_popcountll(x));
}

BOTH int leading_zeros(unsigned x) {
    return EITHER(__clz(x), x ? __builtin_clz(x) : 32);
}

BOTH u64 high_product(u64 a, u64 b) {
    return EITHER(__umul64hi(a, b), u64((unsigned __int128)a * b >> 64));
}

// A conversion that is out of range is undefined.
template <class T, class F> BOTH T to_integer(F x) {
    const F limit = F(1ull << (8 * sizeof(T) - 1));
    return x > (std::is_signed_v<T> ? -limit : 0) && x < limit ? T(x) : T(1);
}

// Keeps a function from ending with nothing but infinities and NaNs.
template <class F> BOTH F tamed(F x) {
    return fabs(x) < F(1e12) ? x : F(1.7);
}

// CUDA 12.9 folds a shift, a narrowing and a signed widening into bfe.u64, which loses the sign.
template <class T> BOTH auto widened(T x) {
    auto wide = +x;
#if defined(__CUDA_ARCH__) && __CUDACC_VER_MAJOR__ < 13
    if constexpr (sizeof(T) < sizeof(int))
        asm("" : "+r"(wide));
#endif
    return wide;
}

// The sign and payload of a NaN differ between machines, so they are never seen.
template <class T> BOTH u64 to_bits(T x) {
    std::conditional_t<sizeof(T) == 8, u64, unsigned> bits = 0;
    if constexpr (std::is_integral_v<T>)
        bits = widened(x);
    else if (x == x)
        memcpy(&bits, &x, sizeof x);
    return bits;
}

template <class F> BOTH F from_bits(u64 bits) {
    F x;
    memcpy(&x, &bits, sizeof x);
    return x == x ? x : F(-0.0);
}

template <class T> BOTH u64 mixed(u64 hash, T x) {
    return (rotated(hash, 23) ^ to_bits(x)) * 0x9e3779b97f4a7c15;
}

// `uniform` is the same in every thread, which lets the compiler use the uniform datapath.
typedef u64 (*RandomFunction)(u64 a, u64 b, u64 uniform);

template <RandomFunction function>
__global__ void run(const u64 *a, const u64 *b, u64 uniform, u64 *out) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = function(a[i], b[i], uniform + blockIdx.x);
}

template <RandomFunction function> void check_function(const char *name, u64 uniform) {
    enum { BLOCKS = 4, THREADS = LANES, COUNT = BLOCKS * THREADS };
    Buffer<u64> a(COUNT, [](int i) { return operand<u64>(5 * i % CASES, 0); });
    Buffer<u64> b(COUNT, [&](int i) { return scramble(uniform + i); });
    Buffer<u64> out(COUNT);
    run<function><<<BLOCKS, THREADS>>>(a, b, uniform, out);
    expect(name, out, [&](int i) { return function(a[i], b[i], uniform + i / THREADS); });
}
