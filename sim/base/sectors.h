// The units that memory moves in: 128-byte lines of four 32-byte sectors of eight words.
#pragma once

#include "sim/base/bits.h"

enum {
    WORD_BYTES = 4,
    SECTOR_BYTES = 32,
    LINE_BYTES = 128,
    SECTORS_PER_LINE = LINE_BYTES / SECTOR_BYTES,
    WORDS_PER_LINE = LINE_BYTES / WORD_BYTES,
};

typedef uint32_t WordMask;   // a bit for each word of a line
typedef unsigned SectorMask; // a bit for each sector of a line

typedef struct {
    uint64_t line; // address / LINE_BYTES
    WordMask words;
    uint32_t lanes; // how many touch the line
} LineAccess;

static inline SectorMask sectors_touched(WordMask words) {
    uint32_t top_bits = (((words & 0x7f7f7f7fU) + 0x7f7f7f7fU) | words) & 0x80808080U;
    return (top_bits * 0x00204081U) >> 28;
}

static inline SectorMask sectors_filled(WordMask words) {
    return ~sectors_touched(~words) & 0xf;
}

static inline WordMask words_of_sectors(SectorMask sectors) {
    return ((sectors * 0x00204081U) & 0x01010101U) * 0xff;
}

static inline unsigned count_sectors(SectorMask sectors) {
    return (UINT64_C(0x4332322132212110) >> (4 * sectors)) & 0xf;
}

// With the rest of each aligned piece of `bytes`, which is 32, 64 or 128.
static inline SectorMask widen_sectors(SectorMask sectors, uint64_t bytes) {
    if (bytes > SECTOR_BYTES)
        sectors |= (sectors & 0x5) << 1 | (sectors & 0xa) >> 1;
    return sectors && bytes == LINE_BYTES ? 0xf : sectors;
}

// The words of `line` that lie in the bytes `first` to `last`, which must overlap it.
static inline WordMask words_in_range(uint64_t line, uint64_t first, uint64_t last) {
    unsigned from = first / LINE_BYTES == line ? first % LINE_BYTES / WORD_BYTES : 0;
    unsigned to = last / LINE_BYTES == line ? last % LINE_BYTES / WORD_BYTES : WORDS_PER_LINE - 1;
    return (WordMask)(bit(to + 1) - bit(from));
}
