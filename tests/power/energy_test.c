// Energy and the power limit. On tests/data/plain.cfg a cycle is a nanosecond at the full voltage.
#include "sim/power/power.h"
#include "tests/support/browser.h"
#include "tests/support/streams.h"
#include "tests/support/table.h"

#include <math.h>

#define ROUND                                                                                      \
    "energy.logic_percent=100 power.idle=10W power.sm=2W power.lane=0W power.cache=0W "            \
    "energy.issue=100pJ energy.register=1pJ energy.fp32=2pJ energy.sm_cycle=50pJ "                 \
    "energy.dram=1000pJ energy.dram_row=500pJ power.least_voltage=0.5V power.knee_percent=50 "
#define SUMS(count) #count "* 1 R1 FADD 2 R2 R3 0"
#define PICOJOULES(outcome, component)                                                             \
    ((outcome).result.energy.joules[COMPONENT_##component] * 1e12)

TEST(each_component_is_its_count_times_its_cost) {
    Outcome outcome = SIMULATE(.warps = {SUMS(100)}, .settings = ROUND);
    CHECK_NEAR(PICOJOULES(outcome, ISSUE), 101 * 100, 1e-6);
    CHECK_NEAR(PICOJOULES(outcome, REGISTERS), 100 * 32 * 3, 1e-6);
    CHECK_NEAR(PICOJOULES(outcome, FLOAT), 100 * 32 * 2, 1e-6);
    CHECK_NEAR(PICOJOULES(outcome, CLOCKS), outcome.active * 50.0, 1e-6);
    CHECK_NEAR(PICOJOULES(outcome, STATIC), outcome.cycles * 2000.0, 1e-3);
    CHECK_NEAR(PICOJOULES(outcome, IDLE), outcome.cycles * 10000.0, 1e-3);
    CHECK_NEAR(total_joules(&outcome.result.energy) * 1e12,
               10100 + 9600 + 6400 + outcome.active * 50.0 + outcome.cycles * 12000.0, 1e-3);
    outcome = SIMULATE(.warps = {"1 R2 LDG.E 1 R4 4 1 0x1000 4"}, .settings = ROUND);
    CHECK_NEAR(PICOJOULES(outcome, DRAM), 4 * 1000 + 500, 1e-6);
}

TEST(twice_the_work_of_a_unit_takes_twice_its_energy_and_none_of_anothers) {
    static const struct {
        const char *instruction;
        Component component;
    } units[] = {{"1 R2 DADD 2 R4 R6 0", COMPONENT_FP64},
                 {"1 R2 MUFU.RCP 1 R4 0", COMPONENT_SFU},
                 {"1 R8 HMMA.16816.F32 3 R4 R2 R8 0", COMPONENT_TENSOR},
                 {"1 R2 LDS 1 R4 4 1 0x0 4", COMPONENT_SHARED}};
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        Energy once = SIMULATE(.warps = {units[i].instruction}, .settings = ROUND).result.energy;
        Energy twice =
            SIMULATE(.warps = {formatted("2* %s", units[i].instruction)}, .settings = ROUND)
                .result.energy;
        CHECK_NEAR(twice.joules[units[i].component] / once.joules[units[i].component], 2, 1e-9);
        CHECK_NEAR(twice.joules[units[(i + 1) % COUNT_OF(units)].component], 0, 0);
    }
}

TEST(costs_follow_sizes_and_the_square_of_the_voltage) {
    Outcome larger = SIMULATE(.warps = {SUMS(100)}, .settings = ROUND "sm.registers=262144");
    CHECK_NEAR(PICOJOULES(larger, REGISTERS), 2 * 9600, 1e-6);
    Outcome slower = SIMULATE(.warps = {SUMS(100)}, .settings = ROUND, .clock = "750");
    CHECK_NEAR(PICOJOULES(slower, FLOAT), 6400 * 0.75 * 0.75, 1e-6);
    Outcome slowest = SIMULATE(.warps = {SUMS(100)}, .settings = ROUND, .clock = "300");
    CHECK_NEAR(PICOJOULES(slowest, FLOAT), 6400 * 0.5 * 0.5, 1e-6);
}

// With one voltage and only issue costing anything, 5 W are left for 10 nJ an instruction.
#define LIMITED                                                                                    \
    ROUND "power.least_voltage=1V energy.register=0pJ energy.fp32=0pJ energy.sm_cycle=0pJ "        \
          "energy.issue=10nJ power.limit=17W "

TEST(a_kernel_runs_at_the_clock_that_it_could_sustain) {
    KernelResult result = SIMULATE(.warps = {SUMS(9999)}, .settings = LIMITED).result;
    CHECK(result.energy.is_throttled);
    CHECK_NEAR(result.nanoseconds, 10000 * 10 / 5.0, 0.01);
    CHECK_NEAR(result.hertz * result.nanoseconds / 1e9, result.cycles, 0.01);
    CHECK_NEAR(watts_of(&result.energy, result.nanoseconds), 17, 1e-4);
    CHECK(!SIMULATE(.warps = {SUMS(9999)}, .settings = LIMITED, .clock = "base")
               .result.energy.is_throttled);
    result = SIMULATE(.warps = {SUMS(9999)}, .settings = LIMITED, .clock = "1000").result;
    CHECK(!result.energy.is_throttled);
    CHECK_NEAR(result.nanoseconds, result.cycles, 1e-6);
}

TEST(kernels_that_overlap_share_the_limit_and_the_next_starts_at_boost) {
    TestKernel sums = {.warps = {SUMS(49999)}};
    const Played *played = PLAY(.settings = LIMITED, STEPS({1, .kernel = sums}, {2, .kernel = sums},
                                                           {0, .kernel.warps = {SUMS(1)}}));
    CHECK_NEAR(fmax(played->ends[0], played->ends[1]), 2 * 50000 * 10 / 5.0, 8000);
    CHECK(played->results[0].energy.is_throttled && played->results[1].energy.is_throttled);
    CHECK_NEAR(played->results[2].hertz, 1e9, 0);
}

TEST(kernels_that_overlap_and_end_before_a_look_keep_to_the_limit) {
    TestKernel sums = {.warps = {SUMS(999)}};
    const Played *played =
        PLAY(.settings = LIMITED, STEPS({1, .kernel = sums}, {2, .kernel = sums}));
    CHECK(played->results[0].energy.is_throttled && played->results[1].energy.is_throttled);
}

static json_t *throttled(const char *option, const char *another) {
    return RESULT_OF("traces/transpose.lst", "--gpu=h100", "--set=power.limit=170W",
                     "--set=dram.bandwidth=100GB/s", "--cache-control=flush", option, another);
}

static double field_of(const json_t *object, const char *name) {
    return json_number_value(json_object_get(object, name));
}

TEST(dram_keeps_its_speed_when_the_core_is_throttled) {
    json_t *result = throttled("--threads=1", NULL);
    const json_t *kernel = kernel_at(result, 0);
    double megahertz = field_of(kernel, "clock_mhz");
    json_t *locked = throttled(formatted("--clock=%.3f", megahertz), NULL);
    CHECK(megahertz < 0.8 * 1980);
    CHECK_NEAR(field_of(kernel, "time_ns") / field_of(kernel_at(locked, 0), "time_ns"), 1, 0.07);
    json_decref(locked);
    CHECK(same_results(result, throttled("--threads=3", NULL)));
}

TEST(a_result_is_the_sum_of_its_parts_in_both_models) {
    json_t *result = RESULT_OF("traces/transpose.lst", "--gpu=h200", "--mode=both", "--csv",
                               scratch("result.csv"), "--html", scratch("page.html"), "--timeline",
                               scratch("timeline.json"));
    json_t *rows = read_table(scratch("result.csv"), "energy_j");
    double whole = 0;
    for (size_t i = 0; i < kernel_count(result); i++) {
        const json_t *kernel = kernel_at(result, i), *part;
        const char *name;
        double joules = field_of(kernel, "energy_j"), sum = 0;
        json_object_foreach(json_object_get(kernel, "components"), name, part) sum +=
            field_of(part, "energy_j");
        CHECK_NEAR(sum / joules, 1, 1e-9);
        CHECK_NEAR(field_of(kernel, "power_w") * field_of(kernel, "time_ns") / 1e9 / joules, 1,
                   1e-9);
        CHECK_NEAR(number_in_row(json_array_get(rows, i), "energy_j") / joules, 1, 1e-9);
        CHECK_NEAR(field_of(json_object_get(kernel, "analytic"), "energy_j") / joules, 1, 0.25);
        whole += joules;
    }
    CHECK_NEAR(field_of(result, "energy_j") / whole, 1, 1e-9);
    CHECK_STRING(string_in(result, "power_model"), "fitted");
    CHECK_EQUAL(occurrences(read_whole(scratch("page.html"), NULL), ">Power over time<") > 0, true);
    CHECK_CONTAINS(read_whole(scratch("timeline.json"), NULL), "\"ph\":\"C\",\"name\":\"Power\"");
    json_decref(rows);
    json_decref(result);
}

TEST(a_gpu_with_no_measurements_or_no_model_says_so) {
    CHECK_CONTAINS(LANESIM("run", "traces/saxpy", "--gpu=t4").out,
                   "for random data; an estimate, as this GPU has no power measurements");
    json_t *result = RESULT_OF("traces/saxpy", "--set=power.idle=0W", "--set=power.limit=0W");
    CHECK_STRING(string_in(result, "power_model"), "none");
    CHECK(!json_object_get(kernel_at(result, 0), "energy_j"));
    json_decref(result);
}

TEST(a_limit_below_idle_power_is_refused) {
    CHECK_REFUSED(LANESIM("run", "traces/saxpy", "--gpu=h100", "--set=power.limit=50W"),
                  "above what the idle GPU draws");
}

TEST(a_preset_with_the_older_key_for_the_limit_still_opens) {
    const char *gpus[] = {
        "h100", write_scratch("a.cfg", "base = \"h100\"; tensor = { power_clock = \"1530MHz\"; };"),
        write_scratch("b.cfg", "base = \"h100\"; tensor = { power_clock = \"0MHz\"; };")};
    for (size_t i = 0; i < COUNT_OF(gpus); i++) {
        Finished run = LANESIM("model", "gemm", "--m=8k", "--n=8k", "--k=8k", "--dtype=bf16",
                               "--gpu", gpus[i]);
        CHECK_EQUAL(run.status, 0);
        CHECK_EQUAL(occurrences(run.out, "the power limit holds it"), i < 2);
        CHECK_EQUAL(occurrences(run.err, "has replaced tensor.power_clock"), i == 1);
    }
}

// The key never changed the time of a trace.
TEST(a_sweep_of_the_older_key_for_the_limit_still_runs) {
    const char *study = write_scratch(
        "study.cfg",
        formatted("gpu = \"h100\"; traces = [ \"%s\" ]; vary = ( { key = \"tensor.power_clock\";"
                  "values = [ \"900MHz\", \"2x\" ]; } );",
                  (char *)keep(realpath("traces/saxpy", NULL))));
    CHECK_EQUAL(LANESIM("sweep", study, "--out", scratch("out")).status, 0);
    json_t *rows = read_table(scratch("out/results.csv"), "point");
    json_t *plain = RESULT_OF("traces/saxpy", "--gpu=h100");
    CHECK_NEAR(number_in_row(ROW_WITH(rows, "tensor.power_clock", "900MHz"), "cycles"),
               count_in(kernel_at(plain, 0), "cycles"), 0);
    json_decref(plain);
    json_decref(rows);
}

TEST(a_sweep_gives_energy_and_energy_delay) {
    const char *study = write_scratch(
        "study.cfg", formatted("gpu = \"h100\"; traces = [ \"%s\" ]; baseline = \"clock=1980\";"
                               "vary = ( { key = \"clock\"; values = [ 1000, 1980 ]; } );",
                               (char *)keep(realpath("traces/gemm_wgmma.lst", NULL))));
    CHECK_EQUAL(LANESIM("sweep", study, "--out", scratch("out")).status, 0);
    json_t *rows = read_table(scratch("out/results.csv"), "point");
    json_t *points = read_table(scratch("out/points.csv"), "point");
    const json_t *slow = ROW_WITH(rows, "clock", "1000"), *fast = ROW_WITH(rows, "clock", "1980");
    const json_t *point = ROW_WITH(points, "clock", "1000");
    CHECK_NEAR(number_in_row(point, "energy"),
               number_in_row(slow, "energy_j") / number_in_row(fast, "energy_j"), 1e-5);
    CHECK_NEAR(number_in_row(point, "energy_delay"),
               number_in_row(slow, "energy_delay_js") / number_in_row(fast, "energy_delay_js"),
               1e-5);
    CHECK_CONTAINS(read_whole(scratch("out/figures/h100-clock-energy.svg"), NULL), "energy-delay");
    json_decref(points);
    json_decref(rows);
}
