// Recognises NVIDIA's CUDA runtime inside a program or library. The audit library uses this too, so
// it depends only on the C library.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// This follows the name of the file in an error message.
#define STATIC_RUNTIME_ADVICE                                                                      \
    "it was linked with the static CUDA runtime, which lanesim cannot stand in for. If you have "  \
    "its source, link it again with nvcc -cudart shared; or without editing its build: lanesim "   \
    "build -- make -B"

// Takes the whole contents of a file, which need not be valid ELF.
bool has_static_runtime(const void *file, size_t size);
