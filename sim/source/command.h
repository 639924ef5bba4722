// The one description of work for a GPU: in a queue, in a graph and in a trace.
#pragma once

#include "sim/source/launch.h"

typedef struct Kernel Kernel;
typedef struct Job Job;

// Trace files store these numbers.
typedef enum {
    COMMAND_LAUNCH = 0,
    COMMAND_COPY_TO_DEVICE = 1,
    COMMAND_COPY_TO_HOST = 2,
    COMMAND_COPY_ON_DEVICE = 3,
    COMMAND_FILL = 4,
    COMMAND_MARK = 5,      // does nothing: an event's record, a wait for one, or a join
    COMMAND_GRAPH = 6,     // the mark that begins a graph, for which the host pays once
    COMMAND_CALL = 7,      // of a function outside the GPU, such as the host's or a condition's
    COMMAND_HOST_WAIT = 8, // the host goes on only when what this depends on has ended
    COMMAND_PAGES = 9,     // an allocation, a free, advice, a prefetch, or a touch by the host
    COMMAND_KIND_COUNT
} CommandKind;

// What a command follows besides the dependencies that it names. Trace files store these numbers.
typedef enum {
    ORDER_IN_QUEUE,    // its queue's earlier commands; and later ones follow it
    ORDER_DETACHED,    // nothing, as in a graph
    ORDER_AFTER_QUEUE, // its queue's earlier commands, but it holds up no later one
    ORDER_AFTER_ALL,   // the same, of every queue
} Ordering;

typedef enum { LAUNCH_TIMED, LAUNCH_UNTIMED, LAUNCH_SKIPPED } Treatment;

typedef enum {
    CALL_DONE,
    CALL_AGAIN, // once the commands that it has submitted as its children have ended
    CALL_POLL,  // again and again, as time passes
    CALL_HELD,  // until system_resume
} CallOutcome;

// One end of a copy: rows within slices.
typedef struct {
    uint64_t address, pitch, slice_pitch;
} Rows;

typedef struct {
    size_t width, height, depth; // the width is in bytes
} Extent;

// What the host does by itself is in this stream, far from those of programs, which count from 1.
#define HOST_STREAM UINT64_MAX

// A command says what to do, and nothing of when: the system does that. Each kind uses its own
// part. A trace stores what timing needs, and leaves out what a program needs to compute its
// results.
typedef struct {
    CommandKind kind;
    Ordering ordering;
    uint64_t stream;
    const char *name; // of its kernel, or of what it calls, for messages; may be NULL
    uint8_t *data;    // owned: a launch's parameters, a staged copy's bytes, or a call's argument
    size_t data_bytes;
    // Owned: the NVTX ranges round a launch, or a call that may submit launches, as in
    // sim/base/ranges.h. It may be NULL.
    char *ranges;

    // A launch.
    uint64_t launch; // a program's number for it, or its position among a trace's launches
    Treatment treatment;
    unsigned priority; // higher goes first
    const Kernel *kernel;
    CacheHints hints;
    Dim3 grid, block, cluster; // the last is all 0 for a launch that names none
    uint32_t dynamic_shared_bytes;
    bool programmatic; // it may start when the launch before it in its queue says so
    bool cooperative;
    bool is_unreported; // it is timed only because the program is measuring it
    bool is_profiled;   // it came between cudaProfilerStart and cudaProfilerStop; for a call too

    bool in_graph; // for any kind
    // A call that may tell the host how far its queue has got, or wait for other work.
    bool is_handshake;

    // A copy or a fill, whose host addresses are 0 in a trace; or a change of pages, which has its
    // range in `to.address` and `extent.width`.
    bool pageable;  // at the host's end
    bool host_only; // it touches none of the GPU's memory
    PageChange change;
    uint32_t pattern, pattern_bytes;
    Rows to, from;
    Extent extent;

    // A call. In a trace there is no function.
    CallOutcome (*call)(void *data, Job *job);
    // In a trace, the picoseconds for which a call held up its queue, or the host polled.
    uint64_t delay;
} Command;

static inline bool is_transfer(const Command *command) {
    return command->kind >= COMMAND_COPY_TO_DEVICE && command->kind <= COMMAND_FILL;
}

static inline Command pages_command(PageChange change, uint64_t address, uint64_t bytes) {
    bool is_prefetch = change == PAGES_PREFETCH_TO_GPU || change == PAGES_PREFETCH_TO_HOST;
    return (Command){.kind = COMMAND_PAGES,
                     .ordering = is_prefetch ? ORDER_IN_QUEUE : ORDER_DETACHED,
                     .change = change,
                     .to.address = address,
                     .extent = {bytes, 1, 1}};
}

static inline bool is_host_touch(const Command *command) {
    return command->kind == COMMAND_PAGES && command->change == PAGES_HOST_TOUCH;
}

static inline bool is_reported(const Command *command) {
    return command->kind == COMMAND_LAUNCH && command->treatment == LAUNCH_TIMED &&
           !command->is_unreported;
}

// As a double, since a damaged trace's extent may overflow any integer.
static inline double transfer_bytes(const Command *command) {
    return (double)command->extent.width * (double)command->extent.height *
           (double)command->extent.depth;
}

// With data of its own.
Command command_copy(const Command *command);
void command_free(Command *command);

// How a command depends on an earlier one. Trace files store these numbers.
typedef enum {
    AFTER_END,
    AFTER_TRIGGER, // it may start when every block of that launch has said so, but ends after it
    CHILD_OF,      // that one submitted it, and does not end before it
} Relation;

enum { MAX_SMS = 1024 };

// An empty set stands for all of them.
typedef struct {
    uint64_t words[MAX_SMS / 64];
} SmSet;

static inline bool sm_set_has(const SmSet *set, uint64_t sm) {
    return set->words[sm / 64] >> sm % 64 & 1;
}

static inline void sm_set_add(SmSet *set, uint64_t sm) {
    set->words[sm / 64] |= bit(sm % 64);
}

// The SMs that the set stands for, on a GPU with `count` of them.
SmSet sm_set_within(const SmSet *set, uint64_t count);
uint64_t sm_set_size(const SmSet *set);

// Trace files store these numbers.
typedef enum {
    QUEUE_BLOCKING,    // takes turns with the default queue
    QUEUE_DEFAULT,     // CUDA's legacy stream
    QUEUE_INDEPENDENT, // a non-blocking stream
} QueueKind;

typedef struct {
    uint64_t stream;
    QueueKind kind;
    SmSet sms;
} QueueSpec;
