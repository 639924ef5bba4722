// What is particular to libcudart.so.12.
#include "sim/api/cuda/graphs.h"

PUBLIC const ApiVersion lanesim_api = {ISA_SASS, 12090};

API(cudaGraphAddDependencies, Handle graph, const Handle *from, const Handle *to, size_t count) {
    return cudaGraphAddDependencies_v2(graph, from, to, NULL, count);
}
