// A key means the same wherever it is set, and whatever is run.
#include "tests/support/cli.h"
#include "tests/support/kernel.h"

static uint64_t cycles_of(json_t *result) {
    uint64_t cycles = sum_over_kernels(result, "cycles");
    json_decref(result);
    return cycles;
}

// The stall counts are those that an H100's compiler writes between dependent sums.
static Cycle chain_of_sums(const char *settings) {
    static Control controls[102];
    for (size_t i = 0; i < COUNT_OF(controls); i++)
        controls[i] = (Control){
            .stall = 4, .write_barrier = CONTROL_BARRIERS, .read_barrier = CONTROL_BARRIERS};
    return ACTIVE_CYCLES(.warps = {"100* 1 R1 FADD 2 R1 R2 0"}, .arch = 90, .gpu = "h100",
                         .settings = settings, .controls = controls);
}

TEST(a_changed_latency_acts_on_code_that_has_its_waits_built_in) {
    CHECK_NEAR((double)(chain_of_sums("sm.fma_latency=400") - chain_of_sums("sm.fma_latency=300")),
               99 * 100, 200);
    uint64_t usual = cycles_of(RESULT_OF("traces/mandelbrot.lst"));
    CHECK_EQUAL(cycles_of(RESULT_OF("traces/mandelbrot.lst", "--set=sm.fma_latency=4")), usual);
    CHECK(cycles_of(RESULT_OF("traces/mandelbrot.lst", "--set=sm.fma_latency=40")) > usual * 3 / 2);
    CHECK(cycles_of(RESULT_OF("traces/mandelbrot.lst", "--set=sm.fma_latency=40",
                              "--mode=analytic")) > usual * 3 / 2);
}

TEST(setting_the_boost_clock_is_the_same_as_choosing_a_clock) {
    CHECK_EQUAL(cycles_of(RESULT_OF("traces/saxpy", "--gpu=h100", "--clock=990")),
                cycles_of(RESULT_OF("traces/saxpy", "--gpu=h100", "--set=clock.boost=990MHz")));
}

TEST(a_labs_text_follows_its_settings) {
    CHECK_CONTAINS(LANESIM("lab", "banks", "--set=shared.banks=16").out,
                   "Shared memory has 16 banks");
}

TEST(an_unclosed_comment_is_refused_with_its_line) {
    const char *preset =
        write_scratch("own.cfg", "base = \"h100\";\n/* fewer\nsm = { count = 2; };\n");
    CHECK_REFUSED(LANESIM("gpus", preset), "own.cfg:2: this comment is never closed");
    const char *sweep =
        write_scratch("study.cfg", "traces = [ \"a.lst\" ]; /* and\ngpu = \"t4\";\n");
    CHECK_REFUSED(LANESIM("sweep", sweep, "--dry-run"),
                  "study.cfg:1: this comment is never closed");
}

TEST(an_output_does_not_overwrite_a_presets_base) {
    const char *base = write_scratch("base.cfg", "base = \"h100\";\n");
    const char *preset = write_scratch("own.cfg", "base = \"base.cfg\";\n");
    CHECK_REFUSED(LANESIM("run", "traces/saxpy", "--gpu", preset, "--json", base),
                  "will not overwrite");
    CHECK_STRING(read_whole(base, NULL), "base = \"h100\";\n");
}
