// HIP's errors have CUDA's numbers, and most have its names.
#include "sim/api/hip/hip.h"

EXPORT(const char *, hipGetErrorName, CudaError error) {
    static const struct {
        CudaError error;
        const char *name;
    } names[] = {
        {cudaSuccess, "hipSuccess"},
        {cudaErrorMemoryAllocation, "hipErrorOutOfMemory"},
        {cudaErrorInitializationError, "hipErrorNotInitialized"},
        {cudaErrorCudartUnloading, "hipErrorDeinitialized"},
        {cudaErrorInvalidKernelImage, "hipErrorInvalidImage"},
        {cudaErrorNoKernelImageForDevice, "hipErrorNoBinaryForGpu"},
        {cudaErrorInvalidResourceHandle, "hipErrorInvalidHandle"},
        {cudaErrorSymbolNotFound, "hipErrorNotFound"},
        {cudaErrorLaunchTimeout, "hipErrorLaunchTimeOut"},
#define CUDA_ERROR(name, number, text) {cudaError##name, "hipError" #name},
#include "sim/api/cuda/errors.def"
#undef CUDA_ERROR
    };
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (names[i].error == error)
            return names[i].name;
    }
    return "hipErrorUnknown";
}

EXPORT(const char *, hipGetErrorString, CudaError error) {
    return error == cudaErrorNoDevice ? "no ROCm-capable device is detected"
                                      : cudaGetErrorString(error);
}
