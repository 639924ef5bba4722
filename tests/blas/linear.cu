// Times a BF16 linear layer as library-gemm.csv was measured: in a graph, between events, taking
// turns among six sets of weights. Arguments: tokens, outputs and inputs.
#include "matrices.cuh"

int main(int argc, char **argv) {
    OK(argc != 4);
    size_t m = atoi(argv[1]), n = atoi(argv[2]), k = atoi(argv[3]);
    cudaDeviceProp gpu;
    OK(cudaGetDeviceProperties(&gpu, 0));
    // Weights that are far too large to stay in the L2 are as cold in the first turn as in any.
    bool may_stay = 6 * 2 * n * k < 2 * size_t(gpu.l2CacheSize);
    int sets = may_stay ? 6 : 1;
    __nv_bfloat16 *x, *weights, *y;
    OK(cudaMalloc(&x, 2 * m * k) || cudaMalloc(&weights, 2 * n * k * sets) ||
       cudaMalloc(&y, 2 * m * n));

    cublasHandle_t handle;
    cudaStream_t stream;
    cudaEvent_t events[2];
    OK(cublasCreate(&handle) || cudaStreamCreate(&stream) || cublasSetStream(handle, stream));
    OK(cudaEventCreate(&events[0]) || cudaEventCreate(&events[1]));
    auto take_turns = [&] {
        float one = 1, zero = 0;
        for (int set = 0; set < sets; set++)
            OK(cublasGemmEx(handle, CUBLAS_OP_T, CUBLAS_OP_N, n, m, k, &one, weights + set * n * k,
                            CUDA_R_16BF, k, x, CUDA_R_16BF, k, &zero, y, CUDA_R_16BF, n,
                            CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
    };
    cudaGraph_t graph;
    cudaGraphExec_t launchable;
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    if (may_stay)
        take_turns();
    OK(cudaEventRecordWithFlags(events[0], stream, cudaEventRecordExternal));
    take_turns();
    OK(cudaEventRecordWithFlags(events[1], stream, cudaEventRecordExternal));
    OK(cudaStreamEndCapture(stream, &graph) || cudaGraphInstantiate(&launchable, graph));
    OK(cudaGraphLaunch(launchable, stream) || cudaStreamSynchronize(stream));
    float milliseconds = 0;
    OK(cudaEventElapsedTime(&milliseconds, events[0], events[1]));
    printf("%.3f us\n", 1000 * milliseconds / sets);
}
