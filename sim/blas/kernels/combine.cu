// Adds up the parts of a product whose k was split, and applies the epilogue. With no parts, the
// product is zero.
#include "sim/blas/kernels/epilogue.cuh"

KERNEL(VECTOR_THREADS)(ARGUMENT Gemm gemm) {
    unsigned pieces = divide_up(gemm.m, EPILOGUE_ROWS);
    unsigned long long index = (unsigned long long)blockIdx.x * blockDim.x + threadIdx.x;
    unsigned long long line = index / pieces;
    int row = index % pieces * EPILOGUE_ROWS, column = line % gemm.n, batch = line / gemm.n;
    if (batch >= gemm.batches)
        return;
    Sums sums = {};
#pragma unroll 4
    for (int split = 0; split < gemm.splits; split++) {
        Sums part = *partial_sums(gemm, split, batch, row, column);
        EACH_VALUE(i)
            sums.at[i] += part.at[i];
    }
    Finisher(gemm).finish(sums, batch, row, column);
}
