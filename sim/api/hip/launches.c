// HIP's own calls about kernels, and the events that time them.
#include "sim/api/cuda/launches.h"
#include "sim/api/cuda/streams.h"
#include "sim/api/hip/hip.h"

typedef struct {
    int arch, caches_in_l1;
    size_t constant_bytes, local_bytes;
    int max_dynamic_shared_bytes, max_threads, registers, preferred_carveout, virtual_arch;
    size_t shared_bytes;
} HipFunctionAttributes;

API(hipFuncGetAttributes, HipFunctionAttributes *attributes, const void *function) {
    FunctionAttributes of = {0};
    CudaError status = cudaFuncGetAttributes(attributes ? &of : NULL, function);
    if (attributes && !status)
        *attributes = (HipFunctionAttributes){of.arch,
                                              of.caches_in_l1,
                                              of.constant_bytes,
                                              of.local_bytes,
                                              of.max_dynamic_shared_bytes,
                                              of.max_threads,
                                              of.registers,
                                              of.preferred_carveout,
                                              of.virtual_arch,
                                              of.shared_bytes};
    return status;
}

API(hipFuncGetAttribute, int *value, unsigned attribute, const void *function) {
    FunctionAttributes of = {0};
    enter();
    CudaError status = cudaFuncGetAttributes(&of, function);
    const int values[] = {of.max_threads,
                          (int)of.shared_bytes,
                          (int)of.constant_bytes,
                          (int)of.local_bytes,
                          of.registers,
                          of.virtual_arch,
                          of.arch,
                          of.caches_in_l1,
                          of.max_dynamic_shared_bytes,
                          of.preferred_carveout};
    if (status || attribute >= COUNT_OF(values))
        return leave(status ? status : cudaErrorInvalidValue);
    return leave(ANSWER(value, values[attribute]));
}

EXPORT(const char *, hipKernelNameRef, const void *function) {
    const char *name = NULL;
    cudaFuncGetName(&name, function);
    return name;
}

EXPORT(const char *, hipKernelNameRefByPtr, const void *function) {
    return hipKernelNameRef(function);
}

// The largest block with which a CU holds the most threads, and the grid that then fills the GPU.
API(hipOccupancyMaxPotentialBlockSize, int *grid, int *block, const void *function,
    size_t shared_bytes, int limit) {
    const Config *config = &enter()->device.config;
    int lanes = (int)lanes_of_arch(config->gpu_arch);
    FunctionAttributes of = {0};
    CudaError status = grid && block ? cudaFuncGetAttributes(&of, function) : cudaErrorInvalidValue;
    if (status)
        return leave(status);
    *grid = *block = 0;
    int most = 0;
    for (int threads = limit > 0 && limit < of.max_threads ? limit : of.max_threads; threads > 0;
         threads = (threads - 1) / lanes * lanes) {
        int blocks = 0;
        cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, function, threads, shared_bytes);
        if (blocks * threads > most) {
            most = blocks * threads;
            *block = threads;
            *grid = blocks * (int)config->sm_count;
        }
    }
    return leave(cudaSuccess);
}

// The top three flags choose how far a release reaches, which the model has no use for.
API(hipEventCreateWithFlags, Handle *event, unsigned flags) {
    return cudaEventCreateWithFlags(event, flags & UINT32_MAX >> 3);
}

// Unlike CUDA's, its size of shared memory has 32 bits.
TWIN_API(hipLaunchCooperativeKernel, _spt, (function, grid, block, arguments, shared_bytes, stream),
         const void *function, Dim3 grid, Dim3 block, void **arguments, unsigned shared_bytes,
         Handle stream) {
    return cudaLaunchCooperativeKernel(function, grid, block, arguments, shared_bytes, stream);
}

static CudaError launch_between(KernelCall call, Handle stream, Handle start, Handle end) {
    Runtime *runtime = enter();
    Work work;
    CudaError status = start ? cudaEventRecord(start, stream) : cudaSuccess;
    status = status ? status : prepare_launch(runtime, &call, (LaunchOptions){0}, &work);
    status = status ? status : submit(runtime, &work, stream);
    return leave(status || !end ? status : cudaEventRecord(end, stream));
}

API(hipExtLaunchKernel, const void *function, Dim3 grid, Dim3 block, void **arguments,
    size_t shared_bytes, Handle stream, Handle start, Handle end) {
    return launch_between((KernelCall){function, grid, block,
                                       (unsigned)min_u64(shared_bytes, UINT32_MAX), arguments,
                                       NULL},
                          stream, start, end);
}

// This one's grid counts threads.
API(hipExtModuleLaunchKernel, const void *function, unsigned x, unsigned y, unsigned z,
    unsigned width, unsigned height, unsigned depth, size_t shared_bytes, Handle stream,
    void **arguments, void **extra, Handle start, Handle end) {
    enter();
    if (!width || !height || !depth)
        return leave(cudaErrorInvalidConfiguration);
    if (x % width || y % height || z % depth)
        return leave(not_supported("a grid that ends in part of a workgroup"));
    KernelCall call = {function,
                       {x / width, y / height, z / depth},
                       {width, height, depth},
                       (unsigned)min_u64(shared_bytes, UINT32_MAX),
                       arguments,
                       extra};
    return leave(launch_between(call, stream, start, end));
}
