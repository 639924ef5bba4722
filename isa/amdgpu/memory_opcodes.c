// The names of memory instructions: a route, what is done, and a size.
#include "isa/amdgpu/opcode.h"

static bool take_size(const char **text, MemoryForm *form) {
    static const struct {
        const char *name;
        uint8_t bytes;
        bool is_signed;
    } sizes[] = {{"dwordx16", 64, false}, {"dwordx8", 32, false}, {"dwordx4", 16, false},
                 {"dwordx3", 12, false},  {"dwordx2", 8, false},  {"dword", 4, false},
                 {"ushort", 2, false},    {"sshort", 2, true},    {"short", 2, false},
                 {"ubyte", 1, false},     {"sbyte", 1, true},     {"byte", 1, false},
                 {"b128", 16, false},     {"b96", 12, false},     {"b64", 8, false},
                 {"b32", 4, false},       {"b16", 2, false},      {"u16", 2, false},
                 {"i16", 2, true},        {"b8", 1, false},       {"u8", 1, false},
                 {"i8", 1, true}};
    for (size_t i = 0; i < COUNT_OF(sizes) && !form->bytes; i++) {
        if (take_part(text, sizes[i].name)) {
            form->bytes = sizes[i].bytes;
            form->is_signed = sizes[i].is_signed;
        }
    }
    form->is_half = take_part(text, "_d16");
    form->is_high = form->is_half && take_part(text, "_hi");
    return form->bytes && !**text && (form->bytes <= 16 || form->route <= VIA_SCALAR_BUFFER);
}

static bool take_atomic_type(const char *text, Atomic *atomic) {
    static const struct {
        const char *name;
        AtomicType type;
        uint8_t bits;
    } types[] = {
        {"", ATOMIC_UNSIGNED, 32},     {"_x2", ATOMIC_UNSIGNED, 64},  {"_b32", ATOMIC_UNSIGNED, 32},
        {"_b64", ATOMIC_UNSIGNED, 64}, {"_u32", ATOMIC_UNSIGNED, 32}, {"_u64", ATOMIC_UNSIGNED, 64},
        {"_i32", ATOMIC_SIGNED, 32},   {"_i64", ATOMIC_SIGNED, 64},   {"_f32", ATOMIC_FLOAT, 32},
        {"_f64", ATOMIC_FLOAT, 64},    {"_f16", ATOMIC_HALVES, 32},   {"_bf16", ATOMIC_BRAINS, 32}};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (strcmp(text, types[i].name) == 0) {
            atomic->type = types[i].type;
            atomic->bits = types[i].bits;
            return true;
        }
    }
    return false;
}

static bool find_atomic(const char *text, const AmdStatement *statement, AmdForm *form) {
    static const struct {
        const char *name;
        AtomicKind kind;
    } kinds[] = {
        {"add", ATOMIC_ADD},         {"pk_add", ATOMIC_ADD},      {"sub", ATOMIC_SUBTRACT},
        {"min", ATOMIC_MIN},         {"smin", ATOMIC_MIN},        {"umin", ATOMIC_MIN},
        {"max", ATOMIC_MAX},         {"smax", ATOMIC_MAX},        {"umax", ATOMIC_MAX},
        {"inc", ATOMIC_INCREMENT},   {"dec", ATOMIC_DECREMENT},   {"and", ATOMIC_AND},
        {"or", ATOMIC_OR},           {"xor", ATOMIC_XOR},         {"swap", ATOMIC_EXCHANGE},
        {"wrxchg", ATOMIC_EXCHANGE}, {"cmpswap", ATOMIC_COMPARE}, {"cmpst", ATOMIC_COMPARE}};
    Atomic *atomic = &form->memory.atomic;
    bool is_signed = starts_with(text, "sm");
    size_t i = 0;
    while (i < COUNT_OF(kinds) && !take_part(&text, kinds[i].name))
        i++;
    bool returns = take_part(&text, "_rtn") || is_given(statement, SETTING_GLC) ||
                   is_given(statement, SETTING_SC0);
    if (i == COUNT_OF(kinds) || !take_atomic_type(text, atomic))
        return false;
    atomic->kind = kinds[i].kind;
    atomic->type = is_signed ? ATOMIC_SIGNED : atomic->type;
    form->memory.bytes = atomic->bits / 8;
    form->action = returns ? ACTION_ATOMIC : ACTION_REDUCE;
    return atomic->kind != ATOMIC_COMPARE || atomic->type == ATOMIC_UNSIGNED;
}

bool amdgpu_find_memory_form(const AmdStatement *statement, AmdForm *form) {
    static const struct {
        const char *prefix;
        Route route;
    } routes[] = {{"s_buffer_", VIA_SCALAR_BUFFER}, {"s_", VIA_SCALAR},  {"ds_", VIA_LDS},
                  {"global_", VIA_GLOBAL},          {"flat_", VIA_FLAT}, {"scratch_", VIA_SCRATCH},
                  {"buffer_", VIA_BUFFER}};
    const char *text = statement->mnemonic;
    size_t i = 0;
    while (i < COUNT_OF(routes) && !take_part(&text, routes[i].prefix))
        i++;
    if (i == COUNT_OF(routes))
        return false;
    MemoryForm *memory = &form->memory;
    memory->route = routes[i].route;
    bool scalar = memory->route <= VIA_SCALAR_BUFFER;
    form->family = FAMILY_MEMORY;
    form->unit = scalar ? UNIT_UNIFORM : UNIT_LSU;
    if (take_part(&text, "load") || take_part(&text, "read"))
        form->action = ACTION_LOAD;
    else if (!scalar && (take_part(&text, "store") || take_part(&text, "write")))
        form->action = ACTION_STORE;
    else
        return !scalar && (memory->route == VIA_LDS || take_part(&text, "atomic_")) &&
               find_atomic(text, statement, form);
    memory->pair_unit = take_part(&text, "2st64") ? 64 : take_part(&text, "2");
    memory->to_lds = take_part(&text, "_lds") || is_given(statement, SETTING_LDS);
    return take_part(&text, "_") && take_size(&text, memory);
}
