#include "isa/sass/encoding.h"

#include "sim/base/bits.h"
#include "sim/base/bytes.h"

#include <string.h>

enum { CONTROL_BITS = 21, VOLTA_CONTROL_SHIFT = 41 };

const char *sass_after_guard(const char *text) {
    text += *text == '@' ? strcspn(text, " ") : 0;
    return text + strspn(text, " ");
}

// Most of Pascal's immediates keep only their top bits, and have their sign apart.
static uint64_t pascal_immediate(uint64_t word, const char *opcode) {
    uint64_t field = word >> 20;
    uint64_t sign = (word >> 56 & 1) << 31;
    if (memmem(opcode, strcspn(opcode, " ."), "32I", 3))
        return field & UINT32_MAX;
    if (*opcode == 'H')
        return sign | (field >> 10 & 0x1ff) << 22 | (field & 0x3ff) << 6;
    return sign | (field & low_bits(19)) << 12;
}

void sass_encode_control(uint32_t control, uint8_t encoding[SASS_INSTRUCTION_BYTES]) {
    store_little_endian(encoding, 0, 8);
    store_little_endian(encoding + 8, (uint64_t)control << VOLTA_CONTROL_SHIFT, 8);
}

void sass_read_encoding(unsigned arch, const uint8_t *code, uint64_t index, const char *text,
                        uint8_t encoding[SASS_INSTRUCTION_BYTES]) {
    const uint8_t *own = code + sass_offset_of(arch, index);
    if (!is_before_volta(arch)) {
        memcpy(encoding, own, SASS_INSTRUCTION_BYTES);
        return;
    }
    const char *opcode = sass_after_guard(text);
    uint64_t immediate = pascal_immediate(load_little_endian(own, 8), opcode);
    uint64_t controls = load_little_endian(code + sass_bytes_of(arch, index), 8);
    sass_encode_control((uint32_t)(controls >> (index % 3 * CONTROL_BITS) & low_bits(CONTROL_BITS)),
                        encoding);
    store_little_endian(encoding, immediate << 32, 8);
}
