// The two ways in which a warp multiplies from shared memory: with mma.sync, or lane by lane. Each
// loads fragments of DEPTH elements along k, and holds WARP_M by WARP_N sums.
#pragma once

#include "sim/blas/kernels/epilogue.cuh"

constexpr int WARP_M = TILE_M / WARPS_M, WARP_N = TILE_N / WARPS_N, BYTES = BLAS_TYPE_BYTES(A_TYPE);

#if USES_TENSOR_CORES

#define FOUR_SUMS(kind) "+" kind(sums[0]), "+" kind(sums[1]), "+" kind(sums[2]), "+" kind(sums[3])

// Sixteen rows by 32 bytes of k, as quarters of 8 rows by 16 bytes. A's go down and then along, and
// B's along and then down, so that the words of each MMA are in consecutive registers.
template <class Word, int WORDS, bool IS_B> struct MmaFragment {
    Word at[WORDS];

    static int row_of(int quarter) {
        return 8 * (IS_B && WORDS == 4 ? quarter / 2 : quarter % 2);
    }
    static int k_of(int quarter) {
        return 16 / BYTES * (IS_B && WORDS == 4 ? quarter % 2 : quarter / 2);
    }

    template <class Tile> void gather(const Tile &tile, int top, int k) {
        constexpr int PER_WORD = sizeof(Word) / BYTES;
        int lane = threadIdx.x % 32;
#pragma unroll
        for (int i = 0; i < WORDS; i++) {
            Pack<Bits<A_TYPE>, PER_WORD> word;
#pragma unroll
            for (int j = 0; j < PER_WORD; j++)
                word.at[j] =
                    *tile.at(top + row_of(i) + lane / 4, k + k_of(i) + lane % 4 * PER_WORD + j);
            at[i] = bits_as<Word>(word);
        }
    }

    template <class Tile> void load(const Tile &tile, int top, int k) {
        int line = threadIdx.x % 8, quarter = threadIdx.x % 32 / 8;
        int row = top + row_of(quarter), depth = k + k_of(quarter);
        if constexpr (BYTES == 8 || (!Tile::IS_ALONG_K && BYTES != 2))
            gather(tile, top, k);
        else if constexpr (Tile::IS_ALONG_K)
            asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                         : "=r"(at[0]), "=r"(at[1]), "=r"(at[2]), "=r"(at[3])
                         : "r"(shared_address(tile.at(row + line, depth))));
        else
            asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                         : "=r"(at[0]), "=r"(at[1]), "=r"(at[2]), "=r"(at[3])
                         : "r"(shared_address(tile.at(row, depth + line))));
        // A tensor core would drop the low bits, and half a unit makes that round to nearest.
        if constexpr (BYTES == 4) {
#pragma unroll
            for (int i = 0; i < WORDS; i++)
                at[i] += isfinite(__uint_as_float(at[i])) << 12;
        }
    }
};

// Each of these takes the first or the second eight of B's rows.
template <class A, class B> void multiply_add(double *sums, const A &a, const B &b, int half) {
#if __CUDA_ARCH__ >= 900
    asm("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5}, {%6}, "
        "{%0, %1, %2, %3};"
        : FOUR_SUMS("d")
        : "d"(a.at[0]), "d"(a.at[1]), "d"(b.at[half]));
#else
#pragma unroll
    for (int i = 0; i < 2; i++)
        asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
            : "+d"(sums[2 * i]), "+d"(sums[2 * i + 1])
            : "d"(a.at[i]), "d"(b.at[half]));
#endif
}

#define MMA(kind, sum)                                                                             \
    asm("mma.sync.aligned.m16n8k" MMA_DEPTH ".row.col." sum "." MMA_INPUTS "." sum                 \
        " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"                         \
        : FOUR_SUMS(kind)                                                                          \
        : "r"(a.at[0]), "r"(a.at[1]), "r"(a.at[2]), "r"(a.at[3]), "r"(b.at[2 * half]),             \
          "r"(b.at[2 * half + 1]))

template <class A, class B> void multiply_add(int *sums, const A &a, const B &b, int half) {
    MMA("r", "s32");
}

template <class A, class B> void multiply_add(float *sums, const A &a, const B &b, int half) {
#if __CUDA_ARCH__ >= 800
    MMA("f", "f32");
#else
#pragma unroll
    for (int i = 0; i < 4; i += 2)
        asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5}, {%6}, "
            "{%0, %1, %2, %3};"
            : FOUR_SUMS("f")
            : "r"(a.at[i]), "r"(a.at[i + 1]), "r"(b.at[2 * half + i / 2]));
#endif
}

template <int SIZE, bool IS_B> struct Fragment : MmaFragment<unsigned, 4, IS_B> {};
template <bool IS_B> struct Fragment<8, IS_B> : MmaFragment<double, 2, IS_B> {};

struct Multiplier {
    static constexpr int DEPTH = 32 / BYTES;

    struct Fragments {
        Fragment<BYTES, false> a[WARP_M / 16];
        Fragment<BYTES, true> b[WARP_N / 16];

        template <class Stage> void load(const Stage &stage, int top, int left, int k) {
#pragma unroll
            for (int i = 0; i < WARP_M / 16; i++)
                a[i].load(stage.a, top + 16 * i, k);
#pragma unroll
            for (int j = 0; j < WARP_N / 16; j++)
                b[j].load(stage.b, left + 16 * j, k);
        }
    };

    Sum sums[WARP_M / 16][WARP_N / 8][4] = {};

    // A tensor core keeps few bits of an FP8 sum, so a product that PROMOTES adds them up itself.
    void multiply(const Fragments &fragments) {
#pragma unroll
        for (int j = 0; j < WARP_N / 8; j++) {
#pragma unroll
            for (int i = 0; i < WARP_M / 16; i++) {
                Sum part[4] = {};
                multiply_add(PROMOTES ? part : sums[i][j], fragments.a[i], fragments.b[j / 2],
                             j % 2);
#pragma unroll
                for (int each = 0; PROMOTES && each < 4; each++)
                    sums[i][j][each] += part[each];
            }
        }
    }

    void stage(Staging<WARP_M> &staging, int first) const {
#pragma unroll
        for (int i = 0; i < WARP_M / 16; i++) {
#pragma unroll
            for (int j = 0; j < STAGED_COLUMNS; j += 8)
                staging.put_fragment(16 * i, j, sums[i][(first + j) / 8]);
        }
    }
};

#else

// A lane's rows of one operand, among LANES that differ. They are chosen so that it loads several
// elements at once, and no two lanes meet in a bank.
template <BlasType TYPE, int ROWS, int LANES, bool IS_ALONG_K> struct LaneFragment {
    static constexpr int COUNT = ROWS / LANES, RUN = BYTES == 8 ? 2 : 4;

    Sum at[COUNT][RUN];

    static int row(int i) {
        int lane = LANES == 8 ? threadIdx.x % 8 : threadIdx.x % 32 / 8;
        return IS_ALONG_K ? i * LANES + lane : (i / RUN * LANES + lane) * RUN + i % RUN;
    }

    template <class Tile> void load(const Tile &tile, int top, int k) {
#pragma unroll
        for (int i = 0; i < COUNT; i++) {
            int first = IS_ALONG_K ? i : i / RUN * RUN, depth = IS_ALONG_K ? 0 : i % RUN;
            auto run = *(const Pack<Bits<TYPE>, RUN> *)tile.at(top + row(first), k + depth);
#pragma unroll
            for (int j = 0; j < RUN; j++)
                (IS_ALONG_K ? at[i][j] : at[first + j][depth]) = Format<TYPE>::widen(run.at[j]);
        }
    }
};

struct Multiplier {
    typedef LaneFragment<A_TYPE, WARP_M, 8, A_IS_ALONG_K> A;
    typedef LaneFragment<B_TYPE, WARP_N, 4, B_IS_ALONG_K> B;
    static constexpr int DEPTH = A::RUN;

    struct Fragments {
        A a;
        B b;

        template <class Stage> void load(const Stage &stage, int top, int left, int k) {
            a.load(stage.a, top, k);
            b.load(stage.b, left, k);
        }
    };

    Sum sums[A::COUNT][B::COUNT] = {};

    void multiply(const Fragments &fragments) {
#pragma unroll
        for (int k = 0; k < DEPTH; k++) {
#pragma unroll
            for (int i = 0; i < A::COUNT; i++) {
#pragma unroll
                for (int j = 0; j < B::COUNT; j++)
                    sums[i][j] += fragments.a.at[i][k] * fragments.b.at[j][k];
            }
        }
    }

    void stage(Staging<WARP_M> &staging, int first) const {
#pragma unroll
        for (int j = first / 4; j < (first + STAGED_COLUMNS) / 4; j++) {
#pragma unroll
            for (int i = 0; i < A::COUNT; i++)
                staging.at[B::row(j) - first][A::row(i)] = sums[i][j];
        }
    }
};

#endif
