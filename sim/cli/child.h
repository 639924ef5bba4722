// Starting a program with the stand-in libraries in place of the vendor's.
#pragma once

#include "sim/cli/program.h"
#include "sim/runtime/channel.h"

#include <sys/types.h>

typedef struct {
    pid_t process;
    FILE *news;
} Child;

// `words` are the program's arguments, from its name on. `trace` may be NULL.
bool child_start(Child *child, const HostProgram *program, const char *const *words, size_t count,
                 Settings settings, const Config *config, FILE *trace, Error *error);

// Returns the status that waitpid gives.
int child_wait(Child *child);
