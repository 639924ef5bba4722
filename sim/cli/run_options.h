// The options that `run` and `exec` have in common.
#pragma once

#include "sim/cli/arguments.h"
#include "sim/report/run_info.h"
#include "sim/system/replay.h"

typedef struct {
    ReplayOptions replay;
    Selection selection;
} RunOptions;

enum { OUTPUT_OPTION_COUNT = 6 };
extern const OptionId output_options[OUTPUT_OPTION_COUNT];

// Also checks that the outputs do not collide. Free the selection even on failure.
bool read_run_options(const Arguments *arguments, RunOptions *options, Error *error);

bool check_options_fit(const RunOptions *options, const Config *config, Error *error);

// From one another, and from the file of --gpu.
bool check_outputs_differ(const Arguments *arguments, Error *error);
bool names_an_output(const Arguments *arguments, const char *path);

// Without the notes and the number of kernels.
RunInfo run_info_of(const RunOptions *options, const Config *config);
