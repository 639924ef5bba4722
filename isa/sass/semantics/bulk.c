// Bulk copies: of a run of bytes, or of a box out of a tensor.
#include "isa/sass/semantics/access.h"
#include "isa/sass/semantics/atomic.h"
#include "isa/sass/semantics/signals.h"
#include "isa/tensor_map.h"
#include "sim/base/bytes.h"

enum { PIECE = 16, MAX_ROW_BYTES = 256 * 8, SHARED_BOX_ALIGNMENT = 128, MAP_ALIGNMENT = 64 };

static uint64_t global_address(const Step *step, const Term *term) {
    return ((uint64_t)uniform_word(step->warp, term->uniform, 1) << 32 |
            uniform_word(step->warp, term->uniform, 0)) +
           term->value;
}

static void report_copy(Step *step, BulkKind kind, uint64_t bytes, uint64_t address) {
    uint64_t *operands = step->operands;
    memset(operands, 0, MAX_RECORD_OPERANDS * sizeof *operands);
    operands[OPERAND_COPY_KIND] = kind;
    operands[OPERAND_SHARED_BYTES] = kind == BULK_PREFETCH ? 0 : bytes;
    operands[OPERAND_BOX_ADDRESS] = address;
    operands[OPERAND_ROW_BYTES] = kind == BULK_TO_BLOCK ? 0 : bytes;
    step->operand_count = OPERAND_BOX_AXES;
    step->machine->disturbed = true;
}

static void write_bytes(const Step *step, NumberType type, uint8_t *to, const uint8_t *from,
                        size_t bytes) {
    if (names_reduction(step))
        reduce_bytes(step, type, to, from, bytes);
    else if (step->operation->space == SPACE_GLOBAL)
        write_memory(step->machine, true, to, from, bytes);
    else
        read_memory(step->machine, to, from, bytes);
}

// The blocks that a load writes to. Its first register has the place, and its second the mbarrier.
static uint32_t receivers(const Step *step, uint32_t multicast) {
    unsigned rank = uniform_address(step, source(step, 0), 0) >> RANK_SHIFT;
    return has(step, MOD_MULTICAST) ? multicast
                                    : (uint32_t)bit((unsigned)min_u64(rank, MAX_CLUSTER_BLOCKS));
}

// For a pair of blocks, the signal goes to whichever of each receiver's pair the address names.
static void signal_delivery(Step *step, uint32_t blocks, uint64_t bytes) {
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

static uint8_t *reach_in_block(const Step *step, uint32_t address, unsigned rank, uint64_t bytes,
                               unsigned alignment) {
    return reach_bytes(step, SPACE_SHARED, in_block_of_rank(address, rank, step->warp->block->rank),
                       bytes, alignment);
}

// The last operand has the size in pieces, and above it the blocks of a multicast.
void run_bulk_copy(Step *step) {
    uint32_t packed = read_scalar(step, 2);
    uint64_t bytes = (uint64_t)(packed & 0xffff) * PIECE;
    unsigned own_rank = step->warp->block->rank;
    bool to_global = step->operation->space == SPACE_GLOBAL;
    bool from_global = has(step, MOD_G) && !to_global;
    uint64_t global = global_address(step, source(step, from_global));
    report_copy(step,
                from_global             ? BULK_LOAD
                : !to_global            ? BULK_TO_BLOCK
                : names_reduction(step) ? BULK_REDUCE
                                        : BULK_STORE,
                bytes, has(step, MOD_G) ? global : 0);
    if (!bytes)
        return;
    const uint8_t *from = from_global
                              ? reach_bytes(step, SPACE_GLOBAL, global, bytes, PIECE)
                              : reach_in_block(step, uniform_address(step, source(step, 1), 0),
                                               own_rank, bytes, PIECE);
    uint32_t blocks = to_global ? 1 : receivers(step, packed >> 16);
    FOR_EACH_BIT(rank, from ? blocks : 0) {
        uint8_t *to = to_global ? reach_bytes(step, SPACE_GLOBAL, global, bytes, PIECE)
                                : reach_in_block(step, uniform_address(step, source(step, 0), 0),
                                                 (unsigned)rank, bytes, PIECE);
        if (to)
            write_bytes(step, (NumberType){0}, to, from, bytes);
    }
    if (!to_global)
        signal_delivery(step, blocks, bytes);
}

void run_bulk_prefetch(Step *step) {
    report_copy(step, BULK_PREFETCH, (uint64_t)(read_scalar(step, 1) & 0xffff) * PIECE,
                global_address(step, source(step, 0)));
}

// The part of a box that lies inside its tensor is the elements `first` up to `end` on each axis.
typedef struct {
    TensorMap map;
    unsigned bits;
    int64_t start[MAX_TENSOR_RANK];
    uint32_t counts[MAX_TENSOR_RANK], first[MAX_TENSOR_RANK], end[MAX_TENSOR_RANK];
    uint32_t rows, row_bytes; // as they are in global memory
    uint32_t shared_pitch;
} Box;

static uint32_t steps_before(int64_t distance, uint32_t step, uint32_t count) {
    return distance <= 0 ? 0 : (uint32_t)min_u64(divide_up((uint64_t)distance, step), count);
}

// The coordinates follow `skipped` other registers of the first operand.
static bool read_box(const Step *step, unsigned skipped, Box *box) {
    const uint8_t *stored = reach_bytes(step, SPACE_GLOBAL, global_address(step, source(step, 1)),
                                        TENSOR_MAP_BYTES, MAP_ALIGNMENT);
    TensorMap *map = &box->map;
    uint8_t encoded[TENSOR_MAP_BYTES];
    if (stored)
        read_memory(step->machine, encoded, stored, sizeof encoded);
    if (!stored || !tensor_map_decode(encoded, map) || map->rank != step->operation->count) {
        machine_fault(step->machine, FAULT_ILLEGAL_ADDRESS, lowest_bit(step->lanes),
                      "its descriptor is not a tensor map of rank %u", step->operation->count);
        return false;
    }
    map->steps[0] = 1; // the hardware ignores it
    box->bits = tensor_type_bits(map->type);
    box->rows = 1;
    for (unsigned axis = 0; axis < MAX_TENSOR_RANK; axis++) {
        int64_t start =
            axis < map->rank
                ? (int32_t)uniform_word(step->warp, source(step, 0)->uniform, skipped + axis)
                : 0;
        uint32_t count = (uint32_t)divide_up(map->box[axis], map->steps[axis]);
        box->start[axis] = start;
        box->counts[axis] = count;
        box->first[axis] = steps_before(-start, map->steps[axis], count);
        box->end[axis] = steps_before((int64_t)map->sizes[axis] - start, map->steps[axis], count);
        box->rows = (uint32_t)min_u64((uint64_t)box->rows * (axis ? count : 1), WINDOW_BYTES);
    }
    box->row_bytes = box->counts[0] * box->bits / 8;
    box->shared_pitch = (uint32_t)round_up(
        map->type >= TENSOR_4_BITS_PADDED ? box->counts[0] : box->row_bytes, map->swizzle.span);
    if (box->start[0] * box->bits % (8 * PIECE) == 0 || box->bits == 6)
        return true;
    machine_fault(step->machine, FAULT_MISALIGNED_ADDRESS, lowest_bit(step->lanes),
                  "the box starts at element %d of a row, which is not a multiple of 16 bytes",
                  (int)box->start[0]);
    return false;
}

static uint32_t inner_bytes(const Box *box) {
    return (box->end[0] - box->first[0]) * box->bits / 8;
}

// Of a row's first element inside the tensor; 0 if it has none.
static uint64_t row_address(const Box *box, uint32_t row) {
    uint64_t address = box->map.address + (uint64_t)(box->start[0] + box->first[0]) * box->bits / 8;
    for (unsigned axis = 1; axis < box->map.rank; row /= box->counts[axis++]) {
        uint32_t index = row % box->counts[axis];
        if (index < box->first[axis] || index >= box->end[axis])
            return 0;
        address += (uint64_t)(box->start[axis] + (int64_t)index * box->map.steps[axis]) *
                   box->map.pitches[axis];
    }
    return inner_bytes(box) ? address : 0;
}

static void report_box(Step *step, BulkKind kind, const Box *box) {
    uint32_t first_row = 0;
    bool empty = false;
    for (unsigned axis = box->map.rank - 1; axis; axis--) {
        first_row = first_row * box->counts[axis] + box->first[axis];
        empty |= box->first[axis] >= box->end[axis];
    }
    report_copy(step, kind, (uint64_t)box->rows * box->shared_pitch,
                empty ? 0 : row_address(box, first_row));
    step->operands[OPERAND_ROW_BYTES] = empty ? 0 : inner_bytes(box);
    for (unsigned axis = 1; axis < box->map.rank; axis++) {
        step->operands[step->operand_count++] = box->end[axis] - box->first[axis];
        step->operands[step->operand_count++] = box->map.pitches[axis] * box->map.steps[axis];
    }
}

// Between a row as it is in global memory and its swizzled place in a block's shared memory.
static void move_row(const Box *box, uint8_t *shared, uint32_t address, uint8_t *row,
                     bool to_shared) {
    unsigned piece = box->map.type >= TENSOR_4_BITS_PADDED ? 2 * box->bits : PIECE;
    for (uint32_t at = 0; at < box->row_bytes; at += piece, address += PIECE) {
        uint8_t *place = shared + swizzled(box->map.swizzle, address);
        if (to_shared && piece == PIECE)
            memcpy(place, row + at, PIECE);
        else
            memcpy(to_shared ? place : row + at, to_shared ? row + at : place, piece);
    }
}

static bool fetch_row(const Step *step, const Box *box, uint32_t index, uint8_t *row) {
    uint64_t address = row_address(box, index);
    if (!address || inner_bytes(box) < box->row_bytes)
        memset(row, box->map.fills_with_nan ? 0xff : 0, box->row_bytes);
    const uint8_t *from =
        address ? reach_bytes(step, SPACE_GLOBAL, address, inner_bytes(box), 1) : NULL;
    if (address && !from)
        return false;
    if (from)
        read_memory(step->machine, row + box->first[0] * box->bits / 8, from, inner_bytes(box));
    bool rounds = box->map.type == TENSOR_TF32 || box->map.type == TENSOR_TF32_FTZ;
    for (uint32_t at = 0; rounds && at < box->row_bytes; at += 4)
        store_little_endian(row + at, round_to_tf32((uint32_t)load_little_endian(row + at, 4)), 4);
    return true;
}

// The start of the block's shared memory, if the box fits at `address`.
static uint8_t *reach_box(const Step *step, const Box *box, uint32_t address, unsigned rank) {
    uint8_t *bytes = reach_in_block(step, address, rank, (uint64_t)box->rows * box->shared_pitch,
                                    SHARED_BOX_ALIGNMENT);
    return bytes ? bytes - address : NULL;
}

static uint32_t rows_to_move(const Step *step, const Box *box) {
    return step->machine->skips_arithmetic ? 0 : box->rows;
}

void run_tensor_load(Step *step) {
    Box box;
    if (!read_box(step, 2, &box))
        return;
    uint32_t address = uniform_address(step, source(step, 0), 0) & SHARED_OFFSET_MASK;
    uint32_t blocks = receivers(step, read_scalar(step, 2) >> 16);
    uint8_t *shared[MAX_CLUSTER_BLOCKS + 1];
    FOR_EACH_BIT(rank, blocks) {
        if (!(shared[rank] = reach_box(step, &box, address, (unsigned)rank)))
            return;
    }
    uint8_t row[MAX_ROW_BYTES + PIECE] = {0};
    for (uint32_t i = 0; i < rows_to_move(step, &box) && fetch_row(step, &box, i, row); i++) {
        FOR_EACH_BIT(rank, blocks)
            move_row(&box, shared[rank], address + i * box.shared_pitch, row, true);
    }
    report_box(step, BULK_LOAD, &box);
    signal_delivery(step, blocks, (uint64_t)box.rows * box.row_bytes);
}

void run_tensor_store(Step *step) {
    static const char kinds[] = "UUUSUSFFFFBFFUUU"; // by TensorType
    Box box;
    uint32_t address = uniform_address(step, source(step, 0), 0) & SHARED_OFFSET_MASK;
    uint8_t *shared =
        read_box(step, 1, &box) ? reach_box(step, &box, address, step->warp->block->rank) : NULL;
    if (!shared)
        return;
    NumberType type = {kinds[box.map.type], (uint8_t)max_u64(box.bits, 8)};
    uint8_t row[MAX_ROW_BYTES + PIECE];
    for (uint32_t i = 0; i < rows_to_move(step, &box) && !step->machine->fault; i++) {
        uint64_t global = row_address(&box, i);
        uint8_t *to = global ? reach_bytes(step, SPACE_GLOBAL, global, inner_bytes(&box), 1) : NULL;
        move_row(&box, shared, address + i * box.shared_pitch, row, false);
        if (to)
            write_bytes(step, type, to, row + box.first[0] * box.bits / 8, inner_bytes(&box));
    }
    report_box(step, names_reduction(step) ? BULK_REDUCE : BULK_STORE, &box);
}

void run_tensor_prefetch(Step *step) {
    Box box;
    if (read_box(step, 0, &box))
        report_box(step, BULK_PREFETCH, &box);
}
