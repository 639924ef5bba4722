// Choosing an instruction's lowering, and lowering accesses and branches.
#include "isa/amdgpu/lowering/operands.h"
#include "isa/amdgpu/semantics/access.h"
#include "sim/base/sectors.h"

static Pair plus_offset(Pair base, int32_t offset) {
    Value carry = like(base.low, 0);
    Value low = like(carry, (uint32_t)offset);
    return add_pairs(base, (Pair){low, sign_of(low)}, &carry);
}

static void lower_scalar_load(Segment *segment, const AmdOperation *operation) {
    const MemoryForm *form = &operation->form.memory;
    segment_require(segment, form->route == VIA_SCALAR &&
                                 operation->result.first + form->bytes / WORD_BYTES <= EXEC);
    Pair base = scalar_pair(segment, operation->sources[0].first);
    base.high = masked(base.high, 0xffff);
    Value none = like(base.low, 0);
    base = add_pairs(base, argument_value(segment, &operation->sources[1]), &none);
    base = plus_offset(base, operation->offsets[0]);
    base.low = masked(base.low, ~3U);
    Value all = like(base.low, UINT32_MAX);
    segment->ending =
        (Ending){.base = base,
                 .lanes = {all, all},
                 .accessor = ACCESSOR_LOAD_SCALARS,
                 .access = {.data = {(uint16_t)(offsetof(Wave, scalars) +
                                                operation->result.first * sizeof(uint32_t))},
                            .bytes = form->bytes}};
}

// A flat address is tried as a global one. The apertures are in no allocation, so an address there
// is left to the interpreter. So are stores whose lanes could overlap in part, as their order
// tells.
static void lower_access(Segment *segment, const AmdOperation *operation) {
    const MemoryForm *form = &operation->form.memory;
    const Argument *sources = operation->sources;
    bool stores = operation->form.action == ACTION_STORE;
    bool is_lds = form->route == VIA_LDS;
    segment_require(segment, (stores || operation->form.action == ACTION_LOAD) &&
                                 (is_lds || form->route == VIA_GLOBAL || form->route == VIA_FLAT) &&
                                 !form->is_half && !form->is_high && !form->to_lds &&
                                 sources[SOURCE_ADDRESS].kind == ARGUMENT_VECTOR &&
                                 !(stores && count_bits(form->bytes) > 1));
    uint16_t first = stores ? sources[SOURCE_DATA].first : operation->result.first;
    Ending *ending = &segment->ending;
    ending->base =
        plus_offset(argument_value(segment, &sources[SOURCE_BASE]), operation->offsets[0]);
    ending->lanes = segment_active(segment);
    ending->accessor = (is_lds ? ACCESSOR_LOAD_SHARED : ACCESSOR_LOAD_GLOBAL) + stores;
    ending->access =
        (NativeAccess){.address = sources[SOURCE_ADDRESS].first,
                       .data = {first, stores ? sources[SOURCE_EXTRA].first
                                              : (uint16_t)(first + form->bytes / WORD_BYTES)},
                       .bytes = form->bytes,
                       .alignment = stores || form->bytes < WORD_BYTES ? form->bytes : WORD_BYTES,
                       .window = 32,
                       .is_pair = !is_lds && sources[SOURCE_ADDRESS].count > 1,
                       .is_signed = form->is_signed,
                       .has_two_parts = form->pair_unit != 0,
                       .gap = form->pair_unit ? operation->offsets[1] - operation->offsets[0] : 0};
}

uint32_t amd_target_of(const void *context, uint32_t index) {
    const AmdOperation *operation = (const AmdOperation *)context + index;
    return operation->form.family == FAMILY_SPECIAL ? operation->target : UINT32_MAX;
}

// Other than 0 if the branch is taken; NULL if the instruction is no direct branch.
static Value branch_condition(Segment *segment, void (*run)(const AmdStep *step)) {
    bool on_vcc = run == amd_jump_if_vcc || run == amd_jump_unless_vcc;
    Pair mask = scalar_pair(segment, on_vcc ? VCC : EXEC);
    Value any = op_or(mask.low, mask.high);
    if (run == amd_jump_if_vcc || run == amd_jump_if_exec)
        return any;
    if (run == amd_jump_unless_vcc || run == amd_jump_unless_exec)
        return op_equal(any, like(any, 0));
    if (run == amd_jump_if_scc || run == amd_jump_unless_scc)
        return inverted_if(run == amd_jump_unless_scc, scc_value(segment));
    return run == amd_jump ? like(any, 1) : NULL;
}

static void lower_special(Segment *segment, const AmdOperation *operation) {
    if (operation->run == amd_nothing)
        return;
    segment->ending.jumps = branch_condition(segment, operation->run);
    segment->ending.target = operation->target;
    segment_require(segment, segment->ending.jumps && operation->target != UINT32_MAX);
}

void amd_lower(const void *context, Segment *segment) {
    static void (*const families[FAMILY_SPECIAL + 1])(Segment *, const AmdOperation *) = {
        [FAMILY_SCALAR] = lower_scalar,
        [FAMILY_VECTOR] = lower_vector,
        [FAMILY_PACKED] = lower_packed,
        [FAMILY_MEMORY] = lower_access,
        [FAMILY_SPECIAL] = lower_special};
    const AmdOperation *operation = (const AmdOperation *)context + segment->end;
    if (operation->problem || !families[operation->form.family])
        segment->is_refused = true;
    else if (operation->run == amd_scalar_load)
        lower_scalar_load(segment, operation);
    else
        families[operation->form.family](segment, operation);
}
