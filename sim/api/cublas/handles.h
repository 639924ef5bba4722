// cuBLAS's handles, and the numbers that its two libraries share.
#pragma once

#include "sim/api/api.h"
#include "sim/blas/blas.h"

// cudaDataType.
enum {
    DATA_F32 = 0,
    DATA_F64 = 1,
    DATA_F16 = 2,
    DATA_I8 = 3,
    DATA_I32 = 10,
    DATA_BF16 = 14,
    DATA_E4M3 = 28,
    DATA_E5M2 = 29
};

// cublasComputeType_t.
enum {
    COMPUTE_16F = 64,
    COMPUTE_16F_PEDANTIC = 65,
    COMPUTE_32F = 68,
    COMPUTE_32F_PEDANTIC = 69,
    COMPUTE_64F = 70,
    COMPUTE_64F_PEDANTIC = 71,
    COMPUTE_32I = 72,
    COMPUTE_32I_PEDANTIC = 73,
    COMPUTE_32F_FAST_16F = 74,
    COMPUTE_32F_FAST_16BF = 75,
    COMPUTE_32F_FAST_TF32 = 77,
    COMPUTE_32F_EMULATED = 78,
    COMPUTE_64F_EMULATED = 79,
};

enum { CUBLAS_12_VERSION = 120901, CUBLAS_13_VERSION = 130100 };

// The settings of a handle that are numbers.
typedef enum {
    SETTING_POINTER_MODE,
    SETTING_ATOMICS,
    SETTING_MATH,
    SETTING_SM_TARGET,
    SETTING_STRATEGY,
    SETTING_COUNT
} BlasSetting;

// A cublasHandle_t, or a cublasLtHandle_t, which has no use for any of this.
typedef struct {
    Object object;
    Handle stream;
    uint64_t workspace, workspace_bytes;
    int settings[SETTING_COUNT];
} BlasHandle;

// NULL if it is not one.
BlasHandle *blas_handle(const Caller *caller, Handle handle);

// For a row of the table whose call has a `handle`.
#define WITH_HANDLE(step) (blas_handle(caller, handle) ? (Status)(step) : STATUS_NOT_INITIALISED)

Status create_blas_handle(Caller *caller, Handle *handle);
Status set_blas_stream(BlasHandle *blas, Handle stream);
Status set_blas_workspace(BlasHandle *blas, uint64_t address, size_t bytes);
Status set_blas_setting(BlasHandle *blas, BlasSetting setting, int value);
BlasStream stream_of(Caller *caller, const BlasHandle *blas);

Status blas_type(Caller *caller, int data_type, BlasType *type);
// Alpha or beta, which is read now if it is on the host.
Status blas_scalar(const void *pointer, BlasType type, bool is_on_device, Matrix *scalar);

// Checks that the product's types go with the compute type, and says how it is to be done. `scale`
// is the type of alpha and beta. `blas` is NULL for cuBLASLt.
Status choose_arithmetic(Caller *caller, const BlasHandle *blas, int compute, BlasType scale,
                         Product *product);

int blas_status_number(Status status);
const char *blas_status_name(int number);
const char *blas_status_text(int number);
// Major, minor or patch.
Status version_part(int version, int part, int *value);
