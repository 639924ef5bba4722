#include "isa/sass/semantics/quads.h"

#include "isa/sass/semantics/formats.h"

enum { QUAD = 4, FIRST_OF_EACH_QUAD = 0x11111111, WHOLE_QUAD = 0xf };

static const char signs[] = "ZPN"; // zero, plus and minus

bool find_quad_signs(const char *name, uint64_t *value) {
    if (strlen(name) != 2 * QUAD || strspn(name, signs) != 2 * QUAD)
        return false;
    *value = 0;
    for (unsigned i = 0; i < 2 * QUAD; i++)
        *value |= (uint64_t)(strchr(signs, name[i]) - signs) << 2 * i;
    return true;
}

static float with_sign(uint32_t bits, uint64_t sign) {
    return signs[sign] == 'Z' ? 0 : float_of_bits(signs[sign] == 'N' ? bits ^ SIGN_BIT : bits);
}

// Each lane of a quad has a sign of its own for each addend.
void run_quad_add(Step *step) {
    Row a;
    Row b;
    read_bits(step, 0, a);
    read_bits(step, 1, b);
    EACH_LANE {
        uint64_t own = source(step, 2)->value >> lane % QUAD * 4;
        a[lane] = bits_of_float(with_sign(a[lane], own & 3) + with_sign(b[lane], own >> 2 & 3));
    }
    write_result(step, a);
}

// The lanes that help stay on their own paths, so only this one step knows of them.
static void run_in_whole_quads(Step *step) {
    Step whole = *step;
    uint32_t pairs = step->lanes | step->lanes >> 1;
    whole.lanes = ((pairs | pairs >> 2) & FIRST_OF_EACH_QUAD) * WHOLE_QUAD;
    step->operation->computes(&whole);
    step->operand_count = whole.operand_count;
    if (step->addresses)
        step->addresses->lanes &= step->lanes;
}

static void run_in_part_of_quads(Step *step) {
    Step part = *step;
    part.lanes &= (uint32_t)source(step, 1)->value * FIRST_OF_EACH_QUAD;
    if (part.lanes)
        step->operation->computes(&part);
}

// A shortcut goes by the meaning, and would not know of the quads.
static void wrap(Operation *operation, void (*run)(Step *step)) {
    operation->computes = operation->run;
    operation->run = run;
    operation->meaning = "in_quads";
}

void find_quad_operations(Operation *operations, size_t count) {
    bool in_quads = false;
    for (Operation *operation = operations; operation < operations + count; operation++) {
        const Term *sources = operation->sources;
        if (operation->run == run_move_barrier &&
            (sources[0].kind == TERM_NAME || sources[1].kind == TERM_NAME)) {
            in_quads = has_modifier(operation, MOD_PQUAD);
            operation->run = run_nothing;
        } else if (strcmp(operation->meaning, "move") == 0 && operation->source_count == 2 &&
                   sources[1].kind == TERM_IMMEDIATE && sources[1].value < WHOLE_QUAD) {
            wrap(operation, run_in_part_of_quads);
        } else if (in_quads && !operation->may_stop_warp) {
            wrap(operation, run_in_whole_quads);
        }
    }
}
