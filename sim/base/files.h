// Paths, scratch files, and outputs that appear whole or not at all.
#pragma once

#include "sim/base/error.h"

#include <stdio.h>

bool is_folder(const char *path);
bool is_runnable(const char *path);
bool is_standard_output(const char *path);
// Pipes and devices cannot be replaced by renaming, and are written in place.
bool is_stream(const char *path);
// Whether it is a pipe that nobody reads any more, as after `| head`.
bool reader_has_left(FILE *stream);
bool path_exists(const char *path);
bool same_file(const char *a, const char *b);
const char *base_name(const char *path);

// `name` as seen from the folder that holds `file`; newly allocated.
char *path_beside(const char *file, const char *name);

// A file in $TMPDIR with no name, so nothing is left behind however the process ends.
FILE *open_scratch_file(Error *error);
// A new folder in $TMPDIR; newly allocated, or NULL.
char *make_scratch_folder(Error *error);
// With those above it, if they are missing.
bool make_folders(const char *path, Error *error);
// With all that is in it. Links are removed, not followed.
void remove_folder(const char *path);

// Collects its contents in a scratch file. The destination is not touched before output_commit.
typedef struct {
    const char *path; // "-" is standard output
    FILE *stream;
} Output;

// Fails now, and not after a long run, if `path` cannot be written.
bool output_open(Output *output, const char *path, Error *error);
bool output_commit(Output *output, Error *error);

// Releases the output, committed or not. Safe on one that was never opened.
void output_close(Output *output);

bool check_writable(const char *path, Error *error);

// Replaces `path` in one step with all that is in `contents`.
bool publish_file(FILE *contents, const char *path, Error *error);
bool publish_after(const char *preface, FILE *rest, const char *path, Error *error);
bool publish_text(const char *text, const char *path, Error *error);
