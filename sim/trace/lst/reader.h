// An open .lst file: its command stream, and a source for each of its launches.
#pragma once

#include "sim/trace/lst/blob.h"
#include "sim/trace/source.h"

typedef struct {
    const char *name;
    BlobReader *blobs;
    Notes notes;
    ARRAY(Command) commands;
    ARRAY(BlobRef) launches;
} LstFile;

// `stream` and `name` must outlive `file`, which is to be closed even if this fails.
bool lst_open(LstFile *file, FILE *stream, const char *name, Error *error);
void lst_close(LstFile *file);

// The source's instructions still lack the properties that follow from their opcodes. It reports
// damage that it meets later in `error`.
Source *lst_open_launch(const LstFile *file, const Command *command, Error *error);
