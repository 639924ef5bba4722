// cuBLAS's routines, from their arguments as BLAS gives them. Matrices are stored by columns.
#pragma once

#include "sim/api/cublas/handles.h"

// A matrix or a vector as a call names it. `pitch` is the leading dimension, or the increment.
typedef struct {
    uint64_t address;
    int type; // a cudaDataType
    int64_t pitch;
    long long stride; // to the next of a batch
    int operation;    // a cublasOperation_t
} BlasOperand;

typedef struct {
    int64_t m, n, k;
    const void *alpha, *beta;
    BlasOperand a, b, c;
    int compute;
    int64_t batches;
    bool has_pointer_arrays;
} GemmCall;

static inline BlasOperand vector_operand(uint64_t address, int type, int64_t increment) {
    return (BlasOperand){.address = address, .type = type, .pitch = increment};
}

Status call_gemm(Caller *caller, Handle handle, GemmCall call);
// A is m by n, and B and C are the vectors.
Status call_gemv(Caller *caller, Handle handle, GemmCall call);
// C = alpha A + beta B.
Status call_geam(Caller *caller, Handle handle, GemmCall call);
// C += alpha A B^T, for vectors A and B.
Status call_ger(Caller *caller, Handle handle, GemmCall call);
// C = A diag(B), or diag(B) A.
Status call_dgmm(Caller *caller, Handle handle, GemmCall call, int is_on_right);

// Level 1. A routine that has one vector is given it twice, and one with no factor is given NULL.
Status call_map(Caller *caller, Handle handle, MapKind kind, int64_t count, BlasOperand x,
                BlasOperand y, const void *alpha, const void *beta, int scale_type);
// `index_bytes` is 0 unless the result is a position.
Status call_fold(Caller *caller, Handle handle, FoldKind kind, int64_t count, BlasOperand x,
                 BlasOperand y, BlasOperand result, int index_bytes);

// cublasSetMatrix and its kin. A vector is a matrix with one row. `stream` is NULL to wait.
Status copy_matrix(Caller *caller, int64_t rows, int64_t columns, int64_t element_bytes,
                   BlasOperand from, BlasOperand to, const Handle *stream);
