#include "sim/config/preset.h"
#include "tests/support/cli.h"
#include "tests/support/kernel.h"

TEST(values_are_read_in_real_units) {
    Config config;
    load_test_gpu(&config, "h100",
                  "l2.size=25MiB dram.bandwidth=1.6TB/s sm.sfu_lanes=32 dram.latency=0.15us "
                  "clock.base=1.2GHz l1.size=262144",
                  "base");
    CHECK_EQUAL(config.l2_size, 25 << 20);
    CHECK_EQUAL(config.dram_bandwidth, GBPS(1600));
    CHECK_EQUAL(config.sm_sfu_lanes, 32);
    CHECK_EQUAL(config.dram_latency, 150000);
    CHECK_EQUAL(config.core_clock, MHZ(1200));
    CHECK_EQUAL(config.l1_size, KIB(256));
    config_free(&config);
}

TEST(every_preset_value_has_an_origin_and_reads_back_as_printed) {
    size_t presets = 0;
    for (const BuiltInPreset *preset = built_in_presets; preset->name; preset++, presets++) {
        Config config;
        load_test_gpu(&config, preset->name, NULL, NULL);
        for (KeyId key = 0; key < CONFIG_KEY_COUNT; key++) {
            const char *origin = config.provenance[key].origin;
            CHECK(starts_with(origin, "measured: ") || starts_with(origin, "documented: ") ||
                  starts_with(origin, "fitted: ") || starts_with(origin, "estimated"));
            Text text = {0};
            uint64_t value = 0;
            config_format(&config, key, config_value(&config, key), &text);
            CHECK(config_parse(&config, key, keep(text.items), &value));
            CHECK_EQUAL(value, config_value(&config, key));
        }
        config_free(&config);
    }
    CHECK_EQUAL(presets, 17);
}

TEST(derived_peaks_match_the_datasheets) {
    CHECK_CONTAINS(LANESIM("gpus", "v100").out, "Tensor FP16                  125.3 TFLOP/s");
    CHECK_CONTAINS(LANESIM("gpus", "t4").out, "Tensor FP16                   65.1 TFLOP/s");
    CHECK_CONTAINS(LANESIM("gpus", "a100").out, "Tensor FP16                  311.9 TFLOP/s");
    CHECK_CONTAINS(LANESIM("gpus", "h100", "--clock", "1830").out,
                   "Tensor FP16                  989.4 TFLOP/s");
    CHECK_CONTAINS(LANESIM("gpus", "h200", "--set", "sm.count=66").out,
                   "66           set by --set");
    CHECK_CONTAINS(LANESIM("gpus", "h100").out, "\n  Launch ");
    CHECK_CONTAINS(LANESIM("gpus").out, "a100-40gb");
}

TEST(a_preset_says_whether_applications_were_timed_on_it) {
    CHECK_CONTAINS(LANESIM("gpus", "h100").out, "against hardware: 89 HeCBench programs");
    CHECK_CONTAINS(LANESIM("gpus", "h200").out, "against hardware: none"); // built on h100
    const char *unchecked = strstr(LANESIM("gpus").out, "compared with hardware on:");
    REQUIRE(unchecked);
    CHECK_CONTAINS(unchecked, " h200");
    CHECK(!strstr(unchecked, " mi300a"));
}

static double peak_of(const char *gpu, const char *name) {
    const char *row = strstr(LANESIM("gpus", gpu).out, formatted("\n  %-24s", name));
    return row ? strtod(row + strlen("\n  ") + 24, NULL) : 0;
}

// AMD's figures for the MI250X are for both of its dies. A peak of 0 is one that is not printed.
TEST(derived_peaks_match_the_datasheets_of_amd) {
    static const char *const names[] = {"FP64",        "FP32",        "Tensor FP64", "Tensor FP32",
                                        "Tensor TF32", "Tensor FP16", "Tensor BF16", "Tensor FP8",
                                        "Tensor INT8", "DRAM"};
    static const struct {
        const char *gpu;
        double dies, peaks[COUNT_OF(names)];
    } sheets[] = {
        {"mi250x", 2, {47.9, 95.7, 95.7, 95.7, 0, 383, 383, 0, 383, 3276.8}},
        {"mi300a", 1, {61.3, 122.6, 122.6, 122.6, 490.3, 980.6, 980.6, 1961.2, 1961.2, 5324.8}},
        {"mi300x", 1, {81.7, 163.4, 163.4, 163.4, 653.7, 1307.4, 1307.4, 2614.9, 2614.9, 5324.8}},
    };
    for (size_t i = 0; i < COUNT_OF(sheets); i++) {
        for (size_t j = 0; j < COUNT_OF(names); j++)
            CHECK_NEAR(peak_of(sheets[i].gpu, names[j]) * sheets[i].dies, sheets[i].peaks[j], 0.11);
    }
}

// NVIDIA's white papers, for FP32 sums. Their figures are rounded to three or four digits.
TEST(derived_peaks_match_the_datasheets_of_the_graphics_chips) {
    static const char *const names[] = {"FP32",       "Tensor TF32", "Tensor FP16", "Tensor BF16",
                                        "Tensor FP8", "Tensor INT8", "Tensor FP4",  "DRAM"};
    static const struct {
        const char *gpu;
        double peaks[COUNT_OF(names)];
    } sheets[] = {
        {"rtx3080", {29.8, 29.8, 59.5, 59.5, 0, 238, 0, 760}},
        {"a10", {31.2, 62.5, 125, 125, 0, 250, 0, 600}},
        {"rtx4090", {82.6, 82.6, 165.2, 165.2, 330.3, 660.6, 0, 1008}},
        {"rtx5090", {104.8, 104.8, 209.5, 209.5, 419, 838, 1676, 1792}},
    };
    for (size_t i = 0; i < COUNT_OF(sheets); i++) {
        for (size_t j = 0; j < COUNT_OF(names); j++)
            CHECK_NEAR(peak_of(sheets[i].gpu, names[j]), sheets[i].peaks[j],
                       sheets[i].peaks[j] / 500);
    }
}

TEST(code_for_a_graphics_chip_chooses_a_geforce) {
    CHECK_STRING(preset_for_arch(80), "a100");
    CHECK_STRING(preset_for_arch(86), "rtx3080");
    CHECK_STRING(preset_for_arch(89), "rtx4090");
    CHECK_STRING(preset_for_arch(120), "rtx5090");
}

static Finished load_file(const char *text) {
    return LANESIM("gpus", write_scratch("gpu.cfg", text));
}

TEST(a_file_can_build_on_a_preset_or_another_file) {
    write_scratch("half.cfg",
                  "\xef\xbb\xbf"
                  "base = \"h100\";\r\nsm = { count = 66; };\r\nl2 = { size = \"25MiB\"; };");
    Config config;
    load_test_gpu(
        &config,
        write_scratch("slow.cfg", "base = \"half.cfg\"; sm = { count = (33, \"estimated\"); };"),
        NULL, NULL);
    CHECK_EQUAL(config.sm_count, 33);
    CHECK_EQUAL(config.l2_size, MIB(25));
    CHECK_EQUAL(config.sm_fma_lanes, 128);
    config_free(&config);
}

TEST(a_stored_preset_with_no_base_still_loads) {
    Config config;
    load_test_gpu(&config, "tests/data/version1.cfg", NULL, NULL);
    CHECK_EQUAL(config.sm_count, 56);
    CHECK_EQUAL(config.dram_bandwidth, GBPS(732));
    config_free(&config);
}

// Bug table, row 12.
TEST(bad_settings_are_refused_with_file_line_and_range) {
    static const char *const cases[][2] = {
        {"sm = {\n count = [1, 2]; };", "gpu.cfg:3: sm.count must be one value"},
        {"sm = {\n cuont = 4; };", "gpu.cfg:3: unknown key 'sm.cuont'; did you mean 'sm.count'?"},
        {"l1 = { latency = 0; };",
         "gpu.cfg:2: l1.latency is '0', but must be whole cycles from 2 to 10000"},
        {"l2 = { latency = 2000000000; };",
         "gpu.cfg:2: l2.latency is '2000000000', but must be whole cycles from 1 to"},
        {"sm = { count = 4294967297; };", "gpu.cfg:2: sm.count is"},
        {"sm = { count = -4; };", "gpu.cfg:2: sm.count is '-4'"},
        {"sm = { count = 1.5; };", "gpu.cfg:2: sm.count is '1.5'"},
        {"dram = { bandwidth = 1600; };", "must be a bandwidth from 1GB/s"},
        {"sm = { scheduler = \"fast\"; };",
         "must be greedy-then-youngest, gto, lrr, two-level, oldest or a policy from --plugin"},
        {"\n\nsm = { count = ; };", "gpu.cfg:4: syntax error"},
        {"count = 4;", "gpu.cfg:2: unknown setting 'count'"},
        {"@include \"/\"", "gpu.cfg:2: @include is not supported; in a GPU's file, use base"},
        {"\nshared = { size = \"300KiB\"; };", "gpu.cfg:3: l1.size is 256KiB, but must be enough"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        CHECK_REFUSED(load_file(formatted("base = \"h100\";\n%s\n", cases[i][0])), cases[i][1]);
    CHECK_REFUSED(load_file("sm = { count = 4; };"), "gpu.cfg: the key gpu.arch is missing");
    CHECK_REFUSED(load_file("base = \"gpu.cfg\";"), "gpu.cfg:1: the chain of bases goes round");
    CHECK_REFUSED(load_file("base = \"h1000\";"),
                  "gpu.cfg:1: 'h1000' is neither a preset nor a file; did you mean 'h100'?");
}

// Bug table, row 11.
TEST(impossible_geometry_is_refused_with_the_nearest_valid_size) {
    CHECK_REFUSED(LANESIM("gpus", "h100", "--set", "l2.size=50MB"),
                  "the nearest valid value is 48828KiB");
    CHECK_REFUSED(LANESIM("gpus", "h100", "--set", "l2.size=4KiB"),
                  "the nearest valid value is 160KiB");
    CHECK_REFUSED(LANESIM("gpus", "h100", "--set", "dram.interleave=384"),
                  "--set: dram.row_size is 1KiB");
    CHECK_REFUSED(LANESIM("gpus", "h100", "--set", "l2.fetch_size=96"), "32, 64 or 128");
    CHECK_REFUSED(LANESIM("gpus", "h100", "--set", "dram.activate=5us"),
                  "the nearest valid value is 975ns");
    CHECK_REFUSED(LANESIM("gpus", "h100", "--set", "l2.size"), "expected KEY=VALUE");
    CHECK_REFUSED(LANESIM("gpus", "h100", "--clock", "0"), "is not boost, base or a frequency");
}

TEST(the_reference_pages_are_up_to_date) {
    CHECK_STRING(read_whole("docs/keys.md", NULL), LANESIM("help", "keys").out);
    CHECK_STRING(read_whole("docs/metrics.md", NULL), LANESIM("help", "metrics").out);
}
