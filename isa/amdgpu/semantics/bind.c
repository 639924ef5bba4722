// Makes an instruction ready to run: its function, and its operands in the order that this wants.
#include "isa/amdgpu/semantics/access.h"

#define SET(id) (UINT64_C(1) << SETTING_##id)

// Those from dst_sel on describe SDWA and DPP.
#define ENCODED_SETTINGS (~(SET(DST_SEL) - 1))
#define CACHE_SETTINGS (SET(GLC) | SET(SLC) | SET(SCC) | SET(SC0) | SET(SC1) | SET(NT))

static uint64_t settings_understood(const AmdStatement *statement, const AmdForm *form) {
    switch (form->family) {
    case FAMILY_VECTOR:
        return ENCODED_SETTINGS | SET(CLAMP) | SET(MUL) | SET(DIV) |
               (starts_with(statement->mnemonic, "v_dot") ? 0 : SET(OP_SEL));
    case FAMILY_PACKED:
        return SET(CLAMP) | SET(OP_SEL) | SET(OP_SEL_HI) | SET(NEG_LO) | SET(NEG_HI);
    case FAMILY_MIXED:
        return SET(CLAMP) | SET(OP_SEL) | SET(OP_SEL_HI);
    case FAMILY_MEMORY:
        return CACHE_SETTINGS | SET(OFFSET) | SET(OFFSET0) | SET(OFFSET1) | SET(OFFEN) |
               SET(IDXEN) | SET(LDS);
    case FAMILY_MATRIX:
        return SET(CBSZ) | SET(ABID) | SET(BLGP) | SET(NEG);
    case FAMILY_SPECIAL:
        return CACHE_SETTINGS | SET(OFFSET) | SET(GDS) | SET(VMCNT) | SET(LGKMCNT) | SET(EXPCNT);
    default:
        return 0;
    }
}

// A literal is one word. For an FP64 operand it is the high one.
static void convert_constant(Argument *argument, OperandType type) {
    if (argument->kind == ARGUMENT_REAL) {
        argument->kind = ARGUMENT_INTEGER;
        argument->value = is_64_bits(type)   ? bits_of_double(argument->real)
                          : is_16_bits(type) ? narrow_to_half(argument->real, false, ROUND_NEAREST)
                                             : bits_of_float((float)argument->real);
    } else if (argument->is_literal && type == TYPE_F64 && argument->value <= UINT32_MAX) {
        argument->value <<= 32;
    } else if (argument->is_literal && type == TYPE_I64) {
        argument->value = (uint64_t)sign_extend(argument->value, 32);
    }
}

static OperandType type_of_source(const AmdOperation *operation, const AmdStatement *statement,
                                  unsigned index) {
    const AmdForm *form = &operation->form;
    bool of_halves = strstr(statement->mnemonic, "f16") != NULL;
    if (form->family == FAMILY_MATRIX)
        return form->matrix.sum == ELEMENT_F64 ? TYPE_F64 : TYPE_F32;
    if ((form->family == FAMILY_MIXED && operation->select_high >> index & 1) ||
        (index < 2 && of_halves && starts_with(statement->mnemonic, "v_dot2")))
        return TYPE_F16;
    OperandType type = index < COUNT_OF(form->sources) ? form->sources[index] : TYPE_NONE;
    // To 16-bit integer arithmetic, a constant such as 1.0 is its FP32 bits.
    return is_16_bits(type) && !of_halves ? TYPE_U32 : type;
}

static void take_in_order(AmdOperation *operation, const AmdStatement *statement, unsigned first) {
    operation->source_count = (unsigned)min_u64(statement->count - min_u64(first, statement->count),
                                                COUNT_OF(operation->sources));
    for (unsigned i = 0; i < operation->source_count; i++)
        operation->sources[i] = statement->arguments[first + i];
}

// One operand more than the row has is a scalar result. One fewer means that the destination is
// the last source.
static void bind_vector(AmdOperation *operation, const AmdStatement *statement) {
    const AmdForm *form = &operation->form;
    unsigned sources = form->sources[2] ? 3 : form->sources[1] ? 2 : 1;
    bool has_flags = form->family == FAMILY_VECTOR && statement->count == sources + 2;
    operation->flags = has_flags ? statement->arguments[1] : (Argument){0};
    take_in_order(operation, statement, 1 + has_flags);
    if (operation->source_count < sources)
        operation->sources[operation->source_count++] = operation->result;
    operation->is_plain = !statement->given && !form->keeps_other_half;
    for (unsigned i = 0; i < operation->source_count; i++)
        operation->is_plain &= !operation->sources[i].negated && !operation->sources[i].absolute;
    operation->run = form->family == FAMILY_VECTOR   ? amd_vector
                     : form->family == FAMILY_PACKED ? amd_packed
                                                     : amd_mixed;
}

static void bind_memory(AmdOperation *operation, const AmdStatement *statement) {
    const MemoryForm *form = &operation->form.memory;
    Action action = operation->form.action;
    Argument *sources = operation->sources;
    const Argument *next = statement->arguments;
    operation->run = amd_memory;
    if (form->route <= VIA_SCALAR_BUFFER) {
        operation->run = amd_scalar_load;
        take_in_order(operation, statement, 1);
    } else if (form->route == VIA_BUFFER) {
        next += !form->to_lds;
        sources[SOURCE_DATA] = operation->result;
        sources[SOURCE_ADDRESS] = next[0];
        sources[SOURCE_BASE] = next[1];
        sources[SOURCE_EXTRA] = next[2];
    } else {
        next += action == ACTION_ATOMIC || (action == ACTION_LOAD && !form->to_lds);
        sources[SOURCE_ADDRESS] = *next++;
        if (action != ACTION_LOAD)
            sources[SOURCE_DATA] = *next++;
        sources[form->route == VIA_LDS ? SOURCE_EXTRA : SOURCE_BASE] = *next;
    }
    for (unsigned part = 0; form->pair_unit && part < 2; part++)
        operation->offsets[part] =
            statement->settings[SETTING_OFFSET0 + part] * form->pair_unit * form->bytes;
}

static void read_settings(AmdOperation *operation, const AmdStatement *statement) {
    const int32_t *settings = statement->settings;
    operation->is_sdwa = statement->is_sdwa;
    operation->is_dpp = statement->is_dpp;
    operation->clamps = settings[SETTING_CLAMP];
    operation->has_index = settings[SETTING_IDXEN];
    operation->has_offset = settings[SETTING_OFFEN];
    operation->select_low = (uint8_t)settings[SETTING_OP_SEL];
    operation->select_high =
        (uint8_t)(operation->form.family == FAMILY_PACKED && !is_given(statement, SETTING_OP_SEL_HI)
                      ? 7
                      : settings[SETTING_OP_SEL_HI]);
    operation->negate_low = (uint8_t)(settings[SETTING_NEG_LO] | settings[SETTING_NEG]);
    operation->negate_high = (uint8_t)settings[SETTING_NEG_HI];
    operation->block_bits = (uint8_t)settings[SETTING_CBSZ];
    operation->block =
        (uint8_t)(settings[SETTING_CBSZ] || operation->form.matrix.sparse ? settings[SETTING_ABID]
                                                                          : 0);
    operation->lane_pattern = (uint8_t)settings[SETTING_BLGP];
    operation->scale = settings[SETTING_DIV]   ? 0.5F
                       : settings[SETTING_MUL] ? (float)settings[SETTING_MUL]
                                               : 1;
    operation->offsets[0] = settings[SETTING_OFFSET];
}

static void bind_family(AmdOperation *operation, const AmdStatement *statement) {
    static void (*const specials[])(const AmdStep *) = {
#define SPECIAL(name, unit, action, function) amd_##function,
#include "isa/amdgpu/special.def"
#undef SPECIAL
    };
    const AmdForm *form = &operation->form;
    if (form->family == FAMILY_MEMORY) {
        bind_memory(operation, statement);
    } else if (form->family == FAMILY_SCALAR) {
        operation->run = amd_scalar;
        take_in_order(operation, statement, form->result != TYPE_NONE);
    } else if (form->family == FAMILY_SPECIAL || form->family == FAMILY_MATRIX) {
        operation->run = form->family == FAMILY_SPECIAL ? specials[form->row] : amd_matrix;
        take_in_order(operation, statement, 1);
    } else {
        bind_vector(operation, statement);
    }
    for (unsigned i = 0; i < operation->source_count; i++)
        convert_constant(&operation->sources[i], type_of_source(operation, statement, i));
}

void amd_bind(AmdOperation *operation, const Instruction *instruction, const uint32_t *words,
              unsigned accumulators) {
    *operation = (AmdOperation){.run = amd_unsupported,
                                .words = {words[0], words[1]},
                                .target = UINT32_MAX,
                                .pc = instruction->pc,
                                .next_pc = instruction->pc + instruction->size};
    AmdStatement statement;
    const char *problem = amdgpu_parse(instruction->text, &statement);
    const AmdForm *form = &operation->form;
    operation->problem = !amdgpu_find_form(&statement, &operation->form) ? "its opcode is unknown"
                         : problem                                       ? problem
                         : statement.given & ~settings_understood(&statement, form)
                             ? "one of its modifiers is not supported"
                             : NULL;
    if (operation->problem)
        return;
    for (unsigned i = 0; i < MOST_ARGUMENTS; i++) {
        Argument *argument = &statement.arguments[i];
        if (i >= statement.count) {
            argument->kind = ARGUMENT_OFF;
        } else if (argument->kind == ARGUMENT_ACCUMULATOR) {
            argument->kind = ARGUMENT_VECTOR;
            argument->first = (uint16_t)(argument->first + accumulators);
        }
    }
    operation->result = statement.arguments[0];
    for (size_t i = 0; i < COUNT_OF(operation->sources); i++)
        operation->sources[i].kind = ARGUMENT_OFF;
    read_settings(operation, &statement);
    bind_family(operation, &statement);
    if (operation->run == amd_unsupported)
        operation->problem = "lanesim only times it";
    operation->may_stop_wave = form->family == FAMILY_SPECIAL;
    operation->narrows_exec =
        instruction->action == ACTION_BRANCH && form->family != FAMILY_SPECIAL;
}

uint32_t amd_index_of(const AmdOperation *operations, size_t count, uint64_t pc) {
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = (low + high) / 2;
        if (operations[middle].pc < pc)
            low = middle + 1;
        else
            high = middle;
    }
    return low < count && operations[low].pc == pc ? (uint32_t)low : UINT32_MAX;
}
