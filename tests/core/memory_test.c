// Memory instructions on tests/data/plain.cfg, from the warp's point of view. A load reaches the
// pipe in cycle 1, and its user can issue:
//   from shared memory  in cycle 20
//   from L1             30
//   from L2             30 + 2 x 50 (crossbar) + 40 = 170, and 1 more for each further sector
//   from DRAM           170 + 100 + 15 (opening the row) + 1 (transfer) = 286
#include "sim/base/address_map.h"
#include "tests/support/kernel.h"

#define USE "; 0 MOV 1 R2 0"
#define ONE_SECTOR "1 R2 LDG.E 1 R2 4 1 0x1000 0"
#define WARM .warm_bytes = (1 << 19)

TEST(each_level_has_its_latency) {
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {"1 R2 LDS 1 R2 4 1 0x0 4" USE}), 20 + 2);
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {ONE_SECTOR USE}, WARM), 170 + 2);
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {"2* " ONE_SECTOR USE}, WARM), 170 + 30 + 2);
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {"1 R2 LDG.E 1 R2 4 1 0x1000 4" USE}, WARM), 173 + 2);
    Outcome cold = SIMULATE(.warps = {ONE_SECTOR USE});
    CHECK_EQUAL(cold.active, 286 + 2);
    CHECK_EQUAL(cold.counters.total.stalls[STALL_LONG_SCOREBOARD], 285);
    CHECK_EQUAL(cold.counters.dram_sectors_read, 1);
}

TEST(only_the_core_and_crossbar_follow_the_core_clock) {
    // At 500 MHz the L2's 40 ns are 20 cycles.
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {ONE_SECTOR USE}, WARM, .clock = "base"), 150 + 2);
}

TEST(a_launch_can_take_the_same_time_at_any_clock) {
    const char *fixed = "launch.fixed_time=true";
    Cycle usual = SIMULATE(.warps = {"0 NOP 0 0"}).cycles;
    CHECK_EQUAL(SIMULATE(.warps = {"0 NOP 0 0"}, .settings = fixed).cycles, usual);
    CHECK_EQUAL(SIMULATE(.warps = {"0 NOP 0 0"}, .clock = "base").cycles, usual);
    CHECK_EQUAL(SIMULATE(.warps = {"0 NOP 0 0"}, .settings = fixed, .clock = "base").cycles,
                usual - 50);
}

TEST(the_l2_and_the_way_to_dram_can_slow_down_with_the_core) {
    // Only the 16 ns at the DRAM itself are fewer cycles.
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {ONE_SECTOR USE}, .clock = "base",
                              .settings = "l2.base_percent=50 dram.clocked_percent=100"),
                286 - 8 + 2);
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {ONE_SECTOR USE}, .clock = "base",
                              .settings = "l2.base_percent=50 dram.clocked_percent=60"),
                286 - 8 - 40 / 2 + 2);
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {ONE_SECTOR USE}, WARM, .clock = "base",
                              .settings = "l2.base_percent=50"),
                170 + 2);
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {ONE_SECTOR USE}, WARM, .settings = "l2.base_percent=50"),
                170 + 2);
}

TEST(pinned_memory_is_across_the_link) {
    const char *load =
        formatted("1 R2 LDG.E 1 R2 4 1 0x%llx 0; 0 MOV 1 R2 0", (unsigned long long)PINNED_START);
    Outcome far =
        SIMULATE(.warps = {load}, .settings = "host.link_latency=1000ns host.link_bandwidth=8GB/s");
    CHECK_EQUAL(far.active, 170 + 1000 + 4 + 2);
    CHECK_EQUAL(far.counters.dram_sectors_read, 0);
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {load}, .settings = "host.link_latency=0ns"), 286 + 2);
}

TEST(a_coherent_load_bypasses_the_l1) {
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {"2* 1 R2 LDG.E.STRONG.GPU 1 R2 4 1 0x1000 0" USE}, WARM),
                2 * 170 + 2);
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {"2* 1 R2 LDG.E.SYS 1 R2 4 1 0x1000 0" USE}, WARM),
                170 + 30 + 2);
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {ONE_SECTOR USE "; 0 CCTL.IVALL 0 0;" ONE_SECTOR USE}, WARM),
                170 + 2 + 170 + 2);
}

// The hit would be back after 30 cycles, and the miss before it is after 170.
TEST(an_l1_that_keeps_order_holds_a_hit_behind_a_miss) {
    const char *program =
        ONE_SECTOR USE "; 1 R4 LDG.E 1 R6 4 1 0x2000 0; " ONE_SECTOR USE "; 0 NANOSLEEP 0 0 999";
    Cycle overtaking = ACTIVE_CYCLES(.warps = {program}, WARM);
    Cycle in_order = ACTIVE_CYCLES(.warps = {program}, WARM, .settings = "l1.return_queues=1");
    CHECK_NEAR((double)(in_order - overtaking), 170 - 30, 4);
}

TEST(a_texture_fetch_with_no_address_is_an_l1_hit) {
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {"1 R255 TEX.SCR.LL 3 R2 R4 R6 0" USE}), 30 + 10 + 2);
}

TEST(each_bank_conflict_is_another_pass) {
    Outcome outcome = SIMULATE(.warps = {"1 R2 LDS 1 R2 4 1 0x0 128" USE});
    CHECK_EQUAL(outcome.active, 31 + 20 + 2);
    CHECK_EQUAL(outcome.counters.shared[ACCESS_LOAD].passes, 32);
    CHECK_EQUAL(outcome.counters.shared[ACCESS_LOAD].conflicts, 31);
    CHECK_EQUAL(
        ACTIVE_CYCLES(.warps = {"1 R2 LDS 1 R2 4 1 0x0 128" USE}, .settings = "l1.pass_cycles=2"),
        62 + 20 + 2);
    // Atomics do not share a word as loads do.
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {"1 R2 ATOMS.ADD 2 R4 R5 4 1 0x0 0" USE}), 31 + 20 + 2);
}

TEST(an_increment_that_counts_its_lanes_takes_one_pass) {
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {"1 R2 ATOMS.POPC.INC.32 1 R4 4 1 0x0 0" USE}), 20 + 2);
}

TEST(lanes_that_spin_on_one_word_take_one_pass_of_twice_the_length) {
    const char *spin = "1 R2 ATOMS.CAST.SPIN 1 R4 4 1 0x0 0" USE;
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {spin}), 1 + 20 + 2);
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {spin}, .settings = "shared.atomic_cycles=2"), 3 + 20 + 2);
}

TEST(the_texture_unit_takes_a_quad_in_each_cycle) {
    const char *fetch = "1 R255 TLD.SCR.LZ 2 R2 R4 4 1 0x1000 4";
    static const struct {
        const char *mask;
        unsigned quads;
    } rows[] = {{"ffffffff", 8}, {"11111111", 8}, {"000000ff", 2}};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        Outcome outcome = SIMULATE(.warps = {formatted("/%s %s", rows[i].mask, fetch)},
                                   .settings = "lsu.texture_lanes=4");
        CHECK_EQUAL(outcome.counters.busy[RESOURCE_L1], ticks_of(rows[i].quads));
    }
}

TEST(few_reads_in_flight_hold_back_a_fast_link) {
    const char *lines =
        formatted("1 R2 LDG.E 1 R2 4 1 0x%llx 128" USE, (unsigned long long)PINNED_START);
    const char *fast = "host.link_latency=1000ns host.link_bandwidth=32GB/s";
    Cycle unlimited = ACTIVE_CYCLES(.warps = {lines}, .settings = fast);
    Cycle limited =
        ACTIVE_CYCLES(.warps = {lines}, .settings = formatted("%s host.link_reads=10", fast));
    CHECK_NEAR((double)(limited - unlimited), 32 * (1000.0 / 10 - 1), 10);
}

TEST(a_prefetch_brings_its_line_to_the_level_that_it_names) {
    const char *later = "0 NANOSLEEP 0 0 999; " ONE_SECTOR USE;
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {formatted("0 CCTL.E.PF2 1 R4 4 1 0x1000 0; %s", later)}),
                1000 + 170 + 2);
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {formatted("0 CCTL.E.PF1 1 R4 4 1 0x1000 0; %s", later)}),
                1000 + 30 + 2);
}

TEST(write_backs_are_in_the_time_of_the_kernel_that_causes_them) {
    Text stores = {0};
    for (unsigned line = 0; line < 100; line++)
        text_add(&stores, "0 STG.E 2 R2 R4 4 1 0x%x 4;", 128 * line);
    // The L2 holds four lines, and a sector takes DRAM 32 cycles.
    Outcome outcome = SIMULATE(.warps = {keep(stores.items)},
                               .settings = "l2.size=512 l2.ways=1 dram.bandwidth=1GB/s");
    CHECK_EQUAL(outcome.counters.dram_sectors_written, 96 * 4);
    CHECK_NEAR((double)outcome.cycles, 96 * 4 * 32 + 250, 50);
}

TEST(ldmatrix_reads_eight_rows_for_each_matrix) {
    CHECK_EQUAL(
        SIMULATE(.warps = {"1 R4 LDSM.16.M88 1 R2 2 1 0x0 16"}).counters.shared[ACCESS_LOAD].passes,
        1);
    CHECK_EQUAL(SIMULATE(.warps = {"1 R4 LDSM.16.M88.4 1 R2 2 1 0x0 16"})
                    .counters.shared[ACCESS_LOAD]
                    .passes,
                4);
    CHECK_EQUAL(SIMULATE(.warps = {"1 R4 LDSM.16.M88.4 1 R2 2 1 0x0 128"})
                    .counters.shared[ACCESS_LOAD]
                    .passes,
                32);
}

TEST(a_subcore_queues_five_accesses_and_then_issues_one_every_four_cycles) {
    // They enter the pipe in cycles 1, 5, 9...; the 20th in 77. It issued when the 15th left the
    // queue, in cycle 57.
    Outcome outcome = SIMULATE(.warps = {"20* 0 STS 0 4 1 0x0 4"});
    CHECK_EQUAL(outcome.active, 77 + 1);
    CHECK_EQUAL(outcome.counters.total.stalls[STALL_MIO_THROTTLE], 57 - 19);
    CHECK_EQUAL(outcome.counters.total.stalls[STALL_DRAIN], 78 - 59);
}

TEST(a_source_cannot_be_overwritten_until_it_has_been_read) {
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {"0 STS 2 R2 R3 4 1 0x0 4; 1 R3 MOV 0 0"}), 11 + 2);
}

TEST(loads_of_one_sector_share_a_miss) {
    Outcome outcome = SIMULATE(.warps = {ONE_SECTOR USE}, .threads = 128);
    CHECK_EQUAL(outcome.active, 286 + 2);
    CHECK_EQUAL(outcome.counters.l2_sectors[ACCESS_LOAD], 1);
    CHECK_EQUAL(outcome.counters.global[ACCESS_LOAD].sector_hits, 3);
}

TEST(outstanding_misses_are_bounded) {
    // Four lines. With room for one miss, each waits for the 140-cycle round trip before it.
    const char *load = "/f 1 R2 LDG.E 1 R2 4 1 0x1000 128" USE;
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {load}, WARM), 170 + 3 + 2);
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {load}, WARM, .settings = "l1.max_misses=1"),
                170 + 3 * 140 + 2);
}

TEST(the_crossbar_port_limits_an_sm) {
    // 16 bytes a lane is 16 sectors, which come in a cycle apart; or two apart on a port half as
    // wide.
    const char *load = "1 R4 LDG.E.128 1 R2 16 1 0x1000 16; 0 MOV 1 R7 0";
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {load}, WARM), 170 + 15 + 2);
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {load}, WARM, .settings = "crossbar.read_bytes=16"),
                170 + 30 + 2);
}

static uint64_t hits_on_second_pass(unsigned shared_bytes) {
    // Two passes over 16 KiB, one sector in each of 32 lines at a time.
    Text program = {0};
    for (unsigned i = 0; i < 8; i++)
        text_add(&program, "1 R2 LDG.E 1 R2 4 1 0x%x 128;", i % 4 * 4096);
    const char *small =
        "l1.size=24KiB shared.size=16KiB shared.carveouts=0 shared.reserved=0 sm.max_blocks=1";
    return SIMULATE(.warps = {keep(program.items)}, .shared_bytes = shared_bytes, .settings = small)
        .counters.global[ACCESS_LOAD]
        .sector_hits;
}

TEST(shared_memory_takes_its_space_from_the_l1) {
    CHECK_EQUAL(hits_on_second_pass(0), 128);
    CHECK_EQUAL(hits_on_second_pass(16384), 0);
}

TEST(local_memory_is_interleaved_and_private_to_each_warp) {
    Outcome outcome =
        SIMULATE(.warps = {"0 STL.64 2 R1 R4 8 1 0xfffbd0 0; 1 R2 LDL 1 R1 4 1 0xfffbd4 0" USE},
                 .threads = 64);
    CHECK_EQUAL(outcome.counters.local[ACCESS_STORE].sectors, 2 * 8);
    CHECK_EQUAL(outcome.counters.l2_misses[ACCESS_STORE], 2 * 8);
    CHECK_EQUAL(outcome.counters.local[ACCESS_LOAD].sectors, 2 * 4);
    CHECK_EQUAL(outcome.counters.local[ACCESS_LOAD].sector_hits, 2 * 4);
}

TEST(generic_addresses_go_to_the_space_that_they_lie_in) {
    Counters counters =
        SIMULATE(.warps =
                     {"1 R2 LD.E 1 R4 4 1 0x7f0002000000 4; 1 R2 LD.E 1 R4 4 1 0x7f0000fffc00 0;"
                      "1 R2 LD.E 1 R4 4 1 0x7f0003000000 4"})
            .counters;
    CHECK_EQUAL(counters.shared[ACCESS_LOAD].requests, 1);
    CHECK_EQUAL(counters.local[ACCESS_LOAD].sectors, 4);
    CHECK_EQUAL(counters.global[ACCESS_LOAD].sectors, 4);
}

TEST(a_kernel_waits_for_its_stores_but_a_block_does_not) {
    Outcome outcome = SIMULATE(.warps = {"0 STG.E 2 R2 R4 4 1 0x1000 0"});
    CHECK_EQUAL(outcome.active, 2);
    CHECK_EQUAL(outcome.cycles, 110 + 1 + 140);
}

#define COPY(address) "0 LDGSTS.E 2 R2 R4 4 1 " address " 0;"
#define COMMIT "0 LDGDEPBAR 0 0;"
#define WAIT_LEAVING(n) "0 DEPBAR.LE 0 0 " #n "; 0 NANOSLEEP 0 0 1000"

TEST(a_wait_leaves_the_newest_copy_groups_pending) {
    // The first copy hits in L2 and is done in cycle 170. The second starts 4 later, and misses.
    const char *copies = COPY("0x1000") COMMIT COPY("0x100000") COMMIT;
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {formatted("%s%s", copies, WAIT_LEAVING(2))}, WARM),
                5 + 1001);
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {formatted("%s%s", copies, WAIT_LEAVING(1))}, WARM),
                170 + 1001);
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {formatted("%s%s", copies, WAIT_LEAVING(0))}, WARM),
                4 + 286 + 1001);
}

// Bug table, row 8.
TEST(an_empty_copy_group_counts_and_is_complete_at_once) {
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {COMMIT COMMIT WAIT_LEAVING(0)}), 3 + 1001);
    // The empty group is the one left pending, so the real one is waited for.
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {COPY("0x1000") COMMIT COMMIT WAIT_LEAVING(1)}, WARM),
                170 + 1001);
    CHECK_EQUAL(
        ACTIVE_CYCLES(.warps = {COPY("0x1000") COMMIT "200* " COMMIT WAIT_LEAVING(0)}, WARM),
        170 + 137 + 1 + 1001);
}

// Bug table, row 2.
TEST(a_generic_load_with_no_lanes_takes_an_issue_slot_and_nothing_else) {
    Outcome outcome = SIMULATE(.warps = {"/0 1 R2 LD.E.64 1 R4 8 1 0x0 0" USE});
    CHECK_EQUAL(outcome.active, 3);
    CHECK_EQUAL(outcome.counters.total.executed, 3);
    CHECK_EQUAL(outcome.counters.busy[RESOURCE_L1] + outcome.counters.busy[RESOURCE_SHARED], 0);
    CHECK_EQUAL(outcome.counters.l2_sectors[ACCESS_LOAD], 0);
}

// Bug table, row 4.
TEST(addresses_four_gibibytes_apart_do_not_alias) {
    Counters counters =
        SIMULATE(.warps = {"/3 1 R2 LDG.E 1 R4 4 2 0x7fd312800004 4294967296"}).counters;
    CHECK_EQUAL(counters.global[ACCESS_LOAD].sectors, 2);
    CHECK_EQUAL(counters.global[ACCESS_LOAD].sector_hits, 0);
    CHECK_EQUAL(counters.l2_misses[ACCESS_LOAD], 2);
    CHECK_EQUAL(counters.dram_sectors_read, 2);
}

// Bug table, row 5.
TEST(warps_that_only_exit_or_exit_behind_a_load_free_their_block) {
    Outcome outcome = SIMULATE(.warps = {"@10 0 EXIT 0 0", ONE_SECTOR}, .blocks = 3, WARM,
                               .settings = "sm.max_blocks=1");
    CHECK_EQUAL(outcome.counters.total.executed, 3 * 3);
    CHECK_EQUAL(outcome.active, 170 + 30 + 30);
    CHECK_EQUAL(outcome.counters.total.stalls[STALL_DRAIN], 168 + 28 + 28);
}

// Bug table, row 15.
TEST(writes_that_allocate_are_counted_apart_and_read_nothing) {
    Counters fresh = SIMULATE(.warps = {"0 STG.E.64 2 R2 R4 8 1 0x1000 8"}).counters;
    CHECK_EQUAL(fresh.l2_sectors[ACCESS_STORE], 8);
    CHECK_EQUAL(fresh.l2_misses[ACCESS_STORE], 8);
    CHECK_EQUAL(fresh.dram_sectors_read, 0);

    Counters mixed = SIMULATE(.warps = {"1 R2 LDG.E 1 R8 4 1 0x1000 4; 1 R3 LDG.E 1 R8 4 1 0x1080 "
                                        "4; 0 STG.E 2 R2 R3 4 1 0x1000 4"})
                         .counters;
    CHECK_EQUAL(mixed.global[ACCESS_LOAD].sectors - mixed.global[ACCESS_LOAD].sector_hits, 8);
    CHECK_EQUAL(mixed.l2_sectors[ACCESS_LOAD] + mixed.l2_sectors[ACCESS_STORE], 12);
    CHECK_EQUAL(mixed.l2_misses[ACCESS_STORE], 0);
}
