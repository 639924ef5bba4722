#include "sim/cli/help.h"

#include "sim/base/bits.h"
#include "sim/base/version.h"
#include "sim/report/config_text.h"

#include <string.h>

static const char about_traces[] =
    "\nTRACE is a .lst file; a folder from rocprofv3 --att; or, from Accel-Sim's NVBit tracer, a "
    "kernelslist,\none kernel's file or the folder.\n";

void print_usage(FILE *out) {
    fputs("lanesim " LANESIM_VERSION ": a cycle-approximate GPU simulator\n\n", out);
    for (const Subcommand *command = subcommands; command->name; command++) {
        int width = fprintf(out, "  lanesim %s %s", command->name, command->operands);
        bool fits = width < 40;
        fprintf(out, "%s%*s%s\n", fits ? "" : "\n", fits ? 40 - width : 40, "", command->help);
    }
    fprintf(out, "  %-38s%s\n%s", "lanesim help COMMAND|keys|metrics",
            "Options, configuration keys, metrics", about_traces);
    fputs("Exit status: 0 for success, 1 if the simulated work faults, hangs, runs too long or "
          "fails --check,\n2 for "
          "bad input. Otherwise exec returns the program's own status.\n",
          out);
}

// What comes after "--" is all the program's.
char *synopsis(const Subcommand *command) {
    const char *program = strstr(command->operands, "--");
    if (!command->options)
        return format_string("%s%s%s", command->name, *command->operands ? " " : "",
                             command->operands);
    if (!program)
        return format_string("%s%s%s [options]", command->name, *command->operands ? " " : "",
                             command->operands);
    return format_string("%s %.*s[options] %s", command->name, (int)(program - command->operands),
                         command->operands, program);
}

void print_command_help(const Subcommand *command) {
    char *usage = synopsis(command);
    printf("Usage: lanesim %s\n%s.\n%s\n", usage, command->help,
           starts_with(command->operands, "TRACE") ? about_traces : "");
    FOR_EACH_OPTION(option, command) {
        int width = printf("  %s %s", option->name, option->value ? option->value : "");
        printf("%s%*s%s\n", width < 32 ? "" : "\n", width < 32 ? 32 - width : 32, "", option->help);
    }
    free(usage);
}

static void put_cell(FILE *out, const char *text) {
    for (; *text; text++)
        fprintf(out, *text == '|' ? "\\%c" : "%c", *text);
}

static void print_command_reference(FILE *out) {
    fputs("# Commands\n\nThis page is made by `lanesim help commands`.\n", out);
    for (const Subcommand *command = subcommands; command->name; command++) {
        char *usage = synopsis(command);
        fprintf(out, "\n## `lanesim %s`\n\n%s.\n%s", usage, command->help,
                command->options ? "\n| Option | Meaning |\n|---|---|\n" : "");
        FOR_EACH_OPTION(option, command) {
            fprintf(out, "| `%s%s", option->name, option->value ? " " : "");
            put_cell(out, option->value ? option->value : "");
            fprintf(out, "` | %s |\n", option->help);
        }
        free(usage);
    }
}

const Topic *find_topic(const char *name) {
    static const Topic topics[] = {{"keys", print_key_reference},
                                   {"metrics", print_metric_reference},
                                   {"commands", print_command_reference},
                                   {"man", print_man_page},
                                   {"completion", print_bash_completion}};
    for (size_t i = 0; i < COUNT_OF(topics); i++) {
        if (strcmp(name, topics[i].name) == 0)
            return &topics[i];
    }
    return NULL;
}
