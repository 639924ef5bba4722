// faults KIND does one thing wrong, in thread 37 of block 2, and prints the error that it is given.
#include "portable.cuh"

#include <cassert>
#include <cstdio>
#include <cstring>

__device__ bool chosen() {
    return blockIdx.x == 2 && threadIdx.x == 37;
}

__global__ void harmless(int *data) {
    data[threadIdx.x] = 1;
}

__global__ void load_at(int *data, long long offset) {
    data[threadIdx.x] = *(int *)((char *)data + (chosen() ? offset : 0));
}

__global__ void store_at(int *data, int *target) {
    *(chosen() ? target : data) = 1;
}

__global__ void shared_at(int *data, int index) {
    __shared__ int shared[64];
    shared[threadIdx.x] = data[threadIdx.x];
    __syncthreads();
    data[threadIdx.x] = shared[chosen() ? index : 0];
}

__global__ void insist() {
    assert(!chosen());
}

__global__ void trap() {
    if (chosen())
        __trap();
}

// It counts, so that its state never repeats.
__global__ void spin(volatile int *data) {
    while (data[0] != -1)
        data[1] = data[1] + 1;
}

// Some warps poll, with a pause that grows to a limit, and the others wait for them.
__global__ void await_nobody(volatile int *data, bool at_barriers) {
    for (unsigned pause = 1; (at_barriers || threadIdx.x < 32) && data[0] != -1;) {
        if (at_barriers)
            __syncthreads();
        else
            atomicExch((int *)data + 1, 7);
        __nanosleep(pause = min(2 * pause, 16));
    }
    __syncthreads();
    data[2] = 0;
}

// All but one warp poll for a long time while memory does not change, but that one is counting.
__global__ void await_counter(volatile int *data, unsigned state) {
    __shared__ volatile int done;
    done = 0;
    __syncthreads();
    while (!done) {
        if (threadIdx.x == 32 && (state = state * 5 + 1) % 65536 == 0)
            done = 1;
        __syncthreads();
    }
    data[0] = state;
}

int main(int argc, char **argv) {
    const char *kind = argc > 1 ? argv[1] : "";
    static int on_host;
    int *data;
    cudaMalloc(&data, 256);
    harmless<<<1, 64>>>(data);
    if (!strcmp(kind, "load"))
        load_at<<<3, 64>>>(data, 1ll << 36);
    else if (!strcmp(kind, "misaligned"))
        load_at<<<3, 64>>>(data, 2);
    else if (!strcmp(kind, "overrun"))
        store_at<<<3, 64>>>(data, data + 128);
    else if (!strcmp(kind, "null"))
        store_at<<<3, 64>>>(data, nullptr);
    else if (!strcmp(kind, "host"))
        store_at<<<3, 64>>>(data, &on_host);
    else if (!strcmp(kind, "shared"))
        shared_at<<<3, 64>>>(data, 1 << 20);
    else if (!strcmp(kind, "below-shared"))
        shared_at<<<3, 64>>>(data, -1);
    else if (!strcmp(kind, "assert"))
        insist<<<3, 64>>>();
    else if (!strcmp(kind, "trap"))
        trap<<<3, 64>>>();
    else if (!strcmp(kind, "spin"))
        spin<<<1, 32>>>(data);
    else if (!strcmp(kind, "stuck") || !strcmp(kind, "stuck-at-barriers"))
        await_nobody<<<5000, 1024>>>(data, strcmp(kind, "stuck"));
    else if (!strcmp(kind, "slow"))
        await_counter<<<1, 64>>>(data, 0);
    int first = cudaDeviceSynchronize();
    int later = cudaMemset(data, 0, 4);
    printf("error %d, then %d; the host's variable is %d\n", first, later, on_host);
    return 0;
}
