// A GEMM for each shape of MFMA that makes one product, on small whole numbers. The layouts are
// those of AMD's matrix instruction calculator.
#include "check.cuh"

template <class T, int N> using Vector = T __attribute__((ext_vector_type(N)));

enum { SIDE = 64, DEPTH = 96 };

__host__ __device__ int entry(int matrix, int row, int k) {
    return (row * (3 + matrix) + k * (5 - 3 * matrix) + row * k % 11) % 7 - 3;
}

struct Bfloat {
    short bits;
    Bfloat() = default;
    __host__ __device__ Bfloat(float x) : bits(__builtin_bit_cast(int, x) >> 16) {
    }
};

// C = A B^T + 1. A wave has a tile of TILE by TILE, and each lane RUN elements of K at a time.
template <class In, class Out, int TILE, int RUN, class F>
__global__ void gemm(const In *a, const In *b, Out *c, F mfma) {
    constexpr int SUMS = TILE * TILE / LANES, GROUPS = LANES / TILE;
    int within = threadIdx.x % TILE, group = threadIdx.x / TILE;
    Vector<Out, SUMS> sums = 1;
    for (int k = group * RUN; k < DEPTH; k += GROUPS * RUN)
        sums = mfma(a + (blockIdx.y * TILE + within) * DEPTH + k,
                    b + (blockIdx.x * TILE + within) * DEPTH + k, sums);
    for (int i = 0; i < SUMS; i++) {
        int row = sizeof(Out) == 8 ? 4 * i + group : (i / 4 * GROUPS + group) * 4 + i % 4;
        c[(blockIdx.y * TILE + row) * SIDE + blockIdx.x * TILE + within] = sums[i];
    }
}

template <class In, class Out, int TILE, int RUN, class F>
void check_gemm(const char *what, F mfma) {
    Buffer<In> a(SIDE * DEPTH, [](int i) { return In(entry(0, i / DEPTH, i % DEPTH)); });
    Buffer<In> b(SIDE * DEPTH, [](int i) { return In(entry(1, i / DEPTH, i % DEPTH)); });
    Buffer<Out> c(SIDE * SIDE);
    gemm<In, Out, TILE, RUN><<<dim3(SIDE / TILE, SIDE / TILE), LANES>>>(a, b, c, mfma);
    expect(what, c, [](int i) {
        int sum = 1;
        for (int k = 0; k < DEPTH; k++)
            sum += entry(0, i / SIDE, k) * entry(1, i % SIDE, k);
        return sum;
    });
}

#define GEMM(name, In, Out, TILE, Operand)                                                         \
    check_gemm<In, Out, TILE, sizeof(Operand) / sizeof(In)>(                                       \
        #name, [] __device__(const In *a, const In *b, Vector<Out, TILE * TILE / LANES> sums) {    \
            return __builtin_amdgcn_mfma_##name(*(const Operand *)a, *(const Operand *)b, sums, 0, \
                                                0, 0);                                             \
        })

typedef Vector<_Float16, 4> Halves;
typedef Vector<short, 4> Bfloats;
typedef Vector<short, 2> OldBfloats;
typedef Vector<float, 2> Floats;

template <class F> __global__ void each_lane(F function) {
    function(threadIdx.x);
}

// CDNA3's E4M3, for the whole numbers up to 3.
struct Byte {
    uint8_t bits;
    Byte() = default;
    Byte(int x) : bits((x < 0) << 7 | (x == 0 ? 0 : abs(x) == 1 ? 0x40 : 0x40 + 4 * abs(x))) {
    }
};

#ifdef CDNA3
// One product with a sparse A. The second set of indices in each lane's register is the one chosen.
template <class In, class Out, int TILE, class F> void check_sparse(const char *what, F smfmac) {
    constexpr int RUN = 16 / sizeof(In), K = RUN * LANES / TILE, SUMS = TILE * TILE / LANES;
    auto indices = [](int lane) { return lane % 2 ? 0x94ec : 0xd8c9; };
    Buffer<In> a(LANES * RUN / 2, [](int i) { return In(entry(0, i / (RUN / 2), i % (RUN / 2))); });
    Buffer<In> b(LANES * RUN, [](int i) {
        return In(entry(1, i / RUN % TILE, i / RUN / TILE * RUN + i % RUN));
    });
    Buffer<int> chosen(LANES, [&](int lane) { return indices(lane) << RUN; });
    Buffer<Out> c(LANES * SUMS);
    each_lane<<<1, LANES>>>(
        [=, a = a.device, b = b.device, chosen = chosen.device, c = c.device] __device__(int lane) {
            ((Vector<Out, SUMS> *)c)[lane] =
                smfmac(a + lane * RUN / 2, b + lane * RUN, Vector<Out, SUMS>(1), chosen[lane]);
        });
    expect(what, c, [&](int i) {
        int row = (i % SUMS / 4 * (LANES / TILE) + i / SUMS / TILE) * 4 + i % 4, sum = 1;
        for (int k = 0; k < K / 2; k++) {
            int lane = row + k / (RUN / 2) * TILE, stored = k % (RUN / 2);
            sum += entry(0, lane, stored) *
                   entry(1, i / SUMS % TILE, k / 2 * 4 + (indices(lane) >> 2 * stored & 3));
        }
        return sum;
    });
}

#define SPARSE(name, In, Out, TILE, Element)                                                       \
    check_sparse<In, Out, TILE>(#name, [] __device__(const In *a, const In *b,                     \
                                                     Vector<Out, TILE * TILE / LANES> sums,        \
                                                     int indices) {                                \
        return __builtin_amdgcn_smfmac_##name(*(const Vector<Element, 8 / sizeof(Element)> *)a,    \
                                              *(const Vector<Element, 16 / sizeof(Element)> *)b,   \
                                              sums, indices, 0, 1);                                \
    })
#endif

int main() {
    GEMM(f32_16x16x16f16, _Float16, float, 16, Halves);
    GEMM(f32_32x32x8f16, _Float16, float, 32, Halves);
    GEMM(f32_16x16x16bf16_1k, Bfloat, float, 16, Bfloats);
    GEMM(f32_32x32x8bf16_1k, Bfloat, float, 32, Bfloats);
    GEMM(f32_16x16x4f32, float, float, 16, float);
    GEMM(f32_32x32x2f32, float, float, 32, float);
    GEMM(f64_16x16x4f64, double, double, 16, double);
#ifdef CDNA3
    GEMM(f32_16x16x8_xf32, float, float, 16, Floats);
    GEMM(f32_32x32x4_xf32, float, float, 32, Floats);
    GEMM(i32_16x16x32_i8, int8_t, int, 16, long);
    GEMM(i32_32x32x16_i8, int8_t, int, 32, long);
    GEMM(f32_16x16x32_fp8_fp8, Byte, float, 16, long);
    SPARSE(f32_16x16x32_f16, _Float16, float, 16, _Float16);
    SPARSE(f32_32x32x16_bf16, Bfloat, float, 32, short);
    SPARSE(i32_16x16x64_i8, int8_t, int, 16, int);
    SPARSE(f32_32x32x32_fp8_fp8, Byte, float, 32, int);
#else
    GEMM(f32_16x16x8bf16, Bfloat, float, 16, OldBfloats);
    GEMM(f32_32x32x4bf16, Bfloat, float, 32, OldBfloats);
    GEMM(i32_16x16x16i8, int8_t, int, 16, int);
    GEMM(i32_32x32x8i8, int8_t, int, 32, int);
#endif
    return finish();
}
