// Where the time of many launches goes.
#include "tests/support/browser.h"
#include "tests/support/kernel.h"

// Of every four launches, one is of the long kernel.
static const char *list_of(unsigned launches) {
    Text list = {0};
    write_scratch("short.traceg",
                  kernel_text(KERNEL(.warps = {"1 R1 FADD 2 R1 R2 0"}, .name = "brief")));
    write_scratch("long.traceg",
                  kernel_text(KERNEL(.warps = {"300* 1 R1 FADD 2 R1 R2 0"}, .name = "lasting")));
    for (unsigned i = 0; i < launches; i++)
        text_add(&list, "%s.traceg\n", i % 4 == 3 ? "long" : "short");
    return write_scratch("kernelslist.g", keep(list.items));
}

static double number_in(const json_t *object, const char *field) {
    return json_number_value(json_object_get(object, field));
}

TEST(the_json_and_the_summary_lead_with_each_kernels_share) {
    json_t *result = RESULT_OF(list_of(400), "--gpu=tests/data/plain.cfg");
    double brief = 300 * number_in(kernel_at(result, 0), "time_ns");
    double lasting = 100 * number_in(kernel_at(result, 3), "time_ns");
    const json_t *first = json_array_get(json_object_get(result, "by_kernel"), 0);
    CHECK_EQUAL(json_array_size(json_object_get(result, "by_kernel")), 2);
    CHECK_STRING(string_in(first, "name"), "lasting");
    CHECK_EQUAL(count_in(first, "launches"), 100);
    CHECK_NEAR(number_in(first, "time_ns"), lasting, lasting / 100);
    CHECK_NEAR(number_in(first, "share"), lasting / (lasting + brief), 0.01);
    const char *summary = LANESIM("run", list_of(400), "--gpu=tests/data/plain.cfg").out;
    CHECK_CONTAINS(summary, formatted("By kernel\n%6.1f%%", 100 * number_in(first, "share")));
    CHECK(occurrences(summary, "\n") < 60);
    json_decref(result);
}

TEST(launch_skip_counts_the_launches_that_match) {
    json_t *result = RESULT_OF(list_of(20), "--launch-skip=3", "--stop-after=2");
    CHECK_EQUAL(kernel_count(result), 2);
    CHECK_STRING(string_in(kernel_at(result, 0), "name"), "lasting");
    json_decref(result);
    result = RESULT_OF(list_of(20), "--launch-skip=3", "--kernel=lasting");
    CHECK_EQUAL(kernel_count(result), 2);
    json_decref(result);
}

// These results are several times the reader's buffer.
TEST(long_results_are_compared_by_kernel) {
    const char *paths[] = {scratch("a.json"), scratch("b.json")};
    CHECK_EQUAL(
        LANESIM("run", list_of(400), "--gpu=tests/data/plain.cfg", "--json", paths[0]).status, 0);
    CHECK_EQUAL(LANESIM("run", list_of(400), "--gpu=tests/data/plain.cfg", "--json", paths[1],
                        "--set=sm.fma_latency=40")
                    .status,
                0);
    const char *summary = LANESIM("compare", paths[0], paths[1]).out;
    CHECK_CONTAINS(summary, formatted("\n%-44s %9d", "lasting", 100));
    CHECK(occurrences(summary, "\n") < 60);
    json_t *compared = run_for_json((const char *[]){"compare", paths[0], paths[1], NULL});
    CHECK_EQUAL(kernel_count(compared), 400);
    json_decref(compared);
    const char *whole = read_whole(paths[1], NULL);
    const char *cut = formatted("%.*s", (int)(strlen(whole) / 4 * 3), whole);
    CHECK_REFUSED(LANESIM("compare", paths[0], write_scratch("cut.json", cut)),
                  formatted("cut.json:%zu: damaged JSON", occurrences(cut, "\n") + 1));
}
