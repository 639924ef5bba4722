// Host threads that do a job together, again and again.
#pragma once

#include "sim/base/host_clock.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct ThreadPool ThreadPool;

// The caller is one of the `size`. The others start with the first job, and stay while jobs keep
// coming. It manages with fewer if the host gives no more threads.
ThreadPool *thread_pool_create(unsigned size);
unsigned thread_pool_size(const ThreadPool *pool);
void thread_pool_free(ThreadPool *pool);

// Calls `job` once for each share below the size, and returns when all have. A share goes to the
// same thread each time, unless the host keeps that one waiting.
void thread_pool_run(ThreadPool *pool, void (*job)(void *context, unsigned share), void *context);

// Starts a thread that leaves signals to the others, and has the C locale. False if the host will
// not.
bool start_quiet_thread(pthread_t *thread, void *(*run)(void *argument), void *argument);

// Of the process, besides those. UINT_MAX if that cannot be told.
unsigned count_program_threads(void);

// Those that this process may run on, and no more than its control group's quota pays for.
unsigned available_cores(void);
