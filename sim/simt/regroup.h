// A source that forms another's warps again, as a reconvergence policy would.
#pragma once

#include "sim/source/source.h"

// `policy` is a value of sm.reconvergence. Returns NULL for "recorded", which changes nothing, and
// if `inner` fails. Adds to the notes of `inner` what a trace cannot tell. Closing it leaves
// `inner` open.
Source *regroup_open(Source *inner, uint64_t policy);
