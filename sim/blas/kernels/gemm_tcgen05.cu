// A matrix product in Blackwell's way: one thread multiplies from the ring into one of two buffers
// of tensor memory, while eight warps finish the other. A pair of blocks does each MMA together, so
// each holds only its own share of B.
#include "sim/blas/kernels/ring.cuh"

constexpr int FINISHING_WARPS = 8, WARP_M = TILE_M / 4, WARP_N = TILE_N / 2,
              SHARE = TILE_N / BLOCKS;
constexpr int COLUMNS = 2 * TILE_N; // of tensor memory

// A tensor core rounds towards zero, so a product that PROMOTES moves its sums to registers often.
constexpr int STEPS_IN_BUFFER = PROMOTES ? 4 : 1 << 30;

#define TEXT_OF(number) #number
#define GROUP_OF(blocks) ".cta_group::" TEXT_OF(blocks)
#define GROUP GROUP_OF(BLOCKS)

struct Shared {
    struct {
        Tile<TILE_M, A_IS_ALONG_K> a;
        Tile<SHARE, B_IS_ALONG_K> b;
    } stages[STAGES];
    Staging<TILE_M, 4> stagings[FINISHING_WARPS / 4];
    Handover<STAGES> ring;
    Handover<2> buffers;
    unsigned tensor_memory;
};

constexpr unsigned code_of(BlasType type) {
    return type == BLAS_F32 ? 2 : type == BLAS_BF16 || type == BLAS_E5M2 || type == BLAS_I8;
}

constexpr unsigned INSTRUCTION = (A_TYPE == BLAS_I8 ? 2 : 1) << 4 | code_of(A_TYPE) << 7 |
                                 code_of(B_TYPE) << 10 | !A_IS_ALONG_K << 15 | !B_IS_ALONG_K << 16 |
                                 TILE_N / 8 << 17 | BLOCKS * TILE_M / 16 << 24;

inline void fence_after_waiting() {
    asm volatile("tcgen05.fence::after_thread_sync;" ::: "memory");
}

inline void fence_before_signalling() {
    asm volatile("tcgen05.fence::before_thread_sync;" ::: "memory");
}

// In every block, once the MMAs so far have ended.
inline void arrive_when_done(Mbarrier &barrier) {
#define COMMIT "tcgen05.commit" GROUP ".mbarrier::arrive::one.shared::cluster"
    if constexpr (BLOCKS == 1)
        asm volatile(COMMIT ".b64 [%0];" ::"r"(shared_address(&barrier)) : "memory");
    else
        asm volatile(COMMIT ".multicast::cluster.b64 [%0], %1;" ::"r"(shared_address(&barrier)),
                     "h"((unsigned short)3)
                     : "memory");
}

// Both blocks' copies signal the first, which multiplies.
void produce(Shared &shared, const Gemm &gemm, const TensorMap &a, const TensorMap &b) {
    Cursor<STAGES> at;
    each_tile(gemm, [&](const Work &work) {
        for (int k = work.first_k, left = steps_of(work); left; left--, k += TILE_K, at.advance()) {
            auto &stage = shared.stages[at.slot];
            shared.ring.await_empty(at);
            if (own_rank() == 0)
                shared.ring.full[at.slot].expect(BLOCKS * sizeof stage);
            unsigned full = shared.ring.full[at.slot].in_block(0);
            stage.a.each_box<TILE_M>(0, work.row, k,
                                     LOAD_BOX(GROUP, "", a, batch_in(gemm.a, work), full));
            stage.b.each_box<SHARE>(0, work.column + own_rank() * SHARE, k,
                                    LOAD_BOX(GROUP, "", b, batch_in(gemm.b, work), full));
        }
    });
}

void multiply_stages(Shared &shared, Cursor<STAGES> &at, unsigned sums, int steps) {
    for (int step = 0; step < steps; step++, at.advance()) {
        const auto &stage = shared.stages[at.slot];
        shared.ring.await_full(at);
        fence_after_waiting();
#pragma unroll
        for (int i = 0; i < MMAS_IN_STAGE; i++)
            asm volatile("{.reg .pred adds; setp.ne.u32 adds, %4, 0; tcgen05.mma" GROUP
                         ".kind::" MMA_KIND " [%0], %1, %2, %3, adds;}" ::"r"(sums),
                         "l"(stage.a.descriptor(0, i)), "l"(stage.b.descriptor(0, i)),
                         "r"(INSTRUCTION), "r"(step + i));
        arrive_when_done(shared.ring.empty[at.slot]);
    }
}

void multiply(Shared &shared, const Gemm &gemm) {
    Cursor<STAGES> at;
    Cursor<2> buffer;
    unsigned memory = shared.tensor_memory;
    each_tile(gemm, [&](const Work &work) {
        for (int left = steps_of(work); left > 0; left -= STEPS_IN_BUFFER, buffer.advance()) {
            shared.buffers.await_empty(buffer);
            multiply_stages(shared, at, memory + buffer.slot * TILE_N, min(left, STEPS_IN_BUFFER));
            arrive_when_done(shared.buffers.full[buffer.slot]);
        }
    });
}

// Each lane gets its own row.
void read_sums(Sum (&sums)[WARP_N], unsigned address) {
#pragma unroll
    for (int first = 0; first < WARP_N; first += 8) {
        unsigned words[8];
        asm volatile("tcgen05.ld.sync.aligned.32x32b.x8.b32 {%0, %1, %2, %3, %4, %5, %6, %7}, [%8];"
                     : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3]),
                       "=r"(words[4]), "=r"(words[5]), "=r"(words[6]), "=r"(words[7])
                     : "r"(address + first));
        if constexpr (PROMOTES)
            asm volatile("tcgen05.wait::ld.sync.aligned;" ::: "memory");
#pragma unroll
        for (int i = 0; i < 8; i++)
            sums[first + i] =
                PROMOTES ? sums[first + i] + bits_as<Sum>(words[i]) : bits_as<Sum>(words[i]);
    }
    asm volatile("tcgen05.wait::ld.sync.aligned;" ::: "memory");
}

// A warp can reach a quarter of the lanes of tensor memory, and two warps share their columns.
void finish(Shared &shared, const Gemm &gemm, int warp) {
    Finisher finisher(gemm);
    Staging<TILE_M, 4> &staging = shared.stagings[warp / 4];
    Cursor<2> buffer;
    int lane = threadIdx.x % 32, left = warp / 4 * WARP_N;
    unsigned memory = shared.tensor_memory + (warp % 4 * 32 << 16) + left;
    each_tile(gemm, [&](const Work &work) {
        Sum sums[WARP_N] = {};
        int steps = steps_of(work);
        do {
            shared.buffers.await_full(buffer);
            fence_after_waiting();
            read_sums(sums, memory + buffer.slot * TILE_N);
            fence_before_signalling();
            if (is_first_lane())
                shared.buffers.empty[buffer.slot].arrive(0);
            buffer.advance();
        } while (PROMOTES && (steps -= STEPS_IN_BUFFER) > 0);
        staging.drain<WARP_N>(finisher, work, 0, left, [&](int first) {
#pragma unroll
            for (int i = 0; lane < WARP_M && i < smaller(WARP_N, STAGED_COLUMNS); i++)
                staging.at[i][warp % 4 * WARP_M + lane] = sums[first + i];
        });
    });
}

KERNEL(THREADS)(ARGUMENT Gemm gemm, ARGUMENT TensorMap a, ARGUMENT TensorMap b) {
    Shared &shared = aligned_shared<Shared>();
    int warp = __shfl_sync(WHOLE_WARP, threadIdx.x / 32, 0);
    if (threadIdx.x == 0) {
        shared.ring.init(1);
        shared.buffers.init(FINISHING_WARPS * BLOCKS);
        asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
    }
    if (warp == 1)
        asm volatile("tcgen05.alloc" GROUP ".sync.aligned.shared::cta.b32 [%0], %1;"
                     "tcgen05.relinquish_alloc_permit" GROUP
                     ".sync.aligned;" ::"r"(shared_address(&shared.tensor_memory)),
                     "n"(COLUMNS)
                     : "memory");
    fence_before_signalling();
    sync_blocks();
    fence_after_waiting();
    if (warp < FINISHING_WARPS)
        finish(shared, gemm, warp);
    if (warp == FINISHING_WARPS && is_first_lane())
        produce(shared, gemm, a, b);
    if (warp > FINISHING_WARPS && own_rank() == 0 && is_first_lane())
        multiply(shared, gemm);
    sync_blocks();
    if (warp == 1)
        asm volatile("tcgen05.dealloc" GROUP
                     ".sync.aligned.b32 %0, %1;" ::"r"(shared.tensor_memory),
                     "n"(COLUMNS));
}
