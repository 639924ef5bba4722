// One instruction as LLVM prints it, taken apart.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    // Scalar registers that have names, by their numbers in the encoding.
    FLAT_SCRATCH = 102,
    VCC = 106,
    M0 = 124,
    EXEC = 126,
    SCALAR_REGISTERS = 128,
    VECTOR_REGISTERS = 256, // and as many accumulators
    MOST_ARGUMENTS = 5,
};

typedef enum {
    ARGUMENT_VECTOR,
    ARGUMENT_ACCUMULATOR,
    ARGUMENT_SCALAR,
    ARGUMENT_INTEGER,
    ARGUMENT_REAL,
    ARGUMENT_OFF,
    ARGUMENT_SCC,
    ARGUMENT_SYMBOLIC, // such as hwreg(...), whose value is in the encoding
} ArgumentKind;

typedef struct {
    uint8_t kind;
    uint8_t count;  // registers
    uint16_t first; // register
    bool negated, absolute, sign_extended;
    bool is_literal; // a word after the instruction, and not one of the inline constants
    uint64_t value;
    double real;
} Argument;

typedef enum {
#define SETTING(id, name) SETTING_##id,
#include "isa/amdgpu/settings.def"
#undef SETTING
    SETTING_COUNT
} Setting;

typedef struct {
    char mnemonic[40]; // without the suffix that names its encoding
    bool is_sdwa, is_dpp;
    unsigned count;
    Argument arguments[MOST_ARGUMENTS];
    uint64_t given;                  // a bit for each setting
    int32_t settings[SETTING_COUNT]; // a list of flags has the first in bit 0
} AmdStatement;

// Returns NULL, or what is wrong with the text.
const char *amdgpu_parse(const char *text, AmdStatement *statement);

static inline bool is_given(const AmdStatement *statement, Setting setting) {
    return statement->given >> setting & 1;
}
