// Lowering scalar arithmetic.
#include "isa/amdgpu/lowering/recipes.h"

// SCC says whether the result is other than 0.
static Outcome tested(Value value) {
    return flagged(value, is_not_zero(value));
}

static Outcome tested_pair(Pair value) {
    return (Outcome){value, is_not_zero(op_or(value.low, value.high))};
}

// A sum has overflowed if its sign is that of neither addend.
static Outcome with_overflow(Value sum, Value a, Value b) {
    Value unlike_a = op_xor(sum, a);
    return flagged(sum, sign_of(op_and(unlike_a, op_xor(sum, b))));
}

#include "isa/amdgpu/lowering/scalar.def"
#undef RECIPE

static const Recipe recipes[SCALAR_ROW_COUNT] = {
#define RECIPE(name, outcome) [ROW_##name] = name,
#include "isa/amdgpu/lowering/scalar.def"
};

static Pair as_type(Pair value, OperandType type) {
    if (is_16_bits(type))
        value.low = extended(value.low, 16, type == TYPE_I16);
    return value;
}

void lower_scalar(Segment *segment, const AmdOperation *operation) {
    const AmdForm *form = &operation->form;
    segment_require(segment, recipes[form->row] && operation->sources[0].kind != ARGUMENT_VECTOR &&
                                 operation->sources[1].kind != ARGUMENT_VECTOR);
    if (segment->is_refused)
        return;
    Sources in = {.scc = scc_value(segment), .condition = form->condition};
    in.a = as_type(argument_value(segment, &operation->sources[0]), form->sources[0]);
    in.b = form->sets_exec
               ? segment_active(segment)
               : as_type(argument_value(segment, &operation->sources[1]), form->sources[1]);
    in.old = argument_value(segment, &operation->result);
    Outcome outcome = recipes[form->row](in);
    if (outcome.flag)
        put_scc(segment, outcome.flag);
    bool names_exec = operation->result.first == EXEC && operation->result.count == 2;
    if (form->result && (form->sets_exec || !names_exec))
        put_argument(segment, &operation->result, form->saves_exec ? in.b : outcome.value);
    if (form->sets_exec || (form->result && names_exec))
        put_exec(segment, operation, outcome.value);
}
