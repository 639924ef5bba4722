// Prints the microseconds between events round copies from pageable memory, and round waits.
#include "check.cuh"

template <class F> void measure(const char *label, F work) {
    hipEvent_t start, stop;
    float milliseconds = 0;
    CUDA(hipEventCreate(&start));
    CUDA(hipEventCreate(&stop));
    CUDA(hipEventRecord(start));
    work();
    CUDA(hipEventRecord(stop));
    CUDA(hipEventSynchronize(stop));
    CUDA(hipEventElapsedTime(&milliseconds, start, stop));
    printf("%s: %.3f\n", label, 1000 * milliseconds);
}

__global__ void nothing() {
}

int main() {
    Buffer<char> buffer(200000);
    auto copy = [&](size_t bytes) {
        CUDA(hipMemcpy(buffer.device, buffer.host, bytes, hipMemcpyHostToDevice));
    };
    auto launch_and_wait = [](int waits) {
        nothing<<<1, 1>>>();
        while (waits--)
            CUDA(hipDeviceSynchronize());
    };
    measure("short copy", [&] { copy(100000); });
    measure("long copy", [&] { copy(200000); });
    launch_and_wait(1);
    measure("no wait", [&] { launch_and_wait(0); });
    measure("one wait", [&] { launch_and_wait(1); });
    measure("two waits", [&] { launch_and_wait(2); });
}
