// The routines that work element by element, such as axpy, ger and geam. The host defines KIND.
#include "sim/blas/kernels/elements.cuh"

typedef Bits<X_TYPE> Stored;
typedef Format<X_TYPE> Convert;

struct Position {
    long long batch, row, column;

    Position(const ElementMap &map, unsigned long long index)
        : batch(IS_VECTOR ? 0 : index / map.rows / map.columns),
          row(IS_VECTOR ? index : index % map.rows),
          column(IS_VECTOR ? 0 : index / map.rows % map.columns) {
    }

    Stored &of(const Matrix &matrix) const {
        return ((Stored *)matrix.address)[batch * matrix.batch_step + row * matrix.row_step +
                                          column * matrix.column_step];
    }
};

// All of a thread's loads come before its stores, so that they are in flight together.
KERNEL(VECTOR_THREADS)(ARGUMENT ElementMap map) {
    long long count = map.rows * map.columns * map.batches;
    long long first = (long long)blockIdx.x * VECTOR_THREADS * ELEMENTS_FOR_THREAD + threadIdx.x;
    Real alpha = scalar(map.alpha), beta = scalar(map.beta);
    bool reads_x = KIND != MAP_ADD || alpha != 0;
    bool reads_y = KIND == MAP_ADD ? beta != 0 : KIND == MAP_SWAP || KIND == MAP_ROTATE;
    bool reads_weight = KIND == MAP_ADD && reads_x && map.weight.address;
    Stored xs[ELEMENTS_FOR_THREAD], ys[ELEMENTS_FOR_THREAD], weights[ELEMENTS_FOR_THREAD];
#pragma unroll
    for (int i = 0; i < ELEMENTS_FOR_THREAD && first + i * VECTOR_THREADS < count; i++) {
        Position at(map, first + i * VECTOR_THREADS);
        xs[i] = reads_x ? at.of(map.x) : 0;
        ys[i] = reads_y ? at.of(map.y) : 0;
        weights[i] = reads_weight ? at.of(map.weight) : Convert::narrow(1);
    }
#pragma unroll
    for (int i = 0; i < ELEMENTS_FOR_THREAD && first + i * VECTOR_THREADS < count; i++) {
        Position at(map, first + i * VECTOR_THREADS);
        Real x = Convert::widen(xs[i]), y = Convert::widen(ys[i]);
        if (KIND == MAP_COPY) {
            at.of(map.out) = xs[i];
        } else if (KIND == MAP_SWAP) {
            at.of(map.x) = ys[i];
            at.of(map.y) = xs[i];
        } else if (KIND == MAP_SCALE) {
            at.of(map.out) = Convert::narrow(alpha * x);
        } else if (KIND == MAP_ADD) {
            at.of(map.out) = Convert::narrow(alpha * (x * Convert::widen(weights[i])) + beta * y);
        } else {
            at.of(map.x) = Convert::narrow(alpha * x + beta * y);
            at.of(map.y) = Convert::narrow(alpha * y - beta * x);
        }
    }
}
