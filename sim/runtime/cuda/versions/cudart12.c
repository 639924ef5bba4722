// What is particular to libcudart.so.12.
#include "sim/runtime/cuda/graphs.h"

const Isa runtime_isa = ISA_SASS;
const int lanesim_runtime_version = 12090;

API(cudaGraphAddDependencies, Handle graph, const Handle *from, const Handle *to, size_t count) {
    return leave(add_dependences(enter(), graph, from, to, count));
}
