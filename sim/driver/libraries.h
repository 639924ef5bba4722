// Device code: libraries that a program loads, and binaries that it registers as it starts.
#pragma once

#include "sim/base/bytes.h"
#include "sim/base/name_table.h"
#include "sim/driver/operation.h"

// A loaded module. CUDA's modules and libraries are both this, and differ only in whether a context
// owns them. Its code stays until no graph or queued launch needs it.
typedef struct {
    Object object;
    Module *module;
    bool is_registered;         // so the program may not unload it
    NameTable names;            // of its kernels, in the module's order
    DeviceFunction **functions; // one for each, or NULL until it is asked for
} Library;

// A kernel with the attributes that the program has given it. It lasts as long as its library.
struct DeviceFunction {
    Object object;
    Library *library;
    const Kernel *kernel;
    const void *alias; // by which the program knows it: its host address, or else its handle

    uint64_t max_dynamic_bytes; // of shared memory
    int preferred_carveout, cluster_policy;
    unsigned cache_preference; // with the numbers of cudaFuncCache
    Dim3 cluster;              // or all 0
    bool allows_large_clusters;

    // The next launch, for the oldest calls, which set one piece at a time.
    Dim3 next_block;
    unsigned next_shared_bytes;
    Bytes next_parameters;
};

extern const ObjectType library_type;

// libraries.c

// The image is not needed afterwards. Returns NULL, with an error, if it cannot be loaded.
Library *library_load(Driver *driver, Context *context, const void *image, Error *error);

static inline Library *library_find(const Caller *caller, Handle handle) {
    return object_find(caller->driver, &library_type, handle);
}

Status library_unload(Caller *caller, Handle handle);

// NULL if there is none of that name.
DeviceFunction *library_function(Driver *driver, Library *library, const char *name);
Status library_get_function(Caller *caller, Handle *function, Handle handle, const char *name);
Status library_count_functions(Caller *caller, unsigned *count, Handle handle);
Status library_list_functions(Caller *caller, Handle *functions, unsigned count, Handle handle);
Status library_get_variable(Caller *caller, uint64_t *address, size_t *bytes, Handle handle,
                            const char *name);

// By its handle or its host address. NULL if it is neither.
DeviceFunction *function_find(Caller *caller, const void *name);

// binaries.c

// An image in the program, with the host addresses by which the program names what is in it. It is
// loaded when it is first needed, and again after the primary context has been reset.
typedef struct Binary Binary;

// These three need no open device. The image and the names must last until it is unregistered.
Binary *binary_register(Driver *driver, const void *image);
// `managed_pointer`, or NULL, is where the host expects the address of a managed variable.
void binary_add_symbol(Driver *driver, Binary *binary, const void *host_address, const char *name,
                       void **managed_pointer);
void binary_unregister(Driver *driver, Binary *binary);

// Ends the program if the code cannot be loaded.
Library *binary_load(Driver *driver, Binary *binary);
void unload_binaries(Driver *driver);
// The host asks only once where its managed variables are, so these cannot wait to be needed.
void load_managed_binaries(Driver *driver);

DeviceFunction *registered_function(Driver *driver, const void *host_address);
Status registered_variable(Caller *caller, const void *host_address, uint64_t *address,
                           size_t *bytes);
// Whether a __managed__ variable that the runtime registered begins at the address.
bool is_managed_variable(const Driver *driver, uint64_t address);
