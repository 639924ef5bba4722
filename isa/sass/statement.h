// One line of nvdisasm's text, parsed: "@!P0 LDG.E R2, desc[UR4][R6.64+0x10]".
#pragma once

#include "isa/instruction.h"

typedef enum {
    TERM_NONE,
    TERM_REGISTER,
    TERM_UNIFORM,
    TERM_PREDICATE,
    TERM_IMMEDIATE,
    TERM_CONSTANT, // c[bank][reg + uniform + value]
    TERM_ADDRESS,  // [reg * scale + uniform + value]
    TERM_MATRIX,   // gdesc[uniform]: descriptors of matrices in shared memory
    TERM_TENSOR,   // tmem[uniform + value]
    TERM_BARRIER,  // a convergence barrier
    TERM_NAME,     // SR_TID.X, PR, SB0...
    TERM_FLAGS,    // a test of Pascal's condition code, whose `name` is what follows "CC."
} TermKind;

// Which part of a register is meant.
typedef enum {
    PART_ALL,
    PART_H0_H0,
    PART_H1_H1,
    PART_H0_NH1, // the halves swapped and the new low one negated, as a product with i is
    PART_F32,
    PART_B1,
    PART_B2,
    PART_B3,
    PART_SIGN,
    PART_SWAPPED, // a pair of floats, the high one first
    PART_COLUMNS, // a fragment that is stored by columns
} Part;

// Suffixes of a TERM_MATRIX.
enum { NEGATES_A = 1, NEGATES_B = 2, TRANSPOSES_A = 4, TRANSPOSES_B = 8 };

enum {
    ZERO_REGISTER = 255, // RZ and URZ
    TRUE_PREDICATE = 7,  // PT
    FIRST_UNIFORM_PREDICATE = 8,
    MAX_TERMS = 10,
};

typedef struct {
    uint8_t kind, part;
    uint8_t reg, uniform; // a register, predicate or barrier is in `reg`
    uint8_t bank, scale, matrix_flags;
    uint8_t policy; // the uniform register with the CachePolicy of its desc[], or 0
    bool negated, absolute, inverted; // -x, |x|, and ~x or !x
    bool high_negated;                // a pair of floats marked .NP
    bool reused;
    bool sets_flags; // a result marked .CC
    bool narrow;     // an address register marked .U32
    bool is_real;    // `value` is then the 32 bits of the encoding, and `real` what was printed
    uint64_t value;
    union {
        double real;
        char name[24];
    };
} Term;

typedef struct {
    Term guard;
    char opcode[96];
    unsigned count;
    Term terms[MAX_TERMS];
    bool ends_group; // of MMAs, by naming "gsb0"
    uint8_t awaited; // the dependence barriers that DEPBAR lists in braces
} Statement;

// `encoding` is from sass_read_encoding. False if the text has something that is not understood;
// the opcode is then still set.
bool parse_statement(const char *text, const uint8_t *encoding, Statement *statement);

// Fills in all of the neutral instruction but its text, line and address, which must be there.
// Returns NULL, or why it cannot be simulated.
const char *describe_statement(const Statement *statement, const uint8_t *encoding, unsigned arch,
                               Instruction *instruction);
