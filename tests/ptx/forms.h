// A self-checking program that runs the instructions of the PTX manual, one form to a kernel, and
// compares each result with what the manual says. It uses only the driver API, so it also runs on
// a GPU.
//
// A row's pattern is PTX with these additions:
//   <x|y|>   each of the alternatives in turn; \2 repeats what the second such group chose
//   @90      leaves the form out below sm_90, and @90-103 outside that range
//   $a       an operand: a, b, c and e are inputs, and d and p results. It has the opcode's last
//            type, or what follows a colon: a type, the position of one in the opcode, or w for
//            twice the width.
//   $m       the address of a piece of memory in the opcode's state space, which is both input and
//            result. $g is its generic address in global memory, $s in shared and $l in local.
//   !        marks the statement whose opcode is meant, if that is not the first
#pragma once

#include "sim/base/bits.h"
#include "sim/base/text.h"

enum { A, B, C, E, M, INPUTS, D = INPUTS, P, OPERANDS };
enum { VALUE_BYTES = 64, WARP = 32, MOST_TYPES = 6 };

typedef struct {
    const char *name;
    char kind;    // 'b', 'u', 's', 'f', or 'p' for a predicate
    uint8_t bits; // that it takes in a register
    uint8_t exponent_bits, fraction_bits;
    uint16_t largest; // the code of the largest number, if the format has no infinity
} Scalar;

typedef struct {
    const Scalar *scalar; // NULL for an operand that a form does not have
    unsigned packed;      // elements in a register
    unsigned registers;
    bool is_vector;
} Type;

typedef struct {
    uint8_t bytes[VALUE_BYTES];
} Value;

typedef struct {
    Value of[INPUTS];
} Inputs;

typedef struct Form Form;
typedef struct Trial Trial;

// One element of one thread's result. An input with as many elements as the result gives the
// matching one, and any other gives its low 64 bits.
typedef struct {
    const Form *form;
    const Inputs *warp; // all its lanes'
    unsigned lane, index;
    uint64_t a, b, c, e;
    uint64_t m, p; // the oracle sets these if the form changes them
    bool is_undefined, is_approximate;
    long double least, most; // of an approximate result
} Case;

typedef struct {
    const char *pattern;
    uint64_t (*oracle)(Case *x);
    void (*set_types)(Form *form);
    void (*adjust)(const Form *form, Inputs *inputs, uint64_t random); // into what is legal

    // A form that acts on a whole block has a script in place of an oracle; see trial.h.
    void (*script)(Trial *t);
    uint8_t threads; // that run it, in one block; or 0 for all threads of all blocks
    bool needs_cluster;

    bool needs_warp; // its lanes work together, so they cannot all have the same inputs
} Row;

struct Form {
    const Row *row;
    char *text, *opcode;
    Type types[MOST_TYPES]; // that the opcode names
    unsigned type_count;
    Type operands[OPERANDS];
    char space; // of $m: 'g', 's' or 'l'
};

typedef ARRAY(Form) Forms;

// Each ends with a row that has no pattern.
extern const Row integer_rows[], float_rows[], comparison_rows[], conversion_rows[], video_rows[],
    memory_rows[], warp_rows[], matrix_rows[];

// expand.c
void expand_row(const Row *row, unsigned arch, Forms *forms);
Type type_named(const char *name);
// Whether the opcode has that word between dots.
bool has_word(const Form *form, const char *word);
// The number that follows `text` in the form, which must have it.
long number_after(const Form *form, const char *text);
uint64_t seed_of(const Form *form);

static inline bool has(const Case *x, const char *word) {
    return has_word(x->form, word);
}

static inline const Scalar *scalar_of(const Case *x, unsigned operand) {
    return x->form->operands[operand].scalar;
}

static inline unsigned elements_of(Type type) {
    return type.packed * type.registers;
}

// kernel.c
// How inputs reach the instruction, which decides what the compiler makes of it.
typedef enum { VARYING, UNIFORM, IMMEDIATE } Supply;
enum { CASES = 512, UNIFORM_CASES = 128 };

typedef struct {
    Value d, p, m;
} Outputs;

// `fixed` is the input that is an immediate, or INPUTS for none.
void write_kernel(Text *ptx, const Form *form, size_t number, Supply supply, unsigned fixed,
                  const Value *value);

// The form's own PTX, with its operands written out.
void write_statements(Text *ptx, const Form *form);

// memory.c
// What the opcode's reduction, or else a store, makes of `old`.
uint64_t updated_by(const Form *form, const Scalar *scalar, uint64_t old, uint64_t given);

// numbers.c
// `at` counts bits.
uint64_t bits_at(const uint8_t *bytes, size_t at, unsigned count);
void set_bits(uint8_t *bytes, size_t at, unsigned count, uint64_t bits);
uint64_t element_at(const Value *value, const Scalar *scalar, unsigned index);
void set_element(Value *value, const Scalar *scalar, unsigned index, uint64_t bits);
// Awkward values in the first half of the cases, and random ones in the second.
uint64_t sample(const Scalar *scalar, unsigned operand, unsigned number, uint64_t random);

long double decode(const Scalar *scalar, uint64_t bits);
// `rounding` is the letter after the r of PTX's modifier.
uint64_t encode(const Scalar *scalar, long double value, char rounding);
long double largest_of(const Scalar *scalar);
long double least_normal_of(const Scalar *scalar);
// The unit in the last place of a number of that size.
long double ulp_at(const Scalar *scalar, long double value);

// Helpers of oracles, which heed the opcode's .ftz, .sat, .relu and rounding.
char rounding_of(const Case *x);
long double real(const Case *x, unsigned operand);
uint64_t rounded(const Case *x, long double value);
uint64_t approximately(Case *x, long double value, long double error);
uint64_t undefined(Case *x);

// As its type says: extended with its sign or with zeros.
__int128 whole(const Case *x, unsigned operand);
__int128 clamped(__int128 value, unsigned bits, bool is_signed);
// By the comparison that the opcode names.
bool compares(const Case *x, long double a, long double b);
