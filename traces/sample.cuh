// What the sample programs share.
#pragma once

#include <cstdio>
#include <vector>

template <class T> T *to_device(const std::vector<T> &items) {
    T *copy = nullptr;
    cudaMalloc(&copy, items.size() * sizeof(T));
    cudaMemcpy(copy, items.data(), items.size() * sizeof(T), cudaMemcpyHostToDevice);
    return copy;
}

// Also clears the result, so that the next kernel has to earn it.
template <class T> bool matches(const char *what, T *result, const std::vector<T> &expected) {
    std::vector<T> copy(expected.size());
    cudaMemcpy(copy.data(), result, copy.size() * sizeof(T), cudaMemcpyDeviceToHost);
    cudaMemset(result, 0, copy.size() * sizeof(T));
    printf("%s: %s\n", what, copy == expected ? "correct" : "WRONG");
    return copy == expected;
}
