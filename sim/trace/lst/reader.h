// An open .lst file: its command stream, and a source for each of its launches.
#pragma once

#include "sim/source/source.h"
#include "sim/trace/lst/blob.h"
#include "sim/trace/lst/command_codec.h"

typedef struct {
    const char *name;
    BlobReader *blobs;
    Notes notes;
    ARRAY(QueueSpec) queues; // if there are none, the file does not say where the host waited
    ARRAY(Command) commands;
    Links links; // in order of their commands
    ARRAY(BlobRef) launches;
} LstFile;

// `stream` and `name` must outlive `file`, which is to be closed even if this fails.
bool lst_open(LstFile *file, FILE *stream, const char *name, Error *error);
void lst_close(LstFile *file);

// The source's instructions still lack the properties that follow from their opcodes. It reports
// damage that it meets later in `error`.
Source *lst_open_launch(const LstFile *file, const Command *command, Error *error);

// The same in two steps, for a user that may have the code already. `code` tells it from others.
Source *lst_open_shape(const LstFile *file, const Command *command, BlobRef *code, Error *error);
bool lst_load_code(Source *source, BlobRef code);
