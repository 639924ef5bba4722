// Divergence, jump tables and calls. The host runs the same functions.
#include "check.cuh"

#define BOTH __host__ __device__

BOTH unsigned collatz(unsigned n) {
    unsigned steps = 0;
    for (n++; n != 1; steps++)
        n = n % 2 ? 3 * n + 1 : n / 2;
    return steps;
}

BOTH unsigned nested_exits(unsigned n) {
    unsigned sum = n;
    for (unsigned i = 0; i < n % 13; i++) {
        if ((sum ^ i) % 5 == 0)
            continue;
        for (unsigned j = 0;; j++) {
            sum = sum * 33 + j;
            if (sum % 7 == 0 || j > i)
                break;
            if (sum % 61 == 0)
                return ~sum;
            if (sum % 53 == 0)
                goto done;
        }
    }
    sum += 1000;
done:
    return sum;
}

BOTH unsigned interpret(unsigned n) {
    unsigned x = n;
#pragma unroll 1
    for (unsigned step = 0; step < 6; step++) {
        switch ((n + step * x) % 13) {
        case 0:
            x += 17;
            break;
        case 1:
            x *= 29;
            break;
        case 2:
            x ^= x >> 3;
            [[fallthrough]];
        case 3:
            x -= n;
            break;
        case 4:
            x = x / (n + 1) + 5;
            break;
        case 5:
            x = collatz(x % 20);
            break;
        case 6:
            x <<= 2;
            continue;
        case 7:
            x = ~x;
            break;
        case 8:
            x %= step + 11;
            break;
        case 9:
            return x + 9;
        case 10:
            x |= 0x550;
            break;
        case 11:
            x = x * x + 1;
            break;
        default:
            x = n;
        }
        x++;
    }
    return x;
}

// For most architectures nvcc makes a switch into comparisons, so this asks for a table outright.
BOTH unsigned jump_table(unsigned n) {
    unsigned index = (n + n / 32) % 4;
#ifdef __CUDA_ARCH__
    asm("{\n"
        "cases: .branchtargets plus, times, invert, done;\n"
        "brx.idx %1, cases;\n"
        "plus: add.u32 %0, %0, 100;\n"
        "times: mul.lo.u32 %0, %0, 7;\n"
        "bra done;\n"
        "invert: not.b32 %0, %0;\n"
        "done:\n"
        "}"
        : "+r"(n)
        : "r"(index));
    return n;
#else
    const unsigned results[] = {(n + 100) * 7, n * 7, ~n, n};
    return results[index];
#endif
}

BOTH __noinline__ unsigned fibonacci(unsigned n) {
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

BOTH __noinline__ unsigned down(unsigned n, const unsigned *parent);

// Each frame is read through a pointer by the next.
BOTH __noinline__ unsigned up(unsigned n, const unsigned *parent) {
    unsigned frame[3] = {parent[n % 3] + 1, n, parent[0] * 3};
    return n ? down(n - 1, frame) * 5 + frame[n % 3] : frame[0];
}

BOTH __noinline__ unsigned down(unsigned n, const unsigned *parent) {
    return n % 2 ? up(n - 1, parent) ^ n : up(n, parent) + 7;
}

BOTH unsigned recursion(unsigned n) {
    unsigned frame[3] = {n, 2, 3};
    return fibonacci(n % 9) + up(n % 6, frame);
}

typedef unsigned (*Function)(unsigned);
__device__ Function device_functions[] = {collatz, nested_exits, interpret};

BOTH unsigned through_pointers(unsigned n) {
#ifdef ON_DEVICE
    const Function *functions = device_functions;
#else
    const Function functions[] = {collatz, nested_exits, interpret};
#endif
    return functions[n % 3](n) + functions[n / 32 % 3](n + 1);
}

struct Shape {
    unsigned size;
    BOTH explicit Shape(unsigned size) : size(size) {
    }
    BOTH virtual unsigned area() const {
        return size;
    }
};

struct Square : Shape {
    using Shape::Shape;
    BOTH unsigned area() const override {
        return size * size;
    }
};

struct Triangle : Shape {
    using Shape::Shape;
    BOTH unsigned area() const override {
        return size * (size + 1) / 2;
    }
};

BOTH unsigned virtual_calls(unsigned n) {
    Shape line(n);
    Square square(n + 1);
    Triangle triangle(n + 2);
    const Shape *volatile shapes[] = {&line, &square, &triangle};
    return shapes[n % 3]->area();
}

enum { COUNT = 150 }; // leaves a warp partly full

template <Function function> __global__ void run(unsigned *out) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < COUNT)
        out[i] = function(i);
}

template <Function function> void check_function(const char *what) {
    Buffer<unsigned> out(COUNT);
    run<function><<<2, 80>>>(out);
    expect(what, out, function);
}

__global__ void indices(unsigned *out) {
    unsigned block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    unsigned thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    unsigned lane;
#ifdef __HIP__
    lane = __lane_id();
#else
    asm("mov.u32 %0, %%laneid;" : "=r"(lane));
#endif
    out[block * blockDim.x * blockDim.y * blockDim.z + thread] = 1000 * gridDim.z + lane;
}

int main() {
    check_function<collatz>("collatz");
    check_function<nested_exits>("nested exits");
    check_function<interpret>("switch");
    check_function<jump_table>("jump table");
    check_function<recursion>("recursion");
    check_function<through_pointers>("function pointers");
    check_function<virtual_calls>("virtual calls");

    Buffer<unsigned> out(24 * 45);
    indices<<<dim3(2, 3, 4), dim3(5, 3, 3)>>>(out);
    expect("indices", out, [](int i) { return 4000 + i % 45 % LANES; });
    return finish();
}
