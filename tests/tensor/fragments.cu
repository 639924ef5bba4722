// Warp-level MMA through the WMMA API, which leaves the layout of fragments to the compiler; and
// the forms that it lacks, with the layouts of the PTX manual.
#include "../programs/check.cuh"

#include <cuda_bf16.h>
#include <cuda_fp8.h>
#include <mma.h>

using namespace nvcuda::wmma;

__host__ __device__ int entry(int matrix, int row, int column) {
    return (row * (3 + matrix) + column * (7 - 2 * matrix) + row * column % 5) % 7 - 3;
}

template <class T, class Layout> int entry_at(int matrix, int i) {
    return std::is_same_v<Layout, row_major> ? entry(matrix, i / 32, i % 32)
                                             : entry(matrix, i % 32, i / 32);
}

template <int M, int N, int K, class In, class Stored, class Sum, class LayoutA, class LayoutB>
__global__ void multiply(const Stored *a, const Stored *b, Sum *c) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
    if constexpr (std::is_same_v<In, half> || (std::is_integral_v<In> && __CUDA_ARCH__ >= 750))
#endif
    {
        fragment<matrix_a, M, N, K, In, LayoutA> left;
        fragment<matrix_b, M, N, K, In, LayoutB> right;
        fragment<accumulator, M, N, K, Sum> sums;
        load_matrix_sync(left, a, 32);
        load_matrix_sync(right, b, 32);
        load_matrix_sync(sums, c, 32, mem_row_major);
        mma_sync(sums, left, right, sums);
        store_matrix_sync(c, sums, 32, mem_row_major);
    }
}

template <int M, int N, int K, class In, class Sum, class LayoutA, class LayoutB, class Stored = In>
void check_wmma(const char *what) {
    Buffer<Stored> a(1024, [](int i) { return Stored(entry_at<In, LayoutA>(0, i)); });
    Buffer<Stored> b(1024, [](int i) { return Stored(entry_at<In, LayoutB>(1, i)); });
    Buffer<Sum> c(1024, [](int i) { return Sum(entry(2, i / 32, i % 32)); });
    multiply<M, N, K, In, Stored, Sum, LayoutA, LayoutB><<<1, 32>>>(a, b, c);
    expect(what, c, [](int i) {
        int sum = entry(2, i / 32, i % 32);
        for (int k = 0; i / 32 < M && i % 32 < N && k < K; k++)
            sum += entry(0, i / 32, k) * entry(1, k, i % 32);
        return Sum(sum);
    });
}

// Which two of each four of a sparse row are stored.
__host__ __device__ int kept(int row, int stored) {
    const int pairs[][2] = {{0, 1}, {0, 2}, {0, 3}, {1, 2}, {1, 3}, {2, 3}};
    return pairs[(row + stored / 2 * 5) % 6][stored % 2];
}

template <class T> __device__ unsigned packed(int matrix, int fixed, int first) {
    unsigned word;
    for (int i = 0; i < 4 / sizeof(T); i++)
        ((T *)&word)[i] = T(matrix ? entry(1, first + i, fixed) : entry(0, fixed, first + i));
    return word;
}

#define SPARSE(form, kind, selector)                                                               \
    asm("mma.sp::ordered_metadata.sync.aligned." form                                              \
        " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9, %10, %11}, {%0, %1, %2, %3}, "              \
        "%12, " selector ";"                                                                       \
        : kind(c[0]), kind(c[1]), kind(c[2]), kind(c[3])                                           \
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]), "r"(b[2]), "r"(b[3]),  \
          "r"(metadata))

template <class T, class Sum> __global__ void multiply_sparse(Sum *out) {
#if __CUDA_ARCH__ >= 800
    constexpr int EACH = 4 / sizeof(T);
    int row = threadIdx.x / 4, within = threadIdx.x % 4;
    unsigned a[4], b[4], metadata = 0;
    for (int i = 0; i < 4; i++) {
        a[i] = packed<T>(0, row + i % 2 * 8, (i / 2 * 4 + within) * EACH);
        b[i] = packed<T>(1, row, (i * 4 + within) * EACH);
    }
    for (int i = 0; i < 16; i++)
        metadata |=
            (EACH == 2 ? (within < 2 ? 1 - i % 2 : kept(row + i / 8 * 8, within % 2 * 8 + i % 8))
                       : kept(row + within % 2 * 8, within / 2 * 16 + i))
            << 2 * i;
    Sum c[4] = {};
    if constexpr (EACH == 2)
        SPARSE("m16n8k32.row.col.f32.f16.f16.f32", "+f", "1");
    else
        SPARSE("m16n8k64.row.col.s32.s8.s8.s32", "+r", "0");
    for (int i = 0; i < 4; i++)
        out[(row + i / 2 * 8) * 8 + 2 * within + i % 2] = c[i];
#endif
}

template <class T, class Sum> Sum sparse_sum(int i) {
    int sum = 0;
    for (int stored = 0; stored < 32 / sizeof(T); stored++)
        sum += entry(0, i / 8, stored) * entry(1, stored / 2 * 4 + kept(i / 8, stored), i % 8);
    return sum;
}

template <class T, class Sum> void check_sparse(const char *what) {
    Buffer<Sum> c(16 * 8);
    multiply_sparse<T, Sum><<<1, 32>>>(c);
    expect(what, c, sparse_sum<T, Sum>);
}

// The same by a warpgroup, with B in shared memory as 8 x 8 blocks that follow one another along K.
__global__ void multiply_sparse_group(float *out) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    __shared__ alignas(128) half b[8 * 32];
    for (int i = threadIdx.x; i < 8 * 32; i += 128)
        b[i] = entry(1, i / 64 * 8 + i % 8, i / 8 % 8);
    __syncthreads();
    int row = threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4, within = threadIdx.x % 4;
    unsigned a[4], metadata = 0;
    for (int i = 0; i < 4; i++)
        a[i] = packed<half>(0, row + i % 2 * 8, (i / 2 * 4 + within) * 2);
    for (int i = 0; i < 16; i++)
        metadata |= kept(row + i / 8 * 8, within % 2 * 8 + i % 8) << 2 * i;
    u64 descriptor = __cvta_generic_to_shared(b) / 16 | 128ull / 16 << 16;
    float c[4] = {};
    asm volatile("fence.proxy.async; wgmma.fence.sync.aligned;"
                 "wgmma.mma_async.sp.sync.aligned.m64n8k32.f32.f16.f16 {%0, %1, %2, %3}, "
                 "{%4, %5, %6, %7}, %8, %9, 0, 1, 1, 1, 0;"
                 "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"
                 : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(descriptor), "r"(metadata)
                 : "memory");
    for (int i = 0; i < 4; i++)
        out[(row + i / 2 * 8) * 8 + within * 2 + i % 2] = c[i];
#endif
}

static void check_sparse_group() {
    Buffer<float> c(64 * 8);
    multiply_sparse_group<<<1, 128>>>(c);
    expect("sparse wgmma", c, sparse_sum<half, float>);
}

// A's first element times 1.
__global__ void pass_through_tf32(float *value) {
#if __CUDA_ARCH__ >= 800
    float c[4] = {};
    asm("mma.sync.aligned.m16n8k4.row.col.f32.tf32.tf32.f32 {%0, %1, %2, %3}, {%4, %4}, {%5}, {%0, "
        "%1, %2, %3};"
        : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
        : "r"(__float_as_uint(*value)), "r"(__float_as_uint(threadIdx.x == 0)));
    if (threadIdx.x == 0)
        *value = c[0];
#endif
}

__global__ void transpose(unsigned *words) {
#if __CUDA_ARCH__ >= 750
    asm("movmatrix.sync.aligned.m8n8.trans.b16 %0, %0;" : "+r"(words[threadIdx.x]));
#endif
}

__global__ void find_arch(int *arch) {
#ifdef __CUDA_ARCH__
    *arch = __CUDA_ARCH__;
#endif
}

// The header declares it only from sm_80.
namespace nvcuda::wmma::precision {
struct tf32;
}

static void check_from_ampere() {
    check_wmma<16, 16, 16, __nv_bfloat16, float, col_major, row_major>("bf16");
    check_wmma<16, 16, 8, precision::tf32, float, row_major, row_major, float>("tf32");
    check_wmma<8, 8, 4, double, double, row_major, col_major>("f64");
    check_sparse<half, float>("sparse f16");
    check_sparse<signed char, int>("sparse s8");
    Buffer<float> value(1, [](int) { return 0x1.007ffep0f; });
    pass_through_tf32<<<1, 32>>>(value);
    expect("tf32 drops its low bits", value, [](int) { return 0x1.004p0f; });
    SAME(float, int,
         __nv_cvt_float2_to_fp8x2({a, b}, __NV_SATFINITE, __NV_E4M3) & (a == a && b == b ? ~0 : 0));
    SAME(float, int,
         __nv_cvt_float2_to_fp8x2({a, b}, __NV_SATFINITE, __NV_E5M2) & (a == a && b == b ? ~0 : 0));
    SAME(int, float, __half2float(__half(__nv_cvt_fp8_to_halfraw(a, __NV_E4M3))));
    SAME(int, float, __half2float(__half(__nv_cvt_fp8_to_halfraw(a, __NV_E5M2))));
}

int main() {
    Buffer<int> arch(1);
    find_arch<<<1, 1>>>(arch);
    check_wmma<16, 16, 16, half, float, row_major, col_major>("f16");
    check_wmma<32, 8, 16, half, float, col_major, row_major>("f16 by columns");
    check_wmma<8, 32, 16, half, half, row_major, row_major>("f16 sums");
    if (arch.fetch()[0] >= 750) {
        check_wmma<16, 16, 16, signed char, int, row_major, col_major>("s8");
        Buffer<unsigned> words(32, [](int i) { return 2 * i | (2 * i + 1) << 16; });
        transpose<<<1, 32>>>(words);
        expect("movmatrix", words,
               [](int i) { return (i % 4 * 16 + i / 4) * 0x10001u + (8 << 16); });
    }
    if (arch[0] >= 800)
        check_from_ampere();
    if (arch[0] == 900)
        check_sparse_group();
    return finish();
}
