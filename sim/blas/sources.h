// The files of kernels/, which the build puts into the library.
#pragma once

typedef struct {
    const char *path;
    const unsigned char *text;
} KernelSource;

// Ends with a NULL path.
extern const KernelSource blas_sources[];
