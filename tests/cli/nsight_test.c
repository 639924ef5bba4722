// lanesim compare, with Nsight Compute's CSV.
#include "sim/report/nsight/quantity.h"
#include "tests/support/capture.h"

#include <math.h>

#define TIME "gpu__time_duration.sum"
#define HITS "lts__t_sector_hit_rate.pct"
#define READ "dram__bytes_read.sum"
#define KERNEL(id, mangled, grid, time)                                                            \
    "{\"id\": " id ", \"mangled\": \"" mangled "\", \"grid\": [" grid                              \
    ", 1, 1], \"block\": [256, 1, 1], \"metrics\": {\"" TIME "\": " time ", \"" HITS               \
    "\": 50, \"" READ "\": 3000000}}"

// scale<float, true, 4u>, twice with one shape and once with another; then scale<double, true, 4u>.
static const char result_text[] =
    "{\"clock_mhz\": 1980, \"cache_control\": \"none\", \"kernels\": [" KERNEL(
        "1", "_Z5scaleIfLb1ELj4EEvPT_", "8",
        "1100") "," KERNEL("2", "_Z5scaleIfLb1ELj4EEvPT_", "9",
                           "5") "," KERNEL("3", "_Z5scaleIdLb1ELj4EEvPT_", "8",
                                           "7") "," KERNEL("4", "_Z5scaleIfLb1ELj4EEvPT_", "8",
                                                           "1400000") "]}";

#define BANNER "==PROF== Connected to process 7\n3, a 12\" program's output\n"
#define LAUNCH(id)                                                                                 \
    "\"" id                                                                                        \
    "\",\"void scale<float, (bool)1, (unsigned int)4>(T1 *)\",\"(256, 1, 1)\",\"(8, 1, 1)\","
#define TITLES "\"ID\",\"Kernel Name\",\"Block Size\",\"Grid Size\","

static const char raw_page[] = BANNER TITLES
    "\"" READ "\",\"other\",\"" TIME "\",\"" HITS "\"\n"
    "\"\",\"\",\"\",\"\",\"Mbyte\",\"furlong\",\"us\",\"%\"\n" LAUNCH(
        "0") "\"2.5\",\"x\",\"1\",\"47.25\"\n"
             "==WARNING== \"unfinished\n" LAUNCH("5") "\"n/a\",\"y\",\"2,000.00\",\"50\"\n";

static const char
    details_page
        [] =
            BANNER TITLES "\"Metric Name\",\"Metric Unit\",\"Metric Value\",\"Rule "
                          "Description\"\n" LAUNCH("0") "\"Duration\",\"nsecond\",\"1,000\","
                                                        "\n" LAUNCH("0") "\"Memory "
                                                                         "Throughput\",\"%\",\"21."
                                                                         "5\",\n" LAUNCH("0") "\"SM"
                                                                                              " Fre"
                                                                                              "quen"
                                                                                              "cy\""
                                                                                              ",\"c"
                                                                                              "ycle"
                                                                                              "/nse"
                                                                                              "cond"
                                                                                              "\","
                                                                                              "\"1."
                                                                                              "59\""
                                                                                              ","
                                                                                              "\n" LAUNCH("0") "\"\",\"\",\"\",\"It is \"\"slow\"\",\n1, in two lines\"\n" LAUNCH("5") "\"Duration\",\"ms\",\"2\",\n" LAUNCH(
                                                                                                  "5") "\"L2 Hit "
                                                                                                       "Rate\",\"%\",\"50\","
                                                                                                       "\n" LAUNCH(
                                                                                                           "0") "\"L2 "
                                                                                                                "Hit "
                                                                                                                "Rate\","
                                                                                                                "\"%\","
                                                                                                                "\"47."
                                                                                                                "25\","
                                                                                                                "\n" LAUNCH(
                                                                                                                    "0") "\"" READ
                                                                                                                         "\",\"byte\",\"2,500,000\",\n";

static Finished compared_with(const char *csv) {
    return LANESIM("compare", write_scratch("ncu.log", csv), write_scratch("result", result_text));
}

static double recorded(const json_t *kernel, const char *metric) {
    return json_number_value(
        json_object_get(json_object_get(json_object_get(kernel, "metrics"), metric), "recorded"));
}

static void check_values(const char *csv) {
    json_t *compared = run_for_json((const char *[]){
        "compare", write_scratch("ours.json", result_text), write_scratch("ncu.csv", csv), NULL});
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
    check_values(raw_page);
    check_values(details_page);
    check_values(all_replaced(all_replaced(raw_page, "\",\"", "\";\""), "\n", "\r\n"));
    check_values(replaced(replaced(replaced(raw_page, "2.5", "2,5"), "47.25", "47,25"), "2,000.00",
                          "2.000"));
    check_values(all_replaced(raw_page, "void scale<float, (bool)1, (unsigned int)4>(T1 *)",
                              "_Z5scaleIfLb1ELj4EEvPT_"));
}

TEST(a_profile_gives_the_error_of_each_kernel_and_metric) {
    Finished finished = compared_with(details_page);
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
    CHECK_REFUSED(compared_with(replaced(raw_page, "\"us\"", "\"byte\"")),
                  "ncu.log:4: 'byte' is not a unit of " TIME);
    CHECK_REFUSED(compared_with(replaced(raw_page, "47.25", "47,25")),
                  "ncu.log:5: " HITS " is '47,25', which is not a number with a decimal point");
    CHECK_REFUSED(compared_with(replaced(raw_page, ",\"50\"\n", "")),
                  "ncu.log:7: this row has 7 fields");
    CHECK_REFUSED(compared_with(replaced(raw_page, "50\"\n", "5")),
                  "ncu.log:7: a quotation mark is never closed");
    CHECK_REFUSED(compared_with(replaced(raw_page, "\"5\"", "\"0\"")),
                  "two launches have the ID 0");
    CHECK_REFUSED(compared_with(replaced(details_page, "Metric Value", "Average")),
                  "--print-summary");
    CHECK_REFUSED(compared_with(all_replaced(raw_page, "float", "int")),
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
