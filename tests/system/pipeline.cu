// Work that overlaps in every way that a trace must keep, and computes its results all the same.
#include "../programs/check.cuh"

enum { CHUNKS = 3, COUNT = 1 << 13, THREADS = 128 };

__global__ void step(int *data, int amount) {
    cudaTriggerProgrammaticLaunchCompletion();
    cudaGridDependencySynchronize();
    int i = blockIdx.x * THREADS + threadIdx.x;
    for (int round = 0; round < 50; round++)
        data[i] = __ldcg(data + i) + amount;
}

static void launch(int *data, int amount, cudaStream_t stream, bool early) {
    cudaLaunchAttribute attribute = {cudaLaunchAttributeProgrammaticStreamSerialization};
    attribute.val.programmaticStreamSerializationAllowed = early;
    cudaLaunchConfig_t config = {COUNT / THREADS, THREADS, 0, stream, &attribute, 1};
    CUDA(cudaLaunchKernelEx(&config, step, data, amount));
}

int main() {
    Buffer<int> data(CHUNKS * COUNT);
    int *pinned;
    cudaStream_t streams[CHUNKS];
    cudaEvent_t fork, join;
    CUDA(cudaMallocHost(&pinned, CHUNKS * COUNT * sizeof(int)));
    CUDA(cudaEventCreate(&fork));
    CUDA(cudaEventCreate(&join));
    for (int i = 0; i < CHUNKS; i++) {
        CUDA(cudaStreamCreateWithFlags(&streams[i], cudaStreamNonBlocking));
        CUDA(cudaMemcpyAsync(data + i * COUNT, pinned + i * COUNT, COUNT * sizeof(int),
                             cudaMemcpyHostToDevice, streams[i]));
        launch(data + i * COUNT, 1, streams[i], false);
        launch(data + i * COUNT, 2, streams[i], true);
    }
    CUDA(cudaDeviceSynchronize());

    cudaGraph_t graph;
    cudaGraphExec_t executable;
    CUDA(cudaStreamBeginCapture(streams[0], cudaStreamCaptureModeGlobal));
    CUDA(cudaEventRecord(fork, streams[0]));
    CUDA(cudaStreamWaitEvent(streams[1], fork));
    launch(data, 4, streams[0], false);
    launch(data + COUNT, 4, streams[1], false);
    CUDA(cudaEventRecord(join, streams[1]));
    CUDA(cudaStreamWaitEvent(streams[0], join));
    launch(data + 2 * COUNT, 4, streams[0], false);
    CUDA(cudaStreamEndCapture(streams[0], &graph));
    CUDA(cudaGraphInstantiate(&executable, graph));
    CUDA(cudaGraphLaunch(executable, streams[0]));
    CUDA(cudaStreamSynchronize(streams[0]));
    expect("the sums", data, [](int) { return 50 * 7; });
    return finish();
}
