// What the files of liblanesim-audit.so share. The loader holds its lock while it calls them.
#pragma once

#include "sim/base/elf_sections.h"
#include "sim/base/vendor_libraries.h"

#include <stdbool.h>
#include <stdio.h>

// audit.c
// `kind` is from sim/channel/folder.h.
void report(char kind, const char *subject, const char *text);

// refused_calls.c
// The address of a function that stands for a library's call.
uintptr_t refusal_for(const VendorLibrary *library, const char *call);

// empty_library.c
// Writes a library that exports the same names as `original`, and has no code: each name is the
// address of a refusal in this process. If `prefix` is given, `original` is instead a user of the
// library, and the names are those with that prefix which it imports. False if they cannot be read.
bool write_empty_library(FILE *out, Span original, const VendorLibrary *library,
                         const char *prefix);
