// The C library's ways to read a clock. They do not call one another, so each is replaced.
#include "sim/preload/clocks.h"

#include <sys/time.h>

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the headers' are reserved
EXPORTED int clock_gettime(clockid_t id, struct timespec *now) {
    return read_program_clock(id, now);
}

// The header says that `now` is never NULL, but the C library lets it be.
EXPORTED int gettimeofday(struct timeval *restrict now, void *restrict zone) {
    struct timeval *volatile wanted = now;
    if (zone) {
        FIND_NEXT(gettimeofday);
        next(&(struct timeval){0}, zone);
    }
    struct timespec time = {0};
    read_program_clock(CLOCK_REALTIME, &time);
    if (wanted)
        *wanted = (struct timeval){time.tv_sec, time.tv_nsec / 1000};
    return 0;
}

EXPORTED time_t time(time_t *copy) {
    struct timespec now = {0};
    read_program_clock(CLOCK_REALTIME, &now);
    if (copy)
        *copy = now.tv_sec;
    return now.tv_sec;
}

EXPORTED int timespec_get(struct timespec *now, int base) {
    return base == TIME_UTC && read_program_clock(CLOCK_REALTIME, now) == 0 ? base : 0;
}

EXPORTED clock_t clock(void) {
    struct timespec used = {0};
    read_program_clock(CLOCK_PROCESS_CPUTIME_ID, &used);
    return nanoseconds_in(used) / (BILLION / CLOCKS_PER_SEC);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
