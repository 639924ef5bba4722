#include "sim/driver/contexts.h"
#include "sim/driver/launches.h"

static void destroy_function(Driver *driver, Object *object) {
    (void)driver;
    bytes_free(&((DeviceFunction *)object)->next_parameters);
}

static const ObjectType function_type = {sizeof(DeviceFunction), destroy_function};

static void free_module(Driver *driver, void *module) {
    (void)driver;
    module_free(module);
}

static void destroy_library(Driver *driver, Object *object) {
    Library *library = (Library *)object;
    for (size_t i = 0; i < library->names.names.count; i++)
        object_close(driver, library->functions[i]);
    free(library->functions);
    name_table_free(&library->names);
    defer(driver, NULL, free_module, library->module);
}

const ObjectType library_type = {sizeof(Library), destroy_library};

Library *library_load(Driver *driver, Context *context, const void *image, Error *error) {
    Device *device = &driver->device;
    // Nothing else about loading takes long enough to be shown.
    channel_begin_activity(device->channel, "Compiling a module's PTX");
    Module *module = module_load(device->memory, image, (unsigned)device->config.gpu_arch, error);
    channel_end_activity(device->channel);
    if (!module)
        return NULL;
    Library *library = object_create(driver, &library_type, context);
    size_t count = 0;
    const Kernel *kernels = module_kernels(module, &count);
    library->module = module;
    library->functions = NEW_ARRAY(DeviceFunction *, count + 1);
    for (size_t i = 0; i < count; i++)
        name_table_add(&library->names, kernels[i].mangled);
    return library;
}

Status library_unload(Caller *caller, Handle handle) {
    Library *library = library_find(caller, handle);
    if (library && library->is_registered)
        return STATUS_NOT_PERMITTED;
    return ok_if(object_close(caller->driver, library), STATUS_BAD_HANDLE);
}

DeviceFunction *library_function(Driver *driver, Library *library, const char *name) {
    uint32_t number = 0;
    if (!name_table_find(&library->names, name, &number))
        return NULL;
    if (library->functions[number])
        return library->functions[number];
    DeviceFunction *function = object_create(driver, &function_type, NULL);
    uint64_t allowed = default_shared_per_block(&driver->device.config);
    function->library = library;
    function->kernel = module_kernels(library->module, &(size_t){0}) + number;
    function->alias = function->object.handle;
    function->max_dynamic_bytes = allowed - min_u64(allowed, function->kernel->static_shared_bytes);
    function->preferred_carveout = -1;
    library->functions[number] = function;
    return function;
}

Status library_get_function(Caller *caller, Handle *function, Handle handle, const char *name) {
    Library *library = library_find(caller, handle);
    if (!library || !name)
        return library ? STATUS_BAD_VALUE : STATUS_BAD_HANDLE;
    const DeviceFunction *found = library_function(caller->driver, library, name);
    return found ? ANSWER(function, found->object.handle) : STATUS_NOT_FOUND;
}

Status library_count_functions(Caller *caller, unsigned *count, Handle handle) {
    const Library *library = library_find(caller, handle);
    return library ? ANSWER(count, (unsigned)library->names.names.count) : STATUS_BAD_HANDLE;
}

Status library_list_functions(Caller *caller, Handle *functions, unsigned count, Handle handle) {
    const Library *library = library_find(caller, handle);
    if (!library || !functions)
        return library ? STATUS_BAD_VALUE : STATUS_BAD_HANDLE;
    for (size_t i = 0; i < count && i < library->names.names.count; i++)
        TRY(library_get_function(caller, &functions[i], handle, library->names.names.items[i]));
    return STATUS_OK;
}

Status library_get_variable(Caller *caller, uint64_t *address, size_t *bytes, Handle handle,
                            const char *name) {
    const Library *library = library_find(caller, handle);
    if (!library || !name)
        return library ? STATUS_BAD_VALUE : STATUS_BAD_HANDLE;
    uint64_t unwanted = 0;
    return ok_if(module_variable(library->module, name, address ? address : &unwanted,
                                 bytes ? bytes : &unwanted),
                 STATUS_NOT_FOUND);
}

DeviceFunction *function_find(Caller *caller, const void *name) {
    context_imply(caller);
    DeviceFunction *function = object_find(caller->driver, &function_type, name);
    if (function)
        return function->library->object.is_open ? function : NULL;
    return registered_function(caller->driver, name);
}
