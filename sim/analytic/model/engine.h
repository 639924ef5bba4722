// The types of a matrix product, and what in an SM multiplies them.
#pragma once

#include "sim/config/peaks.h"
#include "sim/power/power.h"
#include "sim/stats/estimate.h"

typedef struct {
    const char *name;
    MmaType multiplied;
    double bytes, result_bytes; // of what is multiplied, and of an element of the product
    // An emulation splits each FP32 input into parts, and sums products of those.
    unsigned parts, products;
} DataType;

// In the order of --dtype's help.
extern const DataType data_types[];
// It must be one of them.
const DataType *type_named(const char *name);

typedef enum { ON_LANES, BY_WARP, BY_WARPGROUP, BY_QUEUE } EngineKind;

typedef struct {
    EngineKind kind;
    MmaType type;
    double rate; // multiply-adds a cycle in an SM
    double peak; // operations a second in the GPU, by the datasheet
    double rows; // that one of its instructions takes, however few are wanted
    int order;   // of the overlap of its stages
} Engine;

// Fails if the GPU lacks the type.
bool find_engine(const Config *config, const DataType *type, Engine *engine, Error *error);

Resource resource_of_engine(const Engine *engine);

// Adds so many multiply-adds, with the instructions and the registers that they take.
void count_products(const Config *config, const Engine *engine, double products, Actions *actions);
// Adds the traffic of some steps in all, each of which keeps an SM's resources busy for `stages`.
void count_steps(const Config *config, const double stages[RESOURCE_COUNT], double steps,
                 Actions *actions);

// Cycles of an SM to take `bytes` from the L2, and of its banks to store them and to read
// `operands`.
double cycles_to_receive(const Config *config, double bytes);
double cycles_in_banks(const Config *config, double bytes, double operands);

// What a closed form answers. Times are in nanoseconds.
typedef struct {
    double time, roofline;
    double launch, latency, needs[RESOURCE_COUNT];
    double operations, dram_bytes, hertz;
    Actions actions;
} Prediction;

// Adds DRAM's part of the actions and the SMs' clocks, and sets the clock.
void limit_clock(const Config *config, Duration duration, double busy_sms, Prediction *prediction);

// The overlap of the stages of one step; they are cycles, by resource.
double overlap_all(const double stages[RESOURCE_COUNT], int order);

// The longer of two times at the datasheet's peaks.
double roofline_of(const Config *config, double peak, double operations, double bytes);

// Fills in `needs`, which has room for NEEDS_OF_A_PREDICTION, and returns the greatest.
enum { NEEDS_OF_A_PREDICTION = RESOURCE_COUNT + 2 };
Need list_needs(const Prediction *prediction, Need *needs);
