// ldmatrix, stmatrix and movmatrix. Each lane that gives an address gives that of a row of 16
// bytes.
#include "isa/sass/semantics/fragments.h"
#include "isa/sass/semantics/touches.h"

enum { ROW_BYTES = 16 };

// An 8 x 8 matrix of 16-bit elements, of which each lane has two.
static void transpose(uint32_t *words) {
    uint16_t before[QUADS][QUADS];
    memcpy(before, words, sizeof before);
    EACH_LANE words[lane] = before[lane % QUAD * 2][lane / QUAD] |
                            (uint32_t)before[lane % QUAD * 2 + 1][lane / QUAD] << 16;
}

// There are eight rows for each register.
static bool reach_matrix_rows(const Step *step, LaneAddresses *addresses, uint8_t **rows) {
    take_addresses(step, addresses);
    return whole_warp_is_here(step) &&
           reach_each(step, addresses, (uint32_t)low_bits(QUADS * step->operation->count),
                      step->operation->access_bytes, rows);
}

// A transposed matrix of bytes has 16 rows, and fills two registers with eight columns each.
static void load_bytes(const Step *step, uint8_t **rows) {
    unsigned bits = has(step, MOD_U4x16P64TO8) ? 4 : has(step, MOD_U6x16P32TO8) ? 6 : 8;
    uint8_t bytes[SASS_LANES][ROW_BYTES] = {0};
    for (unsigned row = 0; row < QUADS * step->operation->count; row++)
        spread_to_bytes(rows[row], bits, ROW_BYTES, bytes[row]);
    for (unsigned i = 0; i < step->operation->count; i++) {
        Row words;
        uint8_t *to = (uint8_t *)words;
        for (unsigned at = 0; at < sizeof words; at++)
            to[at] = has(step, MOD_MT1616)
                         ? bytes[i / 2 * 2 * QUADS + at % ROW_BYTES][i % 2 * QUADS + at / ROW_BYTES]
                         : bytes[i * QUADS + at / ROW_BYTES][at % ROW_BYTES];
        write_word(step, i, words);
    }
}

void run_load_matrices(Step *step) {
    uint8_t *rows[SASS_LANES];
    LaneAddresses addresses;
    if (!reach_matrix_rows(step, &addresses, rows))
        return;
    if (logs_accesses(step))
        touch_lanes(step, &addresses, (uint32_t)low_bits(QUADS * step->operation->count), ROW_BYTES,
                    TOUCH_READ);
    if (has(step, MOD_MT1616) || has(step, MOD_M816)) {
        load_bytes(step, rows);
        return;
    }
    for (unsigned i = 0; i < step->operation->count; i++) {
        Row words;
        for (unsigned row = 0; row < QUADS; row++)
            memcpy(words + row * QUAD, rows[i * QUADS + row], ROW_BYTES);
        if (has(step, MOD_MT88))
            transpose(words);
        write_word(step, i, words);
    }
}

// A 16 x 8 matrix of bytes, of which each lane has two in the upper half and two in the lower.
static void transpose_bytes(uint32_t *words) {
    uint8_t before[SASS_LANES][4];
    uint8_t after[QUADS][ROW_BYTES];
    memcpy(before, words, sizeof before);
    for (unsigned i = 0; i < 4; i++)
        EACH_LANE after[lane % QUAD * 2 + i % 2][lane / QUAD + i / 2 * QUADS] = before[lane][i];
    memcpy(words, after, sizeof after);
}

void run_store_matrices(Step *step) {
    uint8_t *rows[SASS_LANES];
    LaneAddresses addresses;
    step->machine->disturbed = true;
    if (!reach_matrix_rows(step, &addresses, rows))
        return;
    for (unsigned i = 0; i < step->operation->count; i++) {
        Row words;
        read_word(step, source(step, 1), i, words);
        if (has(step, MOD_MT88))
            transpose(words);
        if (has(step, MOD_MT168))
            transpose_bytes(words);
        for (unsigned row = 0, lane = i * QUADS; row < QUADS; row++, lane++) {
            if (logs_accesses(step))
                machine_touch_store(step->machine,
                                    touch_of_lane(step, &addresses, lane, ROW_BYTES, TOUCH_WRITE),
                                    rows[lane], words + row * QUAD);
            else
                memcpy(rows[lane], words + row * QUAD, ROW_BYTES);
        }
    }
}

// An 8 x 32 matrix of 4-bit elements becomes one of bytes, in two registers.
static void widen_to_bytes(const Step *step, const uint32_t *words) {
    uint32_t rows[QUADS][2][QUAD];
    spread_to_bytes((const uint8_t *)words, 4, sizeof rows, (uint8_t *)rows);
    for (unsigned i = 0; i < 2; i++) {
        Row wide;
        EACH_LANE wide[lane] = rows[lane / QUAD][i][lane % QUAD];
        write_word(step, i, wide);
    }
}

void run_move_matrix(Step *step) {
    Row words;
    read_bits(step, 0, words);
    if (has(step, MOD_U4TO8)) {
        widen_to_bytes(step, words);
        return;
    }
    transpose(words);
    write_result(step, words);
}
