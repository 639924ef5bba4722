// What a mnemonic says. Arithmetic is looked up in tables; the names of memory and matrix
// instructions are made of parts, and are taken apart.
#pragma once

#include "isa/amdgpu/statement.h"
#include "isa/atomics.h"
#include "isa/instruction.h"
#include "isa/matrix/matrix.h"
#include "sim/base/text.h"

#include <string.h>

enum { WAVE_LANES = 64 };

typedef enum {
    TYPE_NONE,
    TYPE_MASK, // a bit for each lane
    TYPE_U16,
    TYPE_I16,
    TYPE_F16,
    TYPE_U24,
    TYPE_I24,
    TYPE_U32,
    TYPE_I32,
    TYPE_F32,
    TYPE_U64,
    TYPE_I64,
    TYPE_F64,
} OperandType;

typedef enum {
    FAMILY_SCALAR,
    FAMILY_VECTOR,
    FAMILY_PACKED, // a vector row, on each half of its operands
    FAMILY_MIXED,  // an FP32 row, with some operands in FP16
    FAMILY_MEMORY,
    FAMILY_MATRIX,
    FAMILY_SPECIAL,
} Family;

// A comparison holds if its condition has the bit of how the operands stand.
enum { IS_LESS = 1, IS_EQUAL = 2, IS_GREATER = 4, IS_UNORDERED = 8 };

typedef enum {
    VIA_SCALAR,
    VIA_SCALAR_BUFFER,
    VIA_LDS,
    VIA_GLOBAL,
    VIA_FLAT,
    VIA_SCRATCH,
    VIA_BUFFER
} Route;

typedef struct {
    Route route;
    uint8_t bytes;
    bool is_signed;
    bool is_half, is_high; // of a register, whose other half a load keeps
    uint8_t pair_unit;     // ds_read2 and ds_write2: elements for each step of their offsets
    bool to_lds;
    Atomic atomic;
} MemoryForm;

typedef struct {
    uint8_t m, n, k, blocks;
    Element a, b, sum;
    MmaType type;
    bool sparse;
    bool half_rate; // CDNA1's BF16 forms
} MatrixForm;

// The rows of scalar.def and of vector.def.
enum {
#define SCALAR(name, ...) ROW_##name,
#include "isa/amdgpu/scalar.def"
#undef SCALAR
    SCALAR_ROW_COUNT
};
enum {
#define VECTOR(name, ...) ROW_##name,
#include "isa/amdgpu/vector.def"
#undef VECTOR
    VECTOR_ROW_COUNT
};

typedef struct {
    Family family;
    unsigned row; // in its family's table
    Unit unit;
    Action action;
    uint8_t result, sources[3]; // OperandType
    uint8_t condition;
    bool sets_exec, saves_exec; // the second gives the destination the old value
    bool keeps_other_half;      // of the register that a 16-bit result goes to
    bool to_high_half;
    MemoryForm memory;
    MatrixForm matrix;
} AmdForm;

// False if the instruction is unknown.
bool amdgpu_find_form(const AmdStatement *statement, AmdForm *form);
bool amdgpu_find_memory_form(const AmdStatement *statement, AmdForm *form);

static inline bool is_16_bits(OperandType type) {
    return type >= TYPE_U16 && type <= TYPE_F16;
}

static inline bool is_64_bits(OperandType type) {
    return type >= TYPE_U64;
}

static inline bool is_float_type(OperandType type) {
    return type == TYPE_F16 || type == TYPE_F32 || type == TYPE_F64;
}

// Moves `*text` past `part`, if it starts with that.
static inline bool take_part(const char **text, const char *part) {
    bool present = starts_with(*text, part);
    *text += present ? strlen(part) : 0;
    return present;
}
