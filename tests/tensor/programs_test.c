// Whether tensor cores, bulk copies, clusters and tensor memory give the right results.
#include "sim/base/files.h"
#include "tests/exec/cuda.h"

#define CHECK_ON(file, ...)                                                                        \
    check_on_targets("tests/tensor/" file, NULL, (const Target[]){__VA_ARGS__},                    \
                     COUNT_OF(((const Target[]){__VA_ARGS__})))

TEST(warp_level_mmas_match_the_host) {
    if (have_cuda_tools())
        CHECK_ON("fragments.cu", {75, false, "t4"}, {80, false, "a100"}, hopper, blackwell,
                 {120, false, "b200"});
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
TEST(cutlass_gemms_are_exact) {
    static const struct {
        const char *source;
        unsigned variants;
    } drivers[] = {{"blackwell", 9}, {"hopper", 8}, {"ampere", 3}};
    const Target targets[] = {blackwell, hopper, {80, false, "a100"}};
    const char *headers = cutlass_headers();
    if (!headers)
        return;
    ARRAY(CudaProgram) programs = {0};
    for (size_t i = 0; i < COUNT_OF(drivers); i++) {
        for (unsigned variant = 0; variant < (getenv("ALL_VARIANTS") ? drivers[i].variants : 1);
             variant++) {
            bool is_ada = targets[i].arch == 80 && variant == 2;
            ARRAY_PUSH(
                &programs,
                (CudaProgram){
                    .source = formatted("tests/tensor/cutlass_%s.cu", drivers[i].source),
                    .target = is_ada ? (Target){89, false, "h100"} : targets[i],
                    .few_sms = true,
                    .flags = formatted(
                        "-DVARIANT=%u -std=c++17 -O1 -DNDEBUG --expt-relaxed-constexpr -lcuda -I%s",
                        variant, headers)});
        }
    }
    check_programs_pass(keep(programs.items), programs.count);
}
