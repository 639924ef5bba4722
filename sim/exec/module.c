#include "isa/amdgpu/bundle.h"
#include "isa/sass/fatbin.h"
#include "sim/exec/backend.h"

#include <string.h>

size_t module_image_extent(const void *data) {
    return is_bundle(data) ? bundle_extent(data) : image_extent(data);
}

Module *module_load(DeviceMemory *memory, const void *image, unsigned arch, Error *error) {
    const Backend *backend = isa_of(arch) == ISA_AMDGPU ? &amdgpu_backend : &sass_backend;
    Module *module = allocate(1, backend->module_bytes);
    *module = (Module){.backend = backend, .memory = memory};
    if (!backend->load(module, image, arch, error)) {
        module_free(module);
        return NULL;
    }
    module->functions = NEW_ARRAY(Function, module->kernels.count + 1);
    for (size_t i = 0; i < module->kernels.count; i++)
        module->kernels.items[i].function = &module->functions[i];
    return module;
}

void module_free(Module *module) {
    if (!module)
        return;
    // A later kernel may get the address of one of these, and must not be taken for it.
    device_note_change(module->memory);
    module->backend->unload(module);
    for (size_t i = 0; module->functions && i < module->kernels.count; i++)
        function_free(&module->functions[i]);
    free(module->functions);
    free(module->kernels.items);
    free(module->variables.items);
    free(module);
}

const Kernel *module_kernels(const Module *module, size_t *count) {
    *count = module->kernels.count;
    return module->kernels.items;
}

bool module_variable(const Module *module, const char *name, uint64_t *address, uint64_t *bytes) {
    ARRAY_FOR_EACH(const Variable, variable, &module->variables) {
        if (strcmp(variable->name, name) == 0) {
            *address = variable->address;
            *bytes = variable->bytes;
            return true;
        }
    }
    return false;
}

void module_set_note(Module *module, const char *note) {
    module->note = note;
}

const char *module_note(const Module *module) {
    return module->note;
}

void kernel_decode(const Kernel *kernel) {
    Module *module = kernel->module;
    Error ignored = {0};
    if (!kernel->is_decoded && module->backend->decode)
        module->backend->decode(module, kernel->index, &ignored);
    module->kernels.items[kernel->index].is_decoded = true;
    error_free(&ignored);
}
