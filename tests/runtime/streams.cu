// Streams, events, graphs and host threads. With an argument, it checks simulated times too.
#include "../programs/check.cuh"

#include <thread>
#include <vector>

__global__ void multiply_add(int *data, int factor, int term) {
    data[threadIdx.x] = data[threadIdx.x] * factor + term;
}

__global__ void linger(long long cycles) {
    for (long long start = clock64(); clock64() - start < cycles;) {
    }
}

static cudaStream_t first, second;

template <class F> static float microseconds(F work) {
    cudaEvent_t start, end;
    float milliseconds;
    CUDA(cudaEventCreate(&start));
    CUDA(cudaEventCreate(&end));
    CUDA(cudaDeviceSynchronize());
    CUDA(cudaEventRecord(start, cudaStreamLegacy));
    work();
    CUDA(cudaEventRecord(end, cudaStreamLegacy));
    CUDA(cudaEventSynchronize(end));
    CUDA(cudaEventElapsedTime(&milliseconds, start, end));
    return 1000 * milliseconds;
}

template <class F> static cudaGraphExec_t captured(F work) {
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    CUDA(cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal));
    work();
    CUDA(cudaStreamEndCapture(first, &graph));
    CUDA(cudaGraphInstantiate(&executable, graph, 0));
    CUDA(cudaGraphDestroy(graph));
    return executable;
}

static void make_wait(cudaStream_t waiting, cudaStream_t awaited) {
    cudaEvent_t event;
    CUDA(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    CUDA(cudaEventRecord(event, awaited));
    CUDA(cudaStreamWaitEvent(waiting, event, 0));
    CUDA(cudaEventDestroy(event));
}

// On h100: 1,980 MHz, 50 GB/s to the host, 2.48 us for the host to launch and 2 us to start a copy.
static void check_times() {
    enum { BYTES = 5000000 };
    char *pinned, *device;
    CUDA(cudaMallocHost(&pinned, BYTES));
    CUDA(cudaMalloc(&device, BYTES));
    auto kernel = [] { linger<<<1, 1, 0, first>>>(198000); };
    auto copy = [&] { CUDA(cudaMemcpyAsync(device, pinned, BYTES, cudaMemcpyDefault, second)); };
    float alone = microseconds(kernel);
    EXPECT(alone > 104 && alone < 110);
    EXPECT(fabs(microseconds(copy) - 104.48) < 0.01);
    EXPECT(microseconds([&] { kernel(), copy(); }) < 115);
    EXPECT(microseconds([&] { kernel(), make_wait(second, first), copy(); }) > 205);

    auto many = [] {
        for (int i = 0; i < 20; i++)
            linger<<<1, 1, 0, first>>>(0);
    };
    cudaGraphExec_t graph = captured(many);
    // host.graph_saving is about a microsecond.
    float saved = microseconds(many) - microseconds([&] { CUDA(cudaGraphLaunch(graph, first)); });
    EXPECT(saved > 19 && saved < 45);
}

static void check_capture() {
    Buffer<int> data(32, [](int i) { return i; });
    int calls = 0;
    cudaGraphExec_t graph = captured([&] {
        multiply_add<<<1, 32, 0, first>>>(data, 2, 0);
        make_wait(second, first);
        multiply_add<<<1, 32, 0, second>>>(data, 1, 1);
        make_wait(first, second);
        CUDA(cudaLaunchHostFunc(
            first, [](void *calls) { ++*(int *)calls; }, &calls));
    });
    expect("capturing runs nothing", data, [](int i) { return i; });
    CUDA(cudaGraphLaunch(graph, second));
    CUDA(cudaGraphLaunch(graph, second));
    CUDA(cudaStreamSynchronize(second));
    expect("a captured graph", data, [](int i) { return 4 * i + 3; });
    EXPECT(calls == 2);

    cudaGraph_t spoilt;
    CUDA(cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal));
    EXPECT(cudaStreamSynchronize(first) == cudaErrorStreamCaptureUnsupported);
    EXPECT(cudaStreamEndCapture(first, &spoilt) == cudaErrorStreamCaptureInvalidated);
    CUDA(cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal));
    make_wait(second, first);
    multiply_add<<<1, 32, 0, second>>>(data, 1, 1);
    EXPECT(cudaStreamEndCapture(first, &spoilt) == cudaErrorStreamCaptureUnjoined);
    cudaGetLastError();
}

static cudaMemsetParams fill_of(Buffer<int> &data, unsigned value) {
    cudaMemsetParams fill = {};
    fill.dst = data.device;
    fill.value = value;
    fill.elementSize = sizeof value;
    fill.width = data.count;
    fill.height = 1;
    return fill;
}

// The kernel is added before the fill that it depends on.
static void check_graph_by_hand() {
    Buffer<int> data(32);
    int factor = 3, term = 1;
    void *arguments[] = {&data.device, &factor, &term};
    cudaKernelNodeParams call = {};
    call.func = (void *)multiply_add;
    call.gridDim = 1;
    call.blockDim = 32;
    call.kernelParams = arguments;
    cudaMemsetParams fill = fill_of(data, 1000);
    cudaGraph_t graph;
    cudaGraphNode_t kernel, filler;
    cudaGraphExec_t executable;
    CUDA(cudaGraphCreate(&graph, 0));
    CUDA(cudaGraphAddKernelNode(&kernel, graph, nullptr, 0, &call));
    CUDA(cudaGraphAddMemsetNode(&filler, graph, nullptr, 0, &fill));
#if CUDART_VERSION >= 13000
    CUDA(cudaGraphAddDependencies(graph, &filler, &kernel, nullptr, 1));
#else
    CUDA(cudaGraphAddDependencies(graph, &filler, &kernel, 1));
#endif
    CUDA(cudaGraphInstantiate(&executable, graph, 0));
    term = 2;
    CUDA(cudaGraphLaunch(executable, 0));
    expect("a graph keeps its arguments", data, [](int) { return 3001; });
    CUDA(cudaGraphExecKernelNodeSetParams(executable, kernel, &call));
    CUDA(cudaGraphLaunch(executable, 0));
    expect("until they are set", data, [](int) { return 3002; });
}

static void check_nested_graphs() {
    Buffer<int> data(32);
    int *scratch;
    cudaGraph_t inner, outer;
    CUDA(cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal));
    CUDA(cudaMallocAsync(&scratch, 128, first));
    CUDA(cudaMemcpyAsync(scratch, data, 128, cudaMemcpyDefault, first));
    multiply_add<<<1, 32, 0, first>>>(scratch, 2, 1);
    CUDA(cudaMemcpyAsync(data, scratch, 128, cudaMemcpyDefault, first));
    CUDA(cudaFreeAsync(scratch, first));
    CUDA(cudaStreamEndCapture(first, &inner));

    cudaEvent_t start, end;
    cudaGraphNode_t nodes[4];
    cudaGraphExec_t executable;
    cudaMemsetParams fill = fill_of(data, 1);
    CUDA(cudaEventCreate(&start));
    CUDA(cudaEventCreate(&end));
    CUDA(cudaGraphCreate(&outer, 0));
    CUDA(cudaGraphAddEventRecordNode(&nodes[0], outer, nullptr, 0, start));
    CUDA(cudaGraphAddMemsetNode(&nodes[1], outer, &nodes[0], 1, &fill));
    CUDA(cudaGraphAddChildGraphNode(&nodes[2], outer, &nodes[1], 1, inner));
    CUDA(cudaGraphAddEventRecordNode(&nodes[3], outer, &nodes[2], 1, end));
    CUDA(cudaGraphDestroy(inner));
    CUDA(cudaGraphInstantiate(&executable, outer, 0));
    CUDA(cudaGraphLaunch(executable, 0));
    expect("a child graph that allocates", data, [](int) { return 3; });
    fill.value = 5;
    CUDA(cudaGraphExecMemsetNodeSetParams(executable, nodes[1], &fill));
    CUDA(cudaGraphLaunch(executable, 0));
    expect("a new fill", data, [](int) { return 11; });
    float milliseconds;
    cudaGraphNodeType type;
    CUDA(cudaEventElapsedTime(&milliseconds, start, end));
    CUDA(cudaGraphNodeGetType(nodes[2], &type));
    EXPECT(milliseconds > 0 && type == cudaGraphNodeTypeGraph);
}

static void check_threads() {
    Buffer<int> data(4 * 32);
    std::vector<std::thread> threads;
    for (int t = 0; t < 4; t++)
        threads.emplace_back([&, t] {
            for (int i = 0; i < 10; i++)
                multiply_add<<<1, 32>>>(data + 32 * t, 1, t);
            CUDA(cudaStreamSynchronize(0));
            cudaSetDevice(1); // an error that the main thread must not see
        });
    for (std::thread &thread : threads)
        thread.join();
    expect("host threads", data, [](int i) { return i / 32 * 10; });
}

int main(int argc, char **) {
    CUDA(cudaStreamCreate(&first));
    CUDA(cudaStreamCreate(&second));
    if (argc > 1)
        check_times();
    check_capture();
    check_graph_by_hand();
    check_nested_graphs();
    check_threads();
    CUDA(cudaStreamDestroy(first));
    return finish();
}
