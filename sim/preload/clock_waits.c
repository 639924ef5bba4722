// The C library's timed waits. A deadline is in the program's time and the kernel keeps real time,
// so it is converted as the wait begins.
#include "sim/preload/clocks.h"

#include <errno.h>
#include <linux/futex.h>
#include <mqueue.h>
#include <semaphore.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <threads.h>
#include <unistd.h>

// Deadlines that are invalid, or that stand for "at once" or "never", are passed on as they are.
static const struct timespec *to_real(const struct timespec *deadline, Nanoseconds offset,
                                      struct timespec *real) {
    if (!deadline || deadline->tv_sec < 0 || deadline->tv_sec > INT64_MAX / BILLION / 2 ||
        deadline->tv_nsec < 0 || deadline->tv_nsec >= BILLION || !nanoseconds_in(*deadline))
        return deadline;
    Nanoseconds time = nanoseconds_in(*deadline) - offset;
    *real = timespec_of(time > 0 ? time : 1);
    return real;
}

// The body of a function that has a parameter `deadline`, once `next` has been declared.
#define CONVERT_AND_WAIT(type, arguments, has_timed_out)                                           \
    Nanoseconds offset = clock_offset(CLOCK_MONOTONIC);                                            \
    struct timespec real;                                                                          \
    deadline = to_real(deadline, offset, &real);                                                   \
    type result = next arguments;                                                                  \
    if (has_timed_out)                                                                             \
        note_deadline_passed(offset);                                                              \
    return result

#define TIMED_WAIT(type, name, has_timed_out, arguments, ...)                                      \
    EXPORTED type name(__VA_ARGS__, const struct timespec *deadline) {                             \
        FIND_NEXT(name);                                                                           \
        CONVERT_AND_WAIT(type, arguments, has_timed_out);                                          \
    }

#define AS_PTHREADS (result == ETIMEDOUT)
#define AS_C11 (result == thrd_timedout)
#define BY_ERRNO (result < 0 && errno == ETIMEDOUT)

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the headers' are reserved
// clang-format off
TIMED_WAIT(int, pthread_cond_timedwait, AS_PTHREADS, (condition, lock, deadline),
           pthread_cond_t *condition, pthread_mutex_t *lock)
TIMED_WAIT(int, pthread_cond_clockwait, AS_PTHREADS, (condition, lock, id, deadline),
           pthread_cond_t *condition, pthread_mutex_t *lock, clockid_t id)
TIMED_WAIT(int, pthread_mutex_timedlock, AS_PTHREADS, (lock, deadline), pthread_mutex_t *lock)
TIMED_WAIT(int, pthread_mutex_clocklock, AS_PTHREADS, (lock, id, deadline),
           pthread_mutex_t *lock, clockid_t id)
TIMED_WAIT(int, pthread_rwlock_timedrdlock, AS_PTHREADS, (lock, deadline), pthread_rwlock_t *lock)
TIMED_WAIT(int, pthread_rwlock_timedwrlock, AS_PTHREADS, (lock, deadline), pthread_rwlock_t *lock)
TIMED_WAIT(int, pthread_rwlock_clockrdlock, AS_PTHREADS, (lock, id, deadline),
           pthread_rwlock_t *lock, clockid_t id)
TIMED_WAIT(int, pthread_rwlock_clockwrlock, AS_PTHREADS, (lock, id, deadline),
           pthread_rwlock_t *lock, clockid_t id)
TIMED_WAIT(int, pthread_timedjoin_np, AS_PTHREADS, (thread, value, deadline),
           pthread_t thread, void **value)
TIMED_WAIT(int, pthread_clockjoin_np, AS_PTHREADS, (thread, value, id, deadline),
           pthread_t thread, void **value, clockid_t id)
TIMED_WAIT(int, sem_timedwait, BY_ERRNO, (semaphore, deadline), sem_t *semaphore)
TIMED_WAIT(int, sem_clockwait, BY_ERRNO, (semaphore, id, deadline), sem_t *semaphore, clockid_t id)
TIMED_WAIT(int, cnd_timedwait, AS_C11, (condition, lock, deadline), cnd_t *condition, mtx_t *lock)
TIMED_WAIT(int, mtx_timedlock, AS_C11, (lock, deadline), mtx_t *lock)
TIMED_WAIT(int, mq_timedsend, BY_ERRNO, (queue, text, size, priority, deadline),
           mqd_t queue, const char *text, size_t size, unsigned priority)
TIMED_WAIT(ssize_t, mq_timedreceive, BY_ERRNO, (queue, text, size, priority, deadline),
           mqd_t queue, char *text, size_t size, unsigned *priority)
// clang-format on

int lanesim_real_cond_clockwait(pthread_cond_t *condition, pthread_mutex_t *lock, clockid_t clock,
                                const struct timespec *deadline) {
    FIND_NEXT(pthread_cond_clockwait);
    return next(condition, lock, clock, deadline);
}

EXPORTED int clock_nanosleep(clockid_t id, int flags, const struct timespec *time,
                             struct timespec *left) {
    FIND_NEXT(clock_nanosleep);
    Nanoseconds offset = clock_offset(id);
    struct timespec real;
    int result = next(id, flags, flags & TIMER_ABSTIME ? to_real(time, offset, &real) : time, left);
    if (result != 0 || id < 0 || id == CLOCK_PROCESS_CPUTIME_ID)
        return result;
    if (flags & TIMER_ABSTIME)
        note_deadline_passed(offset);
    else
        note_sleep(nanoseconds_in(*time));
    return 0;
}

EXPORTED int nanosleep(const struct timespec *duration, struct timespec *left) {
    FIND_NEXT(nanosleep);
    int result = next(duration, left);
    if (result == 0)
        note_sleep(nanoseconds_in(*duration));
    return result;
}

EXPORTED int usleep(useconds_t microseconds) {
    FIND_NEXT(usleep);
    int result = next(microseconds);
    if (result == 0)
        note_sleep((Nanoseconds)microseconds * 1000);
    return result;
}

EXPORTED unsigned sleep(unsigned seconds) {
    FIND_NEXT(sleep);
    unsigned left = next(seconds);
    if (left == 0)
        note_sleep((Nanoseconds)seconds * BILLION);
    return left;
}

static const struct itimerspec *timer_to_real(const struct itimerspec *setting, bool is_absolute,
                                              struct itimerspec *real) {
    if (!setting || !is_absolute)
        return setting;
    *real = *setting;
    to_real(&setting->it_value, clock_offset(CLOCK_MONOTONIC), &real->it_value);
    return real;
}

EXPORTED int timerfd_settime(int timer, int flags, const struct itimerspec *setting,
                             struct itimerspec *old) {
    FIND_NEXT(timerfd_settime);
    struct itimerspec real;
    return next(timer, flags, timer_to_real(setting, flags & TFD_TIMER_ABSTIME, &real), old);
}

static bool futex_has_deadline(long operation) {
    int command = (int)operation & FUTEX_CMD_MASK;
    return command == FUTEX_WAIT_BITSET || command == FUTEX_WAIT_REQUEUE_PI ||
           command == FUTEX_LOCK_PI;
}

// The futures of libstdc++ wait through this function, and some builds of it read clocks here too.
// Like the C library's own, it passes on six arguments however many it was given.
EXPORTED long syscall(long number, ...) {
    FIND_NEXT(syscall);
    void *words[6];
    va_list arguments;
    va_start(arguments, number);
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        words[i] = va_arg(arguments, void *);
    va_end(arguments);
    if (number == SYS_clock_gettime && words[1])
        return read_program_clock((clockid_t)(long)words[0], words[1]);
    if (number != SYS_futex || !futex_has_deadline((long)words[1]))
        return next(number, words[0], words[1], words[2], words[3], words[4], words[5]);
    const struct timespec *deadline = words[3];
    CONVERT_AND_WAIT(long, (number, words[0], words[1], words[2], deadline, words[4], words[5]),
                     BY_ERRNO);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
