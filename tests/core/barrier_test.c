// Block barriers on tests/data/plain.cfg: arrivals are counted 2 cycles apart, and the warps go on
// 12 cycles after the last.
#include "tests/support/kernel.h"

#define BAR "0 BAR.SYNC 0 0"

TEST(a_barrier_costs_twelve_cycles_and_two_for_each_warp) {
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {"10* " BAR}, .threads = 64), 10 * 16 + 1);
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {"10* " BAR}, .threads = 128), 10 * 20 + 1);
    // 32 EXITs take 8 cycles on four sub-cores.
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {"10* " BAR}, .threads = 1024), 10 * 76 + 8);
}

TEST(early_warps_wait_for_the_last) {
    Outcome outcome = SIMULATE(.warps = {"@640 " BAR, "100* 0 NOP 0 0;" BAR});
    CHECK_EQUAL(outcome.active, 100 + 2 + 12 + 1);
    CHECK_EQUAL(outcome.counters.total.stalls[STALL_BARRIER], (114 - 1) + (114 - 101));
}

TEST(a_warp_that_exits_releases_the_others) {
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {BAR, "50* 0 NOP 0 0"}), 50 + 12 + 1);
}

TEST(a_barrier_with_a_count_leaves_other_warps_out) {
    // Warps 0 and 1 meet at a barrier for 64 threads and then sleep, while warp 2 sleeps for 90.
    const char *pair = "0 BAR.SYNC 0 0 64; 0 NANOSLEEP 0 0 100";
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {pair, pair, "@100 0 NANOSLEEP 0 0 90"}), 16 + 100 + 1);
}

TEST(arriving_does_not_wait) {
    Outcome outcome = SIMULATE(.warps = {"0 BAR.ARV 0 0 64; 0 NANOSLEEP 0 0 200",
                                         "@100 0 NANOSLEEP 0 0 100; 0 BAR.SYNC 0 0 64"});
    CHECK_EQUAL(outcome.active, 1 + 200 + 1);
}

TEST(a_split_warp_arrives_once) {
    // The halves issue BAR one after the other. Counted twice, the warp would pass without warp 1.
    Outcome outcome = SIMULATE(.warps = {"/ffff0000 0 BRA 0 0; /0000ffff " BAR
                                         "; @10 /ffff0000 " BAR "; 0 NANOSLEEP 0 0 1000",
                                         "@100 0 NANOSLEEP 0 0 100;" BAR});
    CHECK_EQUAL(outcome.active, 100 + 14 + 1000 + 1);
}

// Bug table, row 7.
TEST(every_warp_is_released_exactly_once_by_back_to_back_barriers) {
    Outcome outcome = SIMULATE(.warps = {"50* " BAR}, .threads = 128, .blocks = 40);
    CHECK(!outcome.failure);
    CHECK_EQUAL(outcome.counters.total.executed, 40 * 4 * 51);
    // The barrier unit is the bottleneck: 2 cycles for each arrival.
    CHECK_NEAR((double)outcome.active, 40 * 4 * 50 * 2, 200);
}

TEST(mismatched_barriers_are_a_deadlock_that_says_who_waits) {
    Outcome outcome = SIMULATE(.warps = {"0 BAR.SYNC 0 0 1", "@100 0 BAR.SYNC 0 0 2"});
    REQUIRE(outcome.failure);
    CHECK_CONTAINS(outcome.failure, "deadlocked");
    CHECK_CONTAINS(outcome.failure,
                   "warp 0, next PC 0x0010 (EXIT): waits at block barrier 1, where 1 of 2");
    CHECK_CONTAINS(outcome.failure, "warp 1, next PC 0x0110 (EXIT): waits at block barrier 2");
}

TEST(a_count_that_is_never_reached_is_a_deadlock) {
    CHECK(SIMULATE(.warps = {"0 BAR.SYNC 0 0 96", "@100 0 NOP 0 0"}).failure);
}

// Tracer versions 4 and 5 keep a barrier's count and lose its id.
TEST(barriers_that_a_capture_does_not_name_cannot_hang_a_sound_program) {
    const char *slow = "0 NANOSLEEP 0 0 500; 0 BAR.SYNC 0 0 64";
    const char *fast = "@100 0 NOP 0 0; 3* 0 BAR.SYNC 0 0 64";
    const char *other = "@200 0 NANOSLEEP 0 0 900; 3* 0 BAR.SYNC 0 0 64";
    Outcome outcome = SIMULATE(.warps = {slow, slow, fast, other});
    CHECK(!outcome.failure);
    CHECK_EQUAL(outcome.counters.warps, 4);
}

TEST(one_barrier_that_a_capture_names_in_one_warp_only_cannot_hang) {
    CHECK(!SIMULATE(.warps = {"0 BAR.ARV 0 0 64; 0 BAR.SYNC 0 0 2",
                              "@100 0 BAR.SYNC 0 0 1; 0 BAR.SYNC 0 0 2"})
               .failure);
    CHECK(!SIMULATE(.warps = {"0 BAR.SYNC 0 0 64", "@100 0 BAR.SYNC 0 0 0"}).failure);
}
