// Submitting commands: what each follows, and what it costs the host.
#include "sim/system/run.h"

// NVIDIA's driver takes about this many launches before a further one blocks.
enum { QUEUE_DEPTH = 1024 };

const QueueSpec *queue_spec(const Queue *queue) {
    return &queue->spec;
}

// One that was removed stays while the default queue might still have to wait for its last command.
static void forget_removed_queues(System *system) {
    size_t kept = 0;
    ARRAY_FOR_EACH(Queue *const, entry, &system->queues) {
        Queue *queue = *entry;
        if (!queue->is_removed || queue->depth ||
            (queue->last && queue->last->end > system->host)) {
            system->queues.items[kept++] = queue;
            continue;
        }
        // No later synchronisation will find it.
        if (system->checker && queue->last)
            checker_tell_host(system->checker, &queue->last->causality);
        job_release(queue->last);
        free(queue);
    }
    system->queues.count = kept;
}

Queue *system_add_queue(System *system, QueueSpec spec) {
    if (system->queues.count == system->queues.capacity)
        forget_removed_queues(system);
    Queue *queue = NEW(Queue);
    queue->spec = spec;
    ARRAY_PUSH(&system->queues, queue);
    if (spec.kind == QUEUE_DEFAULT)
        system->default_queue = queue;
    if (system->client.trace)
        lst_write_queue(system->client.trace, &spec);
    return queue;
}

void system_remove_queue(System *system, Queue *queue) {
    queue->is_removed = true;
    if (queue == system->default_queue)
        system->default_queue = NULL;
}

// Calls `visit` for the last command of each queue that a command in `queue` must follow.
static bool all_followed(const System *system, const Queue *queue, bool every_queue,
                         bool (*visit)(void *context, Job *last), void *context) {
    bool holds = true;
    if (every_queue || queue->spec.kind == QUEUE_DEFAULT) {
        ARRAY_FOR_EACH(Queue *const, other, &system->queues) {
            if ((*other)->last && (every_queue || (*other)->spec.kind != QUEUE_INDEPENDENT))
                holds &= visit(context, (*other)->last);
        }
        return holds;
    }
    const Queue *shared = queue->spec.kind == QUEUE_BLOCKING ? system->default_queue : NULL;
    if (shared && shared->last)
        holds &= visit(context, shared->last);
    return (!queue->last || visit(context, queue->last)) && holds;
}

// Kernels that do not overlap in the model are simply run in order.
static Relation usable(const System *system, const Job *job, const Job *earlier,
                       Relation relation) {
    const Command *commands[] = {&job->command, &earlier->command};
    bool overlap = system->options.mode == MODE_CYCLE && !serialises(system);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        overlap &= commands[i]->kind == COMMAND_LAUNCH && commands[i]->treatment == LAUNCH_TIMED;
    return relation == AFTER_TRIGGER && !overlap ? AFTER_END : relation;
}

static void follow(const System *system, Job *job, Job *earlier, Relation relation) {
    job_follow(job, earlier, usable(system, job, earlier, relation));
    check_follow(system, job, earlier, relation);
}

typedef struct {
    const System *system;
    Job *job;
} Submission;

static bool follow_last(void *context, Job *last) {
    const Submission *submission = context;
    Job *job = submission->job;
    bool early = job->command.programmatic && last == job->queue->last;
    follow(submission->system, job, last, early ? AFTER_TRIGGER : AFTER_END);
    return true;
}

// The time of a run of queries becomes one command.
static void record_polling(System *system) {
    if (!system->unrecorded_time || !system->client.trace)
        return;
    system->commands++;
    lst_write_command(system->client.trace,
                      &(Command){.kind = COMMAND_HOST_WAIT, .delay = system->unrecorded_time}, NULL,
                      0);
    system->unrecorded_time = 0;
}

static void record(System *system, Job *job, const Dependency *after, size_t count) {
    LstWriter *trace = system->client.trace;
    record_polling(system);
    job->number = system->commands++;
    if (!trace)
        return;
    Link *links = NEW_ARRAY(Link, count + 1);
    for (size_t i = 0; i < count; i++)
        links[i] = (Link){job->number, after[i].job->number, after[i].relation};
    job->trace_position = lst_write_command(trace, &job->command, links, count);
    free(links);
}

static bool only_tells_of_pages(const Command *command) {
    return command->kind == COMMAND_PAGES && command->ordering == ORDER_DETACHED;
}

static bool frees_pages(const Command *command) {
    return command->kind == COMMAND_PAGES &&
           (command->change == PAGES_FREE || command->change == PAGES_FREE_MANAGED);
}

// A child is submitted by the GPU, wherever its parent has got to.
static Picoseconds time_of_submission(System *system, const Job *job) {
    const Command *command = &job->command;
    if (job->parent)
        return job->parent->run ? run_time(job->parent->run) : system->now;
    if (!command->in_graph && command->kind != COMMAND_MARK && command->kind != COMMAND_CALL &&
        !only_tells_of_pages(command))
        system->host += system->config->host_launch_time;
    return system->host;
}

Job *system_submit(System *system, Queue *queue, Command command, const Dependency *after,
                   size_t count) {
    Job *job = NEW(Job);
    *job = (Job){.command = command, .queue = queue, .references = 1, .trigger = NEVER};
    job->command.stream = queue->spec.stream;
    if (failed(&system->failure)) {
        command_free(&job->command);
        job->state = JOB_DONE;
        return job;
    }
    record(system, job, after, count);
    // A program that only allocates leaves the system idle.
    if (only_tells_of_pages(&command) && system_is_idle(system)) {
        chip_change_pages(&system->chip, &command);
        job->state = JOB_DONE;
        job->trigger = job->end = system->host;
        return job;
    }
    for (size_t i = 0; i < count; i++)
        follow(system, job, after[i].job, after[i].relation);
    if (system->checker && !job->parent)
        checker_follow_host(system->checker, &job->causality);
    // A host function touches pages at its own time, which the host may be far past, and before the
    // work that waits for it. A wait for a stream that frees memory must not end before it has.
    bool is_of_host_function = is_host_touch(&command) && count;
    job->goes_first = is_of_host_function || frees_pages(&command);
    if (!is_of_host_function)
        job->ready = max_u64(job->ready, time_of_submission(system, job));
    if (command.ordering != ORDER_DETACHED)
        all_followed(system, queue, command.ordering == ORDER_AFTER_ALL, follow_last,
                     &(Submission){system, job});
    if (command.ordering == ORDER_IN_QUEUE) {
        job_release(queue->last);
        queue->last = job_retain(job);
    }
    if (is_reported(&command))
        results_expect(system, job);
    job_enter(system, job_retain(job));
    return job;
}

Job *system_backlog(const Queue *queue) {
    return queue->depth >= QUEUE_DEPTH ? job_retain(queue->oldest) : NULL;
}

static bool has_ended(void *context, Job *last) {
    return job_is_done(last) && last->end <= *(const Picoseconds *)context;
}

bool system_queue_is_idle(const System *system, const Queue *queue) {
    Picoseconds host = system->host;
    return failed(&system->failure) || all_followed(system, queue, false, has_ended, &host);
}

bool system_is_idle(const System *system) {
    return !system->jobs_left;
}

Picoseconds system_host_time(const System *system) {
    return system->host;
}

void system_pass_host_time(System *system, Picoseconds length) {
    system->host += length;
    system->unrecorded_time += length;
}

void system_host_waited(System *system, const Job *job) {
    if (job->end > system->host)
        system->host = job->end + system->config->host_wake_time;
    if (failed(&system->failure))
        return;
    if (system->checker)
        checker_tell_host(system->checker, &job->causality);
    record_polling(system);
    uint64_t number = system->commands++;
    if (system->client.trace)
        lst_write_command(system->client.trace, &(Command){.kind = COMMAND_HOST_WAIT},
                          &(Link){number, job->number, AFTER_END}, 1);
}
