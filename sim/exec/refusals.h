// What lanesim would refuse in device code, found by decoding it and running nothing.
#pragma once

#include "isa/sass/fatbin.h"
#include "sim/base/name_table.h"

// An instruction form, or a function that device code calls, with the kernels that hold it.
typedef struct {
    char *form, *reason;
    char *example; // one whole instruction, or NULL for a function
    NameTable kernels;
} Refusal;

typedef struct {
    ARRAY(Refusal) found;
    uint64_t kernels, instructions; // how many were looked at
} Refusals;

void refusals_add(Refusals *refusals, const char *form, const char *reason, const char *example,
                  const char *kernel);
// Empties `from`.
void refusals_merge(Refusals *into, Refusals *from);
void refusals_free(Refusals *refusals);

// Each decodes every kernel just as a launch on a GPU of `arch` would.
bool find_sass_refusals(const CodeImage *image, unsigned arch, Refusals *refusals, Place place,
                        Error *error);
bool find_amdgpu_refusals(const uint8_t *image, size_t size, unsigned arch, Refusals *refusals,
                          Error *error);
