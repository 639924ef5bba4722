// What a host program or library says about its device code, and about how it links its runtime.
#pragma once

#include "isa/sass/fatbin.h"
#include "sim/base/name_table.h"

typedef struct {
    struct Elf *file; // It stays mapped, since a library's device code can take gigabytes.
    CodeImages
        images; // These point into the file. There are none if it has no device code of its own.
    Bytes hip_bundles; // or a bare code object
    NameTable imports; // those undefined dynamic symbols that begin as CUDA's and HIP's do
    Notes libraries;   // the shared libraries that it names
    bool has_static_runtime;
} HostBinary;

// Also takes a bare cubin, fatbin or code object. Free the result even if this fails.
bool host_binary_read(const char *path, HostBinary *binary, Error *error);
void host_binary_free(HostBinary *binary);
