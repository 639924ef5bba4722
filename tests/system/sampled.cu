// Kernels for --sample, on a GPU of a few SMs. The argument names a scene; each checks its result.
#include <cstdio>
#include <cstring>

constexpr int THREADS = 256, MOST_BLOCKS = 1200;

__global__ void count_up(int *out, int trips) {
    int sum = 0;
#pragma unroll 1
    for (int i = 0; i < trips; i++)
        asm volatile("add.s32 %0, %0, 1;" : "+r"(sum));
    out[blockIdx.x * THREADS + threadIdx.x] += sum;
}

// Its first blocks only count, and its last only divide.
__global__ void change_work(int *out, int trips) {
    double quotient = 1;
    int sum = 0;
    for (int i = 0; i < trips && blockIdx.x < gridDim.x / 4 * 3; i++)
        asm volatile("add.s32 %0, %0, 1;" : "+r"(sum));
    for (int i = 0; i < trips && blockIdx.x >= gridDim.x / 4 * 3; i++, sum++)
        quotient = 3 / quotient;
    out[blockIdx.x * THREADS + threadIdx.x] += sum + (quotient < 0);
}

// A preview does not see the one block that is long.
__global__ void surprise(int *out, int trips) {
    int sum = 0;
    for (int i = 0; i < (blockIdx.x == 100 ? trips : 1); i++)
        asm volatile("add.s32 %0, %0, 1;" : "+r"(sum));
    out[blockIdx.x * THREADS + threadIdx.x] = sum;
}

__global__ void read_banks(int *out, int stride) {
    __shared__ volatile int table[1024];
    int sum = 0;
    for (int i = 0; i < 32; i++)
        sum += table[(threadIdx.x * stride + i) % 1024];
    out[threadIdx.x] = sum;
}

__global__ void contend(int *out, int stride) {
    for (int i = 0; i < 16; i++)
        atomicAdd(&out[(blockIdx.x * THREADS + threadIdx.x) / 32 * stride + threadIdx.x % 32], i);
}

__global__ void read_chain(int *out, int offset) {
    int next = 0;
    for (int i = 0; i < 8; i++)
        next = __ldcg(&out[offset + (i * gridDim.x + blockIdx.x) * THREADS + threadIdx.x + next]);
    if (next)
        *out = next;
}

// The last launch of each runs the same instructions as those before it, and takes longer.
void launch_look_alikes() {
    constexpr int BLOCKS = 8, WORDS = 8 * BLOCKS * THREADS;
    const struct {
        void (*kernel)(int *, int);
        int usual, last;
    } series[] = {{read_banks, 1, 32}, {contend, 32, 0}, {read_chain, 0, WORDS}};
    for (const auto &each : series) {
        int *out = nullptr;
        cudaMallocManaged(&out, 2 * WORDS * sizeof *out);
        memset(out, 0, 2 * WORDS * sizeof *out);
        for (int i = 0; i < 6; i++)
            each.kernel<<<BLOCKS, THREADS>>>(out, i < 5 ? each.usual : each.last);
    }
    puts(cudaDeviceSynchronize() ? "WRONG" : "correct");
}

__global__ void one_long_block(int *out, int trips) {
    int sum = 0;
#pragma unroll 1
    for (int i = 0; i < (blockIdx.x == 1001 ? 400 * trips : trips); i++)
        asm volatile("add.s32 %0, %0, 1;" : "+r"(sum));
    out[blockIdx.x * THREADS + threadIdx.x] += sum > 0 ? trips : 0;
}

__global__ void add_neighbour(int *out, const int *in) {
    int i = blockIdx.x * THREADS + threadIdx.x;
    out[i] = in[i] + in[i ^ 1];
}

__global__ void gather(int *out, const int *in) {
    out[blockIdx.x * THREADS + threadIdx.x] = out[in[blockIdx.x * THREADS + threadIdx.x] % 64 * 32];
}

// The second only computes with what the first writes, and the third takes addresses from the
// second. The last takes them from data that a fill has made sound.
void launch_chain() {
    constexpr int WORDS = MOST_BLOCKS * THREADS;
    int *a = nullptr, *b = nullptr;
    cudaMalloc(&a, WORDS * sizeof *a);
    cudaMalloc(&b, WORDS * sizeof *b);
    count_up<<<MOST_BLOCKS, THREADS>>>(a, 20);
    add_neighbour<<<8, THREADS>>>(b, a + WORDS - 8 * THREADS);
    gather<<<8, THREADS>>>(a, b);
    cudaMemset(b, 0, WORDS * sizeof *b);
    gather<<<4, THREADS>>>(a, b);
    puts(cudaDeviceSynchronize() ? "WRONG" : "correct");
}

// As a model makes its weights, of which a sample reads few.
void launch_on_weights() {
    constexpr size_t WORDS = size_t(1) << 30;
    int *weights = nullptr;
    cudaMalloc(&weights, WORDS * sizeof *weights);
    count_up<<<WORDS / THREADS, THREADS>>>(weights, 1);
    puts(cudaDeviceSynchronize() ? "WRONG" : "correct");
}

__global__ void choose(int *index, int value) {
    *index = value;
}

// As a model chooses each token, in memory that held something else.
void launch_choices() {
    int *index = nullptr, wrong = 0;
    cudaMalloc(&index, sizeof *index);
    for (int step = 0, chosen = 0; step < 8; step++, wrong += chosen != 7) {
        cudaMemset(index, 0xff, sizeof *index);
        choose<<<1, 1>>>(index, 7);
        cudaMemcpy(&chosen, index, sizeof chosen, cudaMemcpyDeviceToHost);
    }
    puts(wrong ? "WRONG" : "correct");
}

int main(int argc, char **argv) {
    if (argc == 2 && strcmp(argv[1], "choices") == 0)
        return launch_choices(), 0;
    if (argc == 2 && strcmp(argv[1], "weights") == 0)
        return launch_on_weights(), 0;
    if (argc == 2 && strcmp(argv[1], "chain") == 0)
        return launch_chain(), 0;
    if (argc == 2 && strcmp(argv[1], "look-alikes") == 0)
        return launch_look_alikes(), 0;
    const struct {
        const char *name;
        void (*kernel)(int *, int);
        int launches, blocks, trips;
    } scenes[] = {{"waves", count_up, 1, MOST_BLOCKS, 20},
                  {"loop", count_up, 1, 8, 4000},
                  {"repeats", count_up, 12, 16, 20},
                  {"straggler", one_long_block, 1, MOST_BLOCKS, 20},
                  {"irregular", change_work, 1, 200, 20}};
    for (const auto &scene : scenes) {
        if (argc != 2 || strcmp(argv[1], scene.name) != 0)
            continue;
        int *out = nullptr, wrong = 0;
        cudaMallocManaged(&out, MOST_BLOCKS * THREADS * sizeof *out);
        memset(out, 0, MOST_BLOCKS * THREADS * sizeof *out);
        for (int i = 0; i < scene.launches; i++)
            scene.kernel<<<scene.blocks, THREADS>>>(out, scene.trips);
        cudaDeviceSynchronize();
        for (int i = 0; i < scene.blocks * THREADS; i++)
            wrong += out[i] != scene.launches * scene.trips;
        puts(wrong ? "WRONG" : "correct");
        return 0;
    }
    int *out = nullptr;
    cudaMalloc(&out, MOST_BLOCKS * THREADS * sizeof *out);
    for (int launch = 1; launch <= 6; launch++)
        surprise<<<200, THREADS>>>(out, launch == 5 ? 5000 : 1);
}
