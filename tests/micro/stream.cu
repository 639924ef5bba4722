// Bandwidth in GB/s against occupancy, with one double for each thread. KERNEL is init (or write),
// read, scale, triad, stencil3 or stencil5.
//
//     A/KERNEL/THREADS/BLOCKS        gpu-stream A, with BLOCKS of THREADS on each SM
//     B/KERNEL/THREADS               gpu-stream B: two blocks, and a triad of two arrays
//     C/KERNEL/THREADS_PER_SM        gpu-stream C: the same triad, split into blocks as in A
//     L2/KERNEL/THREADS/BLOCKS/KIB   gpu-l2-stream: indexes wrap, and two arrays take KIB
#include "curve.cuh"

enum Work { INIT, READ, SCALE, TRIAD, STENCIL3, STENCIL5, SHORT_TRIAD };

constexpr unsigned ARRAYS_READ[] = {0, 1, 1, 3, 1, 1, 2};

// A remainder by multiplication, as the compiler does for a constant length.
struct Wrap {
    unsigned first, length, multiplier, shift;
};

static Wrap wrap_at(unsigned length) {
    unsigned shift = 0;
    while (2u << shift < length)
        shift++;
    return {0, length, unsigned((1ull << (32 + shift)) / length + 1), shift};
}

template <Work WORK, bool WRAPS>
__global__ void timed_stream(double *a, const double *__restrict__ b, const double *__restrict__ c,
                             const double *__restrict__ d, size_t count, Wrap wrap, bool never) {
    extern __shared__ double spoiler[];
    constexpr size_t EDGE = WORK == STENCIL5 ? 2 : WORK == STENCIL3;
    size_t i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= count - EDGE || (EDGE && i < EDGE))
        return;
    if (WRAPS) {
        unsigned place = i + wrap.first;
        i = place - (__umulhi(place, wrap.multiplier) >> wrap.shift) * wrap.length;
    }
    if (never)
        spoiler[threadIdx.x] = b[threadIdx.x];
    if (WORK == INIT)
        a[i] = 0.23;
    else if (WORK == SCALE)
        a[i] = 1.2 * b[i];
    else if (WORK == TRIAD)
        a[i] = b[i] * d[i] + c[i];
    else if (WORK == SHORT_TRIAD)
        a[i] = 1.2 * b[i] + c[i];
    else if (WORK == STENCIL3)
        a[i] = 0.5 * b[i - 1] - b[i] + 0.5 * b[i + 1];
    else if (WORK == STENCIL5)
        a[i] = 0.25 * b[i - 2] + 0.25 * b[i - 1] - b[i] + 0.5 * b[i + 1] + 0.5 * b[i + 2];
    bool found = WORK == READ && b[i] == 123.0;
    if (never || found)
        a[i] = spoiler[threadIdx.x];
}

using Kernel = decltype(&timed_stream<INIT, false>);

template <bool WRAPS> Kernel kernel_for(Work work) {
    const Kernel kernels[] = {
        timed_stream<INIT, WRAPS>,        timed_stream<READ, WRAPS>,
        timed_stream<SCALE, WRAPS>,       timed_stream<TRIAD, WRAPS>,
        timed_stream<STENCIL3, false>,    timed_stream<STENCIL5, false>,
        timed_stream<SHORT_TRIAD, false>,
    };
    return kernels[work];
}

// The least unused shared memory that keeps an SM to `blocks`.
static size_t spoiler_bytes(Point point, Kernel kernel, unsigned threads, unsigned blocks) {
    prefer_carve_out(kernel, 20);
    size_t bytes = 0;
    while (blocks_per_sm(kernel, threads, bytes) > blocks) {
        bytes += KIB;
        MUST(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
    }
    point.require(blocks_per_sm(kernel, threads, bytes) == blocks, "an SM cannot hold so many");
    return bytes;
}

// `wrapped` is the length of an array, or 0 for arrays that are never read twice.
static double bandwidth(Point point, Work work, unsigned threads, unsigned blocks, size_t wrapped) {
    Kernel kernel = wrapped ? kernel_for<true>(work) : kernel_for<false>(work);
    size_t shared = spoiler_bytes(point, kernel, threads, blocks), reads = ARRAYS_READ[work];
    size_t wave = (size_t)gpu().multiProcessorCount * blocks * threads, shorter = 3, done = 0;
    // Each launch has to fill L1 anew.
    if (wrapped && reads && wrapped * reads * 8 <= l1_bytes())
        shorter += 2 * wrapped / (blocks * threads);
    size_t longer = shorter + std::clamp<size_t>((3 << 20) / wave, 12, 32) * scale();
    size_t length = wrapped ? wrapped : (1 + shorter + longer) * wave + 2 * l2_bytes() / 8;
    Buffer<double> a(length), b(length), c(reads > 1 ? length : 1), d(reads > 2 ? length : 1);
    Streams streams = {
        work == READ ? nullptr : a.data,
        {reads > 0 ? b.data : nullptr, reads > 1 ? c.data : nullptr, reads > 2 ? d.data : nullptr},
        length};
    Wrap wrap = wrap_at(length);
    auto run = [&](size_t waves) {
        size_t at = wrapped || !waves ? 0 : done;
        wrap.first = done % length;
        kernel<<<std::max<size_t>(waves * wave / threads, 1), threads, shared>>>(
            a.data + at, b.data + at, c.data + at, d.data + at, std::max<size_t>(waves * wave, 4),
            wrap, false);
        done += waves * wave;
    };
    auto prepare = [&] {
        done = 0;
        settle(streams);
    };
    return (longer - shorter) * wave * 8.0 * (reads + (work != READ)) /
           extra_nanoseconds(prepare, run, shorter, longer);
}

static double measure(Point point) {
    enum { A, B, C, L2 };
    unsigned variant = point.choice({"A", "B", "C", "L2"});
    Work work =
        point.take("write")
            ? INIT
            : Work(point.choice({"init", "read", "scale", "triad", "stencil3", "stencil5"}));
    if (work == TRIAD && (variant == B || variant == C))
        work = SHORT_TRIAD;
    unsigned threads = point.number(1, variant == C ? 2048 : 1024);
    if (variant == C) {
        unsigned blocks = threads >= 128 && threads % 64 == 0 ? 2 : 1;
        return bandwidth(point, work, threads / blocks, blocks, 0);
    }
    unsigned blocks = variant == B ? 2 : point.number(1, 32);
    point.require(variant != L2 || work <= TRIAD, "the stencils do not wrap");
    size_t wrapped = variant == L2 ? point.number(16, 1 << 23) * KIB / 16 : 0;
    return bandwidth(point, work, threads, blocks, wrapped);
}

int main(int argc, char **argv) {
    return print_points(argc, argv, measure,
                        {"A/init/64/1", "A/read/64/1", "A/scale/64/1", "A/init/256/2",
                         "A/read/256/2", "A/triad/256/2", "A/init/1024/2", "A/read/1024/2",
                         "A/scale/1024/2", "A/triad/1024/2", "A/stencil5/1024/2",
                         "L2/read/128/2/8192", "L2/read/1024/2/8192", "L2/write/1024/2/8192",
                         "L2/scale/1024/2/8192", "L2/triad/1024/2/8192"});
}
