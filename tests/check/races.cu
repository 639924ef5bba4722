// Races within one launch, in shared and global memory.
#include "cases.cuh"

#ifndef __HIP__
#include <cooperative_groups.h>
#endif

#ifdef PASCAL
#define __nanosleep(time)
#endif

// Between the warps of a block.

template <bool MENDED> __global__ void reversal(const int *in, int *out) {
    __shared__ int s[THREADS];
    int t = threadIdx.x;
    s[t] = in[t]; // race: reversal
    if (MENDED)
        __syncthreads();
    out[t] = s[THREADS - 1 - t]; // race: reversal
}
MISTAKE_IN(reversal, 1, THREADS, THREADS, THREADS - 1 - i);

constexpr int TILE = 16, DEPTH = 64;

template <bool FIRST, bool SECOND> __global__ void product(const int *in, int *out, int depth) {
    __shared__ int a[TILE][TILE], b[TILE][TILE];
    int x = threadIdx.x, y = threadIdx.y, sum = 0;
    for (int k = 0; k < depth; k += TILE) {
        a[y][x] = in[y * depth + k + x];  // race: no_first_barrier, no_second_barrier
        b[y][x] = in[(k + y) * TILE + x]; // race: no_first_barrier, no_second_barrier
        if (FIRST)
            __syncthreads();
        for (int i = 0; i < TILE; i++)
            sum += a[y][i] * b[i][x]; // race: no_first_barrier, no_second_barrier
        if (SECOND)
            __syncthreads();
    }
    out[y * TILE + x] = sum;
}

// With constant inputs the racing stores change nothing, which is how these mistakes pass tests.
template <bool FIRST, bool SECOND> static void multiply_ones() {
    Buffer<int> in(TILE * DEPTH, [](int) { return 1; }), out(TILE * TILE);
    product<FIRST, SECOND><<<1, dim3(TILE, TILE)>>>(in, out, DEPTH);
    expect("product", out, [](int) { return DEPTH; });
}

MISTAKE(no_first_barrier) {
    multiply_ones<MENDED, true>();
}

MISTAKE(no_second_barrier) {
    multiply_ones<true, MENDED>();
}

template <bool MENDED> __global__ void tree_sum(const int *in, int *out) {
    __shared__ int s[THREADS];
    int t = threadIdx.x;
    s[t] = in[t];
    __syncthreads();
    for (int step = blockDim.x / 2; step; step /= 2) {
        if (t < step)
            s[t] += s[t + step]; // race: tree_sum
        if (MENDED)
            __syncthreads();
    }
    if (t == 0)
        *out = s[0];
}
MISTAKE_IN(tree_sum, 1, THREADS, 1, sum_below(THREADS));

template <bool MENDED> __global__ void scan_in_place(const int *in, int *out) {
    __shared__ int s[THREADS];
    int t = threadIdx.x;
    s[t] = in[t];
    for (int step = 1; step < blockDim.x; step *= 2) {
        __syncthreads();
        int before = t >= step ? s[t - step] : 0; // race: scan_in_place
        if (MENDED)
            __syncthreads();
        s[t] += before; // race: scan_in_place
    }
    out[t] = s[t];
}
MISTAKE_IN(scan_in_place, 1, THREADS, THREADS, sum_below(i + 1));

template <bool MENDED> __global__ void plain_histogram(const int *in, int *out) {
    __shared__ int bins[LANES];
    int t = threadIdx.x;
    if (t < LANES)
        bins[t] = 0;
    __syncthreads();
    if (MENDED)
        atomicAdd(&bins[in[t] % LANES], 1);
    else
        bins[in[t] % LANES]++; // race: plain_histogram
    __syncthreads();
    if (t < LANES)
        out[t] = bins[t];
}
MISTAKE_IN(plain_histogram, 1, THREADS, LANES, THREADS / LANES);

template <bool MENDED> __global__ void late_zeroing(const int *in, int *out) {
    __shared__ int total;
    if (threadIdx.x == 0)
        total = 0; // race: late_zeroing
    if (MENDED)
        __syncthreads();
    atomicAdd(&total, in[threadIdx.x]); // race: late_zeroing
    __syncthreads();
    out[threadIdx.x] = total;
}
MISTAKE_IN(late_zeroing, 1, THREADS, THREADS, sum_below(THREADS));

template <bool MENDED> __global__ void early_total(const int *in, int *out) {
    __shared__ int total;
    if (threadIdx.x == 0)
        total = 0;
    __syncthreads();
    atomicAdd(&total, in[threadIdx.x]); // race: early_total
    if (MENDED)
        __syncthreads();
    if (threadIdx.x == 0)
        *out = total; // race: early_total
}
MISTAKE_IN(early_total, 1, THREADS, 1, sum_below(THREADS));

template <bool MENDED> __global__ void fence_for_barrier(const int *in, int *out) {
    __shared__ int s[THREADS];
    int t = threadIdx.x;
    s[t] = in[t]; // race: fence_for_barrier
    if (MENDED)
        __syncthreads();
    else
        __threadfence_block();
    out[t] = s[t ^ LANES]; // race: fence_for_barrier
}
MISTAKE_IN(fence_for_barrier, 1, THREADS, THREADS, i ^ LANES);

__device__ int staging[INPUTS];

template <bool MENDED> __global__ void global_exchange(const int *in, int *out) {
    int t = threadIdx.x;
    staging[t] = in[t]; // race: global_exchange
    if (MENDED)
        __syncthreads();
    out[t] = staging[THREADS - 1 - t]; // race: global_exchange
}
MISTAKE_IN(global_exchange, 1, THREADS, THREADS, THREADS - 1 - i);

// Four warps own a byte each of every word. Only the twin leaves the other three alone.
template <bool MENDED> __global__ void bytes_of_a_word(const int *in, int *out) {
    __shared__ unsigned words[64];
    int t = threadIdx.x, word = t % 64, byte = t / 64;
    if (t < 64)
        words[t] = 0;
    __syncthreads();
    if (MENDED)
        ((unsigned char *)&words[word])[byte] = in[byte];
    else
        words[word] |= in[byte] << 8 * byte; // race: bytes_of_a_word
    __syncthreads();
    out[t] = words[word];
}
MISTAKE_IN(bytes_of_a_word, 1, THREADS, THREADS, 0x03020100);

// Between blocks.

template <bool MENDED> __global__ void halves_of_a_word(const int *in, int *out) {
    int t = threadIdx.x, half = blockIdx.x;
    if (MENDED)
        ((short *)&out[t])[half] = in[half + 1];
    else
        out[t] |= in[half + 1] << 16 * half; // race: halves_of_a_word
}
MISTAKE_IN(halves_of_a_word, 2, THREADS, THREADS, 0x20001);

template <bool MENDED> __global__ void plain_total(const int *in, int *out) {
    if (threadIdx.x == 0 && MENDED)
        atomicAdd(out, in[blockIdx.x]);
    else if (threadIdx.x == 0)
        *out += in[blockIdx.x]; // race: plain_total
}
MISTAKE_IN(plain_total, 8, THREADS, 1, sum_below(8));

template <bool MENDED> __global__ void no_block_offset(const int *in, int *out) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[MENDED ? i : threadIdx.x] = in[i]; // race: no_block_offset
}
MISTAKE_IN(no_block_offset, 2, THREADS, 2 * THREADS, i);

template <bool MENDED> __global__ void plain_maximum(const int *in, int *out) {
    int value = in[blockIdx.x];
    if (threadIdx.x == 0 && MENDED)
        atomicMax(out, value);
    else if (threadIdx.x == 0 && value > *out) // race: plain_maximum
        *out = value;                          // race: plain_maximum
}
MISTAKE_IN(plain_maximum, 8, THREADS, 1, 7);

template <bool MENDED> __global__ void zeroed_by_first_block(const int *in, int *out) {
    if (!MENDED && blockIdx.x == 0 && threadIdx.x == 0)
        *out = 0; // race: zeroed_by_first_block
    __syncthreads();
    atomicAdd(out, in[threadIdx.x]); // race: zeroed_by_first_block
}
MISTAKE_IN(zeroed_by_first_block, 4, THREADS, 1, 4 * sum_below(THREADS));

// Each block's barrier hides the race from all but the threads at its edges.
template <bool MENDED> __global__ void shift(int *from, int *to) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    int next = from[i + 1]; // race: stencil_in_place
    __syncthreads();
    (MENDED ? to : from)[i] = next; // race: stencil_in_place
}

MISTAKE(stencil_in_place) {
    Buffer<int> from(2 * THREADS + 1, own_index), to(2 * THREADS);
    shift<MENDED><<<2, THREADS>>>(from, to);
    expect("shifted", to, [](int i) { return i + 1; });
}

__device__ int flag, message;

enum Fence { NO_FENCE, BLOCK_FENCE, DEVICE_FENCE };

template <Fence FENCE> __device__ void fence() {
    if (FENCE == DEVICE_FENCE)
        __threadfence();
    else if (FENCE == BLOCK_FENCE)
        __threadfence_block();
    else
        asm volatile("" ::: "memory");
}

template <Fence SENDER, Fence RECEIVER> __global__ void pass_message(const int *in, int *out) {
    if (blockIdx.x == 0) {
        message = in[42]; // race: no_fence, block_fence, no_acquire
        fence<SENDER>();
        atomicExch(&flag, 1);
    } else {
        while (atomicAdd(&flag, 0) == 0)
            __nanosleep(20);
        fence<RECEIVER>();
        *out = message; // race: no_fence, block_fence, no_acquire
    }
}

template <bool MENDED, Fence SENDER, Fence RECEIVER> static void send() {
    constexpr Fence FIRST = MENDED ? DEVICE_FENCE : SENDER;
    constexpr Fence SECOND = MENDED ? DEVICE_FENCE : RECEIVER;
    run_kernel(pass_message<FIRST, SECOND>, 2, 1, 1, [](int) { return 42; });
}

MISTAKE(no_fence) {
    send<MENDED, NO_FENCE, NO_FENCE>();
}

MISTAKE(block_fence) {
    send<MENDED, BLOCK_FENCE, BLOCK_FENCE>();
}

MISTAKE(no_acquire) {
    send<MENDED, DEVICE_FENCE, NO_FENCE>();
}

template <bool MENDED> __global__ void lock_without_fence(const int *in, int *out) {
    while (atomicCAS(&flag, 0, 1) != 0)
        __nanosleep(20);
    fence<MENDED ? DEVICE_FENCE : NO_FENCE>();
    *out += in[blockIdx.x]; // race: lock_without_fence
    fence<MENDED ? DEVICE_FENCE : NO_FENCE>();
    atomicExch(&flag, 0);
}
MISTAKE_IN(lock_without_fence, 4, 1, 1, sum_below(4));

template <bool MENDED> __global__ void last_block_unfenced(const int *in, int *out) {
    staging[blockIdx.x] = in[blockIdx.x]; // race: last_block_unfenced
    fence<MENDED ? DEVICE_FENCE : NO_FENCE>();
    if (atomicAdd(&flag, 1) != gridDim.x - 1)
        return;
    fence<MENDED ? DEVICE_FENCE : NO_FENCE>();
    for (int block = 0; block < gridDim.x; block++)
        *out += staging[block]; // race: last_block_unfenced
}
MISTAKE_IN(last_block_unfenced, 8, 1, 1, sum_below(8));

// Threads of one warp, which before Volta and on AMD are in lockstep.

__device__ inline void sync_lanes() {
#ifndef __HIP__
    __syncwarp();
#endif
}

template <bool SYNCED> __global__ void warp_sum(const int *in, int *out) {
    __shared__ volatile int s[2 * LANES];
    int t = threadIdx.x, sum = in[t];
    s[t] = sum; // race: warp_synchronous_sum
    s[t + LANES] = 0;
    __syncthreads();
    for (int step = LANES / 2; step; step /= 2) {
        sum += s[t + step]; // race: warp_synchronous_sum
        if (SYNCED)
            sync_lanes();
        s[t] = sum; // race: warp_synchronous_sum
        if (SYNCED)
            sync_lanes();
    }
    if (t == 0)
        *out = sum;
}

#if defined(__HIP__) || defined(PASCAL)
CORRECT(sum_in_lockstep) {
    run_kernel(warp_sum<false>, 1, LANES, 1, [](int) { return sum_below(LANES); });
}
#else
MISTAKE(warp_synchronous_sum) {
    run_kernel(warp_sum<MENDED>, 1, LANES, 1, [](int) { return sum_below(LANES); });
}

template <bool MENDED> __global__ void lanes_exchange(const int *in, int *out) {
    __shared__ int s[32];
    int t = threadIdx.x;
    s[t] = in[t]; // race: lanes_exchange
    if (MENDED)
        __syncwarp();
    out[t] = s[t ^ 1]; // race: lanes_exchange
}
MISTAKE_IN(lanes_exchange, 1, 32, 32, i ^ 1);

template <bool MENDED> __global__ void leader_broadcast(const int *in, int *out) {
    __shared__ int total;
    if (threadIdx.x == 0) {
        int sum = 0;
        for (int i = 0; i < in[10]; i++)
            sum += in[i];
        total = sum; // race: leader_broadcast
    }
    if (MENDED)
        __syncwarp();
    out[threadIdx.x] = total; // race: leader_broadcast
}
MISTAKE_IN(leader_broadcast, 1, 32, 32, sum_below(10));

template <bool MENDED> __global__ void half_warp_sync(const int *in, int *out) {
    __shared__ int s[32];
    int t = threadIdx.x;
    s[t] = in[t]; // race: half_warp_sync
    __syncwarp(MENDED ? ~0u : 0xffffu << (t & 16));
    out[t] = s[t ^ 16]; // race: half_warp_sync
}
MISTAKE_IN(half_warp_sync, 1, 32, 32, i ^ 16);

// What only NVIDIA has.

template <bool MENDED> __global__ void warp_sync_for_barrier(const int *in, int *out) {
    __shared__ int s[THREADS];
    int t = threadIdx.x;
    s[t] = in[t]; // race: warp_sync_for_barrier
    if (MENDED)
        __syncthreads();
    else
        __syncwarp();
    out[t] = s[(t + 1) % THREADS]; // race: warp_sync_for_barrier
}
MISTAKE_IN(warp_sync_for_barrier, 1, THREADS, THREADS, (i + 1) % THREADS);

template <bool MENDED> __global__ void block_scope_atomic(const int *in, int *out) {
    if (MENDED)
        atomicAdd(out, in[threadIdx.x]);
    else
        atomicAdd_block(out, in[threadIdx.x]); // race: block_scope_atomic
}
MISTAKE_IN(block_scope_atomic, 4, THREADS, 1, 4 * sum_below(THREADS));

template <bool MENDED> __global__ void wrong_named_barrier(const int *in, int *out) {
    __shared__ int s[128];
    int t = threadIdx.x;
    s[t] = in[t]; // race: wrong_named_barrier
    asm volatile("bar.sync %0, 64;" ::"r"(1 + (MENDED ? t / 32 % 2 : t / 64)) : "memory");
    out[t] = s[t ^ 64]; // race: wrong_named_barrier
}
MISTAKE_IN(wrong_named_barrier, 1, 128, 128, i ^ 64);

template <bool MENDED> __global__ void arrival_before_store(const int *in, int *out) {
    __shared__ int s[32];
    int t = threadIdx.x;
    if (t < 32) {
        if (!MENDED)
            asm volatile("bar.arrive 1, 64;" ::: "memory");
        s[t] = in[t]; // race: arrival_before_store
        if (MENDED)
            asm volatile("bar.arrive 1, 64;" ::: "memory");
    } else {
        asm volatile("bar.sync 1, 64;" ::: "memory");
        out[t - 32] = s[t - 32]; // race: arrival_before_store
    }
}
MISTAKE_IN(arrival_before_store, 1, 64, 32, i);

template <bool MENDED> __global__ void reverse_grid(int *out) {
    auto grid = cooperative_groups::this_grid();
    int i = grid.thread_rank();
    staging[i] = i; // race: block_sync_for_grid_sync
    if (MENDED)
        grid.sync();
    else
        __syncthreads();
    out[i] = staging[grid.size() - 1 - i]; // race: block_sync_for_grid_sync
}

MISTAKE(block_sync_for_grid_sync) {
    Buffer<int> out(4 * THREADS);
    void *arguments[] = {&out.device};
    CUDA(cudaLaunchCooperativeKernel((void *)reverse_grid<MENDED>, 4, THREADS, arguments));
    expect("reversed", out, [](int i) { return 4 * THREADS - 1 - i; });
}
#endif

// In lockstep every lane stores the same sum.
template <bool MENDED> __global__ void count_in_one_warp(const int *, int *out) {
    if (MENDED)
        atomicAdd(out, 1);
    else
        *out += 1; // race: count_in_one_warp
}
MISTAKE_IN(count_in_one_warp, 1, 32, 1, 32);
