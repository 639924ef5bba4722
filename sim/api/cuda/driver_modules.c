// Driver calls that load code and launch it.

#include "sim/api/cuda/driver.h"
#include "sim/api/cuda/launches.h"
#include "sim/api/cuda/registry.h"
#include "sim/api/cuda/streams.h"

static void forget(void *binary) {
    unregister_binary(binary);
}

// Takes over the image.
static CudaError load(Handle *module, Bytes image) {
    Runtime *runtime = enter();
    return leave(ANSWER(
        module, handle_add(runtime, HANDLE_MODULE, load_binary(runtime, image.items), forget)));
}

static CudaError load_data(Handle *module, const void *data) {
    if (!data)
        return cudaErrorInvalidValue;
    Bytes image = {0};
    put_bytes(&image, data, module_image_extent(data));
    put_byte(&image, 0); // the end of PTX
    return load(module, image);
}

static CudaError load_file(Handle *module, const char *path) {
    FILE *file = path ? fopen(path, "re") : NULL;
    if (!file)
        return cudaErrorFileNotFound;
    Bytes image = {0};
    put_stream(&image, file);
    fclose(file);
    size_t size = image.count;
    // Enough for any header that module_image_extent looks at, should the file be shorter than
    // that.
    put_bytes(&image, (const char[64]){0}, 64);
    if (size && module_image_extent(image.items) <= size + 1)
        return load(module, image);
    bytes_free(&image);
    return cudaErrorInvalidKernelImage;
}

static CudaError unload(Runtime *runtime, Handle module) {
    return handle_destroy(runtime, HANDLE_MODULE, module) ? cudaSuccess
                                                          : cudaErrorInvalidResourceHandle;
}

static CudaError get_function(Runtime *runtime, const void **function, Handle module,
                              const char *name) {
    Binary *binary = handle_find(runtime, HANDLE_MODULE, module);
    if (!binary || !name)
        return binary ? cudaErrorInvalidValue : cudaErrorInvalidResourceHandle;
    const void *address = register_kernel(runtime, binary, name);
    return address ? ANSWER(function, address) : cudaErrorSymbolNotFound;
}

static CudaError get_global(Runtime *runtime, uint64_t *address, size_t *bytes, Handle module,
                            const char *name) {
    Binary *binary = handle_find(runtime, HANDLE_MODULE, module);
    if (!binary || !name)
        return binary ? cudaErrorInvalidValue : cudaErrorInvalidResourceHandle;
    uint64_t unwanted = 0;
    return module_variable(module_of(runtime, binary), name, address ? address : &unwanted,
                           bytes ? bytes : &unwanted)
               ? cudaSuccess
               : cudaErrorSymbolNotFound;
}

DRIVER_API(cuModuleLoad, load_file(module, path), Handle *module, const char *path)
DRIVER_API(cuModuleLoadData, load_data(module, data), Handle *module, const void *data)
DRIVER_API(cuModuleLoadDataEx, load_data(module, data), Handle *module, const void *data)
DRIVER_API(cuModuleLoadFatBinary, load_data(module, data), Handle *module, const void *data)
DRIVER_API(cuModuleUnload, leave(unload(enter(), module)), Handle module)
DRIVER_API(cuModuleGetFunction, leave(get_function(enter(), function, module, name)),
           const void **function, Handle module, const char *name)
DRIVER_API(cuModuleGetGlobal_v2, leave(get_global(enter(), address, bytes, module, name)),
           uint64_t *address, size_t *bytes, Handle module, const char *name)
DRIVER_API(cuFuncSetAttribute, cudaFuncSetAttribute(function, attribute, value),
           const void *function, int attribute, int value)
DRIVER_API(cuOccupancyMaxActiveBlocksPerMultiprocessor,
           cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, threads, shared),
           int *blocks, const void *function, int threads, size_t shared)

static CudaError launch(KernelCall call, bool cooperative, Handle stream) {
    Runtime *runtime = enter();
    Work work;
    CudaError status =
        prepare_launch(runtime, &call, (LaunchOptions){.cooperative = cooperative}, &work);
    return leave(status ? status : submit(runtime, &work, stream));
}

DRIVER_API(
    cuLaunchKernel,
    launch((KernelCall){function, {x, y, z}, {width, height, depth}, shared, arguments, extra},
           false, stream),
    const void *function, unsigned x, unsigned y, unsigned z, unsigned width, unsigned height,
    unsigned depth, unsigned shared, Handle stream, void **arguments, void **extra)
DRIVER_API(
    cuLaunchCooperativeKernel,
    launch((KernelCall){function, {x, y, z}, {width, height, depth}, shared, arguments, NULL}, true,
           stream),
    const void *function, unsigned x, unsigned y, unsigned z, unsigned width, unsigned height,
    unsigned depth, unsigned shared, Handle stream, void **arguments)
