#include "sim/library/lanesim.h"
#include "tests/support/cli.h"

#include <math.h>

TEST(the_library_gives_what_the_command_does) {
    const char *trace = "traces/labs/coalescing.lst";
    json_t *result = RESULT_OF(trace, "--gpu=a100", "--set=sm.count=16", "--clock=base",
                               "--cache-control=flush", "--kernel=stride");
    Lanesim *simulator = lanesim_new("a100");
    static const char *const settings[][2] = {{"sm.count", "16"},
                                              {"clock", "base"},
                                              {"cache-control", "flush"},
                                              {"kernel", "stride"},
                                              {"threads", "2"}};
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        CHECK_EQUAL(lanesim_set(simulator, settings[i][0], settings[i][1]), LANESIM_OK);
    CHECK_EQUAL(lanesim_run(simulator, trace), LANESIM_OK);
    REQUIRE(lanesim_kernel_count(simulator) == 3);
    for (size_t i = 0; i < 3; i++) {
        const json_t *kernel = kernel_at(result, i);
        CHECK_STRING(lanesim_kernel_name(simulator, i), string_in(kernel, "name"));
        CHECK_STRING(lanesim_limiter(simulator, i), string_in(kernel, "limiter"));
        CHECK_EQUAL(lanesim_cycles(simulator, i), count_in(kernel, "cycles"));
        CHECK_NEAR(lanesim_time_ns(simulator, i),
                   json_number_value(json_object_get(kernel, "time_ns")), 1e-3);
        CHECK_NEAR(lanesim_metric(simulator, i, "dram__bytes.sum"),
                   metric_in(kernel, "dram__bytes.sum"), 0);
    }
    CHECK(!lanesim_kernel_name(simulator, 3) && isnan(lanesim_time_ns(simulator, 3)) &&
          isnan(lanesim_metric(simulator, 0, "none")));
    CHECK_STRING(lanesim_version(), string_in(result, "version"));
    lanesim_free(simulator);
    json_decref(result);
}

TEST(the_library_says_what_was_wrong_and_goes_on) {
    static const char *const refused[][3] = {
        {"l2.sise", "1", "l2.size"}, {"sm.count", "0", "sm.count"},
        {"clock", "fast", "fast"},   {"mode", "quick", "quick"},
        {"kernel", "(", "("},        {"max-cycles", "-1", "max-cycles"}};
    Lanesim *simulator = lanesim_new(NULL);
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        CHECK_EQUAL(lanesim_set(simulator, refused[i][0], refused[i][1]), LANESIM_BAD_INPUT);
        CHECK_CONTAINS(lanesim_error(simulator), refused[i][2]);
    }
    CHECK_EQUAL(lanesim_run(simulator, "absent.lst"), LANESIM_BAD_INPUT);
    CHECK_CONTAINS(lanesim_error(simulator), "absent.lst");
    CHECK_EQUAL(lanesim_run(simulator, "traces/saxpy"), LANESIM_OK);
    CHECK_STRING(lanesim_error(simulator), "");
    lanesim_set(simulator, "max-cycles", "10");
    CHECK_EQUAL(lanesim_run(simulator, "traces/saxpy"), LANESIM_SIMULATION_FAILED);
    CHECK_EQUAL(lanesim_kernel_count(simulator), 0);
    lanesim_set(simulator, "mode", "functional");
    CHECK_EQUAL(lanesim_run(simulator, "traces/saxpy"), LANESIM_OK);
    CHECK(isnan(lanesim_time_ns(simulator, 0)) &&
          lanesim_metric(simulator, 0, "smsp__inst_executed.sum") == 60);
    lanesim_free(simulator);
}
