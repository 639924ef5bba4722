// Finding and running the programs that only some commands need, such as nvdisasm.
#pragma once

#include "sim/base/error.h"

// The program's path in the first of `folders`, which have ':' between them, that has it. Newly
// allocated, or NULL.
char *find_in_folders(const char *folders, const char *name);

// The path of a CUDA tool, newly allocated; or NULL, with an error that says how to get it. Looks
// in $LANESIM_TOOLS (folders with ':' between), on PATH, in $CUDA_HOME/bin and
// /usr/local/cuda/bin, and beside the running program.
char *find_cuda_tool(const char *name, Error *error);
enum { OLDEST_ARCH_OF_CUDA_13 = 75 };
// The same for one that knows sm_`arch`. An older toolkit is also looked for in $LANESIM_CUDA12.
char *find_cuda_tool_for(unsigned arch, const char *name, Error *error);
// What to offer dlopen for a library of CUDA 12 or 13, such as libnvrtc: its bare names, and then
// the files in those folders or in the lib beside them.
Notes cuda_library_paths(const char *stem);
// As find_cuda_tool, for LLVM: in $LANESIM_TOOLS, in ROCm, in /usr/lib/llvm-N from 19 up, and on
// PATH.
char *find_llvm_tool(const char *name, Error *error);
// As find_cuda_tool, for the host's own: cc, gcc or clang, in $LANESIM_TOOLS and on PATH.
char *find_c_compiler(Error *error);
// $ROCM_PATH, or /opt/rocm. It may not exist.
const char *rocm_folder(void);

// Runs `words`, which ends with NULL, and adds its standard output to `output`. If it fails, the
// error has what it wrote to standard error.
bool run_tool(const char *const *words, Text *output, Error *error);
