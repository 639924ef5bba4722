// The 128 bytes that describe a tensor to the TMA unit. Kernels can edit most of them in place, so
// those fields are where the hardware has them.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { TENSOR_MAP_BYTES = 128, MAX_TENSOR_RANK = 5 };
// What lies outside a tensor can be filled with these 16 bits, over and over: a NaN in any format.
enum { OUT_OF_BOUNDS_NAN = 0x7ff7 };

// In the order of PTX's tensormap.replace.
typedef enum {
    TENSOR_U8,
    TENSOR_U16,
    TENSOR_U32,
    TENSOR_S32,
    TENSOR_U64,
    TENSOR_S64,
    TENSOR_F16,
    TENSOR_F32,
    TENSOR_F32_FTZ,
    TENSOR_F64,
    TENSOR_BF16,
    TENSOR_TF32,
    TENSOR_TF32_FTZ,
    TENSOR_4_BITS,
    TENSOR_4_BITS_PADDED, // in shared memory, each 16 elements take 16 bytes
    TENSOR_6_BITS_PADDED,
} TensorType;

// Within each `span` bytes of shared memory, pieces of `atom` bytes change places from row to row.
typedef struct {
    uint32_t span, atom; // a span of 16 changes nothing
} Swizzle;

// A wide im2col copy stays on one row of each image. With WIDE_128 it always takes 128 pixels.
typedef enum { NOT_WIDE, WIDE, WIDE_128 } WideMode;

// Only a kernel can give a map this span. Its rows are packed, and swizzled as those of 32 bytes
// are.
enum { ODD_SPAN = 96 };

typedef struct {
    uint64_t address;
    unsigned rank;
    TensorType type;
    Swizzle swizzle;
    bool fills_with_nan;
    uint64_t sizes[MAX_TENSOR_RANK];   // in elements
    uint64_t pitches[MAX_TENSOR_RANK]; // in bytes; the first is unused
    uint32_t box[MAX_TENSOR_RANK], steps[MAX_TENSOR_RANK];

    // An im2col copy takes box[0] channels of each of `pixels`. Those run through a window, which
    // begins `lower` from the start of each axis between the first and the last, and ends `upper`
    // from its end.
    uint32_t pixels; // 0 in a tiled map
    WideMode wide;
    int16_t lower[MAX_TENSOR_RANK], upper[MAX_TENSOR_RANK];
} TensorMap;

unsigned tensor_type_bits(TensorType type);

static inline bool tensor_type_is_float(TensorType type) {
    return type >= TENSOR_F16 && type <= TENSOR_TF32_FTZ;
}

void tensor_map_encode(const TensorMap *map, uint8_t *bytes);

// Returns NULL, or what is wrong with the bytes.
const char *tensor_map_decode(const uint8_t *bytes, TensorMap *map);

static inline uint32_t swizzled(Swizzle swizzle, uint32_t address) {
    return address ^ ((address >> 7) * swizzle.atom & (swizzle.span - 1));
}
