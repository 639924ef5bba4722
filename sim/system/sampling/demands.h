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

typedef struct {
    double change, uncertainty; // in the pace of the rest, as fractions of the stretch's
    double from_empty_caches;   // what filling them would change
    double backlog;             // cycles of work that has issued and is not yet done
} Unlikeness;

// `load` is that of the stretch.
Unlikeness find_unlikeness(const Forecast *forecast, Load load);
