// The two jobs that are left to the CUDA Toolkit. Their results are cached.
#pragma once

#include "isa/sass/cubin.h"
#include "isa/sass/fatbin.h"

// nvdisasm's text for bare instructions, which ends in a zero byte.
bool disassemble(const Bytes *code, unsigned arch, bool arch_specific, Bytes *listing,
                 Error *error);

// Unpacks and reads a cubin, or has ptxas make one for `arch`. Free the cubin even if this fails.
bool cubin_of_image(const CodeImage *image, unsigned arch, Cubin *cubin, Place place, Error *error);
