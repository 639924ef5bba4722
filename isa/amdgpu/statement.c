#include "isa/amdgpu/statement.h"

#include "isa/machine.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST_WORD = 95, TRAP_TEMPORARIES = 108 };

// Words are divided by blanks and commas, except within brackets.
static const char *next_word(const char *text, char *word) {
    text += strspn(text, " \t,");
    size_t length = 0;
    for (int depth = 0; *text && length < LONGEST_WORD && (depth || !strchr(" \t,", *text));
         text++) {
        depth += (*text == '[' || *text == '(') - (*text == ']' || *text == ')');
        word[length++] = *text;
    }
    word[length] = '\0';
    return text;
}

static bool strip_suffix(char *word, const char *suffix) {
    bool present = ends_with(word, suffix);
    if (present)
        word[strlen(word) - strlen(suffix)] = '\0';
    return present;
}

// Takes off `open` and `close`, if the word has both.
static bool unwrap(char **word, const char *open, const char *close) {
    bool wrapped = starts_with(*word, open) && strlen(*word) > strlen(open) + strlen(close) &&
                   strip_suffix(*word, close);
    *word += wrapped ? strlen(open) : 0;
    return wrapped;
}

static bool parse_range(const char *text, unsigned base, unsigned limit, Argument *argument) {
    char *end = NULL;
    bool bracketed = *text == '[';
    if (!isdigit((unsigned char)text[bracketed]))
        return false;
    unsigned long first = strtoul(text + bracketed, &end, 10);
    unsigned long last = bracketed && *end == ':' ? strtoul(end + 1, &end, 10) : first;
    argument->first = (uint16_t)(base + first);
    argument->count = (uint8_t)(last - first + 1);
    return strcmp(end, bracketed ? "]" : "") == 0 && first <= last && last < limit - base &&
           last - first < 32;
}

static bool parse_named(const char *word, Argument *argument) {
    static const struct {
        const char *name;
        Argument argument;
    } names[] =
        {
            {"off", {.kind = ARGUMENT_OFF}},
            {"src_scc", {.kind = ARGUMENT_SCC}},
            {"m0", {.kind = ARGUMENT_SCALAR, .count = 1, .first = M0}},
            {"src_shared_base", {.kind = ARGUMENT_INTEGER, .value = SHARED_WINDOW}},
            {"src_private_base", {.kind = ARGUMENT_INTEGER, .value = LOCAL_WINDOW}},
        },
      pairs[] = {{"vcc", {.first = VCC}},
                 {"exec", {.first = EXEC}},
                 {"flat_scratch", {.first = FLAT_SCRATCH}}};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (strcmp(word, names[i].name) == 0) {
            *argument = names[i].argument;
            return true;
        }
    }
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        const char *half = starts_with(word, pairs[i].name) ? word + strlen(pairs[i].name) : "?";
        bool high = strcmp(half, "_hi") == 0;
        if (!*half || high || strcmp(half, "_lo") == 0) {
            *argument = (Argument){.kind = ARGUMENT_SCALAR,
                                   .count = *half ? 1 : 2,
                                   .first = (uint16_t)(pairs[i].argument.first + high)};
            return true;
        }
    }
    return false;
}

static bool parse_constant(const char *word, Argument *argument) {
    char *end = NULL;
    argument->kind = strchr(word, '.') ? ARGUMENT_REAL : ARGUMENT_INTEGER;
    argument->is_literal = starts_with(word, "0x");
    if (argument->kind == ARGUMENT_REAL)
        argument->real = strtod(word, &end);
    else
        argument->value = strtoull(word, &end, 0);
    return end != word && !*end;
}

static bool parse_plain(const char *word, Argument *argument) {
    if (parse_named(word, argument))
        return true;
    if (starts_with(word, "hwreg(") || starts_with(word, "sendmsg(") ||
        starts_with(word, "gpr_idx(")) {
        argument->kind = ARGUMENT_SYMBOLIC;
        return true;
    }
    argument->kind = *word == 'v'   ? ARGUMENT_VECTOR
                     : *word == 'a' ? ARGUMENT_ACCUMULATOR
                                    : ARGUMENT_SCALAR;
    if (*word == 'v' || *word == 'a')
        return parse_range(word + 1, 0, VECTOR_REGISTERS, argument);
    if (*word == 's')
        return parse_range(word + 1, 0, FLAT_SCRATCH, argument);
    if (starts_with(word, "ttmp"))
        return parse_range(word + strlen("ttmp"), TRAP_TEMPORARIES, M0, argument);
    return parse_constant(word, argument);
}

static bool parse_argument(char *word, Argument *argument) {
    bool negated =
        unwrap(&word, "neg(", ")") || (!isdigit((unsigned char)word[1]) && unwrap(&word, "-", ""));
    bool absolute = unwrap(&word, "|", "|") || unwrap(&word, "abs(", ")");
    bool sign_extended = unwrap(&word, "sext(", ")");
    bool understood = parse_plain(word, argument);
    argument->negated = negated;
    argument->absolute = absolute;
    argument->sign_extended = sign_extended;
    return understood;
}

static int32_t parse_value(const char *text) {
    if (*text != '[')
        return (int32_t)strtol(text, NULL, 0);
    uint32_t flags = 0;
    for (unsigned i = 0; *text && i < 8; text++) {
        if (isdigit((unsigned char)*text))
            flags |= (uint32_t)(*text != '0') << i++;
    }
    return (int32_t)flags;
}

// "name", "name:value" or "name(value)".
static bool parse_setting(const char *word, AmdStatement *statement) {
    static const char *const names[] = {
#define SETTING(id, name) name,
#include "isa/amdgpu/settings.def"
#undef SETTING
    };
    size_t length = strcspn(word, ":(");
    for (Setting setting = 0; setting < SETTING_COUNT; setting++) {
        if (strncmp(word, names[setting], length) == 0 && !names[setting][length]) {
            statement->given |= bit(setting);
            statement->settings[setting] = word[length] ? parse_value(word + length + 1) : 1;
            return true;
        }
    }
    return false;
}

const char *amdgpu_parse(const char *text, AmdStatement *statement) {
    char word[LONGEST_WORD + 1];
    *statement = (AmdStatement){0};
    text = next_word(text, word);
    statement->is_sdwa = strip_suffix(word, "_sdwa");
    statement->is_dpp = strip_suffix(word, "_dpp");
    if (!strip_suffix(word, "_e32"))
        strip_suffix(word, "_e64");
    if (strlen(word) >= sizeof statement->mnemonic)
        return "unknown opcode";
    memcpy(statement->mnemonic, word, strlen(word));
    for (text = next_word(text, word); *word && *word != ';'; text = next_word(text, word)) {
        char copy[sizeof word];
        Argument argument = {0};
        if (statement->count < MOST_ARGUMENTS &&
            parse_argument(memcpy(copy, word, sizeof word), &argument))
            statement->arguments[statement->count++] = argument;
        else if (!parse_setting(word, statement))
            return "an operand or a modifier is unknown";
    }
    return NULL;
}
