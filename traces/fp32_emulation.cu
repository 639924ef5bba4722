// An FP32 GEMM four ways, with each one's error against FP64. TF32 keeps 11 bits of an input.
// TF32x3 adds the products with what that leaves over. BF16x9 splits an input into three parts of 8
// bits.
//
// gpu: b200
#include "sample.cuh"

#include <cmath>
#include <cuda_bf16.h>

constexpr int SIDE = 64, DEPTH = 512;

// C = A B^T, here and below.
__global__ void gemm_fp32(const float *a, const float *b, float *c) {
    int row = blockIdx.y * 16 + threadIdx.x / 8, column = blockIdx.x * 8 + threadIdx.x % 8;
    float sum = 0;
    for (int k = 0; k < DEPTH; k++)
        sum += a[row * DEPTH + k] * b[column * DEPTH + k];
    c[row * SIDE + column] = sum;
}

#define MMA(form, sums, a, b)                                                                      \
    asm("mma.sync.aligned." form                                                                   \
        " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"                         \
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])                               \
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]))

// `take` gives a register's worth of elements in the narrow format, and leaves the remainders.
struct Tf32 {
    static constexpr int PER_WORD = 1;

    __device__ static unsigned take(float *values) {
        unsigned word;
        asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(word) : "f"(*values));
        *values -= __uint_as_float(word);
        return word;
    }
    __device__ static void multiply(float *sums, const unsigned *a, const unsigned *b) {
        MMA("m16n8k8.row.col.f32.tf32.tf32.f32", sums, a, b);
    }
};

struct Bf16 {
    static constexpr int PER_WORD = 2;

    __device__ static unsigned take(float *values) {
        __nv_bfloat162 pair = __floats2bfloat162_rn(values[0], values[1]);
        values[0] -= __low2float(pair);
        values[1] -= __high2float(pair);
        return *(unsigned *)&pair;
    }
    __device__ static void multiply(float *sums, const unsigned *a, const unsigned *b) {
        MMA("m16n8k16.row.col.f32.bf16.bf16.f32", sums, a, b);
    }
};

// A warp makes 16 x 8 of C. Parts i and j are multiplied if i + j is at most SMALLEST.
template <class Format, int PARTS, int SMALLEST>
__device__ void split_gemm(const float *a, const float *b, float *c) {
    constexpr int HALF = 4 * Format::PER_WORD;
    int row = blockIdx.y * 16 + threadIdx.x / 4, within = threadIdx.x % 4;
    a += row * DEPTH + within * Format::PER_WORD;
    b += (blockIdx.x * 8 + threadIdx.x / 4) * DEPTH + within * Format::PER_WORD;
    float large[4] = {}, small[4] = {};
    for (int k = 0; k < DEPTH; k += 2 * HALF) {
        unsigned parts[PARTS][6];
        for (int word = 0; word < 6; word++) {
            const float *from =
                word < 4 ? a + word % 2 * 8 * DEPTH + word / 2 * HALF : b + word % 2 * HALF;
            float values[] = {from[k], from[k + Format::PER_WORD - 1]};
            for (int part = 0; part < PARTS; part++)
                parts[part][word] = Format::take(values);
        }
        for (int i = 0; i < PARTS; i++)
            for (int j = 0; j < PARTS && i + j <= SMALLEST; j++)
                Format::multiply(i + j ? small : large, parts[i], parts[j] + 4);
    }
    for (int i = 0; i < 4; i++)
        c[(row + i / 2 * 8) * SIDE + blockIdx.x * 8 + 2 * within + i % 2] = large[i] + small[i];
}

__global__ void gemm_tf32(const float *a, const float *b, float *c) {
    split_gemm<Tf32, 1, 0>(a, b, c);
}

__global__ void gemm_tf32x3(const float *a, const float *b, float *c) {
    split_gemm<Tf32, 2, 1>(a, b, c);
}

__global__ void gemm_bf16x9(const float *a, const float *b, float *c) {
    split_gemm<Bf16, 3, 4>(a, b, c);
}

int main() {
    std::vector<float> a(SIDE * DEPTH), b(SIDE * DEPTH);
    for (int i = 0; i < SIDE * DEPTH; i++) {
        a[i] = next_random();
        b[i] = next_random();
    }
    float *on_device[] = {to_device(a), to_device(b), to_device(std::vector<float>(SIDE * SIDE))};
    const struct {
        const char *name;
        void (*kernel)(const float *, const float *, float *);
        int threads;
    } methods[] = {{"fp32", gemm_fp32, 128},
                   {"tf32", gemm_tf32, 32},
                   {"tf32x3", gemm_tf32x3, 32},
                   {"bf16x9", gemm_bf16x9, 32}};
    bool correct = true;
    for (const auto &method : methods) {
        method.kernel<<<dim3(SIDE / 8, SIDE / 16), method.threads>>>(on_device[0], on_device[1],
                                                                     on_device[2]);
        std::vector<float> c = to_host(on_device[2], SIDE * SIDE);
        double errors = 0, squares = 0;
        for (int i = 0; i < SIDE * SIDE; i++) {
            double exact = 0;
            for (int k = 0; k < DEPTH; k++)
                exact += double(a[i / SIDE * DEPTH + k]) * b[i % SIDE * DEPTH + k];
            errors += (c[i] - exact) * (c[i] - exact);
            squares += exact * exact;
        }
        printf("%s: relative error %.2e\n", method.name, sqrt(errors / squares));
        correct &= sqrt(errors / squares) < 1e-3;
    }
    return !correct;
}
