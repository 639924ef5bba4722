// Keeps the program's time: real time, with each of lanesim's calls replaced by its simulated time.
#include "sim/preload/clocks.h"

// One kind of time, as the program sees it. A reading is the real clock plus `offset`. When a call
// ends, the offset changes so that the call seems to have taken its simulated time, but never so
// far that a reading could fall below `latest`, the highest that any thread has been given.
typedef struct {
    _Atomic Nanoseconds offset, latest;
} Timebase;

// A thread's own clock, and where each clock stood when its present call began.
typedef struct {
    Timebase cpu;
    Nanoseconds least_wall; // Its next reading of the wall clock is at least this.
    unsigned depth;
    bool measures_cpu;
    Nanoseconds wall_start, process_cpu_start, thread_cpu_start;
} ThreadClocks;

// Every wall clock has the offset of CLOCK_MONOTONIC, so a deadline can be converted without
// knowing which clock it is on.
static Timebase wall, process_cpu;
static _Atomic Nanoseconds latest_by_id[CLOCK_TAI + 1];

// While any call is under way the wall clock runs on through the simulation. A call that begins
// then starts from `settled`, the time at which a call last began alone or ended.
static atomic_uint calls_under_way;
static _Atomic Nanoseconds settled;

// Reading CPU time takes a system call, so calls measure it only once the program has asked for it.
// Until then a call is taken to use as much CPU time as wall time.
static atomic_bool cpu_time_is_read;

static _Thread_local ThreadClocks this_thread __attribute__((tls_model("initial-exec")));

int lanesim_real_clock_gettime(clockid_t clock, struct timespec *now) {
    FIND_NEXT(clock_gettime);
    return next(clock, now);
}

static Nanoseconds real_time(clockid_t id) {
    struct timespec now = {0};
    lanesim_real_clock_gettime(id, &now);
    return nanoseconds_in(now);
}

static Nanoseconds later_of(Nanoseconds a, Nanoseconds b) {
    return a > b ? a : b;
}

// Returns the variable's new value.
static Nanoseconds raise_to(_Atomic Nanoseconds *variable, Nanoseconds value) {
    Nanoseconds old = *variable;
    while (old < value && !atomic_compare_exchange_weak(variable, &old, value))
        continue;
    return later_of(old, value);
}

// If the clock is behind what it must show, it jumps there rather than stand still until then.
static Nanoseconds read_timebase(Timebase *base, clockid_t id, Nanoseconds least,
                                 Nanoseconds *real) {
    least = later_of(least, base->latest);
    Nanoseconds offset = base->offset;
    *real = real_time(id);
    if (*real + offset < least)
        atomic_compare_exchange_strong(&base->offset, &(Nanoseconds){offset}, least - *real);
    return raise_to(&base->latest, later_of(*real + offset, least));
}

// Returns NULL for the CPU clocks of other threads and processes, which are left alone.
static Timebase *timebase_of(clockid_t id) {
    if (id == CLOCK_PROCESS_CPUTIME_ID)
        return &process_cpu;
    if (id == CLOCK_THREAD_CPUTIME_ID)
        return &this_thread.cpu;
    return id >= 0 && id <= CLOCK_TAI ? &wall : NULL;
}

int read_program_clock(clockid_t id, struct timespec *now) {
    Timebase *base = timebase_of(id);
    Nanoseconds real = 0;
    if (!base)
        return lanesim_real_clock_gettime(id, now);
    if (base != &wall) {
        cpu_time_is_read = true;
        *now = timespec_of(read_timebase(base, id, 0, &real));
        return 0;
    }
    Nanoseconds time = read_timebase(&wall, CLOCK_MONOTONIC, this_thread.least_wall, &real);
    this_thread.least_wall = time;
    if (id != CLOCK_MONOTONIC) {
        if (lanesim_real_clock_gettime(id, now) != 0)
            return -1;
        time = raise_to(&latest_by_id[id], nanoseconds_in(*now) + (time - real));
    }
    *now = timespec_of(time);
    return 0;
}

Nanoseconds clock_offset(clockid_t id) {
    const Timebase *base = timebase_of(id);
    return base ? base->offset : 0;
}

void note_deadline_passed(Nanoseconds offset) {
    this_thread.least_wall = later_of(this_thread.least_wall, real_time(CLOCK_MONOTONIC) + offset);
}

// A sleep inside a call is lanesim's own.
void note_sleep(Nanoseconds duration) {
    if (!this_thread.depth)
        this_thread.least_wall += duration;
}

// This is no reading, so the clock may still be set back past it.
static Nanoseconds peek(const Timebase *base, clockid_t id) {
    return later_of(real_time(id) + base->offset, base->latest);
}

// Returns by how much the offset changed.
static Nanoseconds set_timebase(Timebase *base, clockid_t id, Nanoseconds time) {
    Nanoseconds offset = later_of(time, base->latest) - real_time(id);
    return offset - atomic_exchange(&base->offset, offset);
}

void lanesim_clock_enter(void) {
    ThreadClocks *thread = &this_thread;
    if (thread->depth++)
        return;
    bool is_alone = calls_under_way++ == 0;
    Nanoseconds start = is_alone ? peek(&wall, CLOCK_MONOTONIC) : wall.latest;
    thread->wall_start = raise_to(&settled, later_of(start, thread->least_wall));
    thread->measures_cpu = cpu_time_is_read;
    if (thread->measures_cpu) {
        thread->process_cpu_start = peek(&process_cpu, CLOCK_PROCESS_CPUTIME_ID);
        thread->thread_cpu_start = peek(&thread->cpu, CLOCK_THREAD_CPUTIME_ID);
    }
}

// A thread that waits for a real GPU spins, so the simulated time counts as CPU time too.
void lanesim_clock_leave(uint64_t simulated_nanoseconds) {
    ThreadClocks *thread = &this_thread;
    if (--thread->depth)
        return;
    Nanoseconds taken = (Nanoseconds)simulated_nanoseconds;
    Nanoseconds end = raise_to(&settled, thread->wall_start + taken);
    Nanoseconds change = set_timebase(&wall, CLOCK_MONOTONIC, end);
    if (thread->measures_cpu) {
        set_timebase(&process_cpu, CLOCK_PROCESS_CPUTIME_ID, thread->process_cpu_start + taken);
        set_timebase(&thread->cpu, CLOCK_THREAD_CPUTIME_ID, thread->thread_cpu_start + taken);
    } else {
        process_cpu.offset += change;
        thread->cpu.offset += change;
    }
    calls_under_way--;
}

// A child's CPU time starts again from zero, and it has only the thread that forked.
static void reset_in_child(void) {
    process_cpu.offset = process_cpu.latest = 0;
    this_thread.cpu.offset = this_thread.cpu.latest = 0;
    calls_under_way = this_thread.depth != 0;
}

__attribute__((constructor)) static void follow_forks(void) {
    pthread_atfork(NULL, NULL, reset_in_child);
}
