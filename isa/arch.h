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

typedef enum {
    HAS_CONTROL_IN_TRIPLES = 1 << 0,  // a word of control bits leads three instructions, not seven
    HAS_INDEPENDENT_THREADS = 1 << 1, // and Volta's 16-byte encoding
    HAS_LARGE_SHARED = 1 << 2,        // a block may have over 48 KiB
    HAS_SPARSE_MMA = 1 << 3,
    HAS_CHIP_TARGETS = 1 << 4, // only a target for one chip, such as sm_90a, has every instruction
    HAS_255_UNIFORM_REGISTERS = 1 << 5,
    HAS_MIRRORED_WRITES = 1 << 6, // Nsight Compute counts a write in each partition of the L2
} Feature;

// What the architectures from `first_arch` up to the next row's have in common.
typedef struct {
    const char *name; // such as "Ampere"
    unsigned first_arch;
    unsigned features;
    unsigned least_partition, partition_step; // in SMs, of a green context; from cuda.h
} Generation;

const Generation *generation_of(uint64_t arch);

static inline bool arch_has(uint64_t arch, Feature feature) {
    return (generation_of(arch)->features & feature) != 0;
}
