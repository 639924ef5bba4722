// A screen trusts the analytical model to say which way a key moves the time.
#include "sim/analytic/estimate.h"
#include "tests/exec/cuda.h"
#include "tests/support/kernel.h"

#include <fnmatch.h>
#include <math.h>

typedef struct {
    const char *trace, *gpu;
    const char *keys; // a pattern
    const char *options[4];
} Workload;

typedef struct {
    double simulated, estimated;
} Times;

// Both are 0 if the setting is refused.
static Times times_of(const Workload *workload, const char *setting) {
    const char *words[12] = {"run",         workload->trace, "--mode=both",
                             "--threads=1", "--json=-",      formatted("--gpu=%s", workload->gpu)};
    size_t count = 6;
    for (size_t i = 0; i < COUNT_OF(workload->options) && workload->options[i]; i++)
        words[count++] = workload->options[i];
    words[count] = setting;
    json_t *result = json_loads(run_lanesim(words).out, 0, NULL);
    Times times = {0};
    for (size_t i = 0; i < kernel_count(result); i++) {
        const json_t *kernel = kernel_at(result, i);
        times.simulated += json_number_value(json_object_get(kernel, "time_ns"));
        times.estimated +=
            json_number_value(json_object_get(json_object_get(kernel, "analytic"), "time_ns"));
    }
    json_decref(result);
    return times;
}

static void check_setting(const Workload *workload, Times usual, const char *setting) {
    Times times = times_of(workload, formatted("--set=%s", setting));
    if (!times.simulated)
        return;
    double simulated = log(times.simulated / usual.simulated);
    double estimated = log(times.estimated / usual.estimated);
    // An estimate stays level while another resource is its limit, so it can miss a small effect.
    bool misses = fabs(simulated) > 0.125 && estimated * copysign(1, simulated) < 0.005;
    bool opposes = fabs(estimated) > 0.05 && simulated * copysign(1, estimated) < -0.02;
    CHECK_STRING(misses || opposes
                     ? formatted("%s, %s: %.2f times as long, but %.2f by the estimate",
                                 workload->trace, setting, exp(simulated), exp(estimated))
                     : "",
                 "");
}

static void check_workload(const Workload *workload) {
    Config config;
    load_test_gpu(&config, workload->gpu, "", NULL);
    for (size_t i = 0; i < COUNT_OF(workload->options) && workload->options[i]; i++) {
        Error error = {0};
        REQUIRE(!starts_with(workload->options[i], "--set=") ||
                config_override(&config, workload->options[i] + strlen("--set="), &error));
    }
    Times usual = times_of(workload, NULL);
    REQUIRE(usual.simulated > 0 && usual.estimated > 0);
    for (KeyId key = 0; key < CONFIG_KEY_COUNT; key++) {
        const KeyInfo *info = &config_keys[key];
        uint64_t value = config_value(&config, key);
        if (!estimate_follows(info->name) || fnmatch(workload->keys, info->name, FNM_EXTMATCH) != 0)
            continue;
        const uint64_t others[] = {info->type.kind >= VALUE_FLAG ? !value : value / 2,
                                   info->type.kind >= VALUE_FLAG ? value : value * 2};
        for (size_t i = 0; i < COUNT_OF(others); i++) {
            Text text = {0};
            text_add(&text, "%s=", info->name);
            config_format(&config, key, others[i], &text);
            keep(text.items);
            if (others[i] != value)
                check_setting(workload, usual, text.items);
        }
    }
    config_free(&config);
}

TEST(on_arithmetic_each_key_moves_the_estimate_as_it_does_the_cycle_model) {
    static const Workload workloads[] = {
        {"traces/mandelbrot.lst", "h100", "@(sm|icache|constant|launch|clock).*", {0}},
        {"traces/gemm_mma.lst", "a100", "@(sm|shared|lsu|l1|tensor).*", {0}},
        {"traces/gemm_wgmma.lst", "h100", "!(sm.*|llc.*|host.*|capture.*)", {0}},
        {"traces/gemm_tcgen05.lst", "b200", "@(tensor|tmem|tma|mbarrier|fence).*", {0}},
        {"traces/wave_sum.lst", "mi300a", "@(sm|shared|llc|l2|launch).*", {0}}};
    for (size_t i = 0; i < COUNT_OF(workloads); i++)
        check_workload(&workloads[i]);
}

TEST(on_a_triad_each_key_moves_the_estimate_as_it_does_the_cycle_model) {
    if (!have_cuda_tools())
        return;
    const char *trace = scratch("triad.lst");
    REQUIRE(LANESIM("exec", "--gpu=h100", "--mode=functional", "--save-trace", trace, "--",
                    "tests/analytic/triad.cu")
                .status == 0);
    check_workload(&(Workload){trace,
                               "h100",
                               "@(l1|l2|dram|crossbar|launch|lsu|clock).*",
                               {"--cache-control=flush", "--set=dram.bandwidth=800GB/s"}});
    check_workload(&(Workload){trace, "h100", "l2.@(private|partitions|size)", {0}});
}
