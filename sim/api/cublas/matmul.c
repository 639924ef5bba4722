#include "sim/api/cublas/matmul.h"

#include "sim/driver/memory.h"
#include "sim/driver/streams.h"

enum { ORDER_COLUMNS, ORDER_ROWS };
enum { SCALE_SCALAR = 0, SCALE_OUTER_VECTOR = 3 };
enum {
    POINTERS_ON_HOST,
    POINTERS_ON_DEVICE,
    BOTH_VECTORS,
    ALPHA_VECTOR_BETA_ZERO,
    ALPHA_VECTOR_BETA_ON_HOST
};

// The bits of a cublasLtEpilogue_t.
enum {
    WITH_RELU = 2,
    WITH_BIAS = 4,
    WITH_RELU_GRADIENT = 8,
    WITH_D_SUMS = 16,
    WITH_GELU = 32,
    WITH_GELU_GRADIENT = 64,
    WITH_AUX = 128,
    WITH_A_SUMS = 256,
    WITH_B_SUMS = 512,
};

// A matrix after its operation.
typedef struct {
    Matrix matrix;
    uint64_t rows, columns;
} Shaped;

static Status take_layout(Caller *caller, const Layout *layout, uint64_t address, int operation,
                          Shaped *shaped) {
    if (!layout)
        return STATUS_BAD_VALUE;
    if (layout->order != ORDER_COLUMNS && layout->order != ORDER_ROWS)
        return not_supported(caller, "an order of cuBLASLt other than by rows or by columns");
    if ((layout->rows | layout->columns) > INT32_MAX)
        return not_supported(caller, "a matrix product with a dimension of 2^31 or more");
    TRY(ok_if(operation >= 0 && operation <= 2 && layout->batches >= 0 &&
                  layout->pitch >= (int64_t)(layout->order ? layout->columns : layout->rows),
              STATUS_BAD_VALUE));
    Matrix matrix = {address, 1, layout->pitch,          layout->batches > 1 ? layout->stride : 0,
                     0,       0, layout->batch_mode != 0};
    *shaped = (Shaped){
        (layout->order == ORDER_ROWS) != (operation != 0) ? transposed(matrix) : matrix,
        operation ? layout->columns : layout->rows, operation ? layout->rows : layout->columns};
    return blas_type(caller, layout->type, &shaped->matrix.type);
}

static bool same_shape(const Shaped *a, const Shaped *b) {
    return a->rows == b->rows && a->columns == b->columns;
}

static Status take_matrices(Caller *caller, const MatmulCall *call, Gemm *gemm) {
    Shaped all[4];
    for (int i = OF_A; i <= OF_D; i++) {
        // C may be left out if it is not read.
        const Layout *layout =
            i == OF_C && !call->layouts[i] ? call->layouts[OF_D] : call->layouts[i];
        TRY(take_layout(caller, layout, call->addresses[i],
                        i == OF_D ? 0 : call->descriptor->operations[i], &all[i]));
    }
    int batches = call->layouts[OF_D]->batches;
    for (int i = OF_A; i < OF_D; i++)
        TRY(ok_if(!call->layouts[i] || call->layouts[i]->batches == batches ||
                      (call->layouts[i]->batches == 1 && !all[i].matrix.is_pointer_array),
                  STATUS_BAD_VALUE));
    TRY(ok_if(all[OF_A].rows == all[OF_D].rows && all[OF_B].columns == all[OF_D].columns &&
                  all[OF_A].columns == all[OF_B].rows && same_shape(&all[OF_C], &all[OF_D]),
              STATUS_BAD_VALUE));
    *gemm = (Gemm){
        all[OF_A].matrix,         transposed(all[OF_B].matrix), plain_epilogue(all[OF_D].matrix),
        .m = (int)all[OF_D].rows, .n = (int)all[OF_D].columns,  .k = (int)all[OF_A].columns,
        .batches = batches};
    gemm->epilogue.c = all[OF_C].matrix;
    return STATUS_OK;
}

static Status take_scales(Caller *caller, const MatmulDescriptor *descriptor, Gemm *gemm) {
    Epilogue *epilogue = &gemm->epilogue;
    Matrix *scales[] = {&epilogue->a_scale, &epilogue->b_scale, &epilogue->c_scale,
                        &epilogue->d_scale, &epilogue->aux_scale};
    for (int i = OF_A; i < SCALED_COUNT; i++) {
        bool is_vector = i <= OF_B && descriptor->scale_modes[i] == SCALE_OUTER_VECTOR;
        if ((!is_vector && descriptor->scale_modes[i] != SCALE_SCALAR) ||
            (i == OF_OUTPUT_SCALES && descriptor->scales[i]))
            return not_supported(caller, "block scaling in cuBLASLt");
        if (i != OF_OUTPUT_SCALES && descriptor->scales[i])
            *scales[i] = (Matrix){descriptor->scales[i], is_vector && i == OF_A,
                                  is_vector && i == OF_B, .type = BLAS_F32};
    }
    epilogue->d_amax = descriptor->d_amax;
    epilogue->aux_amax = descriptor->aux_amax;
    // They have the compute type, and cuBLASLt takes them only where that is FP32.
    bool has_any = epilogue->d_amax || epilogue->aux_amax;
    for (int i = OF_A; i < SCALED_COUNT; i++)
        has_any = has_any || descriptor->scales[i];
    return ok_if(!has_any || (gemm->a.type != BLAS_F64 && gemm->a.type != BLAS_I8),
                 STATUS_BAD_VALUE);
}

// The bias, or its gradient. Its default type is from the tables of cuBLAS's manual.
static Status take_bias(Caller *caller, const MatmulDescriptor *descriptor, const Gemm *gemm,
                        Matrix *bias) {
    BlasType d = gemm->epilogue.d.type;
    BlasType usual = d == BLAS_I8                                           ? BLAS_F32
                     : is_fp8(d) && gemm->epilogue.c.type == BLAS_F16       ? BLAS_F16
                     : is_fp8(d) || (d == BLAS_F32 && is_fp8(gemm->a.type)) ? BLAS_BF16
                                                                            : d;
    *bias = (Matrix){descriptor->bias, 1, 0, descriptor->bias_stride, .type = usual};
    return descriptor->bias_type < 0 ? STATUS_OK
                                     : blas_type(caller, descriptor->bias_type, &bias->type);
}

static Status take_activation(Caller *caller, const MatmulDescriptor *descriptor, Gemm *gemm) {
    enum { MASK_ALIGNMENT = 128 };
    Epilogue *epilogue = &gemm->epilogue;
    int flags = descriptor->epilogue;
    epilogue->activation = flags & WITH_RELU            ? ACTIVATION_RELU
                           : flags & WITH_GELU          ? ACTIVATION_GELU
                           : flags & WITH_RELU_GRADIENT ? ACTIVATION_RELU_GRADIENT
                           : flags & WITH_GELU_GRADIENT ? ACTIVATION_GELU_GRADIENT
                                                        : ACTIVATION_NONE;
    if (flags != EPILOGUE_DEFAULT && epilogue->d.type == BLAS_I32)
        return not_supported(caller, "an epilogue of cuBLASLt on 32-bit whole numbers");
    // The sums are taken from D as it is stored.
    if ((flags & WITH_D_SUMS) && (is_fp8(epilogue->d.type) || epilogue->d_scale.address))
        return not_supported(caller, "the gradient of a bias from a D that is FP8 or has a scale");
    if (flags & WITH_BIAS)
        TRY(take_bias(caller, descriptor, gemm, &epilogue->bias));
    if (!(flags & WITH_AUX))
        return STATUS_OK;
    bool is_mask = flags & (WITH_RELU | WITH_RELU_GRADIENT);
    TRY(ok_if(
        descriptor->aux_pitch >= gemm->m &&
            (!is_mask || (descriptor->aux_pitch | descriptor->aux_stride) % MASK_ALIGNMENT == 0),
        STATUS_BAD_VALUE));
    epilogue->aux = (Matrix){descriptor->aux, 1, descriptor->aux_pitch, descriptor->aux_stride,
                             .type = epilogue->d.type};
    return descriptor->aux_type < 0 ? STATUS_OK
                                    : blas_type(caller, descriptor->aux_type, &epilogue->aux.type);
}

static bool is_known_epilogue(int flags) {
    int forward = flags & ~(WITH_BIAS | WITH_AUX);
    int backward = flags & ~WITH_D_SUMS;
    return flags == EPILOGUE_DEFAULT || flags == WITH_BIAS || forward == WITH_RELU ||
           forward == WITH_GELU || backward == (WITH_RELU_GRADIENT | WITH_AUX) ||
           backward == (WITH_GELU_GRADIENT | WITH_AUX) || flags == WITH_A_SUMS ||
           flags == WITH_B_SUMS;
}

// All but alpha and beta.
static Status describe_product(Caller *caller, const MatmulCall *call, Product *product,
                               BlasType *scale) {
    const MatmulDescriptor *descriptor = call->descriptor;
    if (!descriptor || !is_known_epilogue(descriptor->epilogue) || descriptor->pointer_mode < 0 ||
        descriptor->pointer_mode > ALPHA_VECTOR_BETA_ON_HOST || descriptor->sm_target < 0)
        return STATUS_BAD_VALUE;
    if (descriptor->fill_mode != FILL_ALL || descriptor->alpha_stride)
        return not_supported(caller, "a triangle of D, or a batch of alphas, in cuBLASLt");
    *product = (Product){.sums_fp8_fast = descriptor->sums_fp8_fast != 0};
    TRY(blas_type(caller, descriptor->scale_type, scale));
    TRY(take_matrices(caller, call, &product->gemm));
    TRY(take_scales(caller, descriptor, &product->gemm));
    TRY(take_activation(caller, descriptor, &product->gemm));
    return choose_arithmetic(caller, NULL, descriptor->compute, *scale, product);
}

static Status take_factors(const MatmulCall *call, int mode, BlasType scale, Matrix *alpha,
                           Matrix *beta) {
    TRY(blas_scalar(call->alpha, scale, mode != POINTERS_ON_HOST, alpha));
    if (mode != ALPHA_VECTOR_BETA_ZERO)
        TRY(blas_scalar(call->beta, scale, mode == POINTERS_ON_DEVICE || mode == BOTH_VECTORS,
                        beta));
    alpha->row_step = mode >= BOTH_VECTORS;
    beta->row_step = mode == BOTH_VECTORS;
    return STATUS_OK;
}

static Status clear_amax(const BlasStream *stream, uint64_t address) {
    Fill zero = {address, sizeof(float), 0, sizeof(float), 1, 1};
    return address
               ? stream_submit(stream->caller, stream->stream, fill_operation(stream->caller, zero))
               : STATUS_OK;
}

static Status sum_bias_gradient(const BlasStream *stream, const MatmulDescriptor *descriptor,
                                const Gemm *gemm) {
    Matrix sums;
    TRY(take_bias(stream->caller, descriptor, gemm, &sums));
    if (descriptor->epilogue & WITH_D_SUMS)
        return blas_sum_rows(stream, gemm->epilogue.d, sums, gemm->m, gemm->n, gemm->batches);
    bool of_a = descriptor->epilogue == WITH_A_SUMS;
    return blas_sum_rows(stream, of_a ? gemm->a : gemm->b, sums, of_a ? gemm->m : gemm->n, gemm->k,
                         gemm->batches);
}

Status call_matmul(BlasStream stream, MatmulCall call) {
    enum { WORKSPACE_ALIGNMENT = 256 };
    Product product = {0};
    BlasType scale = BLAS_F32;
    TRY(describe_product(stream.caller, &call, &product, &scale));
    const MatmulDescriptor *descriptor = call.descriptor;
    Gemm *gemm = &product.gemm;
    Epilogue *epilogue = &gemm->epilogue;
    bool has_gradient = descriptor->epilogue & (WITH_D_SUMS | WITH_A_SUMS | WITH_B_SUMS);
    TRY(take_factors(&call, descriptor->pointer_mode, scale, &epilogue->alpha, &epilogue->beta));
    if (!gemm->m || !gemm->n || !gemm->batches)
        return has_gradient && descriptor->bias ? sum_bias_gradient(&stream, descriptor, gemm)
                                                : STATUS_OK;
    TRY(ok_if(epilogue->d.address &&
                  (epilogue->c.address || is_zero(epilogue->beta) || epilogue->beta.address) &&
                  ((gemm->a.address && gemm->b.address) || !gemm->k) &&
                  (descriptor->bias || !(has_gradient || (descriptor->epilogue & WITH_BIAS))) &&
                  (descriptor->aux || !(descriptor->epilogue & WITH_AUX)),
              STATUS_BAD_VALUE));
    stream.sm_target = (uint64_t)descriptor->sm_target;
    if (!stream.workspace || stream.workspace % WORKSPACE_ALIGNMENT)
        stream.workspace = stream.workspace_bytes = 0;
    TRY(clear_amax(&stream, epilogue->d_amax));
    TRY(clear_amax(&stream, epilogue->aux_amax));
    TRY(blas_multiply(&stream, product));
    return has_gradient ? sum_bias_gradient(&stream, descriptor, gemm) : STATUS_OK;
}

Status find_algorithm(Caller *caller, MatmulCall call, int room, HeuristicResult *results,
                      int *count) {
    Product product;
    BlasType scale;
    OFFER(count, 0);
    TRY(ok_if(room > 0 && results, STATUS_BAD_VALUE));
    TRY(describe_product(caller, &call, &product, &scale));
    *results = (HeuristicResult){.waves = 1};
    return ANSWER(count, 1);
}

Status call_transform(BlasStream stream, const TransformDescriptor *descriptor, MatmulCall call) {
    Caller *caller = stream.caller;
    Shaped all[3];
    BlasType scale;
    Matrix alpha;
    Matrix beta = constant_matrix(0);
    if (!descriptor || !call.layouts[OF_C])
        return STATUS_BAD_VALUE;
    TRY(blas_type(caller, descriptor->scale_type, &scale));
    TRY(take_layout(caller, call.layouts[OF_C], call.addresses[OF_C], 0, &all[OF_C]));
    for (int i = OF_A; i <= OF_C; i++) {
        // An input may be left out if its factor is 0.
        all[i] = all[OF_C];
        if (i != OF_C && call.layouts[i])
            TRY(take_layout(caller, call.layouts[i], call.addresses[i], descriptor->operations[i],
                            &all[i]));
        int batches = call.layouts[i] ? call.layouts[i]->batches : 1;
        TRY(ok_if(same_shape(&all[i], &all[OF_C]) &&
                      (batches == 1 || batches == call.layouts[OF_C]->batches),
                  STATUS_BAD_VALUE));
        if (all[i].matrix.type != all[OF_C].matrix.type || all[i].matrix.type == BLAS_I32 ||
            all[i].matrix.is_pointer_array || descriptor->pointer_mode > POINTERS_ON_DEVICE)
            return not_supported(caller, "cublasLtMatrixTransform with two types, INT32, arrays of "
                                         "pointers or vectors of factors");
    }
    TRY(blas_scalar(call.alpha, scale, descriptor->pointer_mode, &alpha));
    if (call.beta)
        TRY(blas_scalar(call.beta, scale, descriptor->pointer_mode, &beta));
    TRY(ok_if((call.layouts[OF_A] || is_zero(alpha)) &&
                  (call.layouts[OF_B] || is_zero(beta) || (beta.address && !call.addresses[OF_B])),
              STATUS_BAD_VALUE));
    return blas_map(&stream, MAP_ADD,
                    (ElementMap){all[OF_A].matrix, all[OF_B].matrix, .out = all[OF_C].matrix, alpha,
                                 beta, (long long)all[OF_C].rows, (long long)all[OF_C].columns,
                                 call.layouts[OF_C]->batches});
}
