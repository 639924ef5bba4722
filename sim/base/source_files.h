// A source file and the headers beside it that it includes.
#pragma once

#include "sim/base/error.h"

typedef struct {
    char *path;
    Notes lines;
} SourceFile;

typedef ARRAY(SourceFile) SourceFiles;

// Adds the file, and then those that it names in #include "..." and that exist.
bool source_files_read(SourceFiles *files, const char *path, Error *error);
void source_files_free(SourceFiles *files);
