// lanesim compare, of two results.
#include "tests/support/browser.h"
#include "tests/support/kernel.h"

static const char *result_with(const char *name, const char *trace, const char *option) {
    CHECK_EQUAL(
        LANESIM("run", trace, "--gpu=tests/data/plain.cfg", option, "--json", scratch(name)).status,
        0);
    return scratch(name);
}

static const char *sines(const char *name) {
    return write_scratch(
        "sines.traceg",
        kernel_text(KERNEL(.warps = {"200* 1 R255 MUFU.SIN 1 R2 0; 100* 1 R255 IADD3 2 R2 R3 0"},
                           .threads = 512, .name = name)));
}

static double side(const json_t *object, const char *field, size_t index) {
    return json_number_value(json_array_get(json_object_get(object, field), index));
}

TEST(a_difference_is_traced_to_its_setting_limiter_and_stall) {
    const char *a = result_with("a.json", sines("waves"), "--set=sm.sfu_lanes=16");
    const char *b = result_with("b.json", sines("waves"), "--set=sm.sfu_lanes=128");
    json_t *difference = run_for_json((const char *const[]){"compare", a, b, NULL});
    const json_t *pair = kernel_at(difference, 0);
    CHECK_EQUAL(json_object_size(json_object_get(difference, "changes")), 1);
    CHECK_NEAR(side(json_object_get(pair, "busy_pct"), "sfu", 0),
               100 * 4 * 200 * 8 / side(pair, "cycles", 0), 0.01);
    CHECK_NEAR(side(json_object_get(pair, "busy_pct"), "sfu", 1),
               100 * 4 * 200 * 1 / side(pair, "cycles", 1), 0.01);
    for (size_t i = 0; i < 2; i++) {
        json_t *stalls = json_object_get(pair, "stalls_ns");
        double sum = 0;
        for (void *at = json_object_iter(stalls); at; at = json_object_iter_next(stalls, at))
            sum += side(stalls, json_object_iter_key(at), i);
        CHECK_NEAR(sum, side(pair, "time_ns", i), 1e-6);
    }
    const char *out = LANESIM("compare", a, b).out;
    CHECK_CONTAINS(out, "sm.sfu_lanes: 16, then 128");
    CHECK_CONTAINS(out, formatted("B is %.2f times as fast",
                                  side(pair, "cycles", 0) / side(pair, "cycles", 1)));
    CHECK_CONTAINS(out, "Limiter       sfu, then ");
    CHECK_CONTAINS(out, "in math_pipe_throttle");
    CHECK(!strstr(out, "e-1"));
    CHECK_CONTAINS(LANESIM("compare", b, a).out, "times as long");
    CHECK_CONTAINS(LANESIM("compare", a, a).out, "B takes as long as A");
    json_decref(difference);
}

TEST(results_of_other_kernels_and_modes_can_be_compared) {
    const char *a = result_with("a.json", sines("<img>"), "--mode=cycle");
    const char *b = result_with("b.json", sines("second"), "--mode=analytic");
    Finished finished = LANESIM("compare", a, b, "--html", scratch("page.html"));
    CHECK_CONTAINS(finished.err, "paired in order");
    CHECK_CONTAINS(finished.out, "<img> against second");
    CHECK_CONTAINS(finished.out, "mode: cycle, then analytic");
    CHECK_REFUSED(LANESIM("compare", a, result_with("c.json", sines("<img>"), "--mode=functional")),
                  "c.json");
    CHECK_REFUSED(LANESIM("compare", a, write_scratch("d.json", "{ \"schema\": 1 ")), "d.json");
    if (have_browser())
        CHECK_CONTAINS(open_in_browser(scratch("page.html"), "", NULL),
                       "&lt;img&gt; against second");
}
