// A kernel with all that it can call, laid end to end and disassembled. The kernel comes first, so
// an instruction's PC is its offset in the listing, and relative branches need no adjusting.
#pragma once

#include "isa/sass/cubin.h"
#include "isa/sass/statement.h"

typedef struct {
    uint32_t section;
    uint32_t first, count; // instructions
    uint32_t routine;      // with no section, the undefined symbol of one from routines.h
} ListedFunction;

typedef struct {
    unsigned arch;
    ARRAY(ListedFunction) functions;
    size_t count;
    Instruction *instructions;
    Statement *statements;
    const char **problems; // why each cannot be simulated, or NULL
    NameTable files;       // of their source
} Listing;

// The text of a jump through a table ends with " ->" and its targets. Free the listing even if this
// fails.
bool listing_build(Listing *listing, const Cubin *cubin, const CubinSymbol *kernel, Error *error);
// The same, from nvdisasm's text for all the cubin's code, unless that is NULL.
bool listing_parse(Listing *listing, const Cubin *cubin, const CubinSymbol *kernel,
                   const Bytes *text, Error *error);

// nvdisasm's text for some neighbouring sections of one cubin. It is kept from kernel to kernel by
// a user that wants many of them.
typedef struct {
    bool is_for_all_kernels; // Far more code is then disassembled at a time.
    uint32_t first_section, end_section;
    Bytes text;
    ARRAY(size_t) starts; // Where to look in the text for each of those sections.
} Disassembly;

// As listing_build. `disassembly` starts as zeros, apart from its first field.
bool listing_build_with(Listing *listing, const Cubin *cubin, const CubinSymbol *kernel,
                        Disassembly *disassembly, Error *error);
void disassembly_free(Disassembly *disassembly);

void listing_free(Listing *listing);
