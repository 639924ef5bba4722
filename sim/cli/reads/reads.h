// What a run read, so that its result is used again only while all of that is unchanged. A list has
// a line for each thing: how it was used, its state then, and its path or name.
#pragma once

#include "sim/base/error.h"
#include "sim/base/name_table.h"

typedef enum { USE_LOOKED_FOR, USE_READ, USE_LISTED, USE_COUNT } Use;

// state.c
const char *use_name(Use use);
// A hash of as much as that use can learn; 0 if it is absent.
uint64_t state_of(const char *path, Use use);
// The lines for the variables, but for those that only describe the terminal or the login. Newly
// allocated.
char *list_environment(void);

// Many runs read the same files, whose states are kept here.
typedef struct {
    NameTable known;
    ARRAY(uint64_t) states;
} StateCache;

// The first thing in STEM.reads and STEM.environment that has changed; or NULL if none has. Newly
// allocated. Relative paths are in `folder`.
char *what_changed(StateCache *cache, const char *stem, const char *folder);
// It is then empty.
void state_cache_free(StateCache *cache);

// watch.c. Returns in a new process. The old one follows it and all that it starts, lists what they
// read in `path`, and exits with its status. If it fails, or anything may have been missed, there
// is no list.
void watch_reads(const char *path);
