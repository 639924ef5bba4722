// Device printf, malloc and assert. What the device prints is checked by the test that runs this.
#include "check.cuh"

#include <cassert>

enum { THREADS = 48 };

__global__ void print(int *returned, int minus_seven) {
    if (threadIdx.x % 16 == 1)
        printf("thread %d\n", int(threadIdx.x));
    if (threadIdx.x == 0)
        *returned = printf("[%d|%5u|%#x|%lld|%c|%-6s|%.2f|%g|%%]\n", minus_seven, 42u, 255,
                           -(1ll << 40), 'z', "text", 1.5f, 1e100);
}

__global__ void allocate(int **lists) {
    int count = threadIdx.x + 1;
    int *list = threadIdx.x % 2 ? (int *)malloc(count * sizeof(int)) : new int[count];
    for (int i = 0; i < count; i++)
        list[i] = count + i;
    lists[threadIdx.x] = list;
}

// The heap outlives a kernel.
__global__ void sum_and_free(int **lists, int *sums) {
    int *list = lists[threadIdx.x];
    for (int i = 0; i <= threadIdx.x; i++)
        sums[threadIdx.x] += list[i];
    if (threadIdx.x % 2)
        free(list);
    else
        delete[] list;
}

// The heap has room for one of these at a time.
__global__ void allocate_too_much(void **result) {
    void *first = malloc(600 << 10);
    *result = first ? malloc(600 << 10) : result;
    free(first);
}

__global__ void insist(int limit) {
    assert(threadIdx.x < limit);
}

int main() {
#ifndef __HIP__
    CUDA(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 1 << 20));
#endif
    Buffer<int> returned(1);
    print<<<1, THREADS>>>(returned, -7);
#ifdef __HIP__
    expect("printf returns the number of characters", returned, [](int) { return 54; });
#else
    expect("printf returns the number of arguments", returned, [](int) { return 8; });
#endif

    Buffer<int *> lists(THREADS);
    Buffer<int> sums(THREADS);
    allocate<<<1, THREADS>>>(lists);
    sum_and_free<<<1, THREADS>>>(lists, sums);
    expect("heap", sums, [](int i) { return (i + 1) * (i + 1) + i * (i + 1) / 2; });

#ifndef __HIP__
    Buffer<void *> huge(1, [](int) { return &checks; });
    allocate_too_much<<<1, 1>>>(huge);
    allocate_too_much<<<1, 1>>>(huge);
    expect("a full heap", huge, [](int) { return nullptr; });
#endif

    insist<<<1, THREADS>>>(THREADS);
    EXPECT(cudaDeviceSynchronize() == cudaSuccess);
    return finish();
}
