// Finding the shortcut for an operation.
#include "isa/sass/semantics/operands.h"
#include "isa/sass/semantics/special_registers.h"
#include "isa/sass/shortcuts/shortcut.h"

// A source as a row plus a number plus a multiple of a uniform register.
typedef struct {
    uint16_t row;
    uint32_t number;
    uint8_t uniform;
    int8_t factor;
} Addend;

typedef struct {
    const Operation *operation;
    const Machine *machine;
    uint16_t zeros; // the row
    Shortcut made;
    bool refused;
} Binder;

static bool with(const Binder *binder, Modifier modifier) {
    return has_modifier(binder->operation, modifier);
}

static bool means(const Binder *binder, const char *meaning) {
    return strcmp(binder->operation->meaning, meaning) == 0;
}

static void require(Binder *binder, bool condition) {
    binder->refused |= !condition;
}

static bool is_zero(const Binder *binder, Addend addend) {
    return addend.row == binder->zeros && !addend.number && !addend.factor;
}

// Without its signs.
static Addend bits_of(Binder *binder, const Term *term, unsigned word) {
    Addend addend = {.row = binder->zeros};
    if (term->kind == TERM_IMMEDIATE) {
        addend.number = (uint32_t)(term->value >> (32 * word));
    } else if (term->kind == TERM_CONSTANT) {
        require(binder, term->uniform == ZERO_REGISTER && term->reg == ZERO_REGISTER);
        addend.number = constant_word(binder->machine, term->bank, term->value + 4 * word);
        binder->made.reads_constants = true;
    } else if (term->kind == TERM_REGISTER && term->reg != ZERO_REGISTER) {
        addend.row = (uint16_t)((term->reg + word) * SASS_LANES);
    } else if (term->kind == TERM_UNIFORM && term->reg != ZERO_REGISTER) {
        addend.uniform = (uint8_t)(term->reg + word);
        addend.factor = 1;
    }
    return addend;
}

static Addend plain(Binder *binder, unsigned index) {
    const Term *term = &binder->operation->sources[index];
    require(binder, !term->negated && !term->inverted && !term->absolute);
    return bits_of(binder, term, 0);
}

static uint16_t only_row(Binder *binder, Addend addend) {
    require(binder, !addend.number && !addend.factor);
    return addend.row;
}

static void use_uniform(Binder *binder, Addend addend, int8_t *factor) {
    if (!addend.factor)
        return;
    require(binder, !binder->made.b_factor && !binder->made.c_factor);
    binder->made.uniform = addend.uniform;
    *factor = addend.factor;
}

static void set_b(Binder *binder, Addend addend) {
    binder->made.b = addend.row;
    binder->made.b_number = addend.number;
    use_uniform(binder, addend, &binder->made.b_factor);
}

static void set_c(Binder *binder, Addend addend) {
    binder->made.c = addend.row;
    binder->made.c_number = addend.number;
    use_uniform(binder, addend, &binder->made.c_factor);
}

static void set_result(Binder *binder, unsigned words, bool may_be_uniform) {
    const Term *result = &binder->operation->result;
    bool is_dropped = result->kind == TERM_NONE || result->reg == ZERO_REGISTER;
    require(binder, is_dropped ? words == 1 : result->kind == TERM_REGISTER || may_be_uniform);
    if (!is_dropped && result->kind == TERM_UNIFORM) {
        binder->made.flags |= UNIFORM_RESULT;
        binder->made.result = result->reg;
    } else {
        binder->made.result = is_dropped ? binder->zeros + SASS_LANES : result->reg * SASS_LANES;
    }
}

static void set_condition(Binder *binder, unsigned index, bool absent) {
    const Term *term = &binder->operation->conditions[index];
    require(binder, term->kind == TERM_NONE || term->kind == TERM_PREDICATE);
    binder->made.condition = term->kind == TERM_NONE ? TRUE_PREDICATE : term->reg;
    binder->made.flags |=
        (term->kind == TERM_NONE ? !absent : term->inverted) ? INVERTS_CONDITION : 0;
}

static bool is_constantly(const Term *condition, bool value) {
    return condition->kind == TERM_NONE ||
           (condition->kind == TERM_PREDICATE &&
            condition->reg % FIRST_UNIFORM_PREDICATE == TRUE_PREDICATE &&
            condition->inverted != value);
}

static bool sets_predicate(const Binder *binder, unsigned index) {
    return binder->operation->predicate_results[index] % FIRST_UNIFORM_PREDICATE != TRUE_PREDICATE;
}

static void set_predicate_result(Binder *binder) {
    binder->made.predicate_result = binder->operation->predicate_results[0];
    require(binder, binder->made.predicate_result <= TRUE_PREDICATE && !sets_predicate(binder, 1));
}

// Adds a term that is not shifted. A row goes in the first place that is free and can take it.
static void add_term(Binder *binder, const Term *term) {
    Shortcut *made = &binder->made;
    Addend addend = bits_of(binder, term, 0);
    bool flips = term->negated || term->inverted;
    bool is_row = addend.row != binder->zeros;
    made->b_number += (flips && !is_row ? ~addend.number : addend.number) + term->negated;
    addend.factor = (int8_t)(flips ? -addend.factor : addend.factor);
    if (made->form == FORM_UNIFORM_SUM && addend.factor && !made->c_factor) {
        made->a = addend.uniform;
        made->c_factor = addend.factor;
    } else if (addend.factor) {
        require(binder, !made->b_factor);
        made->uniform = addend.uniform;
        made->b_factor = addend.factor;
    } else if (is_row) {
        uint16_t *place = flips                                      ? &made->b
                          : made->c == binder->zeros                 ? &made->c
                          : made->a == binder->zeros && !made->shift ? &made->a
                                                                     : &made->b;
        require(binder, *place == binder->zeros && made->form != FORM_UNIFORM_SUM);
        *place = addend.row;
        made->flags |= flips ? FLIPS_B : 0;
    }
}

// (shifted << shift) + the sources in the mask `others`.
static void bind_sum(Binder *binder, Addend shifted, unsigned shift, unsigned others) {
    Shortcut *made = &binder->made;
    set_result(binder, 1, true);
    bool is_uniform = made->flags & UNIFORM_RESULT;
    made->form = is_uniform ? FORM_UNIFORM_SUM : FORM_SUM;
    made->shift = (uint8_t)shift;
    made->b_number = shifted.number << shift;
    made->a = is_uniform ? shifted.uniform : shifted.row;
    made->c_factor = shifted.factor;
    require(binder, is_uniform ? shifted.row == binder->zeros : !shifted.factor);
    require(binder, !is_uniform || !shift || shifted.factor);
    FOR_EACH_BIT(index, others)
        add_term(binder, &binder->operation->sources[index]);
}

static void bind_plain_sum(Binder *binder, unsigned sources) {
    bind_sum(binder, (Addend){.row = binder->zeros}, 0, sources);
}

static void bind_two_rows(Binder *binder, Form form, Addend a, Addend b) {
    binder->made.form = (uint8_t)form;
    binder->made.a = only_row(binder, a);
    set_b(binder, b);
    set_result(binder, 1, false);
}

// The high word of (high:low << shift), + addend. With .X there is a carry as well.
static void bind_high_sum(Binder *binder, Addend low, const Addend *high, unsigned shift,
                          Addend addend) {
    bind_two_rows(binder, high ? FORM_HIGH_SUM : FORM_SIGNED_SUM, low, addend);
    binder->made.c = high ? only_row(binder, *high) : binder->zeros;
    binder->made.shift = (uint8_t)shift;
    require(binder, !sets_predicate(binder, 0) && !sets_predicate(binder, 1));
    if (with(binder, MOD_X)) {
        set_condition(binder, 0, false);
        require(binder, is_constantly(&binder->operation->conditions[1], false));
    } else {
        binder->made.flags |= INVERTS_CONDITION;
    }
}

static void bind_add(Binder *binder) {
    require(binder, !with(binder, MOD_64) && !with(binder, MOD_16x2) && !with(binder, MOD_S16x2) &&
                        !with(binder, MOD_U16x2) && !with(binder, MOD_S8x4) &&
                        !with(binder, MOD_U8x4) && !with(binder, MOD_ISAT));
    if (!with(binder, MOD_X) && !sets_predicate(binder, 0) && !sets_predicate(binder, 1)) {
        bind_plain_sum(binder, 7);
        return;
    }
    Addend first = plain(binder, 0);
    require(binder, is_zero(binder, plain(binder, 2)));
    if (with(binder, MOD_X)) {
        bind_high_sum(binder, (Addend){.row = binder->zeros}, &first, 0, plain(binder, 1));
    } else {
        bind_two_rows(binder, FORM_CARRYING_SUM, first, plain(binder, 1));
        set_predicate_result(binder);
    }
}

static bool is_power_of_two(const Term *term) {
    uint32_t value = (uint32_t)term->value;
    return term->kind == TERM_IMMEDIATE && value && !(value & (value - 1));
}

static void bind_index(Binder *binder) {
    const Term *terms = binder->operation->sources;
    require(binder, is_power_of_two(&terms[1]) && terms[1].value > 1 && terms[1].value < SIGN_BIT &&
                        !with(binder, MOD_X) && !sets_predicate(binder, 0));
    Addend high = bits_of(binder, &terms[2], 1);
    binder->made.form = FORM_INDEX;
    binder->made.a = only_row(binder, plain(binder, 0));
    binder->made.shift = (uint8_t)lowest_bit(plain(binder, 1).number | SIGN_BIT);
    binder->made.flags |= binder->operation->types[0].kind == 'U' ? 0 : SIGNED_SOURCES;
    binder->made.b = high.row;
    binder->made.b_number = high.number;
    set_c(binder, plain(binder, 2));
    set_result(binder, 2, false);
}

static void bind_multiply_add(Binder *binder) {
    const Term *factor = &binder->operation->sources[1];
    require(binder, !with(binder, MOD_HI));
    if (with(binder, MOD_WIDE)) {
        bind_index(binder);
        return;
    }
    Addend first = plain(binder, 0);
    Addend second = plain(binder, 1);
    Addend none = {.row = binder->zeros};
    if (with(binder, MOD_X)) {
        require(binder, is_zero(binder, first) || (is_power_of_two(factor) && second.number == 1));
        bind_high_sum(binder, none, &first, 0, plain(binder, 2));
    } else if (is_zero(binder, first)) {
        bind_plain_sum(binder, 4);
    } else if (is_power_of_two(factor)) {
        bind_sum(binder, first, lowest_bit(second.number), 4);
    } else {
        bind_two_rows(binder, FORM_MULTIPLY_ADD, first, second);
        set_c(binder, plain(binder, 2));
    }
}

static void bind_shift_add(Binder *binder) {
    const Operation *operation = binder->operation;
    unsigned shift = operation->sources[max_u64(operation->source_count, 1) - 1].value & 31;
    Addend first = plain(binder, 0);
    if (with(binder, MOD_HI)) {
        Addend high = bits_of(binder, &operation->sources[2], 0);
        bind_high_sum(binder, first, with(binder, MOD_SX32) ? NULL : &high, shift,
                      plain(binder, 1));
        return;
    }
    require(binder, !with(binder, MOD_X) && !sets_predicate(binder, 1));
    if (sets_predicate(binder, 0)) {
        bind_two_rows(binder, FORM_CARRYING_SUM, first, plain(binder, 1));
        binder->made.shift = (uint8_t)shift;
        set_predicate_result(binder);
    } else {
        bind_sum(binder, first, shift, 2);
    }
}

// By a fixed distance within a word.
static void bind_funnel_shift(Binder *binder) {
    const Term *terms = binder->operation->sources;
    unsigned distance = (unsigned)terms[1].value;
    require(binder, terms[1].kind == TERM_IMMEDIATE && distance > 0 && distance < 32);
    Addend low = plain(binder, 0);
    Addend high = plain(binder, 2);
    Addend none = {.row = binder->zeros};
    bool is_signed = binder->operation->types[0].kind != 'U';
    distance %= 32;
    if (with(binder, MOD_L) && !with(binder, MOD_HI))
        bind_sum(binder, low, distance, 0);
    else if (with(binder, MOD_L))
        bind_high_sum(binder, low, &high, distance, none);
    else if (with(binder, MOD_HI))
        bind_high_sum(binder, high, is_signed ? NULL : &none, 32 - distance, none);
    else
        bind_high_sum(binder, low, &high, 32 - distance, none);
}

static void bind_logic(Binder *binder) {
    enum { WHERE_C_IS_CLEAR = 0x55, AND = 0x40, XOR = 0x14 };
    unsigned table = binder->operation->sources[3].value & WHERE_C_IS_CLEAR;
    require(binder, table == AND || table == XOR || table == (AND | XOR));
    require(binder, is_zero(binder, plain(binder, 2)) && !with(binder, MOD_PAND) &&
                        is_constantly(&binder->operation->conditions[0], false));
    bind_two_rows(binder, FORM_BITWISE, plain(binder, 0), plain(binder, 1));
    binder->made.variant = (table & AND ? KEEPS_AND : 0) | (table & XOR ? KEEPS_XOR : 0);
    set_predicate_result(binder);
}

static void bind_compare(Binder *binder) {
    const Operation *operation = binder->operation;
    require(binder, operation->types[0].bits != 64 && !with(binder, MOD_EX) &&
                        !with(binder, MOD_XOR) && sets_predicate(binder, 0));
    bind_two_rows(binder, FORM_COMPARE, plain(binder, 0), plain(binder, 1));
    binder->made.variant = operation->comparison;
    binder->made.flags |= (operation->types[0].kind == 'U' ? 0 : SIGNED_SOURCES) |
                          (with(binder, MOD_OR) ? JOINS_BY_OR : 0);
    set_condition(binder, 0, true);
    set_predicate_result(binder);
}

// A sum is a * 1 + b, and a product a * b + -0: each rounds the same, and keeps a zero's sign.
static void bind_float(Binder *binder, bool multiplies, bool adds) {
    static const Term one = {.kind = TERM_IMMEDIATE, .value = 0x3f800000};
    static const Term negative_zero = {.kind = TERM_IMMEDIATE, .value = SIGN_BIT};
    static const uint64_t no_modifiers[COUNT_OF(binder->operation->modifiers)];
    const Term *first = binder->operation->sources;
    const Term *factor = multiplies ? first + 1 : &one;
    const Term *addend = adds ? first + 1 + multiplies : &negative_zero;
    require(binder, !first->absolute && !factor->absolute && !addend->absolute &&
                        !memcmp(binder->operation->modifiers, no_modifiers, sizeof no_modifiers));
    bind_two_rows(binder, FORM_FLOAT_FMA, bits_of(binder, first, 0), bits_of(binder, factor, 0));
    set_c(binder, bits_of(binder, addend, 0));
    binder->made.flags |=
        (first->negated != factor->negated ? FLIPS_B : 0) | (addend->negated ? FLIPS_C : 0);
}

static void bind_constant(Binder *binder) {
    const Term *term = binder->operation->sources;
    unsigned bytes = binder->operation->access_bytes;
    require(binder, term->kind == TERM_CONSTANT && (bytes == 4 || bytes == 8));
    binder->made.form = FORM_CONSTANT;
    binder->made.variant = (uint8_t)(bytes / WORD_BYTES);
    binder->made.b_number = bits_of(binder, term, 0).number;
    binder->made.c_number = bits_of(binder, term, 1).number;
    binder->made.constant_address = (uint32_t)term->bank << 16 | term->value % BANK_BYTES;
    set_result(binder, binder->made.variant, true);
}

static void bind_special(Binder *binder) {
    uint64_t special = binder->operation->sources[0].value;
    bool of_block = special >= SPECIAL_BLOCK_X;
    require(binder, special >= SPECIAL_THREAD_X && special <= SPECIAL_BLOCK_Z);
    binder->made.form = of_block ? FORM_BLOCK_INDEX : FORM_THREAD_INDEX;
    binder->made.shift = (uint8_t)(special - (of_block ? SPECIAL_BLOCK_X : SPECIAL_THREAD_X));
    set_result(binder, 1, of_block);
}

static void bind_branch(Binder *binder, uint32_t index) {
    const Operation *operation = binder->operation;
    uint64_t target = operation->sources[0].value / SASS_INSTRUCTION_BYTES;
    require(binder, operation->source_count == 1 && !with(binder, MOD_DIV) &&
                        !with(binder, MOD_CONV) && is_constantly(operation->conditions, true) &&
                        operation->sources[0].value % SASS_INSTRUCTION_BYTES == 0 &&
                        target != index && target < binder->machine->instruction_count);
    binder->made.form = FORM_BRANCH;
    binder->made.b_number = (uint32_t)target;
}

static void bind_access(Binder *binder, bool loads) {
    const Operation *operation = binder->operation;
    const Term *address = operation->sources;
    Shortcut *made = &binder->made;
    made->variant = operation->access_bytes / WORD_BYTES;
    made->a = address->reg == ZERO_REGISTER ? binder->zeros : address->reg * SASS_LANES;
    made->shift = (uint8_t)lowest_bit(address->scale | 32U);
    made->b_number = (uint32_t)address->value;
    if (operation->space == SPACE_SHARED) {
        made->form = loads ? FORM_SHARED_LOAD : FORM_SHARED_STORE;
        made->b_factor = (int8_t)(address->uniform != ZERO_REGISTER);
        made->uniform = made->b_factor ? address->uniform : 0;
    } else {
        made->form = loads ? FORM_GLOBAL_LOAD : FORM_GLOBAL_STORE;
        made->c_number = (uint32_t)(address->value >> 32);
        require(binder, operation->space == SPACE_GLOBAL && address->reg != ZERO_REGISTER &&
                            address->uniform == ZERO_REGISTER && !address->narrow && !made->shift);
    }
    require(binder, made->variant && made->variant <= (loads ? 4 : 1));
    if (loads)
        set_result(binder, made->variant, false);
    else
        made->c = only_row(binder, bits_of(binder, &operation->sources[1], 0));
}

static void bind(Binder *binder, uint32_t index) {
    if (means(binder, "move") && !with(binder, MOD_64)) {
        bind_plain_sum(binder, 1);
    } else if (means(binder, "add")) {
        bind_add(binder);
    } else if (means(binder, "multiply_add")) {
        bind_multiply_add(binder);
    } else if (means(binder, "shift_add")) {
        bind_shift_add(binder);
    } else if (means(binder, "funnel_shift")) {
        bind_funnel_shift(binder);
    } else if (means(binder, "logic")) {
        bind_logic(binder);
    } else if ((means(binder, "select") && !with(binder, MOD_64)) ||
               (means(binder, "float_select") && !with(binder, MOD_FTZ))) {
        bind_two_rows(binder, FORM_SELECT, plain(binder, 0), plain(binder, 1));
        set_condition(binder, 0, true);
    } else if (means(binder, "compare_integers")) {
        bind_compare(binder);
    } else if (means(binder, "float_add") || means(binder, "float_multiply") ||
               means(binder, "float_fma")) {
        bind_float(binder, !means(binder, "float_add"), !means(binder, "float_multiply"));
    } else if (means(binder, "load_constant")) {
        bind_constant(binder);
    } else if (means(binder, "read_special")) {
        bind_special(binder);
    } else if (means(binder, "branch")) {
        bind_branch(binder, index);
    } else if (means(binder, "load") || means(binder, "store")) {
        bind_access(binder, means(binder, "load"));
    }
}

Shortcut shortcut_for(const Operation *operation, uint32_t index, unsigned register_rows,
                      const Machine *machine) {
    uint16_t zeros = (uint16_t)(register_rows * SASS_LANES);
    // Only the operation can tell that a warp has run off the end.
    if (index + 1 >= machine->instruction_count)
        return (Shortcut){.guard = TRUE_PREDICATE};
    Binder binder = {operation, machine, zeros,
                     (Shortcut){.guard = operation->guard,
                                .guard_flip = operation->guard_inverted ? -1 : 0,
                                .a = zeros,
                                .b = zeros,
                                .c = zeros,
                                .condition = TRUE_PREDICATE},
                     operation->rounding != ROUND_NEAREST || operation->problem ||
                         operation->computes};
    bind(&binder, index);
    binder.made.form = binder.refused ? FORM_GENERAL : binder.made.form;
    return binder.made;
}
