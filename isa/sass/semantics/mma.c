// MMAs whose sums are in registers: those of one warp, and those of a warpgroup.
#include "isa/sass/semantics/formats.h"
#include "isa/sass/semantics/fragments.h"
#include "isa/sass/semantics/shared_matrix.h"

enum { SOURCE_A, SOURCE_B, SOURCE_C };
enum { LONGEST_GROUP_K = 64 };

static bool is_to_be_computed(const Step *step) {
    return whole_warp_is_here(step) && !step->machine->skips_arithmetic;
}

// Single bits are multiplied a byte at a time.
static bool is_of_bits(const SassMma *mma) {
    return mma->a == ELEMENT_B1;
}

static Element element_of(const SassMma *mma, unsigned operand) {
    return is_of_bits(mma) ? ELEMENT_U8 : operand == SOURCE_A ? mma->a : mma->b;
}

static MatrixProduct product_of(const Step *step) {
    const SassMma *mma = &step->operation->mma;
    bool is_fp4 = mma->type == MMA_FP4;
    Summation bits = {.method = has(step, MOD_XOR) ? SUM_XOR_POPC : SUM_AND_POPC};
    return (MatrixProduct){
        .m = MMA_ROW_GROUP,
        .n = mma->n,
        .k = is_of_bits(mma) ? mma->k / 8U : mma->k,
        .summation = is_of_bits(mma) ? bits : machine_summation(step->machine, mma->a, is_fp4),
        .sum = mma->sum,
        .saturates = has(step, MOD_SAT),
        .is_sparse = mma->sparse,
        .scale_count = !has(step, MOD_SF)  ? 0
                       : has(step, MOD_4X) ? 4
                       : is_fp4            ? 2
                                           : 1,
        .scale = mma->scale};
}

// With 16 rows, registers take turns between the upper and lower eight.
VECTORISED static Factor read_fragment(const Step *step, unsigned operand, size_t k,
                                       float *values) {
    const SassMma *mma = &step->operation->mma;
    const Term *term = source(step, operand);
    Element element = element_of(mma, operand);
    unsigned bits = is_of_bits(mma) ? 8 : mma->input_bits;
    size_t quad_elements = QUAD * 32 / bits;
    size_t halves = operand == SOURCE_A ? mma->m / QUADS : 1;
    for (unsigned word = 0; word < halves * k / quad_elements; word++) {
        float unpacked[SASS_LANES * 8];
        const uint8_t *bytes = (const uint8_t *)register_row(step, term->reg, word);
        (bits == 8 ? unpack_bytes : unpack_elements)(element, bytes, QUADS * quad_elements,
                                                     unpacked);
        float *to = values + word % halves * QUADS * k + word / halves * quad_elements;
        for (size_t row = 0; row < QUADS; row++) {
            for (size_t i = 0; i < quad_elements; i += QUAD)
                memcpy(to + row * k + i, unpacked + row * quad_elements + i, QUAD * sizeof *to);
        }
    }
    for (size_t i = 0; term->negated && i < halves * QUADS * k; i++)
        values[i] = -values[i]; // NOLINT(clang-analyzer-core.uninitialized.Assign)
    if (operand == SOURCE_A && halves == 1)
        memset(values + QUADS * k, 0, QUADS * k * sizeof *values);
    return (Factor){.values = values, .stride = k, .k_stride = 1, .element = element};
}

// The selector says which lanes of each quad hold the choices. It is the last source, unless it is
// 0.
static void expand_fragment(const Step *step, const Term *metadata, Factor *a, float *dense) {
    const SassMma *mma = &step->operation->mma;
    const Term *last = source(step, step->operation->source_count - 1U);
    unsigned selector = last->kind == TERM_IMMEDIATE ? last->value % QUAD : 0;
    unsigned groups =
        mma->input_bits == 32 ? mma->k / 2U : mma->k / (mma->input_bits == 4 ? 8U : 4U);
    SparseChoices choices[MMA_ROW_GROUP];
    for (unsigned row = 0; row < MMA_ROW_GROUP; row++) {
        const uint32_t *words = register_row(step, metadata->reg, 0) + row % QUADS * QUAD +
                                selector * (groups / 4) % QUAD;
        for (unsigned group = 0; group < groups; group++)
            choices[row][group] =
                (mma->input_bits > 8 ? words[group / 4] >> (4 * (group % 4) + 16 * (row / QUADS))
                                     : words[group / 8 * 2 + row / QUADS] >> (4 * (group % 8))) &
                0xf;
    }
    expand_sparse(a, MMA_ROW_GROUP, mma->k, mma->input_bits, choices, dense);
}

// A uniform register says which lanes of each quad hold the scales, and from which byte. A sparse
// MMA has A's in the register after its metadata.
static void read_scales(const Step *step, const MatrixProduct *product, Factor *a, Factor *b) {
    uint32_t selectors = read_scalar(step, SOURCE_C + 3);
    const uint32_t *of_a = register_row(step, source(step, SOURCE_C + 1)->reg, product->is_sparse);
    const uint32_t *of_b = register_row(step, source(step, SOURCE_C + 2)->reg, 0);
    for (unsigned part = 0; part < product->scale_count; part++) {
        for (unsigned row = 0; row < MMA_ROW_GROUP; row++)
            a->scales[row][part] = element_value(
                product->scale, of_a[row % QUADS * QUAD + (selectors >> 2 & 1) * 2 + row / QUADS] >>
                                    ((selectors + part) % 4 * 8));
        for (unsigned column = 0; column < QUADS; column++)
            b->scales[column][part] =
                element_value(product->scale, of_b[column * QUAD + (selectors >> 5 & 3)] >>
                                                  (((selectors >> 3) + part) % 4 * 8));
    }
}

// Where the first of a lane's `pair`th two sums lies. The second is in the next column.
INLINED size_t place_of_pair(size_t halves, size_t pair, size_t lane) {
    return (pair / halves * QUADS + lane % QUAD * 2) * MMA_ROW_GROUP + pair % halves * QUADS +
           lane / QUAD;
}

// `addend` is the source that the products are added to, or NULL.
VECTORISED static void add_products(const Step *step, const MatrixProduct *product, const Factor *a,
                                    const Factor *b, const Term *addend) {
    const SassMma *mma = &step->operation->mma;
    uint32_t sums[MAX_MMA_N * MMA_ROW_GROUP];
    size_t halves = mma->m / QUADS;
    bool is_half = mma->sum == ELEMENT_F16;
    if (halves == 1)
        memset(sums, 0, sizeof *sums * QUADS * MMA_ROW_GROUP);
    for (unsigned word = 0; word < mma->c_registers; word++) {
        const uint32_t *old = register_row(step, addend ? addend->reg : ZERO_REGISTER, word);
        uint32_t *to = sums + place_of_pair(halves, is_half ? word : word / 2, 0);
        if (is_half) {
            float values[2 * SASS_LANES];
            unpack_elements(ELEMENT_F16, (const uint8_t *)old, COUNT_OF(values), values);
            for (size_t i = 0; i < COUNT_OF(values); i++)
                to[i % QUADS * MMA_ROW_GROUP + i / QUADS] = bits_of_float(values[i]);
        } else {
#pragma GCC unroll 32
            EACH_LANE to[place_of_pair(1, 0, lane) + word % 2 * MMA_ROW_GROUP] = old[lane];
        }
    }
    multiply_add(product, a, b, sums);
    for (unsigned word = 0; word < mma->c_registers; word++) {
        const uint32_t *from = sums + place_of_pair(halves, is_half ? word : word / 2, 0);
        Row values;
        if (is_half) {
            EACH_LANE values[lane] = half_of_sum(from[place_of_pair(1, 0, lane)]) |
                                     half_of_sum(from[place_of_pair(1, 0, lane) + MMA_ROW_GROUP])
                                         << 16;
        } else {
#pragma GCC unroll 32
            EACH_LANE values[lane] = from[place_of_pair(1, 0, lane) + word % 2 * MMA_ROW_GROUP];
        }
        write_word(step, word, values);
    }
}

// The rows of A, or the columns of B, of one of Volta's pairs of quads.
static Factor read_volta_fragment(const Step *step, unsigned operand, unsigned pair,
                                  float *values) {
    const Term *term = source(step, operand);
    bool along_k = (term->part == PART_COLUMNS) == (operand == SOURCE_B);
    for (unsigned index = 0; index < QUADS; index++) {
        for (unsigned k = 0; k < QUAD; k++) {
            unsigned lane = pair * QUAD + index / QUAD * 16 + (along_k ? index % QUAD : k);
            unsigned half = along_k ? k : index % QUAD;
            values[index * QUAD + k] = element_value(
                ELEMENT_F16, register_row(step, term->reg, half / 2)[lane] >> (half % 2 * 16));
        }
    }
    return (Factor){.values = values, .stride = QUAD, .k_stride = 1, .element = ELEMENT_F16};
}

// Where one of a lane's eight sums lies among those of its pair of quads.
static size_t volta_place(bool is_half, unsigned lane, unsigned element) {
    unsigned row = lane / 16 * QUAD + (is_half ? lane % QUAD : (lane & 1) + (element & 2));
    unsigned column = is_half ? element : (element & 5) + (lane & 2);
    return column * MMA_ROW_GROUP + row;
}

// Four products of 8 x 8 x 4, of which each step gives two registers.
static void volta_step(const Step *step) {
    MatrixProduct product = product_of(step);
    bool is_half = product.sum == ELEMENT_F16;
    bool adds_halves = has(step, MOD_F16);
    unsigned number = has(step, MOD_STEP1) + 2U * has(step, MOD_STEP2) + 3U * has(step, MOD_STEP3);
    unsigned count = is_half ? 4 : 2;
    unsigned old_count = adds_halves ? 4 : 2;
    unsigned first_old = number * count / old_count * old_count % 8;
    uint32_t sums[QUAD][QUADS * MMA_ROW_GROUP] = {{0}};
    for (unsigned i = 0; i < old_count; i++) {
        const uint32_t *old = register_row(step, source(step, SOURCE_C)->reg, 2 * i / old_count);
        EACH_LANE sums[lane / QUAD % QUAD][volta_place(adds_halves, lane, first_old + i)] =
            adds_halves ? bits_of_float(element_value(ELEMENT_F16, old[lane] >> (i % 2 * 16)))
                        : old[lane];
    }
    for (unsigned pair = 0; pair < QUAD; pair++) {
        float values[2][MMA_ROW_GROUP * QUAD] = {{0}};
        Factor a = read_volta_fragment(step, SOURCE_A, pair, values[0]);
        Factor b = read_volta_fragment(step, SOURCE_B, pair, values[1]);
        multiply_add(&product, &a, &b, sums[pair]);
    }
    Row results[2] = {{0}};
    for (unsigned i = 0; i < count; i++) {
        EACH_LANE {
            uint32_t sum =
                sums[lane / QUAD % QUAD][volta_place(is_half, lane, (number * count + i) % 8)];
            results[2 * i / count][lane] |= is_half ? half_of_sum(sum) << (i % 2 * 16) : sum;
        }
    }
    write_word(step, 0, results[0]);
    write_word(step, 1, results[1]);
}

void run_mma(Step *step) {
    const SassMma *mma = &step->operation->mma;
    if (!is_to_be_computed(step))
        return;
    if (mma->type == MMA_FP16 && mma->k == 4) {
        volta_step(step);
        return;
    }
    MatrixProduct product = product_of(step);
    float values[3][MMA_ROW_GROUP * MAX_MMA_K];
    float scales[2][MMA_ROW_GROUP][MAX_SCALES];
    Factor a = read_fragment(step, SOURCE_A, product.k >> mma->sparse, values[0]);
    Factor b = read_fragment(step, SOURCE_B, product.k, values[1]);
    if (mma->sparse)
        expand_fragment(step, source(step, SOURCE_C + 1), &a, values[2]);
    a.scales = scales[0];
    b.scales = scales[1];
    if (product.scale_count)
        read_scales(step, &product, &a, &b);
    add_products(step, &product, &a, &b, source(step, SOURCE_C));
}

static double fragment_double(const Step *step, unsigned operand, unsigned element, unsigned lane) {
    const Term *term = source(step, operand);
    double value =
        double_of_bits((uint64_t)register_row(step, term->reg, 2 * element + 1)[lane] << 32 |
                       register_row(step, term->reg, 2 * element)[lane]);
    return term->negated ? -value : value;
}

VECTORISED void run_double_mma(Step *step) {
    const SassMma *mma = &step->operation->mma;
    if (!is_to_be_computed(step))
        return;
    unsigned halves = mma->m / QUADS;
    Row sums[8];
    for (unsigned element = 0; element < 2 * halves; element++) {
        EACH_LANE {
            unsigned column = lane % QUAD * 2 + element % 2;
            double sum = fragment_double(step, 2, element, lane);
            for (unsigned k = 0; k < mma->k; k++)
                sum = fma(fragment_double(step, 0, k / QUAD * halves + element / 2,
                                          lane / QUAD * QUAD + k % QUAD),
                          fragment_double(step, 1, k / QUAD, column * QUAD + k % QUAD), sum);
            sums[2 * element][lane] = (uint32_t)bits_of_double(sum);
            sums[2 * element + 1][lane] = (uint32_t)(bits_of_double(sum) >> 32);
        }
    }
    for (unsigned word = 0; word < 4 * halves; word++)
        write_word(step, word, sums[word]);
}

static bool read_group_operand(const Step *step, const Term *descriptors, unsigned operand,
                               MatrixPart part, Factor *factor) {
    bool is_b = operand == SOURCE_B;
    SharedMatrix matrix =
        describe_matrix(step, descriptors, is_b, false, element_of(&step->operation->mma, operand));
    matrix.transposed = descriptors->matrix_flags & (is_b ? TRANSPOSES_B : TRANSPOSES_A);
    matrix.negated = descriptors->matrix_flags & (is_b ? NEGATES_B : NEGATES_A);
    return read_factor(step, step->warp->block, &matrix, part, factor);
}

// Each warp works out its own 16 rows. One with no result only ends a group.
void run_group_mma(Step *step) {
    const SassMma *mma = &step->operation->mma;
    bool a_in_registers = source(step, 0)->kind == TERM_REGISTER;
    const Term *descriptors = source(step, a_in_registers);
    bool is_empty = step->operation->result.reg == ZERO_REGISTER;
    step->operand_count = put_group_mma(
        step->operands, mma, (GroupMmaForm){a_in_registers, step->operation->ends_group, is_empty});
    step->warp->mma_groups += step->operation->ends_group;
    step->machine->disturbed = true;
    if (is_empty || !is_to_be_computed(step))
        return;
    MatrixProduct product = product_of(step);
    unsigned k = (unsigned)product.k;
    float a_values[2][MMA_ROW_GROUP * LONGEST_GROUP_K];
    float b_values[MAX_MMA_N * LONGEST_GROUP_K];
    Factor a = {.values = a_values[0]};
    Factor b = {.values = b_values};
    MatrixPart own_rows = {step->warp->index % WARPGROUP_WARPS * mma->m, mma->m, 0, mma->m,
                           k >> mma->sparse};
    if (a_in_registers)
        a = read_fragment(step, SOURCE_A, own_rows.k, a.values);
    else if (!read_group_operand(step, descriptors, SOURCE_A, own_rows, &a))
        return;
    if (!read_group_operand(step, descriptors, SOURCE_B, (MatrixPart){0, mma->n, 0, mma->n, k}, &b))
        return;
    if (mma->sparse)
        expand_fragment(step, descriptors + 2, &a, a_values[1]);
    add_products(step, &product, &a, &b,
                 read_condition(step, 0, UINT32_MAX) ? descriptors + 1 : NULL);
}

// A group is complete only when it is for all four warps: any of them may then hand its tiles back.
void run_wait_for_mmas(Step *step) {
    SassWarp *warp = step->warp;
    uint64_t groups_left = source(step, 0)->value;
    if (has(step, MOD_DEPBAR) && warp->mma_groups > groups_left) {
        warp->mma_groups_awaited = warp->mma_groups - groups_left;
        warp->hold = HELD_BY_WARPGROUP;
    }
    step->operands[OPERAND_GROUPS_LEFT] = groups_left;
    step->operand_count = has(step, MOD_DEPBAR);
}
