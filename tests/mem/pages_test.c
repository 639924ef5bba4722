// TLBs, homes and migration. On tests/data/plain.cfg a cycle is a nanosecond. Here the link takes
// 500 each way, and 1,024 for a page of 64 KiB.
#include "isa/cache_policy.h"
#include "tests/exec/cuda.h"
#include "tests/plugin/plugins.h"
#include "tests/support/streams.h"

#define LINK                                                                                       \
    "host.link_bandwidth=64GB/s host.link_latency=1us host.copy_latency=2us "                      \
    "pages.fault_latency=20us "
#define LOAD(address) "1 R2 LDG.E.STRONG.GPU 1 R4 4 1 " #address " 4; 0 MOV 1 R2 0"
#define PAGES(change, address, bytes)                                                              \
    { 1, .command = pages_command(PAGES_##change, address, bytes) }
#define RUN(program)                                                                               \
    {                                                                                              \
        1, .kernel.warps = { program }                                                             \
    }
#define MANAGED(bytes) PAGES(ALLOCATE_MANAGED, 0, bytes), PAGES(HOST_TOUCH, 0, bytes)

enum { PAGE = 64 << 10, MOVE = 500 + 1024 + 500, FAULT = 20000 };

static Cycle usual(const char *program) {
    return PLAY(STEPS(RUN(program)))->results[0].cycles;
}

TEST(a_miss_in_a_tlb_adds_its_latency_and_then_a_walk) {
    const char *twice = LOAD(0x1000) "; " LOAD(0x1080);
    Cycle before = usual(twice);
#define TLBS                                                                                       \
    "tlb.latency=30ns tlb.walk_latency=200ns tlb.sm_entries=1 tlb.entries=2 dram.refresh_time=0ns"
    CHECK_EQUAL(
        PLAY(.settings = TLBS, STEPS(PAGES(ALLOCATE, 0, MIB(2)), RUN(twice)))->results[1].cycles,
        before);
    CHECK_EQUAL(
        PLAY(.settings = TLBS, STEPS(PAGES(ALLOCATE, 0, MIB(4)), RUN(twice)))->results[1].cycles,
        before + 30);
    const KernelResult *walked =
        &PLAY(.settings = TLBS, STEPS(PAGES(ALLOCATE, 0, MIB(64)), RUN(twice)))->results[1];
    CHECK_EQUAL(walked->cycles, before + 30 + 200);
    CHECK_EQUAL(walked->counters.sm_tlb_misses, 1);
    CHECK_EQUAL(walked->counters.page_walks, 1);
}

TEST(a_first_touch_faults_and_moves_the_page_once) {
    Cycle before = usual(LOAD(0x1000));
    const Played *played =
        PLAY(.settings = LINK, STEPS(MANAGED(PAGE), RUN(LOAD(0x1000)), RUN(LOAD(0x2000))));
    CHECK_EQUAL(played->results[2].cycles, before + FAULT + MOVE);
    CHECK_EQUAL(played->results[2].counters.bytes_migrated_in, PAGE);
    CHECK_EQUAL(played->results[3].counters.page_faults, 0);
    CHECK(played->results[3].cycles < before + 20);
}

TEST(a_page_that_nothing_has_touched_has_no_bytes_to_move) {
    Cycle before = usual(LOAD(0x1000));
    CHECK_EQUAL(PLAY(.settings = LINK, STEPS(PAGES(ALLOCATE_MANAGED, 0, PAGE), RUN(LOAD(0x1000))))
                    ->results[1]
                    .cycles,
                before + FAULT + 1000);
}

TEST(nothing_moves_where_there_is_one_memory) {
    Cycle before = usual(LOAD(0x1000));
    CHECK_EQUAL(
        PLAY(.settings = LINK "host.unified_memory=true", STEPS(MANAGED(PAGE), RUN(LOAD(0x1000))))
            ->results[2]
            .cycles,
        before);
}

TEST(a_prefetch_takes_as_long_as_a_copy_of_what_is_missing) {
    Cycle before = usual(LOAD(0x1000));
    const Played *played =
        PLAY(.settings = LINK, STEPS(MANAGED(4 * PAGE), PAGES(PREFETCH_TO_GPU, 0, PAGE),
                                     PAGES(PREFETCH_TO_GPU, 0, 4 * PAGE), RUN(LOAD(0x1000)),
                                     PAGES(PREFETCH_TO_HOST, 0, 2 * PAGE)));
    CHECK_NEAR(played->ends[2], 2000 + 1024, 0.01);
    CHECK_NEAR(played->ends[3] - played->ends[2], 2000 + 3 * 1024, 0.01);
    CHECK_EQUAL(played->results[4].cycles, before);
    CHECK_NEAR(played->ends[5] - played->ends[4], 2000 + 2 * 1024, 0.01);
}

TEST(another_stream_faults_on_a_page_that_is_still_being_prefetched) {
    const Played *played =
        PLAY(.settings = LINK, STEPS(MANAGED(64 * PAGE), PAGES(PREFETCH_TO_GPU, 0, 64 * PAGE),
                                     {2, .kernel.warps = {LOAD(0x3f0000)}, .after = 2}));
    CHECK_EQUAL(played->results[3].counters.page_faults, 1);
}

TEST(a_copy_on_the_gpu_reads_the_hosts_pages_over_the_link) {
    Command copy = {.kind = COMMAND_COPY_ON_DEVICE, .to = {bit(40)}, .extent = {4 * PAGE, 1, 1}};
    const Played *played =
        PLAY(.settings = LINK, STEPS(MANAGED(4 * PAGE), {1, .command = copy},
                                     PAGES(PREFETCH_TO_GPU, 0, 4 * PAGE), {1, .command = copy}));
    CHECK_NEAR(played->ends[2] - played->ends[1], played->ends[4] - played->ends[3] + 4 * 1024,
               0.01);
}

TEST(a_fill_fetches_the_pages_of_its_rows_and_not_those_between) {
    Command fill = {.kind = COMMAND_FILL, .to = {0, 3 * PAGE}, .extent = {4, 2, 1}};
    const Played *played =
        PLAY(.settings = LINK, STEPS(MANAGED(4 * PAGE), {1, .command = fill}, {1, .command = fill},
                                     RUN(LOAD(0x30000)), RUN(LOAD(0x10000))));
    CHECK_NEAR(played->ends[2] - played->ends[1], played->ends[3] - played->ends[2] + 2 * 1024,
               0.01);
    CHECK_EQUAL(played->results[4].counters.page_faults, 0);
    CHECK_EQUAL(played->results[5].counters.page_faults, 1);
}

// All but two pages of the GPU's memory are taken. The third to come pushes out the least recently
// used, which is the second.
#define CROWDED PAGES(ALLOCATE, bit(40), MIB(1024) - 2 * PAGE), MANAGED(3 * PAGE)
#define IN_TURN RUN(LOAD(0x0) "; " LOAD(0x10000) "; " LOAD(0x0)), RUN(LOAD(0x20000)), RUN(LOAD(0x0))

TEST(an_eviction_writes_a_page_back_first_unless_the_host_has_a_copy) {
    const Played *played = PLAY(.settings = LINK "dram.size=1GiB", STEPS(CROWDED, IN_TURN));
    KernelResult evicting = played->results[4];
    CHECK_EQUAL(evicting.counters.pages_evicted, 1);
    CHECK_EQUAL(evicting.counters.bytes_migrated_out, PAGE);
    CHECK_EQUAL(played->results[5].counters.page_faults, 0);
    CHECK_EQUAL(evicting.cycles,
                PLAY(.settings = LINK, STEPS(CROWDED, IN_TURN))->results[4].cycles + MOVE);
    played = PLAY(.settings = LINK "dram.size=1GiB",
                  STEPS(CROWDED, PAGES(SET_READ_MOSTLY, 0, 3 * PAGE), IN_TURN));
    CHECK_EQUAL(played->results[5].counters.pages_evicted, 1);
    CHECK_EQUAL(played->results[5].cycles, evicting.cycles - MOVE);
}

TEST(advice_keeps_a_page_on_the_host) {
    const KernelResult *result =
        &PLAY(.settings = LINK,
              STEPS(MANAGED(PAGE), PAGES(PREFER_HOST, 0, PAGE), RUN(LOAD(0x1000))))
             ->results[3];
    CHECK_EQUAL(result->counters.page_faults + result->counters.dram_sectors_read, 0);
    CHECK_EQUAL(result->counters.busy[RESOURCE_FROM_HOST], ticks_of(2));
}

TEST(a_page_that_is_accessed_by_the_gpu_stays_on_the_host_unless_it_prefers_the_gpu) {
#define ACCESSED MANAGED(PAGE), PAGES(SET_ACCESSED_BY_GPU, 0, PAGE)
    const Played *played = PLAY(.settings = LINK, STEPS(ACCESSED, RUN(LOAD(0x1000))));
    CHECK_EQUAL(played->results[3].counters.page_faults, 0);
    CHECK_EQUAL(played->results[3].counters.busy[RESOURCE_FROM_HOST], ticks_of(2));
    played = PLAY(.settings = LINK, STEPS(ACCESSED, PAGES(PREFER_GPU, 0, PAGE), RUN(LOAD(0x1000))));
    CHECK_EQUAL(played->results[4].counters.bytes_migrated_in, PAGE);
}

TEST(first_touch_keeps_a_page_in_the_partition_that_uses_it) {
    TestKernel kernel = KERNEL(.warps = {"1 R2 LDG.E 1 R4 4 1 0x10000 128"});
    const char *far = "lts__t_sectors.sum";
    CHECK_EQUAL(metric_in(plugged(kernel, NULL, "l2.partitions=2"), far), 32 + 16);
    CHECK_EQUAL(metric_in(plugged(kernel, NULL, "l2.partitions=2 pages.policy=first-touch"), far),
                32);
    CHECK_REFUSED(
        run_plugged(kernel,
                    write_plugin("far",
                                 "static uint32_t home(NODE, const LanesimPage *page, REQUEST) {"
                                 "    return page->partitions; }",
                                 ".kind = LANESIM_PAGES, .home = home"),
                    ""),
        "chose partition 1");
}

// In one set of two ways, LRU would evict the first line for the third.
TEST(a_hint_decides_which_line_the_l2_evicts) {
#define HINTED(first, second)                                                                      \
    "1 R2 LDG.E" first ".STRONG.GPU 1 R4 4 1 0x1000 4; 0 MOV 1 R2 0; 1 R2 LDG.E" second            \
    ".STRONG.GPU 1 R4 4 1 0x2000 4; 0 MOV 1 R2 0; " LOAD(0x3000) "; " LOAD(0x1000)
    const char *programs[] = {HINTED("", ""), HINTED("", ".EF"), HINTED(".ELL2", "")};
    for (size_t i = 0; i < COUNT_OF(programs); i++)
        CHECK_EQUAL(SIMULATE(.warps = {programs[i]},
                             .settings = "l2.size=256B l2.slices=1 l2.ways=2 l2.dirty_ways=2")
                        .counters.dram_sectors_read,
                    i ? 12 : 16);
}

// The last two evict first outside one block of 4 KiB, which is the third and then the sixth.
TEST(a_policy_has_a_primary_and_a_secondary_priority) {
    static const uint32_t policies[] = {0x12f00000, 0x10f00000, 0x19002020, 0x19005020};
    static const EvictionPriority wanted[] = {EVICT_FIRST, EVICT_NORMALLY, EVICT_NORMALLY,
                                              EVICT_FIRST};
    for (size_t i = 0; i < COUNT_OF(policies); i++)
        CHECK_EQUAL(policy_priority(policies[i], 0x2000), wanted[i]);
}

static json_t *run_program(const char *what, const char *option, const char *another) {
    Finished finished = LANESIM("exec", "--gpu=h100", "--set=sm.count=8", "--set=l2.size=1280KiB",
                                "--json", scratch("result.json"), option, another, "--",
                                compiled_from("tests/mem/pages.cu", hopper), what);
    CHECK_CONTAINS(finished.out, "PASS");
    return json_load_file(scratch("result.json"), 0, NULL);
}

// tests/mem/pages.cu says what comes before each launch.
TEST(a_programs_pages_follow_the_host_prefetches_and_advice) {
    static const double pages_moved[] = {16, 0, 1, 2, 0, 16, 0, 0};
    if (!have_cuda_tools())
        return;
    const char *trace = scratch("pages.lst");
    json_t *results[] = {
        run_program("managed", "--save-trace", trace),
        run_program("managed", "--sample", "--threads=2"),
        RESULT_OF(trace, "--gpu=h100", "--set=sm.count=8", "--set=l2.size=1280KiB")};
    json_t *estimate = run_program("managed", "--mode", "analytic");
    for (size_t i = 0; i < COUNT_OF(pages_moved); i++) {
        for (size_t k = 0; k < COUNT_OF(results); k++)
            CHECK_NEAR(metric_in(kernel_at(results[k], i), "lanesim__bytes_migrated_to_gpu.sum"),
                       pages_moved[i] * PAGE, 0);
        CHECK_EQUAL(count_in(kernel_at(results[2], i), "cycles"),
                    count_in(kernel_at(results[0], i), "cycles"));
    }
    CHECK_NEAR((double)count_in(kernel_at(estimate, 0), "cycles") /
                   count_in(kernel_at(results[0], 0), "cycles"),
               1, 0.3);
    json_decref(estimate);
    for (size_t k = 0; k < COUNT_OF(results); k++)
        json_decref(results[k]);
}

// Fifteen of the sixteen pages fit, and each launch goes through them in order. So the second finds
// none under LRU. If the newest is evicted, it finds all but one.
TEST(a_plug_in_chooses_the_page_to_evict_or_leaves_pages_on_the_host) {
    if (!have_cuda_tools())
        return;
    const char *trace = scratch("pages.lst");
    json_decref(run_program("managed", "--save-trace", trace));
    const char *home = "static uint32_t home(NODE, const LanesimPage *page, REQUEST) {"
                       "    return node->parameters[0] && page->may_stay ? LANESIM_ON_HOST : "
                       "LANESIM_INTERLEAVED; }";
    const char *plugin = write_plugin(
        "pick",
        formatted("%s static uint32_t pick(NODE, const LanesimPage *pages, uint32_t count) {"
                  "    return (count - 1) * node->parameters[1]; }",
                  home),
        ".kind = LANESIM_PAGES, .home = home, .pick_page = pick,"
        ".parameters = {{\"stay\", 0, 0, 1}, {\"newest\", 0, 0, 2}}");
#define CROWDED_RUN(setting)                                                                       \
    trace, "--gpu=h100", "--set=sm.count=1", "--set=sm.max_blocks=1", "--set=dram.size=1MiB",      \
        "--plugin", plugin, "--invocations=2", "--set", setting
    json_t *results[] = {RESULT_OF(CROWDED_RUN("pick.newest=0")),
                         RESULT_OF(CROWDED_RUN("pick.newest=1")),
                         RESULT_OF(CROWDED_RUN("pick.stay=1"))};
    static const double pages_moved[] = {16, 1, 0};
    for (size_t i = 0; i < COUNT_OF(results); i++) {
        CHECK_NEAR(metric_in(kernel_at(results[i], 1), "lanesim__bytes_migrated_to_gpu.sum"),
                   pages_moved[i] * PAGE, 0);
        json_decref(results[i]);
    }
    CHECK_REFUSED(LANESIM("run", CROWDED_RUN("pick.newest=2")), "to evict, but was shown");
}

TEST(a_host_function_takes_pages_back_to_the_host_in_a_replay_too) {
    if (!have_cuda_tools())
        return;
    const char *trace = scratch("callback.lst");
    json_t *result = run_program("callback", "--save-trace", trace);
    // The trace has the touches after the third launch, which this leaves out.
    json_t *replay = RESULT_OF(trace, "--gpu=h100", "--set=sm.count=8", "--set=l2.size=1280KiB",
                               "--invocations=2");
    CHECK_NEAR(metric_in(kernel_at(result, 1), "lanesim__bytes_migrated_to_gpu.sum"), 2 * PAGE, 0);
    CHECK_EQUAL(count_in(kernel_at(replay, 1), "cycles"), count_in(kernel_at(result, 1), "cycles"));
    json_decref(result);
    json_decref(replay);
}

TEST(a_window_keeps_lines_through_a_stream_and_a_carve_out_is_obeyed) {
    if (!have_cuda_tools())
        return;
    const char *trace = scratch("hints.lst");
    json_t *results[] = {
        run_program("hints", "--save-trace", trace),
        RESULT_OF(trace, "--gpu=h100", "--set=sm.count=8", "--set=l2.size=1280KiB")};
    for (size_t k = 0; k < COUNT_OF(results); k++) {
        const char *hits = "lanesim__l2_read_hit_rate.pct",
                   *carveout = "launch__shared_mem_config_size";
        CHECK_NEAR(metric_in(kernel_at(results[k], 2), hits), 100, 1);
        CHECK_NEAR(metric_in(kernel_at(results[k], 4), hits), 0, 1);
        CHECK_EQUAL(metric_in(kernel_at(results[k], 4), carveout), KIB(8));
        CHECK_EQUAL(metric_in(kernel_at(results[k], 5), carveout), KIB(132));
        CHECK_EQUAL(metric_in(kernel_at(results[k], 7), carveout), KIB(228));
        CHECK_NEAR(metric_in(kernel_at(results[k], 9), hits), 50, 3);
        json_decref(results[k]);
    }
}

// With no policy; for all, half and a quarter of a table's lines; and by a store, cp.async and a
// bulk copy.
TEST(a_cache_policy_keeps_its_share_of_lines_through_a_stream) {
    static const double kept[] = {0, 100, 50, 25, 100, 100, 100};
    if (!have_cuda_tools())
        return;
    const char *trace = scratch("policies.lst");
    json_t *results[] = {
        run_program("policies", "--save-trace", trace),
        RESULT_OF(trace, "--gpu=h100", "--set=sm.count=8", "--set=l2.size=1280KiB")};
    for (size_t k = 0; k < COUNT_OF(results); k++) {
        for (size_t i = 0; i < COUNT_OF(kept); i++)
            CHECK_NEAR(metric_in(kernel_at(results[k], 3 * i + 2), "lanesim__l2_read_hit_rate.pct"),
                       kept[i], 3);
        json_decref(results[k]);
    }
}

TEST(a_trace_with_no_allocations_says_that_its_pages_are_resident) {
    CHECK_CONTAINS(LANESIM("run", "tests/data/version1.lst").err, "taken to be resident");
}
