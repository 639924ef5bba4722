// Three ways to transpose a matrix: coalescing, and then bank conflicts.
//
// gpu: h100
#include "sample.cuh"

constexpr int SIDE = 1024, TILE = 32, ROWS = 8;

// Each lane of a store goes to another row.
__global__ void transpose_naive(float *out, const float *in) {
    int x = blockIdx.x * TILE + threadIdx.x, y = blockIdx.y * TILE + threadIdx.y;
    for (int row = 0; row < TILE; row += ROWS)
        out[x * SIDE + y + row] = in[(y + row) * SIDE + x];
}

// Global memory is read and written along rows, and the tile is read down its columns.
template <int PITCH> __device__ void through_tile(float *out, const float *in) {
    __shared__ float tile[TILE][PITCH];
    int x = threadIdx.x, y = threadIdx.y;
    in += blockIdx.y * TILE * SIDE + blockIdx.x * TILE;
    out += blockIdx.x * TILE * SIDE + blockIdx.y * TILE;
    for (int row = 0; row < TILE; row += ROWS)
        tile[y + row][x] = in[(y + row) * SIDE + x];
    __syncthreads();
    for (int row = 0; row < TILE; row += ROWS)
        out[(y + row) * SIDE + x] = tile[x][y + row];
}

// A column lies in one bank.
__global__ void transpose_tiled(float *out, const float *in) {
    through_tile<TILE>(out, in);
}

// One more word in each row spreads a column over all the banks.
__global__ void transpose_padded(float *out, const float *in) {
    through_tile<TILE + 1>(out, in);
}

int main() {
    std::vector<float> matrix(SIDE * SIDE), expected(SIDE * SIDE);
    for (int i = 0; i < SIDE * SIDE; i++)
        matrix[i] = expected[i % SIDE * SIDE + i / SIDE] = i;
    float *in = to_device(matrix), *out = to_device(matrix);
    dim3 grid(SIDE / TILE, SIDE / TILE), block(TILE, ROWS);
    transpose_naive<<<grid, block>>>(out, in);
    bool correct = matches("naive", out, expected);
    transpose_tiled<<<grid, block>>>(out, in);
    correct &= matches("tiled", out, expected);
    transpose_padded<<<grid, block>>>(out, in);
    correct &= matches("padded", out, expected);
    return !correct;
}
