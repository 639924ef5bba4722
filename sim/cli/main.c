#include "sim/base/huge_pages.h"
#include "sim/base/version.h"
#include "sim/cli/commands.h"
#include "sim/report/config_text.h"

#include <errno.h>
#include <signal.h>
#include <string.h>

typedef struct {
    const char *name; // one word or two
    const char *operands;
    size_t least_operands, most_operands;
    unsigned options;
    bool (*run)(const Arguments *arguments, Error *error);
    const char *help;
} Subcommand;

static const Subcommand subcommands[] = {
    {"run", "TRACE", 1, 1, FOR_RUN, command_run, "Replay a trace on a model of a GPU"},
    {"exec", "-- PROGRAM [ARG...]", 1, SIZE_MAX, FOR_EXEC, command_exec,
     "Run a CUDA or HIP program, or its source, with no GPU"},
    {"trace info", "TRACE", 1, 1, FOR_OTHER_TRACE_COMMANDS, command_trace_info,
     "List a trace's kernels and opcodes"},
    {"trace check", "TRACE", 1, 1, FOR_OTHER_TRACE_COMMANDS, command_trace_check,
     "Look for damage and missing records"},
    {"trace dump", "TRACE", 1, 1, FOR_DUMP, command_trace_dump, "Print every record"},
    {"trace lanes", "TRACE", 1, 1, FOR_LANES, command_trace_lanes,
     "Draw a warp under two reconvergence policies"},
    {"trace convert", "TRACE OUT.lst", 2, 2, FOR_OTHER_TRACE_COMMANDS, command_trace_convert,
     "Write a trace in the native format"},
    {"trace capture", "OUT.lst -- PROGRAM [ARG...]", 2, SIZE_MAX, FOR_CAPTURE,
     command_trace_capture, "Trace a program on a real GPU"},
    {"flow", "BINARY", 1, 1, FOR_FLOW, command_flow,
     "Show where the compiler reconverges each branch"},
    {"sweep", "SWEEP.cfg", 1, SIZE_MAX, FOR_SWEEP, command_sweep,
     "Run traces and programs over many configurations"},
    {"compare", "A B", 2, 2, FOR_COMPARE, command_compare,
     "Set a result beside another, Nsight Compute's CSV or its ROCm capture"},
    {"model gemm", "", 0, 0, FOR_GEMM, command_model_gemm,
     "Estimate a matrix product, with no trace"},
    {"model attention", "", 0, 0, FOR_ATTENTION, command_model_attention,
     "Estimate dense, causal or block-sparse attention"},
    {"model decode", "", 0, 0, FOR_DECODE, command_model_decode,
     "Estimate the decoding of a language model"},
    {"model roofline", "", 0, 0, FOR_ROOFLINE, command_model_roofline,
     "Bound the time of so many operations and bytes"},
    {"model occupancy", "", 0, 0, FOR_OCCUPANCY, command_model_occupancy,
     "Count the blocks that an SM holds"},
    {"gpus", "[NAME]", 0, 1, FOR_GPUS, command_gpus, "List the presets, or show one in full"},
};

static const char *const reserved_names[] = {"lab"};

static const char about_traces[] =
    "\nTRACE is a .lst file; a folder from rocprofv3 --att; or, from Accel-Sim's NVBit tracer, a "
    "kernelslist,\none kernel's file or the folder.\n";

static void print_usage(FILE *out) {
    fputs("lanesim " LANESIM_VERSION ": a cycle-approximate GPU simulator\n\n", out);
    for (const Subcommand *command = subcommands; command < subcommands + COUNT_OF(subcommands);
         command++) {
        int width = fprintf(out, "  lanesim %s %s", command->name, command->operands);
        bool fits = width < 40;
        fprintf(out, "%s%*s%s\n", fits ? "" : "\n", fits ? 40 - width : 40, "", command->help);
    }
    fprintf(out, "  %-38s%s\n%s", "lanesim help COMMAND|keys|metrics",
            "Options, configuration keys, metrics", about_traces);
    fputs(
        "Exit status: 0 for success, 1 if the simulated work faults, hangs or runs too long, 2 for "
        "bad input.\nOtherwise exec returns the program's own status.\n",
        out);
}

// What comes after "--" is all the program's.
static char *synopsis(const Subcommand *command) {
    const char *program = strstr(command->operands, "--");
    if (!program)
        return format_string("%s%s%s [options]", command->name, *command->operands ? " " : "",
                             command->operands);
    return format_string("%s %.*s[options] %s", command->name, (int)(program - command->operands),
                         command->operands, program);
}

static void print_command_help(const Subcommand *command, const char *usage) {
    printf("Usage: lanesim %s\n%s.\n%s\n", usage, command->help,
           starts_with(command->operands, "TRACE") ? about_traces : "");
    print_options(stdout, command->options);
}

static bool run_subcommand(const Subcommand *command, bool help, int count, char **words,
                           Error *error) {
    Arguments arguments;
    char *usage = synopsis(command);
    if (parse_arguments(&arguments, command->options, count, words, error)) {
        size_t operands = arguments.operands.count;
        if (help || arguments.wants_help)
            print_command_help(command, usage);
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
    for (const Subcommand *command = subcommands; command < subcommands + COUNT_OF(subcommands);
         command++) {
        if (strcmp(name, command->name) == 0)
            return command;
        suggestion_offer(&suggestion, command->name);
    }
    for (size_t i = 0; i < COUNT_OF(reserved_names); i++) {
        if (strcmp(name, reserved_names[i]) == 0)
            error_set(error, NOWHERE, "'%s' is not supported in this version", name);
    }
    if (strcmp(name, "trace") == 0)
        error_set(error, NOWHERE,
                  "'trace' needs one of info, check, dump, lanes, convert or capture");
    if (strcmp(name, "model") == 0)
        error_set(error, NOWHERE,
                  "'model' needs one of gemm, attention, decode, roofline or occupancy");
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
    bool is_family = count && (strcmp(words[0], "trace") == 0 || strcmp(words[0], "model") == 0);
    if (!count || (is_family && (count > 1 ? asks_for_help(words[1]) : help))) {
        print_usage(stdout);
    } else if (help && strcmp(words[0], "keys") == 0) {
        print_key_reference(stdout);
    } else if (help && strcmp(words[0], "metrics") == 0) {
        print_metric_reference(stdout);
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
    // A closed pipe or a full quota is then an error with a message, and the other outputs survive.
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    put_heap_on_huge_pages();
    Error error = {0};
    dispatch(argc - 1, argv + 1, &error);
    if (fflush(stdout) != 0 || ferror(stdout))
        error_set(&error, NOWHERE, "cannot write to standard output: %s", strerror(errno));
    int status = (int)error.kind;
    if (failed(&error))
        print_error(&error);
    error_free(&error);
    return status;
}
