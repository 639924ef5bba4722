// The updates that atomics and reductions make.
#pragma once

#include "isa/sass/semantics/operation.h"

// Whether the operation names one, such as .ADD.
bool names_reduction(const Step *step);

// Applies it to each element of `to`. Zero for `type` stands for the operation's own.
void reduce_bytes(const Step *step, NumberType type, uint8_t *to, const uint8_t *from,
                  size_t bytes);

// An mbarrier of sm_80 after one more arrival. The low word is 2^30 less the expected count, and
// the high word counts up to carry into its top bit, which is the phase.
uint64_t ampere_arrival(uint64_t barrier);
