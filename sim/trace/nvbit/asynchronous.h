// What Accel-Sim 2.0's tracer records of Hopper's asynchronous instructions.
#pragma once

#include "sim/source/source.h"
#include "sim/trace/nvbit/code.h"

// NULL, or why a capture in this format cannot say enough about the instruction.
const char *missing_from_capture(const NvbitFormat *format, const Instruction *instruction);

// These fill in the record's operands, and return what was expected at `*text`, or NULL.

// From the width to the end of the line.
const char *scan_bulk_copy(const char **text, const Instruction *instruction, Record *record);

// From the register values that follow the immediates. The record has its addresses.
const char *scan_mbarrier_use(const char **text, const Instruction *instruction,
                              const LineShape *shape, Record *record);

void describe_group_mma(const Instruction *instruction, const LineShape *shape, Record *record);
