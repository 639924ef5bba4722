// The command line, parsed against options.def.
#pragma once

#include "sim/base/error.h"

#include <stdio.h>

// Sets of commands.
enum {
    FOR_RUN = 1 << 0,
    FOR_GPUS = 1 << 1,
    FOR_DUMP = 1 << 2,
    FOR_OTHER_TRACE_COMMANDS = 1 << 3,
    FOR_EXEC = 1 << 4,
    FOR_COMPARE = 1 << 5,
    FOR_CAPTURE = 1 << 6,
    FOR_FLOW = 1 << 7,
    FOR_LANES = 1 << 8,
    FOR_GEMM = 1 << 9,
    FOR_ATTENTION = 1 << 10,
    FOR_DECODE = 1 << 11,
    FOR_ROOFLINE = 1 << 12,
    FOR_OCCUPANCY = 1 << 13,
    FOR_SWEEP = 1 << 14,
    FOR_LAB = 1 << 15,
    FOR_DOCTOR = 1 << 16,
};

typedef enum {
#define OPTION(id, name, value, commands, help) OPTION_##id,
#include "sim/cli/options.def"
#undef OPTION
    OPTION_COUNT
} OptionId;

typedef struct {
    const char *name, *value; // the latter is NULL if it takes none
    unsigned commands;
    const char *help;
} OptionInfo;

extern const OptionInfo option_table[OPTION_COUNT];

typedef struct {
    const char *values[OPTION_COUNT]; // the last one given, or NULL; "" for an option with no value
    ARRAY(const char *) overrides;    // every --set
    ARRAY(const char *) plugins;      // every --plugin
    Text ranges;                      // a line for each --nvtx-include
    ARRAY(const char *) operands;
    bool wants_help;
} Arguments;

// Free the arguments even if this fails.
bool parse_arguments(Arguments *arguments, unsigned command, int count, char **words, Error *error);
void arguments_free(Arguments *arguments);

// Adds the words of `text`, which is split at blanks outside quotation marks.
void split_words(Notes *words, const char *text);

const char *option_name(OptionId option);

// A whole number of at least `least`; `*number` is left alone if the option is absent.
bool number_option(const Arguments *arguments, OptionId option, uint64_t least, uint64_t *number,
                   Error *error);

// Which of the words in the option's help ("first|second|...") it was given, from 0; `*choice` is
// left alone if it is absent.
bool choice_option(const Arguments *arguments, OptionId option, unsigned *choice, Error *error);

// Whether an option that chooses between two words ("first|second") was given the second.
bool second_choice(const Arguments *arguments, OptionId option, bool *second, Error *error);
