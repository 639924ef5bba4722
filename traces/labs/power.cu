// Why the datasheet's peak is not sustained. Each of the last kernels keeps the tensor cores busy
// for more of the time.
// Try: fewer STEPS, until the launch is most of the time; a sleep of 0 in every kernel.
#include <cstdint>

constexpr int STEPS = 48, MMAS_IN_STEP = 8;

__global__ void fp32(float *out, float factor) {
    float sums[4] = {1, 2, 3, 4};
#pragma unroll 32
    for (int step = 0; step < 64 * STEPS; step++) {
        for (float &sum : sums)
            sum = sum * factor + 1;
    }
    out[threadIdx.x] = sums[0] + sums[1] + sums[2] + sums[3];
}

#define FOUR(i) "+f"(sums[i]), "+f"(sums[i + 1]), "+f"(sums[i + 2]), "+f"(sums[i + 3])
#define SIXTEEN(i) FOUR(i), FOUR(i + 4), FOUR(i + 8), FOUR(i + 12)

// 64 by 128 by 16, with both operands in shared memory.
__device__ void multiply(float (&sums)[64], uint64_t tile) {
    asm volatile("wgmma.mma_async.sync.aligned.m64n128k16.f32.bf16.bf16 {"
                 "%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17,%18,%19,%20,%21,"
                 "%22,%23,%24,%25,%26,%27,%28,%29,%30,%31,%32,%33,%34,%35,%36,%37,%38,%39,%40,%41,"
                 "%42,%43,%44,%45,%46,%47,%48,%49,%50,%51,%52,%53,%54,%55,%56,%57,%58,%59,%60,%61,"
                 "%62,%63}, %64, %64, 1, 1, 1, 0, 0;"
                 : SIXTEEN(0), SIXTEEN(16), SIXTEEN(32), SIXTEEN(48)
                 : "l"(tile));
}

// The warps rest for so many nanoseconds after each step.
template <int REST> __global__ void tensor_resting(float *out) {
    __shared__ __align__(1024) uint32_t tile[4096];
    for (int i = threadIdx.x; i < 4096; i += blockDim.x)
        tile[i] = 0;
    asm volatile("fence.proxy.async;" ::: "memory");
    __syncthreads();
    uint64_t descriptor = __cvta_generic_to_shared(tile) >> 4 | 64ull << 32 | 1ull << 62;
    float sums[64] = {};
    for (int step = 0; step < STEPS; step++) {
        asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
        for (int i = 0; i < MMAS_IN_STEP; i++)
            multiply(sums, descriptor);
        asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
        asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
        if (REST)
            __nanosleep(REST);
    }
    float total = 0;
    for (float sum : sums)
        total += sum;
    out[threadIdx.x] = total;
}

int main() {
    float *out;
    cudaMalloc(&out, 1024 * sizeof(float));
    fp32<<<1, 384>>>(out, 0.5f);
    tensor_resting<1500><<<1, 256>>>(out);
    tensor_resting<600><<<1, 256>>>(out);
    tensor_resting<0><<<1, 256>>>(out);
    return cudaDeviceSynchronize();
}
