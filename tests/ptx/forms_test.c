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

static const Target targets[] = {{75, false, "t4"},   {80, false, "a100"},   {86, false, "a100"},
                                 {89, false, "h100"}, {90, true, "h100"},    {100, true, "b200"},
                                 {103, true, "b300"}, {120, true, "rtx5090"}};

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

// Textures need the runtime API, so their forms have a program of their own.
TEST(texture_and_surface_forms_give_the_results_that_the_manual_states) {
    for (size_t i = 0; i < COUNT_OF(targets) && have_cuda_tools(); i++) {
        Finished finished = LANESIM("exec", "--gpu", targets[i].gpu, "--set",
                                    formatted("gpu.arch=%u", targets[i].arch), "--mode",
                                    i % 2 ? "functional" : "cycle", "--",
                                    compiled_from("tests/programs/image_forms.cu", targets[0]),
                                    getenv("ALL_VARIANTS") ? "1" : "24");
        CHECK_CONTAINS(formatted("sm_%u: %s%.500s", targets[i].arch, finished.out, finished.err),
                       " checks, 0 failed\n");
    }
}

static void check_all_with(const char *text, unsigned arch, const char *mode, const char *supply) {
    if (!have_cuda_tools())
        return;
    Finished finished = LANESIM("exec", "--gpu", arch == 90 ? "h100" : "b200", "--set",
                                formatted("gpu.arch=%u", arch), "--mode", mode, "--",
                                keep(path_beside(lanesim_path(), "ptx-forms")),
                                formatted("%u", arch), supply, "1", text);
    CHECK_EQUAL(finished.status, 0);
    CHECK_CONTAINS(finished.out, " checks, 0 failed\n");
}

// Few constants have an encoding of their own, so a sample of the forms would miss them.
TEST(a_constant_of_64_bits_is_converted_whole) {
    check_all_with(".u64 $d:0", 90, "functional", "immediate");
}

// A wait hangs if the timing model's mbarriers do not get each lane's count.
TEST(lanes_may_give_different_counts_to_different_mbarriers) {
    check_all_with(".release.cluster.shared::cluster.b64 _, [x1], a2", 90, "cycle", "varying");
}

TEST(each_lane_that_calls_the_drivers_routine_for_a_cluster_load_has_its_turn) {
    check_all_with("[x0], [x1], 16", 120, "cycle", "varying");
}

TEST(a_kernel_can_ask_for_the_swizzle_of_96_bytes) {
    check_all_with("swizzle_mode.global", 103, "functional", "uniform");
}

TEST(every_ptx_form_can_be_timed) {
    for (size_t i = 0; i < COUNT_OF(targets) && have_cuda_tools(); i++)
        check_forms(targets[i].arch, targets[i].gpu, "cycle", "varying", 40);
}
