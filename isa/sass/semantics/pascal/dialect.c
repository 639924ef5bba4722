#include "isa/sass/semantics/pascal/dialect.h"

#include "isa/sass/opcode.h"
#include "isa/sass/semantics/pascal/flags.h"

#include <stdio.h>

static bool is_one_of(const Statement *statement, const char *mnemonics) {
    char mnemonic[sizeof statement->opcode];
    snprintf(mnemonic, sizeof mnemonic, "%.*s", (int)strcspn(statement->opcode, "."),
             statement->opcode);
    return position_among(mnemonics, mnemonic) >= 0;
}

static void add_modifier(Statement *statement, const char *modifier) {
    size_t length = strlen(statement->opcode);
    snprintf(statement->opcode + length, sizeof statement->opcode - length, ".%s", modifier);
}

static void insert_term(Statement *statement, unsigned position, Term term) {
    if (statement->count == MAX_TERMS || position > statement->count)
        return;
    Term *place = statement->terms + position;
    memmove(place + 1, place, (statement->count++ - position) * sizeof term);
    *place = term;
}

static Term immediate(uint64_t value) {
    return (Term){.kind = TERM_IMMEDIATE, .value = value};
}

// The short forms name their channels by letters, and a gather always has four from a plane.
static void respell_short_texture(Statement *statement) {
    Term *last = &statement->terms[statement->count - 1];
    add_modifier(statement, "SCR");
    if (is_one_of(statement, "TLD4S")) {
        insert_term(statement, statement->count, (Term){.kind = TERM_NAME, .name = "2D"});
    } else if (last->kind == TERM_NAME) {
        uint64_t channels = 0;
        for (unsigned i = 0; i < 4; i++)
            channels |= strchr(last->name, "RGBA"[i]) ? bit(i) : 0;
        *last = immediate(channels);
    }
}

// A handle that is a constant is always in bank 0, and the long forms have one run of results.
static void respell_image(Statement *statement) {
    unsigned position = 0;
    while (position < statement->count && statement->terms[position].kind != TERM_IMMEDIATE)
        position++;
    if (position < statement->count && statement->terms[position].value)
        insert_term(statement, position, immediate(0));
    else if (position < statement->count) // the handle is in a register
        memmove(statement->terms + position, statement->terms + position + 1,
                (--statement->count - position) * sizeof(Term));
    if (is_one_of(statement, "TEXS TLDS TLD4S") && statement->count) {
        respell_short_texture(statement);
    } else if (*statement->opcode == 'T') {
        Term later = statement->terms[0];
        later.reg = (uint8_t)min_u64(later.reg + 2U, ZERO_REGISTER);
        insert_term(statement, 0, later);
    }
}

static bool rounds_to_whole(const char *opcode) {
    return sass_has_modifier(opcode, "ROUND") || sass_has_modifier(opcode, "FLOOR") ||
           sass_has_modifier(opcode, "CEIL") || sass_has_modifier(opcode, "TRUNC");
}

// nvdisasm prints the signed 20-bit immediates of some opcodes without their sign.
static void extend_immediates(Statement *statement) {
    for (Term *term = statement->terms; term < statement->terms + statement->count; term++) {
        if (term->kind == TERM_IMMEDIATE && term->value < bit(20))
            term->value = (uint64_t)sign_extend(term->value, 20);
    }
}

void pascal_respell(Statement *statement) {
    static const struct {
        const char *mnemonics, *modifier;
    } implied[] = {{"SHL", "L"},
                   {"JMX JCAL", "ABS"},
                   {"PBK BRK", "BREAK"},
                   {"PCNT CONT", "CONTINUE"},
                   {"PRET RET", "RETURN"}};
    for (size_t i = 0; i < COUNT_OF(implied); i++) {
        if (is_one_of(statement, implied[i].mnemonics))
            add_modifier(statement, implied[i].modifier);
    }
    char *opcode = statement->opcode;
    if (starts_with(opcode, "SHF.L")) {
        add_modifier(statement, "HI");
    } else if (strcmp(opcode, "FCMP") == 0 || strcmp(opcode, "FCMP.FTZ") == 0) {
        add_modifier(statement, "GT");
    } else if (is_one_of(statement,
                         "IADD IADD3 ISCADD LEA LOP LOP3 SEL ICMP IMNMX ISET ISETP MOV")) {
        extend_immediates(statement);
    } else if (is_one_of(statement, "F2F") && rounds_to_whole(opcode)) {
        char *respelt = format_string("FRND%s", opcode + strlen("F2F"));
        snprintf(opcode, sizeof statement->opcode, "%s", respelt);
        free(respelt);
    } else if (is_one_of(statement, "TEX TEXS TXD TLD TLDS TLD4 TLD4S SULD SUST")) {
        respell_image(statement);
    }
    // Arithmetic on halves takes one float from a constant bank, except as HFMA2's operand.
    for (unsigned i = 0; is_one_of(statement, "HADD2 HMUL2 HSET2 HSETP2") && i < statement->count;
         i++) {
        if (statement->terms[i].kind == TERM_CONSTANT)
            statement->terms[i].part = PART_F32;
    }
}

static void bind_flag_test(Operation *operation, Term *term, const char *name) {
    int test = position_among(COMPARISONS FLAG_TESTS, name);
    term->value = (uint64_t)test;
    if (test < 0 && !operation->problem)
        operation->problem = format_string("the test CC.%s is not supported", name);
}

// "PSETP.AND.OR" is (a AND b) OR c. The first becomes a table of outcomes.
static void bind_predicate_logic(Operation *operation, const char *opcode) {
    const char *last = strrchr(opcode, '.');
    const char *first = last;
    while (first && first > opcode && *--first != '.')
        continue;
    if (!last || *first != '.') {
        operation->problem = copy_string("it must name two operations");
        return;
    }
    operation->comparison = starts_with(first, ".AND") ? 8 : starts_with(first, ".OR") ? 14 : 6;
    for (Modifier modifier = MOD_AND; modifier <= MOD_XOR; modifier++) {
        if (position_among("AND OR XOR", last + 1) != (int)(modifier - MOD_AND))
            operation->modifiers[modifier / 64] &= ~bit(modifier % 64);
    }
}

void pascal_finish_binding(Operation *operation, const Statement *statement) {
    if (operation->problem)
        return;
    if (operation->conditions[0].kind == TERM_FLAGS && is_one_of(statement, "P2R R2P")) {
        operation->run = is_one_of(statement, "P2R") ? run_save_flags : run_restore_flags;
        operation->meaning = "move_flags";
        return;
    }
    for (Term *term = operation->conditions;
         term < operation->conditions + COUNT_OF(operation->conditions); term++) {
        if (term->kind == TERM_FLAGS && operation->run != run_test_flags)
            bind_flag_test(operation, term, term->name);
    }
    if (operation->run == run_test_flags) {
        char *test = copy_string(statement->opcode + strcspn(statement->opcode, "."));
        char *rest = NULL;
        const char *name = strtok_r(test, ".", &rest);
        name = name && strcmp(name, "BF") == 0 ? strtok_r(NULL, ".", &rest) : name;
        operation->sources[0] = operation->conditions[0];
        operation->conditions[0] = operation->conditions[1];
        bind_flag_test(operation, &operation->sources[0], name ? name : "");
        free(test);
    } else if (operation->run == run_combine_predicates) {
        bind_predicate_logic(operation, statement->opcode);
    } else if (operation->run == run_select_by_integer && !operation->comparison) {
        operation->problem = copy_string("it names no test");
    }
    bool sets_its_own = is_one_of(statement, "IADD IADD32I IADD3 ISCADD ISCADD32I LEA XMAD") ||
                        has_modifier(operation, MOD_XHI);
    if (operation->result.sets_flags && !sets_its_own) {
        operation->computes = operation->run;
        operation->run = run_and_set_flags;
    }
}
