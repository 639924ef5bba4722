// Device code loaded into device memory: its variables placed and initialised, its kernels ready to
// be decoded when they are first launched.
#pragma once

#include "isa/parameter.h"
#include "sim/exec/device_memory.h"
#include "sim/source/command.h"

typedef struct Module Module;

// A kernel of a loaded module, with what its launches must be checked against.
struct Kernel {
    const char *mangled;
    unsigned arch;         // of the code that was chosen
    unsigned virtual_arch; // that it was compiled for, which is older if PTX was assembled
    uint32_t registers, scalar_registers;
    uint32_t static_shared_bytes; // the kernel's own, without what the system reserves
    uint32_t local_bytes, constant_bytes;
    uint32_t barriers;                        // the named ones of a block
    uint32_t max_threads, max_cluster_blocks; // from __launch_bounds__, or 0
    Dim3 block, cluster;                      // that it must be launched with, or all 0
    bool needs_cluster;                       // of whatever size
    bool blocks_are_clusters; // from __block_size__: a launch's grid then counts clusters
    const Parameter *parameters;
    uint32_t parameter_count, parameter_bytes;

    Module *module;
    size_t index; // within the module
    Function *function;
    bool is_decoded;
};

// The size of the image at `data`, from its own headers.
size_t module_image_extent(const void *data);

// `image` is a fatbin (not its wrapper), a cubin or PTX text; or for AMDGPU a bundle or a code
// object. It is not needed afterwards. The code is chosen, and assembled if need be, for `arch`.
Module *module_load(DeviceMemory *memory, const void *image, unsigned arch, Error *error);
void module_free(Module *module);

// They last as long as the module.
const Kernel *module_kernels(const Module *module, size_t *count);
// A __device__, __constant__ or __managed__ variable. False if there is none.
bool module_variable(const Module *module, const char *name, uint64_t *address, uint64_t *bytes);

// A sentence that goes with the result of every launch of its kernels, or NULL. It is not copied.
void module_set_note(Module *module, const char *note);
const char *module_note(const Module *module);

// Does now what the kernel's first launch would do, and leaves any error to that. Kernels of
// different modules may be decoded on different threads.
void kernel_decode(const Kernel *kernel);
