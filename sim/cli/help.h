// What lanesim says of itself.
#pragma once

#include "sim/cli/subcommands.h"

#define FOR_EACH_OPTION(option, command)                                                           \
    for (const OptionInfo *option = option_table; option < option_table + OPTION_COUNT; option++)  \
        if (option->commands & (command)->options)

typedef struct {
    const char *name;
    void (*print)(FILE *out);
} Topic;

// What `lanesim help NAME` prints, if that is no command; or NULL.
const Topic *find_topic(const char *name);

void print_usage(FILE *out);
void print_command_help(const Subcommand *command);
// Newly allocated.
char *synopsis(const Subcommand *command);

void print_man_page(FILE *out);
void print_bash_completion(FILE *out);
