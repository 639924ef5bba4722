// Linear algebra on the simulated GPU, by kernels of our own. sim/api/cublas/ is the face over it.
#pragma once

#include "sim/blas/kernels/arguments.h"
#include "sim/driver/driver.h"

// Where a routine's kernels go. A routine that needs more memory than `workspace` has allocates it
// in the stream's order, as NVIDIA's library does.
typedef struct {
    Caller *caller;
    Handle stream;
    uint64_t workspace, workspace_bytes;
    uint64_t sm_target; // how many SMs to plan for, or 0 for all
} BlasStream;

// How FP32 inputs may be multiplied.
typedef enum { FP32_NATIVE, FP32_AS_TF32, FP32_EMULATED, FP32_EMULATED_IF_FASTER } Fp32Method;

// A matrix product as the program asks for it. Of `gemm`, it leaves the splits to the planner.
typedef struct {
    Gemm gemm;
    BlasType real; // of the epilogue's arithmetic: FP32, FP64 or INT32
    Fp32Method fp32;
    bool sums_fp8_fast; // in the tensor cores alone
} Product;

static inline Matrix constant_matrix(double value) {
    return (Matrix){.constant = value};
}

static inline Matrix transposed(Matrix matrix) {
    Matrix result = matrix;
    result.row_step = matrix.column_step;
    result.column_step = matrix.row_step;
    return result;
}

static inline bool is_zero(Matrix matrix) {
    return !matrix.address && matrix.constant == 0;
}

static inline bool is_fp8(BlasType type) {
    return type == BLAS_E4M3 || type == BLAS_E5M2;
}

static inline BlasType real_type_for(BlasType type) {
    return type == BLAS_F64 ? BLAS_F64 : BLAS_F32;
}

// One that stores the product in D as it is.
Epilogue plain_epilogue(Matrix d);

Status blas_multiply(const BlasStream *stream, Product product);
// Sums each of the matrix's rows into the column `sums`.
Status blas_sum_rows(const BlasStream *stream, Matrix matrix, Matrix sums, int rows, int columns,
                     int batches);

// All of its matrices have the type of `x`.
Status blas_map(const BlasStream *stream, MapKind kind, ElementMap map);
// If the result is on the host, this waits for it.
Status blas_fold(const BlasStream *stream, FoldKind kind, Fold fold, bool result_is_on_host);
