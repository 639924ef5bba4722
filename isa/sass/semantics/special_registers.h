#pragma once

#include <stdbool.h>
#include <stdint.h>

// The number that stands for an operand such as SR_TID.X, PR or SB1. False if it is not supported.
bool find_named_operand(const char *name, uint64_t *value);
