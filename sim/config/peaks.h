// The peak rates that follow from a configuration.
#pragma once

#include "isa/instruction.h"
#include "sim/config/config.h"

KeyId tensor_key(MmaType type);

// These are multiply-adds a cycle in an SM, and 0 where it lacks the type.
uint64_t tensor_rate(const Config *config, MmaType type);
// Without tensor cores.
uint64_t lane_rate(const Config *config, MmaType type);

// Operations a second in the whole GPU, as a datasheet gives them: a multiply-add is two.
double lane_peak(const Config *config, MmaType type);
double tensor_peak(const Config *config, MmaType type);
