// What the sample programs share.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <vector>

#ifdef __HIP__
#include <hip/hip_runtime.h>
#define cudaMalloc hipMalloc
#define cudaMemcpy hipMemcpy
#define cudaMemcpyDeviceToHost hipMemcpyDeviceToHost
#define cudaMemcpyHostToDevice hipMemcpyHostToDevice
#define cudaMemset hipMemset
#endif

template <class T> T *to_device(const std::vector<T> &items) {
    T *copy = nullptr;
    cudaMalloc(&copy, items.size() * sizeof(T));
    cudaMemcpy(copy, items.data(), items.size() * sizeof(T), cudaMemcpyHostToDevice);
    return copy;
}

template <class T> std::vector<T> to_host(const T *items, size_t count) {
    std::vector<T> copy(count);
    cudaMemcpy(copy.data(), items, count * sizeof(T), cudaMemcpyDeviceToHost);
    return copy;
}

inline int argument(int argc, char **argv, int index, int otherwise) {
    return index < argc ? atoi(argv[index]) : otherwise;
}

// From -1 to 1, and the same on every host.
inline float next_random() {
    static unsigned long long state = 1;
    state = state * 6364136223846793005 + 1442695040888963407;
    return int(state >> 32) * 0x1p-31f;
}

// Also clears the result, so that the next kernel has to earn it.
template <class T> bool matches(const char *what, T *result, const std::vector<T> &expected) {
    std::vector<T> copy = to_host(result, expected.size());
    cudaMemset(result, 0, copy.size() * sizeof(T));
    printf("%s: %s\n", what, copy == expected ? "correct" : "WRONG");
    return copy == expected;
}
