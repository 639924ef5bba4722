#include "sim/source/launch.h"

#include "isa/amdgpu/decode.h"
#include "isa/sass/decode.h"
#include "isa/sass/flow.h"

#include <stdio.h>

Label label_dim3(Dim3 size) {
    Label label;
    snprintf(label.text, sizeof label.text, "(%u,%u,%u)", size.x, size.y, size.z);
    return label;
}

static Dim3 cluster_counts(const Launch *launch) {
    Dim3 size = launch->cluster;
    return (Dim3){launch->grid.x / size.x, launch->grid.y / size.y, launch->grid.z / size.z};
}

Dim3 block_position(const Launch *launch, uint64_t number) {
    Dim3 size = launch->cluster;
    if (volume(size) == 1)
        return position_in(launch->grid, number);
    Dim3 cluster = position_in(cluster_counts(launch), number / volume(size));
    Dim3 inner = position_in(size, number % volume(size));
    return (Dim3){cluster.x * size.x + inner.x, cluster.y * size.y + inner.y,
                  cluster.z * size.z + inner.z};
}

static uint64_t index_in(Dim3 size, Dim3 position) {
    return ((uint64_t)position.z * size.y + position.y) * size.x + position.x;
}

uint64_t block_number(const Launch *launch, Dim3 at) {
    Dim3 size = launch->cluster;
    return index_in(cluster_counts(launch), (Dim3){at.x / size.x, at.y / size.y, at.z / size.z}) *
               volume(size) +
           index_in(size, (Dim3){at.x % size.x, at.y % size.y, at.z % size.z});
}

bool clusters_fit_grid(Dim3 cluster, Dim3 grid) {
    return volume(cluster) && volume(cluster) <= MAX_CLUSTER_BLOCKS && grid.x % cluster.x == 0 &&
           grid.y % cluster.y == 0 && grid.z % cluster.z == 0;
}

Label label_block(const Launch *launch, uint64_t index) {
    return label_dim3(block_position(launch, index));
}

const char *decode_instruction(const Launch *launch, Instruction *instruction) {
    if (isa_of(launch->arch) == ISA_AMDGPU)
        return amdgpu_decode(instruction);
    const char *problem = sass_decode(instruction);
    if (launch->has_control_bits)
        sass_decode_waits(instruction, launch->arch);
    return problem;
}

Flow flow_of(const Launch *launch, const Instruction *instruction) {
    return isa_of(launch->arch) == ISA_SASS ? sass_flow(instruction, launch->arch)
                                            : (Flow){.region = REGION_NONE, .target = NO_TARGET};
}

void launch_free_function(Launch *launch) {
    ARRAY_FOR_EACH(Instruction, instruction, &launch->code)
        instruction_free(instruction);
    free(launch->code.items);
    if (launch->function)
        function_free(launch->function);
    free(launch->function);
}

void launch_free(Launch *launch) {
    ARRAY_FOR_EACH(char *, name, &launch->excerpt.warp_names)
        free(*name);
    free(launch->excerpt.warp_names.items);
    free(launch->excerpt.blocks.items);
    if (!launch->borrows_function)
        launch_free_function(launch);
    free(launch->mangled);
    free(launch->source_name);
    notes_free(&launch->notes);
    notes_free(&launch->defects);
    *launch = (Launch){0};
}
