// Telling a wait from a deadlock, and saying who waits for what.
#include "sim/base/demangle.h"
#include "sim/system/run.h"

#include <inttypes.h>

enum { WAITS_DESCRIBED = 32 };

// A kernel that is found spinning this often, while nothing else happened, began the last check
// after every other kernel had stopped changing memory.
enum { CONFIRMATIONS = 2 };

static bool is_spinning(const Run *run) {
    const Source *source = run->opened;
    return source->domain_ops && source->domain_ops->is_spinning(source->executor);
}

static bool is_on_chip(const Run *run) {
    return run->grid && !run->untimed;
}

static bool has_room_to_go_on(const System *system, const Run *run) {
    return is_on_chip(run) && dispatcher_has_room(&system->chip.dispatcher, run->grid);
}

// A grid whose blocks have all ended is about to let others start.
static bool is_stalled(const System *system, const Run *run) {
    return is_on_chip(run) && (!run->grid->all_sent || run->grid->blocks_out) &&
           chip_grid_at_rest(&system->chip, run->grid);
}

static bool anything_can_move(const System *system, const Run *asking, Spin spin) {
    bool moves = system->agenda.count || (spin.has_blocks_left && !is_on_chip(asking));
    for (size_t i = 0; i < COPY_ENGINES; i++)
        moves |= system->engines[i].job != NULL;
    ARRAY_FOR_EACH(Run *const, entry, &system->runs) {
        const Run *run = *entry;
        moves = moves || has_room_to_go_on(system, run) ||
                (!is_spinning(run) && !is_stalled(system, run));
    }
    return moves;
}

SpinVerdict judge_spin(void *context, Spin spin) {
    Run *asking = context;
    System *system = asking->system;
    const SystemClient *client = &system->client;
    asking->reads_host_memory = spin.reads_host_memory;
    bool by_writing = system->polling.count != 0;
    ARRAY_FOR_EACH(Run *const, run, &system->runs)
        by_writing |= (*run)->reads_host_memory;
    bool may_end = anything_can_move(system, asking, spin) ||
                   (client->host_may_act && client->host_may_act(client->context, by_writing));
    asking->confirmations++;
    bool is_confirmed = true;
    ARRAY_FOR_EACH(Run *const, run, &system->runs) {
        (*run)->confirmations = may_end ? 0 : (*run)->confirmations;
        is_confirmed &= !is_spinning(*run) || (*run)->confirmations >= CONFIRMATIONS;
    }
    return may_end ? SPIN_MAY_END : is_confirmed ? SPIN_HOPELESS : SPIN_CHECK_AGAIN;
}

uint64_t count_starved_warps(void *context) {
    const Run *run = context;
    return is_on_chip(run) ? chip_count_starved(&run->system->chip, run->grid) : 0;
}

static void name_job(const Job *job, Text *text) {
    const Command *command = &job->command;
    if (command->kind == COMMAND_LAUNCH) {
        const char *mangled = job->run ? job->run->opened->launch.mangled : command->name;
        char *name = demangle_short(mangled ? mangled : "");
        text_add(text, "kernel %" PRIu64 " (%.160s)",
                 job->run ? job->run->opened->launch.id : command->launch, name);
        free(name);
    } else {
        text_add(text, "%s",
                 command->name                    ? command->name
                 : command->kind == COMMAND_FILL  ? "a fill"
                 : is_transfer(command)           ? "a copy"
                 : command->kind == COMMAND_PAGES ? "a prefetch"
                 : command->kind == COMMAND_GRAPH ? "a graph"
                                                  : "an event");
    }
    text_add(text, " in stream %" PRIu64, command->stream);
}

// The marks that the host waits on are not the program's.
static bool is_host_wait(const Job *job) {
    return job->command.ordering == ORDER_AFTER_QUEUE || job->command.ordering == ORDER_AFTER_ALL;
}

// Marks only pass a wait on, so the commands behind them are named in their place.
static void describe_followers(const Job *job, const Job *through, unsigned *lines_left,
                               Text *text) {
    for (const Job *next = NULL; through; through = next) {
        next = NULL;
        ARRAY_FOR_EACH(const Follower, follower, &through->followers) {
            const Job *later = follower->job;
            if (!*lines_left || is_host_wait(later) || follower->how == ENDS_AFTER_END)
                continue;
            if (later->command.kind == COMMAND_MARK && !next) {
                next = later;
                continue;
            }
            --*lines_left;
            if (later->command.kind == COMMAND_MARK) {
                describe_followers(job, later, lines_left, text);
                continue;
            }
            text_add(text, "\n  ");
            name_job(later, text);
            text_add(text, " waits for ");
            name_job(job, text);
        }
    }
}

static const char *state_of(const System *system, const Job *job) {
    if (job->state == JOB_READY)
        return serialises(system) ? "waits for the GPU: these options run one kernel at a time"
                                  : "waits for the GPU, which holds no more kernels";
    if (!job->run)
        return job->command.kind == COMMAND_CALL ? "has not ended" : "is running";
    if (job->run->confirmations)
        return "spins, waiting for memory to change";
    return job->run->grid && !job->run->grid->blocks_out ? "waits for room on the SMs"
                                                         : "cannot go on";
}

void describe_waits(const System *system, Text *text) {
    unsigned lines_left = WAITS_DESCRIBED;
    ARRAY_FOR_EACH(Queue *const, queue, &system->queues) {
        for (const Job *job = (*queue)->oldest; job && lines_left; job = job->newer) {
            if (job->state == JOB_READY || job->state == JOB_ACTIVE) {
                lines_left--;
                text_add(text, "\n  ");
                name_job(job, text);
                text_add(text, " %s", state_of(system, job));
            }
            if (job->command.kind != COMMAND_MARK)
                describe_followers(job, job, &lines_left, text);
        }
    }
}

void system_fail_deadlocked(System *system) {
    Error error = {0};
    error_set(&error, NOWHERE, "the host waits for work that can never end:");
    error.kind = ERROR_SIMULATION;
    describe_waits(system, &error.message);
    system_fail(system, &error);
    error_free(&error);
}
