// Finding how the lanes' addresses lie, and where they are in the host's memory.
#pragma once

#include "isa/machine.h"
#include "isa/micro/chunk.h"
#include "isa/micro/frame.h"
#include "sim/base/sectors.h"

#include <immintrin.h>

// `width` is the number of lanes in a warp, and must be a constant.
#define EACH_CHUNK_OF(width)                                                                       \
    _Pragma("GCC unroll 8") for (unsigned at = 0; at < (width); at += LANES_IN_CHUNK)

INLINED Chunk *chunk_in(uint32_t *words, unsigned at) {
    return (Chunk *)(words + at);
}

INLINED uint32_t *row_in(const NativeFrame *frame, unsigned row, unsigned width) {
    return (uint32_t *)frame->registers + (size_t)row * width;
}

INLINED bool all_true(Chunk truths) {
    return BITS_OF(truths) == low_bits(LANES_IN_CHUNK);
}

// Leaves in every lane what `combine` makes of them all.
#define REDUCE(combine, chunk)                                                                     \
    do {                                                                                           \
        (chunk) = combine(chunk, _mm256_permute2x128_si256(chunk, chunk, 1));                      \
        (chunk) = combine(chunk, _mm256_shuffle_epi32(chunk, 0x4e));                               \
        (chunk) = combine(chunk, _mm256_shuffle_epi32(chunk, 0xb1));                               \
    } while (0)

// Lanes that take no part are given the first lane's address, which is safe to read.
INLINED void measure_scatter(AddressPattern *pattern, uint32_t first, unsigned bytes,
                             unsigned width) {
    __m256i lowest = (__m256i)SPLAT(first);
    __m256i highest = lowest;
    __m256i any_bits = _mm256_setzero_si256();
    Chunk runs = SPLAT(UINT32_MAX);
    Chunk repeats = runs;
    uint64_t lanes = pattern->lanes;
    EACH_CHUNK_OF(width) {
        Chunk lows = *chunk_in(pattern->lows, at);
        if (lanes != low_bits(width))
            lows = *chunk_in(pattern->lows, at) =
                SELECT(TRUTHS_OF(lanes >> at), lows, SPLAT(first));
        lowest = _mm256_min_epu32(lowest, (__m256i)lows);
        highest = _mm256_max_epu32(highest, (__m256i)lows);
        any_bits |= (__m256i)(lows - first);
        Chunk steps = lows - (Chunk)_mm256_broadcastd_epi32(_mm256_castsi256_si128((__m256i)lows));
        runs &= (Chunk)(steps == LANE_NUMBERS * WORD_BYTES);
        repeats &= (Chunk)(steps == 0);
    }
    REDUCE(_mm256_min_epu32, lowest);
    REDUCE(_mm256_max_epu32, highest);
    REDUCE(_mm256_or_si256, any_bits);
    pattern->lowest |= ((Chunk)lowest)[0];
    pattern->extent =
        (uint32_t)min_u64((uint64_t)(((Chunk)highest)[0] - ((Chunk)lowest)[0]) + bytes, UINT32_MAX);
    pattern->any_bits = ((Chunk)any_bits)[0];
    pattern->shape = all_true(repeats)                       ? SHAPE_REPEATED
                     : all_true(runs) && bytes == WORD_BYTES ? SHAPE_RUNS
                                                             : SHAPE_SCATTERED;
}

// Whether all the lanes that take part are true, of `truths`, which has a chunk for each eight.
INLINED bool holds_in(uint64_t lanes, const Chunk *truths, unsigned width) {
    if (lanes == low_bits(width)) {
        Chunk all = truths[0];
        EACH_CHUNK_OF(width) all &= truths[at / LANES_IN_CHUNK];
        return all_true(all);
    }
    uint64_t holds = 0;
    EACH_CHUNK_OF(width) holds |= BITS_OF(truths[at / LANES_IN_CHUNK]) << at;
    return !(lanes & ~holds);
}

// False if the lanes' addresses differ in their high words.
INLINED bool classify(AddressPattern *pattern, uint32_t *low, const NativeAccess *access,
                      unsigned width) {
    uint64_t lanes = pattern->lanes;
    unsigned lead = lowest_bit(lanes);
    unsigned bytes = access->bytes;
    uint32_t first = low[lead] << access->shift;
    Chunk shift = SPLAT(access->shift);
    Chunk truths[MOST_NATIVE_LANES / LANES_IN_CHUNK];
    uint32_t top = access->is_pair ? low[width + lead] : 0;
    if (access->is_pair) {
        EACH_CHUNK_OF(width)
        truths[at / LANES_IN_CHUNK] = (Chunk)(*chunk_in(low + width, at) == top);
        if (!holds_in(lanes, truths, width))
            return false;
    }
    Chunk expected = LANE_NUMBERS * WORD_BYTES + (first - lead * WORD_BYTES);
    EACH_CHUNK_OF(width) {
        Chunk lows = *chunk_in(pattern->lows, at) = *chunk_in(low, at) << shift;
        truths[at / LANES_IN_CHUNK] = (Chunk)(lows == expected + at * WORD_BYTES);
    }
    pattern->lowest = (uint64_t)top << 32;
    if (bytes != WORD_BYTES || !holds_in(lanes, truths, width) ||
        first > UINT32_MAX - width * WORD_BYTES) {
        measure_scatter(pattern, first, bytes, width);
        return true;
    }
    pattern->lowest |= first;
    pattern->extent = (64 - (unsigned)__builtin_clzll(lanes) - lead) * WORD_BYTES;
    pattern->any_bits = 0;
    pattern->shape = SHAPE_DENSE;
    return true;
}

INLINED AddressPattern *pattern_for(NativeFrame *frame, const NativeAccess *access) {
    return &frame->patterns[access->address % ADDRESS_PATTERNS];
}

// Whether the pattern that an earlier access found still holds.
INLINED bool has_pattern(NativeFrame *frame, const NativeAccess *access, uint64_t lanes) {
    const AddressPattern *pattern = pattern_for(frame, access);
    return (frame->rows_unspoilt >> access->address % 64 & 1) && pattern->key == access->key &&
           pattern->lanes == lanes;
}

// False if there is none to be had.
INLINED bool find_pattern(NativeFrame *frame, const NativeAccess *access, uint64_t lanes,
                          unsigned width) {
    AddressPattern *pattern = pattern_for(frame, access);
    pattern->lanes = lanes;
    frame->rows_unspoilt |= bit(access->address % 64);
    bool is_found = classify(pattern, row_in(frame, access->address, width), access, width);
    pattern->key = is_found ? access->key : 0;
    return is_found;
}

// These give where the lowest address is, or NULL unless the whole access is in bounds and aligned.

INLINED uint8_t *place_in_shared(const NativeFrame *frame, const NativeAccess *access,
                                 const AddressPattern *pattern, uint64_t base) {
    uint64_t address = (pattern->lowest + base) & (bit(access->window) - 1);
    const Machine *machine = (const Machine *)frame->machine;
    return address >= machine->shared_start && address + pattern->extent <= machine->shared_bytes &&
                   !((address | pattern->any_bits) & (access->alignment - 1U))
               ? frame->shared + address
               : NULL;
}

INLINED uint8_t *place_in_global(const NativeFrame *frame, const NativeAccess *access,
                                 const AddressPattern *pattern, uint64_t base) {
    uint64_t address = pattern->lowest + base;
    return pattern->extent != UINT32_MAX &&
                   !((address | pattern->any_bits) & (access->alignment - 1U))
               ? reach_global_again((Machine *)frame->machine, access->ordinal, address,
                                    pattern->extent)
               : NULL;
}
