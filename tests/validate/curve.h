// Measured figures, with the runs of a microbenchmark that should print them.
#pragma once

#include "tests/validate/published.h"
#include "tests/validate/request.h"

typedef struct {
    char *label;
    double measured;
} CurvePoint;

typedef struct {
    char *name, *gpu, *program;
    const char *clock, *board;
    bool own; // one run with no arguments prints every point; otherwise a label is an argument
    ARRAY(CurvePoint) points;
} Curve;

typedef ARRAY(Curve) Curves;

// Adds evenly spaced rows of the curve's file in `folder`.
bool read_published_curve(Curves *curves, const PublishedCurve *published, const char *folder,
                          Error *error);

// Adds a curve for each program in GPU.csv, whose columns are program, label and value.
bool read_own_curves(Curves *curves, const char *path, Error *error);
