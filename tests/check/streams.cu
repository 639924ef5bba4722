// Work in different streams, and the host beside it.
#include "cases.cuh"

__global__ void produce(int *items) {
    int t = threadIdx.x;
    // race: two_streams, non_blocking_stream, no_wait_for_event, event_recorded_early
    // race: graph_without_edge, capture_without_edge, download_beside_kernel, memset_beside_kernel
    // host-access: managed_result, mapped_result, wrong_stream_synchronised, stale_event
    items[t] = t;
}

__global__ void consume(const int *items, int *out) {
    int t = threadIdx.x;
    // race: two_streams, non_blocking_stream, no_wait_for_event, event_recorded_early
    // race: graph_without_edge, capture_without_edge, upload_beside_kernel, buffer_refilled
    // host-access: managed_input, mapped_input
    int item = items[t];
    out[t] = item + 1;
}

static int successor(int i) {
    return i + 1;
}

// The device is idle once this is made, so that a case has only the race that it means to.
struct Chain {
    Buffer<int> items{THREADS}, out{THREADS};
    cudaStream_t first = new_stream(cudaStreamNonBlocking);
    cudaStream_t second = new_stream(cudaStreamNonBlocking);

    Chain() {
        CUDA(cudaDeviceSynchronize());
    }
    void produce_in(cudaStream_t stream) {
        produce<<<1, THREADS, 0, stream>>>(items);
    }
    void consume_in(cudaStream_t stream) {
        consume<<<1, THREADS, 0, stream>>>(items, out);
    }
    void check() {
        CUDA(cudaDeviceSynchronize());
        expect("out", out, successor);
    }
    void run(cudaGraph_t graph) {
        cudaGraphExec_t ready;
        CUDA(cudaGraphInstantiate(&ready, graph, 0));
        CUDA(cudaGraphLaunch(ready, first));
        check();
    }
};

static int *numbered(int *items) {
    for (int i = 0; i < THREADS; i++)
        items[i] = i;
    return items;
}

static bool is_numbered(const volatile int *items) {
    int right = 0;
    for (int i = 0; i < THREADS; i++)
        right += items[i] == i;
    return right == THREADS;
}

MISTAKE(two_streams) {
    Chain chain;
    cudaStream_t one = new_stream(), other = new_stream();
    chain.produce_in(one);
    chain.consume_in(MENDED ? one : other);
    chain.check();
}

MISTAKE(non_blocking_stream) {
    Chain chain;
    cudaStream_t stream = new_stream(MENDED ? 0 : cudaStreamNonBlocking);
    chain.produce_in(0);
    chain.consume_in(stream);
    chain.check();
}

MISTAKE(no_wait_for_event) {
    Chain chain;
    chain.produce_in(chain.first);
    cudaEvent_t produced = recorded_in(chain.first);
    if (MENDED)
        CUDA(cudaStreamWaitEvent(chain.second, produced, 0));
    chain.consume_in(chain.second);
    chain.check();
}

MISTAKE(event_recorded_early) {
    Chain chain;
    cudaEvent_t early = recorded_in(chain.first);
    chain.produce_in(chain.first);
    CUDA(cudaStreamWaitEvent(chain.second, MENDED ? recorded_in(chain.first) : early, 0));
    chain.consume_in(chain.second);
    chain.check();
}

static cudaGraphNode_t add_kernel(cudaGraph_t graph, void *kernel, void **arguments) {
    cudaKernelNodeParams launch = {};
    launch.func = kernel;
    launch.gridDim = dim3(1);
    launch.blockDim = dim3(THREADS);
    launch.kernelParams = arguments;
    cudaGraphNode_t node;
    CUDA(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &launch));
    return node;
}

MISTAKE(graph_without_edge) {
    Chain chain;
    cudaGraph_t graph;
    CUDA(cudaGraphCreate(&graph, 0));
    void *arguments[] = {&chain.items.device, &chain.out.device};
    cudaGraphNode_t from = add_kernel(graph, (void *)produce, arguments);
    cudaGraphNode_t to = add_kernel(graph, (void *)consume, arguments);
    if (MENDED) {
#if CUDART_VERSION >= 13000
        CUDA(cudaGraphAddDependencies(graph, &from, &to, nullptr, 1));
#else
        CUDA(cudaGraphAddDependencies(graph, &from, &to, 1));
#endif
    }
    chain.run(graph);
}

MISTAKE(capture_without_edge) {
    Chain chain;
    cudaGraph_t graph;
    CUDA(cudaStreamBeginCapture(chain.first, cudaStreamCaptureModeGlobal));
    cudaEvent_t start = recorded_in(chain.first);
    chain.produce_in(chain.first);
    CUDA(cudaStreamWaitEvent(chain.second, MENDED ? recorded_in(chain.first) : start, 0));
    chain.consume_in(chain.second);
    CUDA(cudaStreamWaitEvent(chain.first, recorded_in(chain.second), 0));
    CUDA(cudaStreamEndCapture(chain.first, &graph));
    chain.run(graph);
}

static void upload(int *to, const int *from, cudaStream_t stream) {
    CUDA(cudaMemcpyAsync(to, from, BYTES, cudaMemcpyHostToDevice, stream));
}

static void download(int *to, const int *from, cudaStream_t stream) {
    CUDA(cudaMemcpyAsync(to, from, BYTES, cudaMemcpyDeviceToHost, stream));
}

MISTAKE(upload_beside_kernel) {
    Chain chain;
    upload(chain.items, numbered(new_pinned()), chain.first);
    chain.consume_in(MENDED ? chain.first : chain.second);
    chain.check();
}

MISTAKE(download_beside_kernel) {
    Chain chain;
    int *result = new_pinned();
    chain.produce_in(chain.first);
    download(result, chain.items, MENDED ? chain.first : chain.second);
    CUDA(cudaDeviceSynchronize());
    EXPECT(is_numbered(result));
}

MISTAKE(memset_beside_kernel) {
    Chain chain;
    CUDA(cudaMemsetAsync(chain.items, 0, BYTES, MENDED ? chain.first : 0));
    chain.produce_in(chain.first);
    chain.consume_in(chain.first);
    chain.check();
}

// The kernel waits for its input, but the next input does not wait for the kernel.
MISTAKE(buffer_refilled) {
    Chain chain;
    int *source = numbered(new_pinned());
    for (int round = 0; round < 2; round++) {
        upload(chain.items, source, chain.first);
        CUDA(cudaStreamWaitEvent(chain.second, recorded_in(chain.first), 0));
        chain.consume_in(chain.second);
        if (MENDED)
            CUDA(cudaStreamWaitEvent(chain.first, recorded_in(chain.second), 0));
    }
    chain.check();
}

// race with no line: copy_beside_copy
MISTAKE(copy_beside_copy) {
    Chain chain;
    int *source = numbered(new_pinned()), *result = new_pinned();
    upload(chain.items, source, chain.first);
    download(result, chain.items, MENDED ? chain.first : chain.second);
    CUDA(cudaDeviceSynchronize());
    EXPECT(is_numbered(result));
}

// The host.

template <bool MENDED> static void read_result(int *items) {
    produce<<<1, THREADS>>>(items);
    if (MENDED)
        CUDA(cudaDeviceSynchronize());
    EXPECT(is_numbered(items));
}

MISTAKE(managed_result) {
    read_result<MENDED>(new_managed());
}

MISTAKE(mapped_result) {
    read_result<MENDED>(new_pinned());
}

MISTAKE(wrong_stream_synchronised) {
    Chain chain;
    int *items = new_managed();
    produce<<<1, THREADS, 0, chain.first>>>(items);
    CUDA(cudaStreamSynchronize(MENDED ? chain.first : chain.second));
    EXPECT(is_numbered(items));
}

MISTAKE(stale_event) {
    int *items = new_managed();
    cudaEvent_t start = recorded_in(0);
    produce<<<1, THREADS>>>(items);
    cudaEvent_t stop = recorded_in(0);
    CUDA(cudaEventSynchronize(MENDED ? stop : start));
    EXPECT(is_numbered(items));
}

template <bool MENDED> static void reuse_input(int *items) {
    Chain chain;
    consume<<<1, THREADS>>>(numbered(items), chain.out);
    if (MENDED)
        CUDA(cudaDeviceSynchronize());
    memset(items, 1, BYTES);
    chain.check();
}

MISTAKE(managed_input) {
    reuse_input<MENDED>(new_managed());
}

MISTAKE(mapped_input) {
    reuse_input<MENDED>(new_pinned());
}

// host-access with no line: unfinished_download
MISTAKE(unfinished_download) {
    Buffer<int> items(THREADS, own_index);
    int *result = new_pinned();
    download(result, items, 0);
    if (MENDED)
        CUDA(cudaStreamSynchronize(0));
    EXPECT(is_numbered(result));
}

// host-access with no line: upload_source_overwritten
MISTAKE(upload_source_overwritten) {
    Buffer<int> items(THREADS);
    int *source = numbered(new_pinned());
    upload(items, source, 0);
    if (MENDED)
        CUDA(cudaStreamSynchronize(0));
    memset(source, 1, BYTES);
    expect("items", items, own_index);
}

// Ways to wait that are easy to overlook.

CORRECT(double_buffered_copies) {
    cudaStream_t copies = new_stream(), kernels = new_stream();
    int *sources[] = {new_pinned(), new_pinned()}, *buffers[] = {new_device(), new_device()};
    cudaEvent_t copied[2], consumed[2];
    Buffer<int> out(6 * THREADS);
    for (int round = 0, side = 0; round < 6; round++, side ^= 1) {
        if (round >= 2) {
            CUDA(cudaEventSynchronize(copied[side]));
            CUDA(cudaStreamWaitEvent(copies, consumed[side], 0));
        }
        for (int i = 0; i < THREADS; i++)
            sources[side][i] = round * THREADS + i;
        upload(buffers[side], sources[side], copies);
        copied[side] = recorded_in(copies);
        CUDA(cudaStreamWaitEvent(kernels, copied[side], 0));
        consume<<<1, THREADS, 0, kernels>>>(buffers[side], out.device + round * THREADS);
        consumed[side] = recorded_in(kernels);
    }
    expect("out", out, successor);
}

__global__ void produce_and_signal(int *items, volatile int *done) {
    items[threadIdx.x] = threadIdx.x;
    __threadfence_system();
    __syncthreads();
    if (threadIdx.x == 0) {
        __threadfence_system();
        *done = 1;
    }
}

CORRECT(host_polls_a_flag) {
    int *items = new_pinned(), *done = new_pinned(1);
    *done = 0;
    produce_and_signal<<<1, THREADS>>>(items, done);
    while (!__atomic_load_n(done, __ATOMIC_ACQUIRE))
        continue;
    EXPECT(is_numbered(items));
}

CORRECT(host_functions) {
    Chain chain;
    int *items = new_pinned();
    CUDA(cudaLaunchHostFunc(
        chain.first, [](void *data) { numbered((int *)data); }, items));
    consume<<<1, THREADS, 0, chain.first>>>(items, chain.out);
    produce<<<1, THREADS, 0, chain.first>>>(items);
    auto inspect = [](void *data) { EXPECT(is_numbered((int *)data)); };
    CUDA(cudaLaunchHostFunc(chain.first, inspect, items));
    chain.check();
}

CORRECT(event_query) {
    int *items = new_managed();
    produce<<<1, THREADS>>>(items);
    cudaEvent_t done = recorded_in(0);
    while (cudaEventQuery(done) == cudaErrorNotReady)
        continue;
    EXPECT(is_numbered(items));
}

CORRECT(stream_query) {
    Chain chain;
    chain.produce_in(chain.first);
    while (cudaStreamQuery(chain.first) == cudaErrorNotReady)
        continue;
    chain.consume_in(chain.second);
    CUDA(cudaDeviceSynchronize());
    (void)cudaGetLastError();
    chain.check();
}

CORRECT(blocking_copy_as_a_wait) {
    Buffer<int> other(1);
    int *items = new_managed();
    produce<<<1, THREADS>>>(items);
    other.fetch();
    EXPECT(is_numbered(items));
}

CORRECT(default_stream_between_two) {
    Chain chain;
    cudaStream_t one = new_stream(), other = new_stream();
    chain.produce_in(one);
    CUDA(cudaMemsetAsync(chain.out, 0, BYTES, 0));
    chain.consume_in(other);
    chain.check();
}

// A copy from pageable memory has taken its source by the time that the call returns.
CORRECT(pageable_source_reused) {
    Chain chain;
    int source[THREADS];
    upload(chain.items, numbered(source), chain.first);
    memset(source, 1, BYTES);
    chain.consume_in(chain.first);
    chain.check();
}

CORRECT(host_beside_kernel_in_one_page) {
    int *items = new_pinned(2 * THREADS);
    produce<<<1, THREADS>>>(items);
    EXPECT(is_numbered(numbered(items + THREADS)));
    CUDA(cudaDeviceSynchronize());
    EXPECT(is_numbered(items));
}

CORRECT(host_reads_a_kernels_input) {
    Chain chain;
    int *items = numbered(new_pinned());
    consume<<<1, THREADS>>>(items, chain.out);
    EXPECT(is_numbered(items));
    chain.check();
}

CORRECT(pool_reused_in_order) {
    Chain chain;
    for (cudaStream_t stream : {chain.first, chain.second, chain.first}) {
        int *items;
        CUDA(cudaMallocAsync((void **)&items, BYTES, stream));
        produce<<<1, THREADS, 0, stream>>>(items);
        if (stream == chain.first)
            consume<<<1, THREADS, 0, stream>>>(items, chain.out);
        CUDA(cudaFreeAsync(items, stream));
    }
    chain.check();
}

MISTAKE(one_word_read_early) { // host-access with no line: one_word_read_early
    int *word;
    Buffer<int> in(THREADS, own_index);
    CUDA(cudaMallocHost((void **)&word, BYTES));
    *word = 0;
    CUDA(cudaMemcpyAsync(word, in + 7, sizeof *word, cudaMemcpyDeviceToHost));
    if (MENDED)
        CUDA(cudaDeviceSynchronize());
    EXPECT(*(volatile int *)word == 7);
}

__global__ void read_first_half(const int *halves, int *out) {
    out[threadIdx.x] = halves[threadIdx.x];
}

CORRECT(file_read_beside_a_kernel) {
    constexpr int HALF = 1 << 16;
    int *halves;
    Buffer<int> out(THREADS);
    FILE *zeros = fopen("/dev/zero", "r");
    CUDA(cudaMallocHost((void **)&halves, 2 * HALF * sizeof *halves));
    EXPECT(fread(halves, sizeof *halves, HALF, zeros) == HALF);
    read_first_half<<<1, THREADS>>>(halves, out);
    EXPECT(fread(halves + HALF, sizeof *halves, HALF, zeros) == HALF);
    expect("out", out, [](int) { return 0; });
}
