// Every block reads the same table by bulk copies, so only the first wave waits for DRAM.
#include "plain_copy.cuh"

enum { PIECES = 256, BYTES = 1024, SHARED = 200 << 10 };

__global__ void read_table(const char *table) {
    __shared__ Barrier barrier;
    barrier.init(1);
    for (int i = 0; i < PIECES; i++) {
        barrier.arrive_and_expect(BYTES);
        copy_bytes(&dynamic_shared<char>(), table + i * BYTES, BYTES, barrier);
        barrier.wait(i);
    }
}

int main() {
    char *table;
    cudaMalloc(&table, PIECES * BYTES);
    cudaFuncSetAttribute(read_table, cudaFuncAttributeMaxDynamicSharedMemorySize, SHARED);
    read_table<<<40, 1, SHARED>>>(table);
    return cudaDeviceSynchronize();
}
