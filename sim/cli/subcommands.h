// The table of subcommands, which dispatch and every kind of help are made from.
#pragma once

#include "sim/cli/arguments.h"

typedef struct {
    const char *name; // one word or two
    const char *operands;
    size_t least_operands, most_operands;
    unsigned options;
    bool (*run)(const Arguments *arguments, Error *error);
    const char *help;
} Subcommand;

// Ends with a NULL name.
extern const Subcommand subcommands[];
