// The system's event loop.
#include "sim/system/run.h"

System *system_create(const Config *config, SystemOptions options, SystemClient client) {
    System *system = NEW(System);
    system->config = config;
    system->options = options;
    system->client = client;
    system->estimator.config = config;
    system->next_look = NEVER;
    system->events_left = options.observing.most_events;
    if (config->plugins && config->plugins->has_globals)
        options.threads = 1;
    system->options.threads = (unsigned)min_u64(max_u64(options.threads, 1), MOST_SHARDS);
    system->threads = thread_pool_create(system->options.threads);
    chip_init(&system->chip, config, system->options.threads, options.eager_threads);
    // Nsight Compute, whose way a flush is, brings managed memory to the GPU before it measures.
    system->chip.memory.mmu->migrates &= keeps_caches(system);
    system->estimator.pages = &system->chip.memory.mmu->pages;
    if (options.checks)
        system->checker = checker_create((CheckerClient){client.context, client.on_finding,
                                                         client.find_buffer, options.check_bytes});
    return system;
}

static void drop_work(System *system) {
    runs_drop(system);
    results_flush(system);
    jobs_drop(system);
}

void system_shut_down(System *system) {
    error_set(&system->failure, NOWHERE, "the system was shut down");
    drop_work(system);
    hook_host_stop(&system->chip.hooks);
}

void system_free(System *system) {
    if (!system)
        return;
    system_shut_down(system);
    ARRAY_FOR_EACH(Queue *const, queue, &system->queues) {
        job_release((*queue)->last);
        free(*queue);
    }
    checker_free(system->checker);
    chip_free(&system->chip);
    thread_pool_free(system->threads);
    estimator_free(&system->estimator);
    free(system->skipped.items);
    repeats_free(&system->repeats);
    name_table_free(&system->endless);
    error_free(&system->failure);
    free(system->queues.items);
    free(system->agenda.items);
    free(system->polling.items);
    free(system->late_writes.items);
    free(system->runs.items);
    free(system);
}

const Error *system_failure(const System *system) {
    return &system->failure;
}

void system_fail(System *system, Error *error) {
    error_set(&system->failure, NOWHERE, "%s", text_string(&error->message));
    system->failure.kind = error->kind;
    drop_work(system);
    system->client.trace = NULL; // the client may now free it
}

// A replay cannot tell what a call waited for, so the trace says how long.
static void end_call(System *system, Job *job) {
    Picoseconds end = max_u64(job->begin + job->command.delay, system->now);
    if (system->client.trace && end > job->begin)
        lst_set_delay(system->client.trace, job->trace_position, end - job->begin);
    job_finish(system, job, end);
}

// Returns whether it must be called again as time passes.
static bool call(System *system, Job *job) {
    const Command *command = &job->command;
    CallOutcome outcome = command->call ? command->call(command->data, job) : CALL_DONE;
    job->calls_again = outcome == CALL_AGAIN;
    if (outcome == CALL_DONE || outcome == CALL_AGAIN)
        end_call(system, job);
    return outcome == CALL_POLL;
}

void system_resume(System *system, Job *job) {
    if (!job_is_done(job))
        end_call(system, job);
}

void system_mark_skipped(System *system, uint64_t address, uint64_t bytes) {
    skipped_mark(&system->skipped,
                 (Range){address / LINE_BYTES, divide_up(address + bytes, LINE_BYTES)}, true);
}

bool system_polls_memory(const System *system) {
    return system->polling.count != 0;
}

static bool poll_calls(System *system) {
    size_t count = system->polling.count;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (call(system, system->polling.items[i]))
            system->polling.items[kept++] = system->polling.items[i];
    }
    system->polling.count = kept;
    return kept < count;
}

static void start(System *system, Job *job) {
    const Command *command = &job->command;
    system->now = job->begin = job->ready;
    if (system->checker && !job->causality.work && !check_start(system, job))
        return;
    if (command->kind == COMMAND_LAUNCH && command->treatment != LAUNCH_SKIPPED) {
        launch_start(system, job);
    } else if (is_transfer(command)) {
        transfer_start(system, job);
    } else if (command->kind == COMMAND_PAGES) {
        pages_start(system, job);
    } else if (command->kind == COMMAND_CALL) {
        job->state = JOB_ACTIVE;
        if (call(system, job))
            ARRAY_PUSH(&system->polling, job);
    } else {
        if (command->kind == COMMAND_LAUNCH)
            pages_of_skipped_launch(system);
        if (command->kind == COMMAND_LAUNCH && system->client.mark_outputs)
            system->client.mark_outputs(system->client.context, command);
        job_finish(system, job, job->begin);
    }
}

// What is due outside the chip comes first, so that the chip never runs past a launch or a copy.
static bool advance_time(System *system, Picoseconds until) {
    const Job *job = agenda_first(system);
    Engine *engine = engine_due(system);
    Picoseconds starts = job ? job->ready : NEVER;
    Picoseconds event = min_u64(starts, engine ? engine->end : NEVER);
    Picoseconds window = time_of_tick(system, calendar_next(&system->chip.calendar));
    if (min_u64(event, window) > until || min_u64(event, window) == NEVER)
        return false;
    if (window < event) {
        runs_advance(system, min_u64(event, until));
    } else if (engine && engine->end <= starts) {
        system->now = engine->end;
        engine_finish(system, engine);
    } else {
        start(system, agenda_take(system));
    }
    return true;
}

SystemStep system_step(System *system, Picoseconds until) {
    if (poll_calls(system))
        return STEP_TAKEN;
    Slicing slicing = runs_take_slices(system);
    if (slicing == SLICING_ENDED)
        return STEP_TAKEN;
    bool advanced = slicing != SLICING_HOLDS_TIME && advance_time(system, until);
    return advanced ? STEP_TAKEN : slicing == SLICING_NONE ? STEP_IDLE : STEP_SLICED;
}

bool system_wait(System *system, const Job *job) {
    while (!job_is_done(job)) {
        if (system_step(system, NEVER) == STEP_IDLE)
            system_fail_deadlocked(system);
    }
    return !failed(&system->failure);
}
