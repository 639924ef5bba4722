// Integer arithmetic of every width, and the integer intrinsics.
#include "check.cuh"

#include <algorithm>

template <class T> __host__ __device__ T divisor(T b) {
    return b == 0 || b == T(-1) ? 3 : b;
}

// Sums and products go through U, where overflow is defined.
template <class T, class U> void operators() {
    constexpr int BITS = 8 * sizeof(T);
    SAME(T, T, U(a) + U(b) - U(c));
    SAME(T, T, U(a) * U(b) + U(c));
    SAME(T, T, (U(a) << 3) + U(b));
    SAME(T, T, a / divisor(b));
    SAME(T, T, a % divisor(b));
    SAME(T, T, a / 7 ^ b % 10 ^ c / 16);
    SAME(T, T, U(a) << (b & (BITS - 1)));
    SAME(T, T, a >> (b & (BITS - 1)));
    SAME(T, T, (a & b) ^ (~a | c));
    SAME(T, T, a < b ? a : b);
    SAME(T, T, a > b ? a : b);
    SAME(T, int, (a < b) | (a <= c) << 1 | (b == c) << 2 | (a > 5 && b != 0) << 3);
    SAME(T, i64, i64(a) ^ int8_t(b) ^ uint16_t(c));
}

static u64 reversed(u64 x, int bits) {
    u64 result = 0;
    for (int i = 0; i < bits; i++)
        result |= (x >> i & 1) << (bits - 1 - i);
    return result;
}

static unsigned permuted(unsigned a, unsigned b, unsigned selector) {
    unsigned result = 0;
    for (int i = 0; i < 4; i++)
        result |= ((u64(b) << 32 | a) >> 8 * (selector >> 4 * i & 7) & 0xff) << 8 * i;
    return result;
}

template <class Byte> unsigned dot(unsigned a, unsigned b, unsigned sum) {
    for (int i = 0; i < 32; i += 8)
        sum += Byte(a >> i) * Byte(b >> i);
    return sum;
}

template <class Part, class F> unsigned each_part(unsigned a, unsigned b, F function) {
    unsigned result = 0;
    for (unsigned i = 0; i < 32; i += 8 * sizeof(Part))
        result |= unsigned(std::make_unsigned_t<Part>(function(Part(a >> i), Part(b >> i)))) << i;
    return result;
}
#define EACH(Part, expression) each_part<Part>(a, b, [](int x, int y) { return expression; })

#ifdef __HIP__
template <class Part, class F> __device__ unsigned as_vectors(unsigned a, unsigned b, F function) {
    typedef Part Vector __attribute__((ext_vector_type(4 / sizeof(Part))));
    return __builtin_bit_cast(
        unsigned, function(__builtin_bit_cast(Vector, a), __builtin_bit_cast(Vector, b)));
}

#define PACKED(Part, device, host)                                                                 \
    MATCHES(unsigned, unsigned, as_vectors<Part>(a, b, [](auto x, auto y) { return device; }),     \
            EACH(Part, host))
#endif

void bit_intrinsics() {
    MATCHES(unsigned, int, __popc(a), __builtin_popcount(a));
    MATCHES(u64, int, __popcll(a), __builtin_popcountll(a));
    MATCHES(int, int, __clz(a), a ? __builtin_clz(a) : 32);
    MATCHES(i64, int, __clzll(a), a ? __builtin_clzll(a) : 64);
    MATCHES(int, int, __ffs(a), __builtin_ffs(a));
    MATCHES(i64, int, __ffsll(a), __builtin_ffsll(a));
    MATCHES(unsigned, unsigned, __brev(a), reversed(a, 32));
    MATCHES(u64, u64, __brevll(a), reversed(a, 64));
    MATCHES(unsigned, unsigned, __byte_perm(a, b, c), permuted(a, b, c));
    MATCHES(unsigned, unsigned, __byte_perm(a, b, 0x5172), permuted(a, b, 0x5172));
    MATCHES(unsigned, unsigned, __funnelshift_l(a, b, c), (u64(b) << 32 | a) << (c & 31) >> 32);
    MATCHES(unsigned, unsigned, __funnelshift_r(a, b, c), (u64(b) << 32 | a) >> (c & 31));
#ifndef __HIP__
    MATCHES(unsigned, unsigned, __funnelshift_lc(a, b, c),
            (u64(b) << 32 | a) << std::min(c, 32u) >> 32);
    MATCHES(unsigned, unsigned, __funnelshift_rc(a, b, c), (u64(b) << 32 | a) >> std::min(c, 32u));
#endif
    SAME(unsigned, int, int(a << 9) >> 20);
    SAME(unsigned, unsigned, a &((1u << (b & 31)) - 1));
}

void arithmetic_intrinsics() {
    typedef unsigned __int128 u128;
    MATCHES(int, int, __mulhi(a, b), i64(a) * b >> 32);
    MATCHES(unsigned, unsigned, __umulhi(a, b), u64(a) * b >> 32);
    MATCHES(i64, i64, __mul64hi(a, b), __int128(a) * b >> 64);
    MATCHES(u64, u64, __umul64hi(a, b), u128(a) * b >> 64);
    MATCHES(unsigned, int, __mul24(a, b), i64(int(a << 8) >> 8) * (int(b << 8) >> 8));
    MATCHES(unsigned, unsigned, __umul24(a, b), (a & 0xffffff) * (b & 0xffffff));
    SAME(int, i64, i64(a) * b + c);
    SAME(u64, u64, (u128(a) * b + (u128(c) << 40)) >> 50);
    MATCHES(int, int, abs(a | 1), a < 0 ? -(a | 1) : a | 1);
    MATCHES(i64, i64, llabs(a | 1), a < 0 ? -(a | 1) : a | 1);
    MATCHES(int, int, max(min(a, b), c), std::max(std::min(a, b), c));
    MATCHES(unsigned, unsigned, min(min(a, b), c), std::min({a, b, c}));
#ifndef __HIP__ // whose versions of these overflow
    MATCHES(int, int, __hadd(a, b), (i64(a) + b) >> 1);
    MATCHES(unsigned, unsigned, __urhadd(a, b), (u64(a) + b + 1) >> 1);
    MATCHES(int, unsigned, __sad(a, b, c), std::llabs(i64(a) - b) + c);
#endif
    MATCHES(unsigned, unsigned, __usad(a, b, c), std::llabs(i64(a) - b) + c);
}

void packed_intrinsics() {
#ifdef __HIP__
    MATCHES(int, int, __builtin_amdgcn_sdot4(a, b, c, false), dot<int8_t>(a, b, c));
    MATCHES(unsigned, unsigned, __builtin_amdgcn_udot4(a, b, c, false), dot<uint8_t>(a, b, c));
    PACKED(short, x + y, int16_t(x + y));
    PACKED(unsigned short, x *y, uint16_t(unsigned(x) * y));
    PACKED(short, x >> (y & 15), x >> (y & 15));
    PACKED(short, __builtin_elementwise_max(x, y), std::max(x, y));
    PACKED(unsigned short, __builtin_elementwise_min(x, y), std::min(x, y));
    PACKED(short, __builtin_elementwise_sub_sat(x, y), std::min(std::max(x - y, -32768), 32767));
    PACKED(uint8_t, __builtin_elementwise_add_sat(x, y), std::min(x + y, 255));
    PACKED(uint8_t, x - y, x - y);
    // These constants are the top halves of the floats 2 and 1, which the compiler makes use of.
    PACKED(unsigned short, __builtin_elementwise_min(x, decltype(x)(0x4000)), std::min(x, 0x4000));
    PACKED(short, x + short(0x3f80), x + 0x3f80);
#else
    MATCHES(int, int, __dp4a(a, b, c), dot<int8_t>(a, b, c));
    MATCHES(unsigned, unsigned, __dp4a(a, b, c), dot<uint8_t>(a, b, c));
    MATCHES(int, int, __dp2a_lo(a, b, c),
            i64(c) + short(a) * int8_t(b) + (a >> 16) * int8_t(b >> 8));
    MATCHES(unsigned, unsigned, __dp2a_hi(a, b, c),
            c + (a & 0xffff) * (b >> 16 & 0xff) + (a >> 16) * (b >> 24));
    MATCHES(unsigned, unsigned, __vadd4(a, b), EACH(uint8_t, x + y));
    MATCHES(unsigned, unsigned, __vsub2(a, b), EACH(uint16_t, x - y));
    MATCHES(unsigned, unsigned, __vabsdiffu4(a, b), EACH(uint8_t, std::abs(x - y)));
    MATCHES(unsigned, unsigned, __vmaxs2(a, b), EACH(int16_t, std::max(x, y)));
    MATCHES(unsigned, unsigned, __vminu2(a, b), EACH(uint16_t, std::min(x, y)));
    MATCHES(unsigned, unsigned, __vaddus4(a, b), EACH(uint8_t, std::min(x + y, 255)));
    MATCHES(unsigned, unsigned, __vcmpgts4(a, b), EACH(int8_t, -(x > y)));
    MATCHES(int, int, __vimax3_s32(a, b, c), std::max({a, b, c}));
    MATCHES(int, int, __vimin_s32_relu(a, b), std::max(std::min(a, b), 0));
#endif
}

// Arguments are the same in every lane, so the compiler uses the uniform datapath.
__host__ __device__ u64 mixed(unsigned a, int b, u64 c, unsigned block) {
    u64 wide = c * (a + block) + (c >> (block & 31)) + i64(b) * int(block);
    for (unsigned i = 0; i < (a & 3) + block; i++)
        wide += (wide << 5 ^ a) + (b >> i) + (wide > c ? a : i);
    return wide;
}

__global__ void uniform(u64 *out, unsigned a, int b, u64 c) {
    out[blockIdx.x * 32 + threadIdx.x] = mixed(a, b, c, blockIdx.x) + threadIdx.x;
}

int main() {
    operators<int8_t, unsigned>();
    operators<uint8_t, unsigned>();
    operators<int16_t, unsigned>();
    operators<uint16_t, unsigned>();
    operators<int, unsigned>();
    operators<unsigned, unsigned>();
    operators<i64, u64>();
    operators<u64, u64>();
    bit_intrinsics();
    arithmetic_intrinsics();
    packed_intrinsics();

    Buffer<u64> out(8 * 32);
    uniform<<<8, 32>>>(out, 0xfedcba97, -12345, scramble(1));
    expect("uniform", out,
           [](int i) { return mixed(0xfedcba97, -12345, scramble(1), i / 32) + i % 32; });
    return finish();
}
