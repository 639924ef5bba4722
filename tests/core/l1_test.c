// The L1's queue of writes and its banks of tags, on tests/data/plain.cfg.
#include "tests/support/kernel.h"

#define QUEUE "l1.write_queue=32 l1.write_hold=24 "
#define WARM .warm_bytes = (1 << 19)

static uint64_t sectors_written(const char *program, const char *settings) {
    return SIMULATE(.warps = {program}, .settings = settings).counters.l2_sectors[ACCESS_STORE];
}

TEST(stores_to_a_waiting_line_leave_as_one) {
    const char *even = "0 STG.E 2 R2 R4 4 1 0x1000 8", *odd = "0 STG.E 2 R2 R4 4 1 0x1004 8";
    const char *together = formatted("%s; %s", even, odd);
    CHECK_EQUAL(sectors_written(together, ""), 16);
    CHECK_EQUAL(sectors_written(together, QUEUE), 8);
    CHECK_EQUAL(sectors_written(formatted("%s; 0 NANOSLEEP 0 0 99; %s", even, odd), QUEUE), 16);
}

TEST(only_a_partly_written_line_is_held) {
    const char *part = "0 STG.E 2 R2 R4 4 1 0x1000 0", *whole = "0 STG.E 2 R2 R4 4 1 0x1000 4";
    CHECK_EQUAL(SIMULATE(.warps = {part}, .settings = QUEUE).cycles,
                SIMULATE(.warps = {part}).cycles + 24);
    CHECK_EQUAL(SIMULATE(.warps = {whole}, .settings = QUEUE).cycles,
                SIMULATE(.warps = {whole}).cycles);
}

// The first line leaves because the queue is full. The second is held, and 30 follow it.
TEST(lines_leave_the_queue_at_its_own_rate) {
    const char *scattered = "0 STG.E 2 R2 R4 4 1 0x1000 128";
    Cycle fast = SIMULATE(.warps = {scattered}, .settings = QUEUE "l1.write_interval=2").cycles;
    Cycle slow = SIMULATE(.warps = {scattered}, .settings = QUEUE "l1.write_interval=4").cycles;
    CHECK_EQUAL(slow - fast, 30 * 2);
}

TEST(two_sms_take_turns_to_write_only_if_both_have_blocks) {
    const char *scattered = "0 STG.E 2 R2 R4 4 1 0x1000 128";
    for (unsigned blocks = 2; blocks <= 4; blocks += 2) {
        const char *alone = QUEUE "sm.count=4 l1.write_interval=8";
        Cycle usual = SIMULATE(.warps = {scattered}, .blocks = blocks, .settings = alone).cycles;
        Outcome shared = SIMULATE(.warps = {scattered}, .blocks = blocks,
                                  .settings = formatted("%s l1.write_sharers=2", alone));
        CHECK_EQUAL(shared.cycles - usual, blocks == 2 ? 0 : 30 * 8);
    }
}

TEST(a_fence_waits_for_a_store_that_is_still_queued) {
    const char *program = "0 STG.E 2 R2 R4 4 1 0x1000 0; 0 MEMBAR.SC.GPU 0 0";
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {program}, .settings = QUEUE " fence.device_latency=100"),
                24 + 141 + 1);
}

TEST(a_small_queue_and_few_acknowledgements_lose_no_store) {
    CHECK_EQUAL(sectors_written("4* 0 STG.E 2 R2 R4 4 1 0x1000 128; 0 RED.E.ADD 2 R4 R6 4 1 0x0 0",
                                "l1.write_queue=2 l1.write_hold=24 l1.max_writes=1"),
                4 * 32);
}

TEST(a_load_hits_the_words_that_were_stored_and_no_others) {
    const char *store = "0 STG.E 2 R2 R4 4 1 0x1000 0; 1 R2 LDG.E 1 R2 4 1";
    Counters same = SIMULATE(.warps = {formatted("%s 0x1000 0", store)}).counters;
    Counters next = SIMULATE(.warps = {formatted("%s 0x1004 0", store)}).counters;
    CHECK_EQUAL(same.l2_sectors[ACCESS_LOAD], 0);
    CHECK_EQUAL(next.l2_sectors[ACCESS_LOAD], 1);
}

// Four lanes read different words of four lines, for the second time.
static Cycle hit_latency(const char *addresses, const char *settings) {
    const char *load = formatted("/f 1 R2 LDG.E 1 R2 4 0 %s; 0 MOV 1 R2 0", addresses);
    return ACTIVE_CYCLES(.warps = {formatted("%s; %s", load, load)}, WARM, .settings = settings) -
           ACTIVE_CYCLES(.warps = {load}, WARM, .settings = settings) - 1;
}

TEST(lines_in_one_bank_of_tags_take_a_pass_each) {
    const char *lines_0_1_2_3 = "0x0 0x84 0x108 0x18c", *lines_0_5_10_15 = "0x0 0x284 0x508 0x78c";
    CHECK_EQUAL(hit_latency(lines_0_1_2_3, "l1.tag_banks=true"), 30);
    CHECK_EQUAL(hit_latency(lines_0_5_10_15, "l1.tag_banks=true"), 30 + 3);
    CHECK_EQUAL(hit_latency(lines_0_5_10_15, ""), 30);
}
