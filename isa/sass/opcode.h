// The SASS opcode table, and the modifiers that follow a mnemonic ("LDG.E.64").
#pragma once

#include "isa/instruction.h"
#include "isa/matrix/matrix.h"

// How the width of each register operand follows from the modifiers.
typedef enum {
    SHAPE_PLAIN,        // single registers; pairs with .64
    SHAPE_PAIRS,        // all pairs
    SHAPE_PAIR_SOURCES, // pairs in, a single register or a predicate out
    SHAPE_PAIR_RESULT,  // a pair out, unless .32
    SHAPE_MULTIPLY,     // .WIDE has a pair for addend and result
    SHAPE_CONVERT,      // result type first, then source type
    SHAPE_TO_FLOAT,
    SHAPE_TO_INTEGER,
    SHAPE_LOAD,  // addresses in, access-sized data out
    SHAPE_STORE, // an address, then access-sized data
    SHAPE_MATRIX_MOVE,
    SHAPE_MMA,
    SHAPE_TENSOR_MEMORY,
} OperandShape;

typedef enum {
    SETS_P = 1 << 0,        // writes a predicate
    USES_P = 1 << 1,        // usually depends on one
    RESULT_SECOND = 1 << 2, // a predicate result may come before the register result
    NO_RESULT = 1 << 3,     // a register in first place is a source
    TWO_PASSES = 1 << 4,
    TEXTURE = 1 << 5,
    TWO_RESULTS = 1 << 6, // either may be the zero register
    TWO_RESULTS_FROM_VOLTA = 1 << 7,
    DESCRIPTOR = 1 << 8, // reads a tensor map
} OpcodeFlag;

typedef struct {
    const char *mnemonic;
    const char *missing_feature; // NULL if the opcode is supported
    Unit unit;
    Action action;
    Space space;
    OperandShape shape;
    unsigned flags;
} SassOpcode;

// The row for an opcode with or without modifiers, or NULL.
const SassOpcode *sass_find_opcode(const char *opcode);

bool sass_has_modifier(const char *opcode, const char *modifier);

// The widths in bits of the type modifiers (F16, S64, U8...) whose first letter is in `kinds`, in
// order. Returns how many there are, at most `capacity`.
unsigned sass_type_bits(const char *opcode, const char *kinds, unsigned *bits, unsigned capacity);

// One warp's matrix instruction: D (m x n) = A (m x k) * B (k x n) + C.
typedef struct {
    uint16_t m, n, k;
    uint8_t a, b, sum, scale; // each an Element
    uint8_t input_bits;       // that an element of A or B takes
    bool sparse;              // A holds two of every four
    MmaType type;
    uint32_t products;
    uint8_t a_registers, b_registers, c_registers;
} SassMma;

// False if the modifiers name no shape that we know.
bool sass_parse_mma(const char *opcode, SassMma *mma);

// The registers that LDSM or STSM moves, each of which is eight rows of 16 bytes.
unsigned sass_matrix_count(const char *opcode);

// The registers that each lane of LDTM or STTM moves.
unsigned sass_tensor_memory_words(const char *opcode);

// The unit that multiplies a format.
MmaType mma_type_of(Element element);
