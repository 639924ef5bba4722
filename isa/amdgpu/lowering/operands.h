// An instruction's sources and results as values.
#pragma once

#include "isa/amdgpu/lowering/lower.h"
#include "isa/micro/doubles.h"

// Of any argument. A 32-bit one has 0 for its high word.
Pair argument_value(Segment *segment, const Argument *argument);
// To scalar or vector registers.
void put_argument(Segment *segment, const Argument *argument, Pair value);

Pair scalar_pair(Segment *segment, unsigned first);
// Also counts the lanes that this turns off, if the instruction is one that branches by that.
void put_exec(Segment *segment, const AmdOperation *operation, Pair mask);

// As a truth.
Value scc_value(Segment *segment);
void put_scc(Segment *segment, Value truth);

Pair pair_op(MicroOp op, Pair a, Pair b);
Pair inverted_pair(Pair a);

void lower_scalar(Segment *segment, const AmdOperation *operation);
void lower_vector(Segment *segment, const AmdOperation *operation);
void lower_packed(Segment *segment, const AmdOperation *operation);
