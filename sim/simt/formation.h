// A source that forms other warps of each block's threads: narrower ones, or compacted ones.
// docs/warp-formation.md says what is modelled.
#pragma once

#include "sim/source/source.h"

enum { NARROWEST_WARP = 8 };

typedef struct {
    unsigned width; // a power of two, from NARROWEST_WARP up to the launch's lanes
    bool compacts;
} Formation;

static inline bool forms_other_warps(Formation formation, const Launch *launch) {
    return formation.compacts || formation.width != launch->lanes;
}

// The setting that a message should name.
const char *formation_key(Formation formation);

// `inner` is `opened` or wraps it, and gives the records. `opened` gets the notes, and is first
// read once through if it is recorded. Returns NULL, with the source's error set, if the launch
// cannot be run so. Closing the result leaves both open.
Source *formation_open(Source *inner, Source *opened, Formation formation);
