// A few points of the published curves, so that accuracy cannot slip unnoticed. Those of `index`
// were measured by Mark Dewing (github.com/markdewing/AI_kernels, commit d916a39), and the others
// by Dominik Ernst of NHR@FAU (github.com/RRZE-HPC/gpu-benches, commit 1038c5d).
#include "tests/exec/cuda.h"

#include <math.h>

typedef struct {
    const char *program, *point;
    double measured, tolerance_percent;
} Published;

static void check_points(Target target, const Published *points, size_t count) {
    for (const Published *point = points; point < points + count; point++) {
        const char *binary = compiled_from(formatted("tests/micro/%s.cu", point->program), target);
        Finished finished = LANESIM("exec", "--gpu", target.gpu, "--threads", "1", "--kernel",
                                    "timed_", "--", binary, point->point);
        CHECK_EQUAL(finished.status, 0);
        double figure = number_after(finished.out, formatted("%s: ", point->point));
        const char *complaint =
            formatted("%s %s on %s gives %g, and %g was measured", point->program, point->point,
                      target.gpu, figure, point->measured);
        bool near = fabs(figure / point->measured - 1) * 100 <= point->tolerance_percent;
        CHECK_STRING(near ? "" : complaint, "");
    }
}

// A stream's point is the difference of two short launches. A refresh of DRAM at the end of either
// moves it by 4%.
TEST(a100_matches_published_points) {
    static const Published points[] = {
        {"latency", "A/27.5", 33.2, 2},           {"latency", "A/2296.9", 205.6, 2},
        {"latency", "A/346610.4", 551.5, 2},      {"strides", "float/stride/14", 32.0, 2},
        {"strides", "double/stride/11", 41.7, 4}, {"cache", "A/40", 18962.9, 4},
        {"cache", "L2A/7680", 5381.7, 4},         {"stream", "A/init/32/1", 106, 6},
        {"stream", "A/stencil3/672/2", 1609, 6},
    };
    if (have_cuda_tools())
        check_points((Target){80, false, "a100"}, points, COUNT_OF(points));
}

TEST(h100_matches_published_points) {
    static const Published points[] = {
        {"latency", "index/16156", 39.6262, 3},
        {"latency", "index/2654480", 290.867, 2},
        {"latency", "index/317020300", 696.345, 2},
    };
    if (have_cuda_tools())
        check_points(hopper, points, COUNT_OF(points));
}

TEST(h200_matches_published_points) {
    static const Published points[] = {
        {"roofline", "B/256", 41232, 4},
        {"small_kernels", "graph/922544/b32", 793, 3},
    };
    if (have_cuda_tools())
        check_points((Target){90, true, "h200"}, points, COUNT_OF(points));
}

TEST(h100_pcie_matches_published_points) {
    static const Published points[] = {{"cache", "B/4044", 8337.5, 6},
                                       {"cache", "L2B/7168", 7044.1, 5}};
    if (have_cuda_tools())
        check_points((Target){90, true, "h100-pcie"}, points, COUNT_OF(points));
}

static const char *probed(const char *program) {
    const char *binary = compiled_from(formatted("tests/micro/%s.cu", program), hopper);
    Finished finished = LANESIM("exec", "--gpu", "h100", "--threads", "1", "--", binary);
    CHECK_EQUAL(finished.status, 0);
    return finished.out;
}

// Measured on an A100 PCIe by Burtchell and Burtscher (IISWC 2024). Our loop adds four cycles to a
// step.
TEST(probes_of_a100_show_its_measured_barriers_and_matches) {
    if (!have_cuda_tools())
        return;
    const char *binary = compiled_from("tests/micro/barriers.cu", (Target){80, false, "a100-40gb"});
    const char *out = LANESIM("exec", "--gpu", "a100-40gb", "--threads", "1", "--", binary).out;
    CHECK_NEAR(number_after(out, "barrier of 8: "), 37, 5);
    CHECK_NEAR(number_after(out, "barrier of 32: "), 85, 5);
    CHECK_NEAR(number_after(out, "match of 16 values in 32: "), 1023, 30);
    CHECK_NEAR(number_after(out, "match of 16 values in 1: ") -
                   number_after(out, "match of 1 values in 1: "),
               15 * (2 + 5), 1);
}

// The rates are NVIDIA's, in the CUDA C++ Programming Guide.
TEST(probes_of_h100_show_its_published_rates) {
    if (!have_cuda_tools())
        return;
    const char *instructions = probed("instructions"), *banks = probed("banks");
    CHECK_NEAR(number_after(instructions, "fp32 fma interval: "), 32.0 * 4 / 128, 0.05);
    CHECK_NEAR(number_after(instructions, "fp64 fma interval: "), 32.0 * 4 / 64, 0.1);
    CHECK_NEAR(number_after(instructions, "integer multiply interval: "), 32.0 * 4 / 64, 0.1);
    CHECK_NEAR(number_after(banks, "load, stride 2, interval: "), 2, 0.1);
    CHECK_NEAR(number_after(banks, "load, stride 32, interval: "), 32, 0.5);
}
