// Finds the commands of a capture: which kernel files to read, and the copies between them.
#pragma once

#include "sim/source/command.h"
#include "sim/trace/origins.h"

typedef struct {
    Command command;
    const char *file; // of a launch; it exists
} ListEntry;

typedef struct {
    ARRAY(ListEntry) entries;
    size_t launches;
    Notes notes;
} CommandList;

// `path` is a kernel list, one kernel's file or a folder. Free the list even if this fails.
bool nvbit_read_list(const char *path, CommandList *list, Origins *origins, Error *error);
void command_list_free(CommandList *list);

// Whether a kernel list or a kernel's trace has such a name.
bool is_nvbit_file(const char *name);
