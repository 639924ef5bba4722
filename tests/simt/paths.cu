// The experiment of Dale, "Characterizing Warp Divergence from Pascal to Blackwell": each warp is
// split k ways, and every way has as much work. A block times itself, so this runs on a real GPU
// too.
#include "check.cuh"

enum { WAYS = 32, STEPS = 64 };

// Each way has a constant of its own, so that the compiler cannot merge them.
template <int WAY> __device__ __forceinline__ float walk(float x, int trips) {
#pragma unroll 1
    for (int trip = 0; trip < trips; trip++) {
#pragma unroll
        for (int step = 0; step < STEPS; step++)
            x = fmaf(x, x, -1.0f / (WAY + 3));
    }
    return x;
}

template <int FIRST, int COUNT> struct Ways {
    static __device__ __forceinline__ float take(int way, float x, int trips) {
        if (way < FIRST + COUNT / 2)
            return Ways<FIRST, COUNT / 2>::take(way, x, trips);
        return Ways<FIRST + COUNT / 2, COUNT / 2>::take(way, x, trips);
    }
};

template <int WAY> struct Ways<WAY, 1> {
    static __device__ __forceinline__ float take(int, float x, int trips) {
        return walk<WAY>(x, trips);
    }
};

// The first round fills the instruction cache.
template <class F>
__device__ void time_block(float *results, unsigned *cycles, int rounds, F work) {
    float x = 0;
#pragma unroll 1
    for (int round = 0; round < rounds; round++) {
        __syncthreads();
        unsigned start = clock();
        x = results[threadIdx.x] = work(x);
        __syncthreads();
        *cycles = clock() - start;
    }
}

__global__ void branched(float *results, unsigned *cycles, int ways, int trips, int rounds) {
    int way = threadIdx.x % WAYS % ways;
    time_block(results, cycles, rounds,
               [=](float x) { return Ways<0, WAYS>::take(way, x, trips); });
}

// The same arithmetic, with each lane's constant selected and no branch.
__global__ void predicated(float *results, unsigned *cycles, int ways, int trips, int rounds) {
    int way = threadIdx.x % WAYS % ways;
    float constant = 0;
#pragma unroll
    for (int other = 0; other < WAYS; other++)
        constant = way == other ? -1.0f / (other + 3) : constant;
    time_block(results, cycles, rounds, [=](float x) {
#pragma unroll 1
        for (int trip = 0; trip < trips; trip++) {
#pragma unroll
            for (int step = 0; step < STEPS; step++)
                x = fmaf(x, x, constant);
        }
        return x;
    });
}

static void measure(const char *name, decltype(branched) kernel, int warps, int ways) {
    const int trips = 32, rounds = 2, threads = WAYS * warps;
    Buffer<float> results(threads);
    Buffer<unsigned> cycles(1);
    kernel<<<1, threads>>>(results, cycles, ways, trips, rounds);
    expect(name, results, [&](int thread) {
        float x = 0;
        for (int step = 0; step < rounds * trips * STEPS; step++)
            x = fmaf(x, x, -1.0f / (thread % WAYS % ways + 3));
        return x;
    });
    cycles.fetch();
    printf("%s %d warps %d ways: %u\n", name, warps, ways, cycles[0]);
}

int main() {
    for (int ways = 1; ways <= WAYS; ways *= 2) {
        measure("branched", branched, 1, ways);
        measure("branched", branched, 8, ways);
        measure("branched", branched, 32, ways);
        measure("predicated", predicated, 1, ways);
    }
    return finish();
}
