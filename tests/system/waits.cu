// Kernels that wait for other kernels and for the host. The argument names a deadlock to get into;
// with none, every wait ends.
#include "../programs/check.cuh"

#include <atomic>
#include <chrono>
#include <thread>

#ifdef __HIP__
#define cudaMallocHost hipHostMalloc
#define cudaStreamQuery hipStreamQuery
#define cudaErrorNotReady hipErrorNotReady
#endif

__global__ void await(volatile int *flag, int value, volatile int *then) {
    while (*flag != value) {
    }
    if (then)
        *then = value;
}

__global__ void raise_flag(volatile int *flag, int value) {
    *flag = value;
}

// Each waits for the other, again and again.
__global__ void rally(int *ball, int side, int strokes) {
    for (int stroke = side; stroke < strokes; stroke += 2) {
        while (atomicCAS(ball, stroke, stroke + 1) != stroke) {
        }
    }
}

static cudaStream_t first, second;

static void wait_for_kernels() {
    Buffer<int> flags(3);
    await<<<1, 1, 0, first>>>(flags, 1, flags + 1);
    raise_flag<<<1, 1, 0, second>>>(flags, 1);
    rally<<<1, 1, 0, first>>>(flags + 2, 0, 10);
    rally<<<1, 1, 0, second>>>(flags + 2, 1, 10);
    expect("kernels that wait for later ones", flags, [](int i) { return i < 2 ? 1 : 10; });
}

static void wait_for_a_copy(int *pinned) {
    Buffer<int> flags(2);
    *pinned = 7;
    await<<<1, 1, 0, first>>>(flags, 7, flags + 1);
    CUDA(cudaMemcpyAsync(flags, pinned, sizeof(int), cudaMemcpyHostToDevice, second));
    expect("a kernel that waits for a copy", flags, [](int) { return 7; });
}

static void wait_for_the_host(volatile int *pinned) {
    pinned[0] = pinned[1] = 0;
    await<<<1, 1, 0, first>>>(pinned, 1, pinned + 1);
    for (int i = 0; i < 3; i++)
        EXPECT(cudaStreamQuery(first) == cudaErrorNotReady);
    pinned[0] = 1;
    CUDA(cudaStreamSynchronize(first));
    EXPECT(pinned[1] == 1);

    // Here the host makes no call while it waits, or none that concerns a stream.
    for (int value = 2; value < 20; value++) {
        await<<<1, 1, 0, first>>>(pinned, value, pinned + 1);
        pinned[0] = value;
        while (pinned[1] != value) {
            if (value > 10)
                cudaGetLastError();
        }
    }
}

static void poll_among_other_calls() {
    Buffer<int> flag(1);
    cudaEvent_t event;
    CUDA(cudaEventCreate(&event));
    raise_flag<<<1, 1, 0, first>>>(flag, 1);
    int polls = 0;
    for (; polls < 1000 && cudaStreamQuery(first) == cudaErrorNotReady; polls++) {
        CUDA(cudaEventRecord(event, second));
        cudaStreamQuery(second);
    }
    EXPECT(polls < 1000);
}

static void wait_for_another_thread() {
    Buffer<int> flags(2);
    await<<<1, 1, 0, first>>>(flags, 3, flags + 1);
    std::thread later([&] {
        std::this_thread::sleep_for(std::chrono::milliseconds(100));
        raise_flag<<<1, 1, 0, second>>>(flags, 3);
    });
    CUDA(cudaStreamSynchronize(first));
    later.join();
    expect("a kernel that waits for another thread's", flags, [](int) { return 3; });
}

#ifndef __HIP__
static std::atomic<int> stage;

static void await_caller(void *) {
    while (stage != 1)
        std::this_thread::yield();
    stage = 2;
}

static void call_back_beside_the_caller() {
    Buffer<int> flag(1);
    CUDA(cudaLaunchHostFunc(first, await_caller, nullptr));
    raise_flag<<<1, 1, 0, second>>>(flag, 1);
    while (cudaStreamQuery(second) == cudaErrorNotReady) {
    }
    stage = 1;
    while (stage != 2)
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    EXPECT(cudaStreamSynchronize(first) == cudaSuccess);
}
#endif

static void deadlock(const char *how) {
    Buffer<int> flags(2);
    cudaEvent_t event;
    CUDA(cudaEventCreate(&event));
    await<<<1, 1, 0, first>>>(flags, 1, flags + 1);
    if (!strcmp(how, "event")) {
        CUDA(cudaEventRecord(event, first));
        CUDA(cudaStreamWaitEvent(second, event, 0));
    }
    if (!strcmp(how, "each-other"))
        await<<<1, 1, 0, second>>>(flags + 1, 1, flags);
    else
        raise_flag<<<1, 1, 0, second>>>(flags, 1);
    CUDA(cudaDeviceSynchronize());
}

int main(int count, char **words) {
    CUDA(cudaStreamCreate(&first));
    CUDA(cudaStreamCreate(&second));
    if (count > 1) {
        deadlock(words[1]);
        return 0;
    }
    int *pinned;
    wait_for_kernels();
    wait_for_another_thread();
    poll_among_other_calls();
#ifdef __HIP__
    // An APU's host may watch the GPU's own memory.
    CUDA(cudaMalloc(&pinned, 2 * sizeof(int)));
    wait_for_the_host(pinned);
#endif
    CUDA(cudaMallocHost(&pinned, 2 * sizeof(int)));
    wait_for_a_copy(pinned);
    wait_for_the_host(pinned);
#ifndef __HIP__
    call_back_beside_the_caller();
#endif
    return finish();
}
