// Describing a tensor to the TMA unit, with the checks that the driver's manual lists.
#include "sim/api/cuda/tensor_maps.h"

#include "sim/base/bytes.h"

enum { MAP_ALIGNMENT = 64, UNIT = 16, LARGEST_BOX = 256, LARGEST_STEP = 8, LAST_PROMOTION = 3 };
enum { SWIZZLE_THAT_FLIPS = 5 };

static bool axes_are_sound(const TensorMap *map, unsigned unit) {
    bool sound = true;
    for (unsigned axis = 0; axis < map->rank; axis++)
        sound &= map->sizes[axis] && map->sizes[axis] <= bit(32) && map->box[axis] &&
                 map->box[axis] <= LARGEST_BOX && map->steps[axis] &&
                 map->steps[axis] <= LARGEST_STEP && map->pitches[axis] % unit == 0 &&
                 map->pitches[axis] < bit(40);
    return sound;
}

static bool is_sound(const TensorMap *map) {
    enum { PADDED_BOX = 128 };
    bool padded = map->type >= TENSOR_4_BITS_PADDED;
    unsigned unit = padded ? 2 * UNIT : UNIT;
    uint64_t row_bits = (uint64_t)map->box[0] * (padded ? 8 : tensor_type_bits(map->type));
    return axes_are_sound(map, unit) && map->address % unit == 0 && row_bits % (8 * UNIT) == 0 &&
           (map->swizzle.span == UNIT || row_bits <= 8UL * map->swizzle.span) &&
           (!padded || (map->box[0] == PADDED_BOX && map->sizes[0] % PADDED_BOX == 0)) &&
           (map->type != TENSOR_4_BITS || map->sizes[0] % 2 == 0) &&
           (map->type != TENSOR_4_BITS_PADDED || map->swizzle.atom != 64) &&
           (!map->fills_with_nan || tensor_type_is_float(map->type));
}

static bool take_window(TensorMap *map, const Window *window) {
    enum { MOST_PIXELS = 1024, CORNER_BITS = 16 };
    if (map->rank < 3 || !window->lower || !window->upper || !window->pixels ||
        window->pixels > MOST_PIXELS)
        return false;
    map->pixels = window->pixels;
    map->wide = window->wide;
    int limit = 1 << (CORNER_BITS / window->axes - 1);
    for (unsigned i = 0; i < window->axes; i++) {
        int lower = window->lower[i];
        int upper = window->upper[i];
        if (lower < -limit || lower >= limit || upper < -limit || upper >= limit ||
            (int64_t)map->sizes[i + 1] + upper <= lower)
            return false;
        map->lower[i + 1] = (int16_t)lower;
        map->upper[i + 1] = (int16_t)upper;
    }
    return true;
}

Status encode_tensor_map(uint8_t *bytes, Tiling given, const Window *window) {
    static const TensorType types[] = {
        TENSOR_U8,       TENSOR_U16,    TENSOR_U32,           TENSOR_S32,
        TENSOR_U64,      TENSOR_S64,    TENSOR_F16,           TENSOR_F32,
        TENSOR_F64,      TENSOR_BF16,   TENSOR_F32_FTZ,       TENSOR_TF32,
        TENSOR_TF32_FTZ, TENSOR_4_BITS, TENSOR_4_BITS_PADDED, TENSOR_6_BITS_PADDED};
    static const Swizzle swizzles[] = {{16, 16},  {32, 16},  {64, 16}, {128, 16},
                                       {128, 32}, {128, 32}, {128, 64}};
    if (!bytes || address_of(bytes) % MAP_ALIGNMENT || given.type >= COUNT_OF(types) ||
        !given.rank || given.rank > MAX_TENSOR_RANK || !given.sizes ||
        (given.rank > 1 && !given.pitches) || !given.box || !given.steps || given.interleave > 2 ||
        given.swizzle >= COUNT_OF(swizzles) || given.promotion > LAST_PROMOTION || given.fill > 1)
        return STATUS_BAD_VALUE;
    if (given.interleave || given.swizzle == SWIZZLE_THAT_FLIPS)
        return refuse(given.interleave ? "an interleaved tensor"
                                       : "the swizzle that flips 8 bytes");
    TensorMap map = {.address = address_of(given.address),
                     .rank = given.rank,
                     .type = types[given.type],
                     .swizzle = swizzles[given.swizzle],
                     .fills_with_nan = given.fill};
    for (unsigned axis = 0; axis < map.rank; axis++) {
        map.sizes[axis] = given.sizes[axis];
        map.pitches[axis] = axis ? given.pitches[axis - 1] : 0;
        map.box[axis] = given.box[axis];
        map.steps[axis] = given.steps[axis];
    }
    if (!is_sound(&map) || (window && !take_window(&map, window)))
        return STATUS_BAD_VALUE;
    tensor_map_encode(&map, bytes);
    return STATUS_OK;
}

Status encode_im2col(uint8_t *bytes, Tiling given, Window window) {
    const uint32_t box[MAX_TENSOR_RANK] = {window.channels, 1, 1, 1, 1};
    given.box = box;
    return encode_tensor_map(bytes, given, &window);
}

Status encode_wide(uint8_t *bytes, Tiling given, Window window, unsigned mode) {
    enum { FIRST_SWIZZLE = 2, LAST_SWIZZLE = 4, FIXED_PIXELS = 128 };
    if (mode > 1 || given.swizzle < FIRST_SWIZZLE || given.swizzle > LAST_SWIZZLE)
        return STATUS_BAD_VALUE;
    window.wide = mode ? WIDE_128 : WIDE;
    window.pixels = mode ? FIXED_PIXELS : window.pixels;
    return encode_im2col(bytes, given, window);
}

Status replace_address(uint8_t *bytes, const void *address) {
    TensorMap map;
    if (!bytes || tensor_map_decode(bytes, &map) || address_of(address) % UNIT)
        return STATUS_BAD_VALUE;
    store_little_endian(bytes, address_of(address), sizeof map.address);
    return STATUS_OK;
}
