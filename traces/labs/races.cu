// Races and waits. Each of the four kernels has one mistake.
// Try: mend them one at a time, with stores, __syncthreads(), __syncwarp() and
// asm volatile("cp.async.wait_group 0;" ::: "memory"). Then see what a needless barrier costs.
#include <cstdio>

constexpr int TILE = 8, DEPTH = 64, THREADS = TILE * TILE, BINS = 16, WORDS = TILE * DEPTH;

// Multiplies a matrix of TILE by DEPTH by one of DEPTH by TILE, a pair of tiles at a time.
__global__ void product(const int *a, const int *b, int *out) {
    __shared__ int a_tile[TILE][TILE], b_tile[TILE][TILE];
    int row = threadIdx.x / TILE, column = threadIdx.x % TILE, sum = 0;
#pragma unroll 1
    for (int first = 0; first < DEPTH; first += TILE) {
        a_tile[row][column] = a[row * DEPTH + first + column];
        b_tile[row][column] = b[(first + row) * TILE + column];
        __syncthreads();
        for (int k = 0; k < TILE; k++)
            sum += a_tile[row][k] * b_tile[k][column];
    }
    out[threadIdx.x] = sum;
}

// Each lane swaps a value with its neighbour in the warp.
__global__ void exchange(const int *in, int *out) {
    __shared__ int slots[THREADS];
    slots[threadIdx.x] = in[threadIdx.x];
    out[threadIdx.x] = slots[threadIdx.x ^ 1];
}

// Counts the values by their remainder.
__global__ void histogram(const int *in, int *out) {
    __shared__ int bins[BINS];
    atomicAdd(&bins[in[threadIdx.x] % BINS], 1);
    __syncthreads();
    out[threadIdx.x] = bins[threadIdx.x % BINS];
}

// Brings the values in with cp.async, and reverses them.
__global__ void reverse(const int *in, int *out) {
    __shared__ int staged[THREADS];
    unsigned to = __cvta_generic_to_shared(&staged[threadIdx.x]);
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(to), "l"(&in[threadIdx.x]));
    asm volatile("cp.async.commit_group;" ::: "memory");
    __syncthreads();
    out[threadIdx.x] = staged[THREADS - 1 - threadIdx.x];
}

int product_at(int i) {
    int sum = 0;
    for (int k = 0; k < DEPTH; k++)
        sum += (i / TILE * DEPTH + k) * (k * TILE + i % TILE);
    return sum;
}

void compare(const char *kernel, const int *out, int (*expected)(int)) {
    int got[THREADS], wrong = 0;
    cudaMemcpy(got, out, sizeof got, cudaMemcpyDeviceToHost);
    for (int i = 0; i < THREADS; i++)
        wrong += got[i] != expected(i);
    printf("%s: %s\n", kernel, wrong ? "wrong" : "right");
}

int main() {
    int values[WORDS], *in, *out;
    for (int i = 0; i < WORDS; i++)
        values[i] = i;
    cudaMalloc(&in, sizeof values);
    cudaMalloc(&out, THREADS * sizeof(int));
    cudaMemcpy(in, values, sizeof values, cudaMemcpyHostToDevice);
    product<<<1, THREADS>>>(in, in, out);
    compare("product", out, product_at);
    exchange<<<1, THREADS>>>(in, out);
    compare("exchange", out, [](int i) { return i ^ 1; });
    histogram<<<1, THREADS>>>(in, out);
    compare("histogram", out, [](int) { return THREADS / BINS; });
    reverse<<<1, THREADS>>>(in, out);
    compare("reverse", out, [](int i) { return THREADS - 1 - i; });
    return cudaDeviceSynchronize();
}
