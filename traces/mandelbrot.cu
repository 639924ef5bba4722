// A loop that each lane leaves in its own time, with two shapes of warp.
//
// gpu: h100
#include "sample.cuh"

constexpr int SIDE = 256, LIMIT = 64;

// Explicit fused operations make the host and the device round alike.
__host__ __device__ int escape_time(int column, int row) {
    float cx = (column - 170) / 128.0f, cy = (row - 128) / 128.0f, x = 0, y = 0;
    int steps = 0;
#pragma unroll 1
    for (; steps < LIMIT && fmaf(x, x, fmaf(y, y, -4)) < 0; steps++) {
        float next = fmaf(x, x, fmaf(-y, y, cx));
        y = fmaf(2 * x, y, cy);
        x = next;
    }
    return steps;
}

__global__ void mandelbrot(int *image) {
    int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    image[row * SIDE + column] = escape_time(column, row);
}

int main() {
    std::vector<int> expected(SIDE * SIDE);
    int *image = to_device(expected);
    for (int i = 0; i < SIDE * SIDE; i++)
        expected[i] = escape_time(i % SIDE, i / SIDE);
    mandelbrot<<<dim3(SIDE / 32, SIDE / 4), dim3(32, 4)>>>(image);
    bool correct = matches("warps of 32 x 1", image, expected);
    mandelbrot<<<dim3(SIDE / 8, SIDE / 16), dim3(8, 16)>>>(image);
    correct &= matches("warps of 8 x 4", image, expected);
    return !correct;
}
