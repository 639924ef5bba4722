// The state of blocks, which is made and reused a cluster at a time: a block may reach the shared
// memory of another that has not been opened yet, or has been closed.
#include "sim/exec/running.h"

#include <string.h>

enum { REGISTER_ALIGNMENT = 128 };

// A GPU leaves in shared memory what the last block did, so zeros would hide a missing store. This
// byte makes an int 2,139,062,143, a float or BF16 3.4e38, a double 1.4e306, and a half or FP8 NaN.
// All ones would put a count off by only 1, and make a float a NaN, which fmaxf passes over.
enum { UNWRITTEN_SHARED_BYTE = 0x7f };

// The warps, their registers and their stacks are each one allocation, which the first warp leads.
static RunningBlock *create_block(Executor *executor, RunningCluster *cluster, unsigned rank) {
    const Launch *launch = &executor->base.launch;
    unsigned count = warps_per_block(launch);
    size_t stack_bytes = (size_t)executor->machine->stack_bytes * launch->lanes;
    RunningBlock *block = allocate(1, executor->backend->block_bytes);
    *block = (RunningBlock){.base.warps = NEW_ARRAY(SourceWarp *, count),
                            .executor = executor,
                            .shared = NEW_ARRAY(uint8_t, executor->machine->shared_bytes),
                            .cluster = cluster,
                            .rank = rank,
                            .next_made = executor->blocks};
    executor->blocks = block;

    char *warps = allocate_lines(count, executor->backend->warp_bytes);
    char *registers =
        require_memory(aligned_alloc(REGISTER_ALIGNMENT, count * executor->register_bytes));
    memset(registers, 0, count * executor->register_bytes);
    uint8_t *stacks = NEW_ARRAY(uint8_t, count * stack_bytes);
    for (unsigned i = 0; i < count; i++) {
        block->base.warps[i] = (SourceWarp *)(warps + i * executor->backend->warp_bytes);
        *block->base.warps[i] = (SourceWarp){.executor = executor,
                                             .block = block,
                                             .index = i,
                                             .registers = registers + i * executor->register_bytes,
                                             .stack = stacks + i * stack_bytes};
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
    for (unsigned rank = 0; rank < executor->machine->cluster_blocks; rank++)
        cluster->blocks[rank] = create_block(executor, cluster, rank);
    for (unsigned rank = 0; rank < executor->machine->cluster_blocks; rank++)
        executor->backend->create_block(cluster->blocks[rank]);
    return cluster;
}

// A run that skips copies of tensors, as a dry run does, gets zeros in their place, because those
// are safe to use as indices.
static void fill_shared_memory(const Machine *machine, uint8_t *shared) {
    memset(shared, 0, machine->system_shared_bytes);
    memset(shared + machine->shared_start, machine->skips_arithmetic ? 0 : UNWRITTEN_SHARED_BYTE,
           machine->shared_bytes - machine->shared_start);
}

static void reset_block(Executor *executor, RunningBlock *block, uint64_t number) {
    const Launch *launch = &executor->base.launch;
    block->position = block_position(launch, number);
    block->base.index = number;
    block->base.domain = 0;
    block->base.sm = (uint32_t)(number % executor->request.sm_count);
    // What the last block left would depend on the host's threads. The backend clears the stacks.
    for (unsigned i = warps_per_block(launch); i--;) {
        block->base.warps[i]->executed = 0;
        memset(block->base.warps[i]->registers, 0, executor->written_bytes);
    }
    fill_shared_memory(machine_in(domain_at(executor, 0)), block->shared);
    executor->backend->reset_block(block);
}

SourceBlock *executor_open_block(Source *source, uint64_t from) {
    Executor *executor = (Executor *)source;
    unsigned size = executor->machine->cluster_blocks;
    if (from % size == 0) {
        from = max_u64(from, executor->next_block);
        if (from >= volume(source->launch.grid) || executor->fault)
            return NULL;
        executor->opening = take_cluster(executor);
        executor->next_block = from + size;
        for (unsigned rank = 0; rank < size; rank++)
            reset_block(executor, executor->opening->blocks[rank], from + rank);
    }
    executor->watch.block_started = true;
    executor->opening->open_blocks++;
    return &executor->opening->blocks[from % size]->base;
}

void executor_close_block(Source *source, SourceBlock *closed) {
    Executor *executor = (Executor *)source;
    RunningCluster *cluster = ((RunningBlock *)closed)->cluster;
    Domain *domain = domain_at(executor, closed->domain);
    // A tie goes to the later block, whichever thread closes it first.
    for (unsigned i = warps_per_block(&source->launch); i--;) {
        uint64_t executed = closed->warps[i]->executed;
        if (executed + (closed->index > source->longest.block) > source->longest.instructions)
            source->longest = (LongestWarp){executed, closed->index};
    }
    if (!machine_in(domain)->store_buffer)
        settle_domain(domain);
    if (--cluster->open_blocks)
        return;
    cluster->next_spare = executor->spare_clusters;
    executor->spare_clusters = cluster;
}

bool cancel_cluster(Machine *machine, uint32_t *position) {
    Executor *executor = executor_behind(machine);
    if (executor->next_block >= volume(executor->base.launch.grid) || !executor->cancellations_left)
        return false;
    executor->cancellations_left--;
    Dim3 first = block_position(&executor->base.launch, executor->next_block);
    memcpy(position, (uint32_t[]){first.x, first.y, first.z}, 3 * sizeof *position);
    executor->next_block += machine->cluster_blocks;
    return true;
}

void free_blocks(Executor *executor) {
    executor->opening = executor->spare_clusters = NULL;
    while (executor->blocks) {
        RunningBlock *block = executor->blocks;
        SourceWarp *first = block->base.warps[0];
        executor->blocks = block->next_made;
        executor->backend->free_block(block);
        if (block->rank == 0)
            free(block->cluster);
        free(first->stack);
        free(first->registers);
        free(first);
        free(block->base.warps);
        free(block->shared);
        free(block);
    }
}
