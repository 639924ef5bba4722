// The importer for the text that Accel-Sim's NVBit tracer writes.
#pragma once

#include "sim/trace/lst/writer.h"
#include "sim/trace/options.h"
#include "sim/trace/origins.h"

// Reads a kernel list, one kernel's file or a folder into `writer`, and finishes it.
bool nvbit_import(const char *path, const TraceOptions *options, LstWriter *writer,
                  Origins *origins, Error *error);
