#include "sim/base/files.h"
#include "sim/base/huge_pages.h"
#include "sim/base/version.h"
#include "sim/cli/commands.h"
#include "sim/cli/help.h"

#include <errno.h>
#include <signal.h>
#include <string.h>

static bool run_subcommand(const Subcommand *command, bool help, int count, char **words,
                           Error *error) {
    Arguments arguments;
    char *usage = synopsis(command);
    if (parse_arguments(&arguments, command->options, count, words, error)) {
        size_t operands = arguments.operands.count;
        if (help || arguments.wants_help)
            print_command_help(command);
        else if (operands < command->least_operands || operands > command->most_operands)
            error_set(error, NOWHERE, "too %s operands; usage: lanesim %s",
                      operands < command->least_operands ? "few" : "many", usage);
        else
            command->run(&arguments, error);
    }
    free(usage);
    arguments_free(&arguments);
    return !failed(error);
}

static const Subcommand *find_subcommand(const char *name, Error *error) {
    Suggestion suggestion = suggest_for(name);
    for (const Subcommand *command = subcommands; command->name; command++) {
        if (strcmp(name, command->name) == 0)
            return command;
        suggestion_offer(&suggestion, command->name);
    }
    if (strcmp(name, "trace") == 0)
        error_set(error, NOWHERE,
                  "'trace' needs one of info, check, dump, lanes, convert or capture");
    if (strcmp(name, "model") == 0)
        error_set(error, NOWHERE,
                  "'model' needs one of gemm, attention, decode, roofline or occupancy");
    if (strcmp(name, "plugin") == 0)
        error_set(error, NOWHERE, "usage: lanesim plugin new KIND FILE.c");
    error_set(error, NOWHERE, "unknown command '%s'; did you mean '%s'? (lanesim help lists them)",
              name, suggestion.nearest);
    return NULL;
}

static bool asks_for_help(const char *word) {
    return strcmp(word, "help") == 0 || strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

static void dispatch(int count, char **words, Error *error) {
    bool help = asks_for_help(words[0]);
    count -= help;
    words += help;
    bool is_family = count && (strcmp(words[0], "trace") == 0 || strcmp(words[0], "model") == 0 ||
                               strcmp(words[0], "plugin") == 0);
    if (!count || (is_family && (count > 1 ? asks_for_help(words[1]) : help))) {
        print_usage(stdout);
    } else if (help && find_topic(words[0])) {
        find_topic(words[0])->print(stdout);
    } else if (strcmp(words[0], "--version") == 0) {
        puts("lanesim " LANESIM_VERSION);
    } else {
        int taken = is_family && count > 1 && words[1][0] != '-' ? 2 : 1;
        char *name =
            taken == 2 ? format_string("%s %s", words[0], words[1]) : copy_string(words[0]);
        const Subcommand *command = find_subcommand(name, error);
        free(name);
        if (command)
            run_subcommand(command, help, count - taken, words + taken, error);
    }
}

int main(int argc, char **argv) {
    if (argc < 2) {
        print_usage(stderr);
        return ERROR_INPUT;
    }
    // The other outputs then survive a closed pipe, and a full quota is an error with a message.
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    put_heap_on_huge_pages();
    Error error = {0};
    dispatch(argc - 1, argv + 1, &error);
    if ((fflush(stdout) != 0 || ferror(stdout)) && !reader_has_left(stdout))
        error_set(&error, NOWHERE, "cannot write to standard output: %s", strerror(errno));
    int status = (int)error.kind;
    if (failed(&error))
        print_error(&error);
    error_free(&error);
    return status;
}
