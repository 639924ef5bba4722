// Latency hiding, and the warp scheduler. The last two launches are run under each scheduler.
// Try: more products for each load; two chains in each thread; one row for each thread, or eight.
constexpr int STEPS = 128, PRODUCTS = 6;

// Each warp follows one chain of dependent steps.
template <int WARPS> __global__ void warps(float *out, float factor) {
    __shared__ float table[32];
    table[threadIdx.x % 32] = 0;
    __syncthreads();
    float x = 0;
#pragma unroll 16
    for (int step = 0; step < STEPS; step++) {
        x = table[__float_as_int(x)];
        for (int i = 0; i < PRODUCTS; i++)
            x *= factor;
    }
    out[threadIdx.x] = x;
}

// Each thread adds up rows of its own, a column at a time. A row fills one line of the L1, so a
// warp comes back again and again to its own 16 KiB. For 32 warps that is twice what the L1 holds.
constexpr int ROWS = 4, COLUMNS = 32;

__global__ void rows(float *out, const float *table) {
    const float *own = table + threadIdx.x * ROWS * COLUMNS;
    float sum = 0;
#pragma unroll 1
    for (int column = 0; column < COLUMNS; column++) {
        for (int row = 0; row < ROWS; row++)
            sum += own[row * COLUMNS + column];
    }
    out[threadIdx.x] = sum;
}

template <int WARPS> void launch(float *out) {
    warps<WARPS><<<1, 32 * WARPS>>>(out, 0.5f);
}

int main() {
    float *out, *table;
    cudaMalloc(&out, 1024 * sizeof(float));
    cudaMalloc(&table, 1024 * ROWS * COLUMNS * sizeof(float));
    launch<1>(out);
    launch<4>(out);
    launch<8>(out);
    launch<16>(out);
    launch<32>(out);
    rows<<<1, 1024>>>(out, table);
    return cudaDeviceSynchronize();
}
