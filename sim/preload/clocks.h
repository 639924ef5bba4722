// What the files of liblanesim-clocks.so share. The library is in every process of a program, so it
// depends only on the C library. It takes no lock, since signal handlers may read clocks.
#pragma once

#include "sim/base/clock_library.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdbool.h>

#define EXPORTED __attribute__((visibility("default")))

typedef int64_t Nanoseconds;
enum { BILLION = 1000000000 };

// Declares `next` as the definition of `name` that ours hides. It is looked up on first use,
// because other libraries' constructors may call it before ours could run.
#define FIND_NEXT(name) FIND_NEXT_BY(name, dlsym(RTLD_NEXT, #name))
#define FIND_NEXT_BY(name, lookup)                                                                 \
    static void *_Atomic found;                                                                    \
    if (!found)                                                                                    \
        found = (lookup);                                                                          \
    __typeof__(&name) next = __extension__(__typeof__(&name)) found

static inline Nanoseconds nanoseconds_in(struct timespec time) {
    return time.tv_sec * BILLION + time.tv_nsec;
}

static inline struct timespec timespec_of(Nanoseconds time) {
    return (struct timespec){time / BILLION, time % BILLION};
}

// Reads a clock as the program sees it, with the result that clock_gettime has.
int read_program_clock(clockid_t id, struct timespec *now);

// Returns how far the program's clock is ahead of the real one. It is usually negative.
Nanoseconds clock_offset(clockid_t id);

// Another thread's call may end during a wait, and set the clocks back. These two make sure that
// this thread's next reading still shows the whole of its wait. The first takes the offset that
// the deadline was converted with.
void note_deadline_passed(Nanoseconds offset);
void note_sleep(Nanoseconds duration);
