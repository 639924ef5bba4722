// A matrix times a vector, which is bound by memory and so needs no tensor core. If A's rows lie
// along k, a warp takes a row. Otherwise a thread takes several rows and every so many columns.
#include "sim/blas/kernels/epilogue.cuh"

constexpr int RUN = EPILOGUE_ROWS; // elements that a thread loads at once

// Those from `count` on are 0.
template <BlasType TYPE, bool IS_ALIGNED>
Sums load_run(const Bits<TYPE> *start, long long step, int count) {
    Sums values;
    if (IS_ALIGNED && count >= RUN) {
        Pack<Bits<TYPE>, RUN> bits = *(const Pack<Bits<TYPE>, RUN> *)start;
        EACH_VALUE(i)
            values.at[i] = Format<TYPE>::widen(bits.at[i]);
    } else {
        EACH_VALUE(i)
            values.at[i] = i < count ? Format<TYPE>::widen(start[i * step]) : 0;
    }
    return values;
}

// A vector with no address is all ones, which sums A's rows.
Sum dot_of_row(const Gemm &gemm, const Work &work, int row) {
    const Bits<A_TYPE> *a = element<Bits<A_TYPE>>(gemm.a, work.batch, row, 0);
    const Bits<B_TYPE> *x = element<Bits<B_TYPE>>(gemm.b, work.batch, 0, 0);
    long long x_step = B_IS_ALIGNED ? 1 : gemm.b.column_step;
    Sum sum = 0;
    auto add = [&](int k, int count) {
        Sums as = load_run<A_TYPE, A_IS_ALIGNED>(a + k, 1, count);
        Sums xs = load_run<B_TYPE, B_IS_ALIGNED>(x + k * x_step, x_step, B_IS_ONES ? 0 : count);
        EACH_VALUE(i)
            sum += B_IS_ONES ? as.at[i] : as.at[i] * xs.at[i];
    };
    int k = work.first_k + threadIdx.x % 32 * RUN;
#pragma unroll 4
    for (; k <= work.end_k - RUN; k += 32 * RUN)
        add(k, RUN);
    if (k < work.end_k)
        add(k, work.end_k - k);
    for (int distance = 16; distance; distance /= 2)
        sum += __shfl_xor_sync(WHOLE_WARP, sum, distance);
    return sum;
}

Sums weighted_columns(const Gemm &gemm, const Work &work, int row, int first, int stride) {
    const Bits<A_TYPE> *a = element<Bits<A_TYPE>>(gemm.a, work.batch, row, 0);
    const Bits<B_TYPE> *x = element<Bits<B_TYPE>>(gemm.b, work.batch, 0, 0);
    Sums sums = {};
    auto add_all = [&](int count) {
#pragma unroll 4
        for (int k = work.first_k + first; k < work.end_k; k += stride) {
            Sums as = load_run<A_TYPE, A_IS_ALIGNED>(a + k * gemm.a.column_step, 1, count);
            Sum weight = B_IS_ONES ? 1 : Format<B_TYPE>::widen(x[k * gemm.b.column_step]);
            EACH_VALUE(i)
                sums.at[i] += as.at[i] * weight;
        }
    };
    if (gemm.m - row >= RUN)
        add_all(RUN);
    else if (row < gemm.m)
        add_all(gemm.m - row);
    return sums;
}

KERNEL(THREADS)(ARGUMENT Gemm gemm) {
    constexpr int PIECES = TILE_M / RUN, SLICES = A_IS_ALONG_K ? 1 : THREADS / PIECES;
    __shared__ Sums parts[SLICES][PIECES];
    Work work = work_at<TILE_M, 1>(gemm, blockIdx.x);
    int warp = threadIdx.x / 32, piece = threadIdx.x % PIECES, slice = threadIdx.x / PIECES;
    if constexpr (A_IS_ALONG_K) {
        Sum sum = warp < gemm.m - work.row ? dot_of_row(gemm, work, work.row + warp) : 0;
        if (threadIdx.x % 32 == 0)
            parts[0][0].at[warp] = sum;
    } else {
        parts[slice][piece] = weighted_columns(gemm, work, work.row + piece * RUN, slice, SLICES);
    }
    __syncthreads();
    if (slice)
        return;
    Sums sums = {};
    for (int each = 0; each < SLICES; each++)
        EACH_VALUE(i)
            sums.at[i] += parts[each][piece].at[i];
    Finisher(gemm).deliver(sums, work, piece * RUN, 0);
}
