// lanesim build
#include "sim/cli/commands.h"
#include "sim/cli/installation.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

// The command takes over this process, so its status, signals and terminal are its own.
bool command_build(const Arguments *arguments, Error *error) {
    char *libraries = find_stand_ins(error);
    if (!libraries)
        return false;
    // gcc and clang look here first for the linker.
    char *linkers = format_string("%s/linker", libraries);
    put_first_in("COMPILER_PATH", linkers);
    free(linkers);
    free(libraries);
    // nvcc is told as well, since a compiler can be configured to run one linker by its full path.
    const char *given = getenv("NVCC_APPEND_FLAGS");
    char *flags = format_string("%s -cudart shared", given ? given : "");
    setenv("NVCC_APPEND_FLAGS", flags + !given, 1);
    free(flags);

    Notes words = {0};
    ARRAY_FOR_EACH(const char *const, word, &arguments->operands)
        ARRAY_PUSH(&words, copy_string(*word));
    ARRAY_PUSH(&words, NULL);
    signal(SIGPIPE, SIG_DFL);
    signal(SIGXFSZ, SIG_DFL);
    execvp(words.items[0], words.items);
    error_set(error, in_file(words.items[0]), "cannot run: %s", strerror(errno));
    notes_free(&words);
    return false;
}
