// Compiling, loading and launching the kernels in kernels/, for the files of sim/blas.
#pragma once

#include "sim/base/bytes.h"
#include "sim/blas/blas.h"

// One instance of a source file: the file, and the macros that it is compiled with.
typedef struct {
    const char *file;
    Text name, definitions;
} Variant;

typedef struct {
    uint64_t blocks;
    unsigned threads, shared_bytes;
    unsigned cluster; // or 0
} LaunchShape;

void define_number(Variant *variant, const char *macro, uint64_t value);
void define_text(Variant *variant, const char *macro, const char *text);
// As an arithmetic type of C.
void define_arithmetic(Variant *variant, const char *macro, BlasType type);
void define_type(Variant *variant, const char *macro, BlasType type);
// As kernels' names spell it.
const char *type_word(BlasType type);

// Frees the variant. If that cannot be compiled, the run ends with the reason.
Status launch_variant(const BlasStream *stream, Variant *variant, LaunchShape shape,
                      void **arguments);

// Memory that lasts until the kernels that are queued before scratch_release have run.
Status scratch_take(const BlasStream *stream, uint64_t *address, uint64_t bytes);
// Returns `status`, if that is a failure.
Status scratch_release(const BlasStream *stream, uint64_t address, Status status);

// compile.c

// Compiles with NVRTC, or finds the result in the cache. `source` may include any file of kernels/.
bool compile_kernel(const char *source, unsigned arch, Bytes *cubin, Error *error);
