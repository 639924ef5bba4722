// What the host may do and when it waits. An argument chooses other checks; see main.
#include "../programs/check.cuh"

#include <sys/resource.h>
#include <thread>

#define FAILS(call, error) EXPECT((call) == (error) && cudaGetLastError() == (error))

__global__ void increment(int *data) {
    if (data)
        data[threadIdx.x]++;
}

__global__ void linger(long long cycles) {
    for (long long start = clock64(); clock64() - start < cycles;) {
    }
}

static cudaStream_t stream;

// Returns the error of an action during a capture, having checked that an error spoils it.
template <class F> static cudaError_t during_capture(cudaStreamCaptureMode mode, F action) {
    cudaGraph_t graph;
    CUDA(cudaStreamBeginCapture(stream, mode));
    cudaError_t error = action();
    EXPECT(cudaStreamEndCapture(stream, &graph) ==
           (error ? cudaErrorStreamCaptureInvalidated : cudaSuccess));
    cudaGetLastError();
    return error;
}

static void check_capture_rules() {
    const cudaError_t forbidden = cudaErrorStreamCaptureUnsupported;
    auto allocate = [] {
        void *memory;
        return cudaMalloc(&memory, 4);
    };
    auto on_another_thread = [&] {
        cudaError_t error;
        std::thread([&] { error = allocate(); }).join();
        return error;
    };
    auto into_legacy_stream = [] { return increment<<<1, 1>>>(nullptr), cudaGetLastError(); };
    EXPECT(during_capture(cudaStreamCaptureModeGlobal, allocate) == forbidden);
    EXPECT(during_capture(cudaStreamCaptureModeThreadLocal, allocate) == forbidden);
    EXPECT(during_capture(cudaStreamCaptureModeRelaxed, allocate) == cudaSuccess);
    EXPECT(during_capture(cudaStreamCaptureModeGlobal, on_another_thread) == forbidden);
    EXPECT(during_capture(cudaStreamCaptureModeThreadLocal, on_another_thread) == cudaSuccess);
    EXPECT(during_capture(cudaStreamCaptureModeRelaxed, cudaDeviceSynchronize) == forbidden);
    EXPECT(during_capture(cudaStreamCaptureModeRelaxed, into_legacy_stream) ==
           cudaErrorStreamCaptureImplicit);
}

// The copy is queued behind a host function that waits for this thread, so it cannot have blocked.
static void check_staging() {
    static volatile bool has_returned;
    Buffer<int> data(4);
    int rows[2][3] = {{0, 1, -1}, {2, 3, -1}};
    CUDA(cudaStreamAddCallback(
        stream,
        [](cudaStream_t, cudaError_t, void *) {
            while (!has_returned)
                std::this_thread::yield();
        },
        nullptr, 0));
    CUDA(cudaMemcpy2DAsync(data, 8, rows, 12, 8, 2, cudaMemcpyHostToDevice, stream));
    memset(rows, 9, sizeof rows);
    has_returned = true;
    expect("a staged copy", data, [](int i) { return i; });
}

static void check_pools() {
    Buffer<int> result(1);
    cudaMemPool_t pool;
    int *first, *second;
    uint64_t used, high;
    CUDA(cudaMallocAsync(&first, 50ull << 30, stream));
    CUDA(cudaMemsetAsync(first, 0, 4, stream));
    increment<<<1, 1, 0, stream>>>(first);
    CUDA(cudaMemcpyAsync(result, first, 4, cudaMemcpyDefault, stream));
    CUDA(cudaFreeAsync(first, stream));
    FAILS(cudaFreeAsync(first, stream), cudaErrorInvalidValue);
    CUDA(cudaMallocAsync(&second, 50ull << 30, stream));
    CUDA(cudaFreeAsync(second, stream));
    CUDA(cudaDeviceGetDefaultMemPool(&pool, 0));
    CUDA(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &used));
    CUDA(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemHigh, &high));
    EXPECT(first == second && used == 0 && high == 50ull << 30);
    expect("work before a free", result, [](int) { return 1; });
}

static void check_batches_and_advice() {
    int *managed, values[] = {1, 2}, is_read_mostly = 0;
    CUDA(cudaMallocManaged(&managed, 8192));
    void *to[] = {managed + 1, managed};
    const void *from[] = {values, values + 1};
    size_t sizes[] = {4, 4}, start = 0;
    cudaMemcpyAttributes attributes = {cudaMemcpySrcAccessOrderStream};
    CUDA(cudaMemcpyBatchAsync(to, from, sizes, 2, &attributes, &start, 1, stream));
    CUDA(cudaStreamSynchronize(stream));
    EXPECT(managed[0] == 2 && managed[1] == 1);
    CUDA(cudaMemAdvise(managed, 4096, cudaMemAdviseSetReadMostly, {}));
    for (size_t bytes : {4096, 8192}) {
        CUDA(cudaMemRangeGetAttribute(&is_read_mostly, 4, cudaMemRangeAttributeReadMostly, managed,
                                      bytes));
        EXPECT(is_read_mostly == (bytes == 4096));
    }
}

// On two SMs. The urgent kernel is launched last, and overtakes the other's waiting blocks.
static void check_times() {
    cudaStream_t urgent;
    cudaEvent_t ends[2];
    int least, greatest, priority;
    float milliseconds;
    CUDA(cudaDeviceGetStreamPriorityRange(&least, &greatest));
    CUDA(cudaStreamCreateWithPriority(&urgent, 0, -100));
    CUDA(cudaStreamGetPriority(urgent, &priority));
    EXPECT(least == 0 && greatest == -5 && priority == greatest);
    for (int i = 0; i < 2; i++) {
        CUDA(cudaEventCreate(&ends[i]));
        linger<<<16, 1024, 0, i ? urgent : stream>>>(10000);
        CUDA(cudaEventRecord(ends[i], i ? urgent : stream));
    }
    EXPECT(cudaEventElapsedTime(&milliseconds, ends[1], ends[0]) == cudaErrorNotReady);
    CUDA(cudaDeviceSynchronize());
    CUDA(cudaEventElapsedTime(&milliseconds, ends[1], ends[0]));
    EXPECT(milliseconds > 0);
}

static long peak_kilobytes_after(int rounds) {
    for (int i = 0; i < rounds; i++) {
        cudaStream_t own;
        cudaEvent_t event;
        CUDA(cudaStreamCreate(&own));
        CUDA(cudaEventCreate(&event));
        CUDA(cudaEventRecord(event, own));
        CUDA(cudaEventDestroy(event));
        CUDA(cudaStreamDestroy(own));
    }
    rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

// What the host writes after a fill has returned stays, with no wait between them.
static void check_fills() {
    int *memories[2];
    CUDA(cudaMallocManaged(&memories[0], 1024));
    CUDA(cudaMallocHost(&memories[1], 1024));
    for (int *memory : memories) {
        CUDA(cudaMemset(memory, 1, 1024));
        EXPECT(memory[0] == 0x01010101);
        CUDA(cudaMemset2D(memory, 512, 0, 512, 2));
        memory[0] = 7;
        increment<<<1, 2>>>(memory);
        CUDA(cudaDeviceSynchronize());
        EXPECT(memory[0] == 8 && memory[1] == 1);
    }
}

int main(int argc, char **argv) {
    const char *choice = argc > 1 ? argv[1] : "";
    CUDA(cudaStreamCreate(&stream));
    if (!strcmp(choice, "timed")) {
        check_times();
    } else if (!strcmp(choice, "many")) {
        long before = peak_kilobytes_after(10000);
        EXPECT(peak_kilobytes_after(1000000) - before < 4096);
    } else if (!strcmp(choice, "rejected")) {
        increment<<<1, 3000>>>(nullptr);
        EXPECT(cudaGetLastError() == cudaErrorInvalidConfiguration);
        increment<<<1, 2000>>>(nullptr);
    } else {
        check_capture_rules();
        check_staging();
        check_fills();
        check_pools();
        check_batches_and_advice();
    }
    return finish();
}
