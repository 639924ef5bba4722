#include "isa/arch.h"

#include <inttypes.h>
#include <stdio.h>

Label label_arch(uint64_t arch) {
    Label label;
    if (isa_of(arch) == ISA_AMDGPU)
        snprintf(label.text, sizeof label.text, "gfx%" PRIx64, arch == ARCH_GFX9 ? 9 : arch);
    else
        snprintf(label.text, sizeof label.text, "sm_%" PRIu64, arch);
    return label;
}

enum {
    MAXWELL = HAS_CONTROL_IN_TRIPLES,
    VOLTA = HAS_INDEPENDENT_THREADS | HAS_LARGE_SHARED,
    AMPERE = VOLTA | HAS_SPARSE_MMA,
    HOPPER = AMPERE | HAS_CHIP_TARGETS,
    BLACKWELL = HOPPER | HAS_255_UNIFORM_REGISTERS,
};

static const Generation generations[] = {
    {"CDNA3", ARCH_GFX942, HAS_LARGE_SHARED | HAS_SPARSE_MMA, 1, 1},
    {"CDNA2", ARCH_GFX90A, HAS_LARGE_SHARED, 1, 1},
    {"CDNA", ARCH_GFX9, HAS_LARGE_SHARED, 1, 1},
    {"Blackwell", 100, BLACKWELL, 8, 8},
    {"Hopper", 90, HOPPER, 8, 8},
    {"Ada", 89, AMPERE, 4, 2},
    {"Ampere", 80, AMPERE | HAS_MIRRORED_WRITES, 4, 2},
    {"Turing", 75, VOLTA, 2, 2},
    {"Volta", 70, VOLTA, 2, 2},
    {"Pascal", 60, MAXWELL, 2, 2},
    {"Maxwell", 50, MAXWELL, 2, 2},
    {"Kepler", 0, 0, 2, 2},
};

const Generation *generation_of(uint64_t arch) {
    const Generation *generation = generations;
    while (arch < generation->first_arch)
        generation++;
    return generation;
}
