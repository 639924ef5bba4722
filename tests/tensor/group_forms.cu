// The forms of wgmma that CUTLASS does not use: on single bits, and on a sparse A in registers.
#include "../../traces/async.cuh"
#include "../programs/check.cuh"

__host__ __device__ static uint32_t word_of(int matrix, int row, int index) {
    return (matrix * 7919 + row * 131 + index + 1) * 2654435761u;
}

constexpr uint32_t CHOICES = 0xe4d8c94e;

#define WGMMA(text)                                                                                \
    asm volatile("wgmma.fence.sync.aligned;" text ";"                                              \
                 "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"               \
                 : "+r"(d[0]), "+r"(d[1]), "+r"(d[2]), "+r"(d[3])                                  \
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(descriptor), "r"(CHOICES)       \
                 : "memory")

static __global__ void multiply(int *out, bool of_bits) {
    __shared__ alignas(128) uint32_t b[4][8][4];
    int t = threadIdx.x, row = t / 32 * 16 + t % 32 / 4;
    b[t / 32][t / 4 % 8][t % 4] = word_of(1, t / 4 % 8, t / 32 * 4 + t % 4);
    asm volatile("fence.proxy.async;" ::: "memory");
    __syncthreads();
    uint64_t descriptor = shared_address(b) / 16 | 128 / 16 << 16;
    uint32_t a[4], d[4] = {1, 1, 1, 1};
    for (int i = 0; i < 4; i++)
        a[i] = word_of(0, row + i % 2 * 8, i / 2 * 4 + t % 4);
    if (of_bits)
        WGMMA("wgmma.mma_async.sync.aligned.m64n8k256.s32.b1.b1.and.popc {%0, %1, %2, %3}, "
              "{%4, %5, %6, %7}, %8, 1");
    else
        WGMMA("wgmma.mma_async.sp.sync.aligned.m64n8k64.s32.s8.u8 {%0, %1, %2, %3}, "
              "{%4, %5, %6, %7}, %8, %9, 0, 1");
    for (int i = 0; i < 4; i++)
        out[(row + i / 2 * 8) * 8 + t % 4 * 2 + i % 2] = d[i];
}

int main() {
    Buffer<int> out(64 * 8);
    multiply<<<1, 128>>>(out, true);
    expect("bits", out, [](int i) {
        int sum = 1;
        for (int k = 0; k < 8; k++)
            sum += __builtin_popcount(word_of(0, i / 8, k) & word_of(1, i % 8, k));
        return sum;
    });
    multiply<<<1, 128>>>(out, false);
    expect("sparse", out, [](int i) {
        int sum = 1;
        for (int k = 0; k < 32; k++)
            sum += int8_t(word_of(0, i / 8, k / 4) >> k % 4 * 8) *
                   uint8_t(word_of(1, i % 8, k / 2) >> (CHOICES >> k % 16 * 2 & 3) * 8);
        return sum;
    });
    return finish();
}
