// What a block finds in shared memory before it has written any.
#include "check.cuh"

constexpr int THREADS = 64, BLOCKS = 2000, WORDS = 2 * THREADS;

// There are more blocks than run at once, and none may see what an earlier one left.
__global__ void read_then_write(unsigned *found) {
    __shared__ volatile unsigned fixed[THREADS];
    extern __shared__ volatile unsigned dynamic[];
    unsigned *own = found + blockIdx.x * WORDS + threadIdx.x;
    own[0] = fixed[threadIdx.x];
    own[THREADS] = dynamic[threadIdx.x];
    fixed[threadIdx.x] = dynamic[threadIdx.x] = 0;
}

// Cooperative groups have 288 of the bytes that the system reserves.
__global__ void read_reserved(unsigned *found) {
#if __CUDA_ARCH__ >= 800
    unsigned start;
    asm("mov.u32 %0, %%reserved_smem_offset_1;" : "=r"(start));
    volatile unsigned *word = (unsigned *)__cvta_shared_to_generic(start) + threadIdx.x;
    found[blockIdx.x * blockDim.x + threadIdx.x] = *word;
    *word = 1;
#endif
}

int main() {
    constexpr int RESERVED_WORDS = 288 / sizeof(unsigned);
    Buffer<unsigned> own(BLOCKS * WORDS), reserved(BLOCKS * RESERVED_WORDS);
    read_then_write<<<BLOCKS, THREADS, THREADS * sizeof(unsigned)>>>(own);
    expect("a block's own memory", own, [](int) { return 0x7f7f7f7fu; });
    read_reserved<<<BLOCKS, RESERVED_WORDS>>>(reserved);
    expect("reserved memory", reserved, [](int) { return 0u; });
    return finish();
}
