// What is particular to libcudart.so.13.
#include "sim/runtime/cuda/graphs.h"

const Isa runtime_isa = ISA_SASS;
const int lanesim_runtime_version = 13000;

// The data of an edge can only allow an overlap, which need not happen.
API(cudaGraphAddDependencies, Handle graph, const Handle *from, const Handle *to,
    const void *edge_data, size_t count) {
    (void)edge_data;
    return leave(add_dependences(enter(), graph, from, to, count));
}
