// lanesim compare, with Nsight Compute's CSV.
#include "sim/report/nsight/quantity.h"
#include "tests/support/capture.h"
#include "tests/support/kernel.h"

#include <math.h>

#define TIME "gpu__time_duration.sum"
#define HITS "lts__t_sector_hit_rate.pct"
#define READ "dram__bytes_read.sum"

// The figures in these files are made up. Of the result's four kernels, the second has another grid
// than those in the profiles, and the third another type.
#define RESULT "tests/data/nsight/result.json"
#define RAW_PAGE read_whole("tests/data/nsight/raw.csv", NULL)
#define DETAILS_PAGE read_whole("tests/data/nsight/details.csv", NULL)

static Finished compared_with(const char *csv) {
    return LANESIM("compare", write_scratch("ncu.log", csv), RESULT);
}

static double recorded(const json_t *kernel, const char *metric) {
    return json_number_value(
        json_object_get(json_object_get(json_object_get(kernel, "metrics"), metric), "recorded"));
}

static void check_values(const char *csv) {
    json_t *compared =
        run_for_json((const char *[]){"compare", RESULT, write_scratch("ncu.csv", csv), NULL});
    CHECK_EQUAL(json_array_size(json_object_get(compared, "kernels")), 2);
    CHECK_NEAR(recorded(kernel_at(compared, 0), TIME), 1000, 1e-6);
    CHECK_NEAR(recorded(kernel_at(compared, 0), READ), 2.5e6, 1e-6);
    CHECK_NEAR(recorded(kernel_at(compared, 0), HITS), 47.25, 0);
    CHECK_EQUAL(count_in(kernel_at(compared, 1), "id"), 4);
    CHECK_EQUAL(count_in(kernel_at(compared, 1), "profile_id"), 5);
    CHECK_NEAR(recorded(kernel_at(compared, 1), TIME), 2e6, 1e-3);
    CHECK(!json_object_get(json_object_get(kernel_at(compared, 1), "metrics"), READ));
    json_decref(compared);
}

TEST(both_pages_of_a_profile_give_the_same_values_in_any_locale) {
    check_values(RAW_PAGE);
    check_values(DETAILS_PAGE);
    check_values(all_replaced(all_replaced(RAW_PAGE, "\",\"", "\";\""), "\n", "\r\n"));
    check_values(replaced(replaced(replaced(RAW_PAGE, "2.5", "2,5"), "47.25", "47,25"), "2,000.00",
                          "2.000"));
    check_values(all_replaced(RAW_PAGE, "void scale<float, (bool)1, (unsigned int)4>(T1 *)",
                              "_Z5scaleIfLb1ELj4EEvPT_"));
}

TEST(a_profile_gives_the_error_of_each_kernel_and_metric) {
    Finished finished = compared_with(DETAILS_PAGE);
    CHECK_CONTAINS(finished.out, "1,100             1,000    +10.0%");
    CHECK_CONTAINS(finished.out, "50             47.25   +2.8 pt");
    CHECK_CONTAINS(finished.out, "1,400,000         2,000,000    -30.0%");
    CHECK_CONTAINS(finished.out, "2             20.0%     30.0%");
    CHECK_CONTAINS(finished.err, "2 of the result's 4 launches and 0 of the profile's 2");
    CHECK_CONTAINS(finished.err, "try --clock 1590");
    CHECK_CONTAINS(finished.err, "try --cache-control flush");
}

TEST(a_bad_profile_is_refused_with_its_place) {
    CHECK_REFUSED(compared_with("a,b\n1,2\n"), "ncu.log: it is not Nsight Compute's CSV");
    CHECK_REFUSED(compared_with(replaced(RAW_PAGE, "\"us\"", "\"byte\"")),
                  "ncu.log:4: 'byte' is not a unit of " TIME);
    CHECK_REFUSED(compared_with(replaced(RAW_PAGE, "47.25", "47,25")),
                  "ncu.log:5: " HITS " is '47,25', which is not a number with a decimal point");
    CHECK_REFUSED(compared_with(replaced(RAW_PAGE, ",\"50\"\n", "")),
                  "ncu.log:7: this row has 7 fields");
    CHECK_REFUSED(compared_with(replaced(RAW_PAGE, "50\"\n", "5")),
                  "ncu.log:7: a quotation mark is never closed");
    CHECK_REFUSED(compared_with(replaced(RAW_PAGE, "\"5\"", "\"0\"")),
                  "two launches have the ID 0");
    CHECK_REFUSED(compared_with(replaced(DETAILS_PAGE, "Metric Value", "Average")),
                  "--print-summary");
    CHECK_REFUSED(compared_with(all_replaced(RAW_PAGE, "float", "int")),
                  "no kernel in it has the name, grid and block");
}

TEST(numbers_are_read_only_if_their_digits_are_well_grouped) {
    static const struct {
        const char *text;
        double with_point, with_comma;
    } cases[] = {{"1,234", 1234, 1.234},
                 {"1.234,5", NAN, 1234.5},
                 {"12,34,567.5", 1234567.5, NAN},
                 {"1 234", 1234, 1234},
                 {"1\u202f234,5", NAN, 1234.5},
                 {"0,125", NAN, 0.125},
                 {"4.0e-05", 4e-5, NAN},
                 {"12 {8}", 12, 12},
                 {"1,23,4", NAN, NAN},
                 {"0x10", NAN, NAN},
                 {"12 apples", NAN, NAN},
                 {"1e999", NAN, NAN},
                 {"", NAN, NAN}};
    for (size_t i = 0; i < 2 * COUNT_OF(cases); i++) {
        double expected = i % 2 ? cases[i / 2].with_comma : cases[i / 2].with_point;
        double value = NAN;
        CHECK(parse_grouped_number(cases[i / 2].text, i % 2 ? ',' : '.', &value) ? value == expected
                                                                                 : isnan(expected));
    }
    CHECK_NEAR(unit_factor("Gbyte/s", "bytes/s"), 1e9, 0);
    CHECK_NEAR(unit_factor("Kbyte/block", "bytes"), 1e3, 0);
    CHECK_NEAR(unit_factor("second", "ns"), 1e9, 0);
    CHECK_NEAR(unit_factor("Ghz", "cycles/s"), 1e9, 0);
    CHECK(isnan(unit_factor("", "ns")) && isnan(unit_factor("%", "bytes/s")));
}

TEST(details_may_have_their_tables_and_both_label_and_name) {
    const char *named = all_replaced(DETAILS_PAGE, "\"Duration\"", "\"Duration (" TIME ")\"");
    check_values(
        replaced(named, "\"Memory Throughput\"", "\"Memory Throughput (other__metric.pct)\""));
    const char *all = all_replaced(
        replaced(DETAILS_PAGE, "\"Metric Name\"", "\"Body Item Label\",\"Metric Name\""),
        "\"(8, 1, 1)\",", "\"(8, 1, 1)\",\"\",");
    check_values(formatted("%s\"GPU ID\",\"GPU Name\"\n\"0\",\"A GPU\"\n"
                           "\"0\",\"void scale<float, (bool)1, (unsigned int)4>(T1 *)\",\"(256, 1, "
                           "1)\",\"(8, 1, 1)\",\"A table\",\"Duration\",\"s\",\"9\",\n",
                           all));
}

TEST(lambdas_anonymous_namespaces_and_const_types_are_paired) {
    static const char *const names[][2] = {
        {"_Z1kIKfEvPT_", "void k<const float>(T1 *)"},
        {"_Z1kIN12_GLOBAL__N_13AddEEvT_", "void k<<unnamed>::Add>(T1)"},
        {"_Z1kIZ4mainEUliE_EvT_", "void k<main::[lambda(int) (instance 1)]>(T1)"},
        {"_Z1kIZ3runIiEvPFviEEUliE0_EvT_",
         "void k<void run<int>(void (*)(int))::[lambda(int) (instance 2)]>(T1)"}};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *result =
            write_scratch("result.json", all_replaced(read_whole(RESULT, NULL),
                                                      "_Z5scaleIfLb1ELj4EEvPT_", names[i][0]));
        for (size_t other = 0; other < COUNT_OF(names); other++) {
            const char *csv = all_replaced(
                RAW_PAGE, "void scale<float, (bool)1, (unsigned int)4>(T1 *)", names[other][1]);
            CHECK_EQUAL(LANESIM("compare", result, write_scratch("ncu.csv", csv)).status,
                        i == other ? 0 : 2);
        }
    }
}

TEST(shared_memory_is_counted_as_the_profiler_counts_it) {
    const char *trace = write_scratch(
        "a.traceg",
        kernel_text(KERNEL(.warps = {"0 NOP 0 0"}, .threads = 256, .shared_bytes = 4096)));
    json_t *result = RESULT_OF(trace, "--gpu=a100");
    CHECK_NEAR(metric_in(kernel_at(result, 0), "launch__shared_mem_per_block"), 5120, 0);
    CHECK_NEAR(metric_in(kernel_at(result, 0), "launch__shared_mem_config_size"), 65536, 0);
    CHECK_NEAR(metric_in(kernel_at(result, 0), "launch__occupancy_limit_shared_mem"), 12, 0);
    json_decref(result);
}

// An A100 that copies has as many sectors between its partitions as from its SMs, and 63% hit.
TEST(the_l2s_metrics_count_the_traffic_between_partitions) {
    json_t *result = RESULT_OF("traces/transpose.lst", "--gpu=a100", "--cache-control=flush",
                               "--kernel=tiled", "--stop-after=1");
    const json_t *kernel = kernel_at(result, 0);
    CHECK_NEAR(metric_in(kernel, "lts__t_sectors.sum") /
                   metric_in(kernel, "lts__t_sectors_srcunit_tex.sum"),
               2, 0.06);
    CHECK_NEAR(metric_in(kernel, HITS), 63, 2);
    CHECK_NEAR(metric_in(kernel, "lanesim__l2_hit_rate.pct"), 50, 1);
    json_decref(result);
}
