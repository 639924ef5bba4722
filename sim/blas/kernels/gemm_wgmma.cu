// A matrix product in Hopper's way: a warpgroup multiplies each 64 rows straight from the ring, and
// the blocks of a cluster multicast their shares of B.
#include "sim/blas/kernels/ring.cuh"

constexpr int GROUPS = TILE_M / 64, SUMS = TILE_N / 2;

struct Shared {
    struct {
        Tile<TILE_M, A_IS_ALONG_K> a;
        Tile<TILE_N, B_IS_ALONG_K> b;
    } stages[STAGES];
    Staging<64, 4> stagings[GROUPS];
    Handover<STAGES> ring;
};

#define NAMES_8 "%3,%4,%5,%6"
#define NAMES_16 NAMES_8 ",%7,%8,%9,%10"
#define NAMES_32 NAMES_16 ",%11,%12,%13,%14,%15,%16,%17,%18"
#define TEN(tens)                                                                                  \
    ",%" #tens "0,%" #tens "1,%" #tens "2,%" #tens "3,%" #tens "4,%" #tens "5,%" #tens "6,%" #tens \
    "7,%" #tens "8,%" #tens "9"
#define NAMES_64 NAMES_32 ",%19" TEN(2) ",%30,%31,%32,%33,%34"
#define NAMES_128 NAMES_64 ",%35,%36,%37,%38,%39" TEN(4) TEN(5) ",%60,%61,%62,%63,%64,%65,%66"
#define NAMES_256 NAMES_128 ",%67,%68,%69" TEN(7) TEN(8) TEN(9) TEN(10) TEN(11) TEN(12) ",%130"
#define SUMS_8(kind, i) kind(sums[i]), kind(sums[i + 1]), kind(sums[i + 2]), kind(sums[i + 3])
#define SUMS_16(kind, i) SUMS_8(kind, i), SUMS_8(kind, i + 4)
#define SUMS_32(kind, i) SUMS_16(kind, i), SUMS_16(kind, i + 8)
#define SUMS_64(kind, i) SUMS_32(kind, i), SUMS_32(kind, i + 16)
#define SUMS_128(kind, i) SUMS_64(kind, i), SUMS_64(kind, i + 32)
#define SUMS_256(kind, i) SUMS_128(kind, i), SUMS_128(kind, i + 64)

// The descriptors are outputs only so that they have the same numbers for every width.
#define WGMMA_OF(width, kind, sum, rest)                                                           \
    asm volatile(                                                                                  \
        "{.reg .pred adds; setp.ne.u32 adds, %2, 0; wgmma.mma_async.sync.aligned.m64n" #width      \
        "k" MMA_DEPTH "." sum "." MMA_INPUTS " {" NAMES_##width "}, %0, %1, adds" rest ";}"        \
        : "+l"(a), "+l"(b), "+r"(adds), SUMS_##width(kind, 0))
#define WGMMA(...) WGMMA_OF(__VA_ARGS__)

template <class T>
void multiply(T (&sums)[SUMS], unsigned long long a, unsigned long long b, unsigned adds) {
    if constexpr (A_TYPE == BLAS_I8)
        WGMMA(TILE_N, "+r", "s32", "");
    else if constexpr (BLAS_TYPE_BYTES(A_TYPE) != 2)
        WGMMA(TILE_N, "+f", "f32", ", 1, 1");
    else
        WGMMA(TILE_N, "+f", "f32", ", 1, 1, " TRANSPOSITIONS);
}

template <int GROUPS_LEFT> void await_multiplies() {
    asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(GROUPS_LEFT) : "memory");
}

// The compiler does not know when wgmma writes the sums, and must not read them before this point.
template <class T> void pin(T (&sums)[SUMS]) {
#pragma unroll
    for (int i = 0; i < SUMS; i++) {
        if constexpr (A_TYPE == BLAS_I8)
            asm volatile("" : "+r"(sums[i])::"memory");
        else
            asm volatile("" : "+f"(sums[i])::"memory");
    }
}

void produce(Shared &shared, const Gemm &gemm, const TensorMap &a, const TensorMap &b) {
    constexpr int SHARE = TILE_N / BLOCKS;
    Cursor<STAGES> at;
    each_tile(gemm, [&](const Work &work) {
        int offset = own_rank() * SHARE;
        for (int k = work.first_k, left = steps_of(work); left; left--, k += TILE_K, at.advance()) {
            auto &stage = shared.stages[at.slot];
            shared.ring.await_empty(at);
            shared.ring.full[at.slot].expect(sizeof stage);
            unsigned full = shared_address(&shared.ring.full[at.slot]);
            stage.a.each_box<TILE_M>(0, work.row, k,
                                     LOAD_BOX("", "", a, batch_in(gemm.a, work), full));
            if constexpr (BLOCKS == 1)
                stage.b.each_box<SHARE>(0, work.column, k,
                                        LOAD_BOX("", "", b, batch_in(gemm.b, work), full));
            else
                stage.b.each_box<SHARE>(offset, work.column + offset, k,
                                        LOAD_BOX(".multicast::cluster", ", %6", b,
                                                 batch_in(gemm.b, work), full,
                                                 "h"((unsigned short)((1 << BLOCKS) - 1))));
        }
    });
}

// A stage is handed back once the next one's MMAs have been issued. A tensor core keeps few bits of
// an FP8 sum, so a product that PROMOTES waits for each stage and adds them up itself.
void sum_tile(Shared &shared, Cursor<STAGES> &at, int group, int steps, Sum (&sums)[SUMS]) {
    auto hand_back = [&](int slot) {
        if (threadIdx.x % 128 < BLOCKS)
            shared.ring.empty[slot].arrive(threadIdx.x % 128);
    };
    Sum part[SUMS];
    int last = 0;
    for (int step = 0; step < steps; step++, last = at.slot, at.advance()) {
        const auto &stage = shared.stages[at.slot];
        shared.ring.await_full(at);
        asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
        for (int i = 0; i < MMAS_IN_STAGE; i++)
            multiply(PROMOTES ? part : sums, stage.a.descriptor(64 * group, i),
                     stage.b.descriptor(0, i), !PROMOTES || i);
        asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
        await_multiplies<PROMOTES ? 0 : 1>();
        if (step)
            hand_back(last);
        if constexpr (PROMOTES) {
            pin(part);
#pragma unroll
            for (int i = 0; i < SUMS; i++)
                sums[i] += part[i];
        }
    }
    await_multiplies<0>();
    pin(sums);
    hand_back(last);
}

KERNEL(THREADS)(ARGUMENT Gemm gemm, ARGUMENT TensorMap a, ARGUMENT TensorMap b) {
    Shared &shared = aligned_shared<Shared>();
    int warp = __shfl_sync(WHOLE_WARP, threadIdx.x / 32, 0);
    if (threadIdx.x == 0)
        shared.ring.init(GROUPS * BLOCKS);
    asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
    sync_blocks();
    if (warp < 4 * GROUPS) {
        Finisher finisher(gemm);
        Staging<64, 4> &staging = shared.stagings[warp / 4];
        Cursor<STAGES> at;
        each_tile(gemm, [&](const Work &work) {
            Sum sums[SUMS] = {};
            pin(sums);
            sum_tile(shared, at, warp / 4, steps_of(work), sums);
            staging.drain<TILE_N>(finisher, work, warp / 4 * 64, 0, [&](int first) {
#pragma unroll
                for (int left = 0; left < smaller(TILE_N, STAGED_COLUMNS); left += 8)
                    staging.put_fragment(warp % 4 * 16, left, sums + (first + left) / 2);
            });
        });
    } else if (is_first_lane()) {
        produce(shared, gemm, a, b);
    }
    // A block must outlive the signals that the others send it.
    if constexpr (BLOCKS > 1)
        sync_blocks();
}
