// Decoding a language model: one step for each token, or a round of drafting and verifying.
#pragma once

#include "sim/analytic/model/engine.h"

typedef struct {
    double parameters, weight_bytes, kv_value_bytes;
    double layers, kv_heads, head_size;
    double batch, context;
    double longest_context; // that a contiguous cache reserves
    double page_tokens;     // 0 for a contiguous one
    double gpus, link_bandwidth,
        link_latency; // for tensor parallelism: bytes a second, nanoseconds
    double drafted, acceptance, draft_parameters;
    double kernels_in_layer;
    bool in_graph;
    const DataType *type;
} DecodeProblem;

// Sizes are for all GPUs together unless they say otherwise, and times in nanoseconds.
typedef struct {
    double ridge_point, weight_stream; // by the datasheet, for one GPU's slice
    double intensity;                  // operations for each byte of weights
    double kv_bytes, kv_reserved, bytes_on_a_gpu;
    bool fits;
    double largest_batch;
    Prediction step;  // with no speculation
    double exchanges; // its time between GPUs
    double step_in_stream, step_in_graph;
    double drafting, verifying, tokens_per_round;
    double token, speedup;
    double break_even; // negative if no acceptance rate is high enough
} DecodeAnswer;

bool model_decode(const Config *config, DecodeProblem problem, DecodeAnswer *answer, Error *error);
