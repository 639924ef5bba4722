// The state of blocks, which is made and reused a cluster at a time: a block may reach the shared
// memory of another that has not been opened yet, or has been closed.
#include "sim/exec/running.h"

#include <string.h>

static RunningBlock *create_block(Executor *executor) {
    unsigned warps = warps_per_block(&executor->base.launch);
    size_t rows = executor->code->register_rows;
    size_t stack_bytes = (size_t)executor->machine.base.stack_bytes * SASS_LANES;
    RunningBlock *block = NEW(RunningBlock);
    block->next_made = executor->blocks;
    executor->blocks = block;
    block->warps = NEW_ARRAY(SourceWarp, warps);
    block->registers = require_memory(aligned_alloc(sizeof(Row), warps * rows * sizeof(Row)));
    memset(block->registers, 0, warps * rows * sizeof(Row));
    block->stacks = NEW_ARRAY(uint8_t, warps * stack_bytes);
    block->base.warps = NEW_ARRAY(SourceWarp *, warps);
    block->state = (SassBlock){.shared = NEW_ARRAY(uint8_t, executor->machine.base.shared_bytes),
                               .warps = NEW_ARRAY(SassWarp *, warps),
                               .warp_count = warps,
                               .sm = &block->base.sm};
    for (unsigned i = 0; i < warps; i++) {
        SourceWarp *warp = block->base.warps[i] = &block->warps[i];
        block->state.warps[i] = &warp->state;
        warp->executor = executor;
        warp->state.registers = block->registers + i * rows;
        warp->state.local = block->stacks + i * stack_bytes;
        warp->state.block = &block->state;
        warp->state.index = i;
    }
    return block;
}

static RunningCluster *take_cluster(Executor *executor) {
    RunningCluster *cluster = executor->spare_clusters;
    if (cluster) {
        executor->spare_clusters = cluster->next_spare;
        return cluster;
    }
    cluster = NEW(RunningCluster);
    for (unsigned rank = 0; rank < executor->machine.base.cluster_blocks; rank++) {
        RunningBlock *block = cluster->blocks[rank] = create_block(executor);
        block->cluster = cluster;
        block->state.cluster = cluster->states;
        block->state.rank = rank;
        cluster->states[rank] = &block->state;
    }
    return cluster;
}

static void reset_block(Executor *executor, RunningBlock *block, uint64_t number) {
    const Launch *launch = &executor->base.launch;
    SassBlock *state = &block->state;
    Dim3 position = block_position(launch, number);
    block->base.index = number;
    block->base.sm = (uint32_t)(number % executor->request.sm_count);
    memcpy(state->position, (uint32_t[]){position.x, position.y, position.z},
           sizeof state->position);
    memset(state->barriers, 0, sizeof state->barriers);
    state->warps_left = state->warp_count;
    for (unsigned i = 0; i < state->warp_count; i++) {
        warp_reset(&block->warps[i].state, (uint32_t)lanes_of_warp(launch, i));
        block->warps[i].executed = 0;
    }
    if (executor->code->allocates_columns) {
        // What the driver's prologue leaves for the allocator, among the reserved bytes.
        memset(state->shared, 0, SHARED_GRANULE);
        store_little_endian(state->shared + PAIR_HANDSHAKE_ADDRESS, pair_handshake(state->rank),
                            sizeof(Mbarrier));
    }
}

SourceBlock *executor_open_block(Source *source, uint64_t from) {
    Executor *executor = (Executor *)source;
    unsigned size = executor->machine.base.cluster_blocks;
    if (from % size == 0) {
        from = max_u64(from, executor->next_block);
        if (from >= volume(source->launch.grid) || executor->machine.base.fault)
            return NULL;
        executor->opening = take_cluster(executor);
        executor->next_block = from + size;
        for (unsigned rank = 0; rank < size; rank++)
            reset_block(executor, executor->opening->blocks[rank], from + rank);
    }
    executor->machine.base.disturbed = true;
    executor->opening->open_blocks++;
    return &executor->opening->blocks[from % size]->base;
}

void executor_close_block(Source *source, SourceBlock *closed) {
    Executor *executor = (Executor *)source;
    RunningCluster *cluster = ((RunningBlock *)closed)->cluster;
    if (--cluster->open_blocks)
        return;
    cluster->next_spare = executor->spare_clusters;
    executor->spare_clusters = cluster;
}

bool cancel_cluster(Machine *machine, uint32_t *position) {
    Executor *executor = executor_of(machine);
    if (executor->next_block >= volume(executor->base.launch.grid))
        return false;
    Dim3 first = block_position(&executor->base.launch, executor->next_block);
    memcpy(position, (uint32_t[]){first.x, first.y, first.z}, 3 * sizeof *position);
    executor->next_block += machine->cluster_blocks;
    return true;
}

void free_blocks(Executor *executor) {
    while (executor->blocks) {
        RunningBlock *block = executor->blocks;
        executor->blocks = block->next_made;
        if (block->state.rank == 0)
            free(block->cluster);
        free(block->state.tensor_memory);
        free(block->state.shared);
        free(block->state.warps);
        free(block->base.warps);
        free(block->stacks);
        free(block->registers);
        free(block->warps);
        free(block);
    }
}
