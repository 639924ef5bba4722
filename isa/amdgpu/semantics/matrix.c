// MFMA. Lane l of A has row l % M of block l / M % blocks, and the lanes beyond those have further
// runs of K; B is laid out alike. EXEC is ignored.
#include "isa/amdgpu/semantics/numerics.h"
#include "isa/amdgpu/semantics/wave.h"

enum { MOST_SUM_REGISTERS = 32, MOST_FACTOR_REGISTERS = 4, MOST_SIDE = 32, SUM_ROW_GROUP = 4 };

// The lane that stands in for one of B, by blgp.
static unsigned patterned_lane(unsigned pattern, unsigned lane) {
    if (pattern >= 4)
        return lane % 16 + 16 * (pattern - 4);
    return pattern == 3 ? (lane + 16) % WAVE_LANES
           : pattern    ? lane % 32 + 32 * (pattern - 1)
                        : lane;
}

static unsigned lane_of_factor(const AmdOperation *operation, unsigned factor, unsigned block,
                               unsigned row, unsigned run) {
    const MatrixForm *form = &operation->form.matrix;
    if (form->sum == ELEMENT_F64 || form->sparse)
        return (run * form->blocks + block) * form->m + row;
    if (factor == 0)
        block = (block >> operation->block_bits << operation->block_bits) + operation->block;
    return patterned_lane(factor ? operation->lane_pattern : 0,
                          (run * form->blocks + block % form->blocks) * form->m + row);
}

static unsigned runs_of(const MatrixForm *form) {
    return WAVE_LANES / ((unsigned)form->m * form->blocks);
}

static Factor read_factor(const AmdStep *step, unsigned factor, unsigned block, float *values) {
    const MatrixForm *form = &step->operation->form.matrix;
    const Argument *argument = &step->operation->sources[factor];
    Element element = factor ? form->b : form->a;
    size_t k = factor ? form->k : form->k >> form->sparse;
    size_t length = k / runs_of(form);
    memset(values, 0, sizeof *values * MMA_ROW_GROUP * k);
    for (unsigned row = 0; row < form->m; row++) {
        for (unsigned run = 0; run < runs_of(form); run++) {
            unsigned lane = lane_of_factor(step->operation, factor, block, row, run);
            uint32_t words[MOST_FACTOR_REGISTERS] = {0};
            for (unsigned i = 0; i < min_u64(max_u64(argument->count, 1), COUNT_OF(words)); i++)
                words[i] = lane_value(step->wave, argument, i, lane);
            unpack_elements(element, (const uint8_t *)words, length,
                            values + row * k + run * length);
        }
    }
    return (Factor){.values = values, .stride = k, .k_stride = 1, .element = element};
}

// A lane has the choices for its own run of A. Its register holds several sets of them, of which
// abid picks one unless cbsz is set.
static void expand_a(const AmdStep *step, Factor *a, float *dense) {
    const AmdOperation *operation = step->operation;
    const MatrixForm *form = &operation->form.matrix;
    unsigned groups = form->k / runs_of(form) / 4;
    unsigned first_bit = operation->block_bits % 4 ? 0 : operation->block * groups * 4 % 32;
    SparseChoices choices[MOST_SIDE];
    EACH_WAVE_LANE {
        uint32_t word = lane_value(step->wave, &operation->sources[2], 0, lane) >> first_bit;
        for (unsigned group = 0; group < groups; group++)
            choices[lane % form->m][lane / form->m * groups + group] = word >> 4 * group & 0xf;
    }
    expand_sparse(a, form->m, form->k, element_bits(form->a), choices, dense);
}

// The sums' rows go in groups of four: along a lane's registers within a group, and then from one
// run of N lanes to the next.
static uint32_t *row_of_sums(const MatrixForm *form, unsigned block, size_t row, WaveRow *sums) {
    size_t groups_across = WAVE_LANES / form->n;
    size_t group = ((size_t)block * form->m + row) / SUM_ROW_GROUP;
    return sums[group / groups_across * SUM_ROW_GROUP + row % SUM_ROW_GROUP] +
           group % groups_across * form->n;
}

static void add_block(const AmdStep *step, unsigned block, WaveRow *sums) {
    const MatrixForm *form = &step->operation->form.matrix;
    MatrixProduct product = {.m = max_u64(form->m, MMA_ROW_GROUP),
                             .n = form->n,
                             .k = form->k,
                             .summation = machine_summation(&step->machine->base, form->a, false),
                             .sum = form->sum,
                             .is_sparse = form->sparse};
    if (form->half_rate)
        product.summation.block /= 2;
    float values[3][MOST_SIDE * MAX_MMA_K];
    Factor a = read_factor(step, 0, block, values[0]);
    Factor b = read_factor(step, 1, block, values[1]);
    if (form->sparse)
        expand_a(step, &a, values[2]);
    uint32_t by_columns[MOST_SIDE * MOST_SIDE];
    memset(by_columns, 0, sizeof *by_columns * product.m * product.n);
    for (size_t row = 0; row < form->m; row++) {
        const uint32_t *from = row_of_sums(form, block, row, sums);
        for (size_t column = 0; column < form->n; column++)
            by_columns[column * product.m + row] = from[column];
    }
    multiply_add(&product, &a, &b, by_columns);
    for (size_t row = 0; row < form->m; row++) {
        uint32_t *to = row_of_sums(form, block, row, sums);
        for (size_t column = 0; column < form->n; column++)
            to[column] = by_columns[column * product.m + row];
    }
}

static double read_double(const AmdStep *step, unsigned source, unsigned pair, unsigned lane) {
    const Argument *argument = &step->operation->sources[source];
    double value =
        double_of_bits((uint64_t)lane_value(step->wave, argument, 2 * pair + 1, lane) << 32 |
                       lane_value(step->wave, argument, 2 * pair, lane));
    return step->operation->negate_low >> source & 1 ? -value : value;
}

// FP64 sums have successive rows 16 lanes apart.
VECTORISED static void multiply_doubles(const AmdStep *step, WaveRow *sums) {
    const AmdOperation *operation = step->operation;
    const MatrixForm *form = &operation->form.matrix;
    for (size_t pair = 0; 2 * pair < operation->result.count; pair++) {
        EACH_WAVE_LANE {
            unsigned row = lane / 16 + SUM_ROW_GROUP * (unsigned)pair;
            unsigned block = lane % 16 / form->n;
            double sum = read_double(step, 2, (unsigned)pair, lane);
            for (unsigned k = 0; k < form->k; k++)
                sum = fma(
                    read_double(step, 0, 0, lane_of_factor(operation, 0, block, row, k)),
                    read_double(step, 1, 0, lane_of_factor(operation, 1, block, lane % form->n, k)),
                    sum);
            sums[2 * pair][lane] = (uint32_t)bits_of_double(sum);
            sums[2 * pair + 1][lane] = (uint32_t)(bits_of_double(sum) >> 32);
        }
    }
}

void amd_matrix(const AmdStep *step) {
    if (step->machine->base.skips_arithmetic)
        return;
    const AmdOperation *operation = step->operation;
    WaveRow sums[MOST_SUM_REGISTERS] = {0};

    if (operation->form.matrix.sum == ELEMENT_F64) {
        multiply_doubles(step, sums);
    } else {
        const Argument *addend =
            operation->form.matrix.sparse ? &operation->result : &operation->sources[2];
        for (unsigned word = 0; word < operation->result.count; word++)
            EACH_WAVE_LANE sums[word][lane] =
                lane_value(step->wave, addend, addend->kind == ARGUMENT_VECTOR ? word : 0, lane);
        for (unsigned block = 0; block < operation->form.matrix.blocks; block++)
            add_block(step, block, sums);
    }
    memcpy(step->wave->registers[operation->result.first], sums,
           operation->result.count * sizeof(WaveRow));
}
