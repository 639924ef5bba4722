// MFMA. Lane l of A has row l % M of block l / M % blocks, and the lanes beyond those have further
// runs of K; B is laid out alike. EXEC is ignored.
#include "isa/amdgpu/semantics/numerics.h"
#include "isa/amdgpu/semantics/wave.h"
#include "sim/base/bytes.h"

enum { MOST_SUM_REGISTERS = 32, MOST_SIDE = 32, SUM_ROW_GROUP = 4 };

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
    if (form->sum == ELEMENT_F64)
        return (run * form->blocks + block) * form->m + row;
    if (factor == 0)
        block = (block >> operation->block_bits << operation->block_bits) + operation->block;
    return patterned_lane(factor ? operation->lane_pattern : 0,
                          (run * form->blocks + block % form->blocks) * form->m + row);
}

static unsigned runs_of(const MatrixForm *form) {
    return WAVE_LANES / ((unsigned)form->m * form->blocks);
}

static void read_factor(const AmdStep *step, unsigned factor, unsigned block, Factor *out) {
    const MatrixForm *form = &step->operation->form.matrix;
    const Argument *argument = &step->operation->sources[factor];
    Element element = factor ? form->b : form->a;
    unsigned length = form->k / runs_of(form);
    out->stride = form->k;
    out->k_stride = 1;
    memset(out->values, 0, sizeof(float) * MMA_ROW_GROUP * form->k);
    for (unsigned row = 0; row < form->m; row++) {
        for (unsigned run = 0; run < runs_of(form); run++) {
            unsigned lane = lane_of_factor(step->operation, factor, block, row, run);
            uint8_t bytes[sizeof(uint64_t)];
            store_little_endian(bytes,
                                lane_value(step->wave, argument, 0, lane) |
                                    (argument->count > 1
                                         ? (uint64_t)lane_value(step->wave, argument, 1, lane) << 32
                                         : 0),
                                sizeof bytes);
            float *values = out->values + (size_t)row * form->k + (size_t)run * length;

            if (element == ELEMENT_F32)
                memcpy(values, bytes, sizeof(float));
            else if (form->type != MMA_FP8)
                unpack_elements(element, bytes, length, values);
            for (unsigned i = 0; form->type == MMA_FP8 && i < min_u64(length, sizeof bytes); i++)
                values[i] = widen_byte(bytes[i], element == ELEMENT_E4M3 ? FP8 : BF8);
        }
    }
}

// The sums' rows go in groups of four: along a lane's registers within a group, and then from one
// run of N lanes to the next.
VECTORISED static void add_block(const AmdStep *step, unsigned block, WaveRow *sums) {
    const MatrixForm *form = &step->operation->form.matrix;
    Factor a;
    Factor b;
    float products[MOST_SIDE * MOST_SIDE];
    size_t height = max_u64(form->m, MMA_ROW_GROUP);
    read_factor(step, 0, block, &a);
    read_factor(step, 1, block, &b);
    multiply_factors(&a, &b, height, form->n, form->k, products);
    unsigned groups_across = WAVE_LANES / form->n;
    for (size_t row = 0; row < form->m; row++) {
        size_t group = ((size_t)block * form->m + row) / SUM_ROW_GROUP;
        uint32_t *out = sums[group / groups_across * SUM_ROW_GROUP + row % SUM_ROW_GROUP] +
                        group % groups_across * form->n;
        for (size_t column = 0; column < form->n; column++) {
            float product = products[column * height + row];
            float sum = float_of_bits(out[column]);
            // The products of FP32 inputs are not exact, so each is fused with its addition.
            for (size_t k = 0; form->a == ELEMENT_F32 && k < form->k; k++)
                sum = fmaf(a.values[row * form->k + k], b.values[column * form->k + k], sum);
            out[column] = form->sum == ELEMENT_S32
                              ? out[column] + (uint32_t)(int32_t)product
                              : bits_of_float(form->a == ELEMENT_F32 ? sum : sum + product);
        }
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
        const Argument *addend = &operation->sources[2];
        for (unsigned word = 0; word < operation->result.count; word++)
            EACH_WAVE_LANE sums[word][lane] =
                lane_value(step->wave, addend, addend->kind == ARGUMENT_VECTOR ? word : 0, lane);
        for (unsigned block = 0; block < operation->form.matrix.blocks; block++)
            add_block(step, block, sums);
    }
    memcpy(step->wave->registers[operation->result.first], sums,
           operation->result.count * sizeof(WaveRow));
}
