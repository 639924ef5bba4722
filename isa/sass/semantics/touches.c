#include "isa/sass/semantics/touches.h"

void touch_lanes(const Step *step, const LaneAddresses *addresses, uint32_t lanes, unsigned bytes,
                 TouchKind kind) {
    Touches *touches = &step->machine->access_log->touches;
    Touch *next = ARRAY_RESERVE(touches, touches->count + SASS_LANES) + touches->count;
    FOR_EACH_BIT(lane, lanes)
        *next++ = touch_of_lane(step, addresses, (unsigned)lane, bytes, kind);
    touches->count = (size_t)(next - touches->items);
}

void touch_bytes(const Step *step, Space space, uint64_t address, uint64_t bytes, TouchKind kind) {
    if (logs_accesses(step) && bytes)
        access_log_add(step->machine->access_log,
                       (Touch){address, (uint32_t)bytes, (uint8_t)lowest_bit(step->lanes),
                               (uint8_t)space, (uint8_t)kind, false});
}

void touch_in_block(const Step *step, const SassBlock *block, Space space, uint32_t address,
                    uint64_t bytes, TouchKind kind) {
    touch_bytes(step, space, in_block_of_rank(address, block->rank, step->warp->block->rank), bytes,
                kind);
}

void touch_columns(const Step *step, const SassBlock *block, unsigned lane, unsigned first,
                   unsigned count, TouchKind kind) {
    touch_in_block(step, block, SPACE_TENSOR, lane * TENSOR_LANE_BYTES + 4 * first, 4UL * count,
                   kind);
}

void touch_other_lanes(const Step *step, uint32_t lanes, const uint32_t *operands) {
    FOR_EACH_BIT(lane, logs_accesses(step) ? lanes : 0)
        access_log_add(
            step->machine->access_log,
            (Touch){.address = operands[lane], .lane = (uint8_t)lane, .space = SPACE_LANES});
}
