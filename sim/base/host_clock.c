#include "sim/base/host_clock.h"

#include "sim/base/clock_library.h"

#include <errno.h>

enum { BILLION = 1000000000 };

static uint64_t read_clock(clockid_t clock) {
    struct timespec now;
    (lanesim_real_clock_gettime ? lanesim_real_clock_gettime : clock_gettime)(clock, &now);
    return (uint64_t)now.tv_sec * BILLION + (uint64_t)now.tv_nsec;
}

uint64_t host_nanoseconds(void) {
    return read_clock(CLOCK_MONOTONIC);
}

uint64_t host_processor_nanoseconds(void) {
    return read_clock(CLOCK_PROCESS_CPUTIME_ID);
}

bool host_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, uint64_t deadline) {
    struct timespec end = {(time_t)(deadline / BILLION), (long)(deadline % BILLION)};
    return (lanesim_real_cond_clockwait ? lanesim_real_cond_clockwait : pthread_cond_clockwait)(
               condition, lock, CLOCK_MONOTONIC, &end) != ETIMEDOUT;
}
