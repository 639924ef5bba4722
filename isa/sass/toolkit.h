// The two jobs that are left to the CUDA Toolkit. Their results are cached by the XXH3 of their
// input, under $XDG_CACHE_HOME/lanesim or ~/.cache/lanesim; with no cache they are only slower.
#pragma once

#include "sim/base/bytes.h"
#include "sim/base/error.h"

// nvdisasm's text for bare instructions, which ends in a zero byte.
bool disassemble(const Bytes *code, unsigned arch, bool arch_specific, Bytes *listing,
                 Error *error);

// The cubin that ptxas makes of PTX text.
bool assemble(const Bytes *ptx, unsigned arch, bool arch_specific, Bytes *cubin, Error *error);
