// Choosing an instruction's lowering, and those that reach beyond the warp's registers.
#include "isa/sass/lowering/operands.h"
#include "isa/sass/semantics/special_registers.h"
#include "sim/base/sectors.h"

static const struct {
    const char *meaning;
    void (*lower)(const Lowerer *lowerer);
    bool rounds;
} lowerings[] = {
#define LOWERING(meaning, rounds) {#meaning, lower_##meaning, rounds},
#include "isa/sass/lowering/lowerings.def"
#undef LOWERING
};

void lower_nothing(const Lowerer *lowerer) {
    (void)lowerer;
}

static Value word_of_block(const Lowerer *lowerer, size_t offset) {
    return segment_word(lowerer->segment,
                        behind_pointer(IN_WARP, offsetof(SassWarp, block), offset));
}

static Value special_value(const Lowerer *lowerer, Special special) {
    Graph *graph = &lowerer->segment->graph;
    if (special >= SPECIAL_THREAD_X && special <= SPECIAL_THREAD_Z)
        return row_at(graph, behind_pointer(IN_WARP, offsetof(SassWarp, thread_indices),
                                            (special - SPECIAL_THREAD_X) * sizeof(Row)));
    if (special >= SPECIAL_BLOCK_X && special <= SPECIAL_BLOCK_Z)
        return word_of_block(lowerer, offsetof(SassBlock, position) +
                                          (special - SPECIAL_BLOCK_X) * sizeof(uint32_t));
    if (special == SPECIAL_RANK)
        return word_of_block(lowerer, offsetof(SassBlock, rank));
    if (special == SPECIAL_LANE)
        return lane_number(graph);
    require(lowerer, special == SPECIAL_ZERO || special == SPECIAL_SHARED_WINDOW);
    return number(graph, special == SPECIAL_ZERO ? 0 : SHARED_WINDOW >> 32);
}

void lower_read_special(const Lowerer *lowerer) {
    put_word(lowerer, 0, special_value(lowerer, (Special)term_of(lowerer, 0)->value));
}

void lower_read_special_pair(const Lowerer *lowerer) {
    lower_read_special(lowerer);
    if (!with(lowerer, MOD_32))
        put_word(lowerer, 1, literal(lowerer, 0));
}

void lower_load_constant(const Lowerer *lowerer) {
    unsigned bytes = lowerer->operation->access_bytes;
    require(lowerer, term_of(lowerer, 0)->kind == TERM_CONSTANT && bytes >= WORD_BYTES);
    for (unsigned word = 0; word < bytes / WORD_BYTES; word++)
        put_word(lowerer, word, word_of_term(lowerer, term_of(lowerer, 0), word));
}

// A generic address is tried as a global one. The windows are in no allocation, so an address there
// is left to the interpreter.
static void lower_access(const Lowerer *lowerer, const Term *data, bool stores) {
    const Operation *operation = lowerer->operation;
    const Term *address = term_of(lowerer, 0);
    bool is_shared_memory = operation->space == SPACE_SHARED;
    unsigned zeros = lowerer->kernel->zero_row;
    require(lowerer,
            operation->space != SPACE_LOCAL && address->kind == TERM_ADDRESS &&
                operation->access_bytes <= 4 * WORD_BYTES && data->kind == TERM_REGISTER &&
                (data->reg != ZERO_REGISTER || (stores && operation->access_bytes <= WORD_BYTES)));
    Ending *ending = &lowerer->segment->ending;
    Value carry = literal(lowerer, 0);
    Pair offset = {literal(lowerer, (uint32_t)address->value), NULL};
    offset.high = literal(lowerer, (uint32_t)(address->value >> 32));
    Pair uniform = {uniform_value(lowerer, address->uniform, 0), NULL};
    uniform.high = is_shared_memory ? carry : uniform_value(lowerer, address->uniform, 1);
    ending->base = add_pairs(uniform, offset, &carry);
    ending->lanes = (Pair){lowerer->lanes, lowerer->lanes};
    ending->accessor = (is_shared_memory ? ACCESSOR_LOAD_SHARED : ACCESSOR_LOAD_GLOBAL) + stores;
    ending->access = (NativeAccess){
        .address = (uint16_t)(address->reg == ZERO_REGISTER ? zeros : address->reg),
        .data = {(uint16_t)(data->reg == ZERO_REGISTER ? zeros : data->reg)},
        .bytes = operation->access_bytes,
        .shift = (uint8_t)lowest_bit(address->scale | 32U),
        .alignment = operation->access_bytes,
        .window = (uint8_t)lowest_bit(WINDOW_BYTES),
        .is_pair = !is_shared_memory && !address->narrow && address->reg != ZERO_REGISTER,
        .is_signed = operation->types[0].kind == 'S'};
}

void lower_load(const Lowerer *lowerer) {
    lower_access(lowerer, &lowerer->operation->result, false);
}

void lower_store(const Lowerer *lowerer) {
    lower_access(lowerer, term_of(lowerer, 1), true);
}

uint32_t sass_target_of(const void *context, uint32_t index) {
    const SassLowering *kernel = context;
    const Operation *operation = &kernel->operations[index];
    uint64_t pc = operation->sources[max_u64(operation->source_count, 1) - 1].value;
    return strcmp(operation->meaning, "branch") == 0 && pc % SASS_INSTRUCTION_BYTES == 0 &&
                   pc / SASS_INSTRUCTION_BYTES < kernel->machine->base.instruction_count
               ? (uint32_t)(pc / SASS_INSTRUCTION_BYTES)
               : UINT32_MAX;
}

// The interpreter splits a warp whose lanes disagree.
void lower_branch(const Lowerer *lowerer) {
    Segment *segment = lowerer->segment;
    Ending *ending = &segment->ending;
    ending->target = sass_target_of(lowerer->kernel, segment->end);
    require(lowerer, ending->target != UINT32_MAX && ending->target != segment->end &&
                         !with(lowerer, MOD_DIV) && !with(lowerer, MOD_CONV) &&
                         !with(lowerer, MOD_ANY));
    Value active = segment_active(segment).low;
    Value taken = op_and(lowerer->lanes, condition_mask(lowerer, 0, true));
    ending->jumps = taken;
    ending->leaves = op_min(taken, op_xor(taken, active));
}

void lower_mark_convergence(const Lowerer *lowerer) {
    size_t barrier = term_of(lowerer, 0)->reg % COUNT_OF(((SassWarp *)NULL)->convergence);
    require(lowerer, is_number(lowerer->guard, UINT32_MAX));
    segment_set_word(lowerer->segment,
                     in_warp(offsetof(SassWarp, convergence) + barrier * sizeof(uint32_t)),
                     lowerer->lanes);
}

// A warp that is whole has nothing to wait for.
void lower_converge(const Lowerer *lowerer) {
    Segment *segment = lowerer->segment;
    Value paths = segment_word(segment, in_warp(offsetof(SassWarp, path_count)));
    Value live = segment_word(segment, in_warp(offsetof(SassWarp, live)));
    Value flags = segment_word(segment, in_warp(offsetof(SassWarp, paths[0].wait)));
    size_t byte = offsetof(SassPath, apart) - offsetof(SassPath, wait);
    Value leaves = op_xor(paths, like(paths, 1));
    leaves = op_or(leaves, op_xor(live, lowerer->lanes));
    segment->ending.leaves = op_or(leaves, masked(flags, 0xffU << 8 * byte));
}

void sass_lower(const void *context, Segment *segment) {
    const SassLowering *kernel = context;
    const Operation *operation = &kernel->operations[segment->end];
    Lowerer lowerer = {.kernel = kernel, .operation = operation, .segment = segment};
    Value active = segment_active(segment).low;
    lowerer.guard =
        inverted_if(operation->guard_inverted, predicate_mask(&lowerer, operation->guard));
    lowerer.lanes = op_and(active, lowerer.guard);
    size_t row = 0;
    while (row < COUNT_OF(lowerings) && strcmp(lowerings[row].meaning, operation->meaning) != 0)
        row++;
    require(&lowerer, row < COUNT_OF(lowerings) && !operation->problem && !operation->computes &&
                          (lowerings[row].rounds || operation->rounding == ROUND_NEAREST));
    if (!segment->is_refused)
        lowerings[row].lower(&lowerer);
    // Whatever it is, it does nothing while its guard leaves it no lane.
    if (segment->is_refused && !is_number(lowerer.guard, UINT32_MAX)) {
        segment_take_back(segment);
        segment->ending.leaves = lowerer.lanes;
    }
    segment_disable(segment, (Pair){op_xor(active, lowerer.lanes), op_xor(active, lowerer.lanes)});
}
