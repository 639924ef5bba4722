// Copies an operand so that it lies along k and is aligned. For BF16x9 it also splits each FP32
// value into three parts, and lays out the nine products of parts one after another along k.
#include "sim/blas/kernels/elements.cuh"

typedef Bits<X_TYPE> Input;

// The smallest products come first, so that they are not lost against the largest. An infinity or a
// NaN takes part only in the last, since it would make a NaN of the other operand's zero parts.
template <class T> void write_parts(unsigned short *to, int distance, T value) {
    constexpr int PARTS[2][9] = {{2, 1, 2, 0, 1, 2, 0, 1, 0}, {2, 2, 1, 2, 1, 0, 1, 0, 0}};
    unsigned short parts[3];
    float rest = isfinite(value) ? value : 0;
#pragma unroll
    for (int i = 0; i < 3; i++) {
        parts[i] = __float_as_uint(rest) >> 16;
        rest -= Format<BLAS_BF16>::widen(parts[i]);
    }
#pragma unroll
    for (int i = 0; i < 8; i++)
        to[(long long)i * distance] = parts[PARTS[IS_B][i]];
    to[8ll * distance] = isfinite(value) ? parts[0] : Format<BLAS_BF16>::narrow(value);
}

template <class T> void write_element(const Packing &packing, long long line, int k, T value) {
    if constexpr (SPLITS)
        write_parts((unsigned short *)packing.to + 9 * line * packing.padded_depth + k,
                    packing.padded_depth, value);
    else
        ((T *)packing.to)[line * packing.padded_depth + k] = value;
}

KERNEL(VECTOR_THREADS)(ARGUMENT Packing packing) {
    __shared__ Input tile[PACKED_SIDE][PACKED_SIDE + 1];
    unsigned across = (packing.padded_depth - 1) / PACKED_SIDE + 1;
    unsigned down = (packing.rows - 1) / PACKED_SIDE + 1;
    int left = blockIdx.x % across * PACKED_SIDE, top = blockIdx.x / across % down * PACKED_SIDE;
    int batch = blockIdx.x / across / down, lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    bool is_along_k = packing.from.column_step == 1;
    const Input *from = element<Input>(packing.from, batch, top, left);
#pragma unroll
    for (int i = 0; i < PACKED_SIDE; i += VECTOR_THREADS / 32) {
        int row = is_along_k ? warp + i : lane, k = is_along_k ? lane : warp + i;
        bool exists = row < packing.rows - top && k < packing.depth - left;
        tile[row][k] =
            exists ? from[row * packing.from.row_step + k * packing.from.column_step] : 0;
    }
    __syncthreads();
#pragma unroll
    for (int i = 0; i < PACKED_SIDE; i += VECTOR_THREADS / 32) {
        if (warp + i < packing.rows - top && lane < packing.padded_depth - left)
            write_element(packing, (long long)batch * packing.rows + top + warp + i, left + lane,
                          tile[warp + i][lane]);
    }
}
