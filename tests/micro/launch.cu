// Nanoseconds for each further block of a kernel that does almost nothing, and for each launch.
#include "probe.cuh"

__global__ void nothing() {
}

__global__ void one_store(int *out) {
    out[thread_in_grid() % (1 << 18)] = 0;
}

template <class Launch> double nanoseconds_per_block(Launch launch) {
    enum { BLOCKS = 8192 };
    return (microseconds_of(3, [=] { launch(3 * BLOCKS); }) -
            microseconds_of(3, [=] { launch(BLOCKS); })) *
           1000 / (2 * BLOCKS);
}

int main() {
    Buffer<int> words(1 << 18);
    int *out = words;
    for (int threads : {32, 256, 512, 1024}) {
        printf("empty block of %d: %.3f\n", threads,
               nanoseconds_per_block([=](int blocks) { nothing<<<blocks, threads>>>(); }));
    }
    for (int threads : {32, 128, 256})
        printf("storing block of %d: %.3f\n", threads,
               nanoseconds_per_block([=](int blocks) { one_store<<<blocks, threads>>>(out); }));
    int most = int(properties().sharedMemPerBlockOptin);
    CUDA(cudaFuncSetAttribute(nothing, cudaFuncAttributeMaxDynamicSharedMemorySize, most));
    for (int threads : {32, 256, 1024})
        printf("empty block of %d, alone in its SM: %.3f\n", threads,
               nanoseconds_per_block([=](int blocks) { nothing<<<blocks, threads, most>>>(); }));

    enum { LAUNCHES = 100 };
    auto launch_many = [](cudaStream_t stream) {
        for (int i = 0; i < LAUNCHES; i++)
            nothing<<<1, 32, 0, stream>>>();
    };
    printf("launch between events: %.0f\n",
           1000 * microseconds_of(9, [] { nothing<<<1, 32>>>(); }));
    printf("launch in a stream: %.0f\n",
           1000 * microseconds_of(3, [=] { launch_many(0); }) / LAUNCHES);
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t ready;
    CUDA(cudaStreamCreate(&stream));
    CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    launch_many(stream);
    CUDA(cudaStreamEndCapture(stream, &graph));
    CUDA(cudaGraphInstantiate(&ready, graph, 0));
    printf("launch in a graph: %.0f\n",
           1000 * microseconds_of(3, [=] { CUDA(cudaGraphLaunch(ready, 0)); }) / LAUNCHES);
}
