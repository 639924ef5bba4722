// Telling the checker of jobs: what each follows, and what each launch does.
#include "sim/system/run.h"

Checker *system_checker(const System *system) {
    return system->checker;
}

const Causality *job_causality(const Job *job) {
    return &job->causality;
}

// The earlier job's own place is known only once it has begun, so it is kept until then.
void check_follow(const System *system, Job *job, Job *earlier, Relation relation) {
    if (system->checker)
        ARRAY_PUSH(&job->causes, (Dependency){job_retain(earlier), relation});
}

void forget_causes(Job *job) {
    ARRAY_FOR_EACH(const Dependency, cause, &job->causes)
        job_release(cause->job);
    free(job->causes.items);
    job->causes.items = NULL;
    job->causes.count = job->causes.capacity = 0;
}

bool check_start(System *system, Job *job) {
    const Command *command = &job->command;
    Checker *checker = system->checker;
    ARRAY_FOR_EACH(const Dependency, cause, &job->causes)
        causality_follow(&job->causality, &cause->job->causality,
                         cause->relation == AFTER_TRIGGER && command->kind == COMMAND_LAUNCH &&
                             cause->job->command.kind == COMMAND_LAUNCH);
    forget_causes(job);
    if (system->client.omits_waits)
        checker_follow_all(checker, &job->causality);
    Error error = {0};
    if (!checker_begin(checker, &job->causality, command, &error)) {
        system_fail(system, &error);
        error_free(&error);
        return false;
    }
    if (command->is_handshake)
        checker_tell_host(checker, &job->causality);
    if (command->kind == COMMAND_LAUNCH && !is_reported(command))
        checker_miss_launch(checker);
    return true;
}

// A recorded launch is read once more, since timing need not keep to the order of its barriers.
void check_launch(Run *run) {
    const System *system = run->system;
    Causality *causality = &run->job->causality;
    if (run->opened->domain_ops) {
        run_add_layer(run, checker_watch(system->checker, causality, run->source));
        return;
    }
    Source *again = system->client.open(system->client.context, run->job, &run->error);
    if (again)
        again->ops->log_accesses(again);
    if (!failed(&run->error))
        checker_walk(system->checker, causality, again, &run->opened->launch.notes);
    source_close(again);
}

void check_end(const System *system, Job *job) {
    causality_end(&job->causality);
    if (job->command.is_handshake)
        checker_follow_all(system->checker, &job->causality);
    if (job->parent)
        clock_join(&job->parent->causality.after, job->causality.after);
}
