// More bytes than a small GPU's L2 holds, from arrays that a copy has just filled.
#include <vector>

__global__ void triad(float *a, const float *b, const float *c) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    a[i] = b[i] + 3 * c[i];
}

int main() {
    const size_t count = 1 << 19;
    std::vector<float> ones(3 * count, 1);
    float *all;
    cudaMalloc(&all, 3 * count * sizeof(float));
    cudaMemcpy(all, ones.data(), 3 * count * sizeof(float), cudaMemcpyHostToDevice);
    triad<<<count / 256, 256>>>(all, all + count, all + 2 * count);
    return cudaDeviceSynchronize();
}
