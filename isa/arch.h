// An architecture is one number: 90 for sm_90, and 0x942 for gfx942. The two ranges do not meet.
#pragma once

#include "sim/base/text.h"

enum {
    ARCH_GFX9 = 0x900, // some member of that family, in a capture that does not say which
    ARCH_GFX90A = 0x90a,
    ARCH_GFX942 = 0x942,
};

// Trace files store these numbers.
typedef enum { ISA_SASS, ISA_AMDGPU } Isa;

static inline Isa isa_of(uint64_t arch) {
    return arch >= ARCH_GFX9 ? ISA_AMDGPU : ISA_SASS;
}

static inline bool is_modelled_gfx(uint64_t arch) {
    return arch == ARCH_GFX90A || arch == ARCH_GFX942;
}

static inline unsigned lanes_of_arch(uint64_t arch) {
    return isa_of(arch) == ISA_AMDGPU ? 64 : 32;
}

// "sm_90" or "gfx942".
Label label_arch(uint64_t arch);
// The marketing name, such as "Ampere".
const char *generation_of(uint64_t arch);
