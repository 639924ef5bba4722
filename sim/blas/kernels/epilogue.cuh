// What every matrix product shares: which block does what, and what becomes of its sums. The host
// defines SUM as their type, D_TYPE, and the tile.
#pragma once

#include "sim/blas/kernels/elements.cuh"

typedef SUM Sum;
typedef Pack<Sum, EPILOGUE_ROWS> Sums;
typedef Pack<Real, EPILOGUE_ROWS> Values;

#define EACH_VALUE(i) _Pragma("unroll") for (int i = 0; i < EPILOGUE_ROWS; i++)

inline int divide_up(int size, int unit) {
    return (unsigned(size) + unit - 1) / unit;
}

// One tile of one matrix, and a stretch of k.
struct Work {
    int batch, split, row, column, first_k, end_k;
};

template <int ROWS, int COLUMNS> unsigned count_work(const Gemm &gemm) {
    return divide_up(gemm.m, ROWS) * divide_up(gemm.n, COLUMNS) * gemm.splits * gemm.batches;
}

// Tiles go along a band of rows, so those that run together find their operands in the L2.
template <int ROWS, int COLUMNS> Work work_at(const Gemm &gemm, unsigned index) {
    constexpr unsigned BAND = 2048 / ROWS;
    unsigned down = divide_up(gemm.m, ROWS), across = divide_up(gemm.n, COLUMNS);
    unsigned tile = index % (down * across), layer = index / (down * across);
    unsigned top = tile / (BAND * across) * BAND, height = min(BAND, down - top);
    tile -= top * across;
    int split = layer % gemm.splits, first_k = split * gemm.split_depth;
    return {
        int(layer / gemm.splits),     split,   int(top + tile % height) * ROWS,
        int(tile / height) * COLUMNS, first_k, first_k + min(gemm.split_depth, gemm.k - first_k)};
}

inline Sums *partial_sums(const Gemm &gemm, int split, int batch, int row, int column) {
    long long line = ((long long)split * gemm.batches + batch) * gemm.n + column;
    return (Sums *)gemm.partials + line * divide_up(gemm.m, EPILOGUE_ROWS) +
           unsigned(row) / EPILOGUE_ROWS;
}

// Some rows of one column, of which only `count` exist. What is not quick is a call, as there are
// many matrices that the epilogue may touch, and few that it usually does.
struct Piece {
    typedef Pack<Bits<D_TYPE>, EPILOGUE_ROWS> Packed;

    int batch, row, column, count;

    __noinline__ static Values gather(DeviceAddress address, long long step, BlasType type,
                                      int count) {
        Values values;
        EACH_VALUE(i)
            values.at[i] = read_any(address + (i < count ? i * step : 0), type);
        return values;
    }
    __noinline__ static void scatter(DeviceAddress address, long long step, BlasType type,
                                     int count, Values values) {
        for (int i = 0; i < min(count, EPILOGUE_ROWS); i++, address += step) {
            write_any(address, type, values.at[0]);
            EACH_VALUE(j)
                values.at[j] = values.at[(j + 1) % EPILOGUE_ROWS];
        }
    }

    bool is_packed(const Matrix &matrix, DeviceAddress address) const {
        return matrix.type == D_TYPE && matrix.row_step == 1 && count >= EPILOGUE_ROWS &&
               is_multiple(address, alignof(Packed));
    }
    Values read(const Matrix &matrix, bool may_be_packed = true) const {
        int bytes = BLAS_TYPE_BYTES(matrix.type);
        DeviceAddress address = address_in(matrix, bytes, batch, row, column);
        if (!may_be_packed || !is_packed(matrix, address))
            return gather(address, matrix.row_step * bytes, matrix.type, count);
        Values values;
        Packed bits = *(const Packed *)address;
        EACH_VALUE(i)
            values.at[i] = Format<D_TYPE>::widen(bits.at[i]);
        return values;
    }
    void write(const Matrix &matrix, Values values, Real scale) const {
        int bytes = BLAS_TYPE_BYTES(matrix.type);
        DeviceAddress address = address_in(matrix, bytes, batch, row, column);
        EACH_VALUE(i)
            values.at[i] *= scale;
        if (is_packed(matrix, address))
            *(Packed *)address = narrow<D_TYPE>(values);
        else
            scatter(address, matrix.row_step * bytes, matrix.type, count, values);
    }
    // The steps of a bit mask count bits.
    unsigned char &mask(const Matrix &matrix) const {
        return ((unsigned char *)matrix
                    .address)[(batch * matrix.batch_step + column * matrix.column_step + row) / 8];
    }
};

inline float tanh_of(float x) {
    return 1 - __fdividef(2, __expf(2 * x) + 1);
}

inline double tanh_of(double x) {
    return 1 - 2 / (exp(2 * x) + 1);
}

// GELU by its approximation with tanh, or the slope of that.
template <class T> T gelu(T x, bool wants_slope) {
    constexpr T SCALE = 0.7978845608028654, CUBIC = 0.044715;
    T t = tanh_of(SCALE * x * (1 + CUBIC * x * x));
    return wants_slope ? (1 + t + x * (1 - t * t) * SCALE * (1 + 3 * CUBIC * x * x)) / 2
                       : x * (1 + t) / 2;
}

inline int gelu(int x, bool) {
    return x; // The host refuses an activation of whole numbers.
}

// One thread's part in the epilogue.
struct Finisher {
    const Gemm &gemm;
    const Epilogue &epilogue;
    Real alpha, beta, d_scale;
    float d_amax = 0, aux_amax = 0;

    static bool varies(const Matrix &factor) {
        return factor.row_step || factor.column_step;
    }
    static Real common(const Matrix &factor) {
        return varies(factor) ? 1 : scalar(factor);
    }

    explicit Finisher(const Gemm &gemm)
        : gemm(gemm), epilogue(gemm.epilogue),
          alpha(common(epilogue.alpha) * common(epilogue.a_scale) * common(epilogue.b_scale)),
          beta(common(epilogue.beta) * scalar(epilogue.c_scale)),
          d_scale(scalar(epilogue.d_scale)) {
    }

    // The bits of floats that are not negative are in the order of their values.
    ~Finisher() {
        if (d_amax != 0)
            atomicMax((unsigned *)epilogue.d_amax, __float_as_uint(d_amax));
        if (aux_amax != 0)
            atomicMax((unsigned *)epilogue.aux_amax, __float_as_uint(aux_amax));
    }

    static void track(float &amax, const Values &values, Piece piece) {
        EACH_VALUE(i)
            amax = i < piece.count ? fmaxf(amax, fabsf(values.at[i])) : amax;
    }

    static void apply(Values &values, const Matrix &factor, Piece piece) {
        if (!varies(factor))
            return;
        Values factors = piece.read(factor, false);
        EACH_VALUE(i)
            values.at[i] *= factors.at[i];
    }

    void rectify(Values &values, Piece piece) {
        bool is_gradient = epilogue.activation == ACTIVATION_RELU_GRADIENT;
        unsigned mask = is_gradient ? piece.mask(epilogue.aux) : 0;
        EACH_VALUE(i) {
            mask |= (!is_gradient && i < piece.count && !(values.at[i] <= 0)) << i;
            values.at[i] = mask >> i & 1 ? values.at[i] : 0;
        }
        if (!is_gradient && epilogue.aux.address)
            piece.mask(epilogue.aux) = mask;
    }

    void smooth(Values &values, Piece piece) {
        bool is_gradient = epilogue.activation == ACTIVATION_GELU_GRADIENT;
        Values inputs = is_gradient ? piece.read(epilogue.aux) : values;
        if (!is_gradient && epilogue.aux.address)
            piece.write(epilogue.aux, values, scalar(epilogue.aux_scale));
        if (!is_gradient && epilogue.aux_amax)
            track(aux_amax, values, piece);
        EACH_VALUE(i)
            values.at[i] = gelu(inputs.at[i], is_gradient) * (is_gradient ? values.at[i] : 1);
    }

    void finish_fully(Values values, Piece piece) {
        apply(values, epilogue.alpha, piece);
        apply(values, epilogue.a_scale, piece);
        apply(values, epilogue.b_scale, piece);
        if (beta != 0) {
            Values c = piece.read(epilogue.c);
            apply(c, epilogue.beta, piece);
            EACH_VALUE(i)
                values.at[i] += beta * c.at[i];
        }
        if (epilogue.bias.address) {
            Values bias = piece.read(epilogue.bias);
            EACH_VALUE(i)
                values.at[i] += bias.at[i];
        }
        if (epilogue.activation == ACTIVATION_RELU ||
            epilogue.activation == ACTIVATION_RELU_GRADIENT)
            rectify(values, piece);
        else if (epilogue.activation != ACTIVATION_NONE)
            smooth(values, piece);
        if (epilogue.d_amax)
            track(d_amax, values, piece);
        piece.write(epilogue.d, values, d_scale);
    }

    bool is_plain() const {
        return epilogue.is_plain && alpha != 0;
    }

    Piece::Packed *in_plain_d(int batch, int row, int column) const {
        const Matrix &d = epilogue.d;
        return (Piece::Packed *)((Bits<D_TYPE> *)d.address + batch * d.batch_step +
                                 column * d.column_step + row);
    }

    Piece::Packed finish_plainly(const Sums &sums, const Values &bias) const {
        Values values;
        EACH_VALUE(i)
            values.at[i] = alpha * sums.at[i] + bias.at[i];
        return narrow<D_TYPE>(values);
    }

    void finish(const Sums &sums, int batch, int row, int column) {
        if (is_plain() && !epilogue.bias.address && gemm.m - row >= EPILOGUE_ROWS) {
            *in_plain_d(batch, row, column) = finish_plainly(sums, {});
            return;
        }
        Values values;
        EACH_VALUE(i)
            values.at[i] = alpha == 0 ? 0 : alpha * sums.at[i]; // A and B may then hold NaNs.
        finish_fully(values, {batch, row, column, gemm.m - row});
    }

    // The place is within the tile, and may lie outside the matrix.
    void deliver(const Sums &sums, const Work &work, int row, int column) {
        if (row >= gemm.m - work.row || column >= gemm.n - work.column)
            return;
        if (gemm.splits > 1)
            *partial_sums(gemm, work.split, work.batch, work.row + row, work.column + column) =
                sums;
        else
            finish(sums, work.batch, work.row + row, work.column + column);
    }
};

// The sums of so many neighbouring warps change hands here, so that each lane gets consecutive rows
// and stores write whole lines.
template <int ROWS, int WARPS = 1> struct alignas(16) Staging {
    static constexpr int LANES = 32 * WARPS, AT_ONCE = LANES * EPILOGUE_ROWS / ROWS;

    Sum at[STAGED_COLUMNS][ROWS + STAGING_PAD];

    // A block has at most two such groups, and the first barrier is that of __syncthreads.
    static void sync() {
        if constexpr (WARPS == 1)
            __syncwarp();
        else if (threadIdx.x < LANES)
            asm volatile("bar.sync 1, %0;" ::"n"(LANES) : "memory");
        else
            asm volatile("bar.sync 2, %0;" ::"n"(LANES) : "memory");
    }

    // Writes what `convert` makes of each of the lane's pieces, from `next` on and `step` apart. It
    // is unrolled, so `convert` must be short.
    template <int COLUMNS, class Stage, class Output, class Convert>
    void write_pieces(int row, int own, int columns, Stage stage, Output *next, long long step,
                      Convert convert) {
#pragma unroll
        for (int first = 0; first < COLUMNS; first += STAGED_COLUMNS) {
            stage(first);
            sync();
#pragma unroll
            for (int column = 0; column < smaller(COLUMNS, STAGED_COLUMNS);
                 column += AT_ONCE, next += step) {
                if (first + own + column < columns)
                    *next = convert(*(const Sums *)&at[own + column][row]);
            }
            sync();
        }
    }

    // `stage(first)` writes the warp's columns from that one on. They are in registers, which only
    // a constant can index, and yet the full epilogue is too long to be unrolled.
    template <int COLUMNS, class Stage>
    void drain(Finisher &finisher, const Work &work, int top, int left, Stage stage) {
        const Gemm &gemm = finisher.gemm;
        int row = threadIdx.x * EPILOGUE_ROWS % ROWS,
            own = threadIdx.x % LANES * EPILOGUE_ROWS / ROWS;
        int columns = min(COLUMNS, gemm.n - work.column - left);
        bool has_all_rows = gemm.m - work.row - top >= ROWS;
        Piece piece = {work.batch, work.row + top + row, work.column + left + own, EPILOGUE_ROWS};
        if (has_all_rows && gemm.splits > 1) {
            write_pieces<COLUMNS>(
                row, own, columns, stage,
                partial_sums(gemm, work.split, piece.batch, piece.row, piece.column),
                AT_ONCE * divide_up(gemm.m, EPILOGUE_ROWS), [](const Sums &sums) { return sums; });
            return;
        }
        if (has_all_rows && finisher.is_plain()) {
            Values bias = gemm.epilogue.bias.address ? piece.read(gemm.epilogue.bias) : Values{};
            write_pieces<COLUMNS>(
                row, own, columns, stage, finisher.in_plain_d(piece.batch, piece.row, piece.column),
                AT_ONCE * gemm.epilogue.d.column_step / EPILOGUE_ROWS,
                [&](const Sums &sums) { return finisher.finish_plainly(sums, bias); });
            return;
        }
#pragma unroll 1
        for (int first = 0; first < columns; first += STAGED_COLUMNS) {
#pragma unroll
            for (int each = 0; each < COLUMNS; each += STAGED_COLUMNS) {
                if (each == first)
                    stage(each);
            }
            sync();
#pragma unroll 1
            for (int column = own; column < smaller(COLUMNS, STAGED_COLUMNS); column += AT_ONCE)
                finisher.deliver(*(const Sums *)&at[column][row], work, top + row,
                                 left + first + column);
            sync();
        }
    }

    // The 16 by 8 sums of one MMA, as its four registers have them.
    void put_fragment(int top, int left, const Sum *sums) {
        int lane = threadIdx.x % 32;
#pragma unroll
        for (int i = 0; i < 4; i++)
            at[left + lane % 4 * 2 + i % 2][top + lane / 4 + i / 2 * 8] = sums[i];
    }
};
