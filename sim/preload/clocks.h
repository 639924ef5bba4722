// What the files of liblanesim-clocks.so share. The library is in every process of a program, so it
// depends only on the C library. It takes no lock, since signal handlers may read clocks.
#pragma once

#include "sim/base/clock_library.h"

#include <stdatomic.h>
#include <stdbool.h>

#define EXPORTED __attribute__((visibility("default")))

typedef int64_t Nanoseconds;
enum { BILLION = 1000000000 };

// A function of the C library, or of a sanitizer, that one of ours hides.
typedef struct {
    const char *name;
    void *_Atomic address;
} HiddenFunction;

void *find_hidden(HiddenFunction *function);

// Declares `next` as the function that ours of that name hides. The section gathers them all in an
// array.
#define FIND_NEXT(function)                                                                        \
    static HiddenFunction hidden                                                                   \
        __attribute__((section("hidden_functions"), used)) = {.name = #function};                  \
    __typeof__(&function) next = __extension__(__typeof__(&function)) find_hidden(&hidden)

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
