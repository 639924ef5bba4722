// Blackwell's MMAs, which one thread issues for a block or a pair, with their sums in tensor
// memory.
#include "isa/sass/semantics/queued_form.h"
#include "isa/sass/semantics/shared_matrix.h"
#include "isa/sass/semantics/signals.h"
#include "isa/sass/semantics/tensor_memory.h"
#include "isa/sass/semantics/touches.h"

enum { MOST_A_WORDS = 12 };

static unsigned stored_k(const QueuedForm *form) {
    return (unsigned)form->product.k >> form->product.is_sparse;
}

static unsigned lane_of_row(const QueuedForm *form, uint32_t address, unsigned row) {
    return form->product.m * form->parts < TENSOR_LANES
               ? row / 16 * QUARTER_LANES + (row % 16 + lane_at(address)) % QUARTER_LANES
               : row;
}

static bool read_shared_operand(const Step *step, const QueuedForm *form, const SassBlock *block,
                                unsigned operand, MatrixPart part, Factor *factor) {
    SharedMatrix matrix =
        describe_matrix(step, source(step, operand), 0, true, form->inputs[operand]);
    matrix.transposed = form->transposed[operand];
    matrix.negated = form->negated[operand];
    matrix.padded = form->input_bits > element_bits(matrix.element);
    return read_factor(step, block, &matrix, part, factor);
}

static bool read_a(const Step *step, const QueuedForm *form, const SassBlock *block, Factor *a) {
    unsigned rows = (unsigned)form->product.m;
    unsigned k = stored_k(form);
    if (source(step, SOURCE_A)->kind == TERM_MATRIX)
        return read_shared_operand(step, form, block, SOURCE_A, (MatrixPart){0, rows, 0, rows, k},
                                   a);
    uint32_t address = tensor_address(step, source(step, SOURCE_A), 0);
    unsigned count = k * form->input_bits / 32;
    TensorColumn *columns = reach_columns(step, block, address, count);
    a->stride = k;
    a->k_stride = 1;
    a->element = form->inputs[SOURCE_A];
    for (unsigned row = 0; columns && row < rows; row++) {
        uint32_t words[MOST_A_WORDS];
        for (unsigned i = 0; i < count; i++)
            words[i] = columns[i][lane_of_row(form, address, row)];
        touch_columns(step, block, lane_of_row(form, address, row), address & 0xffff, count,
                      TOUCH_READ);
        float *values = a->values + row * a->stride;
        (form->input_bits == 8 ? unpack_bytes : unpack_elements)(a->element, (const uint8_t *)words,
                                                                 k, values);
        for (unsigned i = 0; form->negated[SOURCE_A] && i < k; i++)
            values[i] = -values[i];
    }
    if (columns && has(step, MOD_ASHIFT))
        shift_lanes_down(columns, count);
    return columns != NULL;
}

// Bytes and narrower elements have their choices in two columns of their row's lane. Wider ones
// have them in one column, where rows that are eight apart share two lanes.
static bool expand_a(const Step *step, const QueuedForm *form, const SassBlock *block, Factor *a,
                     float *dense) {
    uint32_t address = tensor_address(step, source(step, SOURCE_METADATA), 0);
    bool is_wide = form->input_bits > 8;
    TensorColumn *columns =
        reach_columns(step, block, address + (is_wide ? form->selector : 0), is_wide ? 1 : 2);
    if (!columns)
        return false;
    SparseChoices choices[MAX_MMA_M];
    for (unsigned row = 0; row < form->product.m; row++) {
        unsigned lane = lane_of_row(form, address, row);
        touch_columns(step, block, lane, (unsigned)(columns - block->tensor_memory),
                      is_wide ? 1 : 2, TOUCH_READ);
        for (unsigned group = 0; group < (is_wide ? 8 : 16); group++)
            choices[row][group] = (is_wide ? columns[0][(lane & ~8U) + group / 4 * 8] >>
                                                 (2 * (lane & 8) + group % 4 * 4)
                                           : columns[group / 8][lane] >> (group % 8 * 4)) &
                                  0xf;
    }
    expand_sparse(a, form->product.m, form->product.k, form->input_bits, choices, dense);
    return true;
}

// Each 32 rows have their scales in one column, a byte for each part of K, with a copy in every
// quarter that needs them. Bytes past the fourth are in the next such set of columns.
static bool read_scales(const Step *step, const QueuedForm *form, const SassBlock *block,
                        unsigned operand, const Factor *factor) {
    const MatrixProduct *product = &form->product;
    unsigned rows = (unsigned)(operand ? product->n : product->m);
    unsigned height = operand ? rows / form->parts : rows;
    unsigned set = (unsigned)round_up(height, TENSOR_LANES) / QUARTER_LANES;
    unsigned first = form->first_scale[operand];
    TensorColumn *columns = reach_columns(step, block, tensor_address(step, form->scales, operand),
                                          (first + (unsigned)product->scale_count - 1) / 4 * set +
                                              (unsigned)divide_up(height, QUARTER_LANES));
    for (unsigned row = 0; columns && row < rows; row++) {
        for (unsigned byte = first; byte < first + product->scale_count; byte++) {
            unsigned column = byte / 4 * set + row % height / QUARTER_LANES;
            unsigned lane = row % height % QUARTER_LANES + row / height * 64;
            uint32_t word = columns[column][lane];
            if (logs_accesses(step) && (byte == first || byte % 4 == 0))
                touch_columns(step, block, lane,
                              (unsigned)(columns - block->tensor_memory) + column, 1, TOUCH_READ);
            factor->scales[row][byte - first] =
                element_value(product->scale, word >> (byte % 4 * 8));
        }
    }
    return columns != NULL;
}

static bool read_b(const Step *step, const QueuedForm *form, SassBlock **blocks, Factor *b) {
    unsigned n = (unsigned)form->product.n;
    unsigned k = (unsigned)form->product.k;
    unsigned share = n / form->blocks;
    for (unsigned i = 0; i < form->blocks; i++) {
        MatrixPart part = {first_column_of_b(form), share, i * share, n, k};
        if (!read_shared_operand(step, form, blocks[i], SOURCE_B, part, b))
            return false;
    }
    for (unsigned column = 0; form->zero_columns && column < n; column++) {
        for (unsigned i = 0, count = column_is_zero(form, column) ? k : 0; i < count; i++)
            b->values[column * b->stride + i * b->k_stride] = 0;
    }
    return !form->scales || read_scales(step, form, blocks[0], SOURCE_B, b);
}

static uint32_t old_sum(const QueuedForm *form, uint32_t stored) {
    bool is_half = form->product.sum == ELEMENT_F16;
    if (!form->sum_shift && !is_half)
        return stored;
    float sum = is_half ? element_value(ELEMENT_F16, stored) : float_of_bits(stored);
    return bits_of_float(sum / (float)bit(form->sum_shift));
}

static bool lane_is_written(const Step *step, const QueuedForm *form, const SassBlock *block,
                            unsigned lane) {
    unsigned word = (block->rank % form->blocks * TENSOR_LANES + lane) / 32;
    return !form->disabled_lanes ||
           !(shared_word(step, form->disabled_lanes, word) & bit(lane % 32));
}

static void touch_sums(const Step *step, const QueuedForm *form, const SassBlock *block,
                       uint32_t address, TouchKind kind) {
    unsigned rows = (unsigned)form->product.m;
    for (unsigned row = 0; row < rows * form->parts; row++) {
        unsigned lane = lane_of_row(form, address, row % rows) + row / rows * rows;
        if (lane_is_written(step, form, block, lane))
            touch_columns(step, block, lane, address & 0xffff,
                          (unsigned)form->product.n / form->parts, kind);
    }
}

static void add_to_sums(const Step *step, const QueuedForm *form, const SassBlock *block,
                        const Factor *a, const Factor *b) {
    const MatrixProduct *product = &form->product;
    uint32_t address = tensor_address(step, source(step, SOURCE_SUMS), 0);
    unsigned rows = (unsigned)product->m;
    unsigned width = (unsigned)product->n / form->parts;
    TensorColumn *columns = reach_columns(step, block, address, width);
    if (!columns)
        return;
    uint32_t kept = read_condition(step, 0, UINT32_MAX);
    if (logs_accesses(step))
        touch_sums(step, form, block, address, kept ? TOUCH_UPDATE : TOUCH_WRITE);
    bool is_half = product->sum == ELEMENT_F16;
    if (rows == TENSOR_LANES && !is_half && !form->sum_shift && !form->disabled_lanes) {
        if (!kept)
            memset(columns, 0, width * sizeof *columns);
        multiply_add(product, a, b, (uint32_t *)columns);
        return;
    }
    uint32_t sums[MAX_MMA_N * MAX_MMA_M];
    unsigned lanes[MAX_MMA_M];
    for (unsigned row = 0; row < rows; row++)
        lanes[row] = lane_of_row(form, address, row);
    for (unsigned n = 0; n < product->n; n++) {
        for (unsigned row = 0; row < rows; row++)
            sums[n * rows + row] =
                old_sum(form, columns[n % width][lanes[row] + n / width * rows] & kept);
    }
    multiply_add(product, a, b, sums);
    for (unsigned n = 0; n < product->n; n++) {
        for (unsigned row = 0; row < rows; row++) {
            unsigned lane = lanes[row] + n / width * rows;
            uint32_t sum = sums[n * rows + row];
            if (lane_is_written(step, form, block, lane))
                columns[n % width][lane] = is_half ? half_of_sum(sum) : sum;
        }
    }
}

// An operand that is taken from the collector is not read again. The repeats of a .ws MMA keep all
// the lanes busy.
static void report_mma(Step *step, const QueuedForm *form) {
    const MatrixProduct *product = &form->product;
    const Term *a = source(step, SOURCE_A);
    uint64_t repeats = has(step, MOD_WS) ? form->parts : 1;
    uint64_t a_bytes = product->m * stored_k(form) * form->input_bits / 8;
    uint64_t b_bytes = product->n * product->k * form->input_bits / 8 / form->blocks;
    const uint64_t operands[] = {
        [OPERAND_MMA_TYPE] = form->input_bits == 4 ? MMA_FP4 : mma_type_of(form->inputs[SOURCE_A]),
        [OPERAND_MMA_M] = product->m * repeats,
        [OPERAND_MMA_N] = product->n / repeats,
        [OPERAND_MMA_K] = stored_k(form),
        [OPERAND_A_BYTES] = a->kind == TERM_MATRIX && !a->reused ? a_bytes : 0,
        [OPERAND_B_BYTES] = source(step, SOURCE_B)->reused ? 0 : b_bytes};
    memcpy(step->operands, operands, sizeof operands);
    step->operand_count = COUNT_OF(operands);
}

// In a pair, each block has half of A's rows and of the sums', and half of B, which both use.
void run_queued_mma(Step *step) {
    QueuedForm form;
    SassBlock *blocks[2];
    if (!read_queued_form(step, &form) || !blocks_acted_on(step, blocks))
        return;
    step->machine->disturbed = true;
    report_mma(step, &form);
    float a_values[2][MAX_MMA_M * MAX_MMA_K];
    float b_values[MAX_MMA_N * MAX_MMA_K];
    float scales[2][MAX_MMA_N][MAX_SCALES];
    Factor b = {.values = b_values, .scales = scales[SOURCE_B]};
    if (step->machine->skips_arithmetic || !read_b(step, &form, blocks, &b))
        return;
    for (unsigned i = 0; i < form.blocks; i++) {
        Factor a = {.values = a_values[0], .scales = scales[SOURCE_A]};
        if (!read_a(step, &form, blocks[i], &a) ||
            (form.product.is_sparse && !expand_a(step, &form, blocks[i], &a, a_values[1])) ||
            (form.scales && !read_scales(step, &form, blocks[i], SOURCE_A, &a)))
            return;
        add_to_sums(step, &form, blocks[i], &a, &b);
    }
}

void run_commit_mmas(Step *step) {
    uint32_t address = cluster_address(step->warp, uniform_address(step, source(step, 0), 0));
    uint32_t multicast = has(step, MOD_MULTICAST) ? read_scalar(step, 2) & 0xffff : 0;
    signal_mbarrier(step, address, multicast, (MbarrierUpdate){.arrivals = 1});
    report_signal(step, address, multicast, (MbarrierUpdate){.arrivals = 1});
}
