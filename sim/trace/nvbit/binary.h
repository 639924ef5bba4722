// The program that a capture was taken from, which knows what the tracer leaves out.
#pragma once

#include "isa/sass/listing.h"
#include "sim/base/name_table.h"
#include "sim/source/launch.h"
#include "sim/trace/host_binary.h"

typedef struct {
    const char *path;
    HostBinary host;
    NameTable kernels;
    ARRAY(Listing) listings; // by number in `kernels`
} TracedBinary;

// Free it even if this fails.
bool traced_binary_open(TracedBinary *binary, const char *path, Error *error);
void traced_binary_free(TracedBinary *binary);

// The code of a launch's kernel, valid until the next call; or NULL.
const Listing *traced_binary_find(TracedBinary *binary, const Launch *launch, Error *error);

// The position in the listing of an instruction as a capture has it: with an opcode, perhaps a
// result, and a PC that counts from the start of whichever function it is in. False if none fits.
bool listing_find_traced(const Listing *listing, const Instruction *traced, size_t *index);
