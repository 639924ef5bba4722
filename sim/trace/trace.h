// Opens a trace of any form. Text is first imported into a scratch .lst file, so there is one way
// of replaying, every fault in the text is found before cycle 0, and memory stays small however the
// records were interleaved.
#pragma once

#include "sim/trace/lst/reader.h"
#include "sim/trace/options.h"
#include "sim/trace/origins.h"

typedef struct {
    LstFile file;
    FILE *stream;
    bool imported;
    bool unknown_as_alu;
    Origins origins;
} Trace;

// `path` is a .lst file, a kernel list, one kernel's text, or a folder from either vendor's tracer.
// It must outlive the trace.
Trace *trace_open(const char *path, const TraceOptions *options, Error *error);
void trace_close(Trace *trace);

// Close the source before the trace. It reports damage that it meets later in `error`.
Source *trace_open_launch(const Trace *trace, const Command *command, Error *error);

// The functions that launches have had so far, for one GPU. Zero-initialised it is empty.
typedef struct {
    NameTable keys;
    ARRAY(Launch) owners; // of nothing but their code and function
} KnownFunctions;

// The same, but it decodes each function once. Close the source before freeing `known`.
Source *trace_open_known(const Trace *trace, KnownFunctions *known, const Command *command,
                         Error *error);
void known_functions_free(KnownFunctions *known);

// Writes the native form to `path`, whole or not at all.
bool trace_save(const Trace *trace, const char *path, Error *error);

// Fails if writing `path` would destroy a file that the trace was read from.
bool trace_check_not_input(const Trace *trace, const char *path, Error *error);

Place trace_place_of_field(const Trace *trace, const Command *command, LaunchField field);
Place trace_place_of_opcode(const Trace *trace, const char *opcode);
