// A warp whose lanes wait at two mbarriers at once. Neither side can be held, so both poll, for as
// long as another warp's loads take.
#include "../../traces/async.cuh"

enum { BLOCKS = 1024, STEPS = 16, LINE_WORDS = 32 };

__global__ void relay(const int *in, int *out) {
    __shared__ Barrier full, empty, done;
    if (threadIdx.x == 0) {
        full.init(1);
        empty.init(1);
        done.init(1);
    }
    __syncthreads();
    if (threadIdx.x == 0) {
#pragma unroll 1
        for (int step = 0; step < STEPS; step++) {
            full.wait(step);
            empty.arrive();
        }
        done.arrive();
    } else if (threadIdx.x == 32) {
#pragma unroll 1
        for (int step = 0; step < STEPS; step++) {
            out[blockIdx.x] = __ldcv(in + (blockIdx.x * STEPS + step) * LINE_WORDS);
            full.arrive();
            empty.wait(step);
        }
    }
    done.wait(0);
}

int main() {
    int *in, *out;
    cudaMalloc(&in, BLOCKS * STEPS * LINE_WORDS * sizeof *in);
    cudaMalloc(&out, BLOCKS * sizeof *out);
    relay<<<BLOCKS, 64, 40 << 10>>>(in, out);
    return cudaDeviceSynchronize();
}
