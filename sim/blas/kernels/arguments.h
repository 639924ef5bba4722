// The arguments of the BLAS kernels. Both the host's C and the kernels include this, and the latter
// have no standard headers.
#pragma once

// The compiler takes a pointer among a kernel's arguments to be to global memory.
#ifdef __cplusplus
typedef char *DeviceAddress;
#else
#include <stdbool.h>
#include <stdint.h>
typedef uint64_t DeviceAddress;
#endif

typedef enum {
    BLAS_F32,
    BLAS_F64,
    BLAS_F16,
    BLAS_BF16,
    BLAS_E4M3,
    BLAS_E5M2,
    BLAS_I32,
    BLAS_I8,
    BLAS_TYPE_COUNT
} BlasType;

// A digit for each type, from the right.
#define BLAS_TYPE_BYTES(type) (0x14112284U >> 4 * (type)&15)

// A batch of matrices. Steps count elements, and a step of 0 repeats them, so this also describes a
// vector, a scalar or a transpose. With no address, every element is `constant`.
typedef struct {
    DeviceAddress address;
    long long row_step, column_step, batch_step;
    double constant;
    BlasType type;
    bool is_pointer_array; // `address` has a pointer for each matrix of the batch
} Matrix;

typedef enum {
    ACTIVATION_NONE,
    ACTIVATION_RELU, // These two write `aux` if there is one: a bit mask, or GELU's input.
    ACTIVATION_GELU,
    ACTIVATION_RELU_GRADIENT, // These two read it.
    ACTIVATION_GELU_GRADIENT,
} Activation;

// D = d_scale * activation(alpha * a_scale * b_scale * product + beta * c_scale * C + bias).
typedef struct {
    Matrix alpha, a_scale, b_scale, beta, c_scale, d_scale, aux_scale;
    Matrix c, d, bias, aux;
    DeviceAddress d_amax, aux_amax; // of the largest magnitudes before scaling, or 0
    Activation activation;
    bool is_plain; // D is aligned, and is the product times a scalar, plus any bias for each row
} Epilogue;

// The product of A, which is m by k, and the transpose of B, which is n by k. If k is split, each
// part's sums go to `partials`, and another kernel applies the epilogue.
typedef struct {
    Matrix a, b;
    Epilogue epilogue;
    DeviceAddress partials;
    int m, n, k, batches;
    int splits, split_depth;
} Gemm;

// The epilogue takes this many rows of a column at a time, and partial sums are padded to it.
enum { EPILOGUE_ROWS = 8 };

// A warp passes its sums to the epilogue through shared memory, this many columns at a time.
enum { STAGED_COLUMNS = 16, STAGING_PAD = 4 };

typedef struct {
    Matrix from;
    DeviceAddress to;
    int rows, depth, padded_depth;
} Packing;

typedef enum {
    MAP_COPY,   // out = x
    MAP_SWAP,   // x, y = y, x
    MAP_SCALE,  // out = alpha x
    MAP_ADD,    // out = alpha x weight + beta y, where a factor of 0 keeps its term from being read
    MAP_ROTATE, // x, y = alpha x + beta y, alpha y - beta x
} MapKind;

typedef struct {
    Matrix x, y, weight, out, alpha, beta;
    long long rows, columns, batches;
} ElementMap;

typedef enum { FOLD_DOT, FOLD_MAGNITUDES, FOLD_NORM, FOLD_LARGEST, FOLD_SMALLEST } FoldKind;

// A launch of several blocks leaves their results in `partials`, for a second of one block.
typedef struct {
    Matrix x, y, result;
    DeviceAddress partials;
    long long count;
    int partial_count; // for the second launch; 0 for the first
    int index_bytes;   // of a result that is a position
} Fold;

enum { FOLD_PARTIAL_BYTES = 32, VECTOR_THREADS = 256, ELEMENTS_FOR_THREAD = 4, PACKED_SIDE = 64 };
