#include "tests/isa/random_state.h"

static uint64_t seed;

uint32_t random_choice(uint32_t bound) {
    return random_below(&seed, bound);
}

const char *expand_pattern(const char *pattern, const char *(*operand)(char kind)) {
    Text text = {0};
    for (; *pattern; pattern++) {
        if (*pattern == '%')
            text_add(&text, "%s", operand(*++pattern));
        else
            text_add(&text, "%c", *pattern);
    }
    const char *kept = formatted("%s", text_string(&text));
    text_free(&text);
    return kept;
}

uint32_t random_word(void) {
    static const uint32_t edges[] = {0,          1,          31,         32,         64,
                                     0x7fffffff, 0x80000000, 0xffffffff, 0x7f800000, 0xff800001,
                                     0x7ff00000, 0x3f800000, 0x3f000000, 0x4f000000, 0x4f800000,
                                     0xcf000000, 0x00800000, 0x7f7fffff, 0x477ff000, 0x3f808000};
    uint32_t which = random_choice(2 * COUNT_OF(edges));
    return which < COUNT_OF(edges) ? edges[which] : (uint32_t)scramble(++seed);
}

void fill_with_random_words(void *words, size_t bytes) {
    for (size_t i = 0; i < bytes / sizeof(uint32_t); i++)
        ((uint32_t *)words)[i] = random_word();
}

LaneMask random_lanes(unsigned width) {
    LaneMask lanes = random_choice(2) ? UINT64_MAX : (LaneMask)random_word() << 32 | random_word();
    return lanes & low_bits(width) ? lanes & low_bits(width) : 0xff0;
}

void choose_addresses(uint32_t *rows, unsigned width, uint64_t origin) {
    static const int strides[] = {0, 1, 2, 4, 4, 4, 8, 16, -4, 64};
    int stride = strides[random_choice(COUNT_OF(strides))];
    unsigned period = width >> random_choice(3);
    uint32_t jump = random_choice(2) ? 0 : 256;
    uint32_t scatter = random_choice(3) ? 1 : 1 + random_choice(16);
    uint64_t start = random_choice(4) ? 16 * random_choice(24) : MEMORY_BYTES - 4 * width;
    for (unsigned lane = 0; lane < width; lane++) {
        uint64_t address = origin + start + (int64_t)stride * (lane % period) +
                           jump * (lane / period) + 16 * random_choice(scatter);
        rows[lane] = (uint32_t)address;
        rows[width + lane] = (address >> 32) + !random_choice(10 * width);
    }
}
