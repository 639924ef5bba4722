// Thrust's sort, scan and reduce.
#include "check.cuh"

#include <algorithm>
#include <numeric>
#include <thrust/execution_policy.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sort.h>
#include <vector>

enum { COUNT = 6000 };

// A comparison of the user's makes Thrust merge, where it would otherwise sort by radix.
struct ByLowByte {
    __host__ __device__ bool operator()(int a, int b) const {
        return (a & 0xff) < (b & 0xff);
    }
};

int main() {
    Buffer<int> data(COUNT, [](int i) { return int(scramble(i)) >> 14; }), sums(COUNT);
    std::vector<int> wanted(data.host, data.host + COUNT), wanted_sums(COUNT);
    int *begin = data, *end = begin + COUNT;

    EXPECT(thrust::reduce(thrust::device, begin, end) ==
           std::accumulate(wanted.begin(), wanted.end(), 0));

    thrust::inclusive_scan(thrust::device, begin, end, sums.device);
    std::partial_sum(wanted.begin(), wanted.end(), wanted_sums.begin());
    expect("inclusive_scan", sums, [&](int i) { return wanted_sums[i]; });

    thrust::stable_sort(thrust::device, begin, end, ByLowByte());
    std::stable_sort(wanted.begin(), wanted.end(), ByLowByte());
    expect("stable_sort", data, [&](int i) { return wanted[i]; });

    thrust::sort(thrust::device, begin, end);
    std::sort(wanted.begin(), wanted.end());
    expect("sort", data, [&](int i) { return wanted[i]; });
    return finish();
}
