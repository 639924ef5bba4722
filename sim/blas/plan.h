// Choosing the kernel, the tile and the split of k for a matrix product.
#pragma once

#include "sim/blas/blas.h"

typedef enum { BY_GEMV, BY_LANES, BY_MMA_SYNC, BY_WGMMA, BY_TCGEN05 } Method;

typedef struct {
    Method method;
    uint16_t m, n, depth_bytes;
    uint8_t warps_m, warps_n; // for the methods whose warps each have a part
    uint8_t blocks;           // in a cluster
} Tile;

typedef struct {
    Tile tile;
    unsigned threads, stages, shared_bytes;
    unsigned splits, split_depth;
    uint64_t blocks;
    bool promotes; // sums leave the tensor cores often, to be added in FP32
    double cycles; // as estimated; infinite if no tile will do
} Plan;

// Whether consecutive elements of the operand are along k, and not along m or n.
static inline bool is_along_k(const Matrix *operand) {
    return operand->column_step == 1;
}

// Whether each of its lines begins at a multiple of 16 bytes. Pointers in an array are not checked.
bool is_aligned(const Matrix *matrix);

static inline bool uses_tma(Method method) {
    return method == BY_WGMMA || method == BY_TCGEN05;
}

static inline unsigned input_bytes(const Gemm *gemm) {
    return BLAS_TYPE_BYTES(gemm->a.type);
}

static inline BlasType sum_type(const Gemm *gemm) {
    return gemm->a.type == BLAS_I8 ? BLAS_I32 : real_type_for(gemm->a.type);
}

// By which a line of a stage is longer than its elements, for the methods that copy by threads.
unsigned line_padding(const Matrix *operand);

uint64_t partial_bytes(const Gemm *gemm, unsigned splits);

// `promotes` asks for that whatever the type is.
Plan plan_product(const Config *config, uint64_t sms, const Product *product, bool promotes);

// For a kernel that only streams through memory.
double streaming_cycles(const Config *config, double bytes);
