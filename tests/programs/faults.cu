// faults KIND does one thing wrong, in thread 37 of block 2, and prints the error that it is given.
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
    else if (!strcmp(kind, "null"))
        store_at<<<3, 64>>>(data, nullptr);
    else if (!strcmp(kind, "host"))
        store_at<<<3, 64>>>(data, &on_host);
    else if (!strcmp(kind, "shared"))
        shared_at<<<3, 64>>>(data, 1 << 20);
    else if (!strcmp(kind, "assert"))
        insist<<<3, 64>>>();
    else if (!strcmp(kind, "trap"))
        trap<<<3, 64>>>();
    else if (!strcmp(kind, "spin"))
        spin<<<1, 32>>>(data);
    int first = cudaDeviceSynchronize();
    int later = cudaMemset(data, 0, 4);
    printf("error %d, then %d; the host's variable is %d\n", first, later, on_host);
    return 0;
}
