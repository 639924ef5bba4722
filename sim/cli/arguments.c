#include "sim/cli/arguments.h"

#include "sim/base/bits.h"

#include <inttypes.h>
#include <string.h>

enum {
    RUN = FOR_RUN | FOR_EXEC,
    GPUS = FOR_GPUS,
    DUMP = FOR_DUMP,
    READS_TRACE = FOR_RUN | FOR_LANES | FOR_DUMP | FOR_CAPTURE | FOR_OTHER_TRACE_COMMANDS,
    CHOOSES = RUN | DUMP | FOR_CAPTURE,
};

static const struct {
    const char *name, *value;
    unsigned commands;
    const char *help;
} options[OPTION_COUNT] = {
#define OPTION(id, name, value, commands, help) {name, value, commands, help},
#include "sim/cli/options.def"
#undef OPTION
};

// Names are never abbreviated, so a new option cannot change what an old command line means.
static bool find_option(const char *name, unsigned command, OptionId *option, Error *error) {
    static const char *const reserved[] = {"--html", "--timeline"};
    Suggestion suggestion = suggest_for(name);
    for (*option = 0; *option < OPTION_COUNT; ++*option) {
        bool applies = (options[*option].commands & command) != 0;
        if (strcmp(name, options[*option].name) == 0)
            return applies || FAIL(error, NOWHERE, "this command does not take %s", name);
        if (applies)
            suggestion_offer(&suggestion, options[*option].name);
    }
    for (size_t i = 0; i < COUNT_OF(reserved); i++) {
        if (strcmp(name, reserved[i]) == 0)
            return FAIL(error, NOWHERE, "%s is not supported in this version", name);
    }
    suggestion_offer(&suggestion, "--help");
    return FAIL(error, NOWHERE, "unknown option %s; did you mean %s?", name, suggestion.nearest);
}

// Takes the option at `words[*next]`, and its value.
static bool take_option(Arguments *arguments, unsigned command, int count, char **words, int *next,
                        Error *error) {
    const char *word = words[*next];
    const char *equals = strchr(word, '=');
    char *name = copy_chars(word, strcspn(word, "="));
    OptionId option = 0;
    bool known = find_option(name, command, &option, error);
    free(name);
    if (!known)
        return false;
    const char *value = equals ? equals + 1 : "";
    if (!options[option].value && equals)
        return FAIL(error, NOWHERE, "%s takes no value", options[option].name);
    if (options[option].value && !equals) {
        if (++*next == count || starts_with(words[*next], "--"))
            return FAIL(error, NOWHERE, "%s needs a value: %s", word, options[option].value);
        value = words[*next];
    }
    arguments->values[option] = value;
    if (option == OPTION_SET)
        ARRAY_PUSH(&arguments->overrides, value);
    return true;
}

bool parse_arguments(Arguments *arguments, unsigned command, int count, char **words,
                     Error *error) {
    *arguments = (Arguments){0};
    bool options_ended = false;
    for (int i = 0; i < count; i++) {
        const char *word = words[i];
        if (options_ended || word[0] != '-' || !word[1])
            ARRAY_PUSH(&arguments->operands, word);
        else if (strcmp(word, "--") == 0)
            options_ended = true;
        else if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0)
            arguments->wants_help = true;
        else if (!take_option(arguments, command, count, words, &i, error))
            return false;
    }
    return true;
}

void arguments_free(Arguments *arguments) {
    free(arguments->overrides.items);
    free(arguments->operands.items);
}

void print_options(FILE *out, unsigned command) {
    for (OptionId option = 0; option < OPTION_COUNT; option++) {
        if (!(options[option].commands & command))
            continue;
        int width = fprintf(out, "  %s %s", options[option].name,
                            options[option].value ? options[option].value : "");
        fprintf(out, "%*s%s\n", 32 - width, "", options[option].help);
    }
}

bool number_option(const Arguments *arguments, OptionId option, uint64_t least, uint64_t *number,
                   Error *error) {
    const char *text = arguments->values[option];
    return !text || (parse_unsigned(text, 10, number) && *number >= least) ||
           FAIL(error, in_file(options[option].name),
                "'%s' is not a whole number of at least %" PRIu64, text, least);
}

bool second_choice(const Arguments *arguments, OptionId option, bool *second, Error *error) {
    const char *text = arguments->values[option];
    const char *choices = options[option].value;
    size_t first_length = strcspn(choices, "|");
    *second = text && strcmp(text, choices + first_length + 1) == 0;
    if (!text || *second || (strlen(text) == first_length && starts_with(choices, text)))
        return true;
    return FAIL(error, in_file(options[option].name), "'%s' is not supported; choose %.*s or %s",
                text, (int)first_length, choices, choices + first_length + 1);
}
