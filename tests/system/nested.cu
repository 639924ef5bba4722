// Launches from the device. Build it with -rdc=true.
#include "../programs/check.cuh"

__global__ void append(int *digits, char digit, double check) {
    *digits = check == 0.5 ? *digits * 10 + digit : -1;
}

__global__ void count_down(int *counts, int depth) {
    atomicAdd(&counts[depth], 1);
    if (depth && threadIdx.x == 0)
        count_down<<<2, 3>>>(counts, depth - 1);
}

__global__ void append_by_child(int *digits, char digit) {
    append<<<1, 1>>>(digits, digit, 0.5);
}

// The tail follows all else, and a stream goes on only when its kernel's children have ended.
__global__ void order(int *digits) {
    cudaStream_t first, second;
    cudaEvent_t event;
    cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking);
    cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking);
    cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
    append_by_child<<<1, 1, 0, cudaStreamTailLaunch>>>(digits, 4);
    append<<<1, 1, 0, cudaStreamTailLaunch>>>(digits, 5, 0.5);
    append_by_child<<<1, 1, 0, first>>>(digits, 1);
    append<<<1, 1, 0, first>>>(digits, 2, 0.5);
    cudaEventRecord(event, first);
    cudaStreamWaitEvent(second, event, 0);
    append<<<1, 1, 0, second>>>(digits, 3, 0.5);
    append<<<1, 1, 0, cudaStreamFireAndForget>>>(digits + 1, 9, 0.5);
    cudaEventDestroy(event);
    cudaStreamDestroy(first);
    cudaStreamDestroy(second);
}

__global__ void release(int *heap) {
    cudaFree(heap);
}

__global__ void transfer(int *data) {
    int *heap;
    cudaMalloc(&heap, 8 * sizeof(int));
    cudaMemsetAsync(heap, 1, 8 * sizeof(int));
    cudaMemset2DAsync(heap, 4 * sizeof(int), 2, sizeof(int), 2);
    cudaMemcpyAsync(data, heap, 8 * sizeof(int), cudaMemcpyDeviceToDevice);
    cudaMemcpy2DAsync(data + 8, sizeof(int), heap, 4 * sizeof(int), sizeof(int), 2,
                      cudaMemcpyDeviceToDevice);
    release<<<1, 1>>>(heap);
}

__global__ void ask(int *answers) {
    append<<<1, 2000>>>(answers, 0, 0);
    answers[0] = cudaPeekAtLastError() == cudaErrorInvalidConfiguration;
    answers[1] = cudaGetErrorName(cudaGetLastError())[16] == 'C';
    answers[2] = cudaGetLastError() == cudaSuccess;
    cudaDeviceGetAttribute(&answers[3], cudaDevAttrWarpSize, 0);
    cudaGetDeviceCount(&answers[4]);
    cudaOccupancyMaxActiveBlocksPerMultiprocessor(&answers[5], append, 512, 0);
}

int main() {
    Buffer<int> counts(4), digits(2), data(10), answers(6);
    count_down<<<2, 3>>>(counts, 3);
    expect("recursion", counts, [](int depth) { return 6 << (3 - depth); });
    order<<<1, 1>>>(digits);
    append<<<1, 1>>>(digits, 6, 0.5);
    expect("order", digits, [](int i) { return i ? 9 : 123456; });
    transfer<<<1, 1>>>(data);
    expect("copies and fills", data,
           [](int i) { return i % 4 && i < 8 ? 0x01010101 : 0x02020202; });
    int blocks;
    CUDA(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, append, 512, 0));
    ask<<<1, 1>>>(answers);
    expect("queries", answers, [=](int i) { return i == 3 ? 32 : i == 5 ? blocks : 1; });
    return finish();
}
