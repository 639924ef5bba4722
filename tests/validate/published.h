// The published curves that score each preset.
#pragma once

#include <stddef.h>

typedef enum {
    USE_ALL,
    USE_PLATEAUS,          // rows that are within 2% of the two on each side
    USE_FEW_CHAINS_OR_FMA, // not ilp6 to ilp8, except for DFMA
} Usable;

// How the rows of a file become points of a program in tests/micro/.
typedef struct {
    const char *program;
    // {TITLE} stands for the row's field in that column, and {} for the title of the figure's.
    const char *point;
    const char *first_figure, *last_figure; // titles of columns
    size_t points;
    Usable usable;
} CurveKind;

typedef struct {
    const char *gpu, *file;
    const CurveKind *kind;
    const char *clock, *board; // where the measured board differs from the preset; or empty
} PublishedCurve;

typedef struct {
    const char *what, *why;
} Omission;

// Each ends with a row of zeros.
extern const PublishedCurve published_curves[];
extern const Omission omissions[];
