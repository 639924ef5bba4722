// --format accelsim, read as Accel-Sim's scripts read their own simulator's output.
#include "sim/config/value.h"
#include "tests/support/browser.h"

#include <regex.h>

// The pattern's group, in the last line that matches.
static double last_value(const char *output, const char *pattern) {
    regex_t compiled;
    regmatch_t parts[2];
    double value = -1;
    REQUIRE(regcomp(&compiled, pattern, REG_EXTENDED | REG_NEWLINE) == 0);
    for (const char *at = output; regexec(&compiled, at, 2, parts, 0) == 0; at += parts[0].rm_eo)
        value = strtod(at + parts[1].rm_so, NULL);
    regfree(&compiled);
    return value;
}

static double statistic(const char *output, const char *name) {
    return last_value(output, formatted("^%s *= *([0-9.]+)", name));
}

static double sum_of_metric(const json_t *result, const char *name) {
    return metric_in(kernel_at(result, 0), name) + metric_in(kernel_at(result, 1), name);
}

TEST(accelsims_statistics_are_running_totals_of_our_own) {
    const char *trace = "traces/transpose.lst";
    json_t *result = RESULT_OF(trace, "--stop-after=2", "--cache-control=flush");
    const json_t *last = kernel_at(result, 1);
    const char *out =
        LANESIM("run", trace, "--stop-after=2", "--cache-control=flush", "--format=accelsim").out;
    CHECK_EQUAL(occurrences(out, "\nkernel_name = "), 2);
    CHECK_CONTAINS(
        out, formatted("\nkernel_name = %s \nkernel_launch_uid = 2", string_in(last, "mangled")));
    CHECK_EQUAL(statistic(out, "gpu_sim_cycle"), count_in(last, "cycles"));
    CHECK_EQUAL(statistic(out, "gpu_tot_sim_cycle"), sum_over_kernels(result, "cycles"));
    CHECK_EQUAL(statistic(out, "gpu_tot_sim_insn"),
                sum_over_kernels(result, "thread_instructions"));
    CHECK_EQUAL(statistic(out, "gpgpu_n_tot_w_icount"),
                sum_over_kernels(result, "warp_instructions"));
    CHECK_EQUAL(statistic(out, "gpgpu_n_tot_thrd_icount"),
                32 * sum_over_kernels(result, "warp_instructions"));
    CHECK_EQUAL(statistic(out, "gpu_tot_issued_cta"), 2 * 32 * 32);
    CHECK_NEAR(statistic(out, "gpu_ipc"),
               (double)count_in(last, "thread_instructions") / (double)count_in(last, "cycles"),
               1e-3);
    CHECK_NEAR(last_value(out, "^gpu_occupancy = (.*)%"),
               metric_in(last, "sm__warps_active.avg.pct_of_peak_sustained_active"), 1e-3);
    CHECK_EQUAL(32 * statistic(out, "total dram reads"),
                sum_of_metric(result, "dram__bytes_read.sum"));
    CHECK_EQUAL(statistic(out, "gpgpu_n_shmem_bkconflict"), 31 * 1024 * 1024 / 32);
    CHECK_EQUAL(
        statistic(out, "\tTotal_core_cache_stats_breakdown\\[GLOBAL_ACC_R]\\[TOTAL_ACCESS]"),
        2 * MIB(4) / 32);
    CHECK_EQUAL(statistic(out, "L2_total_cache_accesses"),
                sum_of_metric(result, "lts__t_sectors_srcunit_tex.sum"));
    CHECK(last_value(out, "^L2_BW *= *(.*) GB/Sec") > 100);
    CHECK(last_value(out, "^gpgpu_simulation_time = .*\\(([0-9]+) sec\\)") >= 1);
    CHECK(last_value(out, "^gpgpu_simulation_rate = (.*) \\(inst/sec\\)") > 0);
    CHECK_CONTAINS(out, "GPGPU-Sim: *** exit detected ***");
    json_decref(result);
}

TEST(a_run_that_fails_lacks_the_line_that_scripts_take_for_success) {
    Finished finished = LANESIM("run", "traces/saxpy", "--format=accelsim", "--max-cycles=10");
    CHECK_EQUAL(finished.status, 1);
    CHECK(!strstr(finished.out, "exit detected"));
    CHECK_REFUSED(LANESIM("run", "traces/saxpy", "--format=accelsim", "--mode=analytic"),
                  "--format");
}
