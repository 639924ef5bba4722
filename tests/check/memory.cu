// Memory that nothing has written, and memory that is not the kernel's.
#include "cases.cuh"

template <bool MENDED> __global__ void unzeroed_histogram(const int *in, int *out) {
    __shared__ int bins[16];
    int t = threadIdx.x;
    if (MENDED && t < 16)
        bins[t] = 0;
    __syncthreads();
    atomicAdd(&bins[in[t] % 16], 1); // uninitialised: unzeroed_histogram
    __syncthreads();
    if (t < 16)
        out[t] = bins[t]; // uninitialised: unzeroed_histogram
}
MISTAKE_IN(unzeroed_histogram, 1, THREADS, 16, THREADS / 16);

template <bool MENDED> __global__ void unpadded_tail(const int *in, int *out) {
    __shared__ int s[THREADS];
    int t = threadIdx.x, count = in[200];
    if (t < count)
        s[t] = in[t];
    else if (MENDED)
        s[t] = 0;
    for (int step = THREADS / 2; step; step /= 2) {
        __syncthreads();
        if (t < step)
            s[t] += s[t + step]; // uninitialised: unpadded_tail
    }
    if (t == 0)
        *out = s[0];
}
MISTAKE_IN(unpadded_tail, 1, THREADS, 1, sum_below(200));

template <bool MENDED> __global__ void unloaded_halo(const int *in, int *out) {
    __shared__ int s[THREADS + 1];
    int t = threadIdx.x;
    s[t] = in[t];
    if (MENDED && t == 0)
        s[THREADS] = in[THREADS];
    __syncthreads();
    out[t] = s[t] + s[t + 1]; // uninitialised: unloaded_halo
}
MISTAKE_IN(unloaded_halo, 1, THREADS, THREADS, 2 * i + 1);

// The later blocks may find the first one's value there, by luck.
template <bool MENDED> __global__ void set_in_one_block(const int *in, int *out) {
    __shared__ int scales[2];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if ((MENDED ? threadIdx.x : i) < 2)
        scales[i % 2] = in[3];
    __syncthreads();
    out[i] = in[i] * scales[i % 2]; // uninitialised: set_in_one_block
}
MISTAKE_IN(set_in_one_block, 4, THREADS, 4 * THREADS, 3 * i);

// The array is too large, and its indices too irregular, for registers.
template <bool MENDED> __global__ void unzeroed_local(const int *in, int *out) {
    int counts[128];
    int t = threadIdx.x;
    for (int i = 0; i < in[MENDED ? 128 : 64]; i++)
        counts[i] = 0;
    for (int i = 0; i < in[128]; i++)
        counts[in[t + i] % 128]++; // uninitialised: unzeroed_local
    out[t] = counts[in[t] % 128];  // uninitialised: unzeroed_local
}
MISTAKE_IN(unzeroed_local, 1, 128, 128, 1);

__global__ void add_up(int *total) {
    atomicAdd(total, threadIdx.x); // uninitialised: sum_into_fresh_memory
}

__global__ void copy_total(const int *total, int *out) {
    *out = *total; // uninitialised: sum_into_fresh_memory
}

MISTAKE(sum_into_fresh_memory) {
    int *total = new_device(1);
    Buffer<int> out(1);
    if (MENDED)
        CUDA(cudaMemset(total, 0, sizeof(int)));
    add_up<<<1, THREADS>>>(total);
    copy_total<<<1, 1>>>(total, out);
    expect("total", out, [](int) { return sum_below(THREADS); });
}

__global__ void add_one(const int *in, int *out) {
    int t = threadIdx.x;
    // uninitialised: fresh_from_pool, fresh_managed, count_for_bytes, short_memset, reallocated
    int value = in[t];
    out[t] = value + 1;
}

static void expect_zeros_in(const int *items) {
    Buffer<int> out(THREADS);
    add_one<<<1, THREADS>>>(items, out);
    expect("ones", out, [](int) { return 1; });
}

MISTAKE(fresh_from_pool) {
    int *items;
    CUDA(cudaMallocAsync((void **)&items, BYTES, 0));
    if (MENDED)
        CUDA(cudaMemsetAsync(items, 0, BYTES, 0));
    expect_zeros_in(items);
}

MISTAKE(fresh_managed) {
    int *items = new_managed();
    if (MENDED)
        memset(items, 0, BYTES);
    expect_zeros_in(items);
}

MISTAKE(count_for_bytes) {
    int *items = new_device(), zeros[THREADS] = {};
    CUDA(cudaMemcpy(items, zeros, MENDED ? BYTES : THREADS, cudaMemcpyHostToDevice));
    expect_zeros_in(items);
}

MISTAKE(short_memset) {
    int *items = new_device();
    CUDA(cudaMemset(items, 0, MENDED ? BYTES : BYTES - sizeof(int)));
    expect_zeros_in(items);
}

MISTAKE(reallocated) {
    int *items = new_device();
    CUDA(cudaMemset(items, 0, BYTES));
    CUDA(cudaFree(items));
    items = new_device();
    if (MENDED)
        CUDA(cudaMemset(items, 0, BYTES));
    expect_zeros_in(items);
}

__global__ void clear(int *items, int count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        items[i] = 0;
}

__global__ void negate(const int *in, int *out) {
    out[threadIdx.x] = -in[threadIdx.x]; // uninitialised: grid_rounded_down
}

MISTAKE(grid_rounded_down) {
    int *items = new_device();
    Buffer<int> out(THREADS);
    clear<<<(THREADS + (MENDED ? 95 : 0)) / 96, 96>>>(items, THREADS);
    negate<<<1, THREADS>>>(items, out);
    expect("zeros", out, [](int) { return 0; });
}

// Bounds.

template <bool MENDED> __global__ void below_shared(const int *in, int *out) {
    __shared__ int s[THREADS];
    int t = threadIdx.x;
    s[t] = in[t];
    __syncthreads();
    out[t] = MENDED && t == 0 ? -1 : s[t - 1]; // bounds: below_shared
}
MISTAKE_IN(below_shared, 1, THREADS, THREADS, i - 1);

template <bool MENDED> __global__ void past_static_shared(const int *in, int *out) {
    __shared__ int s[100];
    int t = threadIdx.x;
    if (MENDED ? t < 100 : t <= 100)
        s[t] = in[t]; // bounds: past_static_shared
    __syncthreads();
    if (t < 100)
        out[t] = s[99 - t];
}
MISTAKE_IN(past_static_shared, 1, 128, 100, 99 - i);

__global__ void rotate(int *out) {
    extern __shared__ int ring[];
    int t = threadIdx.x;
    ring[t + 1] = t; // bounds: past_dynamic_shared, dynamic_count_for_bytes
    __syncthreads();
    out[t] = ring[blockDim.x - t]; // bounds: past_dynamic_shared, dynamic_count_for_bytes
}

static void rotate_with(int shared_bytes) {
    Buffer<int> out(THREADS);
    rotate<<<1, THREADS, shared_bytes>>>(out);
    expect("reversed", out, [](int i) { return THREADS - 1 - i; });
}

MISTAKE(past_dynamic_shared) {
    rotate_with(BYTES + (MENDED ? sizeof(int) : 0));
}

MISTAKE(dynamic_count_for_bytes) {
    rotate_with((THREADS + 1) * (MENDED ? sizeof(int) : 1));
}

template <bool MENDED> __global__ void unguarded_store(const int *in, int *out) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (!MENDED || i < 500)
        out[i] = in[i]; // bounds: unguarded_store
}
MISTAKE_IN(unguarded_store, 2, THREADS, 500, i);

template <bool MENDED> __global__ void load_past_the_end(const int *in, int *out) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = MENDED && i + 1 == INPUTS ? INPUTS : in[i + 1]; // bounds: load_past_the_end
}
MISTAKE_IN(load_past_the_end, INPUTS / THREADS, THREADS, INPUTS, i + 1);

__global__ void number(int *items) {
    items[threadIdx.x] = threadIdx.x; // bounds: use_after_free, use_after_async_free
}

// An allocator that hands out the same address again would hide this.
MISTAKE(use_after_free) {
    int *stale = new_device();
    CUDA(cudaFree(stale));
    Buffer<int> fresh(THREADS);
    number<<<1, THREADS>>>(MENDED ? fresh.device : stale);
    expect("numbers", fresh, own_index);
}

MISTAKE(use_after_async_free) {
    cudaStream_t owner = new_stream(), user = new_stream();
    int *items;
    CUDA(cudaMallocAsync((void **)&items, BYTES, owner));
    CUDA(cudaStreamWaitEvent(user, recorded_in(owner), 0));
    number<<<1, THREADS, 0, user>>>(items);
    if (MENDED)
        CUDA(cudaStreamWaitEvent(owner, recorded_in(user), 0));
    CUDA(cudaFreeAsync(items, owner));
    EXPECT(cudaDeviceSynchronize() == cudaSuccess);
}
