#include "isa/tensor_map.h"

#include "sim/base/bytes.h"

#include <string.h>

enum {
    FORMAT_AT = 0x08,
    PITCHES_AT = 0x0c,
    PITCH_TOPS_AT = 0x1c,
    SIZES_AT = 0x20,
    STEPS_AT = 0x34,
    BOX_AT = 0x37,
    PIXELS_AT = 0x40, // this and the next three are our own
    WIDE_AT = 0x42,
    LOWER_AT = 0x44,
    UPPER_AT = 0x50,
};
// The first bit of each field in the word at FORMAT_AT.
enum {
    RANK = 4,
    TYPE = 7,
    INTERLEAVE = 11,
    SPAN = 13,
    FILL = 15,
    ROUNDS = 16,
    ATOM = 19,
    SPAN_96 = 22
};
enum { ATOM_32 = 1, ATOM_32_FLIPPED, ATOM_64 };
enum { TF32_DISTANCE = TENSOR_TF32 - TENSOR_F32, NARROW_DISTANCE = TENSOR_4_BITS - TENSOR_TF32 };

unsigned tensor_type_bits(TensorType type) {
    static const uint8_t bits[] = {8, 16, 32, 32, 64, 64, 16, 32, 32, 64, 16, 32, 32, 4, 4, 6};
    return bits[type];
}

// TF32 is stored as FP32 that is rounded, and the narrow types move up into its codes.
static uint32_t format_of(const TensorMap *map) {
    bool rounds = map->type == TENSOR_TF32 || map->type == TENSOR_TF32_FTZ;
    unsigned type = map->type - (rounds                       ? TF32_DISTANCE
                                 : map->type >= TENSOR_4_BITS ? NARROW_DISTANCE
                                                              : 0);
    unsigned atom = map->swizzle.atom == 64 ? ATOM_64 : map->swizzle.atom == 32 ? ATOM_32 : 0;
    return (map->rank - 1) << RANK | type << TYPE | lowest_bit(map->swizzle.span / 16) << SPAN |
           (unsigned)map->fills_with_nan << FILL | (unsigned)rounds << ROUNDS | atom << ATOM;
}

void tensor_map_encode(const TensorMap *map, uint8_t *bytes) {
    memset(bytes, 0, TENSOR_MAP_BYTES);
    store_little_endian(bytes, map->address, 8);
    store_little_endian(bytes + FORMAT_AT, format_of(map), 4);
    uint64_t tops = 0;
    uint64_t steps = 0;
    for (size_t axis = 0; axis < map->rank; axis++) {
        store_little_endian(bytes + SIZES_AT + 4 * axis, map->sizes[axis] - 1, 4);
        bytes[BOX_AT + axis] = (uint8_t)(map->box[axis] - 1);
        steps |= (uint64_t)(map->steps[axis] - 1) << (3 * axis);
        if (axis) {
            store_little_endian(bytes + PITCHES_AT + 4 * (axis - 1), map->pitches[axis] >> 4, 4);
            tops |= map->pitches[axis] >> 36 << (4 * (axis - 1));
        }
    }
    store_little_endian(bytes + PITCH_TOPS_AT, tops, 4);
    store_little_endian(bytes + STEPS_AT, steps, 2);
    store_little_endian(bytes + PIXELS_AT, map->pixels, 2);
    bytes[WIDE_AT] = (uint8_t)map->wide;
    memcpy(bytes + LOWER_AT, map->lower, sizeof map->lower);
    memcpy(bytes + UPPER_AT, map->upper, sizeof map->upper);
}

const char *tensor_map_decode(const uint8_t *bytes, TensorMap *map) {
    uint32_t format = (uint32_t)load_little_endian(bytes + FORMAT_AT, 4);
    unsigned type = format >> TYPE & 0xf;
    unsigned atom = format >> ATOM & 3;
    type += type > TENSOR_BF16 ? NARROW_DISTANCE : format >> ROUNDS & 1 ? TF32_DISTANCE : 0;
    *map = (TensorMap){.address = load_little_endian(bytes, 8),
                       .rank = (format >> RANK & 7) + 1,
                       .type = type,
                       .swizzle = {16U << (format >> SPAN & 3), atom == ATOM_64 ? 64
                                                                : atom          ? 32
                                                                                : 16},
                       .fills_with_nan = format >> FILL & 1,
                       .pixels = (uint32_t)load_little_endian(bytes + PIXELS_AT, 2),
                       .wide = bytes[WIDE_AT]};
    if (format >> SPAN_96 & 1)
        map->swizzle.span = ODD_SPAN;
    memcpy(map->lower, bytes + LOWER_AT, sizeof map->lower);
    memcpy(map->upper, bytes + UPPER_AT, sizeof map->upper);
    uint64_t tops = load_little_endian(bytes + PITCH_TOPS_AT, 4);
    uint64_t steps = load_little_endian(bytes + STEPS_AT, 2);
    for (size_t axis = 0; axis < MAX_TENSOR_RANK; axis++) {
        bool used = axis < map->rank;
        map->sizes[axis] = used ? load_little_endian(bytes + SIZES_AT + 4 * axis, 4) + 1 : 1;
        map->box[axis] = used ? bytes[BOX_AT + axis] + 1U : 1;
        map->steps[axis] = used ? (uint32_t)(steps >> (3 * axis) & 7) + 1 : 1;
        if (axis)
            map->pitches[axis] = load_little_endian(bytes + PITCHES_AT + 4 * (axis - 1), 4) << 4 |
                                 (tops >> (4 * (axis - 1)) & 0xf) << 36;
    }
    if (map->rank > MAX_TENSOR_RANK || type > TENSOR_6_BITS_PADDED || map->address % 16)
        return "is not a tensor map";
    unsigned row_bits = map->box[0] * tensor_type_bits(map->type);
    return format >> INTERLEAVE & 3 ? "has an interleaved layout, which is not supported"
           : map->swizzle.span == ODD_SPAN && (row_bits != 8 * ODD_SPAN || atom)
               ? "has the swizzle of 96 bytes, which is supported only for rows of that length"
           : atom == ATOM_32_FLIPPED ? "has the swizzle that flips 8 bytes, which is not supported"
                                     : NULL;
}
