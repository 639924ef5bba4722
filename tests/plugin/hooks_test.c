// What each hook is told and what its choice does, worked out on tests/data/plain.cfg.
#include "tests/plugin/plugins.h"

#define LOAD(address) "1 R2 LDG.E 1 R4 4 1 " #address " 4; 0 MOV 1 R2 0; "
#define LOADS(loads) KERNEL(.warps = {loads "0 EXIT 0 0"})

static uint64_t cycles(const json_t *kernel) {
    return count_in(kernel, "cycles");
}

static const char *next_line(const char *unit) {
    return write_plugin(
        "next",
        "static uint32_t list(NODE, REQUEST, LanesimOutcome outcome, LanesimPrefetch *lines) {"
        "    lines[0] = (LanesimPrefetch){request->address + 128, 15};"
        "    return 1; }",
        formatted(".kind = LANESIM_PREFETCH, .units = %s, .prefetch = list", unit));
}

TEST(an_observer_is_told_the_pc_warp_block_and_outcome_of_each_request) {
    const char *plugin = write_plugin(
        "spy",
        "static void on_access(NODE, REQUEST, LanesimOutcome outcome) {"
        "    uint64_t *counters = node->counters;"
        "    if (node->unit == LANESIM_SM) counters[outcome == LANESIM_HIT]++;"
        "    if (node->unit != LANESIM_CHANNEL) return;"
        "    counters[2] += request->origin.pc; counters[3] += request->origin.warp;"
        "    counters[4] += request->origin.block + request->origin.sm; }"
        "static void on_fill(NODE, REQUEST) { node->counters[5] += node->unit == LANESIM_L2; }"
        "static void on_issue(NODE, const LanesimRecord *record) {"
        "    if (record->accessing) node->counters[6] += record->addresses[31]; }",
        ".kind = LANESIM_OBSERVER, .access = on_access, .fill = on_fill, .issue = on_issue,"
        ".counters = {\"misses\", \"hits\", \"pc\", \"warp\", \"place\", \"fills\", \"last\"}");
    TestKernel kernel =
        KERNEL(.warps = {"0 EXIT 0 0", "0 NOP 0 0; @40 " LOAD(0x1000) LOAD(0x1000) "0 EXIT 0 0"});
    uint64_t unobserved = cycles(plugged(kernel, NULL, ""));
    const json_t *result = plugged(kernel, plugin, "");
    CHECK_EQUAL(cycles(result), unobserved);
    CHECK_EQUAL(metric_in(result, "spy__misses.sum"), 1);
    CHECK_EQUAL(metric_in(result, "spy__hits.sum"), 1);
    CHECK_EQUAL(metric_in(result, "spy__pc.sum"), 0x40);
    CHECK_EQUAL(metric_in(result, "spy__warp.sum"), 1);
    CHECK_EQUAL(metric_in(result, "spy__place.sum"), 0);
    CHECK_EQUAL(metric_in(result, "spy__fills.sum"), 1);
    CHECK_EQUAL(metric_in(result, "spy__last.sum"), 2 * (0x1000 + 31 * 4));
}

TEST(an_observer_is_told_the_block_sm_and_kernel_and_may_have_globals) {
    const char *plugin = write_plugin(
        "spy",
        "static uint64_t seen;"
        "static void on_access(NODE, REQUEST, LanesimOutcome outcome) {"
        "    if (node->unit != LANESIM_SM) return;"
        "    node->counters[0] += request->origin.block; node->counters[1] += request->origin.sm;"
        "    node->counters[2] += request->origin.kernel; node->counters[3] += ++seen; }",
        ".kind = LANESIM_OBSERVER, .access = on_access,"
        ".counters = {\"blocks\", \"sms\", \"kernels\", \"seen\"}");
    const json_t *result =
        plugged(KERNEL(.warps = {LOAD(0x1000) "0 EXIT 0 0"}, .blocks = 4), plugin, "sm.count=2");
    CHECK_EQUAL(metric_in(result, "spy__blocks.sum"), 0 + 1 + 2 + 3);
    CHECK_EQUAL(metric_in(result, "spy__sms.sum"), 0 + 1 + 0 + 1);
    CHECK_EQUAL(metric_in(result, "spy__kernels.sum"), 4 * 1);
    CHECK_EQUAL(metric_in(result, "spy__seen.sum"), 1 + 2 + 3 + 4);
}

// The kernel is long and wide enough to be shared among threads otherwise.
TEST(a_plugin_with_globals_stays_on_one_thread) {
    const char *plugin = write_plugin(
        "spy",
        "#include <pthread.h>\n"
        "static pthread_t last;"
        "static void on_access(NODE, REQUEST, LanesimOutcome outcome) {"
        "    node->counters[0] += !pthread_equal(last, pthread_self()); last = pthread_self(); }",
        ".kind = LANESIM_OBSERVER, .access = on_access, .counters = {\"changes\"}");
    TestKernel kernel = {.warps = {"200* 1 R1 LDG.E 1 R2 4 1 0x1000 128"}, .blocks = 256};
    const json_t *result = plugged(kernel, plugin, "sm.count=64 --threads=4");
    CHECK_EQUAL(metric_in(result, "spy__changes.sum"), 1);
}

TEST(a_miss_holds_an_mshr_for_nearly_all_of_its_latency) {
    const json_t *result = plugged(LOADS(LOAD(0x1000)), NULL, "sm.count=1");
    double held = metric_in(result, "lanesim__l1_mshr_occupancy.avg") *
                  metric_in(result, "sm__cycles_active.avg");
    CHECK_NEAR(held, metric_in(result, "lanesim__load_latency.avg") - 30, 5);
}

TEST(load_latencies_fall_in_their_buckets) {
    const json_t *result = plugged(LOADS(LOAD(0x1000) LOAD(0x1000) LOAD(0x1000)), NULL, "");
    CHECK_EQUAL(metric_in(result, "lanesim__load_latency_under_64.sum"), 2);
    CHECK_EQUAL(metric_in(result, "lanesim__load_latency_256_to_511.sum"), 1);
    double miss = metric_in(plugged(LOADS(LOAD(0x1000)), NULL, ""), "lanesim__load_latency.avg");
    result = plugged(LOADS(LOAD(0x1000) LOAD(0x1000)), NULL, "");
    CHECK_NEAR(metric_in(result, "lanesim__load_latency.avg"), (miss + 30) / 2, 1e-6);
}

// The second line is asked for just after the first, so it comes a few cycles after its load.
TEST(a_prefetch_is_timely_late_or_useless) {
    const char *plugin = next_line("LANESIM_SM");
    TestKernel timely = LOADS(LOAD(0x1000) "0 NANOSLEEP 0 0 99; " LOAD(0x1080));
    const json_t *result = plugged(timely, plugin, "");
    CHECK_EQUAL(metric_in(result, "lanesim__l1_prefetch_sectors.sum"), 8);
    CHECK_EQUAL(metric_in(result, "lanesim__l1_prefetch_accuracy.pct"), 50);
    CHECK_EQUAL(metric_in(result, "lanesim__l1_prefetch_timeliness.pct"), 100);
    CHECK_EQUAL(metric_in(result, "lanesim__load_latency_under_64.sum"), 1);
    result = plugged(LOADS("1 R3 LDG.E 1 R4 4 1 0x1000 4; " LOAD(0x1080)), plugin, "");
    CHECK_EQUAL(metric_in(result, "lanesim__l1_prefetch_accuracy.pct"), 50);
    CHECK_EQUAL(metric_in(result, "lanesim__l1_prefetch_timeliness.pct"), 0);
    CHECK_EQUAL(metric_in(result, "dram__bytes_read.sum"), 3 * 128);
}

TEST(a_prefetch_by_the_l2_reaches_the_slice_that_has_the_line) {
    TestKernel kernel = LOADS(LOAD(0x1000) "0 NANOSLEEP 0 0 99; " LOAD(0x1080));
    const json_t *result = plugged(kernel, next_line("LANESIM_L2"), "");
    CHECK_EQUAL(metric_in(result, "lanesim__l1_prefetch_sectors.sum"), 0);
    CHECK_EQUAL(metric_in(result, "lanesim__l2_prefetch_sectors.sum"), 8);
    CHECK_EQUAL(metric_in(result, "lanesim__l2_prefetch_accuracy.pct"), 50);
    CHECK_EQUAL(metric_in(result, "lanesim__l2_read_hit_rate.pct"), 50);
}

TEST(a_bypassed_line_is_fetched_again_from_the_next_level) {
    const char *plugin =
        write_plugin("all", "static bool always(NODE, REQUEST) { return true; }",
                     ".kind = LANESIM_BYPASS, .units = LANESIM_SM | LANESIM_L2, .bypass = always");
    TestKernel kernel = LOADS(LOAD(0x1000) LOAD(0x1000));
    CHECK_EQUAL(metric_in(plugged(kernel, plugin, ""), "dram__bytes_read.sum"), 2 * 128);
    const json_t *result = plugged(kernel, plugin, "l2.bypass=none");
    CHECK_EQUAL(metric_in(result, "dram__bytes_read.sum"), 128);
    CHECK_EQUAL(metric_in(result, "lanesim__l2_read_hit_rate.pct"), 50);
}

// Three lines go round a set of two ways. LRU never hits; evicting the newest keeps the first.
TEST(a_replacement_policy_chooses_the_victim_and_hears_of_it) {
    const char *plugin = write_plugin(
        "newest",
        "static void insert(NODE, void *set, uint32_t way, REQUEST) { *(uint32_t *)set = way; }"
        "static uint32_t victim(NODE, void *set, REQUEST) { return *(uint32_t *)set; }"
        "static void evict(NODE, const LanesimEviction *line) {"
        "    node->counters[0] += line->address; }",
        ".kind = LANESIM_REPLACEMENT, .units = LANESIM_L2, .set_bytes = 4, .insert = insert,"
        ".victim = victim, .evict = evict, .counters = {\"addresses\"}");
#define UNCACHED(address) "1 R2 LDG.E.STRONG.GPU 1 R4 4 1 " #address " 4; 0 MOV 1 R2 0; "
    TestKernel kernel = LOADS(UNCACHED(0x1000) UNCACHED(0x2000) UNCACHED(0x3000) UNCACHED(0x1000));
    const char *one_set = "l2.size=256B l2.slices=1 l2.ways=2 l2.dirty_ways=2";
    const json_t *result = plugged(kernel, NULL, one_set);
    CHECK_EQUAL(metric_in(result, "lanesim__l2_evictions.sum"), 2);
    CHECK_EQUAL(metric_in(result, "lanesim__l2_read_hit_rate.pct"), 0);
    result = plugged(kernel, plugin, one_set);
    CHECK_EQUAL(metric_in(result, "lanesim__l2_evictions.sum"), 1);
    CHECK_EQUAL(metric_in(result, "lanesim__l2_read_hit_rate.pct"), 25);
    CHECK_EQUAL(metric_in(result, "newest__addresses.sum"), 0x2000);
}

// Each of ten instructions waits for a cycle whose number is a multiple of 16.
TEST(a_scheduler_can_leave_cycles_unused) {
    const char *plugin = write_plugin(
        "slow",
        "static uint32_t pick(NODE, const LanesimWarps *warps, uint64_t ready) {"
        "    return node->cycle % node->parameters[0] ? LANESIM_NONE : lanesim_lowest(ready); }",
        ".kind = LANESIM_SCHEDULER, .pick_warp = pick, .parameters = {{\"period\", 16, 1, 99}}");
    TestKernel shorter = KERNEL(.warps = {"10* 0 NOP 0 0"});
    TestKernel longer = KERNEL(.warps = {"20* 0 NOP 0 0"});
    uint64_t before = cycles(plugged(shorter, plugin, ""));
    CHECK_EQUAL(cycles(plugged(longer, plugin, "")) - before, 10 * 16);
    before = cycles(plugged(shorter, NULL, ""));
    CHECK_EQUAL(cycles(plugged(shorter, plugin, "slow.period=1")), before);
    CHECK_REFUSED(run_plugged(shorter, plugin, "slow.period=100"), "slow.period");
}

TEST(a_placement_policy_chooses_the_sm_or_waits) {
    const char *plugin =
        write_plugin("last",
                     "static uint32_t place(NODE, const LanesimBlock *block) {"
                     "    return block->running[block->sms - 1] ? LANESIM_NONE : block->sms - 1; }",
                     ".kind = LANESIM_PLACEMENT, .place = place");
    TestKernel kernel = KERNEL(.warps = {"100* 1 R1 FADD 2 R1 R2 0"}, .blocks = 3);
    uint64_t in_turn = cycles(plugged(kernel, NULL, "sm.count=1 sm.max_blocks=1"));
    CHECK(cycles(plugged(kernel, NULL, "sm.count=3")) < in_turn / 2);
    CHECK_EQUAL(cycles(plugged(kernel, plugin, "sm.count=3")), in_turn);
}

// On one bank, requests for two rows alternate. Only reordering finds a row open.
TEST(first_come_first_served_opens_a_row_for_each_request) {
    TestKernel kernel =
        KERNEL(.warps = {"/f 1 R2 LDG.E 1 R4 4 0 0x0 0x400 0x80 0x480; 0 MOV 1 R2 0"});
    const char *settings = "dram.banks=1 dram.interleave=1KiB l2.slices=1";
    const char *rate = "lanesim__dram_row_hit_rate.pct";
    CHECK_EQUAL(metric_in(plugged(kernel, NULL, settings), rate), 50);
    CHECK_EQUAL(metric_in(plugged(kernel, "fcfs", settings), rate), 0);
}

// The last load comes after 20 other lines.
TEST(reuse_distance_counts_the_other_lines_between_two_uses) {
    TestKernel kernel = LOADS(LOAD(0x1000) LOAD(
        0x1000) "/fffff 1 R2 LDG.E 1 R4 4 1 0x8000 128; 0 MOV 1 R2 0; " LOAD(0x1000));
    const json_t *result = plugged(kernel, "reuse", "");
    CHECK_EQUAL(metric_in(result, "reuse__l1_under_16.sum"), 1);
    CHECK_EQUAL(metric_in(result, "reuse__l1_16_to_63.sum"), 1);
}

static json_t *result_with(const char *gpu, const char *trace, const char *threads) {
    return RESULT_OF(trace, "--gpu", gpu, "--threads", threads, "--plugin=ccws", "--plugin=ship",
                     "--plugin=stride", "--plugin=pc-bypass", "--plugin=bcs", "--plugin=fcfs",
                     "--plugin=reuse", "--seed=3");
}

TEST(all_the_examples_together_give_one_result_on_any_number_of_threads) {
    static const char *const runs[][2] = {{"h100", "traces/transpose.lst"},
                                          {"h100", "traces/gemm_wgmma.lst"},
                                          {"mi300a", "traces/labs/waves-mi300a.lst"}};
    for (size_t i = 0; i < COUNT_OF(runs); i++)
        CHECK(same_results(result_with(runs[i][0], runs[i][1], "1"),
                           result_with(runs[i][0], runs[i][1], "3")));
}

TEST(a_seed_moves_the_time_a_little_and_changes_no_count) {
    uint64_t times[3];
    double instructions[3];
    for (unsigned seed = 0; seed < COUNT_OF(times); seed++) {
        const char *option = formatted("--seed=%u", seed);
        json_t *result = RESULT_OF("traces/transpose.lst", "--gpu=h100", option);
        times[seed] = sum_over_kernels(result, "cycles");
        instructions[seed] = metric_in(kernel_at(result, 0), "smsp__inst_executed.sum");
        CHECK(same_results(result, seed ? RESULT_OF("traces/transpose.lst", "--gpu=h100", option)
                                        : RESULT_OF("traces/transpose.lst", "--gpu=h100")));
    }
    CHECK(times[0] != times[1] || times[0] != times[2]);
    CHECK_NEAR(times[1], times[0], times[0] * 0.1);
    CHECK_EQUAL(instructions[1], instructions[0]);
}
