// Where text comes from, a piece at a time.
#pragma once

#include "sim/base/error.h"

// An empty piece is the end.
typedef struct {
    const char *text; // valid until the next piece is asked for
    size_t length;
    double progress;     // from 0 to 1
    const char *problem; // that ends the text early, for the reader to give a place
} TextPiece;

typedef struct {
    TextPiece (*next)(void *context, Error *error);
    void (*close)(void *context);
    void *context;
} TextMaker;

// The content, not the name, says whether the file is compressed. `path` must outlive the maker.
bool open_file_text(const char *path, TextMaker *maker, Error *error);

// The same text, made on a thread of its own if the host gives one. It takes over `maker`.
TextMaker read_ahead(TextMaker maker);
