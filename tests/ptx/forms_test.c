// Runs the forms of the PTX manual. ALL_VARIANTS=1 runs every one in every way, and not a sample.
#include "sim/base/files.h"
#include "tests/exec/cuda.h"

static void check_forms(unsigned arch, const char *gpu, const char *mode, const char *supply,
                        unsigned every) {
    Finished finished =
        LANESIM("exec", "--gpu", gpu, "--set", formatted("gpu.arch=%u", arch), "--mode", mode, "--",
                keep(path_beside(lanesim_path(), "ptx-forms")), formatted("%u", arch), supply,
                formatted("%u", getenv("ALL_VARIANTS") ? 1 : every));
    CHECK_CONTAINS(formatted("sm_%u, %s: %s%.500s", arch, supply, finished.out, finished.err),
                   " checks, 0 failed\n");
}

static const Target targets[] = {{75, false, "t4"},   {80, false, "a100"}, {86, false, "a100"},
                                 {89, false, "h100"}, {90, true, "h100"},  {100, true, "b200"},
                                 {103, true, "b300"}, {120, true, "b200"}};

TEST(ptx_forms_give_the_results_that_the_manual_states) {
    for (size_t i = 0; i < COUNT_OF(targets) && have_cuda_tools(); i++)
        check_forms(targets[i].arch, targets[i].gpu, "functional", "varying",
                    targets[i].arch % 20 ? 8 : 2);
}

// The compiler then uses the uniform datapath, and other encodings.
TEST(ptx_forms_give_the_same_from_uniform_and_immediate_operands) {
    for (size_t i = 0; i < COUNT_OF(targets) && have_cuda_tools(); i++)
        check_forms(targets[i].arch, targets[i].gpu, "functional", i % 2 ? "uniform" : "immediate",
                    12);
}

// Few constants have an encoding of their own, so a sample of the forms would miss them.
TEST(a_constant_of_64_bits_is_converted_whole) {
    if (have_cuda_tools())
        CHECK_CONTAINS(LANESIM("exec", "--gpu=h100", "--mode=functional", "--",
                               keep(path_beside(lanesim_path(), "ptx-forms")), "90", "immediate",
                               "1", ".u64 $d:0")
                           .out,
                       " checks, 0 failed\n");
}

TEST(every_ptx_form_can_be_timed) {
    for (size_t i = 0; i < COUNT_OF(targets) && have_cuda_tools(); i++)
        check_forms(targets[i].arch, targets[i].gpu, "cycle", "varying", 40);
}
