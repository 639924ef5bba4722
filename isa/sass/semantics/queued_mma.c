// Blackwell's MMAs, which one thread issues for a block or a pair, with their sums in tensor
// memory.
#include "isa/sass/semantics/shared_matrix.h"
#include "isa/sass/semantics/signals.h"
#include "isa/sass/semantics/sums.h"
#include "isa/sass/semantics/tensor_memory.h"

enum { SOURCE_A, SOURCE_B, SOURCE_SUMS, SOURCE_METADATA, SOURCE_FORM, FIRST_OPTION };
enum { K_BYTES = 32 };

// What the instruction descriptor and the optional operands say.
typedef struct {
    unsigned blocks, rows, n, k; // `rows` is each block's share of M
    Element a, b, sum;
    bool negated[2], transposed[2], saturates;

    const Term *scales; // the addresses of A's and B's, or NULL
    Element scale;
    unsigned scale_count, first_scale[2];

    const Term *disabled_lanes; // or NULL
    unsigned sum_shift;         // the old sums are divided by 2 to this
} Form;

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

// Returns why it cannot be run, or NULL.
static const char *read_form(const Step *step, Form *form) {
    static const Element sums[] = {ELEMENT_F16, ELEMENT_F32, ELEMENT_S32, ELEMENT_F32};
    MmaType kind = step->operation->mma.type;
    uint32_t word = read_scalar(step, SOURCE_FORM);
    unsigned blocks = has(step, MOD_2CTA) ? 2 : 1;
    *form = (Form){.blocks = blocks,
                   .rows = (word >> 24 & 0x1f) * 16 / blocks,
                   .n = (word >> 17 & 0x3f) * 8,
                   .a = input_element(kind, word >> 7 & 7),
                   .b = input_element(kind, word >> 10 & 7),
                   .sum = sums[word >> 4 & 3],
                   .negated = {word >> 13 & 1, word >> 14 & 1},
                   .transposed = {word >> 15 & 1, word >> 16 & 1},
                   .saturates = word >> 3 & 1,
                   .scale = word >> 23 & 1 ? ELEMENT_E8M0 : ELEMENT_E4M3,
                   .scale_count = has(step, MOD_4X) ? 4
                                  : kind == MMA_FP4 ? 2
                                                    : 1,
                   .first_scale = {word >> 29 & 3, word >> 4 & 3}};
    for (unsigned i = FIRST_OPTION; i < step->operation->source_count; i++) {
        const Term *term = source(step, i);
        form->scales = term->kind == TERM_TENSOR ? term : form->scales;
        form->disabled_lanes = term->kind == TERM_UNIFORM ? term : form->disabled_lanes;
        form->sum_shift = term->kind == TERM_IMMEDIATE ? term->value & 0xf : form->sum_shift;
    }
    form->sum = form->scales ? ELEMENT_F32 : form->sum;
    form->k = kind == MMA_FP4           ? 2 * K_BYTES
              : kind != MMA_FP16        ? K_BYTES
              : form->a == ELEMENT_TF32 ? K_BYTES / 4
                                        : K_BYTES / 2;
    if (word & 4)
        return "sparse tcgen05 MMA is not supported";
    if (form->scales && word >> 31)
        return "tcgen05 MMA with K = 96 is not supported";
    bool sound = (form->rows == 64 || form->rows == 128) && form->n && form->n <= MAX_MMA_N &&
                 form->a != ELEMENT_COUNT && form->b != ELEMENT_COUNT &&
                 (form->a == ELEMENT_TF32) == (form->b == ELEMENT_TF32) &&
                 (form->sum == ELEMENT_S32) == (kind == MMA_INT8);
    return sound ? NULL : "its instruction descriptor has a shape or types that do not exist";
}

// One block's 64 rows take 16 lanes of each quarter. In a pair they take the lower half of the
// lanes for the first half of N, and the upper for the rest.
static bool is_folded(const Form *form) {
    return form->blocks == 2 && form->rows == 64;
}

static unsigned lane_of_row(const Form *form, uint32_t address, unsigned row) {
    return form->blocks == 1 && form->rows == 64
               ? row / 16 * QUARTER_LANES + (row % 16 + lane_at(address)) % QUARTER_LANES
               : row;
}

static bool read_shared_operand(const Step *step, const Form *form, const SassBlock *block,
                                unsigned operand, MatrixPart part, Factor *factor) {
    SharedMatrix matrix =
        describe_matrix(step, source(step, operand), 0, true, operand ? form->b : form->a);
    matrix.transposed = form->transposed[operand];
    matrix.negated = form->negated[operand];
    matrix.padded = form->k == K_BYTES && element_bits(matrix.element) < 8;
    return read_factor(step, block, &matrix, part, factor);
}

// Where K is 32, each element has a byte; four bits lie in its middle.
static bool read_a(const Step *step, const Form *form, const SassBlock *block, Factor *a) {
    if (source(step, SOURCE_A)->kind == TERM_MATRIX)
        return read_shared_operand(step, form, block, SOURCE_A,
                                   (MatrixPart){0, form->rows, 0, form->rows, form->k}, a);
    uint32_t address = tensor_address(step, source(step, SOURCE_A), 0);
    TensorColumn *columns = reach_columns(step, block, address, K_BYTES / 4);
    a->stride = form->k;
    a->k_stride = 1;
    for (unsigned row = 0; columns && row < form->rows; row++) {
        uint32_t words[K_BYTES / 4];
        for (unsigned i = 0; i < COUNT_OF(words); i++)
            words[i] = columns[i][lane_of_row(form, address, row)];
        const uint8_t *bytes = (const uint8_t *)words;
        float *values = a->values + row * a->stride;
        if (form->k != K_BYTES)
            unpack_elements(form->a, bytes, form->k, values);
        for (unsigned i = 0; form->k == K_BYTES && i < K_BYTES; i++)
            values[i] =
                element_value(form->a, (unsigned)bytes[i] >> (form->a == ELEMENT_E2M1 ? 2 : 0));
        for (unsigned i = 0; form->negated[SOURCE_A] && i < form->k; i++)
            values[i] = -values[i];
    }
    return columns != NULL;
}

// Each 32 rows have their scales in one column, a byte for each part of K, with a copy in every
// quarter that needs them.
static bool apply_scales(const Step *step, const Form *form, const SassBlock *block,
                         unsigned operand, Factor *factor) {
    unsigned rows = operand ? form->n : form->rows;
    unsigned fold = operand && is_folded(form) ? rows / 2 : rows;
    TensorColumn *columns = reach_columns(step, block, tensor_address(step, form->scales, operand),
                                          (unsigned)divide_up(fold, QUARTER_LANES));
    unsigned run = form->k / form->scale_count;
    for (unsigned row = 0; columns && row < rows; row++) {
        uint32_t word =
            columns[row % fold / QUARTER_LANES][row % fold % QUARTER_LANES + row / fold * 64];
        for (unsigned part = 0; part < form->scale_count; part++) {
            uint32_t byte = word >> ((form->first_scale[operand] + part) % 4 * 8);
            float scale =
                element_value(form->scale, form->scale == ELEMENT_E4M3 ? byte & 0x7f : byte);
            for (unsigned k = part * run; k < (part + 1) * run; k++)
                factor->values[row * factor->stride + k * factor->k_stride] *= scale;
        }
    }
    return columns != NULL;
}

static uint32_t old_sum(const Form *form, uint32_t stored) {
    if (!form->sum_shift)
        return stored;
    return form->sum == ELEMENT_F16
               ? narrow_to_half(ldexp(widen_half(stored & 0xffff, false), -(int)form->sum_shift),
                                false, ROUND_NEAREST)
               : bits_of_float(ldexpf(float_of_bits(stored), -(int)form->sum_shift));
}

VECTORISED static void add_to_sums(const Step *step, const Form *form, const SassBlock *block,
                                   const float *products) {
    uint32_t address = tensor_address(step, source(step, SOURCE_SUMS), 0);
    unsigned width = is_folded(form) ? form->n / 2 : form->n;
    TensorColumn *columns = reach_columns(step, block, address, width);
    uint32_t kept = read_condition(step, 0, UINT32_MAX);
    bool plain = form->sum == ELEMENT_F32 && form->rows == TENSOR_LANES && !form->sum_shift &&
                 !form->disabled_lanes;
    for (unsigned n = 0; columns && n < form->n; n++, products += form->rows) {
        uint32_t *restrict sums = columns[n % width];
        for (unsigned row = 0; plain && row < TENSOR_LANES; row++)
            sums[row] = accumulate(ELEMENT_F32, false, sums[row] & kept, products[row]);
        for (unsigned row = 0; !plain && row < form->rows; row++) {
            unsigned lane = lane_of_row(form, address, row) + n / width * 64;
            unsigned word = (block->rank % form->blocks * TENSOR_LANES + lane) / 32;
            if (!form->disabled_lanes ||
                !(shared_word(step, form->disabled_lanes, word) & bit(lane % 32)))
                sums[lane] = accumulate(form->sum, form->saturates,
                                        old_sum(form, sums[lane] & kept), products[row]);
        }
    }
}

static void report_mma(Step *step, const Form *form) {
    bool a_is_shared = source(step, SOURCE_A)->kind == TERM_MATRIX;
    const uint64_t operands[] = {
        [OPERAND_MMA_TYPE] = step->operation->mma.type == MMA_FP4 ? MMA_FP4 : mma_type_of(form->a),
        [OPERAND_MMA_M] = form->rows,
        [OPERAND_MMA_N] = form->n,
        [OPERAND_MMA_K] = form->k,
        [OPERAND_A_BYTES] = a_is_shared ? (uint64_t)form->rows * K_BYTES : 0,
        [OPERAND_B_BYTES] = (uint64_t)form->n * K_BYTES / form->blocks};
    memcpy(step->operands, operands, sizeof operands);
    step->operand_count = COUNT_OF(operands);
}

// In a pair, each block has half of A's rows and of the sums', and half of B, which both use.
void run_queued_mma(Step *step) {
    Form form;
    SassBlock *blocks[2];
    const char *problem = read_form(step, &form);
    if (problem)
        machine_fault(step->machine, FAULT_ILLEGAL_INSTRUCTION, lowest_bit(step->lanes), "%s",
                      problem);
    if (problem || !blocks_acted_on(step, blocks))
        return;
    step->machine->disturbed = true;
    report_mma(step, &form);
    if (step->machine->skips_arithmetic)
        return;
    Factor a;
    Factor b;
    float products[MAX_MMA_M * MAX_MMA_N];
    unsigned share = form.n / form.blocks;
    for (unsigned i = 0; i < form.blocks; i++) {
        if (!read_shared_operand(step, &form, blocks[i], SOURCE_B,
                                 (MatrixPart){0, share, i * share, form.n, form.k}, &b))
            return;
    }
    if (form.scales && !apply_scales(step, &form, blocks[0], SOURCE_B, &b))
        return;
    for (unsigned i = 0; i < form.blocks; i++) {
        if (!read_a(step, &form, blocks[i], &a) ||
            (form.scales && !apply_scales(step, &form, blocks[i], SOURCE_A, &a)))
            return;
        multiply_factors(&a, &b, form.rows, form.n, form.k, products);
        add_to_sums(step, &form, blocks[i], products);
    }
}

void run_commit_mmas(Step *step) {
    uint32_t address = cluster_address(step->warp, uniform_address(step, source(step, 0), 0));
    uint32_t multicast = has(step, MOD_MULTICAST) ? read_scalar(step, 2) & 0xffff : 0;
    signal_mbarrier(step, address, multicast, (MbarrierUpdate){.arrivals = 1});
    report_signal(step, address, multicast, (MbarrierUpdate){.arrivals = 1});
}
