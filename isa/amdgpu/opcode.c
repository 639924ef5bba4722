#include "isa/amdgpu/opcode.h"

#include <stdio.h>

typedef struct {
    const char *name;
    uint8_t unit, action, result, sources[3];
} TableRow;

static const TableRow scalar_rows[] = {
#define SCALAR(name, result, a, b, value, flag)                                                    \
    {#name, UNIT_UNIFORM, ACTION_COMPUTE, TYPE_##result, {TYPE_##a, TYPE_##b}},
#include "isa/amdgpu/scalar.def"
#undef SCALAR
};

static const TableRow vector_rows[] = {
#define VECTOR(name, unit, result, a, b, c, value)                                                 \
    {#name, UNIT_##unit, ACTION_COMPUTE, TYPE_##result, {TYPE_##a, TYPE_##b, TYPE_##c}},
#include "isa/amdgpu/vector.def"
#undef VECTOR
};

static const TableRow special_rows[] = {
#define SPECIAL(name, unit, action, function)                                                      \
    {#name, UNIT_##unit, ACTION_##action, TYPE_NONE, {TYPE_NONE}},
#include "isa/amdgpu/special.def"
#undef SPECIAL
};

static bool find_row(const TableRow *rows, size_t count, const char *name, AmdForm *form) {
    for (unsigned i = 0; i < count; i++) {
        if (strcmp(rows[i].name, name) != 0)
            continue;
        form->row = i;
        form->unit = rows[i].unit;
        form->action = rows[i].action;
        form->result = rows[i].result;
        memcpy(form->sources, rows[i].sources, sizeof form->sources);
        return true;
    }
    return false;
}

static Label joined(const char *first, const char *second, size_t second_length,
                    const char *third) {
    Label name;
    snprintf(name.text, sizeof name.text, "%s%.*s%s", first, (int)second_length, second, third);
    return name;
}

// The conditions are in the order of their bits.
static bool take_condition(const char **text, uint8_t *condition) {
    static const char *const names[] = {"f_",   "lt_",  "eq_",  "le_",  "gt_",  "lg_",
                                        "ge_",  "o_",   "u_",   "nge_", "nlg_", "ngt_",
                                        "nle_", "neq_", "nlt_", "tru_"};
    for (*condition = 0; *condition < COUNT_OF(names); ++*condition) {
        if (take_part(text, names[*condition]))
            return true;
    }
    *condition = starts_with(*text, "t_") ? IS_LESS | IS_EQUAL | IS_GREATER : IS_LESS | IS_GREATER;
    return take_part(text, "t_") || take_part(text, "ne_");
}

static bool find_scalar(const char *mnemonic, AmdForm *form) {
    const char *rest = mnemonic;
    const char *saves = strstr(mnemonic, "_saveexec_b64");
    const char *sets = saves ? saves : strstr(mnemonic, "_wrexec_b64");
    Label name = joined(mnemonic, "", 0, "");
    if (sets)
        name = joined("", mnemonic, (size_t)(sets - mnemonic), "_b64");
    else if (take_part(&rest, "s_cmp_") || take_part(&rest, "s_cmpk_")) {
        size_t length = (size_t)(rest - mnemonic);
        name = take_condition(&rest, &form->condition) ? joined("", mnemonic, length, rest)
                                                       : (Label){""};
    }
    form->family = FAMILY_SCALAR;
    form->sets_exec = sets != NULL;
    form->saves_exec = saves != NULL;
    return find_row(scalar_rows, COUNT_OF(scalar_rows), name.text, form);
}

static Label vector_row_name(const char *mnemonic, AmdForm *form) {
    const char *rest = mnemonic;
    form->family = FAMILY_VECTOR;
    form->sets_exec = take_part(&rest, "v_cmpx_");
    if (form->sets_exec || take_part(&rest, "v_cmp_"))
        return starts_with(rest, "class") || take_condition(&rest, &form->condition)
                   ? joined("v_cmp_", "", 0, rest)
                   : (Label){""};
    if (take_part(&rest, "v_pk_")) {
        form->family = FAMILY_PACKED;
        return joined("v_", "", 0, rest);
    }
    if (take_part(&rest, "v_fma_mix")) {
        form->family = FAMILY_MIXED;
        form->to_high_half = strcmp(rest, "hi_f16") == 0;
        form->keeps_other_half = form->to_high_half || strcmp(rest, "lo_f16") == 0;
        return (form->keeps_other_half || strcmp(rest, "_f32") == 0) ? (Label){"v_fma_f32"}
                                                                     : (Label){""};
    }
    return joined(mnemonic, "", 0, "");
}

static bool find_vector(const AmdStatement *statement, AmdForm *form) {
    Label name = vector_row_name(statement->mnemonic, form);
    if (!find_row(vector_rows, COUNT_OF(vector_rows), name.text, form))
        return false;
    // The 16-bit instructions that can name a half keep the other. The older ones clear it.
    if (is_16_bits(form->result))
        form->keeps_other_half = (form->sources[2] && !strstr(name.text, "legacy")) ||
                                 ends_with(name.text, "add_i16") ||
                                 ends_with(name.text, "sub_i16") || ends_with(name.text, "8_f32");
    return !is_given(statement, SETTING_CLAMP) || is_float_type(form->result) ||
           find_row(vector_rows, COUNT_OF(vector_rows), joined(name.text, "", 0, "_clamp").text,
                    form);
}

static bool take_element(const char **text, Element *element, MmaType *type) {
    static const struct {
        const char *name;
        Element element;
        MmaType type;
    } names[] = {{"f16", ELEMENT_F16, MMA_FP16},     {"bf16", ELEMENT_BF16, MMA_BF16},
                 {"xf32", ELEMENT_TF32, MMA_TF32},   {"f32", ELEMENT_F32, MMA_FP32},
                 {"f64", ELEMENT_F64, MMA_FP64},     {"i8", ELEMENT_S8, MMA_INT8},
                 {"i32", ELEMENT_S32, MMA_NONE},     {"fp8", ELEMENT_E4M3_FNUZ, MMA_FP8},
                 {"bf8", ELEMENT_E5M2_FNUZ, MMA_FP8}};
    take_part(text, "_");
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (take_part(text, names[i].name)) {
            *element = names[i].element;
            *type = names[i].type;
            return true;
        }
    }
    return false;
}

static uint8_t take_size(const char **text, const char *before) {
    char *end = NULL;
    unsigned long size = take_part(text, before) ? strtoul(*text, &end, 10) : 0;
    *text = end ? end : *text;
    return size <= MAX_MMA_K && !(size & (size - 1)) ? (uint8_t)size : 0;
}

// gfx90a says v_mfma_f32_32x32x4f16 for what gfx942 calls v_mfma_f32_32x32x4_2b_f16. The number of
// blocks follows from the size of the result.
static bool find_matrix(const AmdStatement *statement, AmdForm *form) {
    const char *rest = statement->mnemonic;
    MatrixForm *matrix = &form->matrix;
    matrix->sparse = take_part(&rest, "v_smfmac");
    if (!(matrix->sparse || take_part(&rest, "v_mfma")) ||
        !take_element(&rest, &matrix->sum, &matrix->type))
        return false;
    matrix->m = take_size(&rest, "_");
    matrix->n = take_size(&rest, "x");
    matrix->k = take_size(&rest, "x");
    bool older_name = *rest != '_';
    if (!older_name && rest[1] >= '1' && rest[1] <= '9' &&
        (!take_size(&rest, "_") || !take_part(&rest, "b")))
        return false;
    if (!take_element(&rest, &matrix->a, &matrix->type) || matrix->m < 4 || matrix->m > 32 ||
        matrix->n != matrix->m || !matrix->k || !matrix->type)
        return false;
    matrix->b = matrix->a;
    matrix->half_rate = !take_part(&rest, "_1k") && older_name && matrix->type == MMA_BF16;
    if (matrix->type == MMA_FP8 && !take_element(&rest, &matrix->b, &matrix->type))
        return false;
    matrix->blocks = (uint8_t)(statement->arguments[0].count * WAVE_LANES * 32U /
                               element_bits(matrix->sum) / (matrix->m * matrix->n));
    form->family = FAMILY_MATRIX;
    form->unit = UNIT_TENSOR;
    return !*rest && matrix->blocks && matrix->m * matrix->blocks <= WAVE_LANES;
}

bool amdgpu_find_form(const AmdStatement *statement, AmdForm *form) {
    const char *mnemonic = statement->mnemonic;
    *form = (AmdForm){.family = FAMILY_SPECIAL};
    if (find_row(special_rows, COUNT_OF(special_rows), mnemonic, form))
        return true;
    if (starts_with(mnemonic, "v_"))
        return find_matrix(statement, form) || find_vector(statement, form);
    return amdgpu_find_memory_form(statement, form) || find_scalar(mnemonic, form);
}
