// --sample must outlast what only a kernel's start does.
#include "sim/stats/result.h"
#include "tests/exec/cuda.h"

static uint64_t cycles_of(const char *scene, const char *setting, const char *option) {
    const char *path = scratch("transient.json");
    const char *binary =
        compiled_from("tests/system/transients.cu", (Target){80, false, "a100-40gb"});
    Finished finished =
        LANESIM("exec", "--gpu", "a100-40gb", "--clock", "base", "--set", setting,
                "--cache-control=flush", "--json", path, option, "--", binary, scene);
    REQUIRE(finished.status == 0);
    json_t *result = json_load_file(path, 0, NULL);
    uint64_t cycles = sum_over_kernels(result, "cycles");
    json_decref(result);
    return cycles;
}

static double sampled_over_full(const char *scene, const char *setting) {
    return ratio(cycles_of(scene, setting, "--sample"), cycles_of(scene, setting, "--mode=cycle"));
}

TEST(a_sample_of_stores_lasts_until_dram_holds_them_back) {
    if (have_cuda_tools())
        CHECK_NEAR(sampled_over_full("fill", "l2.max_misses=192"), 1, 0.1);
}

TEST(a_sample_of_a_long_loop_is_not_taken_from_its_first_trip) {
    if (have_cuda_tools())
        CHECK_NEAR(sampled_over_full("loop", "icache.cold_latency=1000"), 1, 0.05);
}

TEST(a_sample_is_not_taken_from_the_swaps_of_a_first_wave) {
    if (have_cuda_tools())
        CHECK_NEAR(sampled_over_full("maximum", "sm.count=32"), 1, 0.1);
}
