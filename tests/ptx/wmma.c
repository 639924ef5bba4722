// The fragments of wmma are opaque, so each form loads three matrices, multiplies, and stores.
#include "tests/ptx/product.h"

enum { MATRIX_BYTES = 12 << 10 };

// A matrix as one of the form's loads, or its store, names it.
typedef struct {
    const Scalar *scalar;
    unsigned rows, columns;
    bool is_by_rows;
} Matrix;

static Matrix matrix_of(const Form *form, unsigned operand) {
    static const char *const opcodes[] = {
        [A] = "load.a", [B] = "load.b", [C] = "load.c", [D] = "store.d"};
    const char *opcode = strstr(form->text, opcodes[operand]);
    char *end = NULL;
    unsigned m = (unsigned)strtoul(strstr(opcode, ".m") + 2, &end, 10);
    unsigned n = (unsigned)strtoul(end + 1, &end, 10);
    unsigned k = (unsigned)strtoul(end + 1, &end, 10);
    const char *type = strchr(end, ' ');
    while (type[-1] != '.')
        type--;
    return (Matrix){type_named(type).scalar, operand == B ? k : m, operand == A ? k : n,
                    starts_with(strstr(opcode, "aligned.") + strlen("aligned."), "row")};
}

// A factor of FP16 always takes eight registers.
static void set_types(Form *form) {
    for (unsigned operand = A; operand <= D; operand = operand == C ? D : operand + 1) {
        Matrix matrix = matrix_of(form, operand);
        const Scalar *word = type_named(matrix.scalar->bits == 64 ? "b64" : "b32").scalar;
        unsigned count = matrix.rows * matrix.columns * matrix.scalar->bits / word->bits / WARP;
        bool is_half_factor = operand < C && matrix.scalar == type_named("f16").scalar;
        form->operands[operand] = (Type){word, 1, is_half_factor ? 8 : count, true};
    }
}

// In bits.
static size_t place_of(const Trial *t, const Matrix *matrix, unsigned operand, unsigned row,
                       unsigned column) {
    size_t stride = mentions(t, "%size") ? t->arguments[SIZE]
                    : matrix->is_by_rows ? matrix->columns
                                         : matrix->rows;
    size_t index = matrix->is_by_rows ? row * stride + column : column * stride + row;
    return 8 * MATRIX_BYTES * (operand == D ? 3 : operand) + index * matrix->scalar->bits;
}

static void multiply(Trial *t) {
    Matrix of[] = {matrix_of(t->form, A), matrix_of(t->form, B),
                   matrix_of(t->form, C), [D] = matrix_of(t->form, D)};
    bool is_global = names(t, "global") || (t->form->space != 's' && pick(t, 2));
    uint8_t *memory = is_global ? t->state.global : issuer_of(t)->shared;
    t->arguments[FROM] = is_global ? IN_GLOBAL : 0;
    t->arguments[SIZE] = of[A].scalar->bits == 1 ? 128 << pick(t, 2) : 32 << pick(t, 2);
    Product *product =
        new_product(t, (unsigned[]){of[A].rows, of[B].columns}, of[A].columns,
                    (const Scalar *[]){of[A].scalar, of[B].scalar}, of[A].scalar->bits);
    product->saturates = mentions(t, ".satfinite");
    product->xors = mentions(t, ".xor");
    for (unsigned operand = A; operand <= C; operand++) {
        const Matrix *matrix = &of[operand];
        for (unsigned i = 0; i < matrix->rows * matrix->columns; i++) {
            unsigned row = i / matrix->columns;
            unsigned column = i % matrix->columns;
            set_bits(memory, place_of(t, matrix, operand, row, column), matrix->scalar->bits,
                     operand == A   ? product->codes[A][row][column]
                     : operand == B ? product->codes[B][column][row]
                                    : random_sum(t, matrix->scalar, 0));
        }
    }
    begin(t);
    for (unsigned i = 0; i < of[D].rows * of[D].columns; i++) {
        unsigned row = i / of[D].columns;
        unsigned column = i % of[D].columns;
        uint64_t old = bits_at(memory, place_of(t, &of[C], C, row, column), of[C].scalar->bits);
        uint64_t sum = new_sum(product, row, column, value_of(of[C].scalar, old), of[D].scalar);
        // A sum that cancels is -0 when it is rounded down.
        set_bits(memory, place_of(t, &of[D], D, row, column), of[D].scalar->bits,
                 !sum && mentions(t, ".rm.") ? bit(63) : sum);
    }
    leave_undefined(t, issuer_of(t)->registers, sizeof issuer_of(t)->registers);
}

// Groups 1 to 5 are A's layout, the shape, the state space, the factors' type and the stride, and
// group 6 is B's layout. The sums have the layout and the type that groups 7 and 8 choose.
#define WMMA(a, b, c, mma, d)                                                                      \
    {                                                                                              \
        "wmma.load.a.sync.aligned." a "; wmma.load.b.sync.aligned.<" b                             \
        ">.\\2\\3.\\4 $b, [%from+12288]\\5; "                                                      \
        "wmma.load.c.sync.aligned." c " $c, [%from+24576]\\5; wmma.mma" mma " $d, $a, $b, $c; "    \
        "wmma.store.d.sync.aligned.\\7.\\2\\3." d " [%from+36864], $d\\5",                         \
            .script = multiply, .threads = WARP, .set_types = set_types                            \
    }
#define LAYOUTS "row|col"
#define MMA ".sync.aligned.\\1.\\6.\\2"
// Every layout is tried with generic addresses, and every state space with the layouts alike.
#define EVERY_WAY(shapes, factors, sums, mma, d)                                                   \
    WMMA("<" LAYOUTS ">.<" shapes "><>.<" factors "> $a, [%from]<, %size>", LAYOUTS,               \
         "<" LAYOUTS ">.\\2\\3.<" sums ">", MMA mma, d),                                           \
        WMMA("<" LAYOUTS ">.<" shapes "><.global|.shared>.<" factors "> $a, [%from]<|, %size>",    \
             "\\1", "<\\1>.\\2\\3.<" sums ">", MMA mma, d)
#define NARROW(shape, factors, mma)                                                                \
    WMMA("<row>.<" shape "><|.global|.shared::cta>.<" factors "> $a, [%from]<|, %size>", "col",    \
         "<" LAYOUTS ">.\\2\\3.s32", mma, "s32")
#define SHAPES "m16n16k16|m32n8k16|m8n32k16"

const Row wmma_rows[] = {
    EVERY_WAY(SHAPES, "f16", "f16|f32", ".<f16|f32>.\\8", "\\9"),
    EVERY_WAY(SHAPES, "s8|u8", "s32", ".s32.\\4.\\4.s32<|.satfinite>", "s32"),
    EVERY_WAY(SHAPES, "bf16@80", "f32", ".f32.bf16.bf16.f32", "f32"),
    EVERY_WAY("m16n16k8", "tf32@80", "f32", ".f32.tf32.tf32.f32", "f32"),
    EVERY_WAY("m8n8k4", "f64@80", "f64", "<|.rn|.rz|.rm|.rp>.f64.f64.f64.f64", "f64"),
    NARROW("m8n8k32", "s4|u4", MMA ".s32.\\4.\\4.s32<|.satfinite>"),
    NARROW("m8n8k128", "b1", ".<xor|and@80>.popc" MMA ".s32.b1.b1.s32"),
    {0}};
