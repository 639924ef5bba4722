// What the threads of a warp, a block and a grid do together.
#include "threads.cuh"

#include <algorithm>
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

namespace cg = cooperative_groups;

constexpr unsigned ALL = 0xffffffff, ODD = 0xaaaaaaaa;

void shuffles() {
    GIVES(__shfl_sync(ALL, v, 5), value(t - lane + 5));
    GIVES(__shfl_sync(ALL, v, v), value(t - lane + (v & 31)));
    GIVES(__shfl_sync(ALL, v, 11, 8), value(t / 8 * 8 + 3));
    GIVES(__shfl_up_sync(ALL, v, 3), lane < 3 ? v : value(t - 3));
    GIVES(__shfl_up_sync(ALL, v, 3, 8), t % 8 < 3 ? v : value(t - 3));
    GIVES(__shfl_down_sync(ALL, v, 7), lane + 7 > 31 ? v : value(t + 7));
    GIVES(__shfl_down_sync(ALL, v, 7, 16), t % 16 + 7 > 15 ? v : value(t + 7));
    GIVES(__shfl_xor_sync(ALL, v, 21), value(t ^ 21));
    GIVES(__shfl_xor_sync(ALL, i64(v) * v, 1), i64(value(t ^ 1)) * value(t ^ 1));
    GIVES(t % 2 ? __shfl_xor_sync(ODD, v, 2) : -__shfl_xor_sync(~ODD, v, 4),
          t % 2 ? value(t ^ 2) : -value(t ^ 4));
#ifndef PASCAL
    // Lanes meet although they are at different instructions.
    GIVES(t % 2 ? __shfl_xor_sync(ALL, v, 1) : __shfl_xor_sync(ALL, v / 3, 3),
          t % 2 ? value(t ^ 1) / 3 : value(t ^ 3));
#endif
}

#ifndef PASCAL
__device__ i64 all_match(int v) {
    int same;
    unsigned mask = __match_all_sync(ALL, v, &same);
    return i64(mask) + same;
}
#endif

void votes() {
    GIVES(__ballot_sync(ALL, v & 1), BALLOT(w & 1));
    GIVES(t % 2 ? __ballot_sync(ODD, v < 0) : 0, t % 2 ? BALLOT(w < 0) & ODD : 0);
    GIVES(!!__any_sync(ALL, t == 40), t / 32 == 1);
    GIVES(!!__all_sync(ALL, t != 40), t / 32 != 1);
    GIVES(!!__uni_sync(ALL, t < 40), t / 32 != 1);
    GIVES(__activemask(), ALL);
#ifndef PASCAL
    GIVES(__match_any_sync(ALL, v & 3), BALLOT((w & 3) == (v & 3)));
    GIVES(__match_any_sync(ALL, i64(v & 3) << 40), BALLOT((w & 3) == (v & 3)));
    GIVES(all_match(t < 40), t / 32 == 1 ? 0 : i64(ALL) + 1);
#endif
    GIVES(__syncthreads_count(v & 1), FOLD(THREADS, 0, r + (w & 1)));
    GIVES(!!__syncthreads_and(t != 70) + 2 * !!__syncthreads_and(t < THREADS), 2);
    GIVES(!!__syncthreads_or(t == 70) + 2 * !!__syncthreads_or(t > THREADS), 1);
}

template <int SIZE> __device__ auto tile() {
    return cg::tiled_partition<SIZE>(cg::this_thread_block());
}

#ifndef PASCAL
__device__ int sum_of_peers(int v) {
    return cg::reduce(cg::labeled_partition(tile<32>(), v & 3), v, cg::plus<int>());
}
#endif

// From sm_80, reductions of integers are the REDUX instruction.
void groups() {
    GIVES(cg::reduce(tile<32>(), v, cg::plus<int>()), FOLD(32, 0, r + w));
    GIVES(cg::reduce(tile<32>(), v, cg::less<int>()), FOLD(32, v, std::min(r, w)));
    GIVES(cg::reduce(tile<32>(), unsigned(v), cg::greater<unsigned>()),
          FOLD(32, 0, std::max(r, w & ALL)));
    GIVES(cg::reduce(tile<32>(), v, cg::bit_xor<int>()), FOLD(32, 0, r ^ w));
    GIVES(cg::reduce(tile<4>(), v, cg::bit_or<int>()), FOLD(4, 0, r | w));
    GIVES(cg::reduce(tile<4>(), v, cg::bit_and<int>()), FOLD(4, -1, r & w));
    GIVES(cg::reduce(tile<16>(), double(v), cg::plus<double>()), FOLD(16, 0, r + w));
    GIVES(cg::inclusive_scan(tile<8>(), v), FOLD(8, 0, r + (u <= t ? w : 0)));
    GIVES(tile<8>().ballot(v & 1), BALLOT(w & 1) >> lane / 8 * 8 & 0xff);
#ifndef PASCAL
    GIVES(sum_of_peers(v), FOLD(32, 0, r + ((w & 3) == (v & 3) ? w : 0)));
#endif
}

// Two pairs of warps use a named barrier each, after a fifth warp has exited.
__global__ void named_barriers(int *out) {
    __shared__ int shared[128];
    int t = threadIdx.x;
    if (t >= 128)
        return;
    shared[t] = value(t);
    asm volatile("bar.sync %0, 64;" ::"r"(1 + t / 64) : "memory");
    int other = shared[t ^ 32];
    __syncwarp();
    out[t] = other;
}

enum { BLOCKS = 6, ROUNDS = 3 };

__global__ void rotate_across_grid(int *data) {
    cg::grid_group grid = cg::this_grid();
    for (int round = 0; round < ROUNDS; round++) {
        int next = data[(grid.thread_rank() + THREADS + 1) % grid.size()];
        grid.sync();
        data[grid.thread_rank()] = next;
        grid.sync();
    }
}

int main() {
    shuffles();
    votes();
    groups();

    Buffer<int> out(128);
    named_barriers<<<1, 160>>>(out);
    expect("named barriers", out, [](int t) { return value(t ^ 32); });

    Buffer<int> data(BLOCKS * THREADS, [](int i) { return i; });
    void *arguments[] = {&data.device};
    CUDA(cudaLaunchCooperativeKernel((void *)rotate_across_grid, BLOCKS, THREADS, arguments));
    expect("grid sync", data, [&](int i) { return (i + ROUNDS * (THREADS + 1)) % data.count; });
    return finish();
}
