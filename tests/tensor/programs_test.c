// Whether tensor cores, bulk copies, clusters and tensor memory give the right results.
#include "sim/base/files.h"
#include "tests/exec/cuda.h"

#define CHECK_ON(file, ...)                                                                        \
    check_on_targets("tests/tensor/" file, NULL, (const Target[]){__VA_ARGS__},                    \
                     COUNT_OF(((const Target[]){__VA_ARGS__})))

TEST(warp_level_mmas_match_the_host) {
    if (have_cuda_tools())
        CHECK_ON("fragments.cu", {75, false, "t4"}, {80, false, "a100"}, hopper, blackwell,
                 {120, false, "rtx5090"});
}

static Finished run_captured_sums(const char *file, const char *gpu, Target target,
                                  const char *arithmetic) {
    return LANESIM("exec", "--gpu", target.gpu, "--set", formatted("gpu.arch=%u", target.arch),
                   "--mode", "functional", "--arithmetic", arithmetic, "--",
                   compiled_from("tests/tensor/sums.cu", target), file, gpu);
}

TEST(every_sum_that_was_captured_from_a_gpu_comes_out_bit_for_bit) {
    const struct {
        const char *name;
        Target target;
    } gpus[] = {{"v100", {70, false, "v100"}},
                {"a100", {80, false, "a100"}},
                {"ada", {89, false, "a100"}},
                {"h100", hopper},
                {"b200", blackwell}};
    const char *file = shared_path("hardware/tensor-core-sums.csv");
    if (!file || !have_cuda_tools() || !have_cuda_12())
        return;
    size_t rows_left = 0;
    for (const char *at = strchr(read_whole(file, NULL), '\n') + 1; *at; at++)
        rows_left += *at == '\n';
    for (size_t i = 0; i < COUNT_OF(gpus); i++) {
        Finished finished = run_captured_sums(file, gpus[i].name, gpus[i].target, "exact");
        CHECK_CONTAINS(finished.out, " checks, 0 failed");
        rows_left -= strtoul(finished.out, NULL, 10);
    }
    CHECK_EQUAL(rows_left, 0);
    CHECK(number_after(run_captured_sums(file, "h100", hopper, "fast").out, "checks, ") > 0);
}

TEST(wgmma_multiplies_bits_and_sparse_fragments) {
    if (have_cuda_tools())
        CHECK_ON("group_forms.cu", hopper);
}

TEST(tcgen05_runs_sparse_and_weight_stationary_and_moves_lanes) {
    if (have_cuda_tools())
        CHECK_ON("queued_forms.cu", {103, true, "b300"}, blackwell);
}

TEST(copies_gather_rows_and_pixels_and_take_a_map_that_a_kernel_made) {
    if (have_cuda_tools())
        CHECK_ON("boxes.cu", blackwell, hopper);
}

TEST(bulk_copies_and_clusters_follow_the_manual) {
    if (have_cuda_tools())
        CHECK_ON("copies.cu", hopper, blackwell);
}

TEST(the_standard_librarys_barriers_work) {
    if (have_cuda_tools())
        CHECK_ON("barriers.cu", {80, false, "a100"}, hopper, blackwell);
}

TEST(a_warp_that_only_watches_an_mbarrier_sees_every_phase) {
    if (have_cuda_tools())
        CHECK_ON("watchers.cu", hopper, blackwell);
}

TEST(tensor_memory_keeps_every_shape) {
    if (have_cuda_tools())
        CHECK_ON("columns.cu", blackwell);
}

TEST(each_cluster_is_either_launched_or_cancelled_by_one_other) {
    if (have_cuda_tools())
        CHECK_ON("stealing.cu", blackwell, {120, true, "rtx5090"});
}

TEST(forms_that_the_manual_leaves_open_are_refused_by_name) {
    static const char *const cases[][2] = {
        {"edge", "a halo that passes the edge of the bounding box is not supported"},
        {"128", "a halo in .im2col::w::128 is not supported"},
        {"mode", "its descriptor is not a tensor map of rank 3 for im2col::w::128"},
        {"96", "the swizzle of 96 bytes, which is supported only for rows of that length"},
        {"flip", "the swizzle that flips 8 bytes, which is not supported"},
        {"interleave", "an interleaved layout, which is not supported"},
        {"level", "tex.level with an index outside the texture is not supported"},
        {"order", ".channel_data_type and .channel_order are not supported"},
    };
    if (!have_cuda_tools())
        return;
    const char *binary = compiled_from("tests/tensor/unsettled.cu", (Target){103, true, "b300"});
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Finished finished =
            LANESIM("exec", "--gpu", "b300", "--mode", "functional", "--", binary, cases[i][0]);
        CHECK(finished.status != 0);
        CHECK_CONTAINS(finished.err, cases[i][1]);
    }
}

TEST(a_programmatic_launch_overlaps_the_kernel_before) {
    if (have_cuda_tools())
        CHECK_CONTAINS(LANESIM("exec", "--gpu", "h100", "--",
                               compiled_from("tests/tensor/copies.cu", hopper), "times")
                           .out,
                       " 0 failed");
}

TEST(misuse_of_barriers_and_tensor_memory_is_explained) {
    static const char *const cases[][2] = {
        {"too-many", "asks for 256 columns of tensor memory, and its block already holds 512"},
        {"not-freed", "ends without freeing 256 columns"},
        {"arrival", "phase 0 of the mbarrier at shared address 0x440, which has 1 of 2 arrivals"},
        {"more-bytes", "0 of 1 arrivals and 16 bytes pending"},
        {"fewer-bytes", "0 of 1 arrivals and -16 bytes pending"},
        {"map", "its descriptor is not a tensor map of rank 2"},
    };
    if (!have_cuda_tools())
        return;
    const char *binary = compiled_from("tests/tensor/columns.cu", blackwell);
    for (size_t i = 0; i < 2 * COUNT_OF(cases); i++) {
        Finished finished = LANESIM("exec", "--gpu", "b200", "--mode",
                                    i % 2 ? "cycle" : "functional", "--", binary, cases[i / 2][0]);
        CHECK_EQUAL(finished.status, 1);
        CHECK_CONTAINS(finished.err, cases[i / 2][1]);
    }
}

// CUTLASS is slow to compile, so only ALL_VARIANTS=1 tries more than the first of each generation.
// GCC 12 confuses two of its types for sm_120, and the kernel that is launched is then never
// registered.
TEST(cutlass_gemms_and_convolutions_are_exact) {
    enum { ALWAYS_RUN = 3 };
    const Target ultra = {103, true, "b300"};
    const Target geforce = {120, true, "rtx5090"};
    const struct {
        const char *source;
        unsigned first, last;
        Target target;
    } drivers[] = {{"blackwell", 0, 8, blackwell},
                   {"hopper", 0, 7, hopper},
                   {"ampere", 0, 1, {80, false, "a100"}},
                   {"ampere", 2, 2, {89, false, "rtx4090"}},
                   {"blackwell", 9, 10, ultra},
                   {"blackwell", 11, 12, geforce},
                   {"sparse", 0, 3, blackwell},
                   {"sparse", 4, 4, hopper},
                   {"sparse", 5, 5, geforce},
                   {"convolution", 0, 0, hopper},
                   {"convolution", 1, 1, blackwell}};
    const char *headers = cutlass_headers();
    if (!headers)
        return;
    bool runs_all = getenv("ALL_VARIANTS");
    ARRAY(CudaProgram) programs = {0};
    for (size_t i = 0; i < (runs_all ? COUNT_OF(drivers) : ALWAYS_RUN); i++) {
        for (unsigned variant = drivers[i].first; variant <= (runs_all ? drivers[i].last : 0);
             variant++) {
            bool is_geforce = drivers[i].target.arch == geforce.arch;
            ARRAY_PUSH(
                &programs,
                (CudaProgram){.source = formatted("tests/tensor/cutlass_%s.cu", drivers[i].source),
                              .target = drivers[i].target,
                              .setting = is_geforce ? "gpu.arch=120" : NULL,
                              .few_sms = true,
                              .flags = formatted("-DVARIANT=%u -std=c++17 -O1 -DNDEBUG "
                                                 "--expt-relaxed-constexpr -lcuda -I%s%s",
                                                 variant, headers,
                                                 is_geforce ? " -ccbin=clang++" : "")});
        }
    }
    check_programs_pass(keep(programs.items), programs.count);
}
