// Atomics, fences and matches on tests/data/plain.cfg. memory_test.c has the latency of each level.
#include "tests/support/kernel.h"

#define USE "; 0 MOV 1 R2 0"
#define WARM .warm_bytes = (1 << 19)

TEST(atomics_on_one_word_go_one_after_another) {
    CHECK_EQUAL(
        ACTIVE_CYCLES(.warps = {"/1 0 ATOMG.E.ADD.STRONG.GPU 3 R2 R4 R6 4 2 0x1000" USE}, WARM),
        170 + 1 + 2);
    CHECK_EQUAL(
        ACTIVE_CYCLES(.warps = {"0 ATOMG.E.ADD.STRONG.GPU 3 R2 R4 R6 4 1 0x1000 0" USE}, WARM),
        170 + 32 + 2);
    Outcome reduction = SIMULATE(.warps = {"0 RED.E.ADD.STRONG.GPU 2 R4 R6 4 1 0x1000 0"});
    CHECK_EQUAL(reduction.active, 2);
    CHECK_EQUAL(reduction.counters.dram_sectors_read, 1);
}

// What one more of the instruction costs, once the queues are full.
static double interval_of(const char *instruction, unsigned threads, const char *settings) {
    enum { SOME = 600 };
    Cycle cycles[2];
    for (unsigned i = 0; i < 2; i++)
        cycles[i] = SIMULATE(.warps = {formatted("%u* %s", SOME << i, instruction)},
                             .threads = threads, .settings = settings, WARM)
                        .cycles;
    return (double)(cycles[1] - cycles[0]) / SOME;
}

#define ADD(type, bytes, stride) "0 RED.E.ADD" type " 2 R4 R6 " #bytes " 1 0x1000 " #stride
#define SWAP(type, bytes, stride) "0 ATOMG.E.CAS" type " 3 R255 R4 R6 " #bytes " 1 0x1000 " #stride

TEST(an_atomic_takes_the_port_for_its_headers_and_operands) {
    const char *header = "crossbar.atomic_header=1 l2.slices=32";
    CHECK_NEAR(interval_of(ADD("", 4, 4), 32, header), 1 + 4, 0.1);
    CHECK_NEAR(interval_of(ADD(".64", 8, 8), 32, header), 2 * (1 + 4), 0.1);
    CHECK_NEAR(interval_of(SWAP("", 4, 4), 32, header), 2 * (1 + 4), 0.1);
    CHECK_NEAR(interval_of(SWAP(".64", 8, 8), 32, header), 4 * (1 + 4), 0.1);
    CHECK_NEAR(interval_of(ADD("", 4, 128), 32, header), 16 * (1 + 1), 0.1);
    CHECK_NEAR(interval_of(SWAP("", 4, 128), 32, header), 32 * (1 + 1), 0.1);
    CHECK_NEAR(interval_of(SWAP("", 4, 0), 32, header), 32 * (1 + 1), 0.1);
}

TEST(a_subcore_sends_an_atomics_addresses_and_operands_at_its_own_rate) {
    CHECK_NEAR(interval_of("/1 " ADD("", 4, 0), 32, "lsu.atomic_bytes=64"), 32 * 12 / 64.0, 0.1);
    CHECK_NEAR(interval_of("/1 " SWAP(".64", 8, 0), 32, "lsu.atomic_bytes=64"), 32 * 24 / 64.0,
               0.1);
}

TEST(each_update_takes_a_lookup_and_one_of_floats_waits_for_the_last_result) {
    const char *slow = "l2.lookup_interval=1.5 l2.float_atomic_latency=3";
    CHECK_NEAR(interval_of(ADD("", 4, 0), 32, slow), 32 * 1.5, 0.1);
    CHECK_NEAR(interval_of("/1 0 STG.E 2 R2 R4 4 1 0x1000 0", 128, slow), 4 * 1.5, 0.1);
    CHECK_NEAR(interval_of(ADD(".64", 8, 0), 32, slow), 32 * 1.5, 0.1);
    CHECK_NEAR(interval_of(ADD(".F32.FTZ.RN", 4, 0), 32, slow), 32 * 3, 0.1);
    CHECK_NEAR(interval_of("/1 " ADD(".F32.FTZ.RN", 4, 0), 128, slow), 4 * 3, 0.1);
    CHECK_NEAR(interval_of(ADD(".F32.FTZ.RN", 4, 4), 128, slow), 4 * 4, 0.1);
    CHECK_NEAR(interval_of("/ffff " ADD(".F64.RN", 8, 8), 32, "l2.fp64_lanes=1"), 16, 0.1);
    CHECK_NEAR(interval_of("/ffff " ADD(".F32x2.FTZ.RN", 8, 8), 32, "l2.fp64_lanes=1"), 4, 0.1);
}

// Both words have one home, and alone each would take three cycles for a lane.
TEST(additions_to_other_sectors_go_between_those_that_wait_for_one_another) {
    const char *two =
        "0 RED.E.ADD.F32.FTZ.RN 2 R4 R6 4 1 0x1000 0; 0 RED.E.ADD.F32.FTZ.RN 2 R4 R6 4 1 0x1020 0";
    const char *slow = "l2.float_atomic_latency=3";
    Cycle cycles[2];
    for (unsigned i = 0; i < 2; i++) {
        const char *program = two;
        for (unsigned pair = 1; pair < 100U << i; pair++)
            program = formatted("%s; %s", program, two);
        cycles[i] = SIMULATE(.warps = {program}, .settings = slow, WARM).cycles;
    }
    CHECK_NEAR((double)(cycles[1] - cycles[0]) / 100, 32 * 3, 1);
}

#define STORE "0 STG.E 2 R2 R4 4 1 0x1000 0;"

// The store leaves the SM's pipe and its port in cycle 2, and is acknowledged in 141. The fence
// issues in cycle 1.
TEST(a_fence_waits_for_earlier_writes_by_its_scope) {
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {STORE "0 MEMBAR.SC.CTA 0 0"}), 2 + 30 + 1);
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {STORE "0 MEMBAR.SC.GPU 0 0"}), 1 + 200 + 1);
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {STORE "0 MEMBAR.SC.GPU 0 0"},
                              .settings = "fence.device_latency=100"),
                141 + 1);
    Outcome system = SIMULATE(.warps = {STORE "0 MEMBAR.SC.SYS 0 0"});
    CHECK_EQUAL(system.active, 1 + 1000 + 1);
    CHECK_EQUAL(system.counters.total.stalls[STALL_MEMBAR], 1001 - 2);
}

TEST(fences_within_the_block_are_pipelined) {
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {"3* 0 MEMBAR.SC.CTA 0 0"}), 2 + 30 + 1);
    CHECK_NEAR(interval_of("0 MEMBAR.SC.CTA 0 0", 256, "fence.interval=6"), 8 * 6, 0.1);
}
