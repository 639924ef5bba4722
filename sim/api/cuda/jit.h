// Loading code that a program hands over as it runs, and compiling and linking it if need be.
#pragma once

#include "sim/api/api.h"
#include "sim/driver/libraries.h"

enum { LOADING_IS_LAZY = 2 };

// CUjit_option, and for each a value, which may be an output.
typedef struct {
    unsigned count;
    const int *keys;
    void **values;
} JitOptions;

// A module belongs to the current context, and a library to none.
Status load_data(Caller *caller, Handle *handle, const void *data, JitOptions options,
                 bool is_module);

Status load_file(Caller *caller, Handle *handle, const char *path, JitOptions options,
                 bool is_module);
Status link_create(Caller *caller, JitOptions options, Handle *handle);
Status link_add_data(Caller *caller, Handle handle, int type, const void *data, size_t size,
                     JitOptions more);
Status link_add_file(Caller *caller, Handle handle, int type, const char *path, JitOptions more);

// The cubin lasts as long as the link.
Status link_complete(Caller *caller, Handle handle, void **cubin, size_t *size);

Status link_destroy(Caller *caller, Handle handle);
