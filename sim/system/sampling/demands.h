// A stretch stands for the rest of a kernel only so far as both ask the same of the GPU. Each
// demand is measured in the stretch and foretold for the rest, and one rule turns the gap into
// time.
#pragma once

#include "sim/stats/limiter.h"
#include "sim/system/sampling/forecast.h"

// Times add up as the p-norm of their parts. A wait adds in full, and a bandwidth tells only as it
// nears saturation.
typedef enum { WAIT = 1, BANDWIDTH = 3 } Norm;

// The fraction by which the pace changes if a demand that takes `now` of the time grows or shrinks
// to `later`.
double change_of_pace(double now, double later, Norm norm);

// Both are fractions of the stretch's pace, by which the rest's may differ.
typedef struct {
    double all;
    double from_empty_caches; // the part that would go if they were full
} Unlikeness;

// `load` is that of the stretch.
Unlikeness find_unlikeness(const Forecast *forecast, Load load);
