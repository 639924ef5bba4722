// A source that passes on another's records, and writes each into a trace as it goes by.
#pragma once

#include "sim/trace/lst/writer.h"

// Closing the recorder ends the launch in the trace, and leaves `inner` open.
Source *recorder_open(Source *inner, LstWriter *writer, uint64_t position);
