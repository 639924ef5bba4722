// What the self-checking programs share. Each prints what differed, and ends with finish().
// Build them with: nvcc -cudart shared --extended-lambda
#pragma once

#include "portable.cuh"

#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <type_traits>

typedef unsigned long long u64;
typedef long long i64;

static unsigned checks, failures;

#define CUDA(call) require_success(call, #call, __LINE__)
static inline void require_success(cudaError_t error, const char *what, int line) {
    if (error == cudaSuccess)
        return;
    printf("line %d: %s: %s\n", line, what, cudaGetErrorName(error));
    exit(1);
}

static inline int finish() {
    CUDA(cudaDeviceSynchronize());
    printf("%u checks, %u failed\n", checks, failures);
    return failures || !checks;
}

template <class T> u64 bits_of(T value) {
    u64 bits = 0;
    memcpy(&bits, &value, sizeof value);
    return bits;
}

// Bit for bit, except that any NaN equals any other.
template <class T> bool identical(T a, T b) {
    return bits_of(a) == bits_of(b) || (a != a && b != b);
}

static inline u64 scramble(u64 x) {
    x = (x + 1) * 0x9e3779b97f4a7c15;
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    return x ^ x >> 31;
}

// Device memory that converts to its pointer. Indexing reads the copy that fetch() made.
template <class T> struct Buffer {
    T *device, *host;
    int count;

    explicit Buffer(int count) : Buffer(count, [](int) { return T(); }) {
    }
    template <class F> Buffer(int count, F value) : host(new T[count]), count(count) {
        for (int i = 0; i < count; i++)
            host[i] = value(i);
        CUDA(cudaMalloc(&device, count * sizeof(T)));
        CUDA(cudaMemcpy(device, host, count * sizeof(T), cudaMemcpyHostToDevice));
    }
    Buffer(const Buffer &) = delete;
    ~Buffer() {
        CUDA(cudaFree(device));
        delete[] host;
    }
    operator T *() const {
        return device;
    }
    T operator[](int i) const {
        return host[i];
    }
    const Buffer &fetch() {
        CUDA(cudaGetLastError());
        CUDA(cudaMemcpy(host, device, count * sizeof(T), cudaMemcpyDeviceToHost));
        return *this;
    }
};

// Shows only the first element that differs.
template <class T, class F> void expect(const char *what, Buffer<T> &actual, F expected) {
    checks++;
    actual.fetch();
    for (int i = 0; i < actual.count; i++) {
        T wanted = expected(i);
        if (!identical(actual[i], wanted)) {
            printf("%s: element %d is %#llx, not %#llx\n", what, i, bits_of(actual[i]),
                   bits_of(wanted));
            failures++;
            return;
        }
    }
}

#define EXPECT(condition) expect_true(condition, #condition, __LINE__)
static inline void expect_true(bool holds, const char *what, int line) {
    checks++;
    failures += !holds;
    if (!holds)
        printf("line %d: not true: %s\n", line, what);
}

// Expressions are tried on every pair of EDGES awkward values, and on as many random ones.
enum { EDGES = 16, CASES = 2 * EDGES * EDGES };

template <class T> T edge(int i) {
    typedef std::numeric_limits<T> Limits;
    const T low = Limits::lowest(), high = Limits::max();
    if constexpr (std::is_integral_v<T>) {
        const T values[EDGES] = {0,  1,     2,     7,   31,   32,         33,          63,
                                 64, T(-1), T(-7), low, high, T(low + 1), T(high / 2), T(0x8080)};
        return values[i];
    } else {
        const T tiny = Limits::denorm_min(), normal = Limits::min();
        const T infinity = Limits::infinity(), nan = Limits::quiet_NaN();
        const T values[EDGES] = {
            0,           -T(0),  1,   -1,   0.5,      -2.5,      3,   tiny,
            -normal / 3, normal, low, high, infinity, -infinity, nan, 1 + Limits::epsilon()};
        return values[i];
    }
}

template <class T> T operand(int i, int position) {
    u64 random = scramble(3 * i + position);
    if (i < EDGES * EDGES)
        return edge<T>(position == 0 ? i / EDGES : position == 1 ? i % EDGES : random % EDGES);
    if constexpr (std::is_integral_v<T>) {
        return T((i64)random >> (i % 2 ? scramble(random) % 64 : 0));
    } else {
        // Mostly of like sizes, so that sums round.
        int range = i % 4 ? 8 : i % 8 ? 70 : std::numeric_limits<T>::max_exponent;
        return std::ldexp(T((i64)random), int(scramble(random) % (2 * range)) - range - 63);
    }
}

template <class T, class R, class F>
__global__ void apply(const T *a, const T *b, const T *c, R *result, F function) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    result[i] = function(a[i], b[i], c[i]);
}

template <class T, class R, class Device, class Host, class Equal>
void compare(const char *what, Device device, Host host, Equal equal) {
    static auto &a = *new Buffer<T>(CASES, [](int i) { return operand<T>(i, 0); });
    static auto &b = *new Buffer<T>(CASES, [](int i) { return operand<T>(i, 1); });
    static auto &c = *new Buffer<T>(CASES, [](int i) { return operand<T>(i, 2); });
    Buffer<R> result(CASES);
    apply<<<CASES / 128, 128>>>(a.device, b.device, c.device, result.device, device);
    result.fetch();
    checks++;
    for (int i = 0; i < CASES; i++) {
        R wanted = host(a[i], b[i], c[i]);
        if (!equal(result[i], wanted)) {
            printf("%s is %#llx, not %#llx, for %zu-byte a=%#llx b=%#llx c=%#llx\n", what,
                   bits_of(result[i]), bits_of(wanted), sizeof(T), bits_of(a[i]), bits_of(b[i]),
                   bits_of(c[i]));
            failures++;
            return;
        }
    }
}

// Expressions in a, b and c of type T that give an R. Each is a kernel of its own, so that a
// failure points at a few instructions.
#define COMPARE(T, R, device, host, equal)                                                         \
    compare<T, R>(                                                                                 \
        #device, [] __device__(T a, T b, T c) -> R { return device; },                             \
        [](T a, T b, T c) -> R { return host; }, equal)
#define MATCHES(T, R, device, host) COMPARE(T, R, device, host, identical<R>)
#define SAME(T, R, expression) MATCHES(T, R, expression, expression)
