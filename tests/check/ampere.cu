// cp.async and mbarriers, which Ampere and its successors have.
#include "cases.cuh"

#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cuda/barrier>
#include <cuda/pipeline>
#include <cuda_pipeline.h>

#pragma nv_diag_suppress static_var_with_dynamic_init

namespace cg = cooperative_groups;
typedef cuda::barrier<cuda::thread_scope_block> BlockBarrier;

template <bool MENDED> __global__ void unawaited_copy(const int *in, int *out) {
    __shared__ int s[THREADS];
    int t = threadIdx.x;
    __pipeline_memcpy_async(&s[t], &in[t], 4); // unfinished-copy: unawaited_copy
    __pipeline_commit();
    if (MENDED)
        __pipeline_wait_prior(0);
    __syncthreads();
    out[t] = s[THREADS - 1 - t]; // unfinished-copy: unawaited_copy
}
MISTAKE_IN(unawaited_copy, 1, THREADS, THREADS, THREADS - 1 - i);

template <bool MENDED> __global__ void uncommitted_copy(const int *in, int *out) {
    __shared__ int s[THREADS];
    int t = threadIdx.x;
    __pipeline_memcpy_async(&s[t], &in[t], 4); // unfinished-copy: uncommitted_copy
    if (MENDED)
        __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncthreads();
    out[t] = s[THREADS - 1 - t]; // unfinished-copy: uncommitted_copy
}
MISTAKE_IN(uncommitted_copy, 1, THREADS, THREADS, THREADS - 1 - i);

// Each thread reads only its own copies, so no barrier is needed.
template <int GROUPS_LEFT, bool COMMITS_EMPTY> __global__ void ring(const int *in, int *out) {
    __shared__ int s[2][THREADS];
    int t = threadIdx.x, steps = in[4], sum = 0;
    for (int step = 0; step <= steps; step++) {
        if (step < steps) {
            // unfinished-copy: one_group_short, last_group_unawaited
            __pipeline_memcpy_async(&s[step % 2][t], &in[step + t], 4);
        }
        if (step < steps || COMMITS_EMPTY)
            __pipeline_commit();
        __pipeline_wait_prior(GROUPS_LEFT);
        if (step)
            sum += s[(step - 1) % 2][t]; // unfinished-copy: one_group_short, last_group_unawaited
    }
    out[t] = sum;
}

static int sum_of_four(int i) {
    return 4 * i + sum_below(4);
}

MISTAKE(one_group_short) {
    run_kernel(ring<(MENDED ? 1 : 2), true>, 1, THREADS, THREADS, sum_of_four);
}

MISTAKE(last_group_unawaited) {
    run_kernel(ring<1, MENDED>, 1, THREADS, THREADS, sum_of_four);
}

template <bool MENDED> __global__ void wait_without_barrier(const int *in, int *out) {
    __shared__ int s[THREADS];
    int t = threadIdx.x;
    __pipeline_memcpy_async(&s[t], &in[t], 4); // unfinished-copy: wait_without_barrier
    __pipeline_commit();
    __pipeline_wait_prior(0);
    if (MENDED)
        __syncthreads();
    out[t] = s[t ^ 32]; // unfinished-copy: wait_without_barrier
}
MISTAKE_IN(wait_without_barrier, 1, THREADS, THREADS, i ^ 32);

template <bool MENDED> __global__ void barrier_before_wait(const int *in, int *out) {
    __shared__ int s[THREADS];
    int t = threadIdx.x;
    __pipeline_memcpy_async(&s[t], &in[t], 4); // unfinished-copy: barrier_before_wait
    __pipeline_commit();
    if (!MENDED)
        __syncthreads();
    __pipeline_wait_prior(0);
    if (MENDED)
        __syncthreads();
    out[t] = s[t ^ 32]; // unfinished-copy: barrier_before_wait
}
MISTAKE_IN(barrier_before_wait, 1, THREADS, THREADS, i ^ 32);

template <bool MENDED> __global__ void copy_source_overwritten(const int *in, int *out) {
    __shared__ int s[THREADS];
    int t = threadIdx.x;
    __pipeline_memcpy_async(&s[t], &out[t], 4); // unfinished-copy: copy_source_overwritten
    __pipeline_commit();
    if (MENDED)
        __pipeline_wait_prior(0);
    out[t] = in[t]; // unfinished-copy: copy_source_overwritten
    __pipeline_wait_prior(0);
    __syncthreads();
    out[THREADS + t] = s[t ^ 32];
}
MISTAKE_IN(copy_source_overwritten, 1, THREADS, 2 * THREADS, i < THREADS ? i : 0);

template <bool MENDED> __global__ void unawaited_group_copy(const int *in, int *out) {
    __shared__ int s[THREADS];
    cg::thread_block block = cg::this_thread_block();
    // unfinished-copy: unawaited_group_copy
    cg::memcpy_async(block, s, in, cuda::aligned_size_t<4>(BYTES));
    if (MENDED)
        cg::wait(block);
    else
        block.sync();
    out[threadIdx.x] = s[threadIdx.x ^ 32]; // unfinished-copy: unawaited_group_copy
}
MISTAKE_IN(unawaited_group_copy, 1, THREADS, THREADS, i ^ 32);

// Two warps fill the array, but the barrier opens once one of them has arrived.
template <bool MENDED> __global__ void barrier_count_too_low(const int *in, int *out) {
    __shared__ int s[64];
    __shared__ BlockBarrier filled;
    int t = threadIdx.x;
    if (t == 0)
        init(&filled, MENDED ? 64 : 32);
    __syncthreads();
    if (t < 64)
        s[t] = in[t]; // race: barrier_count_too_low
    if (t < (MENDED ? 64 : 32))
        (void)filled.arrive();
    if (t >= 64) {
        filled.wait_parity(0);
        out[t - 64] = s[t - 64]; // race: barrier_count_too_low
    }
}
MISTAKE_IN(barrier_count_too_low, 1, 128, 64, i);

template <bool MENDED> __global__ void read_between_arrive_and_wait(const int *in, int *out) {
    __shared__ int s[THREADS];
    __shared__ BlockBarrier filled;
    int t = threadIdx.x;
    if (t == 0)
        init(&filled, THREADS);
    __syncthreads();
    s[t] = in[t]; // race: read_between_arrive_and_wait
    auto token = filled.arrive();
    int early = MENDED ? 0 : s[t ^ 32]; // race: read_between_arrive_and_wait
    filled.wait(std::move(token));
    out[t] = MENDED ? s[t ^ 32] : early;
}
MISTAKE_IN(read_between_arrive_and_wait, 1, THREADS, THREADS, i ^ 32);

__global__ void copies_on_a_barrier(const int *in, int *out) {
    alignas(16) __shared__ int s[THREADS];
    __shared__ BlockBarrier barrier;
    cg::thread_block block = cg::this_thread_block();
    if (threadIdx.x == 0)
        init(&barrier, THREADS);
    block.sync();
    for (int step = 0; step < in[4]; step++) {
        cuda::memcpy_async(block, s, in + 4 * step, cuda::aligned_size_t<16>(BYTES), barrier);
        barrier.arrive_and_wait();
        out[threadIdx.x] += s[threadIdx.x ^ 32];
        barrier.arrive_and_wait();
    }
}
CORRECT_IN(copies_on_a_barrier, 1, THREADS, THREADS, 4 * (i ^ 32) + 4 * sum_below(4));

__global__ void block_pipeline(const int *in, int *out) {
    __shared__ int s[2][THREADS];
    __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
    cg::thread_block block = cg::this_thread_block();
    auto pipeline = cuda::make_pipeline(block, &state);
    for (int step = 0, fetched = 0; step < in[5]; step++) {
        for (; fetched < in[5] && fetched < step + 2; fetched++) {
            pipeline.producer_acquire();
            cuda::memcpy_async(block, s[fetched % 2], in + fetched, BYTES, pipeline);
            pipeline.producer_commit();
        }
        pipeline.consumer_wait();
        out[threadIdx.x] += s[step % 2][threadIdx.x ^ 32];
        pipeline.consumer_release();
    }
}
CORRECT_IN(block_pipeline, 1, THREADS, THREADS, 5 * (i ^ 32) + sum_below(5));

__global__ void thread_pipeline(const int *in, int *out) {
    __shared__ int s[2][THREADS];
    auto pipeline = cuda::make_pipeline();
    int t = threadIdx.x;
    for (int step = 0, fetched = 0; step < in[5]; step++) {
        for (; fetched < in[5] && fetched < step + 2; fetched++) {
            pipeline.producer_acquire();
            cuda::memcpy_async(&s[fetched % 2][t], &in[fetched + t], sizeof(int), pipeline);
            pipeline.producer_commit();
        }
        pipeline.consumer_wait();
        out[t] += s[step % 2][t];
        pipeline.consumer_release();
    }
}
CORRECT_IN(thread_pipeline, 1, THREADS, THREADS, 5 * i + sum_below(5));

__global__ void copy_that_fills_with_zeros(const int *in, int *out) {
    __shared__ int4 s[THREADS];
    int t = threadIdx.x;
    __pipeline_memcpy_async(&s[t], &in[4 * t], 16, 12);
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncthreads();
    out[t] = s[t ^ 32].x + s[t ^ 32].w;
}
CORRECT_IN(copy_that_fills_with_zeros, 1, THREADS, THREADS, 4 * (i ^ 32));
