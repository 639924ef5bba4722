// One kernel for each shape of control flow, for `lanesim flow`. Every side of a branch has a loop
// or enough work that the compiler will not predicate it, and every kernel has more to do after its
// lanes could have met.
#define KERNEL(name) extern "C" __global__ void name(const int *in, int *out, int n)
#define LANE const int t = blockIdx.x * blockDim.x + threadIdx.x

template <int SALT> __device__ __forceinline__ int work(const int *in, int x) {
#pragma unroll
    for (int i = 0; i < 4; i++)
        x = in[(x * (SALT + i)) & 1023] + SALT * (x >> 3);
    return x;
}

KERNEL(if_then) {
    LANE;
    int x = in[t];
    if (x & 1)
        x = work<3>(in, x);
    out[t] = work<5>(in, x);
}

KERNEL(if_else) {
    LANE;
    int x = in[t];
    if (x & 1)
        x = work<3>(in, x);
    else
        out[t + n] = work<7>(in, x ^ n);
    out[t] = work<5>(in, x);
}

KERNEL(nested) {
    LANE;
    int x = in[t];
    if (x & 1) {
        x = work<3>(in, x);
        if (x & 2) {
            x = work<7>(in, x);
            if (x & 4)
                x = work<11>(in, x);
            x = work<13>(in, x);
        }
        x = work<17>(in, x);
    }
    out[t] = work<5>(in, x);
}

// The inner branch's lanes could meet one short block before the outer's do.
KERNEL(nested_short_tail) {
    LANE;
    int x = in[t];
    if (x & 1) {
        x = work<3>(in, x);
        if (x & 2)
            x = work<7>(in, x);
        x ^= n;
    }
    out[t] = work<5>(in, x);
}

KERNEL(uneven_loop) {
    LANE;
    int x = t;
#pragma unroll 1
    for (int i = in[t]; i > 0; i--)
        x = work<3>(in, x);
    out[t] = work<5>(in, x);
}

KERNEL(uniform_loop) {
    LANE;
    int x = t;
#pragma unroll 1
    for (int i = 0; i < n; i++)
        x = work<3>(in, x);
    out[t] = work<5>(in, x);
}

KERNEL(loop_break) {
    LANE;
    int x = in[t];
#pragma unroll 1
    for (int i = 0; i < n; i++) {
        if (x & 1) {
            x = work<3>(in, x);
            if (x & 2)
                break;
            x = work<7>(in, x);
        }
        x = work<11>(in, x);
    }
    out[t] = work<5>(in, x);
}

KERNEL(loop_continue) {
    LANE;
    int x = in[t];
#pragma unroll 1
    for (int i = 0; i < n; i++) {
        x = work<3>(in, x);
        if (x & 1)
            continue;
        x = work<7>(in, x);
    }
    out[t] = work<5>(in, x);
}

KERNEL(two_level_break) {
    LANE;
    int x = in[t];
#pragma unroll 1
    for (int i = 0; i < n; i++) {
#pragma unroll 1
        for (int j = x & 7; j > 0; j--) {
            x = work<3>(in, x);
            if (x == n)
                goto done;
        }
        x = work<7>(in, x);
    }
done:
    out[t] = work<5>(in, x);
}

KERNEL(early_return) {
    LANE;
    int x = in[t];
    if (x & 1) {
        x = work<3>(in, x);
        if (x & 2) {
            out[t + n] = work<11>(in, x);
            return;
        }
        x = work<7>(in, x);
    }
    out[t] = work<5>(in, x);
}

KERNEL(bounds_check) {
    LANE;
    if (t >= n)
        return;
    out[t] = work<5>(in, t);
}

// Two of three ways share a short tail.
KERNEL(shared_tail) {
    LANE;
    int x = in[t];
    if (x & 1) {
        if (x & 2)
            x = work<3>(in, x);
        else
            out[t + n] = work<7>(in, x ^ n);
        x++;
    }
    out[t] = work<5>(in, x);
}

KERNEL(short_circuit) {
    LANE;
    int x = in[t];
    if ((x & 1 && work<3>(in, x) > n) || work<7>(in, x) < n)
        x = work<11>(in, x);
    out[t] = work<5>(in, x);
}

KERNEL(switch_cases) {
    LANE;
    int x = in[t];
    switch (x & 7) {
    case 0:
        x = work<3>(in, x);
        break;
    case 1:
        x = work<7>(in, x) ^ n;
        [[fallthrough]];
    case 2:
        x = work<11>(in, x) * n;
        break;
    case 3:
        x = work<13>(in, x) >> n;
        break;
    case 4:
        x = work<17>(in, x) | n;
        break;
    case 5:
        x = work<19>(in, x) & n;
        break;
    }
    out[t] = work<5>(in, x);
}

__device__ __noinline__ int helper(const int *in, int x) {
    if (x & 2)
        x = work<3>(in, x);
    return work<7>(in, x);
}

KERNEL(calls) {
    LANE;
    int x = in[t];
    if (x & 1)
        x = helper(in, x);
    out[t] = work<5>(in, x);
}

KERNEL(loop_then_barrier) {
    __shared__ int results[256];
    LANE;
    int x = t;
#pragma unroll 1
    for (int i = in[t]; i > 0; i--)
        x = work<3>(in, x);
    results[threadIdx.x] = x;
    __syncthreads();
    out[t] = results[255 - threadIdx.x];
}

KERNEL(masked_shuffle) {
    LANE;
    int x = in[t];
    if (threadIdx.x % 32 < 16)
        x = __shfl_xor_sync(0xffff, work<3>(in, x), 1);
    out[t] = work<5>(in, x);
}

KERNEL(spin_lock) {
    LANE;
    while (atomicCAS(out, 0, 1) != 0) {
    }
    out[1] = work<3>(in, out[1] + t);
    __threadfence();
    atomicExch(out, 0);
}

// Every way out of the loop passes the inner test, which is therefore the outer one's
// post-dominator. The lanes that skip it come to the barrier first.
KERNEL(break_is_only_exit) {
    LANE;
    int x = in[t];
#pragma unroll 1
    for (int i = 0;; i++) {
        x = work<3>(in, x + t + i);
        if (x & 2) {
            x = work<7>(in, x);
            if (i > 3)
                break;
        }
        x = work<11>(in, x);
    }
    out[t] = work<5>(in, x);
}

// The first loop's post-dominator is only a jump over the second, to the barrier that they share.
KERNEL(jump_after_loop) {
    LANE;
    int x = 0;
    int i = in[t];
    if (i < n) {
        if (n & 8) {
#pragma unroll 1
            do
                x += work<7>(in, i);
            while ((i += 8) < n);
        } else {
#pragma unroll 1
            do
                x ^= work<11>(in, i);
            while ((i += 4) < n);
        }
    }
    out[t] = work<5>(in, x);
}

// All but one of the cases could meet at the increment, but they wait only at the end of the loop.
KERNEL(switch_with_continue) {
    LANE;
    int x = in[t];
#pragma unroll 1
    for (int i = 0; i < n / 8; i++) {
        switch ((x + t) % 7) {
        case 0:
            x = work<3>(in, x);
            break;
        case 1:
            x = work<7>(in, x) ^ n;
            break;
        case 2:
            x = work<11>(in, x) * n;
            continue;
        case 3:
            x = work<13>(in, x) >> 2;
            break;
        case 4:
            x = work<19>(in, x);
            break;
        case 5:
            x = work<23>(in, x);
            break;
        default:
            x = work<17>(in, x) | n;
        }
        x++;
    }
    out[t] = work<5>(in, x);
}

KERNEL(separate_exits) {
    LANE;
    int x = in[t];
    if (x & 1)
        out[t] = work<3>(in, x);
    else
        atomicAdd(&out[t + n], work<7>(in, x ^ n));
}

KERNEL(loop_to_exit) {
    LANE;
    int x = in[t];
#pragma unroll 1
    for (int i = x & 7; i >= 0; i--)
        out[t + i] = x = work<3>(in, x);
}

// The only way out of this loop is a guarded EXIT.
KERNEL(exit_inside_loop) {
    LANE;
    int x = in[t];
#pragma unroll 1
    for (int i = 0;; i++) {
        if (x & 1)
            x = work<3>(in, x);
        out[t] = x = work<7>(in, x);
        if (i >= n / 32)
            asm volatile("exit;");
        x = work<11>(in, x);
    }
}

KERNEL(trap_on_one_side) {
    LANE;
    int x = in[t];
    if (x < 0) {
        out[t + n] = work<3>(in, x);
        __trap();
    }
    out[t] = work<5>(in, x);
}

__device__ __noinline__ int either(const int *in, int x) {
    return x & 1 ? work<3>(in, x) : work<7>(in, x >> 1) + 1;
}

KERNEL(sides_return) {
    LANE;
    out[t] = work<5>(in, either(in, in[t]));
}

__device__ __noinline__ int count_down(const int *in, int n) {
    int x = 0;
#pragma unroll 1
    for (; n > 0; n -= 16)
        x = work<3>(in, x);
    return x;
}

// The function is given a value that all lanes share, and so is its result.
KERNEL(uniform_call) {
    LANE;
    int x = in[t];
    if (x & 1) {
        if (count_down(in, n) & 1)
            x = work<7>(in, x);
        x = work<11>(in, x);
    }
    out[t] = work<5>(in, x);
}

// The count depends on the thread's index as far as the code shows, but the barrier needs them all.
KERNEL(barrier_in_loop) {
    __shared__ int results[256];
    LANE;
    int x = in[t];
#pragma unroll 1
    for (int i = threadIdx.x >> 10; i < 3; i++) {
        results[threadIdx.x] = work<3>(in, x);
        __syncthreads();
        x = results[threadIdx.x ^ 1];
        __syncthreads();
    }
    out[t] = work<5>(in, x);
}

// Runs them on data that splits warps, so that what lanes do can be set beside the analysis.
int main() {
    enum { THREADS = 256, WORDS = 2048 };
    void (*const kernels[])(const int *, int *, int) = {if_then,
                                                        if_else,
                                                        nested,
                                                        nested_short_tail,
                                                        uneven_loop,
                                                        uniform_loop,
                                                        loop_break,
                                                        loop_continue,
                                                        two_level_break,
                                                        early_return,
                                                        shared_tail,
                                                        short_circuit,
                                                        switch_cases,
                                                        calls,
                                                        loop_then_barrier,
                                                        masked_shuffle,
                                                        break_is_only_exit,
                                                        jump_after_loop,
                                                        switch_with_continue,
                                                        separate_exits,
                                                        loop_to_exit,
                                                        exit_inside_loop,
                                                        trap_on_one_side,
                                                        sides_return,
                                                        uniform_call,
                                                        barrier_in_loop};
    int *in, *out;
    cudaMallocManaged(&in, WORDS * sizeof *in);
    cudaMallocManaged(&out, WORDS * sizeof *out);
    unsigned seed = 1;
    for (int i = 0; i < WORDS; i++)
        in[i] = (seed = seed * 1664525 + 1013904223) >> 26;
    // One bit of the count chooses a loop in jump_after_loop.
    for (auto kernel : kernels) {
        for (int n = 32; n <= 72; n += 40)
            kernel<<<1, THREADS>>>(in, out, n);
    }
    return cudaDeviceSynchronize() != cudaSuccess;
}
