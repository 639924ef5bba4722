#include "sim/system/replay.h"

#include <inttypes.h>
#include <string.h>

#define NO_COMMAND SIZE_MAX

// What the replay knows of each of the trace's commands.
typedef struct {
    Job *job;          // while a command that has not been submitted depends on it
    size_t dependents; // that have not been submitted
    size_t first_link;
    size_t first_child, next_sibling;
    bool is_child; // Its parent submits it, and not the host.
} Entry;

typedef struct {
    const Trace *trace;
    const ReplayPlan *plan;
    const ReplayOptions *options;
    System *system;
    KnownFunctions functions;
    NameTable streams;
    ARRAY(Queue *) queues; // by the numbers of those
    Entry *entries;        // with one more, which ends the last one's links
    size_t count;          // of the commands that the host is to submit
    Job *last;             // if each is to follow the one before
    uint64_t instructions_done;
} Replay;

// A command's data, by which the system's calls find it again.
typedef struct {
    Replay *replay;
    size_t position;
} Origin;

// Nothing after the last timed launch can change a result, unless it runs beside it.
static size_t count_commands(const LstFile *file, const ReplayPlan *plan) {
    size_t count = 0;
    while (count < file->commands.count &&
           (file->commands.items[count].kind != COMMAND_LAUNCH ||
            file->commands.items[count].launch < plan->is_timed.count))
        count++;
    return count;
}

// The trace has a host function's touches where it ran, which may be after much later commands.
static bool is_touch_by_call(const LstFile *file, Link link) {
    return is_host_touch(&file->commands.items[link.command]) &&
           file->commands.items[link.earlier].kind == COMMAND_CALL;
}

static void list_entries(Replay *replay) {
    const LstFile *file = &replay->trace->file;
    const Links *links = &file->links;
    Entry *entries = replay->entries = NEW_ARRAY(Entry, file->commands.count + 1);
    size_t next = 0;
    for (size_t i = 0; i <= file->commands.count; i++) {
        entries[i] = (Entry){.first_link = next, .first_child = NO_COMMAND};
        while (next < links->count && links->items[next].command == i)
            entries[links->items[next++].earlier].dependents++;
    }
    while (next-- > 0) {
        Link link = links->items[next];
        bool is_replayed_child = link.relation == CHILD_OF && link.command < replay->count;
        // A damaged trace could otherwise give a touch two parents.
        bool is_only_link =
            entries[link.command + 1].first_link == entries[link.command].first_link + 1;
        if (!is_replayed_child && !(is_only_link && is_touch_by_call(file, link)))
            continue;
        entries[link.command].is_child = true;
        entries[link.command].next_sibling = entries[link.earlier].first_child;
        entries[link.earlier].first_child = link.command;
    }
}

// A stream that the trace does not describe is an ordinary one.
static Queue *queue_of(Replay *replay, QueueSpec spec) {
    char key[sizeof "ffffffffffffffff"];
    snprintf(key, sizeof key, "%" PRIx64, spec.stream);
    uint32_t number = name_table_add(&replay->streams, key);
    if (number == replay->queues.count)
        ARRAY_PUSH(&replay->queues, system_add_queue(replay->system, spec));
    return replay->queues.items[number];
}

static Queue *queue_of_command(Replay *replay, const Command *command) {
    uint64_t stream = command->stream;
    return queue_of(replay,
                    (QueueSpec){.stream = stream, .kind = stream ? QUEUE_BLOCKING : QUEUE_DEFAULT});
}

static void submit_children(const Origin *origin);

static CallOutcome call(void *data, Job *job) {
    (void)job;
    submit_children(data);
    return CALL_DONE;
}

static Command command_at(Replay *replay, size_t position) {
    const ReplayOptions *options = replay->options;
    Command command = command_copy(&replay->trace->file.commands.items[position]);
    command.is_handshake = command.kind == COMMAND_CALL;
    if (command.kind == COMMAND_LAUNCH && !replay->plan->is_timed.items[command.launch])
        command.treatment =
            options->skip_untimed || options->gpu.flush_caches ? LAUNCH_SKIPPED : LAUNCH_UNTIMED;
    // Only a call tells of its start, and children are submitted then.
    bool has_children = replay->entries[position].first_child != NO_COMMAND;
    if (has_children && (command.kind != COMMAND_LAUNCH || command.treatment == LAUNCH_SKIPPED))
        command.kind = COMMAND_CALL;
    if (command.kind == COMMAND_HOST_WAIT)
        command = (Command){.kind = COMMAND_MARK, .ordering = ORDER_DETACHED};
    command.in_graph |= options->handover == HANDOVER_GRAPH;
    command.call = call;
    if (has_children)
        command.data = memcpy(NEW(Origin), &(Origin){replay, position}, sizeof(Origin));
    return command;
}

static Job *hand_over(Replay *replay, Command command, const Dependency *after, size_t count) {
    const ReplayOptions *options = replay->options;
    Picoseconds before = system_host_time(replay->system);
    Job *job =
        system_submit(replay->system, queue_of_command(replay, &command), command, after, count);
    if (options->on_handover && system_host_time(replay->system) > before)
        options->on_handover(options->context, command.stream, before,
                             system_host_time(replay->system));
    return job;
}

static Job *submit(Replay *replay, size_t position) {
    Entry *entry = &replay->entries[position];
    const Link *links = replay->trace->file.links.items;
    ARRAY(Dependency) after = {0};
    for (size_t i = entry->first_link; i < entry[1].first_link; i++) {
        if (replay->entries[links[i].earlier].job)
            ARRAY_PUSH(&after,
                       (Dependency){replay->entries[links[i].earlier].job, links[i].relation});
    }
    bool is_chained = replay->options->handover == HANDOVER_ONE_QUEUE && !entry->is_child;
    if (is_chained && replay->last)
        ARRAY_PUSH(&after, (Dependency){replay->last, AFTER_END});
    Job *job = hand_over(replay, command_at(replay, position), after.items, after.count);
    if (is_chained) {
        job_release(replay->last);
        replay->last = job_retain(job);
    }
    free(after.items);
    entry->job = entry->dependents ? job_retain(job) : NULL;
    for (size_t i = entry->first_link; i < entry[1].first_link; i++) {
        Entry *earlier = &replay->entries[links[i].earlier];
        if (!--earlier->dependents) {
            job_release(earlier->job);
            earlier->job = NULL;
        }
    }
    return job;
}

static void submit_children(const Origin *origin) {
    const Entry *entries = origin ? origin->replay->entries : NULL;
    for (size_t child = origin ? entries[origin->position].first_child : NO_COMMAND;
         child != NO_COMMAND; child = entries[child].next_sibling)
        job_release(submit(origin->replay, child));
}

static Source *open_launch(void *context, Job *job, Error *error) {
    Replay *replay = context;
    Source *source = trace_open_known(replay->trace, &replay->functions, job_command(job), error);
    for (size_t i = 0; source && i < source->launch.defects.count; i++)
        notes_add(&source->launch.notes, "%s", source->launch.defects.items[i]);
    return source;
}

static Source *watch(void *context, Source *source) {
    const ReplayOptions *options = ((Replay *)context)->options;
    return options->watch ? options->watch(options->context, source) : NULL;
}

static void report_progress(void *context, double instructions_issued) {
    const Replay *replay = context;
    progress_report(replay->options->progress,
                    ((double)replay->instructions_done + instructions_issued) /
                        (double)max_u64(replay->plan->timed_instructions, 1));
}

// A trace does not say when a kernel launched its children, so they follow its last block.
static void close_launch(void *context, Job *job, Source *source, const Error *error) {
    Replay *replay = context;
    const Command *command = job_command(job);
    if (failed(error))
        return;
    replay->instructions_done +=
        command->treatment == LAUNCH_TIMED ? source->launch.warp_instructions : 0;
    report_progress(replay, 0);
    submit_children((const Origin *)command->data);
}

static void take_result(void *context, const KernelResult *result) {
    const ReplayOptions *options = ((Replay *)context)->options;
    if (options->on_result)
        options->on_result(options->context, result);
}

static void take_transfer(void *context, const Transfer *transfer) {
    const ReplayOptions *options = ((Replay *)context)->options;
    if (options->on_transfer)
        options->on_transfer(options->context, transfer);
}

static void take_finding(void *context, const Finding *finding) {
    const ReplayOptions *options = ((Replay *)context)->options;
    if (options->on_finding)
        options->on_finding(options->context, finding);
}

// Releases the job, which may be NULL.
static void wait_for(const Replay *replay, Job *job) {
    if (job && system_wait(replay->system, job))
        system_host_waited(replay->system, job);
    job_release(job);
}

static void act_as_host(Replay *replay, size_t position) {
    const Command *command = &replay->trace->file.commands.items[position];
    Handover handover = replay->options->handover;
    const Entry *entry = &replay->entries[position];
    if (command->kind == COMMAND_HOST_WAIT && handover == HANDOVER_AS_RECORDED) {
        system_pass_host_time(replay->system, command->delay);
        for (size_t i = entry->first_link; i < entry[1].first_link; i++) {
            Job *awaited = replay->entries[replay->trace->file.links.items[i].earlier].job;
            wait_for(replay, awaited ? job_retain(awaited) : NULL);
        }
    }
    Job *job = submit(replay, position);
    if (handover == HANDOVER_WAITING)
        wait_for(replay, job);
    else
        job_release(job);
    // A trace that has the host's waits has those for a full queue too.
    if (!replay->trace->file.queues.count && handover != HANDOVER_GRAPH)
        wait_for(replay, system_backlog(queue_of_command(replay, command)));
}

bool run_replay(const Trace *trace, const Config *config, const ReplayPlan *plan,
                const ReplayOptions *options, Error *error) {
    Replay replay = {.trace = trace,
                     .plan = plan,
                     .options = options,
                     .count = count_commands(&trace->file, plan)};
    SystemClient client = {
        .context = &replay,
        .open = open_launch,
        .watch = watch,
        .closing = close_launch,
        .on_result = take_result,
        .on_transfer = take_transfer,
        .on_finding = take_finding,
        .omits_waits = !trace->file.queues.count,
        .progress = {options->progress.report ? report_progress : NULL, &replay}};
    System *system = replay.system = system_create(config, options->gpu, client);
    list_entries(&replay);
    ARRAY_FOR_EACH(const QueueSpec, queue, &trace->file.queues)
        queue_of(&replay, *queue);
    if (options->handover == HANDOVER_GRAPH)
        job_release(hand_over(&replay, (Command){.kind = COMMAND_GRAPH}, NULL, 0));
    for (size_t i = 0; i < replay.count && !failed(system_failure(system)); i++) {
        if (!replay.entries[i].is_child)
            act_as_host(&replay, i);
    }
    while (!system_is_idle(system)) {
        if (system_step(system, NEVER) == STEP_IDLE)
            system_fail_deadlocked(system);
    }
    if (failed(system_failure(system))) {
        error_set(error, NOWHERE, "%s", text_string(&system_failure(system)->message));
        error->kind = system_failure(system)->kind;
    }
    for (size_t i = 0; i < trace->file.commands.count; i++)
        job_release(replay.entries[i].job);
    job_release(replay.last);
    system_free(system);
    known_functions_free(&replay.functions);
    name_table_free(&replay.streams);
    free(replay.queues.items);
    free(replay.entries);
    return !failed(error);
}
