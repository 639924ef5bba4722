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
    {ARCH_GFX942, "CDNA3", HAS_LARGE_SHARED | HAS_SPARSE_MMA, 1, 1},
    {ARCH_GFX90A, "CDNA2", HAS_LARGE_SHARED, 1, 1},
    {ARCH_GFX9, "CDNA", HAS_LARGE_SHARED, 1, 1},
    {100, "Blackwell", BLACKWELL, 8, 8},
    {90, "Hopper", HOPPER, 8, 8},
    {89, "Ada", AMPERE, 4, 2},
    {80, "Ampere", AMPERE, 4, 2},
    {75, "Turing", VOLTA, 2, 2},
    {70, "Volta", VOLTA, 2, 2},
    {60, "Pascal", MAXWELL, 2, 2},
    {50, "Maxwell", MAXWELL, 2, 2},
    {0, "Kepler", 0, 2, 2},
};

const Generation *generation_of(uint64_t arch) {
    const Generation *generation = generations;
    while (arch < generation->first_arch)
        generation++;
    return generation;
}
