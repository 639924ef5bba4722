// Launches that leave memory as they found it, and then something that must make them run again.
// With an argument, it only launches one such kernel that many times.
#include "check.cuh"

constexpr int BLOCKS = 16, THREADS = 256, COUNT = BLOCKS * THREADS, AGAIN = 10;

__constant__ int constant_term;
__device__ int global_term;

// Its loop makes it long enough to be worth watching.
__global__ void add_terms(int *out, const int *in, int term) {
    int i = blockIdx.x * THREADS + threadIdx.x, sum = in[i] + term + constant_term + global_term;
#pragma unroll 1
    for (int trip = 0; trip < 2000; trip++)
        asm volatile("xor.b32 %0, %0, 1;" : "+r"(sum));
    out[i] = sum;
}

__global__ void set(int *out, int value) {
    out[blockIdx.x * THREADS + threadIdx.x] = value;
}

__global__ void count_launch(int *out) {
    out[blockIdx.x * THREADS + threadIdx.x]++;
}

__global__ void greet() {
    for (int trip = 0; trip < 2000; trip++)
        asm volatile("");
    if (threadIdx.x == 0)
        printf("*");
}

__global__ void ask_host(volatile int *flags) {
    flags[0] = 1;
    __threadfence_system();
    while (!flags[1]) {
    }
    flags[0] = flags[1] = 0;
}

static void answer_each_launch() {
    volatile int *flags;
    CUDA(cudaMallocHost(&flags, 2 * sizeof *flags));
    flags[0] = flags[1] = 0;
    int answers = 0;
    for (int launch = 0; launch < AGAIN; launch++) {
        ask_host<<<1, 1>>>(flags);
        while (!flags[0] && cudaStreamQuery(0) == cudaErrorNotReady) {
        }
        answers += flags[0];
        flags[1] = flags[0];
        CUDA(cudaDeviceSynchronize());
    }
    EXPECT(answers == AGAIN);
}

static void expect_last(const int *out, int value, const char *after) {
    int last = 0;
    CUDA(cudaMemcpy(&last, out + COUNT - 1, sizeof last, cudaMemcpyDefault));
    checks++;
    if (last != value)
        failures += printf("%d and not %d after %s\n", last, value, after) > 0;
}

static void repeat(int *out, const int *in, int term, int value, const char *after) {
    add_terms<<<BLOCKS, THREADS>>>(out, in, term);
    expect_last(out, value, after);
    for (int launch = 0; launch < 4 * AGAIN; launch++)
        add_terms<<<BLOCKS, THREADS>>>(out, in, term);
    CUDA(cudaDeviceSynchronize());
}

int main(int argc, char **argv) {
    const int one = 1, ten = 10;
    int *in, *out, *managed;
    CUDA(cudaMalloc(&in, COUNT * sizeof *in));
    CUDA(cudaMalloc(&out, COUNT * sizeof *out));
    CUDA(cudaMallocManaged(&managed, COUNT * sizeof *managed));
    CUDA(cudaMemset(in, 0, COUNT * sizeof *in));
    for (int launch = 0; argc > 1 && launch < atoi(argv[1]); launch++)
        add_terms<<<BLOCKS, THREADS>>>(out, in, 0);
    if (argc > 1)
        return cudaDeviceSynchronize();

    repeat(out, in, 0, 0, "nothing");
    CUDA(cudaMemcpy(in + COUNT - 1, &one, sizeof one, cudaMemcpyDefault));
    repeat(out, in, 0, 1, "a copy to its input");
    CUDA(cudaMemset(out, 0, COUNT * sizeof *out));
    repeat(out, in, 0, 1, "a fill of its output");
    set<<<BLOCKS, THREADS>>>(in, 2);
    repeat(out, in, 0, 2, "another kernel");
    repeat(out, in, 100, 102, "another argument");
    repeat(out, in, 0, 2, "its first argument again");
    CUDA(cudaMemcpyToSymbol(constant_term, &ten, sizeof ten));
    repeat(out, in, 0, 12, "a new constant");
    CUDA(cudaMemcpyToSymbol(global_term, &ten, sizeof ten));
    repeat(out, in, 0, 22, "a new variable");
    managed[COUNT - 1] = 3;
    repeat(out, managed, 0, 23, "managed memory");
    managed[COUNT - 1] = 4;
    repeat(out, managed, 0, 24, "a write by the host");

    for (int launch = 0; launch < AGAIN; launch++) {
        count_launch<<<BLOCKS, THREADS>>>(out);
        set<<<1, 1>>>(in, 0);
    }
    expect_last(out, 24 + AGAIN, "launches that count");
    answer_each_launch();
    for (int launch = 0; launch < AGAIN; launch++)
        greet<<<1, THREADS>>>();
    return finish();
}
