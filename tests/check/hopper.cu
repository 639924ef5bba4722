// Clusters, bulk copies, programmatic launches and wgmma.
#include "../../traces/async.cuh"
#include "cases.cuh"

#include <cooperative_groups.h>

namespace cg = cooperative_groups;

#define IN_PAIRS __global__ void __cluster_dims__(2)

template <bool MENDED> IN_PAIRS block_sync_for_cluster_sync(const int *in, int *out) {
    __shared__ int s[THREADS];
    cg::cluster_group cluster = cg::this_cluster();
    int t = threadIdx.x, i = cluster.thread_rank();
    int *other = cluster.map_shared_rank(s, blockIdx.x ^ 1);
    cluster.sync();
    s[t] = in[i]; // race: block_sync_for_cluster_sync
    if (MENDED)
        cluster.sync();
    else
        __syncthreads();
    out[i] = other[t]; // race: block_sync_for_cluster_sync
    cluster.sync();
}
MISTAKE_IN(block_sync_for_cluster_sync, 2, THREADS, 2 * THREADS, i ^ THREADS);

template <bool MENDED> IN_PAIRS cluster_histogram(const int *in, int *out) {
    __shared__ int bins[THREADS];
    cg::cluster_group cluster = cg::this_cluster();
    int t = threadIdx.x;
    int *other = cluster.map_shared_rank(bins, blockIdx.x ^ 1);
    bins[t] = 0;
    cluster.sync();
    atomicAdd(&other[in[t]], 1); // race: cluster_histogram
    if (MENDED)
        cluster.sync();
    out[cluster.thread_rank()] = bins[t]; // race: cluster_histogram
    cluster.sync();
}
MISTAKE_IN(cluster_histogram, 2, THREADS, 2 * THREADS, 1);

template <bool MENDED> IN_PAIRS store_after_cluster_arrival(const int *in, int *out) {
    __shared__ int s[THREADS];
    cg::cluster_group cluster = cg::this_cluster();
    int t = threadIdx.x, i = cluster.thread_rank();
    int *other = cluster.map_shared_rank(s, blockIdx.x ^ 1);
    cluster.sync();
    if (!MENDED)
        cluster.barrier_arrive();
    other[t] = in[i]; // race: store_after_cluster_arrival
    if (MENDED)
        cluster.barrier_arrive();
    cluster.barrier_wait();
    out[i] = s[t]; // race: store_after_cluster_arrival
    cluster.sync();
}
MISTAKE_IN(store_after_cluster_arrival, 2, THREADS, 2 * THREADS, i ^ THREADS);

// Bulk copies.

__device__ inline void fence_proxy() {
    asm volatile("fence.proxy.async;" ::: "memory");
}

__device__ inline void prepare(Barrier &barrier, int arrivals = 1) {
    if (threadIdx.x == 0)
        barrier.init(arrivals);
    fence_proxy();
    __syncthreads();
}

// These are macros so that each copy has the line of its use.
#define LOAD_BULK(to, from, bytes, landed)                                                         \
    asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes "              \
                 "[%0], [%1], %2, [%3];" ::"r"(shared_address(to)),                                \
                 "l"(from), "r"(bytes), "r"(shared_address(&landed))                               \
                 : "memory")
#define STORE_BULK(to, from)                                                                       \
    asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;"                     \
                 "cp.async.bulk.commit_group;" ::"l"(to),                                          \
                 "r"(shared_address(from)), "n"(BYTES)                                             \
                 : "memory")
#define STORE_TILE(map, from)                                                                      \
    asm volatile("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%2, %2}], [%1];"     \
                 "cp.async.bulk.commit_group;" ::"l"(&map),                                        \
                 "r"(shared_address(from)), "r"(0)                                                 \
                 : "memory")

__device__ inline void await_sources() {
    asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
}

__device__ inline void await_stores() {
    asm volatile("cp.async.bulk.wait_group 0;" ::: "memory");
}

template <bool MENDED> __global__ void unawaited_bulk_load(const int *in, int *out) {
    alignas(16) __shared__ int s[THREADS];
    __shared__ Barrier landed;
    prepare(landed);
    if (threadIdx.x == 0) {
        landed.arrive_and_expect(BYTES);
        LOAD_BULK(s, in, BYTES, landed); // unfinished-copy: unawaited_bulk_load
    }
    if (MENDED)
        landed.wait(0);
    else
        __syncthreads();
    out[threadIdx.x] = s[threadIdx.x]; // unfinished-copy: unawaited_bulk_load
    landed.wait(0);
}
MISTAKE_IN(unawaited_bulk_load, 1, THREADS, THREADS, i);

template <bool MENDED> __global__ void wrong_barrier(const int *in, int *out) {
    alignas(16) __shared__ int s[2][THREADS];
    __shared__ Barrier landed[2];
    prepare(landed[0]);
    prepare(landed[1]);
    for (int step = 0; step < in[2]; step++) {
        if (threadIdx.x == 0) {
            landed[step].arrive_and_expect(BYTES);
            LOAD_BULK(s[step], in, BYTES, landed[step]); // unfinished-copy: wrong_barrier
        }
        __syncthreads();
        // The first barrier's phase is over, so a second wait for it returns at once.
        landed[MENDED ? step : 0].wait(0);
        out[threadIdx.x] += s[step][threadIdx.x]; // unfinished-copy: wrong_barrier
    }
    landed[1].wait(0);
}
MISTAKE_IN(wrong_barrier, 1, THREADS, THREADS, 2 * i);

// The second load may land while other warps still read the first.
template <bool MENDED> __global__ void stage_refilled_early(const int *in, int *out) {
    alignas(16) __shared__ int s[THREADS];
    __shared__ Barrier landed[2];
    prepare(landed[0]);
    prepare(landed[1]);
    for (int step = 0; step < in[2]; step++) {
        if (threadIdx.x == 0) {
            landed[step].arrive_and_expect(BYTES);
            // race or unfinished-copy: stage_refilled_early
            LOAD_BULK(s, in + 4 * step, BYTES, landed[step]);
        }
        landed[step].wait(0);
        out[threadIdx.x] += s[threadIdx.x]; // race or unfinished-copy: stage_refilled_early
        if (MENDED)
            __syncthreads();
    }
}
MISTAKE_IN(stage_refilled_early, 1, THREADS, THREADS, 2 * i + 4);

template <bool MENDED> __global__ void bulk_source_overwritten(const int *in, int *out) {
    alignas(16) __shared__ int s[THREADS];
    int t = threadIdx.x;
    for (int step = 0; step < in[2]; step++) {
        s[t] = in[step * THREADS + t]; // unfinished-copy: bulk_source_overwritten
        fence_proxy();
        __syncthreads();
        if (t == 0)
            STORE_BULK(out + step * THREADS, s); // unfinished-copy: bulk_source_overwritten
        if (MENDED)
            await_sources();
        __syncthreads();
    }
    await_stores();
}
MISTAKE_IN(bulk_source_overwritten, 1, THREADS, 2 * THREADS, i);

template <bool MENDED> __global__ void bulk_store_read_back(const int *in, int *out) {
    alignas(16) __shared__ int s[THREADS];
    int t = threadIdx.x;
    s[t] = in[t];
    fence_proxy();
    __syncthreads();
    if (t == 0)
        STORE_BULK(out, s); // unfinished-copy: bulk_store_read_back
    if (MENDED)
        await_stores();
    else
        await_sources();
    __syncthreads();
    out[THREADS + t] = out[t]; // unfinished-copy: bulk_store_read_back
}
MISTAKE_IN(bulk_store_read_back, 1, THREADS, 2 * THREADS, i % THREADS);

template <bool MENDED> __global__ void bulk_store_without_barrier(const int *in, int *out) {
    alignas(16) __shared__ int s[THREADS];
    int t = threadIdx.x;
    s[t] = in[t]; // race or unfinished-copy: bulk_store_without_barrier
    fence_proxy();
    if (MENDED)
        __syncthreads();
    if (t == 0)
        STORE_BULK(out, s); // race or unfinished-copy: bulk_store_without_barrier
    await_stores();
}
MISTAKE_IN(bulk_store_without_barrier, 1, THREADS, THREADS, i);

// A tile of eight rows has one word for each thread.
constexpr int ROWS = 8, TWO_ONES = 0x3f803f80;

template <bool MENDED>
__global__ void read_tile(const __grid_constant__ CUtensorMap map, int *out) {
    alignas(1024) __shared__ int s[THREADS];
    __shared__ Barrier landed;
    prepare(landed);
    if (threadIdx.x == 0) {
        landed.arrive_and_expect(BYTES);
        load_tile(s, map, 0, 0, landed); // unfinished-copy: only_issuer_awaits_tile
        landed.wait(0);
    }
    if (MENDED)
        __syncthreads();
    out[threadIdx.x] = s[threadIdx.x]; // unfinished-copy: only_issuer_awaits_tile
}

MISTAKE(only_issuer_awaits_tile) {
    Buffer<int> matrix(THREADS, [](int) { return TWO_ONES; }), out(THREADS);
    read_tile<MENDED><<<1, THREADS>>>(tiles_of((bf16 *)matrix.device, ROWS, 64, ROWS), out);
    expect("tile", out, [](int) { return TWO_ONES; });
}

template <bool MENDED>
__global__ void write_tile(const __grid_constant__ CUtensorMap map, int *out) {
    alignas(1024) __shared__ int s[THREADS];
    int t = threadIdx.x;
    s[t] = TWO_ONES;
    fence_proxy();
    __syncthreads();
    if (t == 0)
        STORE_TILE(map, s); // race or unfinished-copy: tile_source_overwritten
    // Only the thread that started the copy has anything to wait for.
    await_sources();
    if (MENDED)
        __syncthreads();
    s[t] = t; // race or unfinished-copy: tile_source_overwritten
    __syncthreads();
    out[t] = s[t ^ 32];
    await_stores();
}

MISTAKE(tile_source_overwritten) {
    Buffer<int> matrix(THREADS), out(THREADS);
    write_tile<MENDED><<<1, THREADS>>>(tiles_of((bf16 *)matrix.device, ROWS, 64, ROWS), out);
    expect("tile", matrix, [](int) { return TWO_ONES; });
}

// Programmatic dependent launch.

__global__ void primary(int *items) {
    cudaTriggerProgrammaticLaunchCompletion();
    items[threadIdx.x] = threadIdx.x; // race: dependent_without_wait, dependent_reads_early
}

template <bool WAITS_FIRST, bool WAITS_LAST> __global__ void dependent(int *items, int *out) {
    if (WAITS_FIRST)
        cudaGridDependencySynchronize();
    int item = items[threadIdx.x]; // race: dependent_without_wait, dependent_reads_early
    if (WAITS_LAST)
        cudaGridDependencySynchronize();
    out[threadIdx.x] = item;
}

static void launch_both(void (*second)(int *, int *)) {
    Buffer<int> items(THREADS), out(THREADS);
    cudaLaunchAttribute overlap = {cudaLaunchAttributeProgrammaticStreamSerialization};
    overlap.val.programmaticStreamSerializationAllowed = 1;
    cudaLaunchConfig_t launch = {1, THREADS, 0, new_stream(), &overlap, 1};
    primary<<<1, THREADS, 0, launch.stream>>>(items);
    CUDA(cudaLaunchKernelEx(&launch, second, items.device, out.device));
    expect("out", out, own_index);
}

MISTAKE(dependent_without_wait) {
    launch_both(dependent<MENDED, false>);
}

MISTAKE(dependent_reads_early) {
    launch_both(dependent<MENDED, !MENDED>);
}

// Warpgroup products.

struct alignas(1024) Operands {
    int a[64 * 32], b[8 * 32];
};

#define MULTIPLY(sums, operands)                                                                   \
    asm volatile("wgmma.fence.sync.aligned;"                                                       \
                 "wgmma.mma_async.sync.aligned.m64n8k16.f32.bf16.bf16 {%0, %1, %2, %3}, %4, %5, "  \
                 "1, 1, 1, 0, 0; wgmma.commit_group.sync.aligned;"                                 \
                 : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])                      \
                 : "l"(tile_descriptor(operands.a)), "l"(tile_descriptor(operands.b))              \
                 : "memory")

template <int GROUPS_LEFT> __device__ void await_products(float (&sums)[4]) {
    asm volatile("wgmma.wait_group.sync.aligned %4;"
                 : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
                 : "n"(GROUPS_LEFT)
                 : "memory");
}

__device__ inline void fill(Operands &operands, int value) {
    for (int i = threadIdx.x; i < sizeof operands / sizeof(int); i += 128) {
        // unfinished-copy: operands_overwritten
        // race or unfinished-copy: operands_without_barrier
        ((int *)&operands)[i] = value;
    }
    fence_proxy();
}

template <bool MENDED> __global__ void operands_overwritten(const int *in, int *out) {
    __shared__ Operands operands;
    float sums[4] = {};
    fill(operands, TWO_ONES);
    __syncthreads();
    MULTIPLY(sums, operands); // unfinished-copy: operands_overwritten
    if (MENDED)
        await_products<0>(sums);
    __syncthreads();
    fill(operands, in[0]);
    await_products<0>(sums);
    out[threadIdx.x] = sums[0];
}
MISTAKE_IN(operands_overwritten, 1, 128, 128, 16);

template <bool MENDED> __global__ void operands_without_barrier(const int *in, int *out) {
    __shared__ Operands operands;
    float sums[4] = {};
    fill(operands, TWO_ONES);
    if (MENDED)
        __syncthreads();
    MULTIPLY(sums, operands); // race or unfinished-copy: operands_without_barrier
    await_products<0>(sums);
    out[threadIdx.x] = sums[0];
}
MISTAKE_IN(operands_without_barrier, 1, 128, 128, 16);
