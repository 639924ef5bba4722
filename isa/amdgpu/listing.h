// A code object's instructions, as llvm-objdump prints them. That text is cached.
#pragma once

#include "isa/amdgpu/code_object.h"

typedef struct {
    const char *text;
    uint64_t address;
    uint32_t words[2];
    uint8_t size;
    uint32_t line; // code inlined from another file gets the last line of the function's own
    const char *file;
    bool in_kernel; // and not in a function that kernels call
} ListedInstruction;

typedef struct {
    Bytes text;
    ARRAY(ListedInstruction) instructions; // in order of address
} AmdListing;

// Free the listing even if this fails.
bool amd_listing_build(AmdListing *listing, const CodeObject *object, Error *error);
// The same, from the text that is already there.
void amd_listing_parse(AmdListing *listing, const CodeObject *object);
void amd_listing_free(AmdListing *listing);
