// What is particular to libcudart.so.13.
#include "sim/api/cuda/graphs.h"

PUBLIC const ApiVersion lanesim_api = {ISA_SASS, 13000};

API(cudaGraphAddDependencies, Handle graph, const Handle *from, const Handle *to,
    const void *edge_data, size_t count) {
    return cudaGraphAddDependencies_v2(graph, from, to, edge_data, count);
}
