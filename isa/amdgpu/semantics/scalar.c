#include "isa/amdgpu/semantics/expressions.h"

// Each row mixes signed and unsigned numbers as its instruction does.
#pragma GCC diagnostic ignored "-Wconversion"
#pragma GCC diagnostic ignored "-Wsign-conversion"

#define READ_NONE(name, value) const uint64_t name __attribute__((unused)) = 0
#define READ_U16(name, value) const uint64_t name __attribute__((unused)) = (uint16_t)(value)
#define READ_I16(name, value) const int64_t name __attribute__((unused)) = (int16_t)(value)
#define READ_U32(name, value) const uint64_t name __attribute__((unused)) = (uint32_t)(value)
#define READ_I32(name, value) const int64_t name __attribute__((unused)) = (int32_t)(value)
#define READ_U64(name, value) const uint64_t name __attribute__((unused)) = (value)
#define READ_I64(name, value) const int64_t name __attribute__((unused)) = (int64_t)(value)

typedef struct {
    uint64_t value;
    bool scc;
} ScalarResult;

static bool overflows(int64_t value) {
    return value != (int32_t)value;
}

#define SCALAR(name, result, first, second, value, flag)                                           \
    static ScalarResult name(uint64_t x, uint64_t y, uint64_t before, bool scc,                    \
                             unsigned condition) {                                                 \
        (void)x, (void)y, (void)before, (void)scc, (void)condition;                                \
        READ_##first(a, x);                                                                        \
        READ_##second(b, y);                                                                       \
        READ_##result(old, before);                                                                \
        READ_##result(d, value);                                                                   \
        return (ScalarResult){d, flag};                                                            \
    }
// NOLINTBEGIN
#include "isa/amdgpu/scalar.def"
// NOLINTEND
#undef SCALAR

void amd_scalar(const AmdStep *step) {
    static ScalarResult (*const rows[])(uint64_t, uint64_t, uint64_t, bool, unsigned) = {
#define SCALAR(name, result, first, second, value, flag) name,
#include "isa/amdgpu/scalar.def"
#undef SCALAR
    };
    const AmdOperation *operation = step->operation;
    const AmdForm *form = &operation->form;
    Wave *wave = step->wave;
    uint64_t second = form->sets_exec ? exec_of(wave) : scalar_value(wave, &operation->sources[1]);
    ScalarResult result =
        rows[form->row](scalar_value(wave, &operation->sources[0]), second,
                        scalar_value(wave, &operation->result), wave->scc, form->condition);
    wave->scc = result.scc;
    if (form->result)
        write_scalar(wave, &operation->result, form->saves_exec ? second : result.value);
    if (form->sets_exec)
        write_scalar_pair(wave, EXEC, result.value);
}
