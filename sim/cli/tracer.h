// Running a program on a real GPU, under rocprofv3 or under Accel-Sim's NVBit tracer.
#pragma once

#include "sim/base/error.h"
#include "sim/system/selection.h"

typedef struct {
    char *path;
    bool is_nvbit;
    const char *extra_options; // for rocprofv3, with blanks between; or NULL
    SelectionRules rules;
} Tracer;

// `path` may be NULL, to look for rocprofv3. Free the tracer's own path even on failure.
bool tracer_find(Tracer *tracer, const char *path, const char *extra_options, SelectionRules rules,
                 Error *error);

// The tracer writes into `folder`, an absolute path. It captures at least the launches that its
// rules choose, and perhaps more. `words` are the program and its arguments.
bool tracer_run(const Tracer *tracer, const char *folder, const char *const *words, size_t count,
                Error *error);
