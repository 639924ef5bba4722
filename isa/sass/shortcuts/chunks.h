// As many of a register's lanes as fill the widest vector that this file is compiled for.
#pragma once

#include "isa/sass/semantics/operands.h"

#include <math.h>

#if defined(__AVX512DQ__)
#include <immintrin.h>
#define CHUNK_LANES 16
#elif defined(__AVX2__) && defined(__FMA__)
#include <immintrin.h>
#define CHUNK_LANES 8
#else
#define CHUNK_LANES 4
#endif

typedef uint32_t Chunk __attribute__((vector_size(4 * CHUNK_LANES), aligned(1), may_alias));
typedef int32_t SignedChunk __attribute__((vector_size(4 * CHUNK_LANES)));
typedef float FloatChunk __attribute__((vector_size(4 * CHUNK_LANES)));

// `at` is the chunk's first lane.
#define EACH_CHUNK _Pragma("GCC unroll 8") for (unsigned at = 0; at < SASS_LANES; at += CHUNK_LANES)

INLINED Chunk chunk_at(const void *words, unsigned at) {
    return *(const Chunk *)((const uint32_t *)words + at);
}

INLINED Chunk chunk_of(uint32_t value) {
    return (Chunk){0} + value;
}

INLINED Chunk lane_numbers(unsigned at) {
    static const Row numbers = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15,
                                16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31};
    return chunk_at(numbers, at);
}

// These masks have a bit for each lane of the chunk, from bit 0. Higher bits are ignored.
#if CHUNK_LANES == 16

INLINED uint32_t lanes_below(Chunk a, Chunk b) {
    return _mm512_cmplt_epu32_mask((__m512i)a, (__m512i)b);
}

INLINED uint32_t lanes_equal(Chunk a, Chunk b) {
    return _mm512_cmpeq_epi32_mask((__m512i)a, (__m512i)b);
}

INLINED Chunk chunk_select(uint32_t mask, Chunk if_set, Chunk if_clear) {
    return (Chunk)_mm512_mask_mov_epi32((__m512i)if_clear, (__mmask16)mask, (__m512i)if_set);
}

INLINED FloatChunk chunk_fma(FloatChunk a, FloatChunk b, FloatChunk c) {
    return _mm512_fmadd_ps(a, b, c);
}

// Each lane takes one of the 32 words at `window`.
INLINED Chunk chunk_pick(const void *window, Chunk indices) {
    return (Chunk)_mm512_permutex2var_epi32((__m512i)chunk_at(window, 0), (__m512i)indices,
                                            (__m512i)chunk_at(window, CHUNK_LANES));
}

#else

INLINED uint32_t lanes_of_truths(SignedChunk truths) {
#if CHUNK_LANES == 8
    return (uint32_t)_mm256_movemask_ps((__m256)truths);
#else
    Chunk bits = (Chunk)truths & chunk_at(lane_bits, 0);
    return bits[0] | bits[1] | bits[2] | bits[3];
#endif
}

INLINED uint32_t lanes_below(Chunk a, Chunk b) {
    return lanes_of_truths(a < b);
}

INLINED uint32_t lanes_equal(Chunk a, Chunk b) {
    return lanes_of_truths(a == b);
}

INLINED Chunk chunk_select(uint32_t mask, Chunk if_set, Chunk if_clear) {
    Chunk set = (Chunk)((chunk_at(lane_bits, 0) & mask) == chunk_at(lane_bits, 0));
    return (if_set & set) | (if_clear & ~set);
}

INLINED FloatChunk chunk_fma(FloatChunk a, FloatChunk b, FloatChunk c) {
#if CHUNK_LANES == 8
    return _mm256_fmadd_ps(a, b, c);
#else
    for (unsigned i = 0; i < CHUNK_LANES; i++)
        a[i] = fmaf(a[i], b[i], c[i]);
    return a;
#endif
}

INLINED Chunk chunk_pick(const void *window, Chunk indices) {
    Chunk picked = {0};
#if CHUNK_LANES == 8
    __m256 parts[4];
    EACH_CHUNK parts[at / 8] =
        _mm256_permutevar8x32_ps((__m256)chunk_at(window, at), (__m256i)indices);
    picked = (Chunk)_mm256_blendv_ps(_mm256_blendv_ps(parts[0], parts[1], (__m256)(indices << 28)),
                                     _mm256_blendv_ps(parts[2], parts[3], (__m256)(indices << 28)),
                                     (__m256)(indices << 27));
#else
    for (unsigned i = 0; i < CHUNK_LANES; i++)
        picked[i] = ((const uint32_t *)window)[indices[i] % SASS_LANES];
#endif
    return picked;
}

#endif

// `lanes` is of the whole warp.
INLINED void put_chunk(void *words, unsigned at, Chunk values, uint32_t lanes) {
    Chunk *place = (Chunk *)((uint32_t *)words + at);
    *place = lanes == UINT32_MAX ? values : chunk_select(lanes >> at, values, *place);
}
