#include "isa/arch.h"

#include "sim/base/bits.h"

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

const char *generation_of(uint64_t arch) {
    static const struct {
        unsigned first_arch;
        const char *name;
    } generations[] = {{ARCH_GFX942, "CDNA3"}, {ARCH_GFX90A, "CDNA2"}, {ARCH_GFX9, "CDNA"},
                       {100, "Blackwell"},     {90, "Hopper"},         {89, "Ada"},
                       {80, "Ampere"},         {75, "Turing"},         {70, "Volta"},
                       {60, "Pascal"},         {50, "Maxwell"}};
    for (size_t i = 0; i < COUNT_OF(generations); i++) {
        if (arch >= generations[i].first_arch)
            return generations[i].name;
    }
    return "Kepler";
}
