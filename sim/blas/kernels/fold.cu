// The routines that make one number of a vector, such as dot and nrm2. The host defines KIND.
#include "sim/blas/kernels/elements.cuh"

constexpr bool FINDS_POSITION = KIND == FOLD_LARGEST || KIND == FOLD_SMALLEST;

// A norm sums the squares of very small and very large values apart, scaled so that they neither
// vanish nor overflow (Blue, 1978).
constexpr Real LARGE = sizeof(Real) == 8 ? 0x1p480 : 0x1p44,
               SHRINK = sizeof(Real) == 8 ? 0x1p-600 : 0x1p-90;

struct alignas(FOLD_PARTIAL_BYTES) Partial {
    Real value, small, large;
    long long position; // from 1, or 0 if there has been no element

    static Partial of(Real x, Real y, long long index) {
        Real size = fabs(x);
        // A NaN has no order, so it counts as worse than any number.
        if (FINDS_POSITION && size != size)
            size = KIND == FOLD_LARGEST ? -1 : __int_as_float(0x7f800000);
        if (KIND != FOLD_NORM)
            return {KIND == FOLD_DOT ? x * y : size, 0, 0, index + 1};
        bool is_small = size < 1 / LARGE;
        bool is_large = size > LARGE;
        size *= is_small ? 1 / SHRINK : is_large ? SHRINK : 1;
        size *= size;
        return {is_small || is_large ? 0 : size, is_small ? size : 0, is_large ? size : 0, 0};
    }

    // Of equal elements, the first counts.
    void add(const Partial &other) {
        if (!FINDS_POSITION) {
            value += other.value;
            small += KIND == FOLD_NORM ? other.small : 0;
            large += KIND == FOLD_NORM ? other.large : 0;
            return;
        }
        bool is_better = KIND == FOLD_LARGEST ? other.value > value : other.value < value;
        if (other.position &&
            (!position || is_better || (other.value == value && other.position < position)))
            *this = other;
    }

    Real norm() const {
        if (large > 0)
            return sqrt(large + value * SHRINK * SHRINK) / SHRINK;
        return hypot(sqrt(value), sqrt(small) * SHRINK);
    }
};

Partial sum_of_block(Partial own) {
    __shared__ Partial partials[VECTOR_THREADS];
    for (int half = VECTOR_THREADS / 2; half; half /= 2) {
        if (threadIdx.x >= half && threadIdx.x < 2 * half)
            partials[threadIdx.x] = own;
        __syncthreads();
        if (threadIdx.x < half)
            own.add(partials[threadIdx.x + half]);
    }
    return own;
}

inline Real read(const Matrix &vector, long long index) {
    return Format<X_TYPE>::widen(((Bits<X_TYPE> *)vector.address)[index * vector.row_step]);
}

KERNEL(VECTOR_THREADS)(ARGUMENT Fold fold) {
    Partial own = {};
    Partial *partials = (Partial *)fold.partials;
    for (int i = threadIdx.x; i < fold.partial_count; i += VECTOR_THREADS)
        own.add(partials[i]);
    long long count = fold.partial_count ? 0 : fold.count;
#pragma unroll 4
    for (long long i = blockIdx.x * VECTOR_THREADS + threadIdx.x; i < count;
         i += gridDim.x * VECTOR_THREADS)
        own.add(Partial::of(read(fold.x, i), KIND == FOLD_DOT ? read(fold.y, i) : 0, i));
    own = sum_of_block(own);
    if (threadIdx.x)
        return;
    if (gridDim.x > 1)
        partials[blockIdx.x] = own;
    else if (!FINDS_POSITION)
        write_any(fold.result.address, fold.result.type,
                  KIND == FOLD_NORM ? own.norm() : own.value);
    else if (fold.index_bytes == 8)
        *(long long *)fold.result.address = own.position;
    else
        *(int *)fold.result.address = own.position;
}
