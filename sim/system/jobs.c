// Jobs, and the edges between them.
#include "sim/system/run.h"

Job *job_retain(Job *job) {
    job->references++;
    return job;
}

void job_release(Job *job) {
    if (!job || --job->references)
        return;
    causality_free(&job->causality);
    free(job);
}

const Command *job_command(const Job *job) {
    return &job->command;
}

Queue *job_queue(const Job *job) {
    return job->queue;
}

bool job_is_done(const Job *job) {
    return job->state == JOB_DONE;
}

Picoseconds job_end(const Job *job) {
    return job->end;
}

static bool comes_before(const Job *a, const Job *b) {
    if (a->ready != b->ready)
        return a->ready < b->ready;
    return a->goes_first != b->goes_first ? a->goes_first : a->number < b->number;
}

void agenda_add(System *system, Job *job) {
    job->state = JOB_READY;
    ARRAY_PUSH(&system->agenda, job);
    Job **heap = system->agenda.items;
    size_t at = system->agenda.count - 1;
    for (; at && comes_before(job, heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = job;
}

Job *agenda_first(const System *system) {
    return system->agenda.count ? system->agenda.items[0] : NULL;
}

Job *agenda_take(System *system) {
    Job **heap = system->agenda.items;
    Job *first = heap[0];
    size_t count = --system->agenda.count;
    size_t at = 0;
    for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && comes_before(heap[child + 1], heap[child]);
        if (!comes_before(heap[child], heap[count]))
            break;
        heap[at] = heap[child];
    }
    heap[at] = heap[count];
    return first;
}

void line_add(JobLine *line, Job *job) {
    unsigned priority = job->command.priority;
    Job **link = line->first && line->last->command.priority >= priority ? &line->last->next_in_line
                                                                         : &line->first;
    while (*link && (*link)->command.priority >= priority)
        link = &(*link)->next_in_line;
    job->next_in_line = *link;
    *link = job;
    if (!job->next_in_line)
        line->last = job;
}

Job *line_take(JobLine *line) {
    Job *job = line->first;
    if (job)
        line->first = job->next_in_line;
    return job;
}

void job_follow(Job *job, Job *earlier, Relation relation) {
    if (relation == CHILD_OF) {
        job->parent = earlier;
        earlier->children_left++;
        return;
    }
    bool early = relation == AFTER_TRIGGER;
    Picoseconds known = early ? earlier->trigger : job_is_done(earlier) ? earlier->end : NEVER;
    if (known != NEVER) {
        job->ready = max_u64(job->ready, known);
    } else {
        ARRAY_PUSH(&earlier->followers, (Follower){job, early ? STARTS_AT_TRIGGER : STARTS_AT_END});
        job->starts_left++;
    }
    if (early && job_is_done(earlier)) {
        job->priors_end = max_u64(job->priors_end, earlier->end);
    } else if (early) {
        ARRAY_PUSH(&earlier->followers, (Follower){job, ENDS_AFTER_END});
        job->priors_left++;
    }
}

void job_enter(System *system, Job *job) {
    Queue *queue = job->queue;
    job->older = queue->newest;
    *(job->older ? &job->older->newer : &queue->oldest) = job;
    queue->newest = job;
    queue->depth++;
    system->jobs_left++;
    if (!job->starts_left)
        agenda_add(system, job);
}

static void leave(System *system, Job *job) {
    Queue *queue = job->queue;
    *(job->older ? &job->older->newer : &queue->oldest) = job->newer;
    *(job->newer ? &job->newer->older : &queue->newest) = job->older;
    queue->depth--;
    system->jobs_left--;
    job->state = JOB_DONE;
    job->queue = NULL;
    forget_causes(job);
    command_free(&job->command);
    free(job->followers.items);
    job_release(job);
}

static void let_start(System *system, Job *job, Picoseconds time) {
    job->ready = max_u64(job->ready, time);
    if (!--job->starts_left)
        agenda_add(system, job);
}

void job_trigger(System *system, Job *job, Picoseconds time) {
    if (job->trigger != NEVER)
        return;
    job->trigger = time;
    size_t kept = 0;
    ARRAY_FOR_EACH(const Follower, follower, &job->followers) {
        if (follower->how == STARTS_AT_TRIGGER)
            let_start(system, follower->job, time);
        else
            job->followers.items[kept++] = *follower;
    }
    job->followers.count = kept;
}

// Those whose last wait is over are put in `ended`.
static void note_wait_over(System *system, Job *job, JobLine *ended) {
    if (job->state != JOB_ENDING || job->priors_left || job->children_left)
        return;
    if (job->calls_again) {
        job->ready = job->end;
        agenda_add(system, job);
    } else {
        line_add(ended, job);
    }
}

static void complete(System *system, Job *job, JobLine *ended) {
    job->end = max_u64(job->end, job->priors_end);
    if (system->checker)
        check_end(system, job);
    job_trigger(system, job, job->end);
    ARRAY_FOR_EACH(const Follower, follower, &job->followers) {
        Job *later = follower->job;
        if (follower->how == STARTS_AT_END) {
            let_start(system, later, job->end);
            continue;
        }
        later->priors_end = max_u64(later->priors_end, job->end);
        if (!--later->priors_left && later->run)
            run_prior_done(later->run);
        note_wait_over(system, later, ended);
    }
    if (job->parent) {
        job->parent->end = max_u64(job->parent->end, job->end);
        job->parent->children_left--;
        note_wait_over(system, job->parent, ended);
    }
    leave(system, job);
}

void job_finish(System *system, Job *job, Picoseconds end) {
    JobLine ended = {0};
    job->end = max_u64(job->end, end);
    job->state = JOB_ENDING;
    note_wait_over(system, job, &ended);
    while ((job = line_take(&ended)))
        complete(system, job, &ended);
}

void jobs_drop(System *system) {
    ARRAY_FOR_EACH(Queue *const, queue, &system->queues) {
        for (Job *job = (*queue)->oldest, *next = NULL; job; job = next) {
            next = job->newer;
            job->trigger = job->end = system->now;
            leave(system, job);
        }
    }
    system->agenda.count = system->polling.count = 0;
    system->launches = (JobLine){0};
    for (size_t i = 0; i < COPY_ENGINES; i++)
        system->engines[i] = (Engine){0};
}
