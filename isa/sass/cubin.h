// A cubin, read into plain tables.
#pragma once

#include "isa/parameter.h"
#include "sim/base/bytes.h"
#include "sim/base/error.h"
#include "sim/base/name_table.h"

enum {
    RELOCATE_32 = 0x01,
    RELOCATE_64 = 0x02,
    RELOCATE_GENERIC_64 = 0x04,
    RELOCATE_KERNEL_64 = 0x23,
    RELOCATE_CALL_SM60 = 0x2a,
    RELOCATE_LOW_32_SM60 = 0x2b,
    RELOCATE_HIGH_32_SM60 = 0x2c,
    RELOCATE_LOW_32 = 0x38,
    RELOCATE_HIGH_32 = 0x39,
    RELOCATE_CALL = 0x3a,
    RELOCATE_KERNEL_LOW_32 = 0x3e, // of a kernel that is launched from the device
    RELOCATE_KERNEL_HIGH_32 = 0x3f,
    RELOCATE_CALL_SM90 = 0x4b,
};

typedef struct {
    uint64_t offset;
    uint32_t type, symbol;
    uint64_t addend;
} Relocation;

static inline bool relocates_call(const Relocation *relocation) {
    return relocation->type == RELOCATE_CALL || relocation->type == RELOCATE_CALL_SM60 ||
           relocation->type == RELOCATE_CALL_SM90;
}

typedef struct {
    const char *name;
    const uint8_t *data; // NULL if it is all zeros
    uint64_t size, flags;
    ARRAY(Relocation) relocations;
} CubinSection;

typedef struct {
    const char *name;
    uint32_t section; // 0 if it is defined elsewhere
    uint64_t value, size;
    bool is_function, is_kernel, is_variable;
    uint32_t registers, stack_bytes; // of a function
} CubinSymbol;

typedef struct {
    uint32_t parameter_base, parameter_bytes; // in constant bank 0
    uint32_t max_threads, max_cluster_blocks; // each 0 if there is no limit
    uint32_t block[3], cluster[3];            // each all 0 unless the kernel requires one
    bool needs_cluster, blocks_are_clusters;
    bool uses_reserved_shared;
    uint32_t barriers;
    ARRAY(Parameter) parameters;
    ARRAY(uint32_t) externals; // the symbols that it needs and that its cubin does not define
} KernelAttributes;

typedef struct {
    Bytes image;
    unsigned arch;
    bool arch_specific;
    ARRAY(CubinSection) sections;
    ARRAY(CubinSymbol) symbols;
} Cubin;

// `image`, `arch` and `arch_specific` must have been set. Free the cubin even if this fails.
bool cubin_read(Cubin *cubin, Place place, Error *error);
void cubin_free(Cubin *cubin);

// The section called `prefix` followed by `suffix`, or NULL.
const CubinSection *cubin_section(const Cubin *cubin, const char *prefix, const char *suffix);

KernelAttributes cubin_kernel_attributes(const Cubin *cubin, const char *kernel);
void kernel_attributes_free(KernelAttributes *attributes);

// Of a code section.
uint64_t cubin_instruction_count(const Cubin *cubin, uint32_t section);

// Where an indirect jump may go. Both are offsets in its section.
typedef struct {
    uint32_t from, to;
} JumpTarget;

typedef ARRAY(JumpTarget) JumpTargets;

// Each once. Free `items` when done.
JumpTargets cubin_jump_targets(const Cubin *cubin, uint32_t section);

typedef struct {
    const char *file; // among the names that were given
    uint32_t line;    // 0 if it is not known
} SourceLine;

// Finds the source line of each of a code section's instructions, if it was built with -lineinfo.
// Code inlined from another file gets the last line of the function's own.
void cubin_source_lines(const Cubin *cubin, uint32_t section, NameTable *files, SourceLine *lines);
