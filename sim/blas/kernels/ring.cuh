// What the wgmma and tcgen05 products share. Blocks are persistent, and one thread of each keeps a
// ring of stages full by TMA. A cluster of BLOCKS takes tiles one above another, and each of its
// blocks fetches a share of their common B.
#pragma once

#include "sim/blas/kernels/epilogue.cuh"

// A tile's lines are as long as the widest swizzle, which repeats after eight of them. A tile that
// does not lie along k is a row of square boxes.
constexpr int LINE_BYTES = 128, SWIZZLE_BYTES = 8 * LINE_BYTES, BOX_BYTES = TILE_K * LINE_BYTES;
constexpr int MMAS_IN_STAGE = 4;

struct alignas(64) TensorMap {
    char bytes[128];
};

inline unsigned own_rank() {
    return blockIdx.x % BLOCKS;
}

inline void sync_blocks() {
    __syncwarp();
    if constexpr (BLOCKS > 1)
        asm volatile("barrier.cluster.arrive.aligned; barrier.cluster.wait.aligned;" ::: "memory");
    else
        __syncthreads();
}

inline bool is_first_lane() {
    unsigned is_first;
    asm volatile("{.reg .pred p; elect.sync _|p, -1; selp.u32 %0, 1, 0, p;}" : "=r"(is_first));
    return is_first;
}

struct Mbarrier {
    unsigned long long word;

    unsigned in_block(unsigned rank) const {
        unsigned address = shared_address(this);
        if constexpr (BLOCKS > 1)
            asm("mapa.shared::cluster.u32 %0, %0, %1;" : "+r"(address) : "r"(rank));
        return address;
    }
    void init(int count) {
        asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(shared_address(this)), "r"(count));
    }
    void arrive(unsigned rank) {
        asm volatile("mbarrier.arrive.shared::cluster.b64 _, [%0];" ::"r"(in_block(rank))
                     : "memory");
    }
    void expect(int bytes) {
        asm volatile(
            "mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(shared_address(this)),
            "r"(bytes)
            : "memory");
    }
    void wait(unsigned parity) {
        asm volatile("{.reg .pred done; retry: mbarrier.try_wait.parity.shared.b64 done, [%0], %1;"
                     "@!done bra retry;}" ::"r"(shared_address(this)),
                     "r"(parity)
                     : "memory");
    }
};

template <int SIZE> struct Cursor {
    unsigned slot = 0, parity = 0;

    void advance() {
        parity ^= ++slot == SIZE;
        slot = slot == SIZE ? 0 : slot;
    }
};

// Slots that a producer fills and its consumers hand back. All are empty at first.
template <int SIZE> struct Handover {
    Mbarrier full[SIZE], empty[SIZE];

    void init(int consumers) {
        for (int i = 0; i < SIZE; i++) {
            full[i].init(1);
            empty[i].init(consumers);
        }
    }
    void await_full(Cursor<SIZE> at) {
        full[at.slot].wait(at.parity);
    }
    void await_empty(Cursor<SIZE> at) {
        empty[at.slot].wait(at.parity ^ 1);
    }
};

template <int ROWS, bool ALONG_K> struct alignas(SWIZZLE_BYTES) Tile {
    char bytes[ROWS * LINE_BYTES];

    // Calls `copy(address, x, y)` for each box of COUNT rows that begin at `row` of the matrix.
    template <int COUNT, class Copy> void each_box(int offset, int row, int k, Copy copy) {
#pragma unroll
        for (int i = 0; i < COUNT; i += ALONG_K ? COUNT : TILE_K)
            copy(shared_address(bytes + (offset + i) * LINE_BYTES), ALONG_K ? k : row + i,
                 ALONG_K ? row : k);
    }

    // Tells an MMA where its rows are, for one of the stage's parts of k.
    unsigned long long descriptor(int row, int part) const {
        constexpr unsigned long long SWIZZLE =
            __CUDA_ARCH__ >= 1000 ? 2ull << 61 | 1ull << 46 : 1ull << 62;
        constexpr unsigned long long STRIDES =
            (ALONG_K ? 1ull : BOX_BYTES / 16) << 16 | SWIZZLE_BYTES / 16ull << 32;
        unsigned start = shared_address(bytes + row * LINE_BYTES) +
                         part * (ALONG_K ? LINE_BYTES : BOX_BYTES) / MMAS_IN_STAGE;
        return SWIZZLE | STRIDES | start / 16 % (1 << 14);
    }
};

#define LOAD_BOX(modifiers, operands, map, batch, barrier, ...)                                    \
    [&](unsigned to, int x, int y) {                                                               \
        asm volatile("cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::"      \
                     "bytes" modifiers " [%0], [%1, {%2, %3, %4}], [%5]" operands ";" ::"r"(to),   \
                     "l"(&map), "r"(x), "r"(y), "r"(batch), "r"(barrier), ##__VA_ARGS__            \
                     : "memory");                                                                  \
    }

// Calls `act` with each of this block's tiles.
template <class Act> void each_tile(const Gemm &gemm, Act act) {
    unsigned count = count_work<BLOCKS * TILE_M, TILE_N>(gemm);
    for (unsigned index = blockIdx.x / BLOCKS; index < count; index += gridDim.x / BLOCKS) {
        Work work = work_at<BLOCKS * TILE_M, TILE_N>(gemm, index);
        work.row += own_rank() * TILE_M;
        act(work);
    }
}

inline int steps_of(const Work &work) {
    return divide_up(work.end_k - work.first_k, TILE_K);
}

// An operand that the whole batch shares has one matrix in its map.
inline int batch_in(const Matrix &matrix, const Work &work) {
    return matrix.batch_step ? work.batch : 0;
}

template <class Shared> Shared &aligned_shared() {
    static_assert(sizeof(Shared) + SWIZZLE_BYTES <= SHARED_BYTES, "the host's layout differs");
    extern __shared__ char unaligned[];
    return *(Shared *)(unaligned + -shared_address(unaligned) % SWIZZLE_BYTES);
}
