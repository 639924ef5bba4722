// Compiling the programs in tests/micro/. A binary is kept until its sources or nvcc change.
#pragma once

#include "tests/validate/request.h"

typedef struct {
    char *program;
    unsigned arch;
    char *binary; // after micros_compile, unless that set `error`
    Error error;
} Micro;

typedef ARRAY(Micro) Micros;

// The index of tests/micro/PROGRAM.cu for the GPU, which is added if it is new.
bool micros_want(Micros *micros, const char *program, const char *gpu, size_t *index, Error *error);
void micros_compile(Micros *micros, const Request *request);
void micros_free(Micros *micros);
