#include "sim/cli/arguments.h"

#include "sim/base/bits.h"

#include <inttypes.h>
#include <string.h>

enum {
    RUN = FOR_RUN | FOR_EXEC,
    GPUS = FOR_GPUS,
    DUMP = FOR_DUMP,
    READS_TRACE = FOR_RUN | FOR_LANES | FOR_DUMP | FOR_CAPTURE | FOR_OTHER_TRACE_COMMANDS,
    MODEL = FOR_GEMM | FOR_ATTENTION | FOR_DECODE | FOR_ROOFLINE | FOR_OCCUPANCY,
    CHOOSES = RUN | DUMP | FOR_CAPTURE,
};

const OptionInfo option_table[OPTION_COUNT] = {
#define OPTION(id, name, value, commands, help) {name, value, commands, help},
#include "sim/cli/options.def"
#undef OPTION
};

// Names are never abbreviated, so a new option cannot change what an old command line means.
static bool find_option(const char *name, unsigned command, OptionId *option, Error *error) {
    Suggestion suggestion = suggest_for(name);
    bool exists = false;
    for (*option = 0; *option < OPTION_COUNT; ++*option) {
        bool is_named = strcmp(name, option_table[*option].name) == 0;
        exists |= is_named;
        if (!(option_table[*option].commands & command))
            continue;
        if (is_named)
            return true;
        suggestion_offer(&suggestion, option_table[*option].name);
    }
    if (exists)
        return FAIL(error, NOWHERE, "this command does not take %s", name);
    suggestion_offer(&suggestion, "--help");
    return FAIL(error, NOWHERE, "unknown option %s; did you mean %s?", name, suggestion.nearest);
}

// A word that looks like an option means that the value was forgotten, except among a compiler's.
static bool can_be_value(OptionId option, const char *word) {
    return option == OPTION_COMPILE_FLAGS ? strcmp(word, "--") != 0 : !starts_with(word, "--");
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
    if (!option_table[option].value && equals)
        return FAIL(error, NOWHERE, "%s takes no value", option_table[option].name);
    if (option_table[option].value && !equals) {
        if (++*next == count || !can_be_value(option, words[*next]))
            return FAIL(error, NOWHERE, "%s needs a value: %s", word, option_table[option].value);
        value = words[*next];
    }
    arguments->values[option] = value;
    if (option == OPTION_SET)
        ARRAY_PUSH(&arguments->overrides, value);
    if (option == OPTION_PLUGIN)
        ARRAY_PUSH(&arguments->plugins, value);
    if (option == OPTION_NVTX_INCLUDE)
        text_add(&arguments->ranges, "%s\n", value);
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
    free(arguments->plugins.items);
    text_free(&arguments->ranges);
    free(arguments->operands.items);
}

void split_words(Notes *words, const char *text) {
    while (*(text += strspn(text, " \t"))) {
        Text word = {0};
        text_add(&word, "%s", "");
        for (char quote = 0; *text && (quote || !strchr(" \t", *text)); text++) {
            if (quote ? *text == quote : *text == '\'' || *text == '"')
                quote = (char)(quote ? 0 : *text);
            else
                text_add(&word, "%c", *text);
        }
        ARRAY_PUSH(words, word.items);
    }
}

const char *option_name(OptionId option) {
    return option_table[option].name;
}

bool number_option(const Arguments *arguments, OptionId option, uint64_t least, uint64_t *number,
                   Error *error) {
    const char *text = arguments->values[option];
    return !text || (parse_unsigned(text, 10, number) && *number >= least) ||
           FAIL(error, in_file(option_table[option].name),
                "'%s' is not a whole number of at least %" PRIu64, text, least);
}

bool choice_option(const Arguments *arguments, OptionId option, unsigned *choice, Error *error) {
    const char *text = arguments->values[option];
    Text choices = {0};
    bool found = !text;
    unsigned index = 0;
    for (const char *word = option_table[option].value; *word && !found; index++) {
        size_t length = strcspn(word, "|");
        found = strlen(text) == length && strncmp(word, text, length) == 0;
        *choice = found ? index : *choice;
        text_add(&choices, "%s%.*s", !index ? "" : word[length] ? ", " : " or ", (int)length, word);
        word += length + (word[length] != 0);
    }
    if (!found)
        error_set(error, in_file(option_table[option].name), "'%s' is not supported; choose %s",
                  text, text_string(&choices));
    text_free(&choices);
    return found;
}

bool second_choice(const Arguments *arguments, OptionId option, bool *second, Error *error) {
    unsigned choice = 0;
    bool valid = choice_option(arguments, option, &choice, error);
    *second = choice == 1;
    return valid;
}
