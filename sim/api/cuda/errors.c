// Errors: the last one, and their names.
#include "sim/api/cuda/runtime.h"

typedef struct {
    CudaError error;
    const char *name, *text;
} ErrorWords;

static ErrorWords words_for(CudaError error) {
    static const ErrorWords known[] = {
        {cudaSuccess, "cudaSuccess", "no error"},
#define CUDA_ERROR(name, number, text) {cudaError##name, "cudaError" #name, text},
#include "sim/api/cuda/errors.def"
#undef CUDA_ERROR
    };
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (known[i].error == error)
            return known[i];
    }
    return (ErrorWords){error, "unrecognized error code", "unrecognized error code"};
}

EXPORT(const char *, cudaGetErrorName, CudaError error) {
    return words_for(error).name;
}

EXPORT(const char *, cudaGetErrorString, CudaError error) {
    return words_for(error).text;
}

API(cudaPeekAtLastError, void) {
    enter();
    return leave(this_thread()->last_error);
}

API(cudaGetLastError, void) {
    CudaError error = cudaPeekAtLastError();
    this_thread()->last_error = cudaSuccess;
    return error;
}
