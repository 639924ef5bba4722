// Hopper's MMAs, for one warpgroup.
#include "tests/ptx/product.h"

enum { ROWS = 64, WARP_ROWS = 16 };

static unsigned n_of(const Form *form) {
    return (unsigned)number_after(form, ".m64n");
}

static void set_types(Form *form) {
    const Scalar *word = type_named("b32").scalar;
    form->operands[D] = (Type){word, 1, n_of(form) * form->types[0].scalar->bits / 64, true};
    form->operands[A] = (Type){word, 1, 4, true};
    form->operands[E] = (Type){word, 1, 1, false};
}

// Of those after the predicate: two scales, and then a flag for each factor in shared memory.
static long immediate(const Trial *t, unsigned index) {
    char *at = strstr(t->form->text, ", q1") + strlen(", q1");
    long value = 0;
    for (unsigned i = 0; i <= index; i++)
        value = *at == ',' ? strtol(at + 1, &at, 10) : 0;
    return value;
}

static uint8_t *registers_for(Trial *t, unsigned row, unsigned in_group, unsigned first) {
    return (uint8_t *)&issuer_of(t)
        ->registers[row / WARP_ROWS * WARP + row % 8 * 4 + in_group][first];
}

static void put_fragments(Trial *t, const Product *product) {
    unsigned run = 32 / product->bits;
    for (unsigned row = 0; row < ROWS; row++) {
        for (unsigned k = 0; k < stored_k(product, A); k++)
            set_bits(registers_for(t, row, k / run % 4, k / run / 4 * 2 + row / 8 % 2),
                     k % run * product->bits, product->bits, product->codes[A][row][k]);
    }
}

// Bytes take metadata from all four threads of a group, and wider elements from the selected pair.
static void put_metadata(Trial *t, const Product *product) {
    unsigned selector = (unsigned)number_after(t->form, "$e, ");
    bool is_wide = product->bits > 8;
    for (unsigned row = 0; row < ROWS; row++) {
        unsigned lower = row / 8 % 2;
        for (unsigned chunk = 0; chunk < (is_wide ? 8 : 16); chunk++)
            set_bits(
                registers_for(t, row, is_wide ? 2 * selector + chunk / 4 : chunk / 8 * 2 + lower,
                              E * INPUT_REGISTERS),
                4 * (is_wide ? chunk % 4 + 4 * lower : chunk % 8), 4, product->choices[row][chunk]);
    }
}

static void put_in_shared(Trial *t, const Product *product, unsigned operand, bool is_transposed) {
    unsigned rows = product->rows[operand];
    Layout layout =
        choose_layout(t, operand, rows, stored_k(product, operand), product->bits, is_transposed);
    put_factor(issuer_of(t)->shared, &layout, product, operand, 0, rows);
    t->arguments[DESCRIPTOR_A + operand] = descriptor_of(&layout, t->arch);
}

static void multiply(Trial *t) {
    const Form *form = t->form;
    const Scalar *sum = form->types[0].scalar;
    unsigned n = n_of(form);
    unsigned k = (unsigned)strtoul(strchr(strstr(form->opcode, ".m64n"), 'k') + 1, NULL, 10);
    Product *product = new_product(t, (unsigned[]){ROWS, n}, k,
                                   (const Scalar *[]){form->types[1].scalar, form->types[2].scalar},
                                   form->types[1].scalar->bits);
    product->is_negated = immediate(t, 0) != immediate(t, 1);
    bool a_is_shared = mentions(t, "%adesc");
    if (a_is_shared)
        put_in_shared(t, product, A, immediate(t, 2));
    else
        put_fragments(t, product);
    put_in_shared(t, product, B, immediate(t, 2 + a_is_shared));
    if (product->is_sparse)
        put_metadata(t, product);
    t->arguments[ENABLE] = pick(t, 4);
    for (unsigned pass = 0; pass < 2; pass++) {
        for (unsigned i = 0; i < ROWS * n; i++) {
            unsigned row = i / n;
            unsigned column = i % n;
            uint8_t *sums = registers_for(t, row, column / 2 % 4, FIRST_OF_D);
            size_t at = (column / 8 * 4 + row / 8 % 2 * 2 + column % 2) * sum->bits;
            double old = t->arguments[ENABLE] ? value_of(sum, bits_at(sums, at, sum->bits)) : 0;
            set_bits(sums, at, sum->bits,
                     pass ? new_sum(product, row, column, old, sum) : random_sum(t, sum, 0));
        }
        if (!pass)
            begin(t);
    }
}

#define WGMMA(text)                                                                                \
    {                                                                                              \
        "@90-90 setp.ne.u32 q1, %enable, 0; wgmma.fence.sync.aligned; !wgmma.mma_async" text       \
        "; wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0",                      \
            .script = multiply, .set_types = set_types                                             \
    }
#define DENSE(n, k, types, a, rest)                                                                \
    WGMMA(".sync.aligned.m64n<" n ">k" k types " $d, " a ", %bdesc, q1" rest)
#define SPARSE(n, k, types, a, selectors, rest)                                                    \
    WGMMA(".sp.sync.aligned.m64n<" n ">k" k types " $d, " a ", %bdesc, $e, <" selectors            \
          ">, q1" rest)
#define EITHER "<%adesc|$a>"
#define SCALES ", <1|-1>, <1|-1>"
#define HALVES ".<f16.f16.f16|f32.f16.f16|f32.bf16.bf16>"
#define FP8 ".<f16|f32>.<e4m3|e5m2>.<e4m3|e5m2>"
#define INT8 "<|.satfinite>.s32.<s8|u8>.<s8|u8>"
#define INTEGER_SIZES "8|16|24|32|48|64|80|96|112|128|144|160|176|192|208|224"
#define OTHER_SIZES "40|56|72|88|104|120|136|152|168|184|200|216|232|240|248|256"

const Row wgmma_rows[] = {
    DENSE("24", "16", HALVES, "%adesc", SCALES ", <0|1>, <0|1>"),
    DENSE("72", "16", HALVES, "$a", SCALES ", <0|1>"),
    DENSE(INTEGER_SIZES "|" OTHER_SIZES, "16", ".<f16|f32>.f16.f16", "%adesc", ", 1, 1, 0, 1"),
    DENSE("8|256", "8", ".f32.tf32.tf32", EITHER, SCALES),
    DENSE("40", "32", FP8, EITHER, SCALES),
    DENSE("48", "32", INT8, EITHER, ""),
    DENSE(INTEGER_SIZES, "32", ".s32.s8.u8", "%adesc", ""),
    DENSE("8|24|256", "256", ".s32.b1.b1.and.popc", EITHER, ""),
    SPARSE("24", "32", HALVES, "%adesc", "0|1", ", <1, 1|-1, 1|1, -1>, <0|1>, <0|1>"),
    SPARSE("8|256", "32", HALVES, "$a", "0|1", ", <1, 1|-1, 1>, <0|1>"),
    SPARSE("8|136", "16", ".f32.tf32.tf32", EITHER, "0|1", SCALES),
    SPARSE("40", "64", FP8, EITHER, "0", ", <1, 1|-1, 1|1, -1>"),
    SPARSE("16|224", "64", INT8, EITHER, "0", ""),
    {0}};
