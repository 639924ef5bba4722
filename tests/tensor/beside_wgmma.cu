// One warpgroup keeps the tensor cores busy while another does FP32 arithmetic.
#include "timing.cuh"

__global__ void side_by_side(float *cycles) {
    enum { MMAS = 2048, STEPS = 64, CHAINS = 32 };
    if (__shfl_sync(~0u, threadIdx.x / 128, 0)) {
        uint64_t tile = tile_descriptor(&dynamic_shared<char>());
        asm volatile(".reg .f32 d<16>; wgmma.fence.sync.aligned;");
#pragma unroll 16
        for (int i = 0; i < MMAS; i++)
            asm volatile("wgmma.mma_async.sync.aligned.m64n32k16.f32.bf16.bf16 "
                         "{d0, d1, d2, d3, d4, d5, d6, d7, d8, d9, d10, d11, d12, d13, d14, d15}, "
                         "%0, %0, 1, 1, 1, 0, 0;" ::"l"(tile));
        asm volatile(
            "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0; st.f32 [%0], d0;" ::
                "l"(cycles + 1));
        return;
    }
    // Operands lie far apart, so that none is reused and each is read from a bank.
    float x[CHAINS];
    for (int i = 0; i < CHAINS; i++)
        x[i] = threadIdx.x + i;
    // The pause lets the other warpgroup get going.
    __nanosleep(4000);
    unsigned start = clock();
#pragma unroll 128
    for (int i = 0; i < STEPS * CHAINS; i++)
        asm volatile("fma.rn.f32 %0, %0, %1, %2;"
                     : "+f"(x[i % CHAINS])
                     : "f"(x[(i + 5) % CHAINS]), "f"(x[(i + 10) % CHAINS]));
    *cycles = float(clock() - start) / (STEPS * CHAINS) + (x[0] < 0);
}

int main() {
    report("FFMA", side_by_side, 1, 256);
}
