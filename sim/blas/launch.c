#include "sim/blas/launch.h"

#include "sim/driver/launches.h"
#include "sim/driver/memory.h"

#include <inttypes.h>

void define_number(Variant *variant, const char *macro, uint64_t value) {
    text_add(&variant->definitions, "#define %s %" PRIu64 "\n", macro, value);
}

void define_text(Variant *variant, const char *macro, const char *text) {
    text_add(&variant->definitions, "#define %s %s\n", macro, text);
}

void define_arithmetic(Variant *variant, const char *macro, BlasType type) {
    define_text(variant, macro, type == BLAS_F64 ? "double" : type == BLAS_I32 ? "int" : "float");
}

void define_type(Variant *variant, const char *macro, BlasType type) {
    text_add(&variant->definitions, "#define %s ((BlasType)%d)\n", macro, type);
}

const char *type_word(BlasType type) {
    static const char *const words[] = {
        [BLAS_F32] = "fp32",  [BLAS_F64] = "fp64",  [BLAS_F16] = "fp16",  [BLAS_BF16] = "bf16",
        [BLAS_E4M3] = "e4m3", [BLAS_E5M2] = "e5m2", [BLAS_I32] = "int32", [BLAS_I8] = "int8"};
    return words[type];
}

static DeviceFunction *load_kernel(Driver *driver, const char *source, const char *name) {
    Device *device = &driver->device;
    Error error = {0};
    Bytes cubin = {0};
    channel_begin_activity(device->channel, "Compiling %s", name);
    bool is_compiled = compile_kernel(source, (unsigned)device->config.gpu_arch, &cubin, &error);
    channel_end_activity(device->channel);
    Library *library = is_compiled ? library_load(driver, NULL, cubin.items, &error) : NULL;
    bytes_free(&cubin);
    if (!library)
        device_stop(device, &error);
    library->is_registered = true;
    module_set_note(library->module,
                    "kernels whose names begin with lanesim_ are lanesim's own, in "
                    "place of cuBLAS's; NVIDIA's take other times");
    DeviceFunction *function = library_function(driver, library, name);
    function->max_dynamic_bytes = most_shared_per_block(&device->config);
    return function;
}

static DeviceFunction *kernel_of(Driver *driver, Variant *variant) {
    char *name = format_string("lanesim_%s", text_string(&variant->name));
    define_text(variant, "NAME", name);
    text_add(&variant->definitions, "#include \"sim/blas/kernels/%s\"\n", variant->file);
    const char *source = text_string(&variant->definitions);
    uint32_t number = name_table_add(&driver->own_sources, source);
    if (number == driver->own_kernels.count)
        ARRAY_PUSH(&driver->own_kernels, load_kernel(driver, source, name));
    free(name);
    text_free(&variant->name);
    text_free(&variant->definitions);
    return driver->own_kernels.items[number];
}

Status launch_variant(const BlasStream *stream, Variant *variant, LaunchShape shape,
                      void **arguments) {
    Caller *caller = stream->caller;
    const DeviceFunction *function = kernel_of(caller->driver, variant);
    if (shape.blocks > MAX_GRID_WIDTH)
        return not_supported(caller, "a cuBLAS call that needs 2^31 blocks or more");
    Operation operation =
        kernel_operation(caller, (KernelCall){.function = function->object.handle,
                                              .grid = {(uint32_t)shape.blocks, 1, 1},
                                              .block = {shape.threads, 1, 1},
                                              .shared_bytes = shape.shared_bytes,
                                              .arguments = arguments});
    operation.names_cluster = shape.cluster > 1;
    if (operation.names_cluster)
        operation.command.cluster = (Dim3){shape.cluster, 1, 1};
    return stream_launch(caller, stream->stream, operation, (LaunchEvents){0});
}

Status scratch_take(const BlasStream *stream, uint64_t *address, uint64_t bytes) {
    Caller *caller = stream->caller;
    *address = stream->workspace;
    return bytes <= stream->workspace_bytes
               ? STATUS_OK
               : stream_allocate(caller, address, bytes,
                                 default_pool(caller->driver, MEMORY_DEVICE), stream->stream);
}

Status scratch_release(const BlasStream *stream, uint64_t address, Status status) {
    Status freed = address == stream->workspace
                       ? STATUS_OK
                       : stream_free(stream->caller, address, stream->stream);
    return status ? status : freed;
}
