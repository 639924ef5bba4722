// below_shared KIND reaches just below its shared memory, in one of the ways that Hopper has.
#include <cooperative_groups.h>
#include <cstdio>
#include <cstring>

namespace cg = cooperative_groups;

// Each kernel has no other shared memory, so this is the first of its own.
extern __shared__ __align__(1024) int shared[];

__device__ unsigned address_of(const int *word) {
    return (unsigned)__cvta_generic_to_shared(word);
}

// Only the first lane strays, when `shift` is -1.
__global__ void load(int *data, int shift) {
    data[threadIdx.x] = shared[(int)threadIdx.x + shift];
}

__global__ void store(int *data, int shift) {
    shared[(int)threadIdx.x + shift] = data[threadIdx.x];
}

// Here it is the last lane.
__global__ void atomic(int *data, int shift) {
    data[threadIdx.x] = atomicAdd(&shared[127 - (int)threadIdx.x + shift], 1);
}

__global__ void generic(int *data, int shift) {
    int *volatile pointer = shared;
    data[threadIdx.x] = pointer[(int)threadIdx.x + shift];
}

// A tile of two warps keeps its barrier among the reserved bytes.
__global__ void tile(int *data, int shift) {
    auto pair = cg::tiled_partition<64>(cg::this_thread_block());
    data[threadIdx.x] = pair.shfl(data[threadIdx.x], 40);
    data[threadIdx.x] += shared[(int)threadIdx.x + shift];
}

__global__ void __cluster_dims__(2) remote(int *data, int shift) {
    cg::cluster_group cluster = cg::this_cluster();
    cluster.sync();
    const int *other = cluster.map_shared_rank(shared, cluster.block_rank() ^ 1);
    data[threadIdx.x] = other[(int)threadIdx.x + shift];
    cluster.sync();
}

__global__ void bulk(int *data, int shift) {
    if (threadIdx.x == 0)
        asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 64;"
                     "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::"l"(data),
                     "r"(address_of(shared) + 16 * shift));
}

__global__ void matrix(int *data, int shift) {
    unsigned long long descriptor = address_of(shared) / 16 + shift;
    float d[4] = {};
    asm volatile("wgmma.fence.sync.aligned;"
                 "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0,%1,%2,%3}, %4, %4, 1, 1, "
                 "1, 0, 0;"
                 "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"
                 : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
                 : "l"(descriptor));
    data[threadIdx.x] = __float_as_int(d[0]);
}

int main(int argc, char **argv) {
    const struct {
        const char *name;
        void (*kernel)(int *, int);
    } kinds[] = {{"load", load}, {"store", store},   {"atomic", atomic}, {"generic", generic},
                 {"tile", tile}, {"remote", remote}, {"bulk", bulk},     {"matrix", matrix}};
    int *data;
    cudaMalloc(&data, 128 * sizeof(int));
    for (auto kind : kinds) {
        for (int shift = 0; shift >= -1 && argc > 1 && !strcmp(argv[1], kind.name); shift--) {
            kind.kernel<<<2, 128, 1024>>>(data, shift);
            printf("shift %d: error %d\n", shift, cudaDeviceSynchronize());
        }
    }
    return 0;
}
