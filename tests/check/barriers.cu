// Barriers that only some threads reach, and warp collectives with a wrong mask.
#include "cases.cuh"

template <int COUNT, bool MENDED> __global__ void guarded(const int *in, int *out) {
    __shared__ int s[COUNT];
    int t = threadIdx.x;
    if (t < COUNT) {
        s[t] = in[t];
        if (!MENDED)
            __syncthreads(); // barrier: half_a_block, half_a_warp
    }
    if (MENDED)
        __syncthreads();
    out[t] = t < COUNT ? s[COUNT - 1 - t] : in[t];
}

template <int COUNT, bool MENDED> static void reverse_first_half() {
    run_kernel(guarded<COUNT, MENDED>, 1, 2 * COUNT, 2 * COUNT,
               [](int i) { return i < COUNT ? COUNT - 1 - i : i; });
}

MISTAKE(half_a_block) {
    reverse_first_half<THREADS / 2, MENDED>();
}

template <bool MENDED> __global__ void barrier_in_each_branch(const int *in, int *out) {
    __shared__ int low[128], high[128];
    int t = threadIdx.x;
    if (t < 128) {
        low[t] = in[t];
        if (!MENDED) {
            __syncthreads(); // barrier: barrier_in_each_branch
            atomicAdd(&out[t], high[t]);
        }
    } else {
        high[t - 128] = in[t] | 128;
        if (!MENDED) {
            __syncthreads(); // barrier: barrier_in_each_branch
            out[t] = low[t - 128];
        }
    }
    if (MENDED) {
        __syncthreads();
        out[t] = t < 128 ? high[t] : low[t - 128];
    }
}
MISTAKE_IN(barrier_in_each_branch, 1, THREADS, THREADS, i ^ 128);

// The count is not a multiple of the block's size, so some warps go round once more than others.
template <bool MENDED> __global__ void barrier_in_strided_loop(const int *in, int *out) {
    __shared__ int s[THREADS];
    int t = threadIdx.x, count = in[384], sum = 0;
    for (int i = t; MENDED ? i - t < count : i < count; i += THREADS) {
        s[t] = i < count ? in[i] : 0;
        __syncthreads(); // barrier: barrier_in_strided_loop
        sum += s[t ^ 1];
        __syncthreads(); // barrier: barrier_in_strided_loop
    }
    out[t] = sum;
}
MISTAKE_IN(barrier_in_strided_loop, 1, THREADS, THREADS, (i ^ 1) + (i < 128 ? (i ^ 1) + 256 : 0));

template <bool MENDED> __global__ void barrier_inside_the_guard(const int *in, int *out) {
    __shared__ int s[THREADS];
    int t = threadIdx.x;
    s[t] = in[t];
    __syncthreads();
    for (int step = blockDim.x / 2; step; step /= 2) {
        if (t < step) {
            s[t] += s[t + step];
            if (!MENDED)
                __syncthreads(); // barrier: barrier_inside_the_guard
        }
        if (MENDED)
            __syncthreads();
    }
    out[t] = s[0];
}
MISTAKE_IN(barrier_inside_the_guard, 1, THREADS, THREADS, sum_below(THREADS));

#ifndef __HIP__
MISTAKE(half_a_warp) {
    reverse_first_half<16, MENDED>();
}

template <bool MENDED> __global__ void loop_of_own_length(const int *in, int *out) {
    __shared__ int s[64];
    int t = threadIdx.x, rounds = in[t] % 4 + 1;
    for (int round = 0; round < (MENDED ? 4 : rounds); round++) {
        s[t] = min(round + 1, rounds);
        __syncthreads(); // barrier: loop_of_own_length
    }
    out[t] = s[t ^ 1];
}
MISTAKE_IN(loop_of_own_length, 1, 64, 64, (i ^ 1) % 4 + 1);

// A constant mask leaves no trace in the code of a converged warp, so these masks vary by lane.
template <bool MENDED> __global__ void shuffle_outside_mask(const int *in, int *out) {
    int t = threadIdx.x;
    unsigned mask = 0xffffu << (MENDED ? t & 16 : t / 16);
    out[t] = __shfl_xor_sync(mask, in[t], 1); // barrier: shuffle_outside_mask
}
MISTAKE_IN(shuffle_outside_mask, 1, 32, 32, i ^ 1);

template <bool MENDED> __global__ void ballot_outside_mask(const int *in, int *out) {
    int t = threadIdx.x;
    unsigned mask = 0xffu << (MENDED ? t & 24 : t / 8);
    out[t] = __popc(__ballot_sync(mask, in[t] % 2) & mask); // barrier: ballot_outside_mask
}
MISTAKE_IN(ballot_outside_mask, 1, 32, 32, 4);

// The lanes that skip the shuffle do not exit, but wait for the others at a barrier.
template <bool MENDED> __global__ void full_mask_in_a_branch(const int *in, int *out) {
    int t = threadIdx.x, value = in[t];
    if (value < 16)
        value = __shfl_xor_sync(MENDED ? 0xffff : ~0u, value, 1); // barrier: full_mask_in_a_branch
    __syncthreads();
    out[t] = value;
}
MISTAKE_IN(full_mask_in_a_branch, 1, 32, 32, i < 16 ? i ^ 1 : i);

template <bool MENDED> __global__ void full_mask_in_a_loop(const int *in, int *out) {
    int t = threadIdx.x, count = in[40], odd = 0;
    for (int i = t; MENDED ? i - t < count : i < count; i += 32)
        odd += __popc(__ballot_sync(~0u, i < count && in[i] % 2)); // barrier: full_mask_in_a_loop
    __syncthreads();
    if (t == 0)
        *out = odd;
}
MISTAKE_IN(full_mask_in_a_loop, 1, 32, 1, 20);

template <bool MENDED> __global__ void sum_from_inactive_lanes(const int *in, int *out) {
    int t = threadIdx.x, count = in[20], sum = in[t];
    unsigned mask = __ballot_sync(~0u, t < count);
    if (t >= count)
        return;
    for (int step = 16; step; step /= 2) {
        int other = __shfl_down_sync(mask, sum, step); // barrier: sum_from_inactive_lanes
        sum += !MENDED || t + step < count ? other : 0;
    }
    if (t == 0)
        *out = sum; // barrier: sum_from_inactive_lanes
}
MISTAKE_IN(sum_from_inactive_lanes, 1, 32, 1, sum_below(20));

template <bool MENDED> __global__ void broadcast_from_missing_lane(const int *in, int *out) {
    int t = threadIdx.x, last = MENDED ? blockDim.x - 1 : 31;
    out[t] = __shfl_sync(0xffffff, in[t], last); // barrier: broadcast_from_missing_lane
}
MISTAKE_IN(broadcast_from_missing_lane, 1, 24, 24, 23);
#endif

// The threads that skip the barrier store nothing afterwards.
template <bool MENDED> __global__ void barrier_inside_the_step(const int *in, int *out) {
    __shared__ int s[THREADS];
    int t = threadIdx.x;
    s[t] = in[t];
    __syncthreads();
    for (int step = blockDim.x / 2; step; step /= 2) {
        if (t < step) {
            s[t] += s[t + step];
            if (!MENDED)
                __syncthreads(); // barrier: barrier_inside_the_step
        }
        if (MENDED)
            __syncthreads();
    }
    if (t == 0)
        *out = s[0];
}
MISTAKE_IN(barrier_inside_the_step, 1, THREADS, 1, sum_below(THREADS));
