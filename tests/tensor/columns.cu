// Tensor memory: the shapes of its loads, its capacity, and what can go wrong with it and with
// mbarriers. An argument names one thing to do wrong.
#include "../../traces/tcgen05.cuh"
#include "../programs/check.cuh"

#include <cuda/ptx>

namespace ptx = cuda::ptx;

// Each cell holds its lane and its column.
__global__ void load_shapes(uint32_t *out) {
    __shared__ uint32_t address;
    if (threadIdx.x < 32)
        allocate_columns(&address, 32);
    sync_tensor_memory();
    float cells[16];
    for (int i = 0; i < 16; i++)
        cells[i] = __int_as_float(threadIdx.x << 8 | i);
    store_columns(address, cells);
    sync_tensor_memory();
    uint32_t words[4][4], upper = own_lanes(address) + (16 << 16);
    ptx::tcgen05_ld_16x64b(words[0], upper);
    ptx::tcgen05_ld_16x128b(words[1], upper);
    ptx::tcgen05_ld_16x256b(words[2], upper);
    ptx::tcgen05_ld_32x32b_pack_16b(words[3], own_lanes(address));
    ptx::tcgen05_wait_ld();
    memcpy(out + 16 * threadIdx.x, words, sizeof words);
    sync_tensor_memory();
    if (threadIdx.x < 32)
        free_columns(address, 32);
}

static uint32_t expected_cell(int i) {
    int thread = i / 16, t = thread % 32, word = i % 4, first = thread - t + 16 + t / 4;
    const int cells[] = {(first + t % 2 * 8) << 8 | (t / 2 % 2 + 2 * word),
                         (first + word % 2 * 8) << 8 | (t % 4 + word / 2 * 4),
                         (first + word / 2 * 8) << 8 | (t % 4 * 2 + word % 2),
                         (thread << 8 | 2 * word) * 0x10001 + 0x10000};
    return cells[i / 4 % 4];
}

template <bool KEEPS_PERMIT = false> __global__ void hold(int columns, int times, bool frees) {
    __shared__ uint32_t address;
    for (int i = 0; i < times; i++)
        asm volatile("tcgen05.alloc.cta_group::1.sync.aligned.b32 [%0], %1;" ::"l"(&address),
                     "r"(columns)
                     : "memory");
    if (!KEEPS_PERMIT)
        asm volatile("tcgen05.relinquish_alloc_permit.cta_group::1.sync.aligned;");
    __nanosleep(10000);
    if (frees)
        free_columns(address, columns);
}

__global__ void copy_and_wait(const int *from, int arrivals, int bytes) {
    __shared__ alignas(16) int tile[16];
    __shared__ Barrier landed;
    if (threadIdx.x == 0) {
        landed.init(arrivals);
        ptx::cp_async_bulk(ptx::space_cluster, ptx::space_global, tile, from, sizeof tile,
                           &landed.state);
        landed.arrive_and_expect(bytes);
    }
    __syncthreads();
    landed.wait(0);
}

__global__ void use_map(const __grid_constant__ CUtensorMap map) {
    __shared__ Barrier landed;
    load_tile(&dynamic_shared<char>(), map, 0, 0, landed);
}

int main(int argc, char **argv) {
    const char *fault = argc > 1 ? argv[1] : "";
    Buffer<uint32_t> cells(128 * 16);
    load_shapes<<<1, 128>>>(cells);
    expect("shapes", cells, expected_cell);
    hold<<<4, 32>>>(128, 1, true);
    hold<<<4, 32>>>(512, 1, true);
    hold<true><<<4, 32>>>(128, 1, true);
    hold<<<1, 32>>>(256, strcmp(fault, "too-many") ? 1 : 3, strcmp(fault, "not-freed"));
    copy_and_wait<<<1, 64>>>((int *)cells.device, strcmp(fault, "arrival") ? 1 : 2,
                             !strcmp(fault, "more-bytes")    ? 80
                             : !strcmp(fault, "fewer-bytes") ? 48
                                                             : 64);
    if (!strcmp(fault, "map"))
        use_map<<<1, 1, 2048>>>({});
    return finish();
}
