// Running other programs, for the tests and the benchmark.
#pragma once

#include <stdint.h>
#include <stdio.h>

typedef struct {
    int status; // 128 plus the signal, if one ended it
    char *out, *err;
    double cpu_seconds, wall_seconds, peak_mebibytes;
} Finished;

// `words` ends with NULL. `folder` is where it runs, or NULL for here. Free `out` and `err`.
Finished run_process(const char *const *words, const char *folder);

// All of a file from its start, with a zero byte added. `size` may be NULL.
char *read_stream(FILE *file, size_t *size);

char *new_scratch_folder(void);

// Also frees `path`.
void remove_scratch_folder(char *path);
