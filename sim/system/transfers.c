// Copies and fills: their engines, their time, and what they leave in the caches.
#include "sim/system/state.h"

#include <math.h>

// Nearly 20 minutes, which keeps a damaged trace's times from overflowing.
#define LONGEST_TRANSFER 0x1p50

static EngineKind engine_for(const Command *command) {
    if (command->host_only || command->kind == COMMAND_COPY_TO_HOST)
        return ENGINE_TO_HOST;
    return command->kind == COMMAND_COPY_TO_DEVICE ? ENGINE_TO_DEVICE : ENGINE_ON_DEVICE;
}

static Picoseconds time_to_move(double bytes, uint64_t bandwidth) {
    return (Picoseconds)llround(fmin(bytes * 1e12 / (double)bandwidth, LONGEST_TRANSFER));
}

static void begin(const Config *config, Engine *engine, Job *job) {
    const Command *command = &job->command;
    double bytes = transfer_bytes(command);
    Picoseconds latency = config->host_copy_latency;
    engine->bandwidth = config->host_link_bandwidth;
    if (engine_for(command) == ENGINE_ON_DEVICE) // a copy crosses the DRAM bus twice
        engine->bandwidth = config->dram_bandwidth / (command->kind == COMMAND_FILL ? 1 : 2);
    else if (command->pageable && config->host_pin_above && bytes > (double)config->host_pin_above)
        latency += config->host_pin_time;
    else if (command->pageable)
        engine->bandwidth = min_u64(engine->bandwidth, config->host_pageable_bandwidth);
    job->state = JOB_ACTIVE;
    job->begin = max_u64(job->ready, engine->end);
    engine->job = job;
    engine->moving_from = job->begin + latency;
    engine->end = engine->moving_from + time_to_move(bytes, engine->bandwidth);
}

void transfer_start(System *system, Job *job) {
    Engine *engine = &system->engines[engine_for(&job->command)];
    if (engine->job)
        line_add(&engine->line, job);
    else
        begin(system->config, engine, job);
}

Engine *engine_due(System *system) {
    Engine *due = NULL;
    for (Engine *engine = system->engines; engine < system->engines + COPY_ENGINES; engine++) {
        if (engine->job && engine->end < (due ? due->end : NEVER))
            due = engine;
    }
    return due;
}

// Only the last rows of a long copy can still be in the caches at its end.
static void tell_caches(System *system, const Command *command) {
    const Config *config = system->config;
    Extent extent = command->extent;
    uint64_t rows = extent.height * extent.depth;
    uint64_t capacity = max_u64(config->l2_size, config->llc_size);
    uint64_t kept = min_u64(rows, 1 + 2 * capacity / max_u64(extent.width, LINE_BYTES));
    bool is_idle = chip_is_idle(&system->chip);
    // The order matters little for a copy that pushes little out.
    if (transfer_bytes(command) > (double)capacity / 16)
        repeats_leave_footprints(&system->repeats, &system->chip.memory);
    for (uint64_t row = rows - kept; row < rows; row++) {
        uint64_t address = command->to.address + row % extent.height * command->to.pitch +
                           row / extent.height * command->to.slice_pitch;
        uint64_t bytes = min_u64(extent.width, UINT64_MAX - address);
        if (mode_estimates(system->options.mode))
            history_add_copy(&system->estimator.history, config, address, bytes);
        if (system->options.samples)
            history_add_copy(&system->repeats.history, config, address, bytes);
        if (mode_simulates(system->options.mode))
            memory_write_range(&system->chip.memory, address, bytes, is_idle);
    }
}

void apply_late_writes(System *system) {
    ARRAY_FOR_EACH(const Command, command, &system->late_writes)
        tell_caches(system, command);
    system->late_writes.count = 0;
}

void engine_finish(System *system, Engine *engine) {
    Job *job = engine->job;
    const Command *command = &job->command;
    const SystemClient *client = &system->client;
    if (client->move_bytes)
        client->move_bytes(client->context, command);
    skipped_follow_transfer(&system->skipped, command);
    // A kernel that is timed as if alone must not see its caches change.
    if (keeps_caches(system) && engine_for(command) != ENGINE_TO_HOST) {
        if (serialises(system) && system->runs.count)
            ARRAY_PUSH(&system->late_writes, *command);
        else
            tell_caches(system, command);
    }
    Transfer transfer = {command->stream, (uint64_t)fmin(transfer_bytes(command), 0x1p63),
                         (double)job->begin / 1000, (double)engine->end / 1000,
                         command->kind == COMMAND_FILL             ? TRANSFER_FILL
                         : command->kind == COMMAND_COPY_ON_DEVICE ? TRANSFER_ON_DEVICE
                         : command->kind == COMMAND_COPY_TO_HOST   ? TRANSFER_TO_HOST
                                                                   : TRANSFER_TO_DEVICE};
    if (client->on_transfer)
        client->on_transfer(client->context, &transfer);
    job_finish(system, job, engine->end);
    engine->job = NULL;
    if (engine->line.first)
        begin(system->config, engine, line_take(&engine->line));
}

// The lines are counted back from the end, so a copy that meets no contention ends when it would.
static void give_to_chip(System *system, Engine *engine, CopyEngine *node) {
    const Command *command = &engine->job->command;
    Tick interval =
        max_u64((Tick)llround((double)ticks_of(LINE_BYTES * system->chip.config->core_clock) /
                              (double)engine->bandwidth),
                1);
    Tick first = max_u64(tick_of_time(system, engine->moving_from),
                         max_u64(system->chip.calendar.horizon, ticks_of(system->chip.sm_time)));
    Tick end = tick_of_time(system, engine->end);
    uint64_t lines = (end - min_u64(first, end)) / interval;
    if (!lines || end == NEVER || command->host_only)
        return;
    uint64_t all = (uint64_t)fmin(transfer_bytes(command) / LINE_BYTES, 0x1p62);
    uint64_t done = all - min_u64(lines, all);
    copy_engine_start(node, (CopyTask){.to = command->to.address / LINE_BYTES + done,
                                       .from = command->from.address / LINE_BYTES + done,
                                       .to_host = command->kind == COMMAND_COPY_TO_HOST,
                                       .from_host = command->kind == COMMAND_COPY_TO_DEVICE,
                                       .fills = command->kind == COMMAND_FILL,
                                       .lines = lines,
                                       .next = end - lines * interval,
                                       .interval = interval});
    engine->end = NEVER;
}

void engines_review(System *system) {
    bool contends = system->chip.running.count && !serialises(system);
    for (size_t i = 0; i < COPY_ENGINES; i++) {
        Engine *engine = &system->engines[i];
        CopyTask *task = &system->chip.copy_engines[i].task;
        if (engine->job && engine->end != NEVER && contends) {
            give_to_chip(system, engine, &system->chip.copy_engines[i]);
        } else if (engine->job && engine->end == NEVER && (!task->lines || !contends)) {
            engine->end = time_of_tick(system, task->next + task->lines * task->interval);
            task->lines = 0;
        }
    }
}
