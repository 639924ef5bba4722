// The subcommands, and what they share.
#pragma once

#include "sim/cli/arguments.h"
#include "sim/cli/program.h"
#include "sim/config/config.h"
#include "sim/system/selection.h"
#include "sim/trace/trace.h"

// Each has been given the number of operands that main.c lists for it.
bool command_run(const Arguments *arguments, Error *error);
// Ends the process itself, if all that went wrong is that the program's status is not 0.
bool command_exec(const Arguments *arguments, Error *error);
// Returns only if the command cannot be started.
bool command_build(const Arguments *arguments, Error *error);
bool command_compare(const Arguments *arguments, Error *error);
bool command_sweep(const Arguments *arguments, Error *error);
bool command_plugin_new(const Arguments *arguments, Error *error);
bool command_lab(const Arguments *arguments, Error *error);
bool command_doctor(const Arguments *arguments, Error *error);
// The part of it that looks at a program or a library.
bool examine_file(const Arguments *arguments, Error *error);
bool command_flow(const Arguments *arguments, Error *error);
bool command_gpus(const Arguments *arguments, Error *error);
bool command_model_gemm(const Arguments *arguments, Error *error);
bool command_model_attention(const Arguments *arguments, Error *error);
bool command_model_decode(const Arguments *arguments, Error *error);
bool command_model_roofline(const Arguments *arguments, Error *error);
bool command_model_occupancy(const Arguments *arguments, Error *error);
bool command_trace_info(const Arguments *arguments, Error *error);
bool command_trace_check(const Arguments *arguments, Error *error);
bool command_trace_dump(const Arguments *arguments, Error *error);
bool command_trace_lanes(const Arguments *arguments, Error *error);
bool command_trace_convert(const Arguments *arguments, Error *error);
bool command_trace_capture(const Arguments *arguments, Error *error);

// Where there is no device code to go by.
#define DEFAULT_GPU "h100"

// `*seed` is left alone if --seed is absent.
bool read_seed(const Arguments *arguments, uint64_t *seed, Error *error);

// Loads a preset or a file and applies --plugin, --set, --seed and --clock. Free the configuration
// even on failure.
bool load_gpu(const char *name, const Arguments *arguments, Config *config, Error *error);

// Compiles the first operand, a .cu or .hip file, for --gpu or for its language's usual GPU. Free
// the program and the configuration even on failure.
bool compile_for_gpu(HostProgram *program, const Arguments *arguments, Config *config,
                     Error *error);

// Fails if --compile-flags is given for a program that is not source.
bool check_compile_flags(const Arguments *arguments, const char *program, Error *error);

// From --kernel, --invocations and --stop-after. Free the selection even on failure.
bool read_selection(const Arguments *arguments, Selection *selection, Error *error);

// Adds what the command line says of how to read a trace.
bool read_trace_options(const Arguments *arguments, TraceOptions *options, Error *error);
// With a progress bar.
Trace *open_trace_at(const char *path, TraceOptions options, Error *error);
// Both of those, for the first operand.
Trace *open_trace(const Arguments *arguments, TraceOptions options, Error *error);

// Lists the trace's kernels and any signs of damage, and writes it in the native format.
bool check_and_save_trace(const Trace *trace, const char *path, Error *error);

void print_note(const char *note);
void print_error(Error *error);
