// Code and constants that come from the L2, on tests/data/plain.cfg. A line takes 140 cycles from
// the L2, and 119 more from a closed row of DRAM.
#include "tests/support/kernel.h"

#define FROM_L2 "l2.serves_fetches=true icache.prefetch_lines=0 "

TEST(code_comes_from_dram_once_and_then_from_the_l2) {
    const char *loop = "@0 0 NOP 0 0; @80 0 NOP 0 0; @0 0 NOP 0 0; @80 0 EXIT 0 0";
    Outcome outcome =
        SIMULATE(.warps = {loop}, .settings = FROM_L2 "icache.l0_size=128 icache.l1_size=128");
    CHECK_EQUAL(outcome.counters.sectors_fetched, 4 * 4);
    CHECK_EQUAL(outcome.counters.l2_sectors[ACCESS_LOAD], 4 * 4);
    CHECK_EQUAL(outcome.counters.dram_sectors_read, 2 * 4);
    // The second line finds its row open. Each jump takes 12 cycles before its fetch.
    CHECK_EQUAL(outcome.active, 259 + 244 + 2 * 140 + 3 * 12 + 1);
}

TEST(sms_share_the_first_read_of_a_line_and_warps_an_sms) {
    Outcome outcome = SIMULATE(.warps = {"0 NOP 0 0"}, .threads = 256, .blocks = 2,
                               .settings = FROM_L2 "sm.count=2");
    CHECK_EQUAL(outcome.counters.sectors_fetched, 2 * 4);
    CHECK_EQUAL(outcome.counters.dram_sectors_read, 4);
}

TEST(what_a_launch_has_prefetched_takes_a_fixed_time) {
    const char *settings = FROM_L2 "icache.miss_latency=50 icache.launch_prefetch=256";
    Outcome within = SIMULATE(.warps = {"15* 0 NOP 0 0"}, .settings = settings);
    CHECK_EQUAL(within.active, 2 * 50 + 16);
    CHECK_EQUAL(within.counters.sectors_fetched, 0);
    Outcome beyond = SIMULATE(.warps = {"16* 0 NOP 0 0"}, .settings = settings);
    CHECK_EQUAL(beyond.active, 2 * 50 + 259 + 17);
    CHECK_EQUAL(beyond.counters.total.stalls[STALL_NO_INSTRUCTION], 2 * 50 + 259);
}

TEST(warps_whose_lines_share_one_place_all_get_on) {
    Outcome outcome =
        SIMULATE(.warps = {"@0 0 BRA 0 0; @1000 0 NOP 0 0; @2000 0 EXIT 0 0",
                           "@0 0 BRA 0 0; @3000 0 NOP 0 0; @4000 0 EXIT 0 0"},
                 .settings = "l2.serves_fetches=true icache.l0_size=128 icache.l1_size=128");
    CHECK(!outcome.failure);
    CHECK_EQUAL(outcome.counters.total.executed, 2 * 3);
}

#define LOAD_CONSTANT(address) "1 R2 LDC 1 R2 4 1 " #address " 0;"
#define USE "0 MOV 1 R2 0"

TEST(parameters_take_a_fixed_time_and_other_constants_come_from_the_l2) {
    const char *settings =
        FROM_L2 "icache.launch_prefetch=1KiB constant.miss_latency=70 constant.l2_latency=10";
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {LOAD_CONSTANT(0x160) USE}, .settings = settings),
                70 + 10 + 26 + 2);
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {LOAD_CONSTANT(0x30000) USE}, .settings = settings),
                259 + 10 + 26 + 2);
    // A warp that never uses the result still waits for it before it leaves.
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {LOAD_CONSTANT(0x30000) "0 NOP 0 0"}, .settings = settings),
                259 + 10 + 26);
}

TEST(a_long_line_of_the_second_cache_serves_several_of_the_first) {
    const char *two = LOAD_CONSTANT(0x100) LOAD_CONSTANT(0x1c0) USE;
    const char *misses = "constant.miss_latency=70 constant.l2_latency=10";
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {two}, .settings = misses), 2 * (70 + 10 + 26) + 2);
    CHECK_EQUAL(
        ACTIVE_CYCLES(.warps = {two}, .settings = formatted("%s constant.l2_line=256", misses)),
        70 + 2 * (10 + 26) + 2);
}
