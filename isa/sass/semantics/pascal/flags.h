// Pascal's condition code, which carries between the words of a long number.
#pragma once

#include "isa/sass/semantics/operands.h"

// The enabled lanes take theirs from `flags`.
void write_flags(const Step *step, Flags flags);
// The zero and sign flags of a result. With .X it is zero only if the word below was too.
Flags flags_of_word(const Step *step, const uint32_t *values);
// The lanes that pass a TERM_FLAGS.
uint32_t test_flags(const Step *step, const Term *test);
// Runs the operation's `computes`.
void run_and_set_flags(Step *step);
// P2R and R2P, when they name the flags.
void run_save_flags(Step *step);
void run_restore_flags(Step *step);
// Writes a register that is true in `holds`, or else the operation's predicates.
void write_truth(const Step *step, uint32_t holds);
