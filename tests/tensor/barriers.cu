// libcu++'s barrier, which is an mbarrier from sm_80 on, with the copies that signal it.
#include "../programs/check.cuh"

#include <cuda/barrier>

__global__ void add_neighbours(const int *in, int *out) {
    __shared__ alignas(16) int tile[128];
#pragma nv_diag_suppress static_var_with_dynamic_init
    __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
    if (threadIdx.x == 0)
        init(&barrier, blockDim.x);
    __syncthreads();
    if (threadIdx.x >= 100) {
        barrier.arrive_and_drop();
        return;
    }
    int sum = 0;
    for (int round = 0; round < 5; round++) {
        cuda::memcpy_async(tile + threadIdx.x, in + round * 100 + threadIdx.x,
                           cuda::aligned_size_t<4>(4), barrier);
        barrier.arrive_and_wait();
        sum += tile[99 - threadIdx.x];
        barrier.wait(barrier.arrive());
    }
    out[threadIdx.x] = sum;
}

int main() {
    Buffer<int> in(500, [](int i) { return i; }), out(100);
    add_neighbours<<<1, 128>>>(in, out);
    expect("sums", out, [](int i) { return 1000 + 5 * (99 - i); });
    return finish();
}
