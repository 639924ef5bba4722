// The analytical model on tests/data/plain.cfg, against times worked out by hand. A launch costs
// 120 cycles, and a load takes 30 from the L1, 170 from the L2 and 285 from DRAM.
#include "tests/support/kernel.h"

#define ESTIMATE(...) SIMULATE(__VA_ARGS__, .options.mode = MODE_ANALYTIC).result.estimate
#define CHAIN "1 R1 FADD 2 R1 R1 0"
#define USE "; 0 MOV 1 R2 0"
#define ONE_SECTOR "1 R2 LDG.E 1 R2 4 1 0x1000 0"
#define WARM .warm_bytes = (1 << 19)

TEST(a_chain_takes_the_sum_of_its_latencies) {
    Estimate shorter = ESTIMATE(.warps = {"100* " CHAIN});
    Estimate longer = ESTIMATE(.warps = {"300* " CHAIN});
    CHECK_NEAR(longer.time - shorter.time, 200 * 4, 1);
    CHECK_NEAR(shorter.launch, 120, 0);
    CHECK_NEAR(shorter.time, 120 + 100 * 4, 5);
}

TEST(warps_hide_latency_until_their_pipe_is_full) {
    const char *chain = "200* 1 R1 MUFU.RCP 1 R1 0";
    // 18 cycles apart in a warp, and 8 in each of four pipes.
    CHECK_NEAR(ESTIMATE(.warps = {chain}, .threads = 128).time, 120 + 200 * 18, 40);
    Estimate full = ESTIMATE(.warps = {chain}, .threads = 1024, .blocks = 2);
    CHECK_NEAR(full.needs[RESOURCE_SFU], 200 * 16 * 8, 1);
    CHECK_NEAR(full.time, 120 + 200 * 16 * 8, 100);
}

TEST(a_tail_of_one_block_costs_a_whole_chain) {
    const char *two = "sm.max_blocks=2";
    double one_wave = ESTIMATE(.warps = {"200* " CHAIN}, .blocks = 2, .settings = two).time;
    Estimate with_tail = ESTIMATE(.warps = {"200* " CHAIN}, .blocks = 3, .settings = two);
    CHECK_NEAR(with_tail.waves, 1.5, 0);
    CHECK_NEAR(with_tail.time - one_wave, 200 * 4 + 2 * 10, 10);
}

TEST(a_load_waits_for_the_level_that_has_its_line) {
    double cold = ESTIMATE(.warps = {ONE_SECTOR USE}).time;
    Estimate warm = ESTIMATE(.warps = {ONE_SECTOR USE}, WARM);
    Estimate twice = ESTIMATE(.warps = {"2* " ONE_SECTOR USE}, WARM);
    CHECK_NEAR(warm.time, 120 + 170, 10);
    CHECK_NEAR(cold - warm.time, 115, 2);
    CHECK_NEAR(twice.time - warm.time, 30, 2);
    CHECK_NEAR(warm.l2_hits, 1, 0);
    CHECK_NEAR(twice.l1_hits, 0.5, 0);
}

TEST(bank_conflicts_multiply_the_passes) {
    Estimate spread = ESTIMATE(.warps = {"50* 1 R2 LDS 1 R3 4 1 0x0 4"}, .shared_bytes = 8192);
    Estimate piled = ESTIMATE(.warps = {"50* 1 R2 LDS 1 R3 4 1 0x0 128"}, .shared_bytes = 8192);
    CHECK_NEAR(spread.needs[RESOURCE_SHARED], 50, 0);
    CHECK_NEAR(piled.needs[RESOURCE_SHARED], 50 * 32, 0);
}

TEST(a_barrier_joins_the_slowest_of_each_phase) {
    const char *early = "100* " CHAIN "; @10000 0 BAR.SYNC 0 0";
    const char *late = "@10000 0 BAR.SYNC 0 0; 100* " CHAIN;
    CHECK_NEAR(ESTIMATE(.warps = {early, late}).time, 120 + 2 * 100 * 4 + 14, 30);
}

// Each load has 32 lines of its own.
static const char *laps_over(unsigned lines, unsigned laps) {
    Text text = {0};
    for (unsigned i = 0; i < laps * lines / 32; i++)
        text_add(&text, "%s@0 1 R2 LDG.E 1 R3 4 1 0x%x 128", i ? ";" : "",
                 0x100000 + i % (lines / 32) * 32 * 128);
    return keep(text.items);
}

TEST(hit_rates_follow_from_reuse_distances) {
    Estimate in_l1 = ESTIMATE(.warps = {laps_over(256, 4)});
    Estimate in_l2 = ESTIMATE(.warps = {laps_over(4096, 4)});
    Estimate in_dram = ESTIMATE(.warps = {laps_over(16384, 4)});
    CHECK_NEAR(in_l1.l1_hits, 0.75, 0.01);
    CHECK_NEAR(in_l2.l1_hits, 0, 0.01);
    CHECK_NEAR(in_l2.l2_hits, 0.75, 0.01);
    CHECK_NEAR(in_dram.l2_hits, 0, 0.01);
    CHECK_NEAR(in_dram.dram_bytes, 4 * 16384 * 32, 1);
    CHECK_NEAR(in_dram.needs[RESOURCE_DRAM], 4 * 16384, 1);
    // The roofline counts each byte once, at 32 in a nanosecond.
    CHECK_NEAR(in_dram.roofline, 16384, 1);
}

TEST(the_roofline_counts_an_fma_as_two_operations) {
    Estimate estimate = ESTIMATE(.warps = {"64* 1 R1 FFMA 3 R1 R2 R3 0"});
    CHECK_NEAR(estimate.operations, 64 * 32 * 2, 0);
    CHECK_NEAR(estimate.roofline, 64 * 32 / 128.0, 1e-9);
}
