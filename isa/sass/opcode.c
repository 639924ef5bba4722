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
    size_t length = strcspn(dotted, ".");
    return strncmp(dotted, word, length) == 0 && word[length] == '\0';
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

// Shapes are written as the digits of m, n and k run together; n is always 8.
static bool parse_mma_shape(const char *opcode, unsigned *m, unsigned *k) {
    for (const char *word = next_modifier(opcode); word; word = next_modifier(word)) {
        if (!isdigit((uint8_t)*word))
            continue;
        *m = strncmp(word, "16", 2) == 0 ? 16 : 8;
        const char *prefix = strchr(word, 'x') == word + (*m == 16 ? 2 : 1)
                                 ? (*m == 16 ? "16x8x" : "8x8x")
                                 : (*m == 16 ? "168" : "88");
        if (strncmp(word, prefix, strlen(prefix)) != 0)
            return false;
        unsigned long depth = strtoul(word + strlen(prefix), NULL, 10);
        *k = (unsigned)depth;
        return depth >= 4 && depth <= 256;
    }
    return false;
}

static MmaType mma_input(const char *opcode, unsigned *bits) {
    switch (opcode[0]) {
    case 'D':
        *bits = 64;
        return MMA_FP64;
    case 'Q':
        *bits = 8;
        return MMA_FP8;
    case 'B':
        *bits = 1;
        return MMA_INT8;
    case 'I':
        *bits = sass_has_modifier(opcode, "S4") || sass_has_modifier(opcode, "U4") ? 4 : 8;
        return MMA_INT8;
    default:
        *bits = sass_has_modifier(opcode, "TF32") ? 32 : 16;
        return *bits == 32 ? MMA_TF32 : sass_has_modifier(opcode, "BF16") ? MMA_BF16 : MMA_FP16;
    }
}

static uint8_t fragment_registers(unsigned bits) {
    enum { WARP_REGISTER_BITS = 32 * 32, LARGEST_FRAGMENT = 16 };
    return (uint8_t)min_u64(divide_up(bits, WARP_REGISTER_BITS), LARGEST_FRAGMENT);
}

bool sass_parse_mma(const char *opcode, SassMma *mma) {
    enum { N = 8 };
    unsigned m = 0;
    unsigned k = 0;
    if (!parse_mma_shape(opcode, &m, &k))
        return false;
    unsigned input_bits = 0;
    mma->type = mma_input(opcode, &input_bits);
    unsigned sum_bits = mma->type == MMA_FP64 ? 64 : 32;
    sass_type_bits(opcode, "F", &sum_bits, 1);

    if (mma->type == MMA_FP16 && m == 8 && k == 4) {
        // Volta does four 8x8x4 products at once, in steps that each write one register pair.
        unsigned steps = sum_bits == 32 ? 4 : 2;
        *mma = (SassMma){MMA_FP16, 4 * m * N * k / steps, 2, 2, 2};
        return true;
    }
    unsigned stored_k = sass_has_modifier(opcode, "SP") ? k / 2 : k;
    mma->products = m * N * stored_k;
    if (input_bits < 8) // narrow integers are packed onto the 8-bit multipliers
        mma->products = mma->products * input_bits / 8;
    mma->a_registers = fragment_registers(m * stored_k * input_bits);
    mma->b_registers = fragment_registers(N * k * input_bits);
    mma->c_registers = fragment_registers(m * N * sum_bits);
    return true;
}

unsigned sass_matrix_count(const char *opcode) {
    return sass_has_modifier(opcode, "4") ? 4 : sass_has_modifier(opcode, "2") ? 2 : 1;
}
