// The checker behind --check. It sees every command and every record, and keeps shadow memory and
// vector clocks, so that what it finds does not depend on the order in which things happened to
// run.
#pragma once

#include "sim/check/vector_clock.h"
#include "sim/source/command.h"
#include "sim/source/source.h"
#include "sim/stats/finding.h"

typedef struct Checker Checker;
typedef struct CheckedWork CheckedWork;

// An allocation, as a kernel finds it.
typedef struct {
    uint64_t start, bytes;
    uint64_t reach; // how many bytes from its start do not fault; 0 for memory that is not checked
    bool is_host_visible, is_freed;
    bool is_fresh; // set by the checker: what has not been written in it is uninitialised
} Buffer;

typedef struct {
    void *context;
    void (*on_finding)(void *context, const Finding *finding);
    // NULL for a trace, which does not know its allocations.
    Buffer (*find_buffer)(void *context, uint64_t address);
    uint64_t most_bytes; // of shadow memory; 0 for half of the host's
} CheckerClient;

Checker *checker_create(CheckerClient client);
void checker_free(Checker *checker);

// Where a command stands in the order of all. The agents of these clocks are chains of commands.
typedef struct {
    VectorClock *before; // what has ended when it starts
    VectorClock *early;  // the same, for a dependent launch that has not yet waited
    VectorClock *after;  // what has ended when it has, itself included
    bool triggers;       // it is a launch that may let the next one start before its end
    CheckedWork *work;   // while it runs, if it can touch memory
} Causality;

void causality_follow(Causality *later, const Causality *earlier, bool is_programmatic);
void causality_free(Causality *causality);

void checker_follow_host(Checker *checker, Causality *causality);
// For a command that may have waited for any that has begun.
void checker_follow_all(Checker *checker, Causality *causality);
void checker_tell_host(Checker *checker, const Causality *causality);
bool checker_host_knows(const Checker *checker, const Causality *causality);

// These two go round every command. The first checks a copy or a fill, and fails as a launch may.
bool checker_begin(Checker *checker, Causality *causality, const Command *command, Error *error);
void causality_end(Causality *causality);

// A filter for a launch that executes, and keeps access logs. It fails the source if shadow memory
// grows too large, and reports its findings when it is closed.
Source *checker_watch(Checker *checker, Causality *causality, Source *executor);
// Reads all of a recorded launch, in an order that its barriers allow. `notes` is told what cannot
// be checked.
void checker_walk(Checker *checker, Causality *causality, Source *source, Notes *notes);
// A launch is not checked, so any memory may have been initialised.
void checker_miss_launch(Checker *checker);

// The allocation that starts there holds nothing yet.
void checker_allocate(Checker *checker, uint64_t address);
// Something that the checker does not see has written to the pages of this range.
void checker_initialise(Checker *checker, uint64_t address, uint64_t bytes);
// Whether a kernel or a copy has written to the page.
bool checker_has_seen(Checker *checker, uint64_t address);
// Checks a free in a stream, which the running command is, against work that it does not follow.
void checker_check_free(Checker *checker, const Causality *causality, uint64_t address,
                        uint64_t bytes);
void checker_release(Checker *checker, uint64_t address, uint64_t bytes);

// `place` says where in the program the access is.
void checker_host_access(Checker *checker, uint64_t address, bool is_write, const char *place);
