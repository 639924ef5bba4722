#include "tests/support/capture.h"

#define PROGRAM "v_rcp_f32_e32 v0, v0; s_waitcnt vmcnt(0); s_barrier; v_mov_b32_e32 v1, v0"

static const char *result_of(const char *folder, const char *name) {
    const char *path = scratch(name);
    REQUIRE(LANESIM("run", folder, "--gpu", PLAIN_CU, "--json", path).status == 0);
    return path;
}

static void check_pair(const json_t *object, const char *field, uint64_t predicted,
                       uint64_t recorded) {
    CHECK_EQUAL(count_in(json_object_get(object, field), "predicted"), predicted);
    CHECK_EQUAL(count_in(json_object_get(object, field), "recorded"), recorded);
}

// The model issues in cycles 0, 16, 20, 28 and 32. On the GPU the wait is made to end with cycle
// 44, the barrier to issue then, and the move to stall from 104 to 112.
TEST(compare_sets_predicted_beside_recorded_cycles) {
    const char *folder = CAPTURE(.waves = {PROGRAM});
    edit_file(folder, "se0_sm0_sl0_wv0.json",
              "[1004,6,0,4,2],[1008,6,0,4,3],[1012,6,0,4,4],[1016,6,0,4,5]",
              "[1004,9,40,40,2],[1044,9,60,60,3],[1104,6,8,12,4],[1116,11,0,28,5]");
    edit_file(folder, "filenames.json", "1020", "1144");
    const char *result = result_of(folder, "predicted.json");
    Finished finished = LANESIM("compare", result, folder);
    CHECK_CONTAINS(finished.out, "Span: 36 cycles predicted, 144 recorded: -75.0%");
    CHECK_CONTAINS(finished.out, "se0_sm0_sl0_wv0");
    CHECK_CONTAINS(finished.out, "error\n  0x10c              1         8.0        68.0   -88.2%");
    CHECK_STRING(LANESIM("compare", scratch("capture"), result).out, finished.out);

    json_t *compared = run_for_json((const char *[]){"compare", folder, result, NULL});
    const json_t *kernel = kernel_at(compared, 0);
    check_pair(kernel, "cycles", 36, 144);
    check_pair(json_array_get(json_object_get(kernel, "warps"), 0), "end", 36, 144);
    static const uint64_t cycles[][2] = {{1, 1}, {16, 40}, {4, 4}, {8, 68}, {7, 31}};
    for (size_t i = 0; i < COUNT_OF(cycles); i++)
        check_pair(json_array_get(json_object_get(kernel, "instructions"), i), "warp_cycles",
                   cycles[i][0], cycles[i][1]);
    json_decref(compared);
}

TEST(compare_pairs_each_kernel_with_its_dispatch_and_lists_all_on_request) {
    const char *first = CAPTURE(.waves = {"30* s_nop 0"}, .workgroups = 40, .resident = 8);
    CAPTURE(.waves = {PROGRAM}, .dispatch = 2);
    const char *result = result_of(scratch("capture"), "predicted.json");
    const char *both = LANESIM("compare", result, scratch("capture")).out;
    CHECK_CONTAINS(both, "Kernel 2: test");
    CHECK_CONTAINS(both, "and 8 more, which --details lists");
    const char *one = LANESIM("compare", result, first, "--details").out;
    CHECK_CONTAINS(one, "se0_sm3_sl1_wv4");
    CHECK(!strstr(one, "Kernel 2") && !strstr(one, "more, which"));
}

TEST(compare_refuses_other_pairs_by_name) {
    const char *folder = CAPTURE(.waves = {PROGRAM});
    const char *result = result_of(folder, "predicted.json");
    const char *nsight = write_scratch("ncu.csv", "\"ID\",\"Kernel Name\"\n");
    CHECK_CONTAINS(LANESIM("compare", result, result).out, "B takes as long as A");
    CHECK_REFUSED(LANESIM("compare", nsight, nsight), "comparing two profiles is not supported");
    CHECK_REFUSED(LANESIM("compare", nsight, folder), "neither is a result");
    CHECK_REFUSED(LANESIM("compare", folder, folder), "comparing two captures");
    CHECK_REFUSED(LANESIM("compare", result, "traces/transpose.lst"), "keeps no recorded times");
    CHECK_REFUSED(LANESIM("compare", result, scratch("gone")), "gone: there is no such file");
    CHECK_REFUSED(LANESIM("compare", result, folder, "--json", result), "will not overwrite");
    CHECK_REFUSED(LANESIM("compare", result, folder, "--json", formatted("%s/code.json", folder)),
                  "will not overwrite");
}

TEST(compare_refuses_a_result_that_is_not_of_the_capture) {
    const char *folder = CAPTURE(.waves = {PROGRAM});
    const char *other_code = CAPTURE(.waves = {replaced(PROGRAM, "v1", "v2")}, .folder = "a");
    const char *more_waves = CAPTURE(.waves = {PROGRAM}, .workgroups = 2, .folder = "b");
    const char *later = CAPTURE(.waves = {PROGRAM}, .dispatch = 2, .folder = "c");
    const char *result = result_of(folder, "predicted.json");
    CHECK_REFUSED(LANESIM("compare", result, other_code), "kernel 1 is not a replay of");
    CHECK_REFUSED(LANESIM("compare", result, more_waves), "kernel 1 is not a replay of");
    CHECK_REFUSED(LANESIM("compare", result, later), "it has no kernel that is a replay of");
    LANESIM("run", folder, "--gpu", PLAIN_CU, "--mode", "functional", "--json", result);
    CHECK_REFUSED(LANESIM("compare", result, folder), "not a timed replay of a ROCm capture");
    CHECK_REFUSED(LANESIM("compare", write_scratch("cut.json", "{\"kernels\": ["), folder),
                  "cut.json:1: damaged JSON");
}
