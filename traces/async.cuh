// Thin wrappers of the PTX that Hopper's and Blackwell's pipelines are made of.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cuda.h>
#include <cuda_bf16.h>

typedef __nv_bfloat16 bf16;

__device__ inline uint32_t shared_address(const void *pointer) {
    return __cvta_generic_to_shared(pointer);
}

// Swizzled tiles must start at a multiple of 1,024 bytes, so ask for that many more.
template <class T> __device__ T &dynamic_shared() {
    extern __shared__ char bytes[];
    return *(T *)(bytes + -shared_address(bytes) % 1024);
}

// True in one lane of the warp, in a way that tells the compiler so.
__device__ inline bool elected() {
    uint32_t chosen;
    asm volatile("{.reg .pred p; elect.sync _|p, -1; selp.u32 %0, 1, 0, p;}" : "=r"(chosen));
    return chosen;
}

struct alignas(8) Barrier {
    uint64_t state;

    __device__ void init(int arrivals) {
        asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(shared_address(this)),
                     "r"(arrivals));
    }
    __device__ void arrive() {
        asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(shared_address(this)) : "memory");
    }
    __device__ void arrive_and_expect(int bytes) {
        asm volatile(
            "mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(shared_address(this)),
            "r"(bytes)
            : "memory");
    }
    // Phases count from 0.
    __device__ void wait(int phase) {
        asm volatile("{.reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], %1; @!p "
                     "bra again;}" ::"r"(shared_address(this)),
                     "r"(phase & 1)
                     : "memory");
    }
};

// The same as cuTensorMapEncodeTiled, without linking the driver.
template <class... Arguments> CUresult encode_tensor_map(Arguments... arguments) {
    void *function = nullptr;
    cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &function, 12000, cudaEnableDefault);
    return ((decltype(&cuTensorMapEncodeTiled))function)(arguments...);
}

// A tile is 64 columns wide, which is the 128 bytes of the widest swizzle.
constexpr int TILE_COLUMNS = 64;

inline CUtensorMap tiles_of(bf16 *matrix, uint64_t rows, uint64_t columns, uint32_t tile_rows) {
    CUtensorMap map;
    cuuint64_t sizes[] = {columns, rows}, pitch = columns * sizeof(bf16);
    cuuint32_t box[] = {TILE_COLUMNS, tile_rows}, steps[] = {1, 1};
    if (encode_tensor_map(&map, CU_TENSOR_MAP_DATA_TYPE_BFLOAT16, 2, matrix, sizes, &pitch, box,
                          steps, CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
                          CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE)) {
        fputs("the matrix cannot be described to the TMA unit\n", stderr);
        exit(2);
    }
    return map;
}

__device__ inline void load_tile(void *to, const CUtensorMap &map, int row, int column,
                                 Barrier &landed) {
    asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes "
                 "[%0], [%1, {%2, %3}], [%4];" ::"r"(shared_address(to)),
                 "l"(&map), "r"(column), "r"(row), "r"(shared_address(&landed))
                 : "memory");
}

// How an MMA finds part of such a tile: groups of eight rows are 1,024 bytes apart.
__device__ inline uint64_t tile_descriptor(const void *start) {
#if __CUDA_ARCH__ >= 1000
    uint64_t layout = 2ull << 61 | 1ull << 46;
#else
    uint64_t layout = 1ull << 62;
#endif
    return shared_address(start) / 16 % (1 << 14) | 1ull << 16 | 1024ull / 16 << 32 | layout;
}
