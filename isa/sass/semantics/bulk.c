// Bulk copies of runs of bytes.
#include "isa/sass/semantics/bulk.h"

#include "isa/sass/semantics/atomic.h"
#include "isa/sass/semantics/signals.h"
#include "isa/sass/semantics/touches.h"

uint64_t bulk_global_address(const Step *step, const Term *term) {
    return ((uint64_t)uniform_word(step->warp, term->uniform, 1) << 32 |
            uniform_word(step->warp, term->uniform, 0)) +
           term->value;
}

void report_copy(Step *step, BulkKind kind, uint64_t bytes, uint64_t address) {
    uint64_t *operands = step->operands;
    memset(operands, 0, MAX_RECORD_OPERANDS * sizeof *operands);
    operands[OPERAND_COPY_KIND] = kind;
    operands[OPERAND_SHARED_BYTES] = kind == BULK_PREFETCH ? 0 : bytes;
    operands[OPERAND_BOX_ADDRESS] = address;
    operands[OPERAND_ROW_BYTES] = kind == BULK_TO_BLOCK ? 0 : bytes;
    step->operand_count = OPERAND_BOX_AXES;
    step->machine->disturbed = true;
}

void write_copied_bytes(const Step *step, NumberType type, uint8_t *to, const uint8_t *from,
                        size_t bytes) {
    if (names_reduction(step))
        reduce_bytes(step, type, to, from, bytes);
    else if (step->operation->space == SPACE_GLOBAL)
        write_memory(step->machine, true, to, from, bytes);
    else
        read_memory(step->machine, to, from, bytes);
}

uint32_t copy_receivers(const Step *step, uint32_t multicast) {
    unsigned rank = uniform_address(step, source(step, 0), 0) >> RANK_SHIFT;
    return has(step, MOD_MULTICAST) ? multicast
                                    : (uint32_t)bit((unsigned)min_u64(rank, MAX_CLUSTER_BLOCKS));
}

// For a pair of blocks, the signal goes to whichever of each receiver's pair the address names.
void signal_delivery(Step *step, uint32_t blocks, uint64_t bytes) {
    uint32_t barrier = uniform_word(step->warp, source(step, 0)->uniform, 1);
    unsigned own_rank = step->warp->block->rank;
    FOR_EACH_BIT(rank, blocks) {
        unsigned signalled =
            has(step, MOD_2CTA) ? (rank & ~1U) | (barrier >> RANK_SHIFT & 1) : (unsigned)rank;
        signal_mbarrier(step, in_block_of_rank(barrier, signalled, own_rank), 0,
                        (MbarrierUpdate){0, 0, -(int32_t)bytes});
    }
    step->operands[OPERAND_MBARRIER] = cluster_address(step->warp, barrier);
    step->operands[OPERAND_MULTICAST] = blocks == bit(own_rank) ? 0 : blocks;
    step->operands[OPERAND_SIGNALLED_BYTES] = bytes;
}

TouchKind kind_of_copy(const Step *step) {
    return names_reduction(step) ? TOUCH_UPDATE : TOUCH_WRITE;
}

uint8_t *reach_in_block(const Step *step, uint32_t address, unsigned rank, uint64_t bytes,
                        unsigned alignment, TouchKind kind) {
    address = in_block_of_rank(address, rank, step->warp->block->rank);
    touch_bytes(step, SPACE_SHARED, address, bytes, kind);
    return reach_bytes(step, SPACE_SHARED, address, bytes, alignment);
}

uint8_t *reach_in_global(const Step *step, uint64_t address, uint64_t bytes, unsigned alignment,
                         TouchKind kind) {
    touch_bytes(step, SPACE_GLOBAL, address, bytes, kind);
    return reach_bytes(step, SPACE_GLOBAL, address, bytes, alignment);
}

static void write_masked(const Step *step, uint64_t global, const uint8_t *from, size_t bytes,
                         uint32_t mask) {
    uint8_t *to = reach_bytes(step, SPACE_GLOBAL, global, bytes, PIECE);
    for (size_t at = 0; to && at < bytes; at++) {
        if (!(mask >> at % PIECE & 1))
            continue;
        write_memory(step->machine, true, to + at, from + at, 1);
        touch_bytes(step, SPACE_GLOBAL, global + at, 1, TOUCH_WRITE);
    }
}

// The last operand has the size in pieces. Above it are the blocks of a multicast, or the bytes of
// each piece that a masked store writes.
void run_bulk_copy(Step *step) {
    uint32_t packed = read_scalar(step, 2);
    uint64_t bytes = (uint64_t)(packed & 0xffff) * PIECE;
    unsigned own_rank = step->warp->block->rank;
    bool to_global = step->operation->space == SPACE_GLOBAL;
    bool from_global = has(step, MOD_G) && !to_global;
    uint64_t global = bulk_global_address(step, source(step, from_global));
    report_copy(step,
                from_global             ? BULK_LOAD
                : !to_global            ? BULK_TO_BLOCK
                : names_reduction(step) ? BULK_REDUCE
                                        : BULK_STORE,
                bytes, has(step, MOD_G) ? global : 0);
    if (!bytes)
        return;
    const uint8_t *from = from_global
                              ? reach_in_global(step, global, bytes, PIECE, TOUCH_READ)
                              : reach_in_block(step, uniform_address(step, source(step, 1), 0),
                                               own_rank, bytes, PIECE, TOUCH_READ);
    if (from && has(step, MOD_DST_G_BYTE_MASK)) {
        write_masked(step, global, from, bytes, packed >> 16);
        return;
    }
    uint32_t blocks = to_global ? 1 : copy_receivers(step, packed >> 16);
    FOR_EACH_BIT(rank, from ? blocks : 0) {
        uint8_t *to = to_global ? reach_in_global(step, global, bytes, PIECE, kind_of_copy(step))
                                : reach_in_block(step, uniform_address(step, source(step, 0), 0),
                                                 (unsigned)rank, bytes, PIECE, kind_of_copy(step));
        if (to)
            write_copied_bytes(step, (NumberType){0}, to, from, bytes);
    }
    if (!to_global)
        signal_delivery(step, blocks, bytes);
}

void run_bulk_prefetch(Step *step) {
    report_copy(step, BULK_PREFETCH, (uint64_t)(read_scalar(step, 1) & 0xffff) * PIECE,
                bulk_global_address(step, source(step, 0)));
}
