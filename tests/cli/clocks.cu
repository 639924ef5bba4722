// Checks the host's clocks and timed waits round kernels that take long to simulate. It prints a
// line for each check that fails.
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <cstring>
#include <future>
#include <omp.h>
#include <semaphore.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <thread>
#include <unistd.h>

using namespace std::chrono;

__global__ void work(float *out, int steps) {
    float x = out[threadIdx.x];
    for (int i = 0; i < steps; i++)
        x = x * 1.01f + 1;
    // A launch that changed nothing would not be executed again.
    out[threadIdx.x] += x > 0;
}

static float *data;
static int checks, failures;

static void check(bool holds, const char *what, double value) {
    checks++;
    failures += !holds;
    if (!holds)
        printf("%s: %g\n", what, value);
}

static void run(int steps) {
    work<<<1, 32>>>(data, steps);
    cudaDeviceSynchronize();
}

static double seconds_on(clockid_t id) {
    timespec now;
    clock_gettime(id, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

// The kernel's own count of seconds since it started, which no library can change.
static double real_seconds() {
    double seconds = 0;
    FILE *file = fopen("/proc/uptime", "r");
    check(fscanf(file, "%lf", &seconds) == 1, "uptime", 0);
    fclose(file);
    return seconds;
}

template <typename Clock> static double seconds_of() {
    return duration<double>(Clock::now().time_since_epoch()).count();
}

static const struct {
    const char *name;
    double (*read)();
} readers[] = {
    {"steady_clock", seconds_of<steady_clock>},
    {"system_clock", seconds_of<system_clock>},
    {"raw", [] { return seconds_on(CLOCK_MONOTONIC_RAW); }},
    {"thread CPU", [] { return seconds_on(CLOCK_THREAD_CPUTIME_ID); }},
    {"clock", [] { return (double)clock() / CLOCKS_PER_SEC; }},
    {"omp_get_wtime", omp_get_wtime},
    {"time", [] { return (double)time(nullptr); }},
    {"gettimeofday",
     [] {
         timeval now;
         gettimeofday(&now, nullptr);
         return (double)now.tv_sec + (double)now.tv_usec * 1e-6;
     }},
    {"timespec_get",
     [] {
         timespec now;
         timespec_get(&now, TIME_UTC);
         return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
     }},
};
enum { THREAD_CPU = 3, READERS = sizeof readers / sizeof *readers };

// The test makes each call take a millisecond, so this takes a simulated minute.
static void make_many_calls() {
    for (int i = 0; i < 60000; i++)
        cudaMemsetAsync(data, 0, 4);
}

// The real time between the calls is too short to matter.
static void check_readings() {
    cudaEvent_t begin, end;
    cudaEventCreate(&begin), cudaEventCreate(&end);
    double before[READERS];
    for (int i = 0; i < READERS; i++)
        before[i] = readers[i].read();
    cudaEventRecord(begin);
    std::thread(make_many_calls).join();
    make_many_calls();
    cudaEventRecord(end), cudaEventSynchronize(end);
    float milliseconds = 0;
    cudaEventElapsedTime(&milliseconds, begin, end);
    check(milliseconds > 100e3, "the events", milliseconds);
    for (int i = 0; i < READERS; i++) {
        double share = (readers[i].read() - before[i]) * 1e3 / milliseconds;
        double expected = i == THREAD_CPU ? 0.5 : 1;
        check(share > 0.95 * expected && share < 1.05 * expected, readers[i].name, share);
    }
}

static const auto WAIT = milliseconds(40);

static timespec deadline_on(clockid_t id) {
    timespec time;
    clock_gettime(id, &time);
    long long end = time.tv_nsec + nanoseconds(WAIT).count();
    return {time.tv_sec + end / 1000000000, end % 1000000000};
}

static void wait_on_timer() {
    int timer = timerfd_create(CLOCK_MONOTONIC, 0);
    itimerspec setting = {{}, deadline_on(CLOCK_MONOTONIC)};
    timerfd_settime(timer, TFD_TIMER_ABSTIME, &setting, nullptr);
    long long count = 0;
    check(read(timer, &count, sizeof count) > 0, "timerfd", 0);
}

static const struct {
    const char *name;
    void (*wait)();
} waits[] = {
    {"sleep_until", [] { std::this_thread::sleep_until(system_clock::now() + WAIT); }},
    {"future",
     [] {
         std::promise<void> p;
         p.get_future().wait_for(WAIT);
     }},
    {"timerfd", wait_on_timer},
    {"condition_variable",
     [] {
         std::mutex mutex;
         std::unique_lock<std::mutex> lock(mutex);
         std::condition_variable().wait_for(lock, WAIT);
     }},
    {"pthread_cond_timedwait",
     [] {
         pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
         pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
         timespec end = deadline_on(CLOCK_REALTIME);
         pthread_mutex_lock(&lock);
         pthread_cond_timedwait(&condition, &lock, &end);
     }},
    {"sem_timedwait",
     [] {
         sem_t semaphore;
         sem_init(&semaphore, 0, 0);
         timespec end = deadline_on(CLOCK_REALTIME);
         sem_timedwait(&semaphore, &end);
     }},
    {"clock_nanosleep",
     [] {
         timespec end = deadline_on(CLOCK_MONOTONIC);
         clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &end, nullptr);
     }},
};

// Unconverted, a deadline would be far off with the clocks ahead, and past with the clocks behind.
static void check_waits() {
    for (const auto &each : waits) {
        double real = real_seconds(), seen = seconds_on(CLOCK_MONOTONIC);
        each.wait();
        seen = seconds_on(CLOCK_MONOTONIC) - seen, real = real_seconds() - real;
        check(seen >= 0.04 && real >= 0.025 && real < 60, each.name, real);
    }
}

// Each reading is compared with the highest that either thread had before it.
static void check_order() {
    std::atomic<bool> is_done(false);
    std::atomic<int> reversals(0), short_sleeps(0);
    std::atomic<double> highest[READERS] = {};
    auto read_all = [&] {
        for (int i = 0; i < READERS; i++) {
            double least = highest[i], now = readers[i].read();
            reversals += now < least && i != THREAD_CPU;
            highest[i] = now;
        }
    };
    std::thread watcher([&] {
        while (!is_done) {
            read_all();
            auto start = steady_clock::now();
            std::this_thread::sleep_for(milliseconds(2));
            short_sleeps += steady_clock::now() - start < milliseconds(2);
        }
    });
    for (int i = 0; i < 100; i++)
        run(10000), read_all();
    is_done = true;
    watcher.join();
    check(!reversals, "readings that went backwards", reversals);
    check(!short_sleeps, "sleeps that seemed short", short_sleeps);
}

// With the clocks behind, the simulation must have left no mark on them.
static void fall_behind() {
    double real = real_seconds(), seen = seconds_on(CLOCK_MONOTONIC), used = (double)clock();
    int runs = 0;
    // A launch that repeats exactly is only counted, and would leave the time to this loop.
    for (; real_seconds() - real < 0.3; runs++)
        run(1000000 + runs);
    used = ((double)clock() - used) / CLOCKS_PER_SEC, seen = seconds_on(CLOCK_MONOTONIC) - seen;
    real = real_seconds() - real;
    check(seen < real / 2, "the wall clock's share of the simulation", seen / real);
    check(used < 0.02, "the CPU time of the simulation", used);
}

int main(int, char **words) {
    cudaMalloc(&data, 128), cudaMemset(data, 0, 128);
    run(1);
    if (!strcmp(words[1], "ahead")) {
        check_readings();
        check_waits();
    } else {
        fall_behind();
        check_waits();
        check_order();
    }
    printf("%d checks, %d failed\n", checks, failures);
    return failures != 0;
}
