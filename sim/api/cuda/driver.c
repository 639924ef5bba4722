// Driver calls for devices, contexts, memory, streams and events.
#include "sim/api/cuda/driver.h"

#include "sim/api/cuda/properties.h"
#include "sim/api/cuda/streams.h"
#include "sim/api/cuda/transfers.h"

CudaError driver_error(CudaError status) {
    if (status == cudaErrorInvalidDeviceFunction)
        return cudaErrorInvalidResourceHandle;
    bool only_in_runtime = status > cudaErrorCudartUnloading && status < cudaErrorNoDevice;
    return only_in_runtime ? cudaErrorInvalidValue : status;
}

static const char *driver_error_name(CudaError error) {
    static const struct {
        CudaError error;
        const char *name;
    } names[] = {{cudaSuccess, "CUDA_SUCCESS"},
                 {cudaErrorInvalidValue, "CUDA_ERROR_INVALID_VALUE"},
                 {cudaErrorMemoryAllocation, "CUDA_ERROR_OUT_OF_MEMORY"},
                 {cudaErrorInvalidDevice, "CUDA_ERROR_INVALID_DEVICE"},
                 {cudaErrorFileNotFound, "CUDA_ERROR_FILE_NOT_FOUND"},
                 {cudaErrorInvalidResourceHandle, "CUDA_ERROR_INVALID_HANDLE"},
                 {cudaErrorSymbolNotFound, "CUDA_ERROR_NOT_FOUND"},
                 {cudaErrorIllegalAddress, "CUDA_ERROR_ILLEGAL_ADDRESS"},
                 {cudaErrorLaunchOutOfResources, "CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES"},
                 {cudaErrorAssert, "CUDA_ERROR_ASSERT"},
                 {cudaErrorMisalignedAddress, "CUDA_ERROR_MISALIGNED_ADDRESS"},
                 {cudaErrorInvalidPc, "CUDA_ERROR_INVALID_PC"},
                 {cudaErrorLaunchFailure, "CUDA_ERROR_LAUNCH_FAILED"},
                 {cudaErrorCooperativeLaunchTooLarge, "CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE"},
                 {cudaErrorNotSupported, "CUDA_ERROR_NOT_SUPPORTED"}};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (names[i].error == error)
            return names[i].name;
    }
    return "CUDA_ERROR_UNKNOWN";
}

DRIVER_API(cuGetErrorName, ANSWER(name, driver_error_name(error)), CudaError error,
           const char **name)
DRIVER_API(cuGetErrorString, ANSWER(text, cudaGetErrorString(error)), CudaError error,
           const char **text)

static CudaError get_name(const Runtime *runtime, char *name, int size, int device) {
    if (device || !name || size <= 0)
        return device ? cudaErrorInvalidDevice : cudaErrorInvalidValue;
    snprintf(name, (size_t)size, "%s", device_name(&runtime->device.config));
    return cudaSuccess;
}

DRIVER_API(cuInit, cudaSetDevice(0), void)
DRIVER_API(cuDriverGetVersion, cudaDriverGetVersion(version), int *version)
DRIVER_API(cuDeviceGetCount, cudaGetDeviceCount(count), int *count)
DRIVER_API(cuDeviceGet, ordinal ? cudaErrorInvalidDevice : cudaGetDevice(device), int *device,
           int ordinal)
DRIVER_API(cuDeviceGetName, leave(get_name(enter(), name, size, device)), char *name, int size,
           int device)
DRIVER_API(cuDeviceGetAttribute, cudaDeviceGetAttribute(answer, attribute, device), int *answer,
           int attribute, int device)
DRIVER_API(cuDeviceTotalMem_v2, cudaMemGetInfo(NULL, bytes), size_t *bytes)

// Every context is the primary one. It is always current, and lasts as long as the program.
static CudaError get_context(Handle *context, int device) {
    Runtime *runtime = enter();
    return leave(device ? cudaErrorInvalidDevice : ANSWER(context, runtime));
}

static CudaError create_context(Handle *context, const void *options, unsigned flags, int device) {
    (void)options;
    (void)flags;
    return get_context(context, device);
}

DRIVER_API(cuDevicePrimaryCtxRetain, get_context(context, device), Handle *context, int device)
DRIVER_API(cuDevicePrimaryCtxRelease_v2, cudaSetDevice(device), int device)
DRIVER_API(cuCtxCreate_v2, create_context(context, NULL, flags, device), Handle *context,
           unsigned flags, int device)
DRIVER_API(cuCtxCreate_v4, create_context(context, options, flags, device), Handle *context,
           const void *options, unsigned flags, int device)
DRIVER_API(cuCtxDestroy_v2, cudaSuccess, void)
DRIVER_API(cuCtxGetCurrent, get_context(context, 0), Handle *context)
DRIVER_API(cuCtxSetCurrent, cudaSuccess, void)
DRIVER_API(cuCtxPushCurrent_v2, cudaSuccess, void)
DRIVER_API(cuCtxPopCurrent_v2, context ? get_context(context, 0) : cudaSuccess, Handle *context)
DRIVER_API(cuCtxGetDevice, cudaGetDevice(device), int *device)
DRIVER_API(cuCtxSynchronize, cudaDeviceSynchronize(), void)

DRIVER_API(cuMemAlloc_v2, cudaMalloc(pointer, bytes), void **pointer, size_t bytes)
DRIVER_API(cuMemAllocManaged, cudaMallocManaged(pointer, bytes), void **pointer, size_t bytes)
DRIVER_API(cuMemAllocHost_v2, cudaMallocHost(pointer, bytes), void **pointer, size_t bytes)
DRIVER_API(cuMemHostAlloc, cudaMallocHost(pointer, bytes), void **pointer, size_t bytes)
DRIVER_API(cuMemFree_v2, cudaFree(pointer), void *pointer)
DRIVER_API(cuMemFreeHost, cudaFreeHost(pointer), void *pointer)
DRIVER_API(cuMemGetInfo_v2, cudaMemGetInfo(left, total), size_t *left, size_t *total)

#define COPY_CALLS(name, async_name, kind)                                                         \
    DRIVER_API(name, cudaMemcpy(to, from, bytes, kind), void *to, const void *from, size_t bytes)  \
    DRIVER_API(async_name, cudaMemcpyAsync(to, from, bytes, kind, stream), void *to,               \
               const void *from, size_t bytes, Handle stream)

COPY_CALLS(cuMemcpy, cuMemcpyAsync, COPY_INFERRED)
COPY_CALLS(cuMemcpyHtoD_v2, cuMemcpyHtoDAsync_v2, COPY_HOST_TO_DEVICE)
COPY_CALLS(cuMemcpyDtoH_v2, cuMemcpyDtoHAsync_v2, COPY_DEVICE_TO_HOST)
COPY_CALLS(cuMemcpyDtoD_v2, cuMemcpyDtoDAsync_v2, COPY_DEVICE_TO_DEVICE)

static CudaError fill(void *to, unsigned value, unsigned value_bytes, size_t count, Handle stream) {
    Runtime *runtime = enter();
    Work work;
    CudaError status =
        prepare_fill_2d(runtime, &(Fill2D){to, 0, value, value_bytes, count, 1}, &work);
    return leave(status ? status : submit(runtime, &work, stream));
}

#define FILL_CALLS(name, async_name, type)                                                         \
    DRIVER_API(name, fill(to, value, sizeof value, count, NULL), void *to, type value,             \
               size_t count)                                                                       \
    DRIVER_API(async_name, fill(to, value, sizeof value, count, stream), void *to, type value,     \
               size_t count, Handle stream)

FILL_CALLS(cuMemsetD8_v2, cuMemsetD8Async, uint8_t)
FILL_CALLS(cuMemsetD16_v2, cuMemsetD16Async, uint16_t)
FILL_CALLS(cuMemsetD32_v2, cuMemsetD32Async, uint32_t)

DRIVER_API(cuStreamCreate, cudaStreamCreateWithFlags(stream, flags), Handle *stream, unsigned flags)
DRIVER_API(cuStreamDestroy_v2, cudaStreamDestroy(stream), Handle stream)
DRIVER_API(cuStreamSynchronize, cudaStreamSynchronize(stream), Handle stream)
DRIVER_API(cuStreamQuery, cudaStreamSynchronize(stream), Handle stream)
DRIVER_API(cuStreamWaitEvent, cudaStreamWaitEvent(stream, event, flags), Handle stream,
           Handle event, unsigned flags)
DRIVER_API(cuEventCreate, cudaEventCreateWithFlags(event, flags), Handle *event, unsigned flags)
DRIVER_API(cuEventDestroy_v2, cudaEventDestroy(event), Handle event)
DRIVER_API(cuEventRecord, cudaEventRecord(event, stream), Handle event, Handle stream)
DRIVER_API(cuEventSynchronize, cudaEventSynchronize(event), Handle event)
DRIVER_API(cuEventQuery, cudaEventSynchronize(event), Handle event)
DRIVER_API(cuEventElapsedTime, cudaEventElapsedTime(time, start, end), float *time, Handle start,
           Handle end)
DRIVER_API(cuEventElapsedTime_v2, cudaEventElapsedTime(time, start, end), float *time, Handle start,
           Handle end)
