#include "isa/sass/opcode.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const SassOpcode opcodes[] = {
#define OPCODE(mnemonic, unit, action, space, shape, flags)                                        \
    {#mnemonic, NULL, UNIT_##unit, ACTION_##action, SPACE_##space, SHAPE_##shape, flags},
#define UNSUPPORTED(mnemonic, feature)                                                             \
    {#mnemonic,  "needs " feature ", which lanesim does not model",                                \
     UNIT_ALU,   ACTION_COMPUTE,                                                                   \
     SPACE_NONE, SHAPE_PLAIN,                                                                      \
     0},
#include "isa/sass/opcodes.def"
#undef OPCODE
#undef UNSUPPORTED
};

static bool word_is(const char *dotted, const char *word) {
    while (*word && *word == *dotted && *word != '.')
        word++, dotted++;
    return !*word && (!*dotted || *dotted == '.');
}

// The modifier after the word at `dotted`, or NULL.
static const char *next_modifier(const char *dotted) {
    const char *dot = strchr(dotted, '.');
    return dot ? dot + 1 : NULL;
}

const SassOpcode *sass_find_opcode(const char *opcode) {
    for (size_t i = 0; i < COUNT_OF(opcodes); i++) {
        if (opcodes[i].mnemonic[0] == opcode[0] && word_is(opcode, opcodes[i].mnemonic))
            return &opcodes[i];
    }
    return NULL;
}

bool sass_has_modifier(const char *opcode, const char *modifier) {
    for (const char *word = next_modifier(opcode); word; word = next_modifier(word)) {
        if (word_is(word, modifier))
            return true;
    }
    return false;
}

unsigned sass_type_bits(const char *opcode, const char *kinds, unsigned *bits, unsigned capacity) {
    unsigned count = 0;
    for (const char *word = next_modifier(opcode); word; word = next_modifier(word)) {
        const char *type = strncmp(word, "BF", 2) == 0 ? word + 1 : word;
        if (count == capacity || !*type || !strchr(kinds, *type) || !isdigit((uint8_t)type[1]))
            continue;
        char *end = NULL;
        unsigned long width = strtoul(type + 1, &end, 10);
        if (*end == 'x') // a vector, such as F16x2
            width *= strtoul(end + 1, NULL, 10);
        if (width >= 1 && width <= 256)
            bits[count++] = (unsigned)width;
    }
    return count;
}

// A shape is "64x128x16", or the digits of m, n and k run together, where n is 8.
static bool parse_mma_shape(const char *opcode, SassMma *mma) {
    const char *word = next_modifier(opcode);
    while (word && !isdigit((uint8_t)*word))
        word = next_modifier(word);
    if (!word)
        return false;
    unsigned long size[3] = {*word == '8' ? 8 : 16, 8, 0};
    char *end = NULL;
    if (word[strspn(word, "0123456789")] == 'x') {
        size[0] = strtoul(word, &end, 10);
        for (size_t i = 1; i < 3 && *end == 'x'; i++)
            size[i] = strtoul(end + 1, &end, 10);
    } else if (strncmp(word, "88", 2) == 0 || strncmp(word, "168", 3) == 0) {
        size[2] = strtoul(word + (size[0] == 8 ? 2 : 3), NULL, 10);
    }
    // Each warp of a warpgroup has a quarter of its 64 rows.
    *mma = (SassMma){.m = size[0] == 8 ? 8 : 16, .n = (uint16_t)size[1], .k = (uint16_t)size[2]};
    return (size[0] == 8 || size[0] == 16 || size[0] == 64) && size[1] && size[1] % 8 == 0 &&
           size[1] <= (size[0] == 64 ? MAX_MMA_N : 8) && size[2] >= 4 && size[2] <= 256;
}

// The sum's format comes first, unless it is whole. Then come A's and B's, unless they are F16, and
// that of any scales.
static void parse_mma_formats(const char *opcode, SassMma *mma) {
    bool whole = *opcode == 'I' || *opcode == 'B';
    Element formats[4] = {whole ? ELEMENT_S32 : ELEMENT_F32, ELEMENT_F16};
    if (*opcode != 'H')
        formats[1] = *opcode == 'B'   ? ELEMENT_B1
                     : *opcode == 'D' ? ELEMENT_F64
                     : whole          ? ELEMENT_U8
                                      : ELEMENT_E4M3;
    size_t count = whole;
    for (const char *word = next_modifier(opcode); word; word = next_modifier(word)) {
        for (Element element = 0; element < ELEMENT_COUNT && count < COUNT_OF(formats); element++) {
            if (word_is(word, element_name(element)) && !(count && element == ELEMENT_F32))
                formats[count++] = element;
        }
    }
    mma->sum = (uint8_t)(*opcode == 'D' ? ELEMENT_F64 : formats[0]);
    mma->a = (uint8_t)formats[1];
    mma->b = (uint8_t)(count >= 3 ? formats[2] : formats[1]);
    mma->scale = (uint8_t)formats[3];
    mma->input_bits = (uint8_t)(*opcode == 'Q' ? 8 : element_bits(mma->a));
}

MmaType mma_type_of(Element element) {
    switch (element) {
    case ELEMENT_F16:
        return MMA_FP16;
    case ELEMENT_BF16:
        return MMA_BF16;
    case ELEMENT_TF32:
        return MMA_TF32;
    case ELEMENT_F64:
        return MMA_FP64;
    default:
        return element >= ELEMENT_S8 ? MMA_INT8 : MMA_FP8;
    }
}

static uint8_t fragment_registers(unsigned bits) {
    enum { WARP_REGISTER_BITS = 32 * 32, LARGEST_FRAGMENT = 128 };
    return (uint8_t)min_u64(divide_up(bits, WARP_REGISTER_BITS), LARGEST_FRAGMENT);
}

bool sass_parse_mma(const char *opcode, SassMma *mma) {
    if (!parse_mma_shape(opcode, mma))
        return false;
    parse_mma_formats(opcode, mma);
    mma->type = *opcode == 'O' ? MMA_FP4 : mma_type_of(mma->a);
    mma->sparse = sass_has_modifier(opcode, "SP");
    unsigned input_bits = mma->input_bits;
    unsigned area = (unsigned)mma->m * mma->n;
    if (mma->type == MMA_FP16 && mma->m == 8 && mma->k == 4) {
        // Volta does four 8x8x4 products at once, in steps that each write one register pair.
        mma->products = 4 * area * mma->k / (mma->sum == ELEMENT_F32 ? 4 : 2);
        mma->a_registers = mma->b_registers = mma->c_registers = 2;
        return true;
    }
    unsigned stored_k = mma->sparse ? mma->k / 2U : mma->k;
    mma->products = area * stored_k;
    if (input_bits < 8 && mma->type == MMA_INT8) // they are packed onto the 8-bit multipliers
        mma->products = mma->products * input_bits / 8;
    mma->a_registers = fragment_registers(mma->m * stored_k * input_bits);
    mma->b_registers = fragment_registers(8U * mma->k * input_bits);
    mma->c_registers = fragment_registers(area * element_bits(mma->sum));
    return true;
}

unsigned sass_tensor_memory_words(const char *opcode) {
    const char *repeats = strstr(opcode, ".x");
    unsigned each = sass_has_modifier(opcode, "16dp256bit")   ? 4
                    : sass_has_modifier(opcode, "16dp128bit") ? 2
                                                              : 1;
    return (unsigned)min_u64(
        each * (repeats ? max_u64(strtoul(repeats + 2, NULL, 10) % 256, 1) : 1), 128);
}

unsigned sass_matrix_count(const char *opcode) {
    unsigned count = sass_has_modifier(opcode, "4") ? 4 : sass_has_modifier(opcode, "2") ? 2 : 1;
    return sass_has_modifier(opcode, "MT1616") && count < 4 ? 2 * count : count;
}
