// Lowering vector arithmetic.
#include "isa/amdgpu/lowering/recipes.h"

static Outcome wide_sum(Pair a, Pair b) {
    Value carry = like(a.low, 0);
    Pair sum = add_pairs(a, b, &carry);
    return (Outcome){sum, carry};
}

// The flag is the sign of the whole sum, which has 65 bits.
static Outcome signed_wide_sum(Pair a, Pair b) {
    Outcome sum = wide_sum(a, b);
    sum.flag = op_xor(sum.flag, sign_of(op_xor(a.high, b.high)));
    return sum;
}

// The mask of the lanes below each.
static Pair lower_lanes(Value any) {
    Value ones = like(any, UINT32_MAX);
    return inverted_pair(shift_pair_left((Pair){ones, ones}, lane_number(any->graph)));
}

static Value reciprocal(Value a) {
    Value one = like(a, bits_of_float(1));
    return without_denormal(op_float_divide(one, without_denormal(a)));
}

static Outcome of_doubles(MicroOp op, Sources in) {
    Doubles a = doubles_of(in.a);
    Doubles b = doubles_of(in.b);
    return pair(words_of_doubles(double_op(op, a, b, in.c.low ? doubles_of(in.c) : (Doubles){0})));
}

#include "isa/amdgpu/lowering/vector.def"
#undef RECIPE

static const Recipe recipes[VECTOR_ROW_COUNT] = {
#define RECIPE(name, outcome) [ROW_##name] = name,
#include "isa/amdgpu/lowering/vector.def"
};

static Pair source_value(Segment *segment, const AmdOperation *operation, unsigned index) {
    const Argument *argument = &operation->sources[index];
    OperandType type = operation->form.sources[index];
    if (type == TYPE_NONE)
        return (Pair){0};
    Pair value = argument_value(segment, argument);
    segment_require(segment, argument->kind != ARGUMENT_VECTOR ||
                                 (type != TYPE_MASK && argument->count > is_64_bits(type)));
    if (type == TYPE_MASK)
        return (Pair){truths_of(value), NULL};
    segment_require(segment, !is_16_bits(type) || (!argument->absolute && !argument->negated));
    Value *top = is_64_bits(type) ? &value.high : &value.low;
    *top = with_signs(*top, argument->absolute, argument->negated);
    if (is_16_bits(type) || type == TYPE_U24 || type == TYPE_I24)
        value.low =
            extended(value.low, is_16_bits(type) ? 16 : 24, type == TYPE_I16 || type == TYPE_I24);
    return value;
}

static bool is_lowerable(const AmdOperation *operation) {
    const AmdForm *form = &operation->form;
    unsigned sources = form->sources[2] ? 3 : form->sources[1] ? 2 : 1;
    return recipes[form->row] && operation->source_count == sources && !operation->is_sdwa &&
           !operation->is_dpp && !operation->clamps && operation->scale == 1 &&
           !form->keeps_other_half;
}

void lower_vector(Segment *segment, const AmdOperation *operation) {
    const AmdForm *form = &operation->form;
    segment_require(segment, is_lowerable(operation) && !operation->select_low);
    if (segment->is_refused)
        return;
    Sources in = {.condition = form->condition};
    in.a = source_value(segment, operation, 0);
    in.b = source_value(segment, operation, 1);
    in.c = source_value(segment, operation, 2);
    Outcome outcome = recipes[form->row](in);
    if (is_16_bits(form->result))
        outcome.value.low = masked(outcome.value.low, 0xffff);
    if (form->result != TYPE_MASK)
        put_argument(segment, &operation->result, outcome.value);
    const Argument *flags = form->result == TYPE_MASK ? &operation->result : &operation->flags;
    segment_require(segment, !flags->count || (outcome.flag && flags->kind == ARGUMENT_SCALAR));
    if (!flags->count || segment->is_refused)
        return;
    Pair active = segment_active(segment);
    Pair mask = pair_op(MICRO_and, mask_of(outcome.flag), active);
    put_argument(segment, flags, mask);
    if (form->sets_exec)
        put_exec(segment, operation, mask);
}

// The high half of v_pk_mov_b32 is its second source's.
static Value packed_half(Segment *segment, const AmdOperation *operation, bool high) {
    bool moves = !operation->form.sources[1];
    unsigned selects = high && !moves ? operation->select_high : operation->select_low;
    unsigned negations = high ? operation->negate_high : operation->negate_low;
    Value halves[3] = {0};
    for (unsigned i = 0; i < min_u64(operation->source_count, COUNT_OF(halves)); i++) {
        const Argument *argument = &operation->sources[i];
        segment_require(segment, argument->kind != ARGUMENT_VECTOR || argument->count > 1);
        Pair both = argument_value(segment, argument);
        halves[i] = with_signs(selects >> i & 1 ? both.high : both.low, false, negations >> i & 1);
    }
    Sources in = {.a.low = halves[moves && high], .b.low = halves[1], .c.low = halves[2]};
    return recipes[operation->form.row](in).value.low;
}

void lower_packed(Segment *segment, const AmdOperation *operation) {
    bool moves = operation->form.row == ROW_v_mov_b32 && operation->source_count == 2;
    segment_require(segment,
                    moves || (is_lowerable(operation) && operation->form.result == TYPE_F32));
    if (segment->is_refused)
        return;
    Value low = packed_half(segment, operation, false);
    put_argument(segment, &operation->result, (Pair){low, packed_half(segment, operation, true)});
}
