#include "sim/exec/running.h"

#include <xxhash.h>

// Hashing this many bytes takes about as long as executing one instruction.
enum { BYTES_FOR_AN_INSTRUCTION = 32 };

void reached_add(ReachedAllocations *reached, uint64_t address) {
    for (unsigned i = 0; i < min_u64(reached->count, MOST_REACHED); i++) {
        if (reached->addresses[i] == address)
            return;
    }
    if (reached->count < MOST_REACHED)
        reached->addresses[reached->count] = address;
    reached->count += reached->count <= MOST_REACHED;
}

static uint64_t key_of(const Executor *executor) {
    const Command *command = executor->request.command;
    const Launch *launch = &executor->base.launch;
    const Dim3 shape[] = {launch->grid, launch->block, launch->cluster};
    const uint64_t others[] = {
        (uintptr_t)command->kernel,       launch->shared_bytes,
        executor->machine->stack_bytes,   executor->base.resident_blocks,
        XXH3_64bits(shape, sizeof shape), XXH3_64bits(command->data, command->data_bytes)};
    return XXH3_64bits(others, sizeof others);
}

// Whether all that it does follows from its parameters and the memory that it reaches.
static bool is_self_contained(const Executor *executor) {
    ARRAY_FOR_EACH(const Instruction, instruction, &executor->base.launch.code) {
        if (instruction->through_texture_unit)
            return false;
    }
    return !executor->request.command->cooperative && !executor->base.steals_work &&
           !executor->backend->reads_launch_number(executor);
}

// False if there is too much to be worth `instructions`.
static bool hash_contents(const Executor *executor, const ReachedAllocations *reached,
                          uint64_t instructions, uint64_t *hash) {
    uint64_t bytes = 0;
    for (unsigned i = 0; i < reached->count && reached->count <= MOST_REACHED; i++)
        bytes += device_reach(executor->memory, reached->addresses[i], false).bytes;
    if (reached->count > MOST_REACHED || bytes / BYTES_FOR_AN_INSTRUCTION > instructions)
        return false;
    *hash = 0;
    for (unsigned i = 0; i < reached->count; i++) {
        Allocation found = device_reach(executor->memory, reached->addresses[i], false);
        const void *contents =
            host_pointer(found.address + device_offset(executor->memory, found.address));
        *hash = XXH3_64bits_withSeed(contents, found.bytes, *hash);
    }
    return true;
}

// The host can write to managed and pinned memory without a word.
static bool is_private(const Executor *executor, const ReachedAllocations *reached) {
    for (unsigned i = 0; i < min_u64(reached->count, MOST_REACHED); i++) {
        if (!device_offset(executor->memory, reached->addresses[i]))
            return false;
    }
    return true;
}

// Such a launch can talk to the host, and leave no trace of that in memory.
static bool may_wait_for_host(const Executor *executor) {
    return executor->base.launch.function->may_wait && !is_private(executor, &executor->reached);
}

static bool still_holds(const Executor *executor, const FixedPoint *point) {
    if (!point->tallies || point->changes != device_changes(executor->memory))
        return false;
    uint64_t hash = 0;
    return is_private(executor, &point->reached) ||
           (hash_contents(executor, &point->reached, point->instructions, &hash) &&
            hash == point->hash);
}

bool executor_recall(Source *source, Tally *tallies) {
    Executor *executor = (Executor *)source;
    FixedPoints *points = executor->request.fixed_points;
    if (points->open_launches > 1)
        return false;
    if (!points->by_key)
        points->by_key = NEW_ARRAY(FixedPoint, FIXED_POINTS);
    uint64_t key = key_of(executor);
    FixedPoint *point = &points->by_key[key % FIXED_POINTS];
    if (point->key != key) {
        free(point->tallies);
        *point = (FixedPoint){.key = key};
    }
    executor->changed_nothing = still_holds(executor, point);
    if (executor->changed_nothing) {
        for (size_t i = 0; i < source->launch.code.count; i++)
            tally_merge(&tallies[i], &point->tallies[i]);
        source->longest = point->longest;
        return true;
    }
    free(point->tallies);
    point->tallies = NULL;
    point->changes = device_changes(executor->memory);
    executor->fixed_point = point;
    // Most launches do change memory, so only the 2nd, the 8th, the 32nd and so on are watched.
    point->launches++;
    executor->is_watched = count_bits(point->launches) == 1 && lowest_bit(point->launches) % 2 &&
                           is_self_contained(executor) &&
                           hash_contents(executor, &point->reached,
                                         point->instructions * point->launches / 4, &point->hash);
    return false;
}

void executor_remember(Source *source, const Tally *tallies) {
    Executor *executor = (Executor *)source;
    FixedPoint *point = executor->fixed_point;
    if (!point)
        return;
    unsigned hashed = point->reached.count;
    for (unsigned i = 0; i < min_u64(executor->reached.count, MOST_REACHED); i++)
        reached_add(&point->reached, executor->reached.addresses[i]);
    point->instructions = executor->executed;
    uint64_t hash = 0;
    executor->changed_nothing =
        executor->is_watched && !executor->has_other_effects && !failed(source->error) &&
        !may_wait_for_host(executor) && executor->reached.count <= MOST_REACHED &&
        point->reached.count == hashed && executor->request.fixed_points->open_launches == 1 &&
        point->changes == device_changes(executor->memory) &&
        hash_contents(executor, &point->reached, UINT64_MAX, &hash) && hash == point->hash;
    if (!executor->changed_nothing)
        return;
    size_t count = source->launch.code.count;
    point->tallies = memcpy(NEW_ARRAY(Tally, count), tallies, count * sizeof *tallies);
    point->longest = source->longest;
}
