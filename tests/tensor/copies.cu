// Bulk copies, tensor maps and clusters, mostly through NVIDIA's own wrappers.
#include "../../traces/async.cuh"
#include "../programs/check.cuh"

#include <cooperative_groups.h>
#include <cuda/ptx>

namespace cg = cooperative_groups;
namespace ptx = cuda::ptx;

constexpr int SIZES[] = {12, 5, 3, 3, 2}, ELEMENTS = 12 * 5 * 3 * 3 * 2, BOX = 8 * 2 * 2 * 2 * 2;

struct Box {
    int rank, start[5];

    int elements() const {
        return 4 << rank;
    }
    // Of the box's ith element in the tensor, or -1. The second axis takes every other row.
    int index(int i) const {
        int index = 0;
        for (int axis = 0, pitch = 1; axis < rank; i /= axis ? 2 : 8, pitch *= SIZES[axis++]) {
            int at = start[axis] + (axis == 0 ? i % 8 : axis == 1 ? i % 2 * 2 : i % 2);
            if (at < 0 || at >= SIZES[axis])
                return -1;
            index += at * pitch;
        }
        return index;
    }
};

static CUresult describe(CUtensorMap *map, void *tensor, int rank, cuuint32_t width = 8,
                         cuuint64_t pitch = 48,
                         CUtensorMapSwizzle swizzle = CU_TENSOR_MAP_SWIZZLE_NONE,
                         CUtensorMapFloatOOBfill fill = CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE) {
    cuuint64_t sizes[] = {12, 5, 3, 3, 2, 1}, pitches[] = {pitch, 240, 720, 2160, 4320};
    cuuint32_t box[] = {width, 4, 2, 2, 2, 1}, steps[] = {1, 2, 1, 1, 1, 1};
    return encode_tensor_map(map, CU_TENSOR_MAP_DATA_TYPE_FLOAT32, rank, tensor, sizes, pitches,
                             box, steps, CU_TENSOR_MAP_INTERLEAVE_NONE, swizzle,
                             CU_TENSOR_MAP_L2_PROMOTION_NONE, fill);
}

// Loads a box, shows it, and adds it to the tensor that it came from.
template <int RANK>
__global__ void double_box(const __grid_constant__ CUtensorMap map, Box box, float *out) {
    __shared__ alignas(128) float tile[BOX];
    __shared__ Barrier landed;
    int start[RANK];
    memcpy(start, box.start, sizeof start);
    landed.init(1);
    ptx::cp_async_bulk_tensor(ptx::space_cluster, ptx::space_global, tile, &map, start,
                              &landed.state);
    landed.arrive_and_expect(16 << RANK);
    landed.wait(0);
    memcpy(out, tile, 16 << RANK);
    if (start[0] < 0)
        return;
    ptx::cp_reduce_async_bulk_tensor(ptx::space_global, ptx::space_shared, ptx::op_add, &map, start,
                                     tile);
    ptx::cp_async_bulk_commit_group();
    ptx::cp_async_bulk_wait_group(ptx::n32_t<0>());
}

template <int RANK> void check_box(Box box, bool nan = false) {
    Buffer<float> tensor(ELEMENTS, [](int i) { return i + 1; }), out(box.elements());
    CUtensorMap map;
    EXPECT(describe(&map, tensor, RANK, 8, 48, CU_TENSOR_MAP_SWIZZLE_NONE,
                    CUtensorMapFloatOOBfill(nan)) == CUDA_SUCCESS);
    double_box<RANK><<<1, 1>>>(map, box, out);
    expect("box", out, [&](int i) {
        return box.index(i) >= 0 ? box.index(i) + 1.0f : nan ? NAN : 0;
    });
    expect("tensor", tensor, [&](int index) {
        int times = 1;
        for (int i = 0; i < box.elements(); i++)
            times += box.start[0] >= 0 && box.index(i) == index;
        return times * (index + 1.0f);
    });
}

static void check_bad_maps() {
    Buffer<float> tensor(ELEMENTS);
    CUtensorMap map;
    EXPECT(describe(&map, tensor + 1, 2) == CUDA_ERROR_INVALID_VALUE);
    EXPECT(describe(&map, tensor, 6) == CUDA_ERROR_INVALID_VALUE);
    EXPECT(describe(&map, tensor, 2, 6) == CUDA_ERROR_INVALID_VALUE);
    EXPECT(describe(&map, tensor, 2, 260) == CUDA_ERROR_INVALID_VALUE);
    EXPECT(describe(&map, tensor, 2, 8, 52) == CUDA_ERROR_INVALID_VALUE);
    EXPECT(describe(&map, tensor, 2, 12, 48, CU_TENSOR_MAP_SWIZZLE_32B) ==
           CUDA_ERROR_INVALID_VALUE);
    EXPECT(cudaGetLastError() == cudaSuccess);
}

// The first block fetches for all. Each passes the data on to the next, which stores them.
__global__ void __cluster_dims__(3, 1, 1) hand_round(const int *in, int *out) {
    __shared__ alignas(16) int fetched[32], handed[32];
    __shared__ Barrier barriers[2];
    cg::cluster_group cluster = cg::this_cluster();
    int rank = cluster.block_rank(), next = (rank + 1) % 3;
    if (threadIdx.x < 2) {
        barriers[threadIdx.x].init(1);
        barriers[threadIdx.x].arrive_and_expect(128);
    }
    cluster.sync();
    if (rank == 0 && threadIdx.x == 0)
        ptx::cp_async_bulk(ptx::space_cluster, ptx::space_global, fetched, in + blockIdx.x / 3 * 32,
                           128, &barriers[0].state, uint16_t(7));
    barriers[0].wait(0);
    fetched[threadIdx.x] += 1000 * rank;
    __syncthreads();
    if (rank == 1)
        ptx::st_async(cluster.map_shared_rank(handed + threadIdx.x, next), fetched[threadIdx.x],
                      cluster.map_shared_rank(&barriers[1].state, next));
    else if (threadIdx.x == 0)
        ptx::cp_async_bulk(ptx::space_cluster, ptx::space_shared,
                           cluster.map_shared_rank(handed, next), fetched, 128,
                           cluster.map_shared_rank(&barriers[1].state, next));
    barriers[1].wait(0);
    if (threadIdx.x == 0) {
        ptx::cp_async_bulk(ptx::space_global, ptx::space_shared, out + blockIdx.x * 32, handed,
                           128);
        ptx::cp_async_bulk_commit_group();
        ptx::cp_async_bulk_wait_group_read(ptx::n32_t<0>());
    }
    cluster.sync();
}

// Each lane adds to, and then reads, the shared memory of another block.
__global__ void share(int *out) {
    __shared__ int total;
    cg::cluster_group cluster = cg::this_cluster();
    int *theirs = cluster.map_shared_rank(&total, threadIdx.x % cluster.num_blocks());
    total = 0;
    cluster.sync();
    atomicAdd(theirs, blockIdx.y * gridDim.x + blockIdx.x);
    cluster.sync();
    out[(blockIdx.y * gridDim.x + blockIdx.x) * 64 + threadIdx.x] =
        *theirs + 10000 * cluster.block_rank();
    cluster.sync();
}

static void check_clusters() {
    Buffer<int> in(64, [](int i) { return i; }), out(6 * 32), sums(16 * 64);
    hand_round<<<6, 32>>>(in, out);
    expect("multicast", out, [](int i) { return i / 96 * 32 + i % 32 + (i / 32 + 2) % 3 * 1000; });

    cudaLaunchAttribute attribute = {cudaLaunchAttributeClusterDimension};
    attribute.val.clusterDim = {2, 2, 1};
    cudaLaunchConfig_t config = {dim3(4, 4), 64, 0, 0, &attribute, 1};
    CUDA(cudaLaunchKernelEx(&config, share, sums.device));
    expect("distributed shared memory", sums, [](int i) {
        int x = i / 64 % 4, y = i / 256;
        return 16 * (4 * (y / 2 * 8 + x / 2 * 2) + 10) + 10000 * (y % 2 * 2 + x % 2);
    });
    int clusters = 0;
    CUDA(cudaOccupancyMaxActiveClusters(&clusters, share, &config));
    EXPECT(clusters > 100);
    cudaLaunchAttribute together[] = {attribute, {cudaLaunchAttributeCooperative}};
    together[1].val.cooperative = 1;
    cudaLaunchConfig_t too_many = {dim3(2 * clusters + 2, 2), 64, 0, 0, together, 2};
    EXPECT(cudaLaunchKernelEx(&too_many, share, sums.device) == cudaErrorCooperativeLaunchTooLarge);
    attribute.val.clusterDim = {3, 1, 1};
    EXPECT(cudaLaunchKernelEx(&config, share, sums.device) == cudaErrorInvalidClusterSize);
    attribute.val.clusterDim = {4, 4, 1};
    EXPECT(cudaLaunchKernelEx(&config, share, sums.device) == cudaErrorInvalidClusterSize);
    cudaGetLastError();
    CUDA(cudaFuncSetAttribute(share, cudaFuncAttributeNonPortableClusterSizeAllowed, 1));
    CUDA(cudaLaunchKernelEx(&config, share, sums.device));
    expect("a large cluster", sums, [](int i) { return 4 * 120 + 10000 * (i / 64); });
}

__global__ void add(int *data, int cycles) {
    cudaTriggerProgrammaticLaunchCompletion();
    cudaGridDependencySynchronize();
    for (long long start = clock64(); clock64() - start < cycles;) {
    }
    data[0]++;
}

static float time_chain(bool programmatic, int *data) {
    cudaLaunchAttribute attribute = {cudaLaunchAttributeProgrammaticStreamSerialization};
    attribute.val.programmaticStreamSerializationAllowed = programmatic;
    cudaLaunchConfig_t config = {1, 1, 0, 0, &attribute, 1};
    cudaEvent_t events[2];
    for (cudaEvent_t &event : events) {
        for (int i = 0; i < 4; i++)
            CUDA(cudaLaunchKernelEx(&config, add, data, 20000));
        CUDA(cudaEventCreate(&event));
        CUDA(cudaEventRecord(event));
    }
    float milliseconds;
    CUDA(cudaEventSynchronize(events[1]));
    CUDA(cudaEventElapsedTime(&milliseconds, events[0], events[1]));
    return milliseconds;
}

// With an argument, it checks simulated times too.
int main(int argc, char **) {
    check_box<1>({1, {8}});
    check_box<2>({2, {-4, -1}}, true);
    check_box<3>({3, {4, 3, 2}});
    check_box<4>({4, {8, 0, 1, 0}});
    check_box<5>({5, {0, 1, 2, 2, 1}});
    check_bad_maps();
    check_clusters();
    Buffer<int> count(1);
    float plain = time_chain(false, count), overlapped = time_chain(true, count);
    expect("programmatic launches", count, [](int) { return 16; });
    EXPECT(argc == 1 || (overlapped < 0.95f * plain && overlapped > 0.8f * plain));
    return finish();
}
