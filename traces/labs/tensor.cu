// Tensor cores, and the part of a layer that they do not speed up. The first two launches are two
// ways to multiply, and the others follow either.
// Try: a longer DEPTH; joining the last two kernels.
#include <mma.h>
using namespace nvcuda::wmma;

constexpr int SIDE = 128, DEPTH = 256, SLAB = 32, PITCH = SIDE + 8;

__shared__ __align__(32) half a[SLAB][PITCH], b[SLAB][PITCH];

// Both matrices have DEPTH rows of SIDE values, and come through shared memory a slab at a time.
__device__ void load_slab(const half *inputs, int start) {
    int row = threadIdx.x / 16, column = threadIdx.x % 16 * 8;
    uint4 left = *(const uint4 *)&inputs[(start + row) * SIDE + column];
    uint4 right = *(const uint4 *)&inputs[(DEPTH + start + row) * SIDE + column];
    __syncthreads();
    *(uint4 *)&a[row][column] = left;
    *(uint4 *)&b[row][column] = right;
    __syncthreads();
}

// Each thread has 4 by 8 of the product.
__global__ void product_on_lanes(float *c, const half *inputs) {
    int row = threadIdx.x / 16 * 4, column = threadIdx.x % 16 * 8;
    float sums[4][8] = {};
    for (int start = 0; start < DEPTH; start += SLAB) {
        load_slab(inputs, start);
#pragma unroll 4
        for (int k = 0; k < SLAB; k++) {
            for (int i = 0; i < 32; i++)
                sums[i / 8][i % 8] += float(a[k][row + i / 8]) * float(b[k][column + i % 8]);
        }
    }
    for (int i = 0; i < 8; i++)
        *(float4 *)&c[(row + i / 2) * SIDE + column + i % 2 * 4] =
            *(float4 *)&sums[i / 2][i % 2 * 4];
}

// Each warp has 32 by 32.
__global__ void product_on_tensor_cores(float *c, const half *inputs) {
    int row = threadIdx.x / 128 * 32, column = threadIdx.x / 32 % 4 * 32;
    fragment<matrix_a, 16, 16, 16, half, col_major> left[2];
    fragment<matrix_b, 16, 16, 16, half, row_major> right[2];
    fragment<accumulator, 16, 16, 16, float> sums[4] = {};
    for (int k = 0; k < DEPTH; k += 16) {
        if (k % SLAB == 0)
            load_slab(inputs, k);
        for (int i = 0; i < 2; i++) {
            load_matrix_sync(left[i], &a[k % SLAB][row + 16 * i], PITCH);
            load_matrix_sync(right[i], &b[k % SLAB][column + 16 * i], PITCH);
        }
        for (int i = 0; i < 4; i++)
            mma_sync(sums[i], left[i / 2], right[i % 2], sums[i]);
    }
    for (int i = 0; i < 4; i++)
        store_matrix_sync(&c[(row + i / 2 * 16) * SIDE + column + i % 2 * 16], sums[i], SIDE,
                          mem_row_major);
}

__global__ void activation(float *c) {
    float &x = c[blockIdx.x * blockDim.x + threadIdx.x];
    x = x / 2 * (1 + erff(x * 0.7071f));
}

// A warp for each row.
__global__ void normalise(float4 *c) {
    float4 &x = c[blockIdx.x * blockDim.x + threadIdx.x];
    float sum = x.x * x.x + x.y * x.y + x.z * x.z + x.w * x.w;
    for (int distance = 16; distance; distance /= 2)
        sum += __shfl_xor_sync(~0u, sum, distance);
    float scale = rsqrtf(sum / SIDE + 1e-6f);
    x = {x.x * scale, x.y * scale, x.z * scale, x.w * scale};
}

int main() {
    half *inputs;
    float *c;
    cudaMalloc(&inputs, 2 * SIDE * DEPTH * sizeof(half));
    cudaMemset(inputs, 0, 2 * SIDE * DEPTH * sizeof(half));
    cudaMalloc(&c, SIDE * SIDE * sizeof(float));
    product_on_lanes<<<1, 512>>>(c, inputs);
    product_on_tensor_cores<<<1, 512>>>(c, inputs);
    activation<<<SIDE * SIDE / 256, 256>>>(c);
    normalise<<<SIDE * SIDE / 4 / 256, 256>>>((float4 *)c);
    return cudaDeviceSynchronize();
}
