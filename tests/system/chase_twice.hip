// One thread walks twice over an array that the host has copied in, a line at a time.
#include "check.cuh"

#include <vector>

enum { LINES = 1024, WORDS_IN_LINE = 32 };

__global__ void chase(int *next) {
    int at = threadIdx.x; // or the compiler would use scalar loads
    for (int i = 0; i < LINES; i++)
        at += WORDS_IN_LINE + next[at];
    if (at < 0)
        *next = at;
}

int main() {
    std::vector<int> zeros(LINES * WORDS_IN_LINE);
    int *next;
    CUDA(hipMalloc(&next, zeros.size() * sizeof(int)));
    CUDA(hipMemcpy(next, zeros.data(), zeros.size() * sizeof(int), hipMemcpyHostToDevice));
    for (int launch = 0; launch < 2; launch++)
        chase<<<1, 1>>>(next);
    CUDA(hipDeviceSynchronize());
}
