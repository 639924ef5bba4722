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
    ATOM_AT = 0x40, // these two are our own
    SIGNATURE_AT = 0x7c,
    SIGNATURE = 0x70616d74,
};

unsigned tensor_type_bits(TensorType type) {
    static const uint8_t bits[] = {8, 16, 32, 32, 64, 64, 16, 32, 32, 64, 16, 32, 32, 4, 4, 6};
    return bits[type];
}

void tensor_map_encode(const TensorMap *map, uint8_t *bytes) {
    memset(bytes, 0, TENSOR_MAP_BYTES);
    store_little_endian(bytes, map->address, 8);
    store_little_endian(bytes + FORMAT_AT,
                        (map->rank - 1) << 4 | map->type << 7 |
                            lowest_bit(map->swizzle.span / 16) << 13 |
                            (unsigned)map->fills_with_nan << 15,
                        4);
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
    bytes[ATOM_AT] = (uint8_t)lowest_bit(map->swizzle.atom / 16);
    store_little_endian(bytes + SIGNATURE_AT, SIGNATURE, 4);
}

bool tensor_map_decode(const uint8_t *bytes, TensorMap *map) {
    uint32_t format = (uint32_t)load_little_endian(bytes + FORMAT_AT, 4);
    *map = (TensorMap){.address = load_little_endian(bytes, 8),
                       .rank = (format >> 4 & 7) + 1,
                       .type = format >> 7 & 0xf,
                       .swizzle = {16U << (format >> 13 & 3), 16U << (bytes[ATOM_AT] & 3)},
                       .fills_with_nan = format >> 15 & 1};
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
    bool interleaved = format >> 11 & 3;
    return load_little_endian(bytes + SIGNATURE_AT, 4) == SIGNATURE &&
           map->rank <= MAX_TENSOR_RANK && !interleaved;
}
