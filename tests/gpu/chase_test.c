// A HIP program's own clock reads, against the latencies that MT4G measured on an MI300A.
#include "tests/exec/cuda.h"

#include <stdio.h>

TEST(hip_pointer_chases_show_the_published_plateaus) {
    static const struct {
        const char *label;
        double cycles;
    } plateaus[] = {{"LDS: ", 48},
                    {"\n16 KiB: ", 112},
                    {"\n2048 KiB: ", 268},
                    {"\n16384 KiB: ", 492},
                    {"\n327680 KiB: ", 844}};
    if (!have_hip_tools())
        return;
    const char *out = LANESIM("exec", compiled_from("tests/gpu/chase.hip", cdna3), "16", "2048",
                              "16384", "327680")
                          .out;
    for (size_t i = 0; i < COUNT_OF(plateaus); i++)
        CHECK_NEAR(number_after(out, plateaus[i].label), plateaus[i].cycles,
                   0.1 * plateaus[i].cycles);
    if (getenv("SHOW_ERRORS"))
        fputs(out, stdout);
}
