// Kernels that look suspicious and are correct, and races that cannot change a result.
#include "cases.cuh"

#ifndef __HIP__
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cuda/atomic>
namespace cg = cooperative_groups;
#endif

__device__ int flag, partial[INPUTS];

__global__ void swap_loop(const int *in, int *out) {
    int seen = atomicAdd(out, 0), assumed;
    do {
        assumed = seen;
        seen = atomicCAS(out, assumed, assumed + in[threadIdx.x]);
    } while (seen != assumed);
}
CORRECT_IN(swap_loop, 2, 64, 1, 2 * sum_below(64));

// This is how the programming guide adds doubles. A stale first guess only costs another round.
__global__ void swap_loop_with_plain_guess(const int *in, int *out) {
    int seen = *out, assumed;
    do {
        assumed = seen;
        seen = atomicCAS(out, assumed, assumed + in[threadIdx.x]);
    } while (seen != assumed);
}
CORRECT_IN(swap_loop_with_plain_guess, 2, 64, 1, 2 * sum_below(64));

template <bool ACQUIRES> __device__ void sum_in_last_block(const int *in, int *out) {
    __shared__ bool is_last;
    if (threadIdx.x == 0) {
        partial[blockIdx.x] = in[blockIdx.x];
        __threadfence();
        is_last = atomicAdd(&flag, 1) == gridDim.x - 1;
        if (ACQUIRES)
            __threadfence();
    }
    __syncthreads();
    if (is_last && threadIdx.x < gridDim.x)
        atomicAdd(out, ACQUIRES ? partial[threadIdx.x] : ((volatile int *)partial)[threadIdx.x]);
}

__global__ void last_block_sums(const int *in, int *out) {
    sum_in_last_block<true>(in, out);
}
CORRECT_IN(last_block_sums, 80, 128, 1, sum_below(80));

// The programming guide's form has no second fence, and reads past the L1 instead.
__global__ void last_block_sums_volatile(const int *in, int *out) {
    sum_in_last_block<false>(in, out);
}
CORRECT_IN(last_block_sums_volatile, 80, 128, 1, sum_below(80));

// One thread takes the lock for its whole block.
__global__ void spin_lock(const int *in, int *out) {
    if (threadIdx.x == 0) {
        while (atomicCAS(&flag, 0, 1) != 0)
            __nanosleep(20);
        __threadfence();
    }
    __syncthreads();
    out[threadIdx.x] += in[blockIdx.x];
    __threadfence();
    __syncthreads();
    if (threadIdx.x == 0) {
        __threadfence();
        atomicExch(&flag, 0);
    }
}
CORRECT_IN(spin_lock, 4, 128, 128, sum_below(4));

__global__ void lock_in_shared_memory(const int *in, int *out) {
    __shared__ int lock, total;
    if (threadIdx.x == 0)
        lock = total = 0;
    __syncthreads();
    if (threadIdx.x % LANES == 0) {
        while (atomicCAS(&lock, 0, 1) != 0)
            __nanosleep(20);
        __threadfence_block();
        total += in[3];
        __threadfence_block();
        atomicExch(&lock, 0);
    }
    __syncthreads();
    out[threadIdx.x] = total;
}
CORRECT_IN(lock_in_shared_memory, 1, THREADS, THREADS, 3 * THREADS / LANES);

// Each block hears only from the one before it, yet reads what the first wrote.
__global__ void chain_of_flags(const int *in, int *out) {
    volatile int *turn = &flag;
    while (*turn != blockIdx.x)
        __nanosleep(20);
    __threadfence();
    partial[blockIdx.x] = in[blockIdx.x + 1];
    for (int block = 0; block <= blockIdx.x; block++)
        out[blockIdx.x] += partial[block];
    __threadfence();
    *turn = blockIdx.x + 1;
}
CORRECT_IN(chain_of_flags, 6, 1, 6, sum_below(i + 2));

__global__ void places_from_a_counter(const int *in, int *out) {
    out[atomicAdd(&flag, 1)] = in[7];
}
CORRECT_IN(places_from_a_counter, 4, THREADS, 4 * THREADS, 7);

__global__ void early_return(const int *in, int *out) {
    __shared__ int s[THREADS];
    int t = threadIdx.x, count = in[100];
    if (t >= count)
        return;
    s[t] = in[t];
    __syncthreads();
    out[t] = s[count - 1 - t];
}
CORRECT_IN(early_return, 1, THREADS, 100, 99 - i);

__global__ void barrier_in_uniform_branch(const int *in, int *out) {
    __shared__ int s[THREADS];
    int t = threadIdx.x, value = in[t];
    for (int round = 0; round < blockIdx.x; round++) {
        s[t] = value;
        __syncthreads();
        value = s[THREADS - 1 - t];
        __syncthreads();
    }
    out[blockIdx.x * THREADS + t] = value;
}
CORRECT_IN(barrier_in_uniform_branch, 3, THREADS, 3 * THREADS, (i & 256 ? ~i : i) & 255);

__global__ void counting_barrier(const int *in, int *out) {
    __shared__ int s[THREADS];
    int t = threadIdx.x;
    s[t] = in[t];
    int odd = __syncthreads_count(t % 2);
    out[t] = s[THREADS - 1 - t] + odd;
}
CORRECT_IN(counting_barrier, 1, THREADS, THREADS, THREADS - 1 - i + THREADS / 2);

__global__ void two_buffers_and_one_barrier(const int *in, int *out) {
    __shared__ int s[2][THREADS];
    int t = threadIdx.x, value = in[t];
    for (int round = 0; round < in[5]; round++) {
        s[round % 2][t] = value;
        __syncthreads();
        value = s[round % 2][(t + 1) % THREADS];
    }
    out[t] = value;
}
CORRECT_IN(two_buffers_and_one_barrier, 1, THREADS, THREADS, (i + 5) % THREADS);

struct alignas(16) Padded {
    char tag;
    int value;
    short extra;
};

__global__ void fill_fields(Padded *items) {
    Padded &item = items[threadIdx.x];
    item.tag = 1;
    item.value = threadIdx.x;
    item.extra = 2;
}

__global__ void copy_whole(const Padded *from, Padded *to) {
    __shared__ Padded s[THREADS];
    s[threadIdx.x] = from[threadIdx.x];
    __syncthreads();
    to[threadIdx.x] = s[THREADS - 1 - threadIdx.x];
}

__global__ void add_fields(const Padded *items, int *out) {
    Padded item = items[threadIdx.x];
    out[threadIdx.x] = item.tag + item.value + item.extra;
}

CORRECT(struct_padding) {
    Padded *first = (Padded *)new_device(4 * THREADS), *second = (Padded *)new_device(4 * THREADS);
    Buffer<int> out(THREADS);
    fill_fields<<<1, THREADS>>>(first);
    copy_whole<<<1, THREADS>>>(first, second);
    add_fields<<<1, THREADS>>>(second, out);
    expect("fields", out, [](int i) { return THREADS - 1 - i + 3; });
}

// The compiler may load all four words at once, though the last was never written.
__global__ void three_of_four_words(const int *in, int *out) {
    __shared__ int4 s[THREADS];
    int t = threadIdx.x;
    s[t].x = s[t].y = s[t].z = in[t];
    __syncthreads();
    out[t] = s[t ^ 64].x + s[t ^ 64].y + s[t ^ 64].z;
}
CORRECT_IN(three_of_four_words, 1, THREADS, THREADS, 3 * (i ^ 64));

// Deliberate races.

__global__ void all_raise_one_flag(const int *in, int *out) {
    if (in[blockIdx.x * blockDim.x + threadIdx.x] % 3 == 0)
        *out = 1;
}
DELIBERATE_IN(all_raise_one_flag, 4, THREADS, 1, 1);

__global__ void all_store_one_shared_value(const int *in, int *out) {
    __shared__ int scale;
    scale = in[3];
    __syncthreads();
    out[threadIdx.x] = scale * in[threadIdx.x];
}
DELIBERATE_IN(all_store_one_shared_value, 1, THREADS, THREADS, 3 * i);

__global__ void sieve(const int *in, int *out) {
    int factor = in[blockIdx.x + 2];
    for (int i = (threadIdx.x + 2) * factor; i < 49; i += blockDim.x * factor)
        out[i] = 1;
}
DELIBERATE_IN(sieve, 5, 8, 49, i > 5 && (i % 2 == 0 || i % 3 == 0 || i % 5 == 0) || i == 4);

#ifndef __HIP__
__global__ void unused_garbage_from_shuffles(const int *in, int *out) {
    int t = threadIdx.x, sum = in[t];
    if (t >= 16)
        return;
    for (int step = 8; step; step /= 2)
        sum += __shfl_down_sync(0xffff, sum, step);
    if (t == 0)
        *out = sum;
}
CORRECT_IN(unused_garbage_from_shuffles, 1, 32, 1, sum_below(16));

__global__ void full_mask_after_exits(const int *in, int *out) {
    if (threadIdx.x >= in[20])
        return;
    out[threadIdx.x] = __popc(__ballot_sync(~0u, 1));
}
CORRECT_IN(full_mask_after_exits, 1, 32, 20, 20);

// Since Volta, the lanes of a mask may meet from different branches.
__global__ void warp_sync_in_each_branch(const int *in, int *out) {
    __shared__ int s[32];
    int t = threadIdx.x;
    if (in[t] % 2) {
        s[t] = in[t];
        __syncwarp();
        atomicAdd(&out[t], s[t - 1]);
    } else {
        s[t] = t;
        __syncwarp();
        out[t] = s[t + 1];
    }
}
CORRECT_IN(warp_sync_in_each_branch, 1, 32, 32, i ^ 1);

__global__ void tiles(const int *in, int *out) {
    __shared__ int s[THREADS];
    auto tile = cg::tiled_partition<8>(cg::this_thread_block());
    int t = threadIdx.x;
    s[t] = in[t];
    tile.sync();
    if (tile.meta_group_rank() % 2)
        out[t] = cg::reduce(tile, s[t ^ 7], cg::plus<int>());
}
CORRECT_IN(tiles, 1, THREADS, THREADS, i & 8 ? 8 * (i & ~7) + sum_below(8) : 0);

__global__ void tiles_of_two_warps(const int *in, int *out) {
    __shared__ int s[THREADS];
    __shared__ cg::block_tile_memory<THREADS> memory;
    auto tile = cg::tiled_partition<64>(cg::this_thread_block(memory));
    s[threadIdx.x] = in[threadIdx.x];
    tile.sync();
    out[threadIdx.x] = s[threadIdx.x ^ 32];
}
CORRECT_IN(tiles_of_two_warps, 1, THREADS, THREADS, i ^ 32);

__global__ void aggregated_atomic(const int *in, int *out) {
    if (in[threadIdx.x] % 4)
        return;
    auto active = cg::coalesced_threads();
    int first = active.thread_rank() ? 0 : atomicAdd(&flag, active.size());
    out[active.shfl(first, 0) + active.thread_rank()] = 1;
}
CORRECT_IN(aggregated_atomic, 2, THREADS, THREADS / 2, 1);

__global__ void rotate_grid(int *items) {
    cg::grid_group grid = cg::this_grid();
    int i = grid.thread_rank();
    for (int round = 0; round < 3; round++) {
        int next = items[(i + 100) % grid.size()];
        grid.sync();
        items[i] = next;
        grid.sync();
    }
}

CORRECT(grid_syncs_in_a_loop) {
    Buffer<int> items(4 * THREADS, own_index);
    void *arguments[] = {&items.device};
    CUDA(cudaLaunchCooperativeKernel((void *)rotate_grid, 4, THREADS, arguments));
    expect("rotated", items, [](int i) { return (i + 300) % (4 * THREADS); });
}

__global__ void release_and_acquire(const int *in, int *out) {
    cuda::atomic_ref<int, cuda::thread_scope_device> ready(flag);
    if (blockIdx.x == 0) {
        partial[threadIdx.x] = in[threadIdx.x];
        __syncthreads();
        if (threadIdx.x == 0)
            ready.store(1, cuda::memory_order_release);
    } else {
        while (!ready.load(cuda::memory_order_acquire))
            __nanosleep(20);
        out[threadIdx.x] = partial[THREADS - 1 - threadIdx.x];
    }
}
CORRECT_IN(release_and_acquire, 2, THREADS, THREADS, THREADS - 1 - i);

__global__ void lock_among_lanes(const int *in, int *out) {
    cuda::atomic_ref<int, cuda::thread_scope_device> lock(flag);
    while (lock.exchange(1, cuda::memory_order_acquire))
        __nanosleep(20);
    *out += in[threadIdx.x];
    lock.store(0, cuda::memory_order_release);
}
CORRECT_IN(lock_among_lanes, 2, 8, 1, 2 * sum_below(8));

// Two warps meet at one named barrier from different places.
__global__ void producer_and_consumer(const int *in, int *out) {
    __shared__ int s[32];
    int lane = threadIdx.x % 32;
    for (int round = 0; round < in[3]; round++) {
        if (threadIdx.x < 32) {
            s[lane] = in[lane];
            asm volatile("bar.arrive 1, 64; bar.sync 2, 64;" ::: "memory");
        } else {
            asm volatile("bar.sync 1, 64;" ::: "memory");
            out[lane] += s[31 - lane];
            asm volatile("bar.sync 2, 64;" ::: "memory");
        }
    }
}
CORRECT_IN(producer_and_consumer, 1, 64, 32, 3 * (31 - i));
#endif

__device__ int published[100], ready[100];

__global__ void many_flags_after_one_fence(const int *in, int *out) {
    int count = in[100];
    if (blockIdx.x == 0) {
        for (int i = 0; i < count; i++)
            published[i] = i;
        __threadfence();
        for (int i = 0; i < count; i++)
            atomicExch(&ready[i], 1);
    } else {
        while (!atomicAdd(&ready[count - 1], 0))
            continue;
        __threadfence();
        *out = published[count - 1];
    }
}
CORRECT_IN(many_flags_after_one_fence, 2, 1, 1, 99);

__device__ unsigned tickets_taken;
__device__ int parts[8];

__global__ void last_block_resets_the_count(const int *in, int *out) {
    parts[blockIdx.x] = in[blockIdx.x];
    __threadfence();
    if (atomicAdd(&tickets_taken, 1u) != gridDim.x - 1)
        return;
    for (unsigned i = 0; i < gridDim.x; i++)
        *out += parts[i];
    tickets_taken = 0;
}
CORRECT_IN(last_block_resets_the_count, 8, 1, 1, sum_below(8));

struct Point {
    int x, y, z, unused;
};

__global__ void set_points(Point *points) {
    points[threadIdx.x].x = points[threadIdx.x].y = points[threadIdx.x].z = threadIdx.x;
}

__global__ void copy_points(const Point *from, Point *to, int *out) {
    to[threadIdx.x] = from[threadIdx.x];
    out[threadIdx.x] = to[threadIdx.x].z;
}

CORRECT(unset_field_copied) {
    Point *points;
    Buffer<int> out(THREADS);
    CUDA(cudaMalloc(&points, 2 * THREADS * sizeof *points));
    set_points<<<1, THREADS>>>(points);
    copy_points<<<1, THREADS>>>(points, points + THREADS, out);
    expect("out", out, own_index);
}
