// A HIP program's own clock reads, against the latencies that MT4G measured.
#include "tests/exec/cuda.h"

#include <stdio.h>

typedef struct {
    const char *kibibytes; // NULL after the last
    double cycles;
} Plateau;

static void check_plateaus(const char *gpu, Target target, double lds, const Plateau *plateaus) {
    if (!have_hip_tools())
        return;
    const char *out = LANESIM("exec", "--gpu", gpu, compiled_from("tests/micro/chase.hip", target),
                              plateaus[0].kibibytes, plateaus[1].kibibytes, plateaus[2].kibibytes,
                              plateaus[3].kibibytes)
                          .out;
    CHECK_NEAR(number_after(out, "LDS: "), lds, 0.05 * lds);
    for (size_t i = 0; i < 4 && plateaus[i].kibibytes; i++)
        CHECK_NEAR(number_after(out, formatted("\n%s KiB: ", plateaus[i].kibibytes)),
                   plateaus[i].cycles, 0.05 * plateaus[i].cycles);
    if (getenv("SHOW_ERRORS"))
        printf("%s\n%s", gpu, out);
}

TEST(hip_pointer_chases_show_the_published_plateaus_of_mi300a) {
    check_plateaus("mi300a", cdna3, 48,
                   (Plateau[4]){{"16", 112}, {"2048", 268}, {"16384", 492}, {"327680", 844}});
}

// For the Infinity Cache there is only the penalty of an L2 miss.
TEST(hip_pointer_chases_show_the_published_plateaus_of_mi300x) {
    check_plateaus("mi300x", cdna3, 52,
                   (Plateau[4]){{"16", 116}, {"2048", 288}, {"16384", 288 + 209}, {"327680", 876}});
}

TEST(hip_pointer_chases_on_mi250x_show_the_published_plateaus_of_mi210) {
    check_plateaus("mi250x", cdna2, 48, (Plateau[4]){{"8", 124}, {"2048", 292}, {"16384", 684}});
}
