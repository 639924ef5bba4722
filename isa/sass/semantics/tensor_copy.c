// Bulk copies of a box out of a tensor: a tile, four rows from anywhere, or a column of pixels.
#include "isa/sass/semantics/access.h"
#include "isa/sass/semantics/atomic.h"
#include "isa/sass/semantics/bulk.h"
#include "isa/sass/semantics/signals.h"
#include "isa/tensor_map.h"
#include "sim/base/bytes.h"

enum { MAX_ROW_BYTES = 256 * 8, SHARED_BOX_ALIGNMENT = 128, MAP_ALIGNMENT = 64 };
enum { LISTED_ROWS = 4, OFFSET_BITS = 16, HALO_BITS = 11, PIXELS_BETWEEN_HALOS = 32 };

// The part of a box that lies inside its tensor is the elements `first` up to `end` on each axis.
typedef struct {
    TensorMap map;
    unsigned bits;
    int64_t start[MAX_TENSOR_RANK];
    uint32_t counts[MAX_TENSOR_RANK], first[MAX_TENSOR_RANK], end[MAX_TENSOR_RANK];
    uint32_t rows, row_bytes; // as they are in global memory
    uint32_t shared_pitch;
    Swizzle pattern;

    enum { TILE, LISTED, PIXELS } mode;
    int32_t listed[LISTED_ROWS];       // the rows of a gather or a scatter
    uint32_t offsets[MAX_TENSOR_RANK]; // of the pixels from their places in the window
    uint32_t halo;                     // pixels that a wide copy takes besides the map's
} Box;

static uint32_t steps_before(int64_t distance, uint32_t step, uint32_t count) {
    return distance <= 0 ? 0 : (uint32_t)min_u64(divide_up((uint64_t)distance, step), count);
}

static bool read_map(const Step *step, TensorMap *map) {
    const uint8_t *stored =
        reach_bytes(step, SPACE_GLOBAL, bulk_global_address(step, source(step, 1)),
                    TENSOR_MAP_BYTES, MAP_ALIGNMENT);
    if (!stored)
        return false;
    uint8_t encoded[TENSOR_MAP_BYTES];
    read_memory(step->machine, encoded, stored, sizeof encoded);
    const char *problem = tensor_map_decode(encoded, map);
    static const char *const modes[] = {"im2col", "im2col::w", "im2col::w::128"};
    WideMode wide = has(step, MOD_W128) ? WIDE_128 : has(step, MOD_W) ? WIDE : NOT_WIDE;
    bool wants_pixels = has(step, MOD_IM2COL) || wide;
    bool fits = map->rank == step->operation->count && (map->pixels != 0) == wants_pixels &&
                map->wide == wide;
    if (problem && fits)
        machine_fault(step->machine, FAULT_ILLEGAL_INSTRUCTION, lowest_bit(step->lanes),
                      "its descriptor %s", problem);
    else if (!fits)
        machine_fault(step->machine, FAULT_ILLEGAL_ADDRESS, lowest_bit(step->lanes),
                      "its descriptor is not a tensor map of rank %u for %s",
                      step->operation->count, wants_pixels ? modes[wide] : "tiles");
    map->steps[0] = 1; // the hardware ignores it
    return fits && !problem;
}

// Of the third operand, the low half has an equal number of bits for each offset. In a wide copy it
// has the halo, and above that the one offset.
static void read_pixel_offsets(const Step *step, Box *box) {
    bool has_offsets = step->operation->source_count > 2 && source(step, 2)->kind == TERM_UNIFORM;
    uint32_t packed = has_offsets ? read_scalar(step, 2) & (uint32_t)low_bits(OFFSET_BITS) : 0;
    if (box->map.wide) {
        box->halo = packed & (uint32_t)low_bits(HALO_BITS);
        box->offsets[1] = packed >> HALO_BITS;
        box->rows += box->halo * (box->map.wide == WIDE ? 1 : box->rows / PIXELS_BETWEEN_HALOS);
        return;
    }
    unsigned bits = OFFSET_BITS / (box->map.rank - 2);
    for (unsigned axis = 1; axis + 1 < box->map.rank; axis++, packed >>= bits)
        box->offsets[axis] = packed & (uint32_t)low_bits(bits);
}

static void read_mode(const Step *step, unsigned skipped, Box *box) {
    if (has(step, MOD_GATHER4) || has(step, MOD_SCATTER4)) {
        box->mode = LISTED;
        box->rows = LISTED_ROWS;
        for (unsigned i = 0; i < LISTED_ROWS; i++)
            box->listed[i] =
                (int32_t)uniform_word(step->warp, source(step, 0)->uniform, skipped + 1 + i);
    } else if (box->map.pixels && box->map.rank > 2) {
        box->mode = PIXELS;
        box->rows = box->map.pixels;
        read_pixel_offsets(step, box);
    }
}

// The coordinates follow `skipped` other registers of the first operand.
static bool read_box(const Step *step, unsigned skipped, Box *box) {
    *box = (Box){.mode = TILE};
    TensorMap *map = &box->map;
    if (!read_map(step, map))
        return false;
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
    read_mode(step, skipped, box);
    box->row_bytes = box->counts[0] * box->bits / 8;
    box->shared_pitch = (uint32_t)round_up(
        map->type >= TENSOR_4_BITS_PADDED ? box->counts[0] : box->row_bytes, map->swizzle.span);
    box->pattern = map->swizzle.span == ODD_SPAN ? (Swizzle){2 * PIECE, PIECE} : map->swizzle;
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

// A row's coordinate on one axis. What is left of `row` goes on to the next axis. Pixels begin at
// the box's start, and go back to the window's edge whenever they pass its other edge.
static int64_t take_coordinate(const Box *box, unsigned axis, uint32_t *row) {
    const TensorMap *map = &box->map;
    uint32_t index = *row;
    if (box->mode == LISTED)
        return box->listed[index];
    if (box->mode == TILE) {
        *row = index / box->counts[axis];
        return box->start[axis] + (int64_t)(index % box->counts[axis]) * map->steps[axis];
    }
    if (axis + 1 == map->rank)
        return box->start[axis] + index;
    if (map->wide && axis > 1)
        return box->start[axis];
    int64_t end = (int64_t)map->sizes[axis] + map->upper[axis];
    uint32_t left = steps_before(end - box->start[axis], map->steps[axis], UINT32_MAX);
    uint32_t period = steps_before(end - map->lower[axis], map->steps[axis], UINT32_MAX);
    bool wraps = index >= left && period;
    *row = wraps ? 1 + (index - left) / period : 0;
    return (wraps ? map->lower[axis] : box->start[axis]) + box->offsets[axis] +
           (int64_t)(wraps ? (index - left) % period : index) * map->steps[axis];
}

// Of a row's first element inside the tensor; 0 if it has none.
static uint64_t row_address(const Box *box, uint32_t row) {
    uint64_t address = box->map.address + (uint64_t)(box->start[0] + box->first[0]) * box->bits / 8;
    for (unsigned axis = 1; axis < box->map.rank; axis++) {
        uint64_t coordinate = (uint64_t)take_coordinate(box, axis, &row);
        if (coordinate >= box->map.sizes[axis])
            return 0;
        address += coordinate * box->map.pitches[axis];
    }
    return inner_bytes(box) ? address : 0;
}

// A record can only describe evenly spaced rows. So it gives those that are inside the tensor as if
// they followed the lowest of them.
static void report_uneven_rows(Step *step, BulkKind kind, const Box *box) {
    uint64_t lowest = UINT64_MAX;
    uint32_t inside = 0;
    for (uint32_t row = 0; row < box->rows; row++) {
        uint64_t address = row_address(box, row);
        inside += address != 0;
        lowest = address ? min_u64(lowest, address) : lowest;
    }
    report_copy(step, kind, (uint64_t)box->rows * box->shared_pitch, inside ? lowest : 0);
    step->operands[OPERAND_ROW_BYTES] = inside ? inner_bytes(box) : 0;
    step->operands[step->operand_count++] = inside;
    step->operands[step->operand_count++] = box->map.pitches[1] * box->map.steps[1];
}

static void report_box(Step *step, BulkKind kind, const Box *box) {
    if (box->mode != TILE) {
        report_uneven_rows(step, kind, box);
        return;
    }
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

// A store takes 16 elements of six bits from the low bits of as many bytes.
static void pack_six_bits(const uint8_t *spread, uint8_t *packed) {
    for (unsigned at = 0; at < PIECE; at += 4, packed += 3) {
        uint32_t four = 0;
        for (unsigned i = 0; i < 4; i++)
            four |= (spread[at + i] & 0x3fU) << 6 * i;
        store_little_endian(packed, four, 3);
    }
}

// Between a row as it is in global memory and its swizzled place in a block's shared memory.
static void move_row(const Box *box, uint8_t *shared, uint32_t address, uint8_t *row,
                     bool to_shared) {
    unsigned piece = box->map.type >= TENSOR_4_BITS_PADDED ? 2 * box->bits : PIECE;
    for (uint32_t at = 0; at < box->row_bytes; at += piece, address += PIECE) {
        uint8_t *place = shared + swizzled(box->pattern, address);
        if (to_shared && piece == PIECE)
            memcpy(place, row + at, PIECE);
        else if (!to_shared && box->bits == 6)
            pack_six_bits(place, row + at);
        else
            memcpy(to_shared ? place : row + at, to_shared ? row + at : place, piece);
    }
}

static bool fetch_row(const Step *step, const Box *box, uint32_t index, uint8_t *row) {
    uint64_t address = row_address(box, index);
    uint16_t fill = box->map.fills_with_nan ? OUT_OF_BOUNDS_NAN : 0;
    for (uint32_t at = 0; (!address || inner_bytes(box) < box->row_bytes) && at < box->row_bytes;
         at += sizeof fill)
        memcpy(row + at, &fill, sizeof fill);
    const uint8_t *from =
        address ? reach_in_global(step, address, inner_bytes(box), 1, TOUCH_READ) : NULL;
    if (address && !from)
        return false;
    if (from)
        read_memory(step->machine, row + box->first[0] * box->bits / 8, from, inner_bytes(box));
    bool rounds = box->map.type == TENSOR_TF32 || box->map.type == TENSOR_TF32_FTZ;
    for (uint32_t at = 4 * box->first[0]; from && rounds && at < 4 * box->end[0]; at += 4)
        store_little_endian(row + at, round_to_tf32((uint32_t)load_little_endian(row + at, 4)), 4);
    return true;
}

// The start of the block's shared memory, if the box fits at `address`.
static uint8_t *reach_box(const Step *step, const Box *box, uint32_t address, unsigned rank,
                          TouchKind kind) {
    uint8_t *bytes = reach_in_block(step, address, rank, (uint64_t)box->rows * box->shared_pitch,
                                    SHARED_BOX_ALIGNMENT, kind);
    return bytes ? bytes - address : NULL;
}

static uint32_t rows_to_move(const Step *step, const Box *box) {
    return step->machine->skips_arithmetic ? 0 : box->rows;
}

// The manual's text settles only a halo that goes on from the last pixel within the window. It does
// not say where those of .im2col::w::128 are put, nor what follows the window's edge.
static bool halo_is_known(const Step *step, const Box *box) {
    if (!box->halo)
        return true;
    uint32_t images[] = {box->map.pixels - 1, box->rows - 1};
    take_coordinate(box, 1, &images[0]);
    take_coordinate(box, 1, &images[1]);
    if (box->map.wide == WIDE && images[0] == images[1])
        return true;
    machine_fault(step->machine, FAULT_ILLEGAL_INSTRUCTION, lowest_bit(step->lanes),
                  "a halo %s is not supported",
                  box->map.wide == WIDE ? "that passes the edge of the bounding box"
                                        : "in .im2col::w::128");
    return false;
}

void run_tensor_load(Step *step) {
    Box box;
    if (!read_box(step, 2, &box) || !halo_is_known(step, &box))
        return;
    uint32_t address = uniform_address(step, source(step, 0), 0) & SHARED_OFFSET_MASK;
    uint32_t blocks = copy_receivers(step, read_scalar(step, 2) >> 16);
    uint8_t *shared[MAX_CLUSTER_BLOCKS + 1];
    FOR_EACH_BIT(rank, blocks) {
        if (!(shared[rank] = reach_box(step, &box, address, (unsigned)rank, TOUCH_WRITE)))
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
    uint8_t *shared = read_box(step, 1, &box)
                          ? reach_box(step, &box, address, step->warp->block->rank, TOUCH_READ)
                          : NULL;
    if (!shared)
        return;
    NumberType type = {kinds[box.map.type], (uint8_t)max_u64(box.bits, 8)};
    uint8_t row[MAX_ROW_BYTES + PIECE];
    for (uint32_t i = 0; i < rows_to_move(step, &box) && !step->machine->fault; i++) {
        uint64_t global = row_address(&box, i);
        uint8_t *to =
            global ? reach_in_global(step, global, inner_bytes(&box), 1, kind_of_copy(step)) : NULL;
        move_row(&box, shared, address + i * box.shared_pitch, row, false);
        if (to)
            write_copied_bytes(step, type, to, row + box.first[0] * box.bits / 8,
                               inner_bytes(&box));
    }
    report_box(step, names_reduction(step) ? BULK_REDUCE : BULK_STORE, &box);
}

void run_tensor_prefetch(Step *step) {
    Box box;
    if (read_box(step, 0, &box))
        report_box(step, BULK_PREFETCH, &box);
}
