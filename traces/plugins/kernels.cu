// A kernel of the kind that each example policy was meant for. The argument chooses one. They are
// sized for t4, and each checks its sums.
#include <cstdio>
#include <cstring>
#include <vector>

constexpr int SMS = 40, LINE = 32; // floats in a line

// Each thread walks along a row of its own, so a warp needs 32 lines for many loads in a row.
__global__ void rows(const float *in, float *out, int length) {
    int thread = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = 0;
#pragma unroll 1
    for (int i = 0; i < length; i++)
        sum += in[thread * length + i];
    out[thread] = sum;
}

// One load goes round a table that would fit in a cache, and two others stream past it.
__global__ void scan(const float *in, float *out, int steps, int table_steps) {
    int thread = blockIdx.x * blockDim.x + threadIdx.x;
    int threads = gridDim.x * blockDim.x;
    const float *stream = in + table_steps * threads;
    float sum = 0;
#pragma unroll 1
    for (int i = 0; i < steps; i++)
        sum += in[i % table_steps * threads + thread] + stream[2 * i * threads + thread] +
               stream[(2 * i + 1) * threads + thread];
    out[thread] = sum;
}

// Too few warps to hide the latency of a walk down a matrix's columns.
__global__ void columns(const float *in, float *out, int height) {
    int thread = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = 0;
#pragma unroll 1
    for (int i = 0; i < height; i++)
        sum += in[i * gridDim.x * blockDim.x + thread];
    out[thread] = sum;
}

// A block has one row, and reads the next few too.
__global__ void stencil(const float *in, float *out, int reach) {
    int thread = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = 0;
#pragma unroll 1
    for (int i = 0; i < reach; i++)
        sum += in[thread + i * blockDim.x];
    out[thread] = sum;
}

// Each warp streams through memory of its own, so requests for many DRAM rows are mixed.
__global__ void streams(const float *in, float *out, int steps) {
    int thread = blockIdx.x * blockDim.x + threadIdx.x;
    const float *own = in + thread / LINE * steps * LINE + thread % LINE;
    float sum = 0;
#pragma unroll 8
    for (int i = 0; i < steps; i++)
        sum += own[i * LINE];
    out[thread] = sum;
}

struct Job {
    const char *name;
    int blocks, threads, steps, table_steps;
    int loads; // by each thread
};

static void launch(const Job &job, const float *in, float *out) {
    auto *kernel = !strcmp(job.name, "rows")      ? rows
                   : !strcmp(job.name, "columns") ? columns
                   : !strcmp(job.name, "stencil") ? stencil
                                                  : streams;
    if (job.table_steps)
        scan<<<job.blocks, job.threads>>>(in, out, job.steps, job.table_steps);
    else
        kernel<<<job.blocks, job.threads>>>(in, out, job.steps);
}

static bool run(const Job &job) {
    int threads = job.blocks * job.threads;
    std::vector<float> values(size_t(threads) * (job.loads + job.table_steps), 1);
    float *in, *out;
    cudaMalloc(&in, values.size() * sizeof(float));
    cudaMalloc(&out, threads * sizeof(float));
    cudaMemcpy(in, values.data(), values.size() * sizeof(float), cudaMemcpyHostToDevice);
    launch(job, in, out);
    bool is_right = cudaMemcpy(values.data(), out, threads * sizeof(float),
                               cudaMemcpyDeviceToHost) == cudaSuccess;
    for (int i = 0; i < threads; i++)
        is_right &= values[i] == job.loads;
    return is_right;
}

int main(int argc, char **argv) {
    const Job jobs[] = {{"rows", SMS, 1024, 64, 0, 64},
                        {"small-table", SMS, 256, 160, 32, 480},
                        {"large-table", 4 * SMS, 256, 60, 10, 180},
                        {"columns", SMS, 64, 128, 0, 128},
                        {"stencil", 64 * SMS, 256, 5, 0, 5},
                        {"streams", 4 * SMS, 256, 128, 0, 128}};
    for (const Job &job : jobs) {
        if (argc != 2 || strcmp(argv[1], job.name) != 0)
            continue;
        bool is_right = run(job);
        puts(is_right ? "PASS" : "FAIL");
        return !is_right;
    }
    fputs("usage: kernels rows|small-table|large-table|columns|stencil|streams\n", stderr);
    return 2;
}
