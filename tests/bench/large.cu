// Kernels of over 20 million warp instructions each, on which `make bench` holds sampling against
// full detail. The first argument names one, and with none they are listed. A second gives it
// another number of blocks.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

constexpr int THREADS = 256, TILE = 16, WIDTH = 4096, RANDOMS = 1 << 20;
constexpr size_t BUFFER_BYTES = size_t(1) << 30;

// `random` has RANDOMS numbers below that. The other buffers begin as zeros.
#define KERNEL(name)                                                                               \
    __global__ void name(const float *__restrict__ in, float *__restrict__ out,                    \
                         const int *__restrict__ random, int n)

__device__ static int thread() {
    return blockIdx.x * blockDim.x + threadIdx.x;
}

__device__ static float warp_sum(float value) {
    for (int distance = 16; distance; distance /= 2)
        value += __shfl_xor_sync(~0U, value, distance);
    return value;
}

__device__ static unsigned next_random(unsigned state) {
    state ^= state << 13;
    state ^= state >> 17;
    return state ^ state << 5;
}

KERNEL(scale) {
    out[thread()] = 3 * in[thread()];
}

KERNEL(strided_triad) {
    for (int i = thread(); i < n; i += gridDim.x * THREADS)
        out[i] = in[i] + 3 * in[n + i];
}

KERNEL(gelu) {
    float x = in[thread()];
    out[thread()] = x / 2 * (1 + erff(x * 0.7071F));
}

KERNEL(five_points) {
    int i = thread(), x = i % WIDTH;
    if (i >= WIDTH && x > 0 && x < WIDTH - 1)
        out[i] = in[i] + in[i - 1] + in[i + 1] + in[i - WIDTH] + in[i + WIDTH];
}

KERNEL(seven_points) {
    const int plane = gridDim.x * THREADS;
    for (int z = 1, i = plane + thread(); z < n; z++, i += plane)
        out[i] = in[i] + in[i - 1] + in[i + 1] + in[i - 512] + in[i + 512] + in[i - plane] +
                 in[i + plane];
}

KERNEL(blur) {
    float sum = 0;
    for (int y = 0; y < 7; y++) {
        for (int x = 0; x < 7; x++)
            sum += in[thread() + y * WIDTH + x] * float(1 + x * y);
    }
    out[thread()] = sum;
}

KERNEL(filter) {
    __shared__ float samples[2 * THREADS];
    samples[threadIdx.x] = in[thread()];
    samples[THREADS + threadIdx.x] = in[THREADS + thread()];
    __syncthreads();
    float sum = 0;
    for (int tap = 0; tap < n; tap++)
        sum += samples[threadIdx.x + tap] * samples[tap];
    out[thread()] = sum;
}

KERNEL(plain_gemm) {
    int row = thread() / n, column = thread() % n;
    float sum = 0;
    for (int k = 0; k < n; k++)
        sum += in[row * n + k] * in[(n + k) * n + column];
    out[thread()] = sum;
}

KERNEL(tiled_gemm) {
    __shared__ float left[TILE][TILE], right[TILE][TILE];
    int x = threadIdx.x % TILE, y = threadIdx.x / TILE;
    int row = blockIdx.x / (n / TILE) * TILE + y, column = blockIdx.x % (n / TILE) * TILE + x;
    float sum = 0;
    for (int start = 0; start < n; start += TILE) {
        left[y][x] = in[row * n + start + x];
        right[y][x] = in[(n + start + y) * n + column];
        __syncthreads();
        for (int k = 0; k < TILE; k++)
            sum += left[y][k] * right[k][x];
        __syncthreads();
    }
    out[row * n + column] = sum;
}

KERNEL(blocked_gemm) {
    __shared__ float left[TILE][64], right[TILE][64];
    int x = threadIdx.x % TILE * 4, y = threadIdx.x / TILE * 4;
    int top = blockIdx.x / (n / 64) * 64, side = blockIdx.x % (n / 64) * 64;
    float sums[4][4] = {};
    for (int start = 0; start < n; start += TILE) {
        for (int i = threadIdx.x; i < TILE * 64; i += THREADS) {
            left[i / 64][i % 64] = in[(start + i / 64) * n + top + i % 64];
            right[i / 64][i % 64] = in[(n + start + i / 64) * n + side + i % 64];
        }
        __syncthreads();
        for (int k = 0; k < TILE; k++) {
            for (int i = 0; i < 16; i++)
                sums[i / 4][i % 4] += left[k][y + i / 4] * right[k][x + i % 4];
        }
        __syncthreads();
    }
    for (int i = 0; i < 16; i++)
        out[(top + y + i / 4) * n + side + x + i % 4] = sums[i / 4][i % 4];
}

KERNEL(matrix_by_vector) {
    float sum = 0;
    for (int k = threadIdx.x % 32; k < n; k += 32)
        sum += in[size_t(thread() / 32) * n + k] * out[k];
    sum = warp_sum(sum);
    if (threadIdx.x % 32 == 0)
        out[n + thread() / 32] = sum;
}

KERNEL(transpose) {
    __shared__ float tile[32][33];
    int x = threadIdx.x % 32, top = blockIdx.x / (n / 32) * 32, side = blockIdx.x % (n / 32) * 32;
    for (int y = threadIdx.x / 32; y < 32; y += THREADS / 32)
        tile[y][x] = in[(top + y) * n + side + x];
    __syncthreads();
    for (int y = threadIdx.x / 32; y < 32; y += THREADS / 32)
        out[(side + y) * n + top + x] = tile[x][y];
}

KERNEL(tree_sum) {
    __shared__ float sums[THREADS];
    sums[threadIdx.x] = in[thread()];
    for (int half = blockDim.x / 2; half; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half)
            sums[threadIdx.x] += sums[threadIdx.x + half];
    }
    if (threadIdx.x == 0)
        out[blockIdx.x] = sums[0];
}

KERNEL(dot) {
    float sum = warp_sum(in[thread()] * in[n + thread()]);
    if (threadIdx.x % 32 == 0)
        atomicAdd(&out[blockIdx.x], sum);
}

KERNEL(scan) {
    __shared__ float sums[THREADS];
    sums[threadIdx.x] = in[thread()];
    for (int distance = 1; distance < THREADS; distance *= 2) {
        __syncthreads();
        float earlier = threadIdx.x >= distance ? sums[threadIdx.x - distance] : 0;
        __syncthreads();
        sums[threadIdx.x] += earlier;
    }
    out[thread()] = sums[threadIdx.x];
}

KERNEL(bitonic_sort) {
    __shared__ int keys[THREADS];
    int i = threadIdx.x;
    keys[i] = random[thread() % RANDOMS];
    for (int run = 2; run <= THREADS; run *= 2) {
        for (int step = run / 2; step; step /= 2) {
            __syncthreads();
            int mine = keys[i], other = keys[i ^ step];
            __syncthreads();
            keys[i] = !(i & run) == !(i & step) ? min(mine, other) : max(mine, other);
        }
    }
    out[thread()] = float(keys[i]);
}

KERNEL(histogram) {
    __shared__ int bins[THREADS];
    bins[threadIdx.x] = 0;
    __syncthreads();
    for (int i = 0; i < n; i++)
        atomicAdd(&bins[random[(thread() + i * WIDTH) % RANDOMS] % THREADS], 1);
    __syncthreads();
    atomicAdd(reinterpret_cast<int *>(out) + threadIdx.x, bins[threadIdx.x]);
}

KERNEL(softmax) {
    const float *row = in + size_t(thread() / 32) * n;
    float sum = 0;
    for (int k = threadIdx.x % 32; k < n; k += 32)
        sum += __expf(row[k]);
    sum = warp_sum(sum);
    for (int k = threadIdx.x % 32; k < n; k += 32)
        out[row - in + k] = __fdividef(__expf(row[k]), sum);
}

KERNEL(normalise) {
    float x = in[thread()];
    float mean = warp_sum(x) / 32;
    out[thread()] = (x - mean) * rsqrtf(warp_sum((x - mean) * (x - mean)) / 32 + 1e-5F);
}

KERNEL(bodies) {
    __shared__ float2 others[THREADS];
    float2 place = {float(thread()), 1}, pull = {};
    for (int start = 0; start < n; start += THREADS) {
        others[threadIdx.x] = reinterpret_cast<const float2 *>(in)[start + threadIdx.x];
        __syncthreads();
        for (float2 other : others) {
            float x = other.x - place.x, y = other.y - place.y, inverse = rsqrtf(x * x + y * y);
            pull.x += x * inverse * inverse * inverse;
            pull.y += y * inverse * inverse * inverse;
        }
        __syncthreads();
    }
    reinterpret_cast<float2 *>(out)[thread()] = pull;
}

KERNEL(options) {
    float price = 5 + float(random[thread() % RANDOMS] % 25), years = 1 + in[thread()];
    float spread = 0.3F * sqrtf(years), upper = (logf(price / 20) + 0.065F * years) / spread;
    out[thread()] = price * normcdff(upper) - 20 * expf(-0.02F * years) * normcdff(upper - spread);
}

KERNEL(monte_carlo) {
    unsigned state = thread() + 1;
    int inside = 0;
    for (int i = 0; i < n; i++) {
        float x = float(state = next_random(state)), y = float(state = next_random(state));
        inside += x * x + y * y < 1.8e19F;
    }
    out[thread()] = float(inside);
}

KERNEL(polynomial) {
    double x = in[thread()], sum = 0;
    for (int i = 0; i < n; i++)
        sum = sum * x + 0.5;
    out[thread()] = float(sum);
}

KERNEL(waves) {
    float sum = 0;
    for (int i = 0; i < n; i++)
        sum += __sinf(float(i) * in[i] + float(thread()));
    out[thread()] = sum;
}

KERNEL(nearest_centre) {
    float best = 1e30F;
    for (int centre = 0; centre < n; centre++) {
        float distance = 0;
        for (int axis = 0; axis < 4; axis++) {
            float gap = in[(axis + 1) * RANDOMS * 4 + thread()] - in[4 * centre + axis];
            distance += gap * gap;
        }
        best = fminf(best, distance);
    }
    out[thread()] = best;
}

KERNEL(mandelbrot) {
    float real = float(thread() % 2048) / 800 - 2;
    float imaginary = float(thread() / 2048) / float(gridDim.x / 8) * 2.4F - 1.2F;
    int steps = 0;
    for (float x = 0, y = 0; steps < n && x * x + y * y < 4; steps++) {
        float next = x * x - y * y + real;
        y = 2 * x * y + imaginary;
        x = next;
    }
    out[thread()] = float(steps);
}

KERNEL(collatz) {
    int steps = 0;
    for (unsigned long long x = thread() + 1; x > 1; steps++)
        x = x % 2 ? 3 * x + 1 : x / 2;
    out[thread()] = float(steps);
}

KERNEL(sparse_rows) {
    float sum = 0;
    int row = thread() / 32, length = 32 + random[row % RANDOMS] % n;
    for (int k = threadIdx.x % 32; k < length; k += 32)
        sum += in[row * 256 + k] * in[row + random[(row * 256 + k) % RANDOMS] % 512];
    sum = warp_sum(sum);
    if (threadIdx.x % 32 == 0)
        out[row] = sum;
}

KERNEL(binary_search) {
    int key = thread() % RANDOMS, low = 0;
    for (int half = RANDOMS / 2; half; half /= 2)
        low += float(low + half) + in[low + half] <= float(key) ? half : 0;
    out[thread()] = float(low);
}

KERNEL(embedding) {
    float sum = 0;
    for (int i = 0; i < n; i++)
        sum += in[random[(thread() / 32 * n + i) % RANDOMS] * 32 + threadIdx.x % 32];
    out[thread()] = sum;
}

KERNEL(triangle) {
    float sum = 0;
    for (int k = 0; k <= blockIdx.x / n; k++)
        sum += in[k * THREADS + threadIdx.x] * in[k];
    out[thread()] = sum;
}

KERNEL(shortest_paths) {
    __shared__ int costs[THREADS + 2];
    int x = threadIdx.x + 1;
    costs[x - 1] = costs[x + 1] = 0;
    for (int row = 0; row < n; row++) {
        __syncthreads();
        int best = min(costs[x], min(costs[x - 1], costs[x + 1]));
        __syncthreads();
        costs[x] = best + random[(row * WIDTH + thread()) % RANDOMS] % 8;
    }
    out[thread()] = float(costs[x]);
}

#define WORKLOAD(name, blocks, n)                                                                  \
    { #name, name, blocks, n }

static const struct {
    const char *name;
    void (*kernel)(const float *, float *, const int *, int);
    int blocks, n;
} workloads[] = {
    WORKLOAD(scale, 200000, 0),
    WORKLOAD(strided_triad, 1056, 1 << 26),
    WORKLOAD(gelu, 100000, 0),
    WORKLOAD(five_points, 131072, 0),
    WORKLOAD(seven_points, 1024, 200),
    WORKLOAD(blur, 40000, 0),
    WORKLOAD(filter, 12000, 128),
    WORKLOAD(plain_gemm, 1600, 640),
    WORKLOAD(tiled_gemm, 2304, 768),
    WORKLOAD(blocked_gemm, 256, 1024),
    WORKLOAD(matrix_by_vector, 6000, 4096),
    WORKLOAD(transpose, 36864, 6144),
    WORKLOAD(tree_sum, 50000, 0),
    WORKLOAD(dot, 150000, 1 << 26),
    WORKLOAD(scan, 60000, 0),
    WORKLOAD(bitonic_sort, 12000, 0),
    WORKLOAD(histogram, 6000, 64),
    WORKLOAD(softmax, 6000, 1024),
    WORKLOAD(normalise, 100000, 0),
    WORKLOAD(bodies, 400, 1024),
    WORKLOAD(options, 25000, 0),
    WORKLOAD(monte_carlo, 600, 500),
    WORKLOAD(polynomial, 20000, 200),
    WORKLOAD(waves, 3000, 256),
    WORKLOAD(nearest_centre, 10000, 32),
    WORKLOAD(mandelbrot, 12288, 128),
    WORKLOAD(collatz, 1500, 0),
    WORKLOAD(sparse_rows, 30000, 200),
    WORKLOAD(binary_search, 25000, 0),
    WORKLOAD(embedding, 12000, 32),
    WORKLOAD(triangle, 6000, 25),
    WORKLOAD(shortest_paths, 4000, 64),
};

int main(int argc, char **argv) {
    for (const auto &workload : workloads) {
        if (argc == 1)
            puts(workload.name);
        if (argc == 1 || strcmp(argv[1], workload.name) != 0)
            continue;
        std::vector<int> numbers(RANDOMS);
        unsigned state = 1;
        for (int &number : numbers)
            number = int((state = state * 1664525 + 1013904223) >> 12);
        float *in, *out;
        int *random;
        cudaMalloc(&in, BUFFER_BYTES);
        cudaMalloc(&out, BUFFER_BYTES);
        cudaMalloc(&random, RANDOMS * sizeof(int));
        cudaMemcpy(random, numbers.data(), RANDOMS * sizeof(int), cudaMemcpyHostToDevice);
        int blocks = argc > 2 ? atoi(argv[2]) : workload.blocks;
        workload.kernel<<<blocks, THREADS>>>(in, out, random, workload.n);
        return cudaDeviceSynchronize() != cudaSuccess;
    }
    return argc == 1 ? 0 : 2;
}
