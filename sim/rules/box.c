#include "sim/rules/box.h"

// No copy is larger than shared memory can be. The bounds keep a damaged record's cost finite.
enum { LONGEST_ROW = 1 << 24, MOST_ROWS = 1 << 20 };

BoxWalk box_walk(const uint64_t *operands, unsigned count) {
    if (count <= OPERAND_ROW_BYTES)
        return (BoxWalk){0};
    BoxWalk walk = {.address = operands[OPERAND_BOX_ADDRESS],
                    .row_address = operands[OPERAND_BOX_ADDRESS],
                    .row_bytes = min_u64(operands[OPERAND_ROW_BYTES], LONGEST_ROW)};
    walk.rows = walk.row_bytes != 0;
    for (unsigned axis = 0, at = OPERAND_BOX_AXES; axis < BOX_AXES; axis++, at += 2) {
        walk.counts[axis] = at + 1 < count ? min_u64(operands[at], MOST_ROWS) : 1;
        walk.pitches[axis] = at + 1 < count ? operands[at + 1] : 0;
        walk.rows =
            min_u64(walk.rows * walk.counts[axis], LONGEST_ROW / max_u64(walk.row_bytes, 16));
    }
    return walk;
}

LineAccess box_next(BoxWalk *walk) {
    uint64_t first = walk->row_address + walk->offset;
    uint64_t bytes = min_u64(LINE_BYTES - first % LINE_BYTES, walk->row_bytes - walk->offset);
    walk->offset += bytes;
    if (walk->offset == walk->row_bytes) {
        walk->offset = 0;
        walk->row_address = walk->address;
        uint64_t left = ++walk->row;
        for (unsigned axis = 0; axis < BOX_AXES && left; left /= walk->counts[axis++])
            walk->row_address += left % walk->counts[axis] * walk->pitches[axis];
    }
    uint64_t line = first / LINE_BYTES;
    return (LineAccess){line, words_in_range(line, first, first + bytes - 1), 1};
}
