// Copies an operand so that it lies along k and is aligned. For BF16x9 it also splits each FP32
// value into three parts, and lays out the nine products of parts one after another along k.
#include "sim/blas/kernels/elements.cuh"

constexpr int RUN = 4; // elements along k that a thread writes at once

typedef Bits<X_TYPE> Input;
typedef Pack<unsigned short, RUN> Parts;

// The smallest products come first, so that they are not lost against the largest. An infinity or a
// NaN takes part only in the last, since it would make a NaN of the other operand's zero parts.
template <class T> void write_parts(Parts *to, long long distance, Pack<T, RUN> values) {
    constexpr int ORDER[2][8] = {{2, 1, 2, 0, 1, 2, 0, 1}, {2, 2, 1, 2, 1, 0, 1, 0}};
    Parts parts[3], last;
#pragma unroll
    for (int i = 0; i < RUN; i++) {
        float value = values.at[i], rest = isfinite(value) ? value : 0;
#pragma unroll
        for (Parts &part : parts) {
            part.at[i] = __float_as_uint(rest) >> 16;
            rest -= Format<BLAS_BF16>::widen(part.at[i]);
        }
        last.at[i] = isfinite(value) ? parts[0].at[i] : Format<BLAS_BF16>::narrow(value);
    }
#pragma unroll
    for (int i = 0; i < 8; i++)
        to[i * distance] = parts[ORDER[IS_B][i]];
    to[8 * distance] = last;
}

template <class T>
void write_run(const Packing &packing, long long line, int k, Pack<T, RUN> values) {
    int runs = packing.padded_depth / RUN;
    if constexpr (SPLITS)
        write_parts((Parts *)packing.to + 9 * line * runs + k / RUN, runs, values);
    else
        ((Pack<T, RUN> *)packing.to)[line * runs + k / RUN] = values;
}

KERNEL(VECTOR_THREADS)(ARGUMENT Packing packing) {
    __shared__ Input tile[PACKED_SIDE][PACKED_SIDE + 1];
    unsigned across = (packing.padded_depth - 1) / PACKED_SIDE + 1;
    unsigned down = (packing.rows - 1) / PACKED_SIDE + 1;
    int left = blockIdx.x % across * PACKED_SIDE, top = blockIdx.x / across % down * PACKED_SIDE;
    int batch = blockIdx.x / across / down;
    bool is_along_k = packing.from.column_step == 1;
    const Input *from = element<Input>(packing.from, batch, top, left);
#pragma unroll
    for (int first = 0; first < PACKED_SIDE; first += VECTOR_THREADS / PACKED_SIDE) {
        int line = first + threadIdx.x / PACKED_SIDE, offset = threadIdx.x % PACKED_SIDE;
        int row = is_along_k ? line : offset, k = is_along_k ? offset : line;
        bool exists = row < packing.rows - top && k < packing.depth - left;
        tile[row][k] =
            exists ? from[row * packing.from.row_step + k * packing.from.column_step] : 0;
    }
    __syncthreads();
    int k = threadIdx.x * RUN % PACKED_SIDE, rows = min(PACKED_SIDE, packing.rows - top);
    for (int row = threadIdx.x * RUN / PACKED_SIDE; row < rows && k < packing.padded_depth - left;
         row += VECTOR_THREADS * RUN / PACKED_SIDE) {
        Pack<Input, RUN> values;
#pragma unroll
        for (int i = 0; i < RUN; i++)
            values.at[i] = tile[row][k + i];
        write_run(packing, (long long)batch * packing.rows + top + row, left + k, values);
    }
}
