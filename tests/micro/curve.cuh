// What the programs that reproduce published curves have in common. Each argument is a point, with
// '/' between its fields, and is printed as `point: figure`. docs/validation.md gives the method.
//
// Only kernels named timed_* need to be timed by a simulator. On a real GPU, MICRO_REPEATS=N takes
// the median of N measurements, and MICRO_SCALE=N makes each N times as long.
#pragma once

#include "../programs/portable.cuh"

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <initializer_list>

#ifdef __HIP__
#define cudaDeviceProp hipDeviceProp_t
#define cudaGetDeviceProperties hipGetDeviceProperties
#define cudaOccupancyMaxActiveBlocksPerMultiprocessor hipOccupancyMaxActiveBlocksPerMultiprocessor
#endif

constexpr size_t KIB = 1024, LINE = 128, SECTOR = 32;

[[noreturn]] inline void give_up(const char *what, const char *why) {
    fprintf(stderr, "%s: %s\n", what, why);
    exit(2);
}

#define MUST(call) must(call, #call)
inline void must(cudaError_t status, const char *call) {
    if (status != cudaSuccess)
        give_up(call, cudaGetErrorName(status));
}

inline unsigned setting(const char *name) {
    const char *text = getenv(name);
    return text ? std::max(atoi(text), 1) : 1;
}

inline unsigned scale() {
    return setting("MICRO_SCALE");
}

inline const cudaDeviceProp &gpu() {
    static cudaDeviceProp properties;
    if (!properties.multiProcessorCount)
        MUST(cudaGetDeviceProperties(&properties, 0));
    return properties;
}

inline size_t l2_bytes() {
    return gpu().l2CacheSize;
}

// No query gives it. Shared memory can take all but about this much of it.
inline size_t l1_bytes() {
#ifdef __HIP__
    return 32 * KIB;
#else
    return gpu().sharedMemPerMultiprocessor + 32 * KIB;
#endif
}

// Past this, none of a buffer that is read in a cycle is still in L2 when its turn comes again.
inline bool beyond_l2(size_t bytes) {
    return bytes > l2_bytes() * 3 / 2;
}

inline size_t divide_up(size_t a, size_t b) {
    return (a + b - 1) / b;
}

template <typename Kernel> void prefer_carve_out(Kernel kernel, int percent) {
#ifndef __HIP__
    MUST(cudaFuncSetAttribute(kernel, cudaFuncAttributePreferredSharedMemoryCarveout, percent));
#endif
}

template <typename Kernel> unsigned blocks_per_sm(Kernel kernel, int threads, size_t shared = 0) {
    int blocks = 0;
    MUST(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, threads, shared));
    return blocks;
}

// Its contents are arbitrary.
template <typename T> struct Buffer {
    T *data;
    explicit Buffer(size_t count) {
        MUST(cudaMalloc(&data, count * sizeof(T)));
    }
    Buffer(const Buffer &) = delete;
    ~Buffer() {
        MUST(cudaFree(data));
    }
    T first() const {
        T value;
        MUST(cudaMemcpy(&value, data, sizeof value, cudaMemcpyDeviceToHost));
        return value;
    }
};

class Point {
    const char *whole, *next;

  public:
    explicit Point(const char *text) : whole(text), next(text) {
    }
    void require(bool condition, const char *why) const {
        if (!condition)
            give_up(whole, why);
    }
    // Passes over the next field if it is `word`.
    bool take(const char *word) {
        size_t length = strcspn(next, "/");
        if (length != strlen(word) || strncmp(next, word, length) != 0)
            return false;
        next += length + (next[length] == '/');
        return true;
    }
    unsigned choice(std::initializer_list<const char *> words) {
        for (const char *const &word : words) {
            if (take(word))
                return &word - words.begin();
        }
        give_up(whole, "a word is unknown; the top of the source lists the points");
    }
    // Letters before it are passed over, so that a column's title such as b256 will do.
    double number(double least, double most) {
        next += strspn(next, "abcdefghijklmnopqrstuvwxyz");
        char *end;
        double value = strtod(next, &end);
        require(end != next && (!*end || *end == '/'), "a number is missing");
        require(value >= least && value <= most, "a number is out of range");
        next = end + (*end == '/');
        return value;
    }
};

inline int print_points(int argc, char **argv, double (*measure)(Point),
                        std::initializer_list<const char *> usual) {
    const char *const *points = argc > 1 ? argv + 1 : usual.begin();
    for (size_t i = 0; i < (argc > 1 ? argc - 1 : usual.size()); i++) {
        double figure = measure(Point(points[i]));
        MUST(cudaGetLastError());
        printf("%s: %.6g\n", points[i], figure);
    }
    return 0;
}

template <typename Measure> double median_of(Measure measure) {
    double figures[255];
    unsigned count = std::min(setting("MICRO_REPEATS"), 255u);
    for (unsigned i = 0; i < count; i++) {
        unsigned place = i;
        for (double figure = figures[i] = measure(); place && figures[place - 1] > figure; place--)
            std::swap(figures[place], figures[place - 1]);
    }
    return figures[count / 2];
}

__global__ void timed_pause(long long cycles) {
    for (long long start = clock64(); clock64() - start < cycles;)
        ;
}

// Marks places in the default stream.
class Stopwatch {
    cudaEvent_t events[4];
    unsigned count = 0;

  public:
    // With `queued` the GPU waits while the host queues the work, so the host's pace is left out.
    explicit Stopwatch(bool queued = true) {
        for (cudaEvent_t &event : events)
            MUST(cudaEventCreate(&event));
        if (queued)
            timed_pause<<<1, 1>>>(200000);
    }
    ~Stopwatch() {
        for (cudaEvent_t event : events)
            MUST(cudaEventDestroy(event));
    }
    void mark() {
        MUST(cudaEventRecord(events[count++]));
    }
    // From that mark to the next.
    double nanoseconds(unsigned mark) const {
        float milliseconds;
        MUST(cudaEventSynchronize(events[count - 1]));
        MUST(cudaEventElapsedTime(&milliseconds, events[mark], events[mark + 1]));
        return milliseconds * 1e6;
    }
};

// How much longer `run(longer)` takes than `run(shorter)`, in which launch, ramp and tail cancel.
// `run(0)` must do next to nothing; it loads the kernel, after which `prepare` sets up the caches.
// `run(1)` then brings the code back to every SM, or else only the shorter launch would miss it.
template <typename Prepare, typename Run>
double extra_nanoseconds(Prepare prepare, Run run, size_t shorter, size_t longer) {
    return median_of([&] {
        run(0);
        prepare();
        Stopwatch watch;
        run(1);
        watch.mark();
        run(shorter);
        watch.mark();
        run(longer);
        watch.mark();
        return watch.nanoseconds(1) - watch.nanoseconds(0);
    });
}

__global__ void read_spaced(const char *start, size_t bytes, size_t spacing) {
    size_t offset = (blockIdx.x * (size_t)blockDim.x + threadIdx.x) * spacing;
    if (offset < bytes)
        (void)*(const volatile int *)(start + offset);
}

inline void touch(const void *start, size_t bytes, size_t spacing) {
    read_spaced<<<divide_up(bytes, 256 * spacing), 256>>>((const char *)start, bytes, spacing);
}

// Fills L2 with clean lines that nothing will use.
inline void evict_l2() {
    static char *other;
    if (!other)
        MUST(cudaMalloc(&other, 2 * l2_bytes()));
    touch(other, 2 * l2_bytes(), LINE);
}

// Arrays of `length` doubles, any of which may be absent.
struct Streams {
    double *written;
    const double *read[3];
    size_t length;
};

constexpr unsigned SETTLE_THREADS = 256, SETTLE_STEPS = 8;

__global__ void timed_settle(Streams streams, unsigned first_pair, unsigned pairs, double never) {
    unsigned length = streams.length / 2;
    unsigned done = blockIdx.x * SETTLE_THREADS * SETTLE_STEPS + threadIdx.x;
    unsigned at = (first_pair + done) % length;
    double2 sum = {0, 0};
    for (unsigned step = 0; step < SETTLE_STEPS && done < pairs; step++) {
#pragma unroll
        for (const double *array : streams.read) {
            if (array) {
                double2 pair = ((const double2 *)array)[at];
                sum.x += pair.x, sum.y += pair.y;
            }
        }
        if (streams.written)
            ((double2 *)streams.written)[at] = sum;
        done += SETTLE_THREADS, at += SETTLE_THREADS;
        at -= at >= length ? length : 0;
    }
    if (sum.x * sum.y == never)
        printf(" ");
}

// Goes through `elements` of each array, in as many laps as that takes, and stops at their end.
inline void stream_through(const Streams &streams, size_t elements) {
    size_t pairs = elements / 2, length = streams.length / 2;
    timed_settle<<<divide_up(pairs, SETTLE_THREADS * SETTLE_STEPS), SETTLE_THREADS>>>(
        streams, length - pairs % length, pairs, -1.2345e300);
}

// Leaves L2 as it would be had the streams been running for long, and were now about to start
// again at element 0: with the same share of dirty lines. It uses few instructions for its bytes.
inline void settle(const Streams &streams) {
    size_t arrays = !!streams.written + !!streams.read[0] + !!streams.read[1] + !!streams.read[2];
    size_t bytes = arrays * streams.length * sizeof(double);
    if (beyond_l2(bytes) && !streams.written)
        return evict_l2();
    size_t traffic = beyond_l2(bytes) ? l2_bytes() * 5 / 4
                                      : std::min(6 * bytes, std::max(2 * bytes, l2_bytes()));
    stream_through(streams, traffic / arrays / sizeof(double));
}
