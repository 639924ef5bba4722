// A source that forms another's warps again, as a reconvergence policy would.
#pragma once

#include "sim/hooks/hooks.h"
#include "sim/source/source.h"

// Applies the policy that sm.reconvergence names. Returns NULL for "recorded", which changes
// nothing, and if `inner` fails. Adds to the notes of `inner` what a trace cannot tell, and to
// `counters` those of a plug-in as each block is closed. Closing it leaves `inner` open.
Source *regroup_open(Source *inner, HookHost *host, uint64_t counters[MOST_PLUGIN_COUNTERS]);
