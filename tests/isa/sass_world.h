// A random SASS warp and its surroundings.
#pragma once

#include "isa/sass/shortcuts/shortcut.h"
#include "tests/isa/random_state.h"

enum { ROWS = 24, SHARED_ADDRESS_ROW = 10, GLOBAL_ADDRESS_ROW = 12 };

// All that an instruction can read or change.
typedef struct {
    _Alignas(LINE_BYTES) uint8_t memory[MEMORY_BYTES];
    SassWarp warp;
    Row registers[ROWS + SHORTCUT_ROWS];
    Row thread_indices[3];
    SassBlock block, *cluster[2];
    SassMachine machine;
    Addresses addresses;
    uint32_t constants[4];
    uint32_t lanes;
} World;

void make_world(World *world, uint32_t instructions);
bool are_alike(const World *a, const World *b);

// With a random guard. A letter after % is an operand: d a result, r a register, s any source, n
// one that may be negated, f a float, w and W a pair and one with signs, u a uniform source, i a
// shift, p a predicate result, c a condition, o an offset, t a comparison and x a table.
const char *random_instruction(const char *pattern);
void bind_text(const char *text, Instruction *instruction, Operation *operation);
