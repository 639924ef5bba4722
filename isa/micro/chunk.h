// Eight lanes of a register, as one of AVX2's vectors. Every translation is compiled with this
// file, and does without immintrin.h, which would take longer to compile than all the rest.
#pragma once

#include <stdint.h>

enum { LANES_IN_CHUNK = 8 };

typedef uint32_t Chunk __attribute__((vector_size(32), aligned(1), may_alias));
typedef int32_t SignedChunk __attribute__((vector_size(32)));
typedef float FloatChunk __attribute__((vector_size(32)));

#define SPLAT(word) ((Chunk){0} + (uint32_t)(word))
#define LANE_NUMBERS ((Chunk){0, 1, 2, 3, 4, 5, 6, 7})
#define LANE_BITS ((Chunk){1, 2, 4, 8, 16, 32, 64, 128})

// Between truths and the lowest eight bits of a lane mask.
#define TRUTHS_OF(bits) ((Chunk)((SPLAT(bits) & LANE_BITS) == LANE_BITS))
#define BITS_OF(truths) ((uint64_t)(uint32_t)__builtin_ia32_movmskps256((FloatChunk)(truths)))

#define SELECT(truths, if_true, if_false)                                                          \
    ((Chunk)__builtin_ia32_blendvps256((FloatChunk)(if_false), (FloatChunk)(if_true),              \
                                       (FloatChunk)(truths)))
