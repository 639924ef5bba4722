// CUB's sort, scan and reduce, at sizes that take several blocks.
#include "check.cuh"

#include <algorithm>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <numeric>
#include <vector>

enum { COUNT = 12000 };

// CUB is called once for the size of its scratch space, and again to do the work.
#define RUN(function, ...)                                                                         \
    do {                                                                                           \
        size_t bytes = 0;                                                                          \
        CUDA(function(nullptr, bytes, __VA_ARGS__));                                               \
        Buffer<char> space(bytes);                                                                 \
        CUDA(function(space.device, bytes, __VA_ARGS__));                                          \
    } while (0)

int main() {
    const int count = COUNT;
    Buffer<float> keys(count, [](int i) { return float(int(scramble(i) % 2001) - 1000); });
    Buffer<float> sorted(count), total(1);
    Buffer<int> indices(count, [](int i) { return i; }), out(count);

    // The keys are small integers, so their sum is exact in any order.
    RUN(cub::DeviceReduce::Sum, keys.device, total.device, count);
    expect("Sum", total, [&](int) { return std::accumulate(keys.host, keys.host + count, 0.0f); });

    RUN(cub::DeviceScan::ExclusiveSum, indices.device, out.device, count);
    expect("ExclusiveSum", out, [](int i) { return i * (i - 1) / 2; });

    RUN(cub::DeviceRadixSort::SortPairs, keys.device, sorted.device, indices.device, out.device,
        count);
    std::vector<int> order(indices.host, indices.host + count);
    std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return keys[a] < keys[b]; });
    expect("SortPairs keys", sorted, [&](int i) { return keys[order[i]]; });
    expect("SortPairs values", out, [&](int i) { return order[i]; });
    return finish();
}
