// The values of --mode, in the order that its help gives them.
#pragma once

#include <stdbool.h>

typedef enum { MODE_CYCLE, MODE_ANALYTIC, MODE_BOTH, MODE_FUNCTIONAL } Mode;

static inline bool mode_simulates(Mode mode) {
    return mode == MODE_CYCLE || mode == MODE_BOTH;
}

static inline bool mode_estimates(Mode mode) {
    return mode == MODE_ANALYTIC || mode == MODE_BOTH;
}

static inline const char *mode_name(Mode mode) {
    return (const char *const[]){"cycle", "analytic", "both", "functional"}[mode];
}
