// The workloads of the study in docs/studies.md: "relax MIB" and "waves".
#include <cstdlib>
#include <cstring>

// One step of an iteration that passes over the same array again and again.
__device__ void step(float4 *cells) {
    float4 &cell = cells[blockIdx.x * blockDim.x + threadIdx.x];
    cell = {cell.y + cell.w, cell.x + cell.z, cell.y - cell.w, cell.x - cell.z};
}

__global__ void earlier_step(float4 *cells) {
    step(cells);
}

__global__ void timed_step(float4 *cells) {
    step(cells);
}

// A sum of damped waves, with two special functions in each term.
__global__ void timed_waves(float *heights) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float x = i * 1e-5f, sum = 0;
    for (int k = 1; k <= 32; k++)
        sum += __sinf(k * x) * __expf(-k * x);
    heights[i] = sum;
}

int main(int count, char **words) {
    bool relaxes = count > 2 && !strcmp(words[1], "relax");
    size_t bytes = size_t(relaxes ? atoi(words[2]) : 1) << 20;
    float4 *cells;
    cudaMalloc(&cells, bytes);
    if (relaxes) {
        earlier_step<<<bytes / sizeof(float4) / 512, 512>>>(cells);
        timed_step<<<bytes / sizeof(float4) / 512, 512>>>(cells);
    } else {
        timed_waves<<<bytes / sizeof(float) / 256, 256>>>(&cells->x);
    }
    return cudaDeviceSynchronize();
}
