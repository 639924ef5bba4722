// Copies and fills: their engines, their time, and what they leave in the caches.
#include "sim/system/state.h"

#include <math.h>

// Nearly 20 minutes, which keeps a damaged trace's times from overflowing.
#define LONGEST_TRANSFER 0x1p50

// A prefetch is a copy of the pages that have to move, and of those that they push out.
static Command transfer_of(const Job *job) {
    Command command = job->command;
    if (command.kind != COMMAND_PAGES)
        return command;
    command.kind =
        command.change == PAGES_PREFETCH_TO_GPU ? COMMAND_COPY_TO_DEVICE : COMMAND_COPY_TO_HOST;
    command.from = command.to;
    command.extent.width = job->prefetched_bytes;
    return command;
}

static EngineKind engine_for(const Command *command) {
    if (command->host_only || command->kind == COMMAND_COPY_TO_HOST)
        return ENGINE_TO_HOST;
    return command->kind == COMMAND_COPY_TO_DEVICE ? ENGINE_TO_DEVICE : ENGINE_ON_DEVICE;
}

static Picoseconds time_to_move(double bytes, uint64_t bandwidth) {
    return (Picoseconds)llround(fmin(bytes * 1e12 / (double)bandwidth, LONGEST_TRANSFER));
}

// The ranges of one end of a transfer that matter to pages: each row, if whole managed pages can
// lie between them, and otherwise one round all.
typedef struct {
    uint64_t count, bytes;
} Spans;

static Spans spans_of(const PageTable *pages, Rows rows, Extent extent) {
    uint64_t count = extent.height * extent.depth;
    if (!count)
        return (Spans){0};
    uint64_t whole =
        (extent.depth - 1) * rows.slice_pitch + (extent.height - 1) * rows.pitch + extent.width;
    bool has_gaps = whole / count > extent.width + pages->config->pages_size / 2;
    return has_gaps && count <= 2 * pages->managed ? (Spans){count, extent.width}
                                                   : (Spans){1, whole};
}

static uint64_t row_address(Rows rows, Extent extent, uint64_t row) {
    return rows.address + row % extent.height * rows.pitch + row / extent.height * rows.slice_pitch;
}

// A copy or fill on the GPU reads managed pages that are on the host over the link, and fetches
// those that it writes.
static double bytes_from_host(PageTable *pages, const Command *command) {
    Extent extent = command->extent;
    double read = 0;
    double fetched = 0;
    Spans from =
        command->kind == COMMAND_FILL ? (Spans){0} : spans_of(pages, command->from, extent);
    Spans to = spans_of(pages, command->to, extent);
    for (uint64_t i = 0; i < from.count; i++)
        read +=
            (double)pages_bytes_on_host(pages, row_address(command->from, extent, i), from.bytes);
    for (uint64_t i = 0; i < to.count; i++)
        fetched +=
            (double)pages_cost_to_bring(pages, row_address(command->to, extent, i), to.bytes);
    return fmin(read, transfer_bytes(command)) + fetched;
}

static void begin(System *system, Engine *engine, Job *job) {
    const Config *config = system->config;
    Command copy = transfer_of(job);
    const Command *command = &copy;
    double bytes = transfer_bytes(command);
    Picoseconds latency = config->host_copy_latency;
    engine->bandwidth = config->host_link_bandwidth;
    if (engine_for(command) == ENGINE_ON_DEVICE) // a copy crosses the DRAM bus twice
        engine->bandwidth = config->dram_bandwidth / (command->kind == COMMAND_FILL ? 1 : 2);
    else if (command->pageable && config->host_pin_above && bytes > (double)config->host_pin_above)
        latency += config->host_pin_time;
    else if (command->pageable)
        engine->bandwidth = min_u64(engine->bandwidth, config->host_pageable_bandwidth);
    if (engine_for(command) == ENGINE_ON_DEVICE)
        latency += time_to_move(bytes_from_host(&system->chip.memory.mmu->pages, command),
                                config->host_link_bandwidth);
    job->state = JOB_ACTIVE;
    job->begin = max_u64(job->ready, engine->end);
    engine->job = job;
    engine->moving_from = job->begin + latency;
    engine->end = engine->moving_from + time_to_move(bytes, engine->bandwidth);
}

void transfer_start(System *system, Job *job) {
    Command copy = transfer_of(job);
    Engine *engine = &system->engines[engine_for(&copy)];
    if (engine->job)
        line_add(&engine->line, job);
    else
        begin(system, engine, job);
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
    Mmu *mmu = system->chip.memory.mmu;
    Spans spans = spans_of(&mmu->pages, command->to, extent);
    for (uint64_t i = 0; i < spans.count; i++)
        mmu_use_range(mmu, row_address(command->to, extent, i), spans.bytes);
    // The order matters little for a copy that pushes little out.
    if (transfer_bytes(command) > (double)capacity / 16)
        repeats_leave_footprints(&system->repeats, &system->chip.memory);
    for (uint64_t row = rows - kept; row < rows; row++) {
        uint64_t address = row_address(command->to, extent, row);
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
    Command copy = transfer_of(job);
    const Command *command = &copy;
    const SystemClient *client = &system->client;
    bool is_copy = is_transfer(&job->command);
    if (is_copy && client->move_bytes)
        client->move_bytes(client->context, command);
    if (is_copy)
        skipped_follow_transfer(&system->skipped, command);
    else if (job->command.change == PAGES_PREFETCH_TO_GPU)
        chip_change_pages(&system->chip, &job->command);
    // A kernel that is timed as if alone must not see its caches change.
    if (is_copy && keeps_caches(system) && engine_for(command) != ENGINE_TO_HOST) {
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
        begin(system, engine, line_take(&engine->line));
}

// The lines are counted back from the end, so a copy that meets no contention ends when it would.
static void give_to_chip(System *system, Engine *engine, CopyEngine *node) {
    Command copy = transfer_of(engine->job);
    const Command *command = &copy;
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
