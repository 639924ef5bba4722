// A loaded cubin's insides, and a kernel's code made ready to run.
#pragma once

#include "isa/sass/listing.h"
#include "isa/sass/shortcuts/shortcut.h"
#include "sim/exec/backend.h"
#include "sim/exec/jit/translation.h"

// The system reserves part of each block's shared memory. From sm_90 that part comes first, and a
// kernel's section includes it. On sm_80 to sm_89 it comes last.
enum {
    RESERVED_SHARED_BYTES = 1024,
    FIRST_ARCH_WITH_RESERVE = 80,
    FIRST_ARCH_WITH_RESERVE_IN_FRONT = 90
};

// Cooperative groups keep the state of large tiles here, and nothing uses the reserved bytes
// beyond. The size is the limit in CUDA's cooperative_groups/details/memory.h.
enum { TILE_SCRATCH_OFFSET = 256, TILE_SCRATCH_BYTES = 288 };

// Functions that the driver supplies.
typedef enum {
    SYSTEM_PRINTF,
    SYSTEM_MALLOC,
    SYSTEM_FREE,
    SYSTEM_ASSERT,
    SYSTEM_SET_CONDITION,
    SYSTEM_DEVICE_CALLS, // the first, in the order of DeviceCallKind
    SYSTEM_COUNT = SYSTEM_DEVICE_CALLS + DEVICE_CALL_COUNT
} SystemFunction;

// SYSTEM_COUNT if the driver has none of that name.
SystemFunction find_system_function(const char *name);

// Code has addresses but no bytes. Each section has a range of its own, and the first range, which
// no section uses, names the driver's functions and the symbols that nothing defines.
#define CODE_START UINT64_C(0x1e0000000000)
enum { SECTION_ADDRESS_BITS = 28 };

static inline uint64_t code_address(uint32_t section, uint64_t offset) {
    return CODE_START + ((uint64_t)section << SECTION_ADDRESS_BITS) + offset;
}

typedef struct {
    Listing listing; // without its statements
    Operation *operations;
    Shortcut *shortcuts; // of its first launch
    Translation translation;
    unsigned register_rows;                   // that a warp needs
    unsigned written_rows, uniform_registers; // it can write only so many of each
    bool has_dynamic_stack;                   // it makes calls, or uses alloca
    bool allocates_columns, cancels_clusters;
} Code;

typedef struct {
    KernelAttributes attributes;
    const CubinSymbol *symbol;
    uint32_t shared_end; // of its static shared memory
    Code *code;          // NULL until it is first launched
} LoadedKernel;

typedef struct {
    Module base;
    Cubin cubin;
    uint64_t fetch_base; // sets its code apart from other modules' in the instruction caches
    uint64_t *section_addresses; // 0 for those that are not in memory
    ARRAY(LoadedKernel) kernels;
} SassModule;

bool sass_load(Module *base, const void *image, unsigned arch, Error *error);
void sass_unload(Module *base);

// The address that code sees of a place in a section.
uint64_t module_code_address(const SassModule *module, uint32_t section, uint64_t offset);
// What a relocation stands for, with its addend.
uint64_t module_relocated(const SassModule *module, const Relocation *relocation);

// The name of the undefined symbol that has a code address, or NULL.
const char *module_undefined_at(const SassModule *module, uint64_t address);

const Code *code_of(const SassModule *module, LoadedKernel *kernel, Error *error);
// With the constants that `machine` has. The caller frees them.
Shortcut *shortcuts_for_launch(Code *code, const Machine *machine);
void code_free(Code *code);
