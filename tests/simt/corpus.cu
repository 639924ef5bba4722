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
