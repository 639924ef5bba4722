// A code object's instructions, as llvm-objdump prints them. That text is cached.
#pragma once

#include "isa/amdgpu/code_object.h"

typedef struct {
    const char *text;
    uint64_t address;
    uint32_t words[2];
    uint8_t size;
    uint32_t line; // code inlined from another file gets the line of its call
    const char *file;
    bool in_kernel; // and not in a function that kernels call
} ListedInstruction;

typedef struct {
    Bytes text, places;
    ARRAY(ListedInstruction) instructions; // in order of address
} AmdListing;

// Free the listing even if this fails.
bool amd_listing_build(AmdListing *listing, const CodeObject *object, Error *error);
// The same, from the text that is already there.
void amd_listing_parse(AmdListing *listing, const CodeObject *object);
// Gives the instructions their files and lines, if the object has any.
bool amd_listing_add_lines(AmdListing *listing, const CodeObject *object, Error *error);
void amd_listing_free(AmdListing *listing);
