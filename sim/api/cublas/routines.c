#include "sim/api/cublas/routines.h"

#include "sim/api/cuda/copies.h"

enum { OPERATION_NONE, OPERATION_TRANSPOSE, OPERATION_CONJUGATE_TRANSPOSE };

// What every routine needs of its handle.
typedef struct {
    const BlasHandle *blas;
    BlasStream stream;
    bool scalars_are_on_device;
} Routine;

static Status begin(Caller *caller, Handle handle, Routine *routine) {
    const BlasHandle *blas = blas_handle(caller, handle);
    if (!blas)
        return STATUS_NOT_INITIALISED;
    *routine = (Routine){blas, stream_of(caller, blas), blas->settings[SETTING_POINTER_MODE]};
    return STATUS_OK;
}

// The matrix has that shape after its operation.
static Status take_matrix(Caller *caller, BlasOperand given, int64_t rows, int64_t columns,
                          Matrix *matrix) {
    TRY(ok_if(rows >= 0 && columns >= 0 && given.operation >= 0 &&
                  given.operation <= OPERATION_CONJUGATE_TRANSPOSE && given.pitch >= 1 &&
                  given.pitch >= (given.operation ? columns : rows),
              STATUS_BAD_VALUE));
    *matrix = (Matrix){given.address, 1, given.pitch, given.stride, 0, 0, false};
    *matrix = given.operation ? transposed(*matrix) : *matrix;
    return blas_type(caller, given.type, &matrix->type);
}

// As a column. With a negative increment, BLAS starts at the far end.
static Status take_vector(Caller *caller, BlasOperand given, int64_t count, Matrix *vector) {
    *vector = (Matrix){given.address, given.pitch, 0, given.stride, 0, 0, false};
    TRY(blas_type(caller, given.type, &vector->type));
    if (given.pitch < 0 && count > 0)
        vector->address += (uint64_t)((1 - count) * given.pitch * BLAS_TYPE_BYTES(vector->type));
    return STATUS_OK;
}

static BlasType scale_type_of(int compute) {
    return compute == COMPUTE_16F || compute == COMPUTE_16F_PEDANTIC   ? BLAS_F16
           : compute == COMPUTE_32I || compute == COMPUTE_32I_PEDANTIC ? BLAS_I32
           : compute == COMPUTE_64F || compute == COMPUTE_64F_PEDANTIC ||
                   compute == COMPUTE_64F_EMULATED
               ? BLAS_F64
               : BLAS_F32;
}

// C programs may give a cudaDataType where a compute type belongs.
static int compute_type_of(int given) {
    return given == DATA_F32   ? COMPUTE_32F
           : given == DATA_F64 ? COMPUTE_64F
           : given == DATA_F16 ? COMPUTE_16F
           : given == DATA_I32 ? COMPUTE_32I
                               : given;
}

static Status multiply(const Routine *routine, const GemmCall *call, Matrix a, Matrix b, Matrix c) {
    Caller *caller = routine->stream.caller;
    int compute = compute_type_of(call->compute);
    TRY(ok_if(call->batches >= 0, STATUS_BAD_VALUE));
    if ((call->m | call->n | call->k | call->batches) > INT32_MAX)
        return not_supported(caller, "a matrix product with a dimension of 2^31 or more");
    a.is_pointer_array = b.is_pointer_array = c.is_pointer_array = call->has_pointer_arrays;
    Product product = {{a, transposed(b), plain_epilogue(c), .m = (int)call->m, .n = (int)call->n,
                        .k = (int)call->k, .batches = (int)call->batches},
                       .real = BLAS_F32};
    Epilogue *epilogue = &product.gemm.epilogue;
    BlasType scale = scale_type_of(compute);
    TRY(choose_arithmetic(caller, routine->blas, compute, scale, &product));
    if (!call->m || !call->n || !call->batches)
        return STATUS_OK;
    TRY(blas_scalar(call->alpha, scale, routine->scalars_are_on_device, &epilogue->alpha));
    TRY(blas_scalar(call->beta, scale, routine->scalars_are_on_device, &epilogue->beta));
    TRY(ok_if(c.address && ((a.address && b.address) || !call->k || is_zero(epilogue->alpha)),
              STATUS_BAD_VALUE));
    return blas_multiply(&routine->stream, product);
}

Status call_gemm(Caller *caller, Handle handle, GemmCall call) {
    Routine routine;
    Matrix a;
    Matrix b;
    Matrix c;
    TRY(begin(caller, handle, &routine));
    TRY(take_matrix(caller, call.a, call.m, call.k, &a));
    TRY(take_matrix(caller, call.b, call.k, call.n, &b));
    TRY(take_matrix(caller, call.c, call.m, call.n, &c));
    return multiply(&routine, &call, a, b, c);
}

Status call_gemv(Caller *caller, Handle handle, GemmCall call) {
    Routine routine;
    Matrix a;
    Matrix x;
    Matrix y;
    call.k = call.a.operation ? call.m : call.n;
    call.m = call.a.operation ? call.n : call.m;
    call.n = call.k > 0; // Unlike a product of matrices, an empty one leaves y as it is.
    TRY(begin(caller, handle, &routine));
    TRY(ok_if(call.b.pitch && call.c.pitch, STATUS_BAD_VALUE));
    if (call.has_pointer_arrays && (call.b.pitch < 0 || call.c.pitch < 0))
        return not_supported(caller, "a negative increment with an array of pointers in cuBLAS");
    TRY(take_matrix(caller, call.a, call.m, call.k, &a));
    TRY(take_vector(caller, call.b, call.k, &x));
    TRY(take_vector(caller, call.c, call.m, &y));
    return multiply(&routine, &call, a, x, y);
}

// Those that are NULL stay as they are.
static Status map_with(const Routine *routine, MapKind kind, ElementMap map, const void *alpha,
                       const void *beta, BlasType scale) {
    if (alpha)
        TRY(blas_scalar(alpha, scale, routine->scalars_are_on_device, &map.alpha));
    if (beta)
        TRY(blas_scalar(beta, scale, routine->scalars_are_on_device, &map.beta));
    return blas_map(&routine->stream, kind, map);
}

static ElementMap map_of_shape(int64_t rows, int64_t columns) {
    return (ElementMap){.alpha = constant_matrix(1), .beta = constant_matrix(1), rows, columns, 1};
}

Status call_geam(Caller *caller, Handle handle, GemmCall call) {
    Routine routine;
    ElementMap map = map_of_shape(call.m, call.n);
    TRY(begin(caller, handle, &routine));
    TRY(take_matrix(caller, call.a, call.m, call.n, &map.x));
    TRY(take_matrix(caller, call.b, call.m, call.n, &map.y));
    TRY(take_matrix(caller, call.c, call.m, call.n, &map.out));
    // It can work in place only if each element stays where it is.
    const BlasOperand *inputs[] = {&call.a, &call.b};
    for (size_t i = 0; i < COUNT_OF(inputs); i++)
        TRY(ok_if(inputs[i]->address != call.c.address ||
                      (!inputs[i]->operation && inputs[i]->pitch == call.c.pitch),
                  STATUS_BAD_VALUE));
    TRY(ok_if(call.alpha && call.beta, STATUS_BAD_VALUE));
    return map_with(&routine, MAP_ADD, map, call.alpha, call.beta, map.x.type);
}

Status call_ger(Caller *caller, Handle handle, GemmCall call) {
    Routine routine;
    ElementMap map = map_of_shape(call.m, call.n);
    TRY(begin(caller, handle, &routine));
    TRY(ok_if(call.a.pitch && call.b.pitch && call.alpha && (call.b.address || !call.m || !call.n),
              STATUS_BAD_VALUE));
    TRY(take_vector(caller, call.a, call.m, &map.x));
    TRY(take_vector(caller, call.b, call.n, &map.weight));
    TRY(take_matrix(caller, call.c, call.m, call.n, &map.out));
    map.weight = transposed(map.weight);
    map.y = map.out;
    return map_with(&routine, MAP_ADD, map, call.alpha, NULL, map.x.type);
}

Status call_dgmm(Caller *caller, Handle handle, GemmCall call, int is_on_right) {
    Routine routine;
    ElementMap map = map_of_shape(call.m, call.n);
    TRY(begin(caller, handle, &routine));
    TRY(ok_if((is_on_right == 0 || is_on_right == 1) && (call.b.address || !call.m || !call.n),
              STATUS_BAD_VALUE));
    TRY(take_matrix(caller, call.a, call.m, call.n, &map.x));
    TRY(take_vector(caller, call.b, is_on_right ? call.n : call.m, &map.weight));
    TRY(take_matrix(caller, call.c, call.m, call.n, &map.out));
    map.weight = is_on_right ? transposed(map.weight) : map.weight;
    map.beta = constant_matrix(0);
    return blas_map(&routine.stream, MAP_ADD, map);
}

static Status take_vectors(Caller *caller, BlasOperand x, BlasOperand y, int64_t count, Matrix *xs,
                           Matrix *ys) {
    TRY(take_vector(caller, x, count, xs));
    TRY(take_vector(caller, y, count, ys));
    return xs->type == ys->type && xs->type <= BLAS_BF16
               ? STATUS_OK
               : not_supported(caller, "a level 1 call of cuBLAS on vectors of two types, or of "
                                       "8-bit or whole numbers");
}

Status call_map(Caller *caller, Handle handle, MapKind kind, int64_t count, BlasOperand x,
                BlasOperand y, const void *alpha, const void *beta, int scale_type) {
    Routine routine;
    BlasType scale;
    ElementMap map = map_of_shape(kind == MAP_SCALE && x.pitch <= 0 ? 0 : count, 1);
    TRY(begin(caller, handle, &routine));
    TRY(take_vectors(caller, x, y, count, &map.x, &map.y));
    TRY(blas_type(caller, scale_type, &scale));
    TRY(ok_if((alpha || kind == MAP_COPY || kind == MAP_SWAP) && (beta || kind != MAP_ROTATE) &&
                  scale <= BLAS_BF16,
              STATUS_BAD_VALUE));
    map.out = map.y;
    return map_with(&routine, kind, map, alpha, beta, scale);
}

Status call_fold(Caller *caller, Handle handle, FoldKind kind, int64_t count, BlasOperand x,
                 BlasOperand y, BlasOperand result, int index_bytes) {
    Routine routine;
    Fold fold = {.count = kind != FOLD_DOT && x.pitch <= 0 ? 0 : count, .index_bytes = index_bytes};
    TRY(begin(caller, handle, &routine));
    TRY(ok_if(result.address, STATUS_BAD_VALUE));
    TRY(take_vectors(caller, x, y, count, &fold.x, &fold.y));
    TRY(take_vector(caller, result, 1, &fold.result));
    return blas_fold(&routine.stream, kind, fold, !routine.scalars_are_on_device);
}

Status copy_matrix(Caller *caller, int64_t rows, int64_t columns, int64_t element_bytes,
                   BlasOperand from, BlasOperand to, const Handle *stream) {
    TRY(ok_if(rows >= 0 && columns >= 0 && element_bytes > 0 && from.pitch > 0 && to.pitch > 0 &&
                  from.pitch >= rows && to.pitch >= rows,
              STATUS_BAD_VALUE));
    size_t size = (size_t)element_bytes;
    Operation copy = from.pitch == rows && to.pitch == rows
                         ? copy_bytes(caller, to.address, from.address,
                                      (size_t)(rows * columns) * size, COPY_INFERRED)
                         : copy_rows(caller, in_memory(to.address, (size_t)to.pitch * size),
                                     in_memory(from.address, (size_t)from.pitch * size),
                                     (size_t)rows * size, (size_t)columns, COPY_INFERRED);
    return stream ? copy_later(caller, copy, *stream) : copy_now(caller, copy, NULL);
}
