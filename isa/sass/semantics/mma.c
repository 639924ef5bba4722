// MMAs whose sums are in registers: those of one warp, and those of a warpgroup. In a fragment, the
// four lanes of a quad share a row.
#include "isa/sass/semantics/access.h"
#include "isa/sass/semantics/shared_matrix.h"
#include "isa/sass/semantics/sums.h"

enum { QUAD = 4, QUADS = 8, MAX_SUM_REGISTERS = 128 };

static bool whole_warp_is_here(const Step *step) {
    if (step->lanes != UINT32_MAX)
        machine_fault(step->machine, FAULT_TRAP, lowest_bit(step->lanes),
                      "only the lanes 0x%08x have come to an instruction that needs all 32",
                      step->lanes);
    return step->lanes == UINT32_MAX;
}

static bool is_to_be_computed(const Step *step) {
    return whole_warp_is_here(step) && !step->machine->skips_arithmetic;
}

// With 16 rows, registers take turns between the upper and lower eight.
static void read_fragment(const Step *step, const Term *term, Element element, unsigned rows,
                          unsigned k, Factor *factor) {
    size_t quad_elements = QUAD * 32 / element_bits(element);
    size_t halves = rows / QUADS;
    factor->stride = k;
    factor->k_stride = 1;
    for (unsigned word = 0; word < halves * k / quad_elements; word++) {
        float values[SASS_LANES * 8];
        unpack_elements(element, (const uint8_t *)register_row(step, term->reg, word),
                        QUADS * quad_elements, values);
        float *to = factor->values + word % halves * QUADS * k + word / halves * quad_elements;
        for (size_t row = 0; row < QUADS; row++) {
            for (size_t i = 0; i < quad_elements; i++)
                to[row * k + i] = term->negated ? -values[row * quad_elements + i]
                                                : values[row * quad_elements + i];
        }
    }
}

// The four bits that say which two of a group of four are stored, or for TF32 which one of two.
static unsigned sparse_choice(const uint32_t *metadata, const SassMma *mma, unsigned selector,
                              unsigned row, unsigned group) {
    unsigned groups = mma->k / (mma->a == ELEMENT_TF32 ? 2U : 4U);
    const uint32_t *words = metadata + row % QUADS * QUAD + selector * (groups / 4) % QUAD;
    if (element_bits(mma->a) > 8)
        return words[group / 4] >> (4 * (group % 4) + 16 * (row / QUADS)) & 0xf;
    return words[group / 8 * 2 + row / QUADS] >> (4 * (group % 8)) & 0xf;
}

// The metadata and its selector are the last two sources.
static void expand_sparse(const Step *step, Factor *a) {
    const SassMma *mma = &step->operation->mma;
    unsigned last = step->operation->source_count - 1U;
    const uint32_t *metadata = register_row(step, source(step, last - 1)->reg, 0);
    unsigned width = mma->a == ELEMENT_TF32 ? 2 : 4;
    float dense[MMA_ROW_GROUP][MAX_MMA_K] = {{0}};
    for (unsigned row = 0; row < MMA_ROW_GROUP; row++) {
        for (unsigned stored = 0; stored < mma->k / 2U; stored++) {
            unsigned group = stored / (width / 2);
            unsigned choice =
                sparse_choice(metadata, mma, source(step, last)->value % QUAD, row, group);
            unsigned place = width == 2 ? choice >> 1 & 1 : choice >> (2 * (stored % 2)) & 3;
            // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): all of A has been read
            dense[row][group * width + place] = a->values[row * a->stride + stored * a->k_stride];
        }
    }
    memcpy(a->values, dense, sizeof dense);
    a->stride = MAX_MMA_K;
    a->k_stride = 1;
}

// `addend` is the source that the products are added to, or NULL.
VECTORISED static void add_products(const Step *step, const Factor *a, const Factor *b,
                                    const Term *addend) {
    const SassMma *mma = &step->operation->mma;
    float products[MAX_MMA_N * MMA_ROW_GROUP];
    multiply_factors(a, b, MMA_ROW_GROUP, mma->n, mma->k, products);
    Row sums[MAX_SUM_REGISTERS];
    size_t halves = mma->m / QUADS;
    for (unsigned word = 0; word < mma->c_registers; word++) {
        const uint32_t *old = register_row(step, addend ? addend->reg : ZERO_REGISTER, word);
        size_t pair = mma->sum == ELEMENT_F16 ? word : word / 2;
        const float *first =
            products + pair / halves * QUADS * MMA_ROW_GROUP + pair % halves * QUADS;
        FloatRow gathered[2];
        for (unsigned i = mma->sum == ELEMENT_F16 ? 0 : word % 2,
                      end = mma->sum == ELEMENT_F16 ? 2 : i + 1;
             i < end; i++)
            EACH_LANE gathered[i][lane] =
                first[(lane % QUAD * 2 + i) * MMA_ROW_GROUP + lane / QUAD];
        if (mma->sum == ELEMENT_F32)
            EACH_LANE sums[word][lane] =
                accumulate(ELEMENT_F32, false, old[lane], gathered[word % 2][lane]);
        else if (mma->sum == ELEMENT_S32)
            EACH_LANE sums[word][lane] =
                accumulate(ELEMENT_S32, has(step, MOD_SAT), old[lane], gathered[word % 2][lane]);
        else
            EACH_LANE sums[word][lane] =
                accumulate(ELEMENT_F16, false, old[lane], gathered[0][lane]) |
                accumulate(ELEMENT_F16, false, old[lane] >> 16, gathered[1][lane]) << 16;
    }
    for (unsigned word = 0; word < mma->c_registers; word++)
        write_word(step, word, sums[word]);
}

// Element k of row `index` of A, or of column `index` of B, for one of Volta's pairs of quads.
static float volta_element(const Step *step, unsigned operand, unsigned pair, unsigned index,
                           unsigned k) {
    bool along_k = (source(step, operand)->part == PART_COLUMNS) == (operand == 1);
    unsigned lane = pair * QUAD + index / QUAD * 16 + (along_k ? index % QUAD : k);
    unsigned half = along_k ? k : index % QUAD;
    return element_value(ELEMENT_F16,
                         register_row(step, source(step, operand)->reg, half / 2)[lane] >>
                             (half % 2 * 16));
}

// Four products of 8 x 8 x 4, of which each step gives two registers.
static void volta_step(const Step *step) {
    Element sum = step->operation->mma.sum;
    unsigned number = has(step, MOD_STEP1) + 2U * has(step, MOD_STEP2) + 3U * has(step, MOD_STEP3);
    unsigned count = sum == ELEMENT_F16 ? 4 : 2;
    Row sums[2] = {{0}};
    for (unsigned i = 0; i < count; i++) {
        unsigned element = (number * count + i) % 8;
        unsigned word = 2 * i / count;
        unsigned shift = sum == ELEMENT_F16 ? i % 2 * 16 : 0;
        EACH_LANE {
            unsigned row =
                lane / 16 * QUAD + (sum == ELEMENT_F16 ? lane % QUAD : (lane & 1) + (element & 2));
            unsigned column = sum == ELEMENT_F16 ? element : (element & 5) + (lane & 2);
            float product = 0;
            for (unsigned k = 0; k < QUAD; k++)
                product += volta_element(step, 0, lane / QUAD % QUAD, row, k) *
                           volta_element(step, 1, lane / QUAD % QUAD, column, k);
            uint32_t old = register_row(step, source(step, 2)->reg, word)[lane] >> shift;
            sums[word][lane] |= accumulate(sum, false, old, product) << shift;
        }
    }
    write_word(step, 0, sums[0]);
    write_word(step, 1, sums[1]);
}

void run_mma(Step *step) {
    const SassMma *mma = &step->operation->mma;
    if (!is_to_be_computed(step))
        return;
    if (mma->type == MMA_FP16 && mma->k == 4) {
        volta_step(step);
        return;
    }
    Factor a;
    Factor b;
    if (mma->m < MMA_ROW_GROUP)
        memset(a.values, 0, sizeof(float) * MMA_ROW_GROUP * mma->k);
    read_fragment(step, source(step, 0), mma->a, mma->m, mma->sparse ? mma->k / 2U : mma->k, &a);
    read_fragment(step, source(step, 1), mma->b, QUADS, mma->k, &b);
    if (mma->sparse)
        expand_sparse(step, &a);
    add_products(step, &a, &b, source(step, 2));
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

static bool read_group_operand(const Step *step, const Term *descriptors, bool is_b,
                               MatrixPart part, Factor *factor) {
    const SassMma *mma = &step->operation->mma;
    SharedMatrix matrix = describe_matrix(step, descriptors, is_b, false, is_b ? mma->b : mma->a);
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
    unsigned stored_k = mma->sparse ? mma->k / 2U : mma->k;
    step->operand_count = put_group_mma(
        step->operands, mma, (GroupMmaForm){a_in_registers, step->operation->ends_group, is_empty});
    step->warp->mma_groups += step->operation->ends_group;
    step->machine->disturbed = true;
    if (is_empty || !is_to_be_computed(step))
        return;
    Factor a;
    Factor b;
    MatrixPart own_rows = {step->warp->index % WARPGROUP_WARPS * mma->m, mma->m, 0, mma->m,
                           stored_k};
    if (a_in_registers)
        read_fragment(step, source(step, 0), mma->a, mma->m, stored_k, &a);
    else if (!read_group_operand(step, descriptors, false, own_rows, &a))
        return;
    if (!read_group_operand(step, descriptors, true, (MatrixPart){0, mma->n, 0, mma->n, mma->k},
                            &b))
        return;
    if (mma->sparse)
        expand_sparse(step, &a);
    add_products(step, &a, &b, read_condition(step, 0, UINT32_MAX) ? descriptors + 1 : NULL);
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

// An 8 x 8 matrix of 16-bit elements, of which each lane has two.
static void transpose(uint32_t *words) {
    uint16_t before[QUADS][QUADS];
    memcpy(before, words, sizeof before);
    EACH_LANE words[lane] = before[lane % QUAD * 2][lane / QUAD] |
                            (uint32_t)before[lane % QUAD * 2 + 1][lane / QUAD] << 16;
}

// Eight lanes give the addresses of each matrix's rows.
static bool reach_matrix_rows(const Step *step, uint8_t **rows) {
    LaneAddresses addresses;
    take_addresses(step, &addresses);
    return whole_warp_is_here(step) &&
           reach_each(step, &addresses, (uint32_t)low_bits(QUADS * step->operation->count),
                      step->operation->access_bytes, rows);
}

void run_load_matrices(Step *step) {
    uint8_t *rows[SASS_LANES];
    for (unsigned i = 0, count = reach_matrix_rows(step, rows) ? step->operation->count : 0;
         i < count; i++) {
        Row words;
        for (unsigned row = 0; row < QUADS; row++)
            memcpy(words + row * QUAD, rows[i * QUADS + row], QUAD * sizeof *words);
        if (has(step, MOD_MT88))
            transpose(words);
        write_word(step, i, words);
    }
}

void run_store_matrices(Step *step) {
    uint8_t *rows[SASS_LANES];
    step->machine->disturbed = true;
    for (unsigned i = 0, count = reach_matrix_rows(step, rows) ? step->operation->count : 0;
         i < count; i++) {
        Row words;
        read_word(step, source(step, 1), i, words);
        if (has(step, MOD_MT88))
            transpose(words);
        for (unsigned row = 0; row < QUADS; row++)
            memcpy(rows[i * QUADS + row], words + row * QUAD, QUAD * sizeof *words);
    }
}

void run_transpose_matrix(Step *step) {
    Row words;
    read_bits(step, 0, words);
    transpose(words);
    write_result(step, words);
}
