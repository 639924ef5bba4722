// The host's real time. Inside a program, clock_gettime and the waits that take a deadline follow
// simulated time, so lanesim's own code uses these instead. Relative sleeps are always real.
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

uint64_t host_nanoseconds(void);
// That all threads of the process have used.
uint64_t host_processor_nanoseconds(void);

// Waits on the condition, and returns false if host_nanoseconds() reached the deadline first.
bool host_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, uint64_t deadline);
