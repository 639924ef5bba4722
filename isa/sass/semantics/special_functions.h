// The special functions of FP32, a row at a time.
#pragma once

#include "isa/sass/semantics/formats.h"

// Sine and cosine take their argument in turns.
double special_function(const Step *step, double x);
// Of all the functions, only tanh keeps denormals.
float special_of_float(const Step *step, uint32_t bits);

// Replaces each enabled lane's float with special_of_float, and any NaN with the canonical one.
void special_of_row(const Step *step, uint32_t *row);
