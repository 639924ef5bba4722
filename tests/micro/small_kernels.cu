// GB/s of a scaling kernel that is run again and again, against its size: gpu-small-kernels.
//
//     plain/ELEMENTS/THREADS   launches into one stream
//     graph/ELEMENTS/THREADS   the same, captured as one graph
//     gsync/ELEMENTS/THREADS   one cooperative kernel, with a grid barrier for each repetition
#include "curve.cuh"

#ifndef __HIP__
#include <cooperative_groups.h>
#endif

enum Mode { PLAIN, GRAPH, GRID_SYNC };

__global__ void timed_scale(double *to, const double *from, int count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        to[i] = 0.25 * from[i];
}

// Repetitions of `count` elements. They swap the arrays, or else move on through them.
struct Batch {
    double *to, *from;
    int count, repetitions;
    bool moves_on;

    __host__ __device__ void advance() {
        double *written = to;
        to = moves_on ? to + count : from;
        from = moves_on ? from + count : written;
    }
};

#ifndef __HIP__
__global__ void timed_persistent(Batch batch) {
    for (int repetition = 0; repetition < batch.repetitions; repetition++, batch.advance()) {
        for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < batch.count;
             i += gridDim.x * blockDim.x)
            batch.to[i] = 0.25 * batch.from[i];
        cooperative_groups::this_grid().sync();
    }
}
#endif

static size_t resident_blocks(Mode mode, unsigned threads) {
#ifndef __HIP__
    if (mode == GRID_SYNC)
        return gpu().multiProcessorCount * blocks_per_sm(timed_persistent, threads);
#endif
    return gpu().multiProcessorCount * blocks_per_sm(timed_scale, threads);
}

// A batch that is ready to be started.
class Work {
    Mode mode;
    unsigned threads, blocks;
    Batch batch;
    cudaGraphExec_t instance;

    void launch_each(cudaStream_t stream) const {
        Batch rest = batch;
        for (int i = 0; i < batch.repetitions; i++, rest.advance())
            timed_scale<<<blocks, threads, 0, stream>>>(rest.to, rest.from, rest.count);
    }

  public:
    Work(Mode mode, unsigned threads, Batch batch)
        : mode(mode), threads(threads), blocks(batch.count / threads + 1), batch(batch) {
        if (mode == GRID_SYNC)
            blocks = std::min<size_t>(blocks, resident_blocks(mode, threads));
        if (mode != GRAPH)
            return;
        cudaStream_t stream;
        cudaGraph_t graph;
        MUST(cudaStreamCreate(&stream));
        MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        launch_each(stream);
        MUST(cudaStreamEndCapture(stream, &graph));
        MUST(cudaGraphInstantiate(&instance, graph, 0));
        MUST(cudaGraphDestroy(graph));
        MUST(cudaStreamDestroy(stream));
    }
    void start() {
        if (mode == PLAIN)
            launch_each(nullptr);
        if (mode == GRAPH)
            MUST(cudaGraphLaunch(instance, nullptr));
#ifndef __HIP__
        void *arguments[] = {&batch};
        if (mode == GRID_SYNC)
            MUST(cudaLaunchCooperativeKernel((void *)timed_persistent, blocks, threads, arguments));
#endif
    }
};

static double whole_nanoseconds(Mode mode, unsigned threads, double *a, double *b, int count) {
    size_t warps = (count / threads + 1) * divide_up(threads, LANES);
    int extra = std::clamp<size_t>(16384 / warps, 1, 16) * 2 * scale();
    Work shorter(mode, threads, {a, b, count, 2, false});
    Work longer(mode, threads, {a, b, count, 2 + extra, false});
    return median_of([&] {
        shorter.start();
        // The host's pace is part of what plain launches measure.
        Stopwatch watch(mode != PLAIN);
        watch.mark();
        shorter.start();
        watch.mark();
        longer.start();
        watch.mark();
        return (watch.nanoseconds(1) - watch.nanoseconds(0)) / extra;
    });
}

// Hit rates change within such a launch, so it is run whole, but only a few times. One repetition
// with a grid barrier varies by half with what the polling happens to hold up, so that takes four.
static double cached_nanoseconds(Mode mode, unsigned threads, double *a, double *b, int count) {
    int extra = mode == GRID_SYNC ? 4 : 1;
    Work none(mode, threads, {a, b, 0, 1, false});
    Work once(mode, threads, {a, b, count, 1, false});
    Work longer(mode, threads, {b, a, count, 1 + extra, false});
    return median_of([&] {
        none.start();
        stream_through({a, {b}, (size_t)count}, count);
        stream_through({b, {a}, (size_t)count}, count);
        Stopwatch watch;
        for (Work *work : {&once, &longer}) {
            watch.mark();
            work->start();
        }
        watch.mark();
        return (watch.nanoseconds(1) - watch.nanoseconds(0)) / extra;
    });
}

// A launch of many waves costs what one of a few does, and the rest at the rate that a longer one
// shows. These work on successive stretches of the full arrays, if there is room.
static double extended_nanoseconds(Mode mode, unsigned threads, double *a, double *b, int count) {
    int wave = resident_blocks(mode, threads) * threads, small = 2 * wave;
    // The first blocks' polling at a grid barrier overlaps the work of the others.
    if (mode == GRID_SYNC)
        small = std::min(count / 5, 8 * wave);
    int large =
        std::min<size_t>(count, small + (mode == GRID_SYNC ? small : 4ull * wave) * scale());
    bool room = 3ll * small + large <= count;
    int second = room ? small : 0, third = 3 * second;
    Work none(mode, threads, {a, b, 0, 1, false});
    Work once(mode, threads, {a, b, small, 1, room});
    Work twice(mode, threads, {a + second, b + second, small, 2, room});
    Work longer(mode, threads, {a + third, b + third, large, 1, room});
    return median_of([&] {
        none.start();
        settle({a, {b}, (size_t)count});
        Stopwatch watch;
        for (Work *work : {&once, &twice, &longer}) {
            watch.mark();
            work->start();
        }
        watch.mark();
        double first = watch.nanoseconds(0);
        double each_element = (watch.nanoseconds(2) - first) / (large - small);
        return watch.nanoseconds(1) - first + each_element * (count - small);
    });
}

static double measure(Point point) {
    Mode mode = Mode(point.choice({"plain", "graph", "gsync"}));
#ifdef __HIP__
    point.require(mode != GRID_SYNC, "this is for CUDA only");
#endif
    int count = point.number(1, 1 << 30);
    unsigned threads = point.number(1, 1024);
    Buffer<double> a(count), b(count);
    bool whole = (size_t)count <= 4 * resident_blocks(mode, threads) * threads * scale();
    bool cached = !beyond_l2(16ull * count) && beyond_l2(64ull * count) && threads >= LANES;
    auto nanoseconds = whole    ? whole_nanoseconds
                       : cached ? cached_nanoseconds
                                : extended_nanoseconds;
    return 16.0 * count / nanoseconds(mode, threads, a.data, b.data, count);
}

int main(int argc, char **argv) {
    return print_points(argc, argv, measure,
                        {"plain/4096/256", "plain/300000/32", "plain/1500000/256",
                         "plain/18000000/256", "graph/4096/256", "graph/130000/128",
                         "graph/130000/1024", "graph/18000000/64",
#ifndef __HIP__
                         "gsync/4096/256", "gsync/130000/256", "gsync/18000000/512"
#endif
                        });
}
