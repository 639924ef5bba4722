#include "isa/sass/semantics/tensor_memory.h"

#include "isa/sass/semantics/formats.h"
#include "isa/sass/semantics/shared_matrix.h"
#include "isa/sass/semantics/touches.h"

enum { TENSOR_UNITS = TENSOR_COLUMNS / COLUMN_UNIT };

TensorColumn *reach_columns(const Step *step, const SassBlock *block, uint32_t address,
                            unsigned count) {
    unsigned first = address & 0xffff;
    uint64_t units =
        low_bits((unsigned)divide_up(first + count, COLUMN_UNIT)) & ~low_bits(first / COLUMN_UNIT);
    if (first < TENSOR_COLUMNS && !(units & ~(uint64_t)block->tensor_units))
        return block->tensor_memory + first;
    machine_fault(step->machine, FAULT_ILLEGAL_ADDRESS, lowest_bit(step->lanes),
                  "columns %u to %u of tensor memory are not all allocated", first,
                  first + count - 1);
    return NULL;
}

unsigned blocks_acted_on(const Step *step, SassBlock **blocks) {
    SassBlock *own = blocks[0] = step->warp->block;
    if (!has(step, MOD_2CTA))
        return 1;
    if ((own->rank | 1) >= step->machine->cluster_blocks) {
        machine_fault(step->machine, FAULT_TRAP, lowest_bit(step->lanes),
                      "it needs a pair of blocks, and its cluster has no other for this one");
        return 0;
    }
    blocks[0] = own->cluster[own->rank & ~1U];
    blocks[1] = own->cluster[own->rank | 1];
    return 2;
}

// It never has to try again: waiting for another block's columns is a matter of timing alone.
static void take_columns(Step *step) {
    SassBlock *blocks[2];
    unsigned count = blocks_acted_on(step, blocks);
    unsigned wanted = (unsigned)min_u64(max_u64(read_scalar(step, 0), 1), TENSOR_UNITS + 1);
    uint32_t used = blocks[0]->tensor_units | (count == 2 ? blocks[1]->tensor_units : 0);
    unsigned first = 0;
    while (first + wanted <= TENSOR_UNITS && (used >> first & low_bits(wanted)))
        first += wanted;
    if (first + wanted > TENSOR_UNITS) {
        machine_fault(
            step->machine, FAULT_TRAP, lowest_bit(step->lanes),
            "it asks for %u columns of tensor memory, and its block already holds %u of the %u",
            wanted * COLUMN_UNIT, count_bits(used) * COLUMN_UNIT, TENSOR_COLUMNS);
        return;
    }
    for (unsigned i = 0; i < count; i++) {
        if (!blocks[i]->tensor_memory)
            blocks[i]->tensor_memory = NEW_ARRAY(TensorColumn, TENSOR_COLUMNS);
        // What an earlier block left would depend on the host's threads.
        memset(blocks[i]->tensor_memory + first * COLUMN_UNIT, 0,
               wanted * COLUMN_UNIT * sizeof(TensorColumn));
        blocks[i]->tensor_units |= (uint32_t)low_bits(wanted) << first;
    }
    write_scalar(step, 0, first);
    write_predicate(step, 0, UINT32_MAX);
    step->operands[OPERAND_AMOUNT] = (uint64_t)wanted * COLUMN_UNIT;
}

void run_allocate_columns(Step *step) {
    SassBlock *block = step->warp->block;
    step->operand_count = 1;
    step->machine->disturbed = true;
    if (!has(step, MOD_AND)) {
        take_columns(step);
        return;
    }
    uint32_t kept = read_scalar(step, 0);
    step->operands[OPERAND_AMOUNT] =
        (uint64_t)count_bits(block->tensor_units & ~kept) * COLUMN_UNIT;
    for (unsigned lane = 0; logs_accesses(step) && lane < TENSOR_LANES; lane++) {
        FOR_EACH_BIT(unit, block->tensor_units & ~kept)
            touch_columns(step, block, lane, (unsigned)unit * COLUMN_UNIT, COLUMN_UNIT,
                          TOUCH_WRITE);
    }
    block->tensor_units &= kept;
}

typedef struct {
    unsigned lane, column;
} Cell;

// Where a register of one of the warp's lanes belongs, from the instruction's address.
static Cell cell_of(const Step *step, unsigned lane, unsigned word) {
    if (has(step, MOD_16dp256bit))
        return (Cell){lane / 4 + word / 2 % 2 * 8, word / 4 * 8 + lane % 4 * 2 + word % 2};
    if (has(step, MOD_16dp128bit))
        return (Cell){lane / 4 + word % 2 * 8, word / 2 * 4 + lane % 4};
    if (has(step, MOD_16dp64bit))
        return (Cell){lane / 4 + lane % 2 * 8, word * 2 + lane / 2 % 2};
    return (Cell){has(step, MOD_16dp32bit_t16_t31) ? lane % 16 : lane, word};
}

static uint32_t extreme_of(const Step *step, uint32_t a, uint32_t b) {
    bool minimum = has(step, MOD_MIN) || has(step, MOD_MINABS);
    if (!has(step, MOD_F32)) {
        uint32_t bias = step->operation->types[0].kind == 'S' ? SIGN_BIT : 0;
        return ((a ^ bias) < (b ^ bias)) == minimum ? a : b;
    }
    uint32_t kept = has(step, MOD_MINABS) || has(step, MOD_MAXABS) ? ~SIGN_BIT : UINT32_MAX;
    float extreme = (float)min_or_max(float_of_bits(a & kept), float_of_bits(b & kept), minimum,
                                      has(step, MOD_NAN));
    return isnan(extreme) ? CANONICAL_NAN : bits_of_float(extreme);
}

// Each lane finds the least or greatest of the words that it has loaded.
static void reduce_loaded(const Step *step, uint32_t lanes) {
    Row extremes;
    read_word(step, &step->operation->result, 0, extremes);
    for (unsigned word = 1; word < step->operation->count; word++) {
        const uint32_t *values = register_row(step, step->operation->result.reg, word);
        EACH_LANE extremes[lane] = extreme_of(step, extremes[lane], values[lane]);
    }
    write_lanes_of(step, source(step, 1), 0, extremes, lanes);
}

// A warp can reach only its own quarter of the lanes. Packed, a register is two columns' low
// halves.
static void move_columns(const Step *step, bool loads) {
    uint32_t address = tensor_address(step, source(step, 0), 0);
    unsigned words = step->operation->count;
    unsigned width = has(step, MOD_PACK16BIT) || has(step, MOD_EXPAND16BIT) ? 2 : 1;
    TensorColumn *columns =
        reach_columns(step, step->warp->block, address,
                      width * (cell_of(step, SASS_LANES - 1, words - 1).column + 1));
    unsigned quarter = step->warp->index % 4 * QUARTER_LANES;
    uint32_t lanes = step->lanes & (has(step, MOD_16dp32bit_t0_t15)    ? 0x0000ffff
                                    : has(step, MOD_16dp32bit_t16_t31) ? 0xffff0000
                                                                       : UINT32_MAX);
    for (unsigned word = 0; columns && word < words; word++) {
        Row values;
        read_word(step, source(step, 1), word, values);
        FOR_EACH_BIT(lane, lanes) {
            Cell cell = cell_of(step, (unsigned)lane, word);
            unsigned row = quarter + (lane_at(address) + cell.lane) % QUARTER_LANES;
            uint32_t *low = &columns[width * cell.column][row];
            uint32_t *high = &columns[width * cell.column + width - 1][row];
            if (loads) {
                values[lane] = width == 1 ? *low : (*low & 0xffff) | *high << 16;
            } else {
                *high = values[lane] >> 16;
                *low = width == 1 ? values[lane] : values[lane] & 0xffff;
            }
        }
        if (loads)
            write_lanes(step, word, values, lanes);
    }
    FOR_EACH_BIT(lane, logs_accesses(step) ? lanes : 0) {
        for (unsigned word = 0; word < words; word++) {
            Cell cell = cell_of(step, (unsigned)lane, word);
            touch_columns(
                step, step->warp->block, quarter + (lane_at(address) + cell.lane) % QUARTER_LANES,
                (address & 0xffff) + width * cell.column, width, loads ? TOUCH_READ : TOUCH_WRITE);
        }
    }
    if (has(step, MOD_STAT))
        reduce_loaded(step, lanes);
}

void run_load_columns(Step *step) {
    move_columns(step, true);
}

void run_store_columns(Step *step) {
    step->machine->disturbed = true;
    move_columns(step, false);
}

// With fewer than 128 rows, several quarters get each, or each quarter gets one.
static unsigned copied_row(const Step *step, unsigned lane) {
    if (has(step, MOD_4dp256bit))
        return lane / QUARTER_LANES;
    if (has(step, MOD_4x32dp128bit))
        return lane % QUARTER_LANES;
    if (has(step, MOD_2x64dp128bit_lw01_lw23))
        return lane / (2 * QUARTER_LANES) * QUARTER_LANES + lane % QUARTER_LANES;
    return has(step, MOD_2x64dp128bit_lw02_lw13) ? lane % (2 * QUARTER_LANES) : lane;
}

// Each 16 elements are followed by padding, and come to fill 16 bytes as an MMA wants them.
static void decompress(uint8_t *bytes, size_t size, unsigned bits) {
    for (size_t at = 0; at < size; at += 16) {
        uint8_t spread[16];
        spread_to_bytes(bytes + at, bits, sizeof spread, spread);
        for (size_t i = 0; i < sizeof spread; i++)
            bytes[at + i] = (uint8_t)(spread[i] << (bits == 4 ? 2 : 0));
    }
}

// It takes its turn among the MMAs, as one that multiplies nothing.
static void report_move(Step *step, uint64_t shared_bytes) {
    step->machine->disturbed = true;
    memset(step->operands, 0, OPERAND_A_BYTES * sizeof *step->operands);
    step->operands[OPERAND_A_BYTES] = shared_bytes;
    step->operand_count = OPERAND_A_BYTES + 1;
}

void run_copy_to_columns(Step *step) {
    bool is_one_lane = has(step, MOD_4dp256bit);
    unsigned rows = copied_row(step, TENSOR_LANES - 1) + 1;
    unsigned words = is_one_lane || (rows == TENSOR_LANES && !has(step, MOD_128dp128bit)) ? 8 : 4;
    uint32_t address = tensor_address(step, source(step, 0), 0);
    SharedMatrix matrix = describe_matrix(step, source(step, 1), 0, true, ELEMENT_U8);
    SassBlock *blocks[2];
    for (unsigned i = 0, count = blocks_acted_on(step, blocks); i < count; i++) {
        uint32_t copied[TENSOR_LANES * 8];
        TensorColumn *columns = reach_columns(step, blocks[i], address, words);
        if (!columns ||
            !read_matrix_rows(step, blocks[i], &matrix, 0, rows, 4 * words, (uint8_t *)copied))
            return;
        if (has(step, MOD_U4x16P64) || has(step, MOD_U6x16P32))
            decompress((uint8_t *)copied, 4UL * rows * words, has(step, MOD_U4x16P64) ? 4 : 6);
        for (unsigned lane = is_one_lane ? lane_at(address) % QUARTER_LANES : 0;
             lane < TENSOR_LANES; lane += is_one_lane ? QUARTER_LANES : 1) {
            for (unsigned word = 0; word < words; word++)
                columns[word][lane] = copied[copied_row(step, lane) * words + word];
            touch_columns(step, blocks[i], lane, address & 0xffff, words, TOUCH_WRITE);
        }
    }
    report_move(step, 4UL * rows * words);
}

void shift_lanes_down(TensorColumn *columns, unsigned count) {
    for (unsigned i = 0; i < count; i++) {
        for (uint32_t *first = columns[i]; first < columns[i] + TENSOR_LANES;
             first += QUARTER_LANES)
            memmove(first, first + 1, (QUARTER_LANES - 1) * sizeof *first);
    }
}

void run_shift_columns(Step *step) {
    enum { WORDS = 8 };
    SassBlock *blocks[2];
    for (unsigned i = 0, count = blocks_acted_on(step, blocks); i < count; i++) {
        TensorColumn *columns =
            reach_columns(step, blocks[i], tensor_address(step, source(step, 0), 0), WORDS);
        if (columns)
            shift_lanes_down(columns, WORDS);
        for (unsigned lane = 0; columns && lane < TENSOR_LANES; lane++)
            touch_columns(step, blocks[i], lane, (unsigned)(columns - blocks[i]->tensor_memory),
                          WORDS, TOUCH_WRITE);
    }
    report_move(step, 0);
}
