// Four workloads that fill an H100 or an MI300A, for `make bench`. The argument names one; it
// checks its result.
#include "../programs/portable.cuh"

#include <cstdio>
#include <cstring>

constexpr int TILE = 16, THREADS = 256;

template <typename T> static T *managed(size_t count, T value) {
    T *items = nullptr;
    cudaMallocManaged(&items, count * sizeof(T));
    for (size_t i = 0; i < count; i++)
        items[i] = value;
    return items;
}

__global__ void multiply(const float *a, const float *b, float *c, int n) {
    __shared__ float left[TILE][TILE], right[TILE][TILE];
    int x = threadIdx.x, y = threadIdx.y;
    int row = blockIdx.y * TILE + y, column = blockIdx.x * TILE + x;
    float sum = 0;
    for (int start = 0; start < n; start += TILE) {
        left[y][x] = a[row * n + start + x];
        right[y][x] = b[(start + y) * n + column];
        __syncthreads();
        for (int k = 0; k < TILE; k++)
            sum += left[y][k] * right[k][x];
        __syncthreads();
    }
    c[row * n + column] = sum;
}

static bool gemm() {
    const int n = 576;
    float *c = managed(n * n, 0.0f);
    multiply<<<dim3(n / TILE, n / TILE), dim3(TILE, TILE)>>>(managed(n * n, 2.0f),
                                                             managed(n * n, 3.0f), c, n);
    return cudaDeviceSynchronize() == cudaSuccess && c[n * n - 1] == 6 * n;
}

__global__ void sum_neighbours(const float *in, float *out, int n) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    int i = y * n + x;
    if (x > 0 && y > 0 && x < n - 1 && y < n - 1)
        out[i] = in[i] + in[i - 1] + in[i + 1] + in[i - n] + in[i + n];
}

static bool stencil() {
    const int n = 1024, steps = 10;
    float *grids[] = {managed(n * n, 1.0f), managed(n * n, 1.0f)};
    for (int step = 0; step < steps; step++)
        sum_neighbours<<<dim3(n / 32, n / 8), dim3(32, 8)>>>(grids[step % 2], grids[!(step % 2)],
                                                             n);
    return cudaDeviceSynchronize() == cudaSuccess && grids[0][n * n / 2 + n / 2] == 9765625; // 5^10
}

__global__ void add_up(const int *in, int *total) {
    __shared__ int sums[THREADS];
    sums[threadIdx.x] = in[blockIdx.x * THREADS + threadIdx.x];
    for (int half = blockDim.x / 2; half; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half)
            sums[threadIdx.x] += sums[threadIdx.x + half];
    }
    if (threadIdx.x == 0)
        atomicAdd(total, sums[0]);
}

static bool reduction() {
    const int n = 1 << 22;
    int *total = managed(1, 0);
    add_up<<<n / THREADS, THREADS>>>(managed(n, 3), total);
    return cudaDeviceSynchronize() == cudaSuccess && *total == 3 * n;
}

__global__ void expand(const int *starts, const int *edges, int *levels, int level, int *grew) {
    int node = blockIdx.x * THREADS + threadIdx.x;
    if (levels[node] != level)
        return;
    for (int edge = starts[node]; edge < starts[node + 1]; edge++) {
        if (levels[edges[edge]] < 0) {
            levels[edges[edge]] = level + 1;
            *grew = 1;
        }
    }
}

static bool bfs() {
    const int n = 1 << 19, most_edges = 10;
    int *starts = managed(n + 1, 0), *edges = managed(n * most_edges, 0), *levels = managed(n, -1);
    unsigned state = 1;
    auto below = [&](int bound) {
        return int((state = state * 1664525 + 1013904223) >> 8) % bound;
    };
    for (int node = 0; node < n; node++) {
        starts[node + 1] = starts[node] + 2 + below(most_edges - 1);
        for (int edge = starts[node]; edge < starts[node + 1]; edge++)
            edges[edge] = edge == starts[node] ? (node + 1) % n : below(n);
    }
    int *grew = managed(1, 1);
    levels[0] = 0;
    for (int level = 0; *grew; level++) {
        *grew = 0;
        expand<<<n / THREADS, THREADS>>>(starts, edges, levels, level, grew);
        cudaDeviceSynchronize();
    }
    for (int node = 0; node < n; node++) {
        if (levels[node] < 0 || levels[(node + 1) % n] > levels[node] + 1)
            return false;
    }
    return true;
}

// This shows what starting up takes.
static bool nothing() {
    add_up<<<1, THREADS>>>(managed(THREADS, 0), managed(1, 0));
    return cudaDeviceSynchronize() == cudaSuccess;
}

int main(int argc, char **argv) {
    const struct {
        const char *name;
        bool (*run)();
    } workloads[] = {{"gemm", gemm},
                     {"stencil", stencil},
                     {"reduction", reduction},
                     {"bfs", bfs},
                     {"nothing", nothing}};
    for (const auto &workload : workloads) {
        if (argc == 2 && strcmp(argv[1], workload.name) == 0)
            return !workload.run();
    }
    fputs("usage: kernels gemm|stencil|reduction|bfs|nothing\n", stderr);
    return 2;
}
