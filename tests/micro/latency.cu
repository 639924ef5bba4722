// Cycles for each hop of a random chain, against its footprint.
//
//     A/KIB         gpu-latency A: one thread, 128-byte slots, a different word on each of 16 laps
//     B/KIB         gpu-latency B: 64 threads, 64-byte slots
//     index/BYTES   index-chase: one thread, 32-bit indexes, 128-byte slots
#include "curve.cuh"

enum Variant { A, B, INDEX };

constexpr unsigned UNROLL = 32, HOPS = 4096, WARMING_THREADS = 1024;

struct Chain {
    char *buffer;
    unsigned slots, slot_bytes, words;
    unsigned bits; // enough to number the slots

    // A bijection, so that any stretch of the chain can be found without following it.
    __device__ unsigned slot_at(unsigned place) const {
        unsigned x = place, mask = (1u << bits) - 1;
        do {
#pragma unroll
            for (int round = 0; round < 3; round++) {
                x = (x * 0x9e3779b1u + 0x7f4a7c15u) & mask;
                x ^= x >> (bits + 1) / 2;
            }
        } while (x >= slots);
        return x;
    }
    __device__ char *address_at(unsigned hop) const {
        return buffer + (size_t)slot_at(hop % slots) * slot_bytes + hop / slots % words * 8;
    }
};

template <Variant VARIANT> __global__ void link(Chain chain, unsigned first, unsigned count) {
    unsigned hop = blockIdx.x * blockDim.x + threadIdx.x;
    if (hop >= count)
        return;
    char *from = chain.address_at(first + hop), *to = chain.address_at(first + hop + 1);
    if (VARIANT == INDEX)
        *(int *)from = (to - chain.buffer) / sizeof(int);
    else
        *(char **)from = to;
}

// The whole block makes the first `shared_hops` at once, in order, on the SM that will chase.
template <Variant VARIANT>
__global__ void timed_chase(Chain chain, unsigned shared_hops, int hops, long long *result) {
    int seen = 0;
    for (unsigned base = 0; base < shared_hops; base += blockDim.x) {
        if (base + threadIdx.x < shared_hops)
            seen ^= *(const int *)chain.address_at(base + threadIdx.x);
        __syncthreads();
    }
    if (seen == -1)
        result[1] = seen;
    if (threadIdx.x >= (VARIANT == B ? 64 : 1))
        return;
    // The thread's number keeps the chain out of the uniform registers.
    char *pointer = chain.address_at(shared_hops + threadIdx.x / 64);
    int index = (pointer - chain.buffer) / sizeof(int);
    long long start = 0;
#pragma unroll 1
    for (int round = 0; round < 2; round++) {
        start = clock64();
        if (VARIANT == INDEX) {
            for (int hop = 0; hop < hops; hop++)
                index = ((const int *)chain.buffer)[index];
        } else {
#pragma unroll 1
            for (int hop = 0; hop < hops; hop += UNROLL) {
#pragma unroll
                for (unsigned i = 0; i < UNROLL; i++)
                    pointer = *(char **)pointer;
            }
        }
    }
    result[0] = clock64() - start;
    result[1] = (long long)pointer + index;
}

template <Variant VARIANT> double cycles_per_hop(size_t bytes) {
    Buffer<char> buffer(bytes);
    Buffer<long long> result(2);
    unsigned slot_bytes = VARIANT == B ? 64 : 128;
    Chain chain = {buffer.data, unsigned(bytes / slot_bytes), slot_bytes, VARIANT == A ? 16u : 1u,
                   1};
    while (1u << chain.bits < chain.slots)
        chain.bits++;
    unsigned cycle = chain.slots * chain.words;
    // Near the size of L1 the whole cycle is followed. Past L2 no earlier lap leaves anything.
    bool whole = bytes <= 2 * l1_bytes();
    unsigned hops = (whole ? divide_up(HOPS, cycle) * cycle : HOPS) * scale();
    hops = divide_up(hops, UNROLL) * UNROLL;
    unsigned shared_hops = whole || bytes > 2 * l2_bytes() ? 0 : 2 * chain.slots;
    unsigned links = std::min(cycle, 2 * hops);
    if (VARIANT == A)
        prefer_carve_out(timed_chase<VARIANT>, 0);
    link<VARIANT><<<divide_up(links, 256), 256>>>(chain, shared_hops, links);
    return median_of([&] {
        if (!whole)
            evict_l2();
        timed_chase<VARIANT><<<1, shared_hops    ? WARMING_THREADS
                                  : VARIANT == B ? 64
                                                 : 1>>>(chain, shared_hops, hops, result.data);
        return (double)result.first() / hops;
    });
}

static double measure(Point point) {
    switch (point.choice({"A", "B", "index"})) {
    case A:
        return cycles_per_hop<A>(point.number(0.25, 1 << 24) * KIB);
    case B:
        return cycles_per_hop<B>(point.number(0.25, 1 << 24) * KIB);
    default:
        return cycles_per_hop<INDEX>(point.number(256, 1ull << 32));
    }
}

int main(int argc, char **argv) {
    return print_points(argc, argv, measure,
                        {"A/16", "A/200", "A/280", "A/4096", "A/20000", "A/32000", "A/45000",
                         "A/1000000", "B/16", "B/4096", "B/1000000", "index/16384", "index/4000000",
                         "index/400000000"});
}
