// An AMDGPU code object, read into plain tables. Addresses are the ELF file's own. The layouts are
// those of LLVM's "User Guide for AMDGPU Backend".
#pragma once

#include "isa/arch.h"
#include "isa/parameter.h"
#include "sim/base/bytes.h"
#include "sim/base/error.h"

typedef enum {
#define HIDDEN(id, name) HIDDEN_##id,
#include "isa/amdgpu/hidden_arguments.def"
#undef HIDDEN
    HIDDEN_COUNT
} HiddenArgument;

// What a wave may find in its first scalar registers, in their order.
typedef enum {
    GIVEN_STACK_DESCRIPTOR,
    GIVEN_PACKET,
    GIVEN_QUEUE,
    GIVEN_ARGUMENTS,
    GIVEN_DISPATCH_ID,
    GIVEN_FLAT_SCRATCH,
    GIVEN_STACK_SIZE,
    GIVEN_COUNT
} GivenValue;

typedef struct {
    char *name;
    uint64_t descriptor, entry;
    uint32_t registers; // for each lane, with the accumulators
    uint32_t scalar_registers;
    uint32_t lds_bytes, stack_bytes;
    bool has_dynamic_stack;
    uint32_t max_threads;

    ARRAY(Parameter) parameters;
    Parameter hidden[HIDDEN_COUNT]; // of no size if the kernel lacks it
    uint32_t argument_bytes;        // of both kinds

    // How its waves start.
    uint32_t accumulators; // the register at which they begin
    uint32_t float_mode;
    unsigned given;                      // a bit for each GivenValue
    unsigned first_preloaded, preloaded; // words of the arguments, which follow those
    unsigned user_registers;             // the workgroup's position comes after this many
    unsigned position_axes;              // a bit for each
} AmdKernel;

typedef struct {
    const char *name;
    uint64_t address, size;
    bool is_function;
} AmdSymbol;

// Eight bytes that must hold the address at which `target` was loaded.
typedef struct {
    uint64_t address, target;
} AmdRelocation;

typedef struct {
    Bytes image;
    unsigned arch;
    Bytes loaded;             // its segments, each at its address, without the zeros at the end
    uint64_t loaded_size;     // with them
    ARRAY(AmdSymbol) symbols; // the functions and variables that it defines
    ARRAY(AmdRelocation) relocations;
    ARRAY(AmdKernel) kernels;
} CodeObject;

// `image` must have been set. A target that lanesim does not model is an error. Free the object
// even if this fails.
bool code_object_read(CodeObject *object, Place place, Error *error);
void code_object_free(CodeObject *object);
const AmdSymbol *code_object_symbol(const CodeObject *object, const char *name);

// The part of code_object_read that takes the kernels from the metadata. False if that is damaged.
bool read_kernel_metadata(CodeObject *object, const uint8_t *note, size_t size);

// Fails, saying what to do about code for these targets, such as "gfx950".
bool refuse_targets(const char *targets, Place place, Error *error);
