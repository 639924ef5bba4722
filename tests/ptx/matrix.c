// A warp's matrix instructions, with fragments laid out as the manual's formulas say. Inputs are
// small, so that sums are exact however they are formed; tests/isa/summation_test.c has the rest.
#include "tests/ptx/forms.h"

#include <math.h>
#include <string.h>

enum { METADATA, SCALES_OF_A, SCALES_OF_B }; // the registers of $e

typedef struct {
    unsigned m, k;
    bool is_sparse;
    unsigned bits; // that an element of A or B takes
} Shape;

static const Scalar *input_of(const Form *form, unsigned operand) {
    return form->types[1 + operand].scalar;
}

static Shape shape_of(const Form *form) {
    char *end = NULL;
    Shape shape = {.is_sparse = starts_with(form->opcode, "mma.sp")};
    shape.m =
        (unsigned)strtoul(strstr(form->opcode, ".aligned.m") + strlen(".aligned.m"), &end, 10);
    shape.k = (unsigned)strtoul(strchr(end, 'k') + 1, NULL, 10);
    shape.bits = strstr(form->opcode, "f8f6f4") ? 8 : input_of(form, A)->bits;
    return shape;
}

static bool is_volta(const Form *form) {
    return has_word(form, "m8n8k4") && !has_word(form, "f64");
}

static Type fragment_of(const Scalar *scalar, unsigned elements) {
    unsigned packed = scalar->bits < 32 ? 32U / scalar->bits : 1;
    return (Type){scalar, packed, elements / packed, true};
}

static void set_mma_types(Form *form) {
    Shape shape = shape_of(form);
    unsigned copies = is_volta(form) ? 4 : 1;
    for (unsigned operand = A; operand <= B; operand++)
        form->operands[operand] =
            fragment_of(shape.bits == 8 ? type_named("b8").scalar : input_of(form, operand),
                        copies * (operand ? 8 : shape.m >> shape.is_sparse) * shape.k / WARP);
    form->operands[C] = fragment_of(form->types[3].scalar, copies * shape.m * 8 / WARP);
    form->operands[D] = fragment_of(form->types[0].scalar, copies * shape.m * 8 / WARP);
    form->operands[E] = (Type){type_named("b32").scalar, 1, 3, true};
}

// Four bits lie in the middle of a byte.
static unsigned padding_of(const Form *form, unsigned operand) {
    return shape_of(form).bits == 8 && input_of(form, operand)->bits == 4 ? 2 : 0;
}

static void make_sums_exact(const Form *form, Inputs *inputs, uint64_t random) {
    static const uint8_t choices[] = {0x4, 0xe, 0x8, 0xc, 0x9, 0xd};
    for (unsigned operand = A; operand <= C; operand++) {
        const Scalar *scalar = operand == C ? form->operands[C].scalar : input_of(form, operand);
        for (unsigned i = 0; scalar->kind == 'f' && i < elements_of(form->operands[operand]); i++) {
            random = scramble(random + 1);
            uint64_t bits = encode(scalar, (long double)(random % 9) / 2 - 2, 'n');
            set_element(&inputs->of[operand], form->operands[operand].scalar, i,
                        bits << (operand == C ? 0 : padding_of(form, operand)));
        }
    }
    for (unsigned i = 0; i < 8; i++) {
        random = scramble(random + 1);
        set_element(&inputs->of[E], type_named("u4").scalar, i,
                    choices[random % (has_word(form, "tf32") ? 2 : COUNT_OF(choices))]);
        inputs->of[E].bytes[4 + i] =
            (uint8_t)(has_word(form, "ue4m3") ? 0x34 + random % 4 * 4 : 126 + random % 3);
    }
}

// Of the matrix as it is stored, which for a sparse A is half as wide.
static long double stored(const Case *x, unsigned operand, unsigned row, unsigned k) {
    Shape shape = shape_of(x->form);
    unsigned run = shape.bits < 32 ? 32 / shape.bits : 1;
    unsigned lane = row % 8 * 4 + k / run % 4;
    unsigned index = (k / run / 4 * (operand == A ? shape.m / 8 : 1) + row / 8) * run + k % run;
    if (is_volta(x->form)) {
        bool along_k = strstr(x->form->opcode, operand == A ? "k4.row" : "col.f") != NULL;
        lane = (x->lane & 12) + row / 4 * 16 + (along_k ? row % 4 : k);
        index = along_k ? k : row % 4;
    }
    const Scalar *scalar = input_of(x->form, operand);
    uint64_t bits = element_at(&x->warp[lane].of[operand], scalar_of(x, operand), index) >>
                    padding_of(x->form, operand);
    return scalar->kind == 'f'   ? decode(scalar, bits)
           : scalar->kind == 's' ? (long double)sign_extend(bits, scalar->bits)
                                 : (long double)bits;
}

// Where along K a stored element of a sparse A belongs.
static unsigned dense_place(const Case *x, unsigned row, unsigned k) {
    Shape shape = shape_of(x->form);
    unsigned selector = (unsigned)number_after(x->form, "e0, ");
    unsigned in_chunk = shape.bits == 32 ? 1 : shape.bits == 4 ? 4 : 2;
    unsigned chunk = k / in_chunk;
    unsigned threads = shape.k / 2 / in_chunk / 4;
    unsigned thread = shape.bits > 8 ? chunk / 4 : chunk / 8 * 2 + row / 8;
    unsigned nibble = shape.bits > 8 ? chunk % 4 + row / 8 * 4 : chunk % 8;
    unsigned choice = (unsigned)element_at(
        &x->warp[row % 8 * 4 + selector * threads + thread].of[E], type_named("u4").scalar, nibble);
    if (shape.bits == 32)
        return 2 * chunk + (choice == 0xe);
    unsigned unit = in_chunk / 2;
    return (4 * chunk + (choice >> (k % in_chunk / unit * 2) & 3)) * unit + k % unit;
}

static long double scale_of(const Case *x, unsigned operand, unsigned row, unsigned k) {
    if (!has(x, "block_scale"))
        return 1;
    const char *selectors =
        strstr(x->form->text, operand == A ? "e1, {" : "e2, {") + strlen("e1, {");
    unsigned byte = (unsigned)(selectors[0] - '0');
    unsigned thread = (unsigned)(selectors[3] - '0');
    unsigned lane = row % 8 * 4 + (operand == A ? 2 * thread + row / 8 : thread);
    byte += k * (unsigned)number_after(x->form, "scale_vec::") / shape_of(x->form).k;
    uint8_t code = x->warp[lane].of[E].bytes[4 * (SCALES_OF_A + operand) + byte];
    return has(x, "ue4m3") ? decode(type_named("e4m3").scalar, code) : ldexpl(1, code - 127);
}

static uint64_t multiply(Case *x) {
    Shape shape = shape_of(x->form);
    unsigned row = x->lane / 4 + x->index / 2 * 8;
    unsigned column = x->lane % 4 * 2 + x->index % 2;
    uint64_t c = x->c;
    if (is_volta(x->form)) {
        bool is_half = scalar_of(x, D)->bits == 16;
        row = x->lane / 16 * 4 + (is_half ? x->lane % 4 : (x->lane & 1) + (x->index & 2));
        column = is_half ? x->index : (x->index & 5) + (x->lane & 2);
        if (scalar_of(x, C)->bits == 16)
            c = element_at(&x->warp[(x->lane & 28) + row % 4].of[C], scalar_of(x, C), column);
    }
    long double sum = has(x, "s32") ? (int32_t)c : decode(scalar_of(x, C), c);
    for (unsigned i = 0; i < shape.k >> shape.is_sparse; i++) {
        unsigned k = shape.is_sparse ? dense_place(x, row, i) : i;
        long double a = stored(x, A, row, i) * scale_of(x, A, row, k);
        long double b = stored(x, B, column, k) * scale_of(x, B, column, k);
        sum += has(x, "xor") ? a != b : a * b;
    }
    if (!has(x, "s32"))
        return encode(scalar_of(x, D), sum, 'n');
    return (uint32_t)(has(x, "satfinite") ? clamped((__int128)sum, 32, true) : (__int128)sum);
}

// Each lane's memory begins with the row that it gives.
static uint64_t load_halves(Case *x) {
    unsigned first = x->index / 2 * 8;
    unsigned along = x->lane % 4 * 2 + x->index % 2;
    unsigned row = has(x, "trans") ? along : x->lane / 4;
    return element_at(&x->warp[first + row].of[M], scalar_of(x, D),
                      has(x, "trans") ? x->lane / 4 : along);
}

static uint64_t load_bytes(Case *x) {
    unsigned along = x->lane % 4 * 4 + x->index % 4;
    unsigned across = x->lane / 4 + x->index / 4 * 8;
    unsigned row = has(x, "trans") ? across / 16 * 16 + along : across;
    unsigned bits = has(x, "b4x16_p64") ? 4 : has(x, "b6x16_p32") ? 6 : 8;
    unsigned __int128 line = 0;
    memcpy(&line, x->warp[row].of[M].bytes, sizeof line);
    return (uint64_t)(line >> bits * (has(x, "trans") ? across % 16 : along)) & low_bits(bits);
}

static void set_move_types(Form *form) {
    unsigned count = has_word(form, "x4") ? 4 : has_word(form, "x2") ? 2 : 1;
    const Scalar *scalar = type_named(has_word(form, "b16") ? "b16" : "b8").scalar;
    form->operands[*form->opcode == 'l' ? D : A] =
        (Type){scalar, 32U / scalar->bits, has_word(form, "m16n16") ? 2 * count : count, true};
    form->operands[M] =
        *form->opcode == 'l' ? type_named("b64") : (Type){scalar, 128U / scalar->bits, 1, false};
}

static uint64_t store(Case *x) {
    unsigned matrix = x->lane / 8;
    unsigned row = x->lane % 8;
    unsigned i = x->index;
    if (matrix >= x->form->operands[A].registers)
        return 0;
    const Scalar *scalar = scalar_of(x, A);
    x->m = has(x, "b8") ? element_at(&x->warp[i % 8 * 4 + row / 2].of[A], scalar,
                                     4 * matrix + i / 8 * 2 + row % 2)
           : has(x, "trans")
               ? element_at(&x->warp[i * 4 + row / 2].of[A], scalar, 2 * matrix + row % 2)
               : element_at(&x->warp[row * 4 + i / 2].of[A], scalar, 2 * matrix + i % 2);
    return 0;
}

static uint64_t transpose(Case *x) {
    unsigned row = x->lane % 4 * 2 + x->index;
    return element_at(&x->warp[row * 4 + x->lane / 8].of[A], scalar_of(x, A), x->lane / 4 % 2);
}

#define MMA(pattern)                                                                               \
    { pattern, multiply, set_mma_types, make_sums_exact, .needs_warp = true }
#define MOVE(pattern, oracle)                                                                      \
    { pattern, oracle, set_move_types, .needs_warp = true }
#define DENSE "mma.sync.aligned."
#define SPARSE "mma.sp<|::ordered_metadata>.sync.aligned."
#define ORDERED "mma.sp::ordered_metadata.sync.aligned."
#define ABC " $d, $a, $b, $c"
#define SMALL "<e4m3|e5m2|e3m2|e2m3|e2m1>"
#define INT8 "<|.satfinite>.s32.<s8|u8>.<s8|u8>.s32"
#define INT4 "<|.satfinite>.s32.<s4|u4>.<s4|u4>.s32"
#define MX8 ".row.col.kind::mxf8f6f4.block_scale.scale_vec::1X.f32." SMALL "." SMALL ".f32.ue8m0"
#define MX4 ".row.col.kind::<mxf4|mxf4nvf4>.block_scale.scale_vec::2X.f32.e2m1.e2m1.f32.ue8m0"
#define NV4 ".row.col.kind::mxf4nvf4.block_scale.scale_vec::4X.f32.e2m1.e2m1.f32.ue4m3"
#define ANY_BYTE ", e1, <{0, 0}, e2, {1, 3}|{3, 1}, e2, {2, 1}>"
#define EVEN_BYTE ", e1, {<0|2>, <0|1>}, e2, {<0|2>, <0|1|2|3>}"
#define FIRST_BYTE ", e1, {0, <0|1>}, e2, {0, <0|1|2|3>}"

const Row matrix_rows[] = {
    MMA(DENSE "m8n8k4.<row|col>.<row|col>.<f16.f16.f16.f16|f32.f16.f16.f16|f32.f16.f16.f32>" ABC),
    MMA(DENSE "<m16n8k8|m16n8k16@80>.row.col.<f16|f32>.f16.f16.\\2" ABC),
    MMA("@80" DENSE "<m16n8k8|m16n8k16>.row.col.f32.bf16.bf16.f32" ABC),
    MMA("@80" DENSE "<m16n8k4|m16n8k8>.row.col.f32.tf32.tf32.f32" ABC),
    MMA("@80" DENSE
        "<m8n8k4|m16n8k4@90|m16n8k8@90|m16n8k16@90>.row.col<|.rn|.rz|.rp>.f64.f64.f64.f64" ABC),
    MMA("@89" DENSE "<m16n8k16|m16n8k32>.row.col.<f16|f32>.<e4m3|e5m2>.<e4m3|e5m2>.\\2" ABC),
    MMA("@120" DENSE "m16n8k32.row.col.kind::f8f6f4.<f16|f32>." SMALL "." SMALL ".\\1" ABC),
    MMA(DENSE "<m8n8k16|m16n8k16@80|m16n8k32@80>.row.col" INT8 ABC),
    MMA(DENSE "<m8n8k32|m16n8k32@80|m16n8k64@80>.row.col" INT4 ABC),
    MMA(DENSE "<m8n8k128|m16n8k128@80|m16n8k256@80>.row.col.s32.b1.b1.s32.<xor|and@80>.popc" ABC),
    MMA("@120" DENSE "m16n8k32" MX8 ABC ANY_BYTE),
    MMA("@120" DENSE "m16n8k64" MX4 ABC EVEN_BYTE),
    MMA("@120" DENSE "m16n8k64" NV4 ABC FIRST_BYTE),

    MMA("@80" SPARSE "m16n8k16.row.col.<f16.f16.f16.f16|f32.f16.f16.f32|f32.bf16.bf16.f32>" ABC
        ", e0, <0|1|2|3>"),
    MMA("@80" SPARSE "m16n8k32.row.col.<f16.f16.f16.f16|f32.f16.f16.f32|f32.bf16.bf16.f32>" ABC
        ", e0, <0|1>"),
    MMA("@80" SPARSE "m16n8k8.row.col.f32.tf32.tf32.f32" ABC ", e0, <0|1|2|3>"),
    MMA("@80" SPARSE "m16n8k16.row.col.f32.tf32.tf32.f32" ABC ", e0, <0|1>"),
    MMA("@89" SPARSE "m16n8k64.row.col.f32.<e4m3|e5m2>.<e4m3|e5m2>.f32" ABC ", e0, 0"),
    MMA("@120" ORDERED "m16n8k64.row.col.kind::f8f6f4.<f16|f32>." SMALL "." SMALL ".\\1" ABC
        ", e0, 0"),
    MMA("@80" SPARSE "m16n8k32.row.col" INT8 ABC ", e0, <0|1>"),
    MMA("@80" SPARSE "m16n8k64.row.col" INT8 ABC ", e0, 0"),
    MMA("@80" SPARSE "m16n8k64.row.col" INT4 ABC ", e0, <0|1>"),
    MMA("@80" SPARSE "m16n8k128.row.col" INT4 ABC ", e0, 0"),
    MMA("@120" ORDERED "m16n8k64" MX8 ABC ", e0, 0" ANY_BYTE),
    MMA("@120" ORDERED "m16n8k128" MX4 ABC ", e0, 0" EVEN_BYTE),
    MMA("@120" ORDERED "m16n8k128" NV4 ABC ", e0, 0" FIRST_BYTE),

    MOVE("ldmatrix.sync.aligned.m8n8.<x1|x2|x4><|.trans><.shared.b16 $d, [$m]|.b16 $d, [$s]>",
         load_halves),
    MOVE("@100ldmatrix.sync.aligned.m16n16.<x1|x2>.trans.shared.<b8|b8x16.b6x16_p32|b8x16.b4x16_"
         "p64> $d, [$m]",
         load_bytes),
    MOVE("@100ldmatrix.sync.aligned.m8n16.<x1|x2|x4>.shared.b8x16.<b6x16_p32|b4x16_p64> $d, [$m]",
         load_bytes),
    MOVE("@90stmatrix.sync.aligned.m8n8.<x1|x2|x4><|.trans><.shared.b16 [$m]|.b16 [$s]>, $a",
         store),
    MOVE("@100stmatrix.sync.aligned.m16n8.<x1|x2|x4>.trans.shared.b8 [$m], $a", store),
    {"movmatrix.sync.aligned.m8n8.trans.b16 $d:b16x2, $a:b16x2", transpose, .needs_warp = true},
    {0}};
