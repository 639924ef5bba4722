// Prints the cycles for each load of a pointer chase through LDS, and through arrays of each size.
#include "check.cuh"

enum { STEPS = 512, STRIDE = 128 / sizeof(void *) };

typedef __attribute__((address_space(1))) void *InGlobal;
typedef __attribute__((address_space(3))) void *InLds;

template <class Link> __device__ void chase(Link place, float *cycles) {
    i64 start = 0;
    for (int warm = 1; warm >= 0; warm--) { // the first pass fetches the code
        start = __builtin_amdgcn_s_memtime();
#pragma unroll 32
        for (int i = 0; i < STEPS; i++) {
            if constexpr (sizeof(Link) == 4)
                place = *(__attribute__((address_space(3))) Link *)place;
            else
                place = *(__attribute__((address_space(1))) Link *)place;
            asm volatile("" : "+v"(place));
        }
        asm volatile("" ::: "memory");
    }
    *cycles = float(__builtin_amdgcn_s_memtime() - start) / STEPS;
}

__global__ void through_lds(float *cycles) {
    __shared__ unsigned links[64];
    for (int i = 0; i < 64; i++)
        links[i] = unsigned(u64(&links[(i + 1) % 64]));
    __syncthreads();
    chase((InLds)links, cycles);
}

// The whole wave reads the array once, in order, so the chase finds what each cache could keep.
__global__ void through_array(void **links, size_t lines, float *cycles) {
    for (size_t line = threadIdx.x; line < lines; line += LANES)
        asm volatile("" ::"v"(links[line * STRIDE]));
    if (threadIdx.x == 0)
        chase((InGlobal)links, cycles);
}

int main(int argc, char **argv) {
    Buffer<float> cycles(1);
    through_lds<<<1, 1>>>(cycles);
    printf("LDS: %.1f\n", cycles.fetch()[0]);
    for (int i = 1; i < argc; i++) {
        size_t lines = atoi(argv[i]) * size_t(1024) / 128,
               linked = lines < 2 * STEPS ? lines : 2 * STEPS;
        void **links;
        CUDA(hipMalloc(&links, lines * 128));
        Buffer<void *> chain(linked * STRIDE,
                             [&](int at) { return links + (at / STRIDE + 1) % linked * STRIDE; });
        CUDA(hipMemcpy(links, chain.host, linked * 128, hipMemcpyHostToDevice));
        through_array<<<1, LANES>>>(links, lines, cycles);
        printf("%s KiB: %.1f\n", argv[i], cycles.fetch()[0]);
        CUDA(hipFree(links));
    }
}
