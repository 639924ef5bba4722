// Finds the parts of what `rocprofv3 --att` writes.
#pragma once

#include "sim/base/error.h"

typedef struct {
    char *path;
    uint64_t number; // of a dispatch, or the id of a code object
} NumberedPath;

typedef ARRAY(NumberedPath) NumberedPaths;

typedef struct {
    NumberedPaths dispatches; // folders, in order of launch
    NumberedPaths code_objects;
} RocmFolder;

// Also true of those of its files that a user might name by mistake.
bool is_rocm_capture(const char *path);

// `path` is the folder that rocprofv3 was given, or one dispatch's. Free it even on failure.
bool rocm_folder_open(RocmFolder *folder, const char *path, Error *error);
void rocm_folder_free(RocmFolder *folder);
