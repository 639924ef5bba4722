// The forward pass of attention, fused as FlashAttention does it.
#pragma once

#include "sim/analytic/model/engine.h"

typedef struct {
    double batch, heads, kv_heads, head_size;
    double queries, keys;
    bool causal;               // the queries are the last of the keys
    double block_size, blocks; // that each block of queries visits; 0 unless it is block-sparse
    double polynomial;         // the share of exponentials on the FMA pipe; negative for the best
    const DataType *type;
} AttentionProblem;

typedef struct {
    Prediction prediction;
    double polynomial, time_without; // the latter with every exponential on the SFU
    double visited;                  // the share of the scores that are worked out
    double waves;
} AttentionAnswer;

bool model_attention(const Config *config, AttentionProblem problem, AttentionAnswer *answer,
                     Error *error);
