// A matrix product in Ampere's way, for any layout and alignment: all threads copy tiles into a
// ring of stages, and each warp multiplies its own part.
#include "sim/blas/kernels/multipliers.cuh"

typedef Bits<A_TYPE> Input;

template <int SIZE> struct WordOf { typedef Input Type; };
template <> struct WordOf<16> { typedef uint4 Type; };
template <int SIZE> using Word = typename WordOf<SIZE>::Type;

// Copies `count` of COUNT elements if it `exists`, and fills the rest with zeros.
template <int COUNT> void copy_in(Input *to, const Input *from, bool exists, int count) {
    if constexpr (__CUDA_ARCH__ < 800 || COUNT * BYTES < 4) {
        Pack<Input, COUNT> run = {};
        if (exists && count >= COUNT)
            run = bits_as<Pack<Input, COUNT>>(__ldg((const Word<COUNT * BYTES> *)from));
#pragma unroll
        for (int i = 0; HAS_PARTIAL_RUNS && i < COUNT - 1; i++)
            run.at[i] = exists && count < COUNT && i < count ? from[i] : run.at[i];
        *(Pack<Input, COUNT> *)to = run;
    } else if constexpr (HAS_PARTIAL_RUNS && COUNT > 1) {
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(shared_address(to)),
                     "l"(from), "r"(exists ? count * BYTES : 0));
    } else {
#define COPY_OR_ZERO(cache)                                                                        \
    asm volatile("{.reg .pred zeroes; setp.eq.u32 zeroes, %3, 0; cp.async." cache                  \
                 ".shared.global [%0], [%1], %2, zeroes;}" ::"r"(shared_address(to)),              \
                 "l"(from), "n"(COUNT * BYTES), "r"(+exists))
        if constexpr (COUNT > 1)
            COPY_OR_ZERO("cg");
        else
            COPY_OR_ZERO("ca");
    }
}

inline void end_group_of_copies() {
    if constexpr (__CUDA_ARCH__ >= 800)
        asm volatile("cp.async.commit_group;");
}

template <int GROUPS_LEFT> void await_copies() {
    if constexpr (__CUDA_ARCH__ >= 800)
        asm volatile("cp.async.wait_group %0;" ::"n"(GROUPS_LEFT) : "memory");
    __syncthreads();
}

// It lies as the operand does in global memory, in lines that are padded to spread over the banks.
template <int ROWS, bool ALONG_K, int PAD_BYTES> struct alignas(16) Tile {
    static constexpr bool IS_ALONG_K = ALONG_K;
    static constexpr int LENGTH = ALONG_K ? TILE_K : ROWS, LINES = ALONG_K ? ROWS : TILE_K;

    Input lines[LINES][LENGTH + PAD_BYTES / BYTES];

    const Input *at(int row, int k) const {
        return ALONG_K ? &lines[row][k] : &lines[k][row];
    }

    // The matrix has only so many `rows`, and that much `depth`, from `start` on. There is no
    // branch, so the compiler can spread the copies among the multiplications.
    template <int COUNT> void fill(const Input *start, long long pitch, int rows, int depth) {
        constexpr int RUNS = LENGTH / COUNT, ALL = RUNS * LINES;
        int line = threadIdx.x / RUNS, offset = threadIdx.x % RUNS * COUNT;
        int lines_left = (ALONG_K ? rows : depth) - line,
            length = (ALONG_K ? depth : rows) - offset;
        start += line * pitch + offset;
#pragma unroll
        for (int first = 0; first < ALL; first += THREADS) {
            int down = first / RUNS, along = first % RUNS * COUNT;
            if (ALL >= THREADS || threadIdx.x < ALL)
                copy_in<COUNT>(&lines[line + down][offset + along], start + along,
                               down < lines_left && along < length, min(COUNT, length - along));
            if ((first + THREADS) % RUNS == 0)
                start += (THREADS < RUNS ? 1 : THREADS / RUNS) * pitch;
            // Otherwise the compiler keeps each copy's offset in registers, and spills some.
            asm("" : "+l"(start));
        }
    }
};

struct Stage {
    Tile<TILE_M, A_IS_ALONG_K, A_PAD_BYTES> a;
    Tile<TILE_N, B_IS_ALONG_K, B_PAD_BYTES> b;
};

// What is left of one operand. The host cannot see the pointers in an array, so they are checked
// here.
template <bool ALONG_K, bool IS_ALIGNED> struct Reader {
    const Input *next;
    long long pitch;
    int rows;

    Reader(const Matrix &matrix, const Work &work, int first_row, int all_rows)
        : next(element<Input>(matrix, work.batch, first_row, work.first_k)),
          pitch(ALONG_K ? matrix.row_step : matrix.column_step), rows(all_rows - first_row) {
    }

    template <class Tile> void read(Tile &tile, int depth) {
        if (IS_ALIGNED && (!HAS_POINTER_ARRAYS || is_multiple(next, 16)))
            tile.template fill<16 / BYTES>(next, pitch, rows, depth);
        else
            tile.template fill<1>(next, pitch, rows, depth);
        next += ALONG_K ? TILE_K : TILE_K * pitch;
    }
};

union Shared {
    Stage stages[STAGES];
    Staging<WARP_M> stagings[THREADS / 32];
};
static_assert(sizeof(Shared) <= SHARED_BYTES, "the host's layout differs");

// Each fragment is loaded while the one before it is multiplied, across stages too.
KERNEL(THREADS)(ARGUMENT Gemm gemm) {
    constexpr int PARTS = TILE_K / Multiplier::DEPTH;
    extern __shared__ Shared shared[];
    Stage *stages = shared->stages;
    Work work = work_at<TILE_M, TILE_N>(gemm, blockIdx.x);
    Reader<A_IS_ALONG_K, A_IS_ALIGNED> a(gemm.a, work, work.row, gemm.m);
    Reader<B_IS_ALONG_K, B_IS_ALIGNED> b(gemm.b, work, work.column, gemm.n);
    int unread = work.end_k - work.first_k, filled = 0;
    auto fill_a = [&] { a.read(stages[filled].a, unread); };
    auto fill_b = [&] {
        b.read(stages[filled].b, unread);
        end_group_of_copies();
        unread -= TILE_K;
        filled = filled + 1 == STAGES ? 0 : filled + 1;
    };
#pragma unroll 1
    for (int i = 0; i < STAGES - 1; i++)
        fill_a(), fill_b();
    await_copies<STAGES - 2>();

    int warp = threadIdx.x / 32, top = warp % WARPS_M * WARP_M, left = warp / WARPS_M * WARP_N;
    Multiplier multiplier;
    Multiplier::Fragments fragments[2];
    fragments[0].load(stages[0], top, left, 0);
#pragma unroll 1
    for (int steps = divide_up(work.end_k - work.first_k, TILE_K), stage = 0; steps; steps--) {
#pragma unroll
        for (int part = 0; part < PARTS; part++) {
            if (part == PARTS - 1) {
                await_copies<STAGES - 2>();
                stage = stage + 1 == STAGES ? 0 : stage + 1;
            }
            fragments[(part + 1) % 2].load(stages[stage], top, left,
                                           (part + 1) % PARTS * Multiplier::DEPTH);
            if (part == 0)
                fill_a();
            if (part == (PARTS > 2))
                fill_b();
            multiplier.multiply(fragments[part % 2]);
        }
    }

    // Copies of zeros may still be in flight, to where the sums are about to be staged.
    await_copies<0>();
    Finisher finisher(gemm);
    Staging<WARP_M> &staging = shared->stagings[warp];
    staging.drain<WARP_N>(finisher, work, top, left,
                          [&](int first) { multiplier.stage(staging, first); });
}
