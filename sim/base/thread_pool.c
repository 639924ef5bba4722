#include "sim/base/thread_pool.h"

#include "sim/base/alloc.h"
#include "sim/base/bits.h"
#include "sim/base/c_locale.h"
#include "sim/base/text.h"

#include <dirent.h>
#include <fenv.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

// Waking a thread takes about as long as this, so one that waits keeps looking until then.
enum { PATIENCE_NANOSECONDS = 300000 };
// A thread with no job for this long ends, or it would keep alive a process whose own have all
// ended.
enum { IDLE_NANOSECONDS = 200000000 };

#define THREAD_NAME "lanesim helper"

// A number that only grows, and that threads can wait for.
typedef struct {
    _Atomic uint64_t value;
    atomic_uint sleepers;
    pthread_mutex_t lock;
    pthread_cond_t grown;
} Count;

typedef struct {
    ThreadPool *pool;
    pthread_t thread;
    bool started;
    atomic_bool is_working;
    _Atomic uint64_t taken; // the last job in which somebody took its share
} Member;

struct ThreadPool {
    unsigned size;
    Member *members;
    void (*job)(void *context, unsigned share);
    void *context;
    atomic_bool dismissed;
    Count jobs, shares_done;
};

static void count_up(Count *count) {
    count->value++;
    if (!count->sleepers)
        return;
    pthread_mutex_lock(&count->lock);
    pthread_cond_broadcast(&count->grown);
    pthread_mutex_unlock(&count->lock);
}

// False if it has not got there by the deadline.
static bool await_count(Count *count, uint64_t wanted, uint64_t deadline) {
    for (uint64_t end = host_nanoseconds() + PATIENCE_NANOSECONDS; host_nanoseconds() < end;) {
        if (count->value >= wanted)
            return true;
        sched_yield(); // the thread that it waits for may need this core
    }
    pthread_mutex_lock(&count->lock);
    count->sleepers++;
    while (count->value < wanted && host_wait_until(&count->grown, &count->lock, deadline))
        continue;
    count->sleepers--;
    pthread_mutex_unlock(&count->lock);
    return count->value >= wanted;
}

static void take_shares(ThreadPool *pool, unsigned own, uint64_t job) {
    for (unsigned i = 0; i < pool->size; i++) {
        unsigned share = (own + i) % pool->size;
        uint64_t last = job - 1;
        if (!atomic_compare_exchange_strong(&pool->members[share].taken, &last, job))
            continue;
        pool->job(pool->context, share);
        count_up(&pool->shares_done);
    }
}

static void *work(void *argument) {
    Member *member = argument;
    ThreadPool *pool = member->pool;
    fesetenv(FE_DFL_ENV);
    for (uint64_t job = member->taken;
         await_count(&pool->jobs, job + 1, host_nanoseconds() + IDLE_NANOSECONDS);) {
        job = pool->jobs.value;
        if (pool->dismissed)
            break;
        take_shares(pool, (unsigned)(member - pool->members), job);
    }
    member->is_working = false;
    return NULL;
}

typedef struct {
    void *(*run)(void *argument);
    void *argument;
} ThreadStart;

static void *begin_thread(void *given) {
    ThreadStart start = *(ThreadStart *)given;
    free(given);
    use_c_locale();
    return start.run(start.argument);
}

bool start_quiet_thread(pthread_t *thread, void *(*run)(void *argument), void *argument) {
    ThreadStart *start = NEW(ThreadStart);
    *start = (ThreadStart){run, argument};
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool started = pthread_create(thread, NULL, begin_thread, start) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (started)
        pthread_setname_np(*thread, THREAD_NAME);
    else
        free(start);
    return started;
}

static bool is_quiet_thread(const char *task) {
    char name[sizeof THREAD_NAME] = "";
    char *path = format_string("/proc/self/task/%s/comm", task);
    FILE *file = fopen(path, "re");
    bool is_quiet = file && fgets(name, sizeof name, file) && strcmp(name, THREAD_NAME) == 0;
    if (file)
        fclose(file);
    free(path);
    return is_quiet;
}

unsigned count_program_threads(void) {
    DIR *tasks = opendir("/proc/self/task");
    if (!tasks)
        return UINT_MAX;
    unsigned count = 0;
    for (const struct dirent *task = NULL; (task = readdir(tasks));)
        count += task->d_name[0] != '.' && !is_quiet_thread(task->d_name);
    closedir(tasks);
    return count;
}

ThreadPool *thread_pool_create(unsigned size) {
    ThreadPool *pool = NEW(ThreadPool);
    *pool = (ThreadPool){
        .size = size,
        .members = NEW_ARRAY(Member, size),
        .jobs = {.lock = PTHREAD_MUTEX_INITIALIZER, .grown = PTHREAD_COND_INITIALIZER},
        .shares_done = {.lock = PTHREAD_MUTEX_INITIALIZER, .grown = PTHREAD_COND_INITIALIZER}};
    return pool;
}

unsigned thread_pool_size(const ThreadPool *pool) {
    return pool->size;
}

static void start_members(ThreadPool *pool) {
    for (Member *member = pool->members + 1; member < pool->members + pool->size; member++) {
        if (member->is_working)
            continue;
        if (member->started)
            pthread_join(member->thread, NULL);
        member->pool = pool;
        member->is_working = true;
        member->started = start_quiet_thread(&member->thread, work, member);
    }
}

void thread_pool_free(ThreadPool *pool) {
    if (!pool)
        return;
    pool->dismissed = true;
    count_up(&pool->jobs);
    for (unsigned i = 0; i < pool->size; i++) {
        if (pool->members[i].started)
            pthread_join(pool->members[i].thread, NULL);
    }
    free(pool->members);
    free(pool);
}

void thread_pool_run(ThreadPool *pool, void (*job)(void *context, unsigned share), void *context) {
    start_members(pool);
    pool->job = job;
    pool->context = context;
    count_up(&pool->jobs);
    uint64_t number = pool->jobs.value;
    take_shares(pool, 0, number);
    while (!await_count(&pool->shares_done, number * pool->size,
                        host_nanoseconds() + IDLE_NANOSECONDS))
        continue;
}

// The file says "max" if there is none.
static uint64_t cores_in_quota(void) {
    char line[64];
    FILE *file = fopen("/sys/fs/cgroup/cpu.max", "re");
    char *rest = file ? fgets(line, sizeof line, file) : NULL;
    uint64_t quota = rest ? strtoull(line, &rest, 10) : 0;
    uint64_t period = quota ? strtoull(rest, NULL, 10) : 0;
    if (file)
        fclose(file);
    return period ? divide_up(quota, period) : UINT64_MAX;
}

unsigned available_cores(void) {
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) != 0)
        return 1;
    return (unsigned)min_u64((uint64_t)CPU_COUNT(&cores), cores_in_quota());
}
