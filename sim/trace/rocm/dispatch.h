// Reads and checks the files of one traced dispatch: its list of waves, its code, and each wave.
#pragma once

#include "sim/base/clock.h"
#include "sim/base/error.h"

// A line of the listing.
typedef struct {
    uint64_t id;
    char *text; // an instruction, or the name of a label
    bool is_label;
    uint64_t code_object;
    uint64_t pc;
    uint32_t line; // in the kernel's source; 0 if unknown
} CodeRow;

typedef struct {
    char *name, *path;
    uint64_t engine; // each has one traced CU
    uint64_t simd, slot;
    uint64_t turn; // how many waves had the slot before it
    Cycle begin, end;
} TracedWave;

typedef struct {
    char *index_path, *code_path;
    ARRAY(TracedWave) waves;
    ARRAY(CodeRow) rows; // by id; not read if there are no waves
} Dispatch;

// One execution of an instruction.
typedef struct {
    size_t row; // its position in `rows`
    Cycle first_try, stall;
} WaveStep;

typedef ARRAY(WaveStep) WaveSteps;

// Free the dispatch even on failure.
bool dispatch_read(Dispatch *dispatch, const char *folder, Error *error);
void dispatch_free(Dispatch *dispatch);

// Replaces what `steps` holds.
bool dispatch_read_wave(const Dispatch *dispatch, const TracedWave *wave, WaveSteps *steps,
                        Error *error);
