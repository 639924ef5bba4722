// Binding Pascal's instructions to meanings, most of which later chips share.
#pragma once

#include "isa/sass/semantics/operation.h"

// Tests of the condition code that are not comparisons. Their numbers follow those of COMPARISONS.
#define FLAG_TESTS "OFF LO SFF LS HI SFT HS OFT "

// Spells out what a mnemonic implies, and puts operands where the shared meanings expect them.
void pascal_respell(Statement *statement);
void pascal_finish_binding(Operation *operation, const Statement *statement);
