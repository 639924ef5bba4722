// The vendors' libraries that lanesim neither runs nor provides. They have device code of their
// own, and reach the driver in ways that are not documented.
#pragma once

#include <stddef.h>
#include <string.h>

typedef struct {
    const char *prefix; // of its files' names
    const char *name;
    int error; // its own code for what it cannot do
} VendorLibrary;

// NULL if the file is of none of them.
static inline const VendorLibrary *vendor_library_of(const char *file) {
    static const VendorLibrary libraries[] = {
        {"libcudnn.so.8", "cuDNN", 9},
        {"libcudnn", "cuDNN", 3000},
        {"libcufft", "cuFFT", 16},
        {"libcusparse", "cuSPARSE", 10},
        {"libcusolver", "cuSOLVER", 9},
        {"libnccl", "NCCL", 5},
        {"libcurand", "cuRAND", 203},
        {"libcufile", "cuFile", 5007},
        {"libcudss", "cuDSS", 4},
        {"libcupti", "CUPTI", 27},
        {"libcutensor", "cuTENSOR", 15},
        {"libnvshmem", "NVSHMEM", 1},
        {"libnvjpeg", "nvJPEG", 9},
        {"libnpp", "NPP", -2},
        {"libnvidia-ml", "NVML", 3},
        {"librocblas", "rocBLAS", 2},
        {"libhipblas", "hipBLAS", 7},
        {"libMIOpen", "MIOpen", 6},
        {"librocfft", "rocFFT", 1},
        {"libhipfft", "hipFFT", 16},
        {"librccl", "RCCL", 5},
        {"librocsparse", "rocSPARSE", 2},
        {"libhipsparse", "hipSPARSE", 10},
        {"librocsolver", "rocSOLVER", 2},
        {"libhipsolver", "hipSOLVER", 7},
    };
    for (size_t i = 0; i < sizeof libraries / sizeof libraries[0]; i++) {
        if (strncmp(file, libraries[i].prefix, strlen(libraries[i].prefix)) == 0)
            return &libraries[i];
    }
    return NULL;
}
