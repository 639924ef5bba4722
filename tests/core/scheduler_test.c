#include "sim/core/scheduler.h"
#include "sim/plugin/built_in.h"
#include "tests/support/kernel.h"

// Position 2 holds the oldest warp and position 0 the youngest; position 1 issued last.
static LanesimWarps view_after_1(void) {
    LanesimWarps view = {.last = 1, .last_goes_on = true, .running = 0xf};
    const unsigned starts[] = {0, 1, 2, 3, 2, 1, 3, 0};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        rank_as_youngest(&view, starts[i]);
    return view;
}

TEST(ranks_follow_the_order_in_which_warps_started) {
    LanesimWarps view = {0};
    uint64_t births[MAX_SUBCORE_WARPS] = {0};
    for (uint64_t birth = 1; birth < 2000; birth++) {
        unsigned position = scramble(birth) % MAX_SUBCORE_WARPS;
        rank_as_youngest(&view, position);
        births[position] = birth;
        WarpMask some = (birth * UINT64_C(0x9e3779b97f4a7c15) & view.ranked) | bit(position);
        CHECK_EQUAL(lanesim_youngest(&view, some), position);
        FOR_EACH_BIT(other, some)
            REQUIRE(births[lanesim_oldest(&view, some)] <= births[other]);
    }
}

TEST(greedy_policies_stay_and_then_go_by_age) {
    LanesimWarps view = view_after_1();
    CHECK_EQUAL(youngest_scheduler.pick_warp(NULL, &view, 0xf), 1);
    CHECK_EQUAL(gto_scheduler.pick_warp(NULL, &view, 0xf), 1);
    CHECK_EQUAL(youngest_scheduler.pick_warp(NULL, &view, 0xd), 0);
    CHECK_EQUAL(gto_scheduler.pick_warp(NULL, &view, 0xd), 2);
}

TEST(a_warp_that_yields_is_passed_over_if_there_is_another) {
    LanesimWarps view = view_after_1();
    view.last_goes_on = false;
    CHECK_EQUAL(gto_scheduler.pick_warp(NULL, &view, 0xa), 3);
    CHECK_EQUAL(youngest_scheduler.pick_warp(NULL, &view, 0x6), 2);
    CHECK_EQUAL(youngest_scheduler.pick_warp(NULL, &view, 0x2), 1);
}

TEST(round_robin_goes_on_and_wraps) {
    LanesimWarps view = view_after_1();
    CHECK_EQUAL(lrr_scheduler.pick_warp(NULL, &view, 0xb), 3);
    CHECK_EQUAL(lrr_scheduler.pick_warp(NULL, &view, 0x3), 0);
    view.last = 63;
    CHECK_EQUAL(lrr_scheduler.pick_warp(NULL, &view, bit(63) | 0x4), 2);
}

static uint64_t two_active_warps(const LanesimNode *node, const char *key) {
    (void)node;
    CHECK_STRING(key, "sm.active_warps");
    return 2;
}

TEST(two_level_admits_a_warp_only_when_one_waits_for_memory) {
    LanesimNode node = {.state = keep(allocate(1, two_level_scheduler.state_bytes)),
                        .key = two_active_warps};
    two_level_scheduler.start(&node);
    LanesimWarps view = view_after_1();
    CHECK_EQUAL(two_level_scheduler.pick_warp(&node, &view, 0xf), 2);
    CHECK_EQUAL(two_level_scheduler.pick_warp(&node, &view, 0xb), 1);
    CHECK_EQUAL(two_level_scheduler.pick_warp(&node, &view, 0x9), LANESIM_NONE);
    view.running &= ~0x4U;
    CHECK_EQUAL(two_level_scheduler.pick_warp(&node, &view, 0x9), 3);
}

// The old warp has a sleep of 100 after 10 NOPs; the young one has 20 NOPs and its EXIT.
TEST(the_policy_decides_who_gets_to_a_long_wait_first) {
    static const struct {
        const char *policy;
        Cycle sleep_starts;
    } cases[] = {{"gto", 10},
                 {"greedy-then-youngest", 21 + 10},
                 {"lrr", 20},
                 {"two-level sm.active_warps=1", 10}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Outcome outcome =
            SIMULATE(.warps = {"10* 0 NOP 0 0; 0 NANOSLEEP 0 0 100", "20* 0 NOP 0 0"},
                     .settings = formatted("sm.subcores=1 sm.scheduler=%s", cases[i].policy));
        CHECK_EQUAL(outcome.counters.total.stalls[STALL_SLEEPING], 99);
        // With one active warp, the other waits out the sleep as well.
        CHECK_EQUAL(outcome.active, cases[i].sleep_starts + 101 + (i == 3 ? 21 : 0));
    }
}
