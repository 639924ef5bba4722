#include "sim/api/cublas/handles.h"

#include "isa/elements.h"

#include <string.h>

// cublasMath_t. The last three are flags.
enum { MATH_TENSOR_OP = 1, MATH_PEDANTIC, MATH_TF32, MATH_BF16X9 = 4, MATH_ALL = 31 };
enum { STRATEGY_DEFAULT, STRATEGY_PERFORMANT, STRATEGY_EAGER };

static const ObjectType handle_type = {sizeof(BlasHandle), NULL};

BlasHandle *blas_handle(const Caller *caller, Handle handle) {
    return object_find(caller->driver, &handle_type, handle);
}

Status create_blas_handle(Caller *caller, Handle *handle) {
    return ANSWER(handle, ((Object *)object_create(caller->driver, &handle_type, NULL))->handle);
}

Status set_blas_stream(BlasHandle *blas, Handle stream) {
    blas->stream = stream;
    return set_blas_workspace(blas, 0, 0);
}

Status set_blas_workspace(BlasHandle *blas, uint64_t address, size_t bytes) {
    enum { ALIGNMENT = 256 };
    TRY(ok_if(address % ALIGNMENT == 0, STATUS_BAD_VALUE));
    blas->workspace = address;
    blas->workspace_bytes = address ? bytes : 0;
    return STATUS_OK;
}

Status set_blas_setting(BlasHandle *blas, BlasSetting setting, int value) {
    static const int greatest[SETTING_COUNT] = {1, 1, MATH_ALL, INT32_MAX, STRATEGY_EAGER};
    TRY(ok_if(value >= 0 && value <= greatest[setting], STATUS_BAD_VALUE));
    blas->settings[setting] = value;
    return STATUS_OK;
}

BlasStream stream_of(Caller *caller, const BlasHandle *blas) {
    return (BlasStream){caller, blas->stream, blas->workspace, blas->workspace_bytes,
                        (uint64_t)blas->settings[SETTING_SM_TARGET]};
}

Status blas_type(Caller *caller, int data_type, BlasType *type) {
    static const int data_types[BLAS_TYPE_COUNT] = {DATA_F32,  DATA_F64,  DATA_F16, DATA_BF16,
                                                    DATA_E4M3, DATA_E5M2, DATA_I32, DATA_I8};
    for (*type = 0; *type < BLAS_TYPE_COUNT; ++*type) {
        if (data_types[*type] == data_type)
            return is_fp8(*type) && gpu_of(caller)->gpu_arch < 89
                       ? not_supported(caller, "FP8 in cuBLAS before sm_89")
                       : STATUS_OK;
    }
    char what[80];
    snprintf(what, sizeof what, "cudaDataType %d in cuBLAS (complex, unsigned, FP6 or FP4)",
             data_type);
    return not_supported(caller, what);
}

Status blas_scalar(const void *pointer, BlasType type, bool is_on_device, Matrix *scalar) {
    TRY(ok_if(pointer, STATUS_BAD_VALUE));
    *scalar = (Matrix){.address = is_on_device ? address_of(pointer) : 0, .type = type};
    if (!is_on_device)
        scalar->constant = type == BLAS_F64   ? *(const double *)pointer
                           : type == BLAS_F32 ? *(const float *)pointer
                           : type == BLAS_I32
                               ? (double)*(const int32_t *)pointer
                               : element_value(type == BLAS_F16 ? ELEMENT_F16 : ELEMENT_BF16,
                                               *(const uint16_t *)pointer);
    return STATUS_OK;
}

static bool variable_is(const char *name, const char *value) {
    const char *text = getenv(name);
    return text && strcmp(text, value) == 0;
}

static Fp32Method fp32_method(const BlasHandle *blas, int compute) {
    int math = blas ? blas->settings[SETTING_MATH] : 0;
    int strategy = blas ? blas->settings[SETTING_STRATEGY] : STRATEGY_DEFAULT;
    int mode = math % MATH_BF16X9;
    if (compute == COMPUTE_32F_PEDANTIC || mode == MATH_PEDANTIC)
        return FP32_NATIVE;
    bool may_narrow = mode == MATH_TENSOR_OP || mode == MATH_TF32 ||
                      (compute >= COMPUTE_32F_FAST_16F && compute <= COMPUTE_32F_FAST_TF32);
    if (may_narrow && !variable_is("NVIDIA_TF32_OVERRIDE", "0"))
        return FP32_AS_TF32;
    bool may_emulate = variable_is("CUBLAS_EMULATE_SINGLE_PRECISION", "1") ||
                       (!variable_is("CUBLAS_EMULATE_SINGLE_PRECISION", "0") &&
                        (compute == COMPUTE_32F_EMULATED || (math & MATH_BF16X9)));
    bool only_if_faster = strategy ? strategy == STRATEGY_PERFORMANT
                                   : variable_is("CUBLAS_EMULATION_STRATEGY", "performant");
    return !may_emulate ? FP32_NATIVE : only_if_faster ? FP32_EMULATED_IF_FASTER : FP32_EMULATED;
}

// The combinations in the tables of cuBLAS's manual.
static bool types_agree(int compute, BlasType scale, BlasType a, BlasType b, BlasType d) {
    if (is_fp8(a))
        return is_fp8(b) && (a == BLAS_E4M3 || b == BLAS_E4M3) && scale == BLAS_F32 &&
               d != BLAS_F64 && d < BLAS_I32 && compute == COMPUTE_32F;
    switch (compute) {
    case COMPUTE_16F:
    case COMPUTE_16F_PEDANTIC:
        return a == BLAS_F16 && b == a && d == a && scale == a;
    case COMPUTE_64F:
    case COMPUTE_64F_PEDANTIC:
    case COMPUTE_64F_EMULATED:
        return a == BLAS_F64 && b == a && d == a && scale == a;
    case COMPUTE_32I:
    case COMPUTE_32I_PEDANTIC:
        return a == BLAS_I8 && b == a &&
               ((d == BLAS_I32 && scale == d) || (d == BLAS_I8 && scale == BLAS_F32));
    default:
        return compute >= COMPUTE_32F && compute <= COMPUTE_32F_EMULATED && b == a &&
               scale == BLAS_F32 && a != BLAS_F64 && a != BLAS_I32 &&
               (d == BLAS_F32 || (d == a && a != BLAS_I8));
    }
}

Status choose_arithmetic(Caller *caller, const BlasHandle *blas, int compute, BlasType scale,
                         Product *product) {
    const Gemm *gemm = &product->gemm;
    product->real = scale == BLAS_F16 ? BLAS_F32 : scale;
    product->fp32 = fp32_method(blas, compute);
    return types_agree(compute, scale, gemm->a.type, gemm->b.type, gemm->epilogue.d.type)
               ? STATUS_OK
               : not_supported(
                     caller,
                     "a product whose types do not go with its compute type in cuBLAS's manual");
}

static const struct {
    int number;
    const char *name, *text;
} statuses[] = {{0, "CUBLAS_STATUS_SUCCESS", "success"},
                {1, "CUBLAS_STATUS_NOT_INITIALIZED", "the handle is not initialized"},
                {3, "CUBLAS_STATUS_ALLOC_FAILED", "out of memory"},
                {7, "CUBLAS_STATUS_INVALID_VALUE", "invalid argument"},
                {8, "CUBLAS_STATUS_ARCH_MISMATCH", "the GPU lacks a feature"},
                {11, "CUBLAS_STATUS_MAPPING_ERROR", "a copy failed"},
                {13, "CUBLAS_STATUS_EXECUTION_FAILED", "a kernel failed"},
                {14, "CUBLAS_STATUS_INTERNAL_ERROR", "internal error"},
                {15, "CUBLAS_STATUS_NOT_SUPPORTED", "not supported"},
                {16, "CUBLAS_STATUS_LICENSE_ERROR", "licence error"},
                {-1, "unrecognized status", "unrecognized status"}};

int blas_status_number(Status status) {
    enum { EXECUTION_FAILED = 13 };
    static const int numbers[STATUS_COUNT] = {[STATUS_NOT_INITIALISED] = 1,
                                              [STATUS_OUT_OF_MEMORY] = 3,
                                              [STATUS_BAD_VALUE] = 7,
                                              [STATUS_NOT_SUPPORTED] = 15};
    return !status || numbers[status] ? numbers[status] : EXECUTION_FAILED;
}

static size_t status_index(int number) {
    size_t index = 0;
    while (index + 1 < COUNT_OF(statuses) && statuses[index].number != number)
        index++;
    return index;
}

const char *blas_status_name(int number) {
    return statuses[status_index(number)].name;
}

const char *blas_status_text(int number) {
    return statuses[status_index(number)].text;
}

Status version_part(int version, int part, int *value) {
    const int parts[] = {version / 10000, version / 100 % 100, version % 100};
    return part >= 0 && part < (int)COUNT_OF(parts) ? ANSWER(value, parts[part]) : STATUS_BAD_VALUE;
}
