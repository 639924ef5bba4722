// The kinds of arithmetic that are counted: in the lanes, as profilers do, and in tensor cores.
#pragma once

typedef enum {
    ARITHMETIC_OTHER,
    ARITHMETIC_FP16_ADD,
    ARITHMETIC_FP16_MULTIPLY,
    ARITHMETIC_FP16_FMA,
    ARITHMETIC_FP32_ADD,
    ARITHMETIC_FP32_MULTIPLY,
    ARITHMETIC_FP32_FMA,
    ARITHMETIC_FP64_ADD,
    ARITHMETIC_FP64_MULTIPLY,
    ARITHMETIC_FP64_FMA,
    ARITHMETIC_COUNT
} Arithmetic;

// Trace files store these numbers.
typedef enum {
    MMA_NONE,
    MMA_FP16,
    MMA_BF16,
    MMA_TF32,
    MMA_FP64,
    MMA_INT8,
    MMA_FP8,
    MMA_FP4,
    MMA_FP32,
    MMA_TYPE_COUNT
} MmaType;
