#include "isa/sass/semantics/shared_matrix.h"

#include "isa/sass/semantics/touches.h"

enum { PIECE = 16, LINE = 128, CORE_ROWS = 8, LONGEST_LINE = MAX_MMA_N * 4 };

SharedMatrix describe_matrix(const Step *step, const Term *term, unsigned pair, bool is_blackwell,
                             Element element) {
    static const Swizzle swizzles[] = {{16, 16}, {128, 32}, {128, 16}, {16, 16},
                                       {64, 16}, {16, 16},  {32, 16},  {16, 16}};
    uint32_t low = uniform_word(step->warp, term->uniform, 2 * pair);
    uint32_t high = uniform_word(step->warp, term->uniform, 2 * pair + 1);
    return (SharedMatrix){.start = (low & 0x3fff) * PIECE,
                          .leading = (low >> 16 & 0x3fff) * PIECE,
                          .stride = (high & 0x3fff) * PIECE,
                          .first_row = high >> 17 & 7,
                          .swizzle = swizzles[high >> 29 & (is_blackwell ? 7 : 6)],
                          .continues_elsewhere = is_blackwell && high >> 20 & 1,
                          .element = element};
}

// Memory is in atoms of a few lines, each as long as the swizzle's span. A line is a row of the
// matrix, or if that is transposed one step along K.
INLINED bool read_line(const Step *step, const SassBlock *block, const SharedMatrix *matrix,
                       unsigned line, unsigned first_byte, unsigned bytes, uint8_t *out) {
    uint32_t span = matrix->swizzle.span;
    unsigned atom_bits = lowest_bit(CORE_ROWS * PIECE) - lowest_bit(matrix->swizzle.atom);
    bool exchanged = matrix->transposed && span == PIECE;
    uint32_t start = matrix->start + (line & (uint32_t)low_bits(atom_bits)) * span +
                     (line >> atom_bits) * (exchanged ? matrix->leading : matrix->stride);
    uint32_t shift = matrix->first_row * LINE;
    for (unsigned done = 0; done < bytes;) {
        unsigned at = first_byte + done;
        unsigned length = (unsigned)min_u64(PIECE - at % PIECE, bytes - done);
        uint32_t address =
            start + (at & (span - 1)) +
            (at >> lowest_bit(span)) * (exchanged ? matrix->stride : matrix->leading);
        unsigned from_line = matrix->start % LINE + at;
        if (matrix->continues_elsewhere && from_line >= LINE)
            address = start - matrix->start + matrix->leading + from_line - LINE;
        address = swizzled(matrix->swizzle, address - shift) + shift;
        if (address < step->machine->shared_start || address >= step->machine->shared_bytes) {
            machine_fault(step->machine, FAULT_ILLEGAL_ADDRESS, lowest_bit(step->lanes),
                          "its descriptor leads to shared address 0x%x, which is %s", address,
                          address < step->machine->shared_start ? "below the block's shared memory"
                                                                : "out of bounds");
            return false;
        }
        if (logs_accesses(step))
            touch_in_block(step, block, SPACE_SHARED, address, length, TOUCH_READ);
        if (length == PIECE)
            memcpy(out + done, block->shared + address, PIECE);
        else
            memcpy(out + done, block->shared + address, length);
        done += length;
    }
    return true;
}

bool read_matrix_rows(const Step *step, const SassBlock *block, const SharedMatrix *matrix,
                      unsigned first_row, unsigned rows, unsigned bytes, uint8_t *restrict out) {
    for (unsigned row = 0; row < rows; row++) {
        if (!read_line(step, block, matrix, first_row + row, 0, bytes, out + (size_t)row * bytes))
            return false;
    }
    return true;
}

static void unpack_line(const SharedMatrix *matrix, const uint8_t *bytes, size_t count,
                        float *values) {
    size_t run = matrix->padded ? PIECE : count;
    for (size_t done = 0; done < count; done += run)
        unpack_elements(matrix->element, bytes + done, min_u64(run, count - done), values + done);
    for (size_t i = 0; matrix->negated && i < count; i++)
        values[i] = -values[i];
}

bool read_factor(const Step *step, const SassBlock *block, const SharedMatrix *matrix,
                 MatrixPart part, Factor *factor) {
    unsigned bits = matrix->padded ? 8 : element_bits(matrix->element);
    factor->element = matrix->element;
    factor->stride = matrix->transposed ? 1 : part.k;
    factor->k_stride = matrix->transposed ? part.total : 1;
    float *values = factor->values + part.at * factor->stride;
    if (!matrix->transposed) {
        uint8_t rows[MAX_MMA_N * LINE / 2];
        if (!read_matrix_rows(step, block, matrix, part.first_row, part.rows, part.k * bits / 8,
                              rows))
            return false;
        unpack_line(matrix, rows, (size_t)part.rows * part.k, values);
        return true;
    }
    for (unsigned k = 0; k < part.k; k++) {
        uint8_t line[LONGEST_LINE];
        if (!read_line(step, block, matrix, k, part.first_row * bits / 8, part.rows * bits / 8,
                       line))
            return false;
        unpack_line(matrix, line, part.rows, values + k * factor->k_stride);
    }
    return true;
}
