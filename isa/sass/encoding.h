// Where instructions lie in code, and the bits of them that nvdisasm does not print. From Volta on
// each has 16 bytes. Pascal has groups of 32: a word of control bits, and three instructions.
#pragma once

#include "isa/arch.h"

#include <stdbool.h>
#include <stdint.h>

enum { SASS_INSTRUCTION_BYTES = 16, PASCAL_INSTRUCTION_BYTES = 8, PASCAL_GROUP_BYTES = 32 };
enum { OLDEST_EXECUTED_ARCH = 60 };

static inline bool is_before_volta(unsigned arch) {
    return !arch_has(arch, HAS_INDEPENDENT_THREADS);
}

// How many instructions lie before `offset`, and so the index of the one that is there. The address
// of a control word stands for the instruction after it.
static inline uint64_t sass_index_at(unsigned arch, uint64_t offset) {
    if (!is_before_volta(arch))
        return offset / SASS_INSTRUCTION_BYTES;
    uint64_t word = offset % PASCAL_GROUP_BYTES / PASCAL_INSTRUCTION_BYTES;
    return offset / PASCAL_GROUP_BYTES * 3 + (word ? word - 1 : 0);
}

// The size of whole groups that hold `count` instructions.
static inline uint64_t sass_bytes_of(unsigned arch, uint64_t count) {
    return is_before_volta(arch) ? count / 3 * PASCAL_GROUP_BYTES : count * SASS_INSTRUCTION_BYTES;
}

static inline uint64_t sass_offset_of(unsigned arch, uint64_t index) {
    return sass_bytes_of(arch, index) +
           (is_before_volta(arch) ? (1 + index % 3) * PASCAL_INSTRUCTION_BYTES : 0);
}

// Gives an instruction's control bits and floating-point immediate where Volta has them. `text` is
// its disassembly.
void sass_read_encoding(unsigned arch, const uint8_t *code, uint64_t index, const char *text,
                        uint8_t encoding[SASS_INSTRUCTION_BYTES]);

// An encoding that has only these control bits.
void sass_encode_control(uint32_t control, uint8_t encoding[SASS_INSTRUCTION_BYTES]);

// The part of a disassembled instruction that follows its guard.
const char *sass_after_guard(const char *text);
