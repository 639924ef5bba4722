// What liblanesim-clocks.so exports to lanesim's other libraries. `lanesim exec` preloads it into
// every process of a program, where it takes over the C library's clocks. Elsewhere it is absent,
// and these weak symbols are NULL.
#pragma once

#include <pthread.h>
#include <stdint.h>
#include <time.h>

#define IN_CLOCK_LIBRARY __attribute__((weak, visibility("default")))

IN_CLOCK_LIBRARY void lanesim_clock_enter(void);
IN_CLOCK_LIBRARY void lanesim_clock_leave(uint64_t simulated_nanoseconds);

// These are the C library's own functions, which know nothing of simulated time.
IN_CLOCK_LIBRARY int lanesim_real_clock_gettime(clockid_t clock, struct timespec *now);
IN_CLOCK_LIBRARY int lanesim_real_cond_clockwait(pthread_cond_t *condition, pthread_mutex_t *lock,
                                                 clockid_t clock, const struct timespec *deadline);
