#include "isa/sass/semantics/steering.h"

#include "isa/sass/semantics/operands.h"

enum { WIDEST_UNIFORM = 8 }; // in registers

void steering_begin(SassWarp *warp) {
    if (!warp->steered)
        warp->steered = NEW(LaneUniforms);
    memset(warp->steered->differing, 0, sizeof warp->steered->differing);
}

static bool differs(const LaneUniforms *copies, unsigned reg) {
    return reg < UNIFORM_REGISTERS && copies->differing[reg / 64] & bit(reg % 64);
}

static uint32_t lanes_agreeing_on(const LaneUniforms *copies, const Term *term, unsigned lead) {
    unsigned first = term->kind == TERM_UNIFORM                                  ? term->reg
                     : term->kind == TERM_ADDRESS || term->kind == TERM_CONSTANT ? term->uniform
                                                                                 : ZERO_REGISTER;
    uint32_t others = 0;
    for (unsigned reg = first; reg < first + WIDEST_UNIFORM; reg++) {
        if (differs(copies, reg))
            EACH_LANE others |= bit_if(copies->rows[reg][lane] != copies->rows[reg][lead], lane);
    }
    return ~others;
}

// In the uniform registers and predicates that the operation may touch.
static uint32_t lanes_agreeing(const SassWarp *warp, const Operation *operation, unsigned lead) {
    uint32_t lanes = lanes_agreeing_on(warp->steered, &operation->result, lead);
    for (unsigned i = 0; i < MAX_SOURCES; i++)
        lanes &= lanes_agreeing_on(warp->steered, &operation->sources[i], lead);
    for (unsigned i = FIRST_UNIFORM_PREDICATE;
         operation->uses_uniform_predicates && i < COUNT_OF(warp->predicates); i++)
        lanes &= warp->predicates[i] ^ all_if(!in_mask(warp->predicates[i], lead));
    return lanes;
}

static bool same_company(const SassPath *a, const SassPath *b) {
    return a->apart == b->apart && a->collective == b->collective &&
           (!a->apart || a->awaited == b->awaited);
}

void steering_choose(SassWarp *warp, const Operation *operation, uint32_t lanes) {
    unsigned lead = lowest_bit(lanes);
    if (!operation->is_collective)
        lanes &= lanes_agreeing(warp, operation, lead);
    const SassPath *leading = warp->paths;
    while (!in_mask(leading->lanes, lead))
        leading++;
    SassPath chosen = *leading;
    SassPath others[SASS_LANES];
    unsigned count = 0;
    chosen.lanes = 0;
    for (unsigned i = 0; i < warp->path_count; i++) {
        SassPath path = warp->paths[i];
        uint32_t taken = same_company(&path, &chosen) ? path.lanes & lanes : 0;
        chosen.lanes |= taken;
        if (path.lanes &= ~taken)
            others[count++] = path;
    }
    warp->paths[0] = chosen;
    memcpy(warp->paths + 1, others, count * sizeof *others);
    warp->path_count = count + 1;
}

static void load_uniforms(SassWarp *warp, unsigned lane) {
    for (unsigned half = 0; half < COUNT_OF(warp->steered->differing); half++) {
        FOR_EACH_BIT(reg, warp->steered->differing[half])
            warp->uniforms[64 * half + reg] = warp->steered->rows[64 * half + reg][lane];
    }
}

static void store_uniform(SassWarp *warp, unsigned reg, uint32_t old, uint32_t lanes) {
    uint32_t *row = warp->steered->rows[reg];
    uint32_t value = warp->uniforms[reg];
    bool had_copies = differs(warp->steered, reg);
    uint32_t unlike = 0;
    EACH_LANE {
        row[lane] = in_mask(lanes, lane) ? value : had_copies ? row[lane] : old;
        unlike |= bit_if(row[lane] != value, lane);
    }
    uint64_t *differing = &warp->steered->differing[reg / 64];
    *differing = unlike & warp->live ? *differing | bit(reg % 64) : *differing & ~bit(reg % 64);
}

void steering_run(Step *step) {
    SassWarp *warp = step->warp;
    const Term *result = &step->operation->result;
    uint32_t lanes = warp->paths[0].lanes;
    load_uniforms(warp, lowest_bit(lanes));
    unsigned first = result->kind == TERM_UNIFORM ? result->reg : ZERO_REGISTER;
    uint32_t old[WIDEST_UNIFORM];
    uint32_t old_predicates[COUNT_OF(warp->predicates)];
    memcpy(old, warp->uniforms + first, sizeof old);
    memcpy(old_predicates, warp->predicates, sizeof old_predicates);
    // Instructions take a uniform predicate to be all or nothing.
    for (unsigned i = FIRST_UNIFORM_PREDICATE; i < COUNT_OF(old_predicates); i++)
        warp->predicates[i] = all_if(in_mask(old_predicates[i], lowest_bit(lanes)));
    operation_run(step);
    for (unsigned i = 0; step->lanes && i < WIDEST_UNIFORM && first + i < UNIFORM_REGISTERS; i++) {
        if (i == 0 || warp->uniforms[first + i] != old[i])
            store_uniform(warp, first + i, old[i], lanes);
    }
    for (unsigned i = FIRST_UNIFORM_PREDICATE; i < COUNT_OF(old_predicates); i++)
        warp->predicates[i] = choose_bits(lanes, warp->predicates[i], old_predicates[i]);
}
