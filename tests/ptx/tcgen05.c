// Blackwell's MMAs. Their shapes and types are in a descriptor, so each trial chooses its own. The
// manual draws where the operands lie in tensor memory; these layouts are those of CUTLASS.
#include "tests/ptx/product.h"

#include <math.h>

enum { QUARTER = 32, A_AT = 256, METADATA_AT = 272, SCALES_AT = 280, COLUMNS_OF_SCALES = 8 };

typedef struct {
    Product *product;
    const Scalar *sum;
    unsigned m, n; // m is one block's share
    // With fewer than 128 rows, either each quarter uses half of its lanes, or the rows repeat with
    // a part of N in each repeat.
    bool uses_halves;
    unsigned first_lane, parts, first_column;
    unsigned shift; // of B's columns
    uint64_t descriptor;
} Mma;

static bool is_scaled(const Trial *t) {
    return names(t, "block_scale");
}

static bool is_packed_fp4(const Trial *t) {
    return mentions(t, "kind::mxf4");
}

static unsigned lane_of(const Mma *mma, unsigned row, unsigned part) {
    return mma->uses_halves ? row / 16 * QUARTER + mma->first_lane + row % 16 : row + part * mma->m;
}

static void choose_shape(Trial *t, Mma *mma) {
    bool is_sparse = names(t, "sp");
    bool is_whole = names(t, "ashift") || (is_scaled(t) && (t->blocks == 1 || is_sparse));
    mma->m = is_whole ? THREADS : THREADS >> pick(t, names(t, "ws") ? 3 : 2);
    unsigned unit = (names(t, "kind::i8") ? 16 : 8) * t->blocks;
    mma->n = names(t, "ws") ? 64U << pick(t, is_sparse ? 2 : 3)
                            : unit * (1 + pick(t, (pick(t, 3) ? 96 : 256) / unit));
    mma->uses_halves = mma->m < THREADS && !names(t, "ws") && (t->blocks == 1 || is_sparse);
    mma->first_lane = mma->uses_halves ? 16 * pick(t, 2) : 0;
    mma->parts = mma->uses_halves ? 1 : THREADS / mma->m;
    mma->first_column = mma->n <= THREADS ? QUARTER * pick(t, 4) : 0;
    mma->descriptor = (unsigned)is_sparse << 2 | mma->n / 8 << 17 | mma->m * t->blocks / 16 << 24;
}

// Returns the type's number in the descriptor.
static unsigned choose_input(Trial *t, const Scalar **scalar) {
    static const char *const narrow[] = {"e4m3", "e5m2", NULL, "e2m3", "e3m2", "e2m1"};
    unsigned code = pick(t, 2);
    const char *name = code ? "bf16" : "f16";
    if (names(t, "kind::i8")) {
        name = code ? "s8" : "u8";
    } else if (names(t, "kind::tf32")) {
        code = 2;
        name = "tf32";
    } else if (is_packed_fp4(t)) {
        code = 1;
        name = "e2m1";
    } else if (!names(t, "kind::f16")) {
        code = pick(t, 2) ? code : 3 + pick(t, 3);
        name = narrow[code];
    }
    *scalar = type_named(name).scalar;
    return code;
}

static void choose_product(Trial *t, Mma *mma) {
    const Scalar *inputs[2];
    unsigned codes[] = {choose_input(t, &inputs[A]), choose_input(t, &inputs[B])};
    if (names(t, "kind::f16")) {
        inputs[B] = inputs[A];
        codes[B] = codes[A];
    }
    bool is_integer = names(t, "kind::i8");
    bool may_be_half = names(t, "kind::f8f6f4") || (names(t, "kind::f16") && !codes[A]);
    unsigned sum = is_integer ? 2 : !may_be_half || pick(t, 2);
    mma->sum = type_named(is_integer ? "s32" : sum ? "f32" : "f16").scalar;
    unsigned bits = is_packed_fp4(t) ? 4 : (unsigned)max_u64(inputs[A]->bits, 8);
    bool is_long =
        t->arch == 103 && bits == 4 && mma->m * t->blocks == 256 && !names(t, "sp") && pick(t, 2);
    mma->product = new_product(t, (unsigned[]){mma->m * t->blocks, mma->n + mma->shift},
                               is_long ? 96 : 256 / bits << names(t, "sp"), inputs, bits);
    unsigned negations = is_integer ? 0 : pick(t, 4);
    mma->product->is_negated = count_bits(negations) == 1;
    mma->product->saturates = is_integer && pick(t, 2);
    mma->descriptor |= (unsigned)mma->product->saturates << 3 | (is_scaled(t) ? 0 : sum << 4) |
                       codes[A] << 7 | codes[B] << 10 | negations << 13 | (is_long ? bit(31) : 0);
}

// In a pair, each block has half of the rows of both factors.
static void put_in_shared(Trial *t, Mma *mma, unsigned operand) {
    const Product *product = mma->product;
    unsigned rows = product->rows[operand] / t->blocks;
    bool is_transposed = width_of(product->inputs[operand]) >= 8 && !mma->shift &&
                         rows * product->bits % 128 == 0 && pick(t, 2);
    Layout layout =
        choose_layout(t, operand, rows, stored_k(product, operand), product->bits, is_transposed);
    for (unsigned rank = 0; rank < t->blocks; rank++)
        put_factor(t->state.blocks[rank].shared, &layout, product, operand, rank * rows, rows);
    t->arguments[DESCRIPTOR_A + operand] = descriptor_of(&layout, t->arch);
    mma->descriptor |= (unsigned)is_transposed << (15 + operand);
}

// Each repeat of the rows has its own copy of A and of the metadata. Four bits lie in the middle of
// a byte. Rows of wide elements that are eight apart share the metadata of two lanes.
static void put_rows_in_lanes(Trial *t, Mma *mma) {
    const Product *product = mma->product;
    bool is_wide = product->bits > 8;
    unsigned selector = is_wide && product->is_sparse ? pick(t, 2) : 0;
    unsigned padding = product->bits == 8 && product->inputs[A]->bits == 4 ? 2 : 0;
    for (unsigned i = 0; i < product->rows[A] * mma->parts; i++) {
        unsigned row = i / mma->parts;
        unsigned lane = lane_of(mma, row % mma->m, i % mma->parts);
        uint32_t(*cells)[COLUMNS] = t->state.blocks[row / mma->m].cells;
        for (unsigned k = 0; mentions(t, "%acell") && k < stored_k(product, A); k++)
            set_bits((uint8_t *)&cells[lane][A_AT], k * product->bits, product->bits,
                     product->codes[A][row][k] << padding);
        for (unsigned chunk = 0; product->is_sparse && chunk < (is_wide ? 8 : 16); chunk++)
            set_bits((uint8_t *)&cells[is_wide ? (lane & ~8U) + chunk / 4 * 8 : lane]
                                      [METADATA_AT + selector],
                     4 * (is_wide ? chunk % 4 + lane / 8 % 2 * 4 : chunk), 4,
                     product->choices[row][chunk]);
    }
    t->arguments[TENSOR_A] = A_AT | mma->first_lane << 16;
    t->arguments[TENSOR_METADATA] = METADATA_AT | mma->first_lane << 16;
    mma->descriptor |= selector;
}

// Each 32 rows have their scales in a column of every quarter that needs them. Bytes past the
// fourth are in the next set of columns.
static void put_scale(Trial *t, const Mma *mma, unsigned operand, unsigned row, unsigned byte,
                      uint8_t code) {
    unsigned height = operand == A ? mma->m : mma->n / mma->parts;
    unsigned column = SCALES_AT + operand * COLUMNS_OF_SCALES + row % height / QUARTER +
                      byte / 4 * (height > THREADS ? 8 : 4);
    for (unsigned i = 0; i < 4 * t->blocks; i++) {
        bool is_needed =
            operand == A ? i / 4 == row / height : i % 4 * mma->parts / 4 == row / height;
        if (is_needed)
            ((uint8_t *)&t->state.blocks[i / 4]
                 .cells[i % 4 * QUARTER + row % height % QUARTER][column])[byte % 4] = code;
    }
}

static void scale(Trial *t, Mma *mma, unsigned operand, bool is_ue4m3) {
    Product *product = mma->product;
    unsigned count = stored_k(product, A) / (mentions(t, "4X") || names(t, "block16") ? 16 : 32);
    unsigned first = count == 4 ? 0 : count % 2 ? pick(t, 4) : 2 * pick(t, 2);
    for (unsigned i = 0; i < product->rows[operand] * count; i++) {
        uint8_t code = (uint8_t)(is_ue4m3 ? 0x34 + 4 * pick(t, 4) : 126 + pick(t, 3));
        double factor = is_ue4m3 ? value_of(type_named("e4m3").scalar, code) : ldexp(1, code - 127);
        put_scale(t, mma, operand, i / count, first + i % count, code);
        for (unsigned k = 0; k < product->k / count; k++)
            product->values[operand][i / count][i % count * product->k / count + k] *= factor;
    }
    t->arguments[TENSOR_SCALES_A + operand] = SCALES_AT + operand * COLUMNS_OF_SCALES;
    mma->descriptor |= first << (operand == A ? 29 : 4) | (unsigned)!is_ue4m3 << 23;
}

// As in the manual's examples, each part's mask is runs of ones and of zeros, less its first bits.
static void zero_columns(Trial *t, Mma *mma) {
    unsigned runs[] = {1 + pick(t, 6), 1 + pick(t, 6)}; // of columns that are used, and zeroed
    bool masks = pick(t, 4);
    uint64_t descriptor = (uint64_t)masks << 39 | (uint64_t)(runs[1] - 1) << 40 |
                          (uint64_t)(runs[0] - 1) << 48 | (uint64_t)mma->shift << 56;
    unsigned width = mma->n / mma->parts;
    for (unsigned part = 0; part < mma->parts; part++) {
        unsigned is_zeroed = pick(t, 2);
        unsigned done = pick(t, runs[is_zeroed]);
        descriptor |= (uint64_t)done << 8 * part | (uint64_t)is_zeroed << (32 + part);
        for (unsigned column = part * width; column < (part + 1) * width; column++) {
            if (masks && is_zeroed)
                memset(mma->product->values[B][column + mma->shift], 0,
                       sizeof **mma->product->values);
            done = (done + 1) % runs[is_zeroed];
            is_zeroed ^= !done;
        }
    }
    t->arguments[ZERO_COLUMNS] = descriptor;
    mma->descriptor |= (mma->m == 32 ? 2U : 3U) << 30;
}

typedef enum { SET_OLD_SUMS, OVERWRITE, ACCUMULATE } Pass;

static void pass_over_sums(Trial *t, const Mma *mma, Pass pass) {
    unsigned exponent = mentions(t, "q1, 1") ? (unsigned)number_after(t->form, ", q1, ") : 0;
    unsigned width = mma->n / mma->parts;
    for (unsigned i = 0; i < mma->product->rows[A] * mma->n; i++) {
        unsigned row = i / mma->n;
        unsigned column = i % mma->n;
        unsigned rank = row / mma->m;
        unsigned lane = lane_of(mma, row % mma->m, column / width);
        uint32_t *cell = &t->state.blocks[rank].cells[lane][mma->first_column + column % width];
        if (pass == SET_OLD_SUMS) {
            *cell = (uint32_t)random_sum(t, mma->sum, exponent);
        } else if (!(t->arguments[DISABLED_LANES + 4 * rank + lane / 32] >> lane % 32 & 1)) {
            double old = pass == ACCUMULATE ? value_of(mma->sum, *cell) / (double)bit(exponent) : 0;
            *cell = (uint32_t)new_sum(mma->product, row, column + mma->shift, old, mma->sum);
            if (mma->sum->bits == 16)
                leave_undefined(t, (uint8_t *)cell + 2, 2);
        }
    }
}

static void multiply(Trial *t) {
    Mma mma = {.shift = mentions(t, "%zeros") && pick(t, 2) ? pick(t, 17) : 0};
    choose_shape(t, &mma);
    choose_product(t, &mma);
    if (mentions(t, "%adesc"))
        put_in_shared(t, &mma, A);
    put_in_shared(t, &mma, B);
    put_rows_in_lanes(t, &mma);
    bool is_ue4m3 = (mentions(t, "4X") || names(t, "block16")) && pick(t, 2);
    for (unsigned operand = A; is_scaled(t) && operand <= B; operand++)
        scale(t, &mma, operand, is_ue4m3);
    if (mentions(t, "%zeros"))
        zero_columns(t, &mma);
    for (unsigned i = 0; mentions(t, "%disabled") && i < 4 * t->blocks; i++)
        t->arguments[DISABLED_LANES + i] = (uint32_t)random_bits(t);
    t->arguments[TENSOR_D] = mma.first_column | mma.first_lane << 16;
    t->arguments[DESCRIPTOR_OF_MMA] = mma.descriptor;
    t->arguments[ENABLE] = pick(t, 4);
    signal_issuer(t);
    pass_over_sums(t, &mma, SET_OLD_SUMS);
    begin(t);
    pass_over_sums(t, &mma, t->arguments[ENABLE] ? ACCUMULATE : OVERWRITE);
    if (mentions(t, "::fill") && mentions(t, "use"))
        pass_over_sums(t, &mma, ACCUMULATE);
    if (names(t, "ashift"))
        shift_rows(t, A_AT);
}

#define MMA(text)                                                                                  \
    {                                                                                              \
        "@100-103 setp.ne.u32 q1, %enable, 0; !tcgen05.mma" text COMMIT, .script = multiply,       \
                                                                         .threads = 1              \
    }
#define DENSE(text, a, rest) MMA(text " [%dcell], " a ", %bdesc, %idesc" rest)
#define SPARSE(text, a, rest) MMA(text " [%dcell], " a ", %bdesc, [%metadata], %idesc" rest)
#define BOTH(text, a, rest) DENSE(text, a, rest), SPARSE(".sp" text, a, rest)
#define STATIONARY(text, rest)                                                                     \
    DENSE(".ws.cta_group::<1>" text, EITHER, rest),                                                \
        SPARSE(".ws.sp.cta_group::<1>" text, EITHER, rest)
#define GROUPS ".cta_group::<1|2>"
#define KINDS ".kind::<f16|tf32|f8f6f4|i8@100-100>"
#define EITHER "<%adesc|[%acell]>"
#define FOUR_MASKS "%disabled0, %disabled1, %disabled2, %disabled3"
#define SCALED(kind, vectors)                                                                      \
    BOTH(GROUPS ".kind::" kind ".block_scale<" vectors "><|.collector::a::fill>", EITHER,          \
         ", [%ascales], [%bscales], q1")
// The second MMA takes the collector's operand, and adds the product again.
#define AGAIN(opcode) "; tcgen05.mma" opcode " [%dcell], %adesc, %bdesc, %idesc, 1"

const Row tcgen05_rows[] = {
    BOTH(GROUPS KINDS "<|.collector::a::fill|.collector::a::discard>", EITHER, ", q1"),
    BOTH(GROUPS KINDS ".ashift", "[%acell]", ", q1"),
    BOTH(GROUPS ".kind::<f16|tf32>", EITHER, ", q1, <1|14>"),
    BOTH(".cta_group::<1>" KINDS, EITHER, ", {" FOUR_MASKS "}, q1"),
    BOTH(".cta_group::<2>" KINDS, EITHER,
         ", {" FOUR_MASKS ", %disabled4, %disabled5, %disabled6, %disabled7}, q1"),
    DENSE(GROUPS KINDS ".collector::a::fill", "%adesc",
          ", q1" AGAIN(".cta_group::\\1.kind::\\2.collector::a::<use|lastuse>")),
    SCALED("mxf8f6f4", "|.scale_vec::1X@100-100|.block32"),
    SCALED("mxf4", "|.scale_vec::2X@100-100|.block32"),
    SCALED("mxf4nvf4", ".scale_vec::2X@100-100|.scale_vec::4X@100-100|.block16|.block32"),
    STATIONARY(KINDS, ", q1<|, %zeros>"),
    STATIONARY(".kind::f16.collector::b<0|1|2|3>::<fill|discard>", ", q1, %zeros"),
    DENSE(".ws.cta_group::<1>.kind::f16.collector::b<0|1|2|3>::fill", "%adesc",
          ", q1" AGAIN(".ws.cta_group::1.kind::f16.collector::b\\2::<use|lastuse>")),
    {0}};
