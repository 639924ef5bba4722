// lanesim help man
#include "sim/base/version.h"
#include "sim/cli/help.h"

static const char introduction[] =
    ".TH LANESIM 1 \"\" \"lanesim " LANESIM_VERSION "\"\n"
    ".SH NAME\n"
    "lanesim \\- a cycle-approximate GPU simulator\n"
    ".SH SYNOPSIS\n"
    ".B lanesim\n"
    ".I COMMAND\n"
    "[operands] [options]\n"
    ".SH DESCRIPTION\n"
    "lanesim replays SASS and AMDGPU traces on a model of a GPU, and says how long each kernel "
    "takes and why.\n"
    "It also runs CUDA and HIP programs on the CPU.\n"
    "A TRACE is a .lst file, a folder from rocprofv3, or the output of Accel-Sim's NVBit tracer.\n"
    ".SH COMMANDS\n";

static const char ending[] =
    ".SH EXIT STATUS\n"
    "0 for success; 1 if the simulated work faults, hangs, runs too long or fails \\-\\-check; 2 "
    "for bad input or "
    "usage.\n"
    "Otherwise exec returns the program's own status.\n"
    ".SH ENVIRONMENT\n"
    ".TP\n.B LANESIM_TOOLS\nFolders, with colons between, that are searched first for compilers "
    "and disassemblers.\n"
    ".TP\n.B LANESIM_CUDA12\nThe bin folder of CUDA 12, for Pascal and Volta.\n"
    ".TP\n.B CUDA_HOME\\fR,\\fP ROCM_PATH\nWhere the vendors' toolkits are.\n"
    ".TP\n.B XDG_CACHE_HOME\\fR,\\fP TMPDIR\nWhere disassemblies are kept, and where scratch files "
    "go.\n"
    ".SH SEE ALSO\n"
    "\\fBlanesim help keys\\fP, \\fBlanesim help metrics\\fP, and the manual in "
    "PREFIX/share/doc/lanesim.\n";

// The first character keeps a line from being taken for a request.
static void put_line(FILE *out, const char *font, const char *first, const char *second) {
    fprintf(out, "\\&\\f%s", font);
    const char *const parts[] = {first, second ? " " : "", second ? second : ""};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
        for (const char *at = parts[i]; *at; at++)
            fprintf(out, *at == '-' ? "\\%c" : "%c", *at);
    }
    fputs("\\fP\n", out);
}

void print_man_page(FILE *out) {
    fputs(introduction, out);
    for (const Subcommand *command = subcommands; command->name; command++) {
        char *usage = synopsis(command);
        fprintf(out, ".SS lanesim %s\n", command->name);
        put_line(out, "B", "lanesim", usage);
        fprintf(out, ".PP\n%s.\n", command->help);
        FOR_EACH_OPTION(option, command) {
            fputs(".TP\n", out);
            put_line(out, "B", option->name, option->value);
            put_line(out, "R", option->help, NULL);
        }
        free(usage);
    }
    fputs(ending, out);
}
