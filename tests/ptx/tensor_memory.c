// Moving data into, out of and within tensor memory. The manual draws the shapes of loads and
// stores; these formulas are those of CUTLASS's copy atoms.
#include "tests/ptx/product.h"

#include <math.h>

enum { QUARTER = 32 };

static void set_types(Form *form) {
    unsigned each = has_word(form, "16x256b") ? 4 : has_word(form, "16x128b") ? 2 : 1;
    unsigned count = each * (unsigned)number_after(form, ".x");
    form->operands[D] = (Type){type_named("b32").scalar, 1, count, true};
}

// Packed, a register takes two columns.
static uint32_t *cell_of(Trial *t, unsigned thread, unsigned word) {
    unsigned lane = thread % WARP;
    unsigned row = lane;
    unsigned column = word;
    unsigned split = 0;
    if (names(t, "16x64b")) {
        row = lane / 4 + lane % 2 * 8;
        column = 2 * word + lane / 2 % 2;
    } else if (names(t, "16x128b")) {
        row = lane / 4 + word % 2 * 8;
        column = word / 2 * 4 + lane % 4;
    } else if (names(t, "16x256b")) {
        row = lane / 4 + word / 2 % 2 * 8;
        column = word / 4 * 8 + lane % 4 * 2 + word % 2;
    } else if (names(t, "16x32bx2")) {
        row = lane % 16;
        split = lane / 16 * (unsigned)number_after(t->form, "[t3], ");
    }
    uint64_t address = t->arguments[TENSOR_D];
    return &issuer_of(t)->cells[thread - lane + (address >> 16) + row]
                               [(address & 0xffff) + split + (column << mentions(t, "pack::16b"))];
}

static void choose_address(Trial *t) {
    t->arguments[TENSOR_D] = pick(t, 16) | (names(t, "32x32b") ? 0 : pick(t, 2) * 16 << 16);
}

// What a store leaves above 16 bits that it unpacks is not said.
static void move(Trial *t) {
    choose_address(t);
    begin(t);
    unsigned count = t->form->operands[D].registers;
    bool loads = names(t, "ld");
    bool packs = mentions(t, "pack::16b");
    for (unsigned i = 0; i < THREADS * count; i++) {
        uint32_t *word = &issuer_of(t)->registers[i / count][FIRST_OF_D + i % count];
        uint32_t *cell = cell_of(t, i / count, i % count);
        if (loads)
            *word = packs ? (cell[0] & 0xffff) | cell[1] << 16 : *cell;
        for (unsigned half = 0; !loads && half <= packs; half++) {
            cell[half] = *word >> 16 * half;
            leave_undefined(t, (uint8_t *)&cell[half] + 2, packs ? 2 : 0);
        }
    }
}

// The kernel puts the reduction in place of the first word.
static void load_and_reduce(Trial *t) {
    const Scalar *scalar = t->form->types[0].scalar;
    for (unsigned i = 0; i < THREADS * COLUMNS; i++) {
        uint32_t *cell = &issuer_of(t)->cells[i / COLUMNS][i % COLUMNS];
        if (scalar->kind == 'f')
            *cell = i % 97 ? *cell & 0xbfffffff : 0x7fffffff;
    }
    move(t);
    for (unsigned thread = 0; thread < THREADS; thread++) {
        uint32_t *words = &issuer_of(t)->registers[thread][FIRST_OF_D];
        double best = NAN;
        bool has_nan = false;
        for (unsigned i = 0; i < t->form->operands[D].registers; i++) {
            double value = value_of(scalar, names(t, "abs") ? words[i] & INT32_MAX : words[i]);
            has_nan |= isnan(value) != 0;
            best = names(t, "min") ? fmin(best, value) : fmax(best, value);
        }
        words[0] = scalar->kind != 'f'
                       ? (uint32_t)(int64_t)best
                       : (uint32_t)encode(scalar, has_nan && names(t, "NaN") ? NAN : best, 'n');
    }
}

void signal_issuer(Trial *t) {
    t->arguments[ISSUER] = 0;
    t->launch.request.awaited[0].arrivals = 1;
}

// The row of the source that a lane gets, or -1.
static int source_row(const Trial *t, unsigned lane) {
    unsigned warp = lane / QUARTER;
    if (names(t, "4x256b"))
        return lane % QUARTER == t->arguments[TENSOR_D] >> 16 ? (int)warp : -1;
    unsigned part = names(t, "warpx4")          ? 0
                    : names(t, "warpx2::02_13") ? warp % 2
                    : names(t, "warpx2::01_23") ? warp / 2
                                                : warp;
    return (int)(part * QUARTER + lane % QUARTER);
}

// Four bits go to the middle of a byte.
static void copy(Trial *t) {
    unsigned bytes = mentions(t, "x256b") ? 32 : 16;
    unsigned bits = names(t, "b4x16_p64") ? 4 : names(t, "b6x16_p32") ? 6 : 8;
    unsigned first = 8 * pick(t, 16);
    Layout layout = choose_layout(t, A, THREADS, bytes, 8, false);
    t->arguments[DESCRIPTOR_A] = descriptor_of(&layout, t->arch);
    t->arguments[TENSOR_D] = first | (names(t, "4x256b") ? pick(t, QUARTER) << 16 : 0);
    signal_issuer(t);
    begin(t);
    for (unsigned i = 0; i < t->blocks * THREADS; i++) {
        BlockState *block = &t->state.blocks[i / THREADS];
        int row = source_row(t, i % THREADS);
        for (unsigned byte = 0; row >= 0 && byte < bytes; byte++) {
            const uint8_t *piece =
                block->shared + address_in(&layout, (unsigned)row, byte / 16 * 16);
            ((uint8_t *)&block->cells[i % THREADS][first])[byte] =
                (uint8_t)(bits_at(piece, byte % 16 * bits, bits) << (bits == 4 ? 2 : 0));
        }
    }
}

void shift_rows(Trial *t, unsigned column) {
    for (unsigned i = 0; i < t->blocks * THREADS; i++) {
        uint32_t(*lanes)[COLUMNS] = t->state.blocks[i / THREADS].cells + i % THREADS;
        if (i % QUARTER != QUARTER - 1)
            memcpy(&lanes[0][column], &lanes[1][column], 32);
    }
}

static void shift(Trial *t) {
    t->arguments[TENSOR_D] = 8 * pick(t, 16);
    signal_issuer(t);
    begin(t);
    shift_rows(t, (unsigned)t->arguments[TENSOR_D]);
}

static void commit(Trial *t) {
    bool multicasts = names(t, "multicast::cluster");
    unsigned distance = multicasts ? 0 : pick(t, CLUSTER);
    t->arguments[BARRIER] |= distance << DISTANCE_AT;
    t->arguments[MASK] = multicasts ? 1 + pick(t, (1 << CLUSTER) - 1)
                                    : bit((unsigned)t->arguments[ISSUER] ^ distance);
    FOR_EACH_BIT(rank, t->arguments[MASK])
        t->launch.request.awaited[rank].arrivals = 1;
    begin(t);
}

#define IN_WARPS(text, function)                                                                   \
    {                                                                                              \
        "@100-103 and.b32 t3, thread, 96; mad.lo.u32 t3, t3, 0x10000, %dcell; !tcgen05." text,     \
            .script = function, .set_types = set_types                                             \
    }
#define LOAD_AND_STORE(shape, split)                                                               \
    IN_WARPS("ld.sync.aligned." shape "<|.pack::16b>.b32 $d, [t3]" split                           \
             "; tcgen05.wait::ld.sync.aligned",                                                    \
             move),                                                                                \
        IN_WARPS("st.sync.aligned." shape "<|.unpack::16b>.b32 [t3]" split                         \
                 ", $d; tcgen05.wait::st.sync.aligned",                                            \
                 move)
#define REDUCE(shape, split)                                                                       \
    IN_WARPS("@103-103ld.red.sync.aligned." shape                                                  \
             ".x<2|16|64>.<min|max>.<u32|s32|f32|abs.f32|NaN.f32|abs.NaN.f32> $d, t0, [t3]" split  \
             "; tcgen05.wait::ld.sync.aligned; mov.b32 d0, t0",                                    \
             load_and_reduce)
#define ALONE(text, function)                                                                      \
    { "@100-103 tcgen05." text COMMIT, .script = function, .threads = 1 }
#define FORMATS "<|.b8x16.b6x16_p32|.b8x16.b4x16_p64>"

const Row tensor_memory_rows[] = {
    LOAD_AND_STORE("<32x32b|16x64b>.x<1|2|4|8|16|32|64>", ""),
    LOAD_AND_STORE("16x128b.x<1|2|4|8|16|32>", ""),
    LOAD_AND_STORE("16x256b.x<1|2|4|8|16>", ""),
    LOAD_AND_STORE("16x32bx2.x<1|2|4|8|16|32|64>", ", 144"),
    IN_WARPS("ld.sync.aligned.<32x32b.x128|16x64b.x128|16x128b.x64|16x256b.x32>.b32 $d, [t3]; "
             "tcgen05.wait::ld.sync.aligned",
             move),
    IN_WARPS("st.sync.aligned.<32x32b.x128|16x64b.x128|16x128b.x64|16x256b.x32>.b32 [t3], $d; "
             "tcgen05.wait::st.sync.aligned",
             move),
    REDUCE("32x32b", ""),
    REDUCE("16x32bx2", ", 80"),
    ALONE("cp.cta_group::<1|2>.<128x256b|4x256b|128x128b|64x128b.warpx2::02_13|64x128b.warpx2::01_"
          "23|32x128b.warpx4>" FORMATS " [%dcell], %adesc",
          copy),
    ALONE("shift.cta_group::<1|2>.down [%dcell]", shift),
    {"@100-103 tcgen05.commit.cta_group::<1|2>.mbarrier::arrive::one<|.shared::cluster><.b64 "
     "[%barrier]|.multicast::cluster.b64 [%barrier], %mask>",
     .script = commit, .threads = 1, .needs_cluster = true},
    {0}};
