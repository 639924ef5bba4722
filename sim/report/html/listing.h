// A launch's instructions as tables.
#pragma once

#include "sim/base/source_files.h"
#include "sim/stats/result.h"

typedef struct {
    SourceFiles files;
    bool is_named; // by the user, so that the first file is taken on trust
} KernelSources;

// The format of a row's id, from the launch's number on the page and the instruction's index.
#define ROW_ID "k%" PRIu64 "-%u"

// Every instruction that ran, under its line of source; or of very many, those where warps wait
// longest.
void add_listing(Text *out, const KernelResult *result, const KernelSources *sources,
                 uint64_t launch);

// Puts a row with the HTML of `note` under the instruction at `pc`, in text that has a listing.
// Returns false if that instruction is not listed.
bool annotate_row(Text *section, uint64_t pc, const char *id, const char *style, const char *note);

// The branches that lose most lanes, if there are any.
void add_splits(Text *out, const KernelResult *result);
