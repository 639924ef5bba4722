#include "isa/sass/statement.h"

#include "isa/sass/decode.h"
#include "isa/sass/opcode.h"
#include "isa/sass/recover.h"
#include "sim/base/bytes.h"
#include "sim/base/text.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

static bool take(const char **text, const char *prefix) {
    bool found = starts_with(*text, prefix);
    *text += found ? strlen(prefix) : 0;
    return found;
}

// `prefix` and then a number up to `highest`, or the letter that stands for that.
static bool take_numbered(const char **text, const char *prefix, char letter, unsigned highest,
                          uint8_t *number) {
    if (!starts_with(*text, prefix))
        return false;
    const char *start = *text + strlen(prefix);
    char *end = NULL;
    unsigned long value = isdigit((unsigned char)*start) ? strtoul(start, &end, 10) : highest;
    if (value > highest || (!end && (!letter || *start != letter)))
        return false;
    *text = end ? end : start + 1;
    *number = (uint8_t)value;
    return true;
}

static bool take_integer(const char **text, uint64_t *value) {
    const char *start = *text;
    bool negative = take(&start, "-");
    if (!starts_with(start, "0x"))
        return false;
    char *end = NULL;
    *value = strtoull(start, &end, 16);
    *value = negative ? 0 - *value : *value;
    *text = end;
    return true;
}

static bool take_suffixes(const char **text, Term *term) {
    static const struct {
        const char *name;
        Part part;
    } parts[] = {{".H0_H0", PART_H0_H0},     {".H1_H1", PART_H1_H1},
                 {".H0_NH1", PART_H0_NH1},   {".H0_H1", PART_ALL},
                 {".H1", PART_B2},           {".H0", PART_ALL},
                 {".F32x2.HI_LO", PART_ALL}, {".F32x2.LO_HI", PART_SWAPPED},
                 {".F32", PART_F32},         {".B0", PART_ALL},
                 {".B1", PART_B1},           {".B2", PART_B2},
                 {".B3", PART_B3},           {".SIGN", PART_SIGN},
                 {".64", PART_ALL},          {".24", PART_ALL},
                 {".28", PART_ALL},          {".ROW", PART_ALL},
                 {".COL", PART_COLUMNS},     {".A_KEEP", PART_ALL},
                 {".B_KEEP", PART_ALL},      {".BUFFER1", PART_ALL},
                 {".BUFFER2", PART_ALL},     {".BUFFER3", PART_ALL}};
    while (**text == '.') {
        size_t i = 0;
        while (i < COUNT_OF(parts) && !take(text, parts[i].name))
            i++;
        if (i < COUNT_OF(parts))
            term->part = (uint8_t)parts[i].part;
        else if (take(text, ".reuse") || take(text, ".A_REUSE") || take(text, ".B_REUSE"))
            term->reused = true;
        else if (take(text, ".negA") || take(text, ".negB"))
            term->matrix_flags |= (*text)[-1] == 'A' ? NEGATES_A : NEGATES_B;
        else if (take(text, ".tnspA") || take(text, ".tnspB"))
            term->matrix_flags |= (*text)[-1] == 'A' ? TRANSPOSES_A : TRANSPOSES_B;
        else if (take(text, ".NP"))
            term->high_negated = true;
        else if (take(text, ".CC"))
            term->sets_flags = true;
        else if (take(text, ".U32"))
            term->narrow = true;
        else if (!take_numbered(text, ".X", 0, 16, &term->scale) || count_bits(term->scale) != 1)
            return false;
    }
    return true;
}

// What is between the brackets of an address or a constant's offset.
static bool take_sum(const char **text, Term *term) {
    do {
        uint64_t offset = 0;
        if (take_numbered(text, "R", 'Z', ZERO_REGISTER, &term->reg) ||
            take_numbered(text, "UR", 'Z', ZERO_REGISTER, &term->uniform)) {
            if (!take_suffixes(text, term))
                return false;
        } else if (take_integer(text, &offset)) {
            term->value += offset;
        } else {
            return false;
        }
    } while (take(text, "+"));
    return take(text, "]");
}

static bool take_real(const char **text, const uint8_t *encoding, Term *term) {
    const char *digits = *text + (**text == '-' || **text == '+');
    bool named =
        starts_with(digits, "INF") || starts_with(digits, "QNAN") || starts_with(digits, "SNAN");
    if (!named && (!isdigit((unsigned char)*digits) || digits[1] == 'D')) // "2D" is a name
        return false;
    // The text loses a NaN's payload, so the bits are taken from the encoding.
    term->is_real = true;
    term->value = load_little_endian(encoding + 4, 4);
    term->real = named ? 0 : strtod(*text, NULL);
    size_t length = strcspn(*text, ", ");
    if (memmem(*text, length, ".NEG", 4)) {
        term->value ^= bit(31);
        term->real = -term->real;
    }
    *text += length;
    return true;
}

static bool take_name(const char **text, Term *term) {
    size_t length = strcspn(*text, ", ");
    if (!(isupper((unsigned char)**text) || isdigit((unsigned char)**text)) ||
        length >= sizeof term->name)
        return false;
    memcpy(term->name, *text, length);
    *text += length;
    return true;
}

static TermKind take_value(const char **text, Term *term) {
    uint64_t bank = 0;
    uint8_t descriptor = 0;
    if (take_numbered(text, "R", 'Z', ZERO_REGISTER, &term->reg))
        return TERM_REGISTER;
    if (take_numbered(text, "UR", 'Z', ZERO_REGISTER, &term->reg))
        return TERM_UNIFORM;
    if (take_numbered(text, "P", 'T', TRUE_PREDICATE, &term->reg))
        return TERM_PREDICATE;
    if (take_numbered(text, "UP", 'T', TRUE_PREDICATE, &term->reg)) {
        term->reg += FIRST_UNIFORM_PREDICATE;
        return TERM_PREDICATE;
    }
    if (take_numbered(text, "B", 0, 15, &term->reg))
        return TERM_BARRIER;
    if (take(text, "c[")) {
        bool sound = take_integer(text, &bank) && (take(text, "][") || take(text, "] [")) &&
                     take_sum(text, term);
        term->bank = (uint8_t)bank;
        return sound ? TERM_CONSTANT : TERM_NONE;
    }
    if (take(text, "gdesc["))
        return take_sum(text, term) ? TERM_MATRIX : TERM_NONE;
    if (take(text, "tmem["))
        return take_sum(text, term) ? TERM_TENSOR : TERM_NONE;
    if (take_numbered(text, "idesc[UR", 'Z', ZERO_REGISTER, &term->reg))
        return take(text, "]") ? TERM_UNIFORM : TERM_NONE;
    // A descriptor holds only cache hints.
    if (take_numbered(text, "desc[UR", 'Z', ZERO_REGISTER, &descriptor) && take(text, "]")) {
        term->policy = (uint8_t)(descriptor == ZERO_REGISTER ? 0 : descriptor + 1);
        if (**text != '[')
            return TERM_UNIFORM;
    }
    if (take(text, "["))
        return take_sum(text, term) ? TERM_ADDRESS : TERM_NONE;
    if (take(text, "CC"))
        return !take(text, ".") || take_name(text, term) ? TERM_FLAGS : TERM_NONE;
    return take_name(text, term) ? TERM_NAME : TERM_NONE;
}

static bool take_term(const char **text, const uint8_t *encoding, Term *term) {
    *term =
        (Term){.kind = TERM_IMMEDIATE, .reg = ZERO_REGISTER, .uniform = ZERO_REGISTER, .scale = 1};
    if (take_integer(text, &term->value)) {
        term->negated = take(text, ".NEG");
        term->inverted = take(text, ".INV");
        return true;
    }
    if (take_real(text, encoding, term))
        return true;
    term->negated = take(text, "-");
    term->inverted = take(text, "~") || take(text, "!");
    term->absolute = take(text, "|");
    term->kind = (uint8_t)take_value(text, term);
    return term->kind != TERM_NONE && take_suffixes(text, term) &&
           (!term->absolute || take(text, "|")) && take_suffixes(text, term);
}

static bool take_barrier_list(const char **text, uint8_t *barriers) {
    do {
        uint8_t barrier = 0;
        if (!take_numbered(text, "", 0, 5, &barrier))
            return false;
        *barriers |= (uint8_t)bit(barrier);
    } while (take(text, ","));
    return take(text, "}");
}

bool parse_statement(const char *text, const uint8_t *encoding, Statement *statement) {
    *statement = (Statement){.guard = {.kind = TERM_PREDICATE, .reg = TRUE_PREDICATE}};
    bool sound = !take(&text, "@") || (take_term(&text, encoding, &statement->guard) &&
                                       statement->guard.kind == TERM_PREDICATE);
    text += strspn(text, " ");
    int length = (int)strcspn(text, " ");
    snprintf(statement->opcode, sizeof statement->opcode, "%.*s", length, text);
    for (text += length; sound && *(text += strspn(text, ", "));) {
        if (take(&text, "{")) {
            sound = take_barrier_list(&text, &statement->awaited);
            continue;
        }
        if (take(&text, "gsb0")) {
            statement->ends_group = true;
            continue;
        }
        Term term;
        sound = statement->count < MAX_TERMS && take_term(&text, encoding, &term) &&
                strchr(", ", *text);
        // The two halves of a packed immediate are printed apart, but are one operand.
        if (sound &&
            !(term.is_real && statement->count && statement->terms[statement->count - 1].is_real))
            statement->terms[statement->count++] = term;
    }
    return sound;
}

static Control control_bits(const uint8_t *encoding) {
    Control control = unpack_control(load_little_endian(encoding + 8, 8) >> 41);
    control.yield = !control.yield; // the hardware's bit says "stay"
    control.reuse = 0;
    return control;
}

const char *describe_statement(const Statement *statement, const uint8_t *encoding, unsigned arch,
                               Instruction *instruction) {
    instruction->opcode = copy_string(statement->opcode);
    instruction->size = sass_instruction_size(arch, instruction->pc);
    instruction->control = control_bits(encoding);
    instruction->control.wait_mask |= statement->awaited;
    const char *problem = sass_decode(instruction);
    sass_decode_waits(instruction, arch);

    // Operand widths follow from the opcode just as they do for a capture.
    ListedRegisters listed = {.arch = arch};
    const Term *constant = NULL;
    unsigned reused = 0;
    for (const Term *term = statement->terms; term < statement->terms + statement->count; term++) {
        constant = term->kind == TERM_CONSTANT ? term : constant;
        instruction->policy_register |= term->policy;
        if (term->kind != TERM_REGISTER && term->kind != TERM_UNIFORM && term->kind != TERM_ADDRESS)
            continue;
        listed.first_is_destination |= term == statement->terms && term->kind != TERM_ADDRESS;
        reused |= (unsigned)term->reused << listed.registers.count;
        operands_add(&listed.registers,
                     (Operand){term->kind == TERM_UNIFORM ? FILE_UNIFORM : FILE_VECTOR,
                               term->reg != ZERO_REGISTER, term->reg});
    }
    sass_recover_operands(instruction, &listed);
    bool has_result =
        instruction->writes.count && instruction->writes.items[0].file != FILE_PREDICATE;
    instruction->control.reuse = (reused >> has_result) & 0xf;
    instruction->reads_constant = constant && instruction->action == ACTION_COMPUTE;
    if (instruction->reads_constant)
        instruction->constant_address = (uint32_t)constant->bank << 16 | (constant->value & 0xffff);
    return problem;
}
