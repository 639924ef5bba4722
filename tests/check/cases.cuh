// What the programs that try --check share. With no arguments, a program lists its cases:
//
//     lanesim exec --check -- tests/check/races.cu CASE [mended]
//
// A comment such as "race: CASE, OTHER_CASE" marks each line at which a mistake may be reported.
// On a line of its own, it marks the next line of code.
// One such as "race with no line: CASE" marks a mistake in which no kernel takes part.
#pragma once

#include "../programs/check.cuh"

#include <vector>

#ifdef __HIP__
#define cudaErrorNotReady hipErrorNotReady
#define cudaEventQuery hipEventQuery
#define cudaMemsetAsync hipMemsetAsync
#define cudaStreamCreateWithFlags hipStreamCreateWithFlags
#define cudaStreamNonBlocking hipStreamNonBlocking
#define cudaStreamQuery hipStreamQuery
#endif

constexpr int THREADS = 256, INPUTS = 4096, BYTES = THREADS * sizeof(int);

struct Case {
    const char *sort, *name;
    void (*run)(), (*run_mended)();
};

static std::vector<Case> cases;

#define ADD_CASE(sort, name, run, run_mended)                                                      \
    static const bool added_##name = (cases.push_back({sort, #name, run, run_mended}), true)

// The body that follows one of these two is the host's part of a case.
#define MISTAKE(name)                                                                              \
    template <bool MENDED> static void name();                                                     \
    ADD_CASE("mistake", name, name<false>, name<true>);                                            \
    template <bool MENDED> static void name()
#define CORRECT(name)                                                                              \
    static void name();                                                                            \
    ADD_CASE("correct", name, name, nullptr);                                                      \
    static void name()

static int own_index(int i) {
    return i;
}

template <class F>
void run_kernel(void (*kernel)(const int *, int *), int blocks, int threads, int outputs, F value) {
    Buffer<int> in(INPUTS, own_index), out(outputs);
    kernel<<<blocks, threads>>>(in, out);
    expect("out", out, value);
}

// These are for a case that is one launch. The kernel gets in[i] = i and zeroed outputs, and must
// leave `value`, an expression in i, in out[i].
#define LAUNCHER(kernel, blocks, threads, outputs, value)                                          \
    [] { run_kernel(kernel, blocks, threads, outputs, [](int i) -> int { return value; }); }
#define MISTAKE_IN(kernel, ...)                                                                    \
    ADD_CASE("mistake", kernel, LAUNCHER(kernel<false>, __VA_ARGS__),                              \
             LAUNCHER(kernel<true>, __VA_ARGS__))
#define CORRECT_IN(kernel, ...) ADD_CASE("correct", kernel, LAUNCHER(kernel, __VA_ARGS__), nullptr)
#define DELIBERATE_IN(kernel, ...)                                                                 \
    ADD_CASE("deliberate", kernel, LAUNCHER(kernel, __VA_ARGS__), nullptr)

__host__ __device__ constexpr int sum_below(int count) {
    return count * (count - 1) / 2;
}

static inline cudaStream_t new_stream(unsigned flags = 0) {
    cudaStream_t stream;
    CUDA(cudaStreamCreateWithFlags(&stream, flags));
    return stream;
}

static inline cudaEvent_t recorded_in(cudaStream_t stream) {
    cudaEvent_t event;
    CUDA(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    CUDA(cudaEventRecord(event, stream));
    return event;
}

static inline int *new_pinned(int count = THREADS) {
    int *items;
    CUDA(cudaMallocHost((void **)&items, count * sizeof(int)));
    return items;
}

static inline int *new_managed(int count = THREADS) {
    int *items;
    CUDA(cudaMallocManaged(&items, count * sizeof(int)));
    return items;
}

static inline int *new_device(int count = THREADS) {
    int *items;
    CUDA(cudaMalloc(&items, count * sizeof(int)));
    return items;
}

int main(int argc, char **argv) {
    for (const Case &known : cases) {
        if (argc == 1)
            printf("case %s %s\n", known.sort, known.name);
        if (argc == 1 || strcmp(argv[1], known.name))
            continue;
        bool mended = argc > 2 && known.run_mended;
        (mended ? known.run_mended : known.run)();
        // A mistake's wrong results must not fail the run, so that only the checker can.
        return finish() && (mended || strcmp(known.sort, "mistake"));
    }
    return argc == 1 ? 0 : 2;
}
