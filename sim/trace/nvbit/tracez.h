// Accel-Sim 2.0's .tracez container, read as the grouped text that it was made from.
#pragma once

#include "sim/base/line_reader.h"

// Opens a kernel's file in any of its forms. Line numbers count in the unpacked text.
LineReader *nvbit_open_kernel_file(const char *path, Error *error);
