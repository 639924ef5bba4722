// Real captures from the shared material. The counts are those of the notes beside them.
#include "tests/support/cli.h"

#include <sys/stat.h>
#include <unistd.h>

static const struct {
    const char *folder;
    uint64_t kernels, warp_instructions, thread_instructions;
} captures[] = {
    {"sm80-vectoradd-v5", 1, 26601, 801056},
    {"sm80-bfs-v3", 16, 159509, 1280630},
    {"h100-btree-v5", 2, 43664, 1092152},
    {"h100-ffma-1x32-i10-v5", 1, 1328, 42432},
    {"h100-ffma-1x32-i40-v5", 1, 5288, 169152},
    {"h100-ffma-4096x16-v5", 1, 102400, 1638400},
    {"sm75-vecaddsub-v5-xz", 2, 983040, 29360128},
    {"sm75-vecadd-v5-lineinfo-raw", 1, 46941, 1402112},
    {"sm75-vecadd-v1.2", 1, 46941, 1402112},
    {"sm61-matmul-v4", 1, 4416, 139264},
    {"sm61-vecadd-v3-raw", 1, 71974, 2203168},
    {"sm70-pytorch-opacus-v3", 387, 768673, 16796144},
    {"sm70-cublas-dot-v3-pair", 1, 89408, 1967664},
};

static const char *capture(const char *name) {
    return shared_path(formatted("traces/nvbit/%s", name));
}

TEST(every_complete_capture_replays_with_its_counts_and_converts_without_change) {
    for (size_t i = 0; i < COUNT_OF(captures) && capture(""); i++) {
        const char *converted = scratch("converted.lst");
        json_t *result = RESULT_OF(capture(captures[i].folder), "--save-trace", converted);
        CHECK_EQUAL(kernel_count(result), captures[i].kernels);
        CHECK_EQUAL(sum_over_kernels(result, "warp_instructions"), captures[i].warp_instructions);
        CHECK_EQUAL(sum_over_kernels(result, "thread_instructions"),
                    captures[i].thread_instructions);
        CHECK(same_results(result, RESULT_OF(converted)));
        CHECK_CONTAINS(LANESIM("trace", "check", converted).out, "OK: the trace is whole");
    }
}

TEST(raw_and_grouped_captures_give_the_same_results) {
    if (!capture(""))
        return;
    CHECK(same_results(RESULT_OF(capture("sm70-cublas-dot-v3-pair/kernel-13026.trace.xz")),
                       RESULT_OF(capture("sm70-cublas-dot-v3-pair/kernelslist.g"))));
    CHECK(same_results(RESULT_OF(capture("sm75-vecaddsub-v5-xz/kernelslist_ctx_0x2356c30")),
                       RESULT_OF(capture("sm75-vecaddsub-v5-xz/kernelslist.g"))));
}

TEST(the_version_6_excerpt_parses_but_is_refused_as_cut_short) {
    const char *excerpt = capture("sm90-atax-v6-excerpt");
    if (!excerpt)
        return;
    CHECK_REFUSED(LANESIM("run", excerpt), "lists 2 of its 8 warps");
    CHECK_CONTAINS(LANESIM("trace", "info", excerpt, "--allow-incomplete").out,
                   "Warp instructions:    60\n");
    CHECK_CONTAINS(LANESIM("trace", "dump", excerpt, "--allow-incomplete").out,
                   "IMAD R10, R10, UR4, R3\n");
}

static double cycles_on_h100_pcie(const char *path) {
    json_t *result = RESULT_OF(path, "--gpu", "h100-pcie");
    uint64_t cycles = sum_over_kernels(result, "cycles");
    json_decref(result);
    return (double)cycles;
}

TEST(thirty_more_ffma_iterations_cost_what_they_do_on_an_h100) {
    if (capture(""))
        CHECK_NEAR(cycles_on_h100_pcie(capture("h100-ffma-1x32-i40-v5")) -
                       cycles_on_h100_pcie(capture("h100-ffma-1x32-i10-v5")),
                   15870, 1587);
}

// Unpacked, if it is a tar file.
static const char *rocm_capture(const char *name) {
    const char *folder = shared_path(formatted("traces/rocm/%s", name));
    const char *packed = formatted("%s/trace.tar.xz", folder ? folder : "");
    if (!folder || access(packed, F_OK) != 0)
        return folder;
    const char *unpacked = scratch(name);
    REQUIRE(mkdir(unpacked, 0700) == 0);
    Finished tar = run_process((const char *[]){"tar", "-xf", packed, "-C", unpacked, NULL}, NULL);
    keep(tar.out);
    CHECK_STRING(keep(tar.err), "");
    return unpacked;
}

TEST(gfx942_captures_replay_with_their_counts_and_within_15_percent_of_their_spans) {
    static const struct {
        const char *name;
        uint64_t records, waves, threads;
        double span;
    } rows[] = {{"gfx942-gemm-1024", 7688, 8, 512, 19384},
                {"gfx942-gemm-8192", 1025792, 32, 512, 2307456},
                {"gfx942-gemm-library", 1047312, 16, 256, 2203588}};
    for (size_t i = 0; i < COUNT_OF(rows) && shared_path("traces/rocm"); i++) {
        json_t *result = RESULT_OF(rocm_capture(rows[i].name), "--gpu", "mi300x");
        const json_t *kernel = kernel_at(result, 0);
        CHECK_EQUAL(count_in(kernel, "warp_instructions"), rows[i].records);
        CHECK_EQUAL(json_array_size(json_object_get(kernel, "warps")), rows[i].waves);
        CHECK_EQUAL(
            (uint64_t)json_integer_value(json_array_get(json_object_get(kernel, "block"), 0)),
            rows[i].threads);
        CHECK_NEAR((double)count_in(kernel, "cycles"), rows[i].span, 0.15 * rows[i].span);
        json_decref(result);
    }
}

TEST(a_rocm_capture_of_many_short_waves_converts_without_change_and_compares) {
    const char *folder = rocm_capture("gfx950-elementwise");
    if (!folder)
        return;
    const char *converted = scratch("converted.lst");
    json_t *result = RESULT_OF(folder, "--gpu", "mi300x", "--save-trace", converted);
    CHECK_EQUAL(sum_over_kernels(result, "warp_instructions"), 39688);
    CHECK_EQUAL(json_array_size(json_object_get(kernel_at(result, 0), "warps")), 484);
    CHECK(same_results(result, RESULT_OF(converted, "--gpu", "mi300x")));
    CHECK_CONTAINS(LANESIM("compare", scratch("result.json"), folder).out, " 70,224 recorded");
}
