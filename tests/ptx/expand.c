// From a row's pattern to its forms.
#include "tests/ptx/forms.h"

#include <ctype.h>
#include <string.h>

enum { MOST_GROUPS = 12 };

static const Scalar scalars[] = {
    {"pred", 'p', 32, 0, 0, 0},   {"b1", 'b', 1, 0, 0, 0},      {"b8", 'b', 8, 0, 0, 0},
    {"b16", 'b', 16, 0, 0, 0},    {"b32", 'b', 32, 0, 0, 0},    {"b64", 'b', 64, 0, 0, 0},
    {"u2", 'u', 2, 0, 0, 0},      {"u4", 'u', 4, 0, 0, 0},      {"u8", 'u', 8, 0, 0, 0},
    {"u16", 'u', 16, 0, 0, 0},    {"u32", 'u', 32, 0, 0, 0},    {"u64", 'u', 64, 0, 0, 0},
    {"s2", 's', 2, 0, 0, 0},      {"s4", 's', 4, 0, 0, 0},      {"s8", 's', 8, 0, 0, 0},
    {"s16", 's', 16, 0, 0, 0},    {"s32", 's', 32, 0, 0, 0},    {"s64", 's', 64, 0, 0, 0},
    {"f16", 'f', 16, 5, 10, 0},   {"bf16", 'f', 16, 8, 7, 0},   {"tf32", 'f', 32, 8, 10, 0},
    {"f32", 'f', 32, 8, 23, 0},   {"f64", 'f', 64, 11, 52, 0},  {"e4m3", 'f', 8, 4, 3, 0x7e},
    {"e5m2", 'f', 8, 5, 2, 0},    {"e2m3", 'f', 8, 2, 3, 0x1f}, {"e3m2", 'f', 8, 3, 2, 0x1f},
    {"e2m1", 'f', 4, 2, 1, 0x07}, {"ue8m0", 'b', 8, 0, 0, 0},   {"ue4m3", 'b', 8, 0, 0, 0},
};

Type type_named(const char *name) {
    if (starts_with(name, "b128"))
        return (Type){type_named("b64").scalar, 2, 1, false};
    for (const Scalar *scalar = scalars; scalar < scalars + COUNT_OF(scalars); scalar++) {
        if (!starts_with(name, scalar->name))
            continue;
        const char *rest = name + strlen(scalar->name);
        if (*rest == 'x' && isdigit((unsigned char)rest[1]))
            return (Type){scalar, (unsigned)strtoul(rest + 1, NULL, 10), 1, false};
        if (!isalnum((unsigned char)*rest))
            return (Type){scalar, 1, 1, false};
    }
    return (Type){0};
}

bool has_word(const Form *form, const char *word) {
    size_t length = strlen(word);
    for (const char *at = form->opcode; (at = strstr(at, word)); at++) {
        if ((at == form->opcode || at[-1] == '.') && (!at[length] || at[length] == '.'))
            return true;
    }
    return false;
}

long number_after(const Form *form, const char *text) {
    return strtol(strstr(form->text, text) + strlen(text), NULL, 10);
}

uint64_t seed_of(const Form *form) {
    uint64_t seed = 0;
    for (const char *at = form->text; *at; at++)
        seed = scramble(seed + (uint8_t)*at);
    return seed;
}

static Type type_of_operand(const Form *form, const char *annotation) {
    Type last = form->type_count ? form->types[form->type_count - 1] : (Type){0};
    if (*annotation != ':') {
        last.registers = has_word(form, "v8")   ? 8
                         : has_word(form, "v4") ? 4
                         : has_word(form, "v2") ? 2
                                                : 1;
        last.is_vector = last.registers > 1;
        return last;
    }
    annotation++;
    Type type = isdigit((unsigned char)*annotation) ? form->types[*annotation - '0']
                                                    : type_named(annotation);
    if (*annotation == 'w' && last.scalar) {
        char *name = format_string("%c%u", last.scalar->kind, 2U * last.scalar->bits);
        type = type_named(name);
        free(name);
    }
    while (isalnum((unsigned char)*annotation))
        annotation++;
    type.is_vector = *annotation == '*';
    type.registers = type.is_vector ? (unsigned)strtoul(annotation + 1, NULL, 10) : 1;
    return type;
}

static Form form_of(const Row *row, const char *text) {
    Form form = {.row = row, .text = copy_string(text + strspn(text, " ")), .space = 'g'};
    const char *marked = strstr(form.text, "; !");
    const char *opcode = marked ? marked + strlen("; !") : form.text;
    form.opcode = copy_chars(opcode, strcspn(opcode, " ;"));
    for (const char *dot = form.opcode; (dot = strchr(dot, '.')); dot++) {
        if (type_named(dot + 1).scalar && form.type_count < MOST_TYPES)
            form.types[form.type_count++] = type_named(dot + 1);
    }
    if ((strstr(form.opcode, ".shared") && !strstr(form.opcode, ".global.shared")) ||
        strstr(text, "$s"))
        form.space = 's';
    if (has_word(&form, "local") || strstr(text, "$l"))
        form.space = 'l';
    for (const char *at = text; (at = strchr(at, '$')); at++) {
        static const char letters[] = "abcemdp";
        const char *letter = strchr(letters, strchr("gsl", at[1]) ? 'm' : at[1]);
        if (!form.operands[letter - letters].scalar)
            form.operands[letter - letters] = type_of_operand(&form, at + 2);
    }
    if (row->set_types)
        row->set_types(&form);
    return form;
}

typedef struct {
    const Row *row;
    unsigned arch;
    Forms *forms;
    Text text;
    const char *chosen[MOST_GROUPS]; // where each group's alternative begins
    unsigned groups;
} Expansion;

// Adds the pattern up to the end of an alternative, or up to a group. NULL if the target lacks it.
static const char *add_plain(Expansion *expansion, const char *at, const char *ends) {
    while (at && *at && !strchr(ends, *at)) {
        if (*at == '\\') {
            add_plain(expansion, expansion->chosen[at[1] - '1'], "|>");
            at += 2;
        } else if (*at == '@' && isdigit((unsigned char)at[1])) {
            char *end = NULL;
            unsigned long first = strtoul(at + 1, &end, 10);
            unsigned long last = *end == '-' ? strtoul(end + 1, &end, 10) : expansion->arch;
            at = expansion->arch >= first && expansion->arch <= last ? end : NULL;
        } else {
            text_add(&expansion->text, "%c", *at++);
        }
    }
    return at;
}

static void expand_from(Expansion *expansion, const char *at) {
    at = add_plain(expansion, at, "<");
    if (at && !*at)
        ARRAY_PUSH(expansion->forms, form_of(expansion->row, text_string(&expansion->text)));
    if (!at || !*at)
        return;
    size_t length = expansion->text.count;
    unsigned group = expansion->groups;
    for (const char *end = strchr(at, '>'); at < end; at += 1 + strcspn(at + 1, "|>")) {
        expansion->text.count = length;
        text_add(&expansion->text, "%s", "");
        expansion->chosen[group] = at + 1;
        expansion->groups = group + 1;
        if (add_plain(expansion, at + 1, "|>"))
            expand_from(expansion, end + 1);
    }
}

void expand_row(const Row *row, unsigned arch, Forms *forms) {
    Expansion expansion = {.row = row, .arch = arch, .forms = forms};
    expand_from(&expansion, row->pattern);
    text_free(&expansion.text);
}
