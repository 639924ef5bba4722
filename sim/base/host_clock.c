#include "sim/base/host_clock.h"

#include "sim/base/clock_library.h"

#include <errno.h>

enum { BILLION = 1000000000 };

uint64_t host_nanoseconds(void) {
    struct timespec now;
    (lanesim_real_clock_gettime ? lanesim_real_clock_gettime : clock_gettime)(CLOCK_MONOTONIC,
                                                                              &now);
    return (uint64_t)now.tv_sec * BILLION + (uint64_t)now.tv_nsec;
}

bool host_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, uint64_t deadline) {
    struct timespec end = {(time_t)(deadline / BILLION), (long)(deadline % BILLION)};
    return (lanesim_real_cond_clockwait ? lanesim_real_cond_clockwait : pthread_cond_clockwait)(
               condition, lock, CLOCK_MONOTONIC, &end) != ETIMEDOUT;
}
