// The program that `lanesim exec` is to run: found or compiled, and checked before it starts.
#pragma once

#include "sim/base/error.h"

typedef struct {
    const char *name;      // as the user gave it
    char *path;            // what to execute
    int compiled;          // keeps a compiled program, which has no name, in being; or 0
    unsigned arch;         // the newest that it has code for, or 0
    char *runtime_library; // the libcudart or libamdhip64 that it names, or NULL
    bool has_large_tls;    // It names a library that needs much static thread-local storage.
} HostProgram;

static inline bool is_hip_source(const char *name) {
    return ends_with(name, ".hip");
}

static inline bool is_source(const char *name) {
    return ends_with(name, ".cu") || is_hip_source(name);
}

// Free the program even if these fail.
bool host_program_find(HostProgram *program, const char *name, Error *error);
// As HIP if the architecture is AMD's, and otherwise as CUDA. `flags` may be NULL.
bool host_program_compile(HostProgram *program, const char *source, const char *flags,
                          unsigned arch, Error *error);
void host_program_free(HostProgram *program);
