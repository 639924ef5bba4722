// A tiled matrix product, by the stages of one step along K.
#pragma once

#include "sim/analytic/model/engine.h"

typedef struct {
    double m, n, k;
} Shape;

typedef struct {
    Shape shape;
    const DataType *type;
    Shape tile;  // for one SM; zeros are left to the model
    bool sparse; // A has two values in every four
} GemmProblem;

typedef struct {
    Prediction prediction;
    Shape tile;
    double stages, splits; // in shared memory, and of K over SMs
    bool paired;
    double waves;
    double tile_efficiency,
        wave_efficiency; // the shares of the tiles, and of the SMs' turns, in use
    double splitting;    // nanoseconds, for an emulation
} GemmAnswer;

bool model_gemm(const Config *config, GemmProblem problem, GemmAnswer *answer, Error *error);
