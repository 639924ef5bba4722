// Warps that wait for every phase of an mbarrier, and never hold up the one that ends them. That is
// safe on a GPU as long as the phases are long.
#include "../programs/check.cuh"
#include "plain_copy.cuh"

enum { PHASES = 8, BYTES = 1024 };

template <bool COPIES> __global__ void watch(const int *in, int *out) {
    __shared__ alignas(16) char tile[BYTES];
    __shared__ Barrier barrier;
    if (threadIdx.x == 0)
        barrier.init(1);
    __syncthreads();
    int seen = 0;
    for (; seen < PHASES; seen++) {
        if (threadIdx.x == 32 && COPIES) {
            barrier.arrive_and_expect(BYTES);
            copy_bytes(tile, in, BYTES, barrier);
        } else if (threadIdx.x == 32) {
            for (int i = 0; i < 8; i++)
                out[threadIdx.x] += __ldcv(in + i);
            barrier.arrive();
        }
        __syncwarp();
        barrier.wait(seen);
    }
    out[threadIdx.x] = seen;
}

int main() {
    Buffer<int> in(BYTES, [](int i) { return i; }), after_arrivals(96), after_copies(96);
    watch<false><<<1, 96>>>(in, after_arrivals);
    expect("arrivals", after_arrivals, [](int) { return PHASES; });
    watch<true><<<1, 96>>>(in, after_copies);
    expect("copies", after_copies, [](int) { return PHASES; });
    return finish();
}
