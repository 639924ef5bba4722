// Every address space, and loads and stores of every width.
#include "check.cuh"

#ifdef __HIP__
#define FLAT(pointer) (const __attribute__((address_space(0))) void *)(pointer)
#define __isShared(pointer) __builtin_amdgcn_is_shared(FLAT(pointer))
#define __isLocal(pointer) __builtin_amdgcn_is_private(FLAT(pointer))
#define __isGlobal(pointer) !(__isShared(pointer) || __isLocal(pointer))
#define __ldcg(pointer) __hip_atomic_load(pointer, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_AGENT)
#define __ldcs __builtin_nontemporal_load
#define __ldcv(pointer) *(volatile const int *)(pointer)
#define __stcs(pointer, value) __builtin_nontemporal_store(value, pointer)
#else
#include <cuda_pipeline.h>
#endif

enum { THREADS = 128, COUNT = 2 * THREADS };

__constant__ int table[64];
__constant__ double weights[4] = {0.5, -1.25, 3, 1e100};
__device__ int primes[8] = {2, 3, 5, 7, 11, 13, 17, 19};
__device__ int *last_primes = primes + 4;
__device__ int written[COUNT];

__device__ int thread() {
    return blockIdx.x * blockDim.x + threadIdx.x;
}

__global__ void transpose(const int *in, int *out) {
    __shared__ int tile[16][17];
    tile[threadIdx.y][threadIdx.x] = in[threadIdx.y * 16 + threadIdx.x];
    __syncthreads();
    out[threadIdx.y * 16 + threadIdx.x] = tile[threadIdx.x][threadIdx.y];
}

__global__ void both_kinds_of_shared(const int *in, int *out, int offset) {
    __shared__ int fixed[THREADS];
    extern __shared__ int dynamic[];
    fixed[threadIdx.x] = in[thread()];
    dynamic[offset + threadIdx.x] = 3 * in[thread()];
    __syncthreads();
    out[thread()] = fixed[threadIdx.x ^ 37] ^ dynamic[offset + (threadIdx.x ^ 64)];
}

// Through global, shared and local memory, at the width of T.
template <class T, class Wide> __global__ void widths(const T *in, Wide *out, int three) {
    __shared__ T shared[THREADS];
    T local[8];
    shared[threadIdx.x] = in[thread()];
    __syncthreads();
    for (int i = 0; i < 8; i++)
        local[(i * three + threadIdx.x) % 8] = shared[threadIdx.x ^ i];
    out[thread()] = local[(5 * three + threadIdx.x) % 8];
}

template <class T> void check_scalars(const char *what) {
    Buffer<T> in(COUNT, [](int i) { return T(scramble(i)); });
    Buffer<i64> out(COUNT);
    widths<<<2, THREADS>>>(in.device, out.device, 3);
    expect(what, out, [&](int i) { return in[i ^ 5]; });
}

template <class T, class Part> void check_vectors(const char *what) {
    const int parts = sizeof(T) / sizeof(Part);
    Buffer<Part> in(COUNT * parts, [](int i) { return Part(scramble(i)); });
    Buffer<Part> out(COUNT * parts);
    widths<<<2, THREADS>>>((const T *)in.device, (T *)out.device, 3);
    expect(what, out, [&](int i) { return in[i ^ 5 * parts]; });
}

__global__ void constants(double *out, int index) {
    out[thread()] = weights[thread() % 4] * (table[thread() % 64] + table[index] + table[3]);
}

__global__ void variables() {
    written[thread()] += primes[thread() % 8] * last_primes[thread() % 4];
}

struct Arguments {
    int8_t small;
    short list[40];
    i64 large;
};

__global__ void by_value(char first, Arguments arguments, i64 *out) {
    out[thread()] = first + arguments.small + arguments.list[thread() % 40] + arguments.large;
}

__device__ __noinline__ int exchange(int *pointer, int value) {
    int old = *pointer;
    *pointer = value;
    return old;
}

// One instruction reaches three spaces at once.
__global__ void generic(int *global, int *out) {
    __shared__ int shared[THREADS];
    int i = thread(), local[2] = {2000 + i, 2000 + i};
    shared[threadIdx.x] = 1000 + i;
    int *volatile pointer = i % 3 == 0   ? global + i
                            : i % 3 == 1 ? shared + threadIdx.x
                                         : local + i % 2;
    int space = __isGlobal(pointer) + 2 * __isShared(pointer) + 4 * __isLocal(pointer);
    int old = exchange(pointer, -i);
    int now = i % 3 == 0 ? global[i] : i % 3 == 1 ? shared[threadIdx.x] : local[i % 2];
    out[i] = 8 * old + space + (now != -i) * 1000000;
}

__global__ void cache_hints(const int *in, int *out) {
    int i = thread();
    __stcs(out + i,
           __ldg(in + i) ^ __ldcg(in + (i ^ 1)) ^ __ldcs(in + (i ^ 2)) ^ __ldcv(in + (i ^ 4)));
    __threadfence();
}

#ifndef __HIP__
// This is cp.async from sm_80, and plain loads and stores before.
template <int WORDS, int ZEROS> __global__ void copy_async(const int *in, int *out) {
    __shared__ __align__(16) int stages[2][32 * WORDS];
    int first = threadIdx.x * WORDS;
    for (int stage = 0; stage < 2; stage++) {
        for (int i = 0; i < WORDS; i++)
            stages[stage][first + i] = -1;
        __pipeline_memcpy_async(&stages[stage][first], in + stage * 32 * WORDS + first, 4 * WORDS,
                                4 * ZEROS);
        __pipeline_commit();
    }
    for (int stage = 0; stage < 2; stage++) {
        __pipeline_wait_prior(1 - stage);
        __syncthreads();
        for (int i = threadIdx.x; i < 32 * WORDS; i += 32)
            out[stage * 32 * WORDS + i] = stages[stage][i];
    }
}

template <int WORDS, int ZEROS> void check_copy_async(const Buffer<int> &in) {
    Buffer<int> out(64 * WORDS);
    copy_async<WORDS, ZEROS><<<1, 32>>>(in, out);
    expect("cp.async", out, [&](int i) { return i % WORDS < WORDS - ZEROS ? in[i] : 0; });
}
#endif

// On Blackwell these are single accesses of 32 bytes, with masks of the words that they move.
__global__ void some_of_eight(const int *in, int *out) {
    const int *from = in + threadIdx.x * 8;
    int *to = out + threadIdx.x * 8, a, b, c, d;
#if __CUDA_ARCH__ >= 1000
    asm volatile("ld.global.v8.b32 {_, %0, _, _, _, %1, %2, %3}, [%4];"
                 : "=r"(a), "=r"(b), "=r"(c), "=r"(d)
                 : "l"(from));
    asm volatile("st.global.v8.b32 [%0], {%1, _, %2, _, _, _, %3, %4};" ::"l"(to), "r"(a), "r"(b),
                 "r"(c), "r"(d)
                 : "memory");
#else
    a = from[1], b = from[5], c = from[6], d = from[7];
    to[0] = a, to[2] = b, to[6] = c, to[7] = d;
#endif
}

int main() {
    Buffer<int> in(COUNT, [](int i) { return int(scramble(i) >> 40); });
    Buffer<int> out(COUNT);
    transpose<<<1, dim3(16, 16)>>>(in, out);
    expect("transpose", out, [&](int i) { return in[i % 16 * 16 + i / 16]; });

    Buffer<int> kept(COUNT, [](int i) { return -i; });
    some_of_eight<<<1, COUNT / 8>>>(in, kept);
    expect("some of eight words", kept, [&](int i) {
        const int sources[] = {1, 0, 5, 0, 0, 0, 6, 7};
        return sources[i % 8] ? in[i / 8 * 8 + sources[i % 8]] : -i;
    });

    const int large = 60 << 10; // more than a kernel may have without asking
    CUDA(cudaFuncSetAttribute(both_kinds_of_shared, cudaFuncAttributeMaxDynamicSharedMemorySize,
                              large));
    for (int bytes : {4 * THREADS, large}) {
        both_kinds_of_shared<<<2, THREADS, bytes>>>(in, out, bytes / 4 - THREADS);
        expect("dynamic shared", out, [&](int i) { return in[i ^ 37] ^ 3 * in[i ^ 64]; });
    }

    check_scalars<int8_t>("int8_t");
    check_scalars<uint8_t>("uint8_t");
    check_scalars<int16_t>("int16_t");
    check_scalars<uint16_t>("uint16_t");
    check_scalars<int>("int");
    check_scalars<i64>("i64");
    check_vectors<uchar4, uint8_t>("uchar4");
    check_vectors<short2, short>("short2");
    check_vectors<int2, int>("int2");
    check_vectors<int4, int>("int4");
    check_vectors<longlong2, i64>("longlong2");

    Buffer<double> products(COUNT);
    const double host_weights[] = {0.5, -1.25, 3, 1e100};
    CUDA(cudaMemcpyToSymbol(table, in.host, sizeof table));
    constants<<<2, THREADS>>>(products, 9);
    expect("constants", products,
           [&](int i) { return host_weights[i % 4] * (in[i % 64] + in[9] + in[3]); });

    const int host_primes[] = {2, 3, 5, 7, 11, 13, 17, 19};
    variables<<<2, THREADS>>>();
    variables<<<2, THREADS>>>();
    CUDA(cudaMemcpyFromSymbol(out.device, written, sizeof written, 0, cudaMemcpyDeviceToDevice));
    expect("variables", out,
           [&](int i) { return 2 * host_primes[i % 8] * host_primes[4 + i % 4]; });

    Arguments arguments = {-5, {}, 1ll << 40};
    for (int i = 0; i < 40; i++)
        arguments.list[i] = -i * i;
    Buffer<i64> sums(COUNT);
    by_value<<<2, THREADS>>>(7, arguments, sums);
    expect("arguments", sums, [&](int i) { return 2 + arguments.list[i % 40] + arguments.large; });

    Buffer<int> global(COUNT, [](int i) { return i; });
    generic<<<2, THREADS>>>(global, out);
    expect("generic", out, [](int i) { return 8 * (i % 3 * 1000 + i) + (1 << i % 3); });

    cache_hints<<<2, THREADS>>>(in, out);
    expect("cache hints", out, [&](int i) { return in[i] ^ in[i ^ 1] ^ in[i ^ 2] ^ in[i ^ 4]; });

#ifndef __HIP__
    check_copy_async<1, 0>(in);
    check_copy_async<2, 0>(in);
    check_copy_async<4, 0>(in);
    check_copy_async<4, 1>(in);
#endif
    return finish();
}
