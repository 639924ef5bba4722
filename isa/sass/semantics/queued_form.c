#include "isa/sass/semantics/queued_form.h"

#include "isa/sass/semantics/operands.h"

enum { K_BITS = 256, LONG_K = 96 };

static Element input_element(MmaType kind, unsigned code) {
    static const Element halves[] = {ELEMENT_F16, ELEMENT_BF16, ELEMENT_TF32};
    static const Element bytes[] = {ELEMENT_E4M3, ELEMENT_E5M2, ELEMENT_COUNT,
                                    ELEMENT_E2M3, ELEMENT_E3M2, ELEMENT_E2M1};
    if (kind == MMA_FP16)
        return code < COUNT_OF(halves) ? halves[code] : ELEMENT_COUNT;
    if (kind == MMA_FP8)
        return code < COUNT_OF(bytes) ? bytes[code] : ELEMENT_COUNT;
    return kind == MMA_FP4 ? ELEMENT_E2M1 : code ? ELEMENT_S8 : ELEMENT_U8;
}

static void read_options(const Step *step, QueuedForm *form) {
    for (unsigned i = FIRST_OPTION; i < step->operation->source_count; i++) {
        const Term *term = source(step, i);
        if (term->kind == TERM_TENSOR)
            form->scales = term;
        else if (term->kind == TERM_IMMEDIATE)
            form->sum_shift = term->value & 0xf;
        else if (has(step, MOD_WS))
            form->zero_columns =
                (uint64_t)shared_word(step, term, 1) << 32 | shared_word(step, term, 0);
        else
            form->disabled_lanes = term;
    }
}

// A scale covers 32 or 16 of the elements that are stored for a row of A.
static void read_scaling(const Step *step, uint32_t word, QueuedForm *form) {
    MatrixProduct *product = &form->product;
    if (form->input_bits == 4 && word >> 31 && !product->is_sparse)
        product->k = LONG_K;
    product->sum = ELEMENT_F32;
    product->scale = word >> 23 & 1 ? ELEMENT_E8M0 : ELEMENT_UE4M3;
    product->scale_count = (product->k >> product->is_sparse) /
                           (has(step, MOD_4X) || has(step, MOD_BLOCK16) ? 16 : 32);
    form->first_scale[SOURCE_A] = word >> 29 & 3;
    form->first_scale[SOURCE_B] = word >> 4 & 3;
}

static bool exists(const Step *step, const QueuedForm *form) {
    const MatrixProduct *product = &form->product;
    return (product->m == 128 || product->m == 64 || (product->m == 32 && has(step, MOD_WS))) &&
           product->n && product->n <= MAX_MMA_N && form->inputs[0] != ELEMENT_COUNT &&
           form->inputs[1] != ELEMENT_COUNT &&
           (form->inputs[0] == ELEMENT_TF32) == (form->inputs[1] == ELEMENT_TF32) &&
           (product->sum == ELEMENT_S32) == (step->operation->mma.type == MMA_INT8);
}

bool read_queued_form(const Step *step, QueuedForm *form) {
    static const Element sums[] = {ELEMENT_F16, ELEMENT_F32, ELEMENT_S32, ELEMENT_F32};
    MmaType kind = step->operation->mma.type;
    uint32_t word = read_scalar(step, SOURCE_FORM);
    unsigned blocks = has(step, MOD_2CTA) ? 2 : 1;
    Element a = input_element(kind, word >> 7 & 7);
    unsigned bits = kind == MMA_FP4 ? 4 : kind != MMA_FP16 ? 8 : a == ELEMENT_TF32 ? 32 : 16;
    bool is_sparse = word >> 2 & 1;
    *form = (QueuedForm){.product = {.m = (word >> 24 & 0x1f) * 16 / blocks,
                                     .n = (word >> 17 & 0x3f) * 8,
                                     .k = K_BITS / bits << is_sparse,
                                     .sum = sums[word >> 4 & 3],
                                     .saturates = word >> 3 & 1,
                                     .is_sparse = is_sparse},
                         .blocks = blocks,
                         .inputs = {a, input_element(kind, word >> 10 & 7)},
                         .input_bits = bits,
                         .negated = {word >> 13 & 1, word >> 14 & 1},
                         .transposed = {word >> 15 & 1, word >> 16 & 1},
                         .selector = word & 3};
    read_options(step, form);
    if (form->scales)
        read_scaling(step, word, form);
    if (!exists(step, form)) {
        machine_fault(step->machine, FAULT_ILLEGAL_INSTRUCTION, lowest_bit(step->lanes),
                      "its instruction descriptor has a shape or types that do not exist");
        return false;
    }
    bool repeats = has(step, MOD_WS) || (blocks == 2 && !is_sparse);
    form->parts = repeats ? TENSOR_LANES / (unsigned)form->product.m : 1;
    form->product.summation = machine_summation(step->machine, a, kind == MMA_FP4);
    return true;
}

unsigned first_column_of_b(const QueuedForm *form) {
    return form->zero_columns >> 56 & 0x3f;
}

// Runs of zeroed and of used columns take turns. Each part of N says which comes first, and how
// much of that is past.
bool column_is_zero(const QueuedForm *form, unsigned column) {
    uint64_t descriptor = form->zero_columns;
    unsigned width = (unsigned)form->product.n / form->parts;
    unsigned part = column / width;
    unsigned zeroed = (descriptor >> 40 & 0xff) + 1;
    unsigned used = (descriptor >> 48 & 0xff) + 1;
    unsigned start =
        (descriptor >> (32 + part) & 1 ? 0 : zeroed) + (uint8_t)(descriptor >> 8 * part);
    return descriptor >> 39 & 1 && (start + column % width) % (zeroed + used) < zeroed;
}
