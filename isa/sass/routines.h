// For some PTX instructions the compiler emits a call to a routine that the driver links in. These
// are our own routines of those names. Each does what the manual says of its instruction, with the
// arguments that compiled code passes.
#pragma once

#include "isa/sass/encoding.h"
#include "sim/base/text.h"

bool sass_has_routine(const char *name);

// Adds its instructions as nvdisasm would print them, one to a line, and returns how many there
// are: 0 if we have no such routine. `pc` is where the first of them will be.
unsigned sass_write_routine(const char *name, uint64_t pc, Text *text);

// Control bits for one of those lines, which make every instruction wait for the one before.
void sass_routine_encoding(const char *line, uint8_t encoding[SASS_INSTRUCTION_BYTES]);
