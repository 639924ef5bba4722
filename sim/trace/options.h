// How a trace is to be read.
#pragma once

#include "sim/base/progress.h"

#include <stdbool.h>
#include <stdint.h>

typedef enum { IMPORT_KEEP, IMPORT_SKIP, IMPORT_STOP } ImportChoice;

// What a capture does not say, or has junk for. Each comes from the capture if it is left out.
typedef struct {
    uint64_t threads, registers; // or 0
    uint64_t shared_bytes;
    bool has_shared_bytes;
    uint64_t arch; // or 0
} LaunchShape;

typedef struct {
    LaunchShape shape;
    bool allow_incomplete; // accept missing blocks and warps that stop early
    bool unknown_as_alu;   // time opcodes that cannot be simulated as ALU work
    bool compress_well;    // the native form will be kept
    bool keeps_to_one_thread;

    const char *binary; // the program that a capture was taken from, or NULL

    // Saves reading the text of launches that nobody wants. Called in launch order; may be NULL.
    ImportChoice (*choose)(void *context, const char *mangled);
    void *choose_context;

    Progress progress;
} TraceOptions;
