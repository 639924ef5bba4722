// Atomics on global, shared and generic addresses. No result depends on the order of threads.
#include "check.cuh"

#include <algorithm>
#ifdef __HIP__
// Older headers name intrinsics that LLVM no longer has.
#define atomicInc(p, limit) __builtin_amdgcn_atomic_inc32(p, limit, __ATOMIC_RELAXED, "agent")
#define atomicDec(p, limit) __builtin_amdgcn_atomic_dec32(p, limit, __ATOMIC_RELAXED, "agent")
#else
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#endif

enum { THREADS = 96, CELLS = 5, SPACES = 3 };

// Each thread updates a contended cell, and a cell of its own whose old value it keeps.
enum { CONTENDED = 0, OWN = CELLS, OLD = OWN + THREADS, SIZE = OLD + THREADS };

template <class T, class F> __device__ void update(T *cells, T value, F atomic, bool commutes) {
    if (commutes)
        atomic(&cells[CONTENDED + threadIdx.x % CELLS], value);
    cells[OLD + threadIdx.x] = atomic(&cells[OWN + threadIdx.x], value);
}

template <class T, class F>
__global__ void in_each_space(T *cells, const T *values, F atomic, bool commutes) {
    __shared__ T shared[SIZE];
    T value = values[threadIdx.x];
    cells += blockIdx.x * SIZE;
    if (blockIdx.x == 0)
        return update(cells, value, atomic, commutes);
    for (int i = threadIdx.x; i < SIZE; i += THREADS)
        shared[i] = cells[i];
    __syncthreads();
    if (blockIdx.x == 1) {
        update(shared, value, atomic, commutes);
    } else {
        T *volatile generic = shared;
        update<T>(generic, value, atomic, commutes);
    }
    __syncthreads();
    for (int i = threadIdx.x; i < SIZE; i += THREADS)
        cells[i] = shared[i];
}

// Floating-point values are small integers, so that sums are exact in any order.
template <class T> T sample(int i) {
    if constexpr (std::is_integral_v<T>)
        return T(i % 3 ? scramble(i) : scramble(i) % 4);
    else
        return T(float(scramble(i) % 7 + 1));
}

template <class T, class Device, class Host>
void check_atomic(const char *what, bool commutes, Device device, Host host) {
    Buffer<T> cells(SPACES * SIZE, [](int i) { return sample<T>(i % SIZE); });
    Buffer<T> values(THREADS, [](int i) { return sample<T>(1001 + i); });
    T wanted[SIZE];
    std::copy_n(cells.host, SIZE, wanted);
    for (int i = 0; i < THREADS; i++) {
        if (commutes)
            wanted[i % CELLS] = host(wanted[i % CELLS], values[i]);
        wanted[OLD + i] = wanted[OWN + i];
        wanted[OWN + i] = host(wanted[OWN + i], values[i]);
    }
    in_each_space<<<SPACES, THREADS>>>(cells.device, values.device, device, commutes);
    expect(what, cells, [&](int i) { return wanted[i % SIZE]; });
}

#define ATOMIC(T, commutes, device, host)                                                          \
    check_atomic<T>(                                                                               \
        #T " " #device, commutes, [] __device__(T * p, T v) -> T { return device; },               \
        [](T old, T v) -> T { return host; })

void integers() {
    ATOMIC(int, true, atomicAdd(p, v), unsigned(old) + v);
    ATOMIC(unsigned, true, atomicAdd(p, 1), old + 1);
    ATOMIC(unsigned, true, atomicSub(p, v), old - v);
    ATOMIC(int, true, atomicMin(p, v), std::min(old, v));
    ATOMIC(int, true, atomicMax(p, v), std::max(old, v));
    ATOMIC(unsigned, true, atomicMin(p, v), std::min(old, v));
    ATOMIC(unsigned, true, atomicMax(p, v), std::max(old, v));
    ATOMIC(unsigned, true, atomicAnd(p, v), old &v);
    ATOMIC(unsigned, true, atomicOr(p, v), old | v);
    ATOMIC(unsigned, true, atomicXor(p, v), old ^ v);
    ATOMIC(unsigned, true, atomicInc(p, 2), old >= 2 ? 0 : old + 1);
    ATOMIC(unsigned, true, atomicDec(p, 6), old == 0 || old > 6 ? 6 : old - 1);
#ifndef __HIP__
    ATOMIC(unsigned, true, atomicAdd_block(p, v), old + v);
#endif
    ATOMIC(unsigned, true, atomicAdd_system(p, v), old + v);
    ATOMIC(int, false, atomicExch(p, v), v);
    ATOMIC(int, false, atomicCAS(p, 2, v), old == 2 ? v : old);
#if !defined(__HIP__) && !defined(PASCAL)
    ATOMIC(unsigned short, false, atomicCAS(p, (unsigned short)2, v), old == 2 ? v : old);
#endif
    ATOMIC(u64, true, atomicAdd(p, v), old + v);
#ifndef __HIP__
    ATOMIC(i64, true, atomicMin(p, v), std::min(old, v));
#endif
    ATOMIC(u64, true, atomicMax(p, v), std::max(old, v));
    ATOMIC(u64, true, atomicAnd(p, v), old & v);
    ATOMIC(u64, true, atomicXor(p, v), old ^ v);
    ATOMIC(u64, false, atomicExch(p, v), v);
    ATOMIC(u64, false, atomicCAS(p, 2, v), old == 2 ? v : old);
}

__device__ unsigned atomic_multiply(unsigned *pointer, unsigned factor) {
    unsigned old = *pointer, assumed;
    do {
        assumed = old;
        old = atomicCAS(pointer, assumed, assumed * factor);
    } while (old != assumed);
    return old;
}

void others() {
    ATOMIC(float, true, atomicAdd(p, v), old + v);
    ATOMIC(float, false, atomicExch(p, v), v);
    ATOMIC(double, true, atomicAdd(p, v), old + v);
#ifdef __HIP__
    ATOMIC(float, true, unsafeAtomicAdd(p, v), old + v);
    ATOMIC(double, true, unsafeAtomicAdd(p, v), old + v);
#elif !defined(PASCAL)
    ATOMIC(__half, true, atomicAdd(p, v), float(old) + float(v));
    ATOMIC(__nv_bfloat16, true, atomicAdd(p, v), float(old) + float(v));
#endif
    ATOMIC(unsigned, true, atomic_multiply(p, v | 1), old *(v | 1));
}

__global__ void take_tickets(int *next, int *taken) {
    if (threadIdx.x % 3)
        taken[atomicAdd(next, 1)]++;
}

#ifndef __HIP__
__global__ void add_pair(__half2 *pair) {
    atomicAdd(pair, __floats2half2_rn(1, -2));
}
#endif

int main() {
    integers();
    others();

    Buffer<int> next(1), taken(8 * THREADS / 3 * 2);
    take_tickets<<<8, THREADS>>>(next, taken);
    expect("tickets", taken, [](int) { return 1; });
#ifndef __HIP__
    Buffer<__half> pair(2);
    add_pair<<<8, THREADS>>>((__half2 *)pair.device);
    expect("half2", pair, [](int i) { return 8.0f * THREADS * (i ? -2 : 1); });
#endif
    return finish();
}
