#include "sim/stats/limiter.h"
#include "tests/support/kernel.h"

// On tests/data/plain.cfg the first block leaves the dispatcher in cycle 100, and messages between
// the dispatcher and an SM take 10.

TEST(blocks_are_dispatched_at_a_finite_rate) {
    CHECK_EQUAL(SIMULATE(.warps = {""}, .blocks = 101, .settings = "sm.count=8").cycles,
                100 + 100 + 21);
    CHECK_EQUAL(
        SIMULATE(.warps = {""}, .blocks = 101, .settings = "sm.count=8 launch.block_interval=2.5")
            .cycles,
        100 + 250 + 21);
}

TEST(a_block_waits_for_a_free_place) {
    CHECK_EQUAL(SIMULATE(.warps = {""}, .blocks = 5, .settings = "sm.max_blocks=1").cycles,
                100 + 5 * 21);
    CHECK_EQUAL(
        SIMULATE(.warps = {""}, .blocks = 6, .settings = "sm.max_blocks=1 sm.count=2").cycles,
        100 + 1 + 3 * 21);
}

TEST(an_sm_starts_warps_one_after_another) {
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {""}, .threads = 256, .settings = "launch.warp_interval=6"),
                7 * 6 + 1);
}

TEST(max_cycles_stops_a_kernel_only_if_it_is_longer) {
    const char *sleep = "0 NANOSLEEP 0 0 1000";
    CHECK_EQUAL(SIMULATE(.warps = {sleep}, .options.max_cycles = 1121).cycles, 1121);
    CHECK(SIMULATE(.warps = {sleep}, .options.max_cycles = 1120).failure);
    Outcome early = SIMULATE(.warps = {sleep}, .blocks = 100, .options.max_cycles = 500);
    REQUIRE(early.failure);
    CHECK_CONTAINS(early.failure, "ran past --max-cycles 500");
    CHECK_CONTAINS(early.failure, "0 of 100 blocks had finished");
}

static const char *limiter_of(TestKernel kernel) {
    Outcome outcome = simulate(kernel);
    return find_limiter(&outcome.result).name;
}

static const char *streaming_loads(unsigned count, unsigned lines) {
    Text program = {0};
    for (unsigned i = 0; i < count; i++)
        text_add(&program, "1 R%u LDG.E.128 1 R2 16 1 0x%x 16;", 8 + i % 32 * 4, i % lines * 512);
    return keep(program.items);
}

TEST(the_limiter_is_the_resource_that_is_saturated) {
    CHECK_STRING(limiter_of(KERNEL(.warps = {""})), "launch");
    CHECK_STRING(limiter_of(KERNEL(.warps = {"200* 1 R3 FADD 1 R3 0"})), "latency");
    CHECK_STRING(limiter_of(KERNEL(.warps = {"200* 0 DFMA 0 0"}, .threads = 128)), "fp64");
    CHECK_STRING(limiter_of(KERNEL(.warps = {"200* 0 MUFU.EX2 0 0"}, .threads = 128)), "sfu");
    CHECK_STRING(limiter_of(KERNEL(.warps = {"200* 0 NOP 0 0"}, .threads = 128)), "issue");
    CHECK_STRING(limiter_of(KERNEL(.warps = {"200* 0 STS 0 4 1 0x0 128"})), "shared");
    CHECK_STRING(limiter_of(KERNEL(.warps = {streaming_loads(400, 4)})), "l1");
    CHECK_STRING(limiter_of(KERNEL(.warps = {streaming_loads(400, 400)},
                                   .settings = "dram.bandwidth=16GB/s")),
                 "dram");
    CHECK_STRING(limiter_of(KERNEL(.warps = {streaming_loads(400, 400)}, .warm_bytes = 1 << 19)),
                 "crossbar");
    CHECK_STRING(limiter_of(KERNEL(.warps = {""}, .blocks = 2000, .settings = "sm.count=64")),
                 "dispatch");
}

static const char *random_program(uint64_t *seed, unsigned first_pc) {
    static const char *const arithmetic[] = {
        "FFMA", "IMAD.WIDE", "DADD", "MUFU.RCP", "ISETP.GE.AND", "SHFL.UP", "S2R", "LDC", "UMOV"};
    static const char *const memory[] = {
        "LDG.E", "LDG.E.128", "LDG.E.STRONG.GPU", "STG.E", "STG.E.U8", "ATOMG.E.ADD", "RED.E.ADD",
        "LDS",   "STS.64",    "ATOMS.ADD",        "LDL",   "STL",      "LDGSTS.E.128"};
    static const char *const others[] = {"BAR.SYNC",  "MEMBAR.SC.GPU", "MEMBAR.ALL.CTA",
                                         "LDGDEPBAR", "DEPBAR.LE",     "CCTL.IVALL",
                                         "BRA"};
    Text program = {0};
    text_add(&program, "@%x 0 NOP 0 0;", first_pc);
    for (unsigned left = random_below(seed, 40); left; left--) {
        unsigned kind = random_below(seed, 5);
        unsigned result = 4 * random_below(seed, 6);
        unsigned source = 4 * random_below(seed, 6);
        if (kind < 2) {
            text_add(&program, "1 R%u %s 1 R%u 0;", result,
                     arithmetic[random_below(seed, COUNT_OF(arithmetic))], source);
        } else if (kind < 4) {
            const char *opcode = memory[random_below(seed, COUNT_OF(memory))];
            unsigned address = 16 * random_below(seed, 2000);
            unsigned stride = 16 * random_below(seed, 10);
            text_add(&program, "/%x 1 R%u %s 1 R%u 4 1 0x%x %u;", scramble(++*seed), result, opcode,
                     source, address, stride);
        } else {
            text_add(&program, "0 %s 0 0;", others[random_below(seed, COUNT_OF(others))]);
        }
    }
    return keep(program.items);
}

static const char *random_settings(uint64_t *seed) {
    static const char *const choices[][4] = {
        {"sm.scheduler=lrr", "sm.scheduler=gto", "sm.scheduler=two-level sm.active_warps=1", ""},
        {"sm.subcores=1", "sm.subcores=3", "sm.issue_width=2", "sm.subcores=2 sm.issue_width=4"},
        {"l1.max_misses=1", "l1.max_writes=1", "lsu.queue=1",
         "l1.size=2KiB shared.size=1KiB l1.ways=2"},
        {"l2.partitions=2 l2.slices=3", "l2.partitions=3 l2.slices=7",
         "l2.partitions=2 l2.slices=1", "l2.partitions=2"},
        {"l2.size=14KiB", "l2.size=14KiB l2.max_misses=1",
         "l2.size=14KiB l2.ways=1 l2.fetch_size=128", "l2.clock=777MHz"},
        {"dram.queue=1", "dram.channels=3", "dram.refresh_time=300ns dram.refresh_interval=700ns",
         "dram.latency=2ns"},
        {"crossbar.latency=1", "launch.block_latency=1", "launch.block_latency=300 sm.max_blocks=1",
         "icache.miss_latency=99"},
        {"l2.private=false", "l2.private=true launch.by_partition=true",
         "l2.private=true llc.size=12KiB llc.ways=2 llc.latency=3ns",
         "llc.size=1MiB l1.fetch_size=128"},
        {"sm.issue_interval=1", "sm.issue_interval=1 shared.own_pipe=true",
         "sm.issue_interval=4 sm.issue_width=5 sm.shared_lanes=true sm.scheduler=oldest",
         "sm.issue_interval=2 shared.own_pipe=true shared.store_bytes=64"},
    };
    Text settings = {0};
    text_add(&settings, "sm.count=%u", 1 + random_below(seed, 4));
    for (size_t i = 0; i < COUNT_OF(choices); i++)
        text_add(&settings, " %s", choices[i][random_below(seed, 4)]);
    return keep(settings.items);
}

// The end of each kernel also asserts that all queues, counters and credits are at rest (bug table,
// row 9). Equal results however time is cut up are what let nodes run in any order.
TEST(random_kernels_finish_balance_and_do_not_depend_on_the_length_of_a_window) {
    uint64_t seed = 3;
    for (int round = 0; round < 150; round++) {
        TestKernel kernel = {0};
        for (unsigned warp = 0; warp < 5; warp++)
            kernel.warps[warp] = random_program(&seed, 0x1000 * warp);
        kernel.blocks = 1 + random_below(&seed, 6);
        kernel.settings = random_settings(&seed);
        Outcome usual = simulate(kernel);
        kernel.options.longest_window = ticks_of(1);
        Outcome stepped = simulate(kernel);
        CHECK_STRING(usual.failure ? usual.failure : "", "");
        CHECK_EQUAL(usual.counters.blocks, kernel.blocks);
        CHECK_EQUAL(warp_cycles_of(&usual.counters.total), usual.counters.warp_cycles);
        CHECK_EQUAL(stepped.cycles, usual.cycles);
        CHECK(memcmp(&stepped.counters, &usual.counters, sizeof(Counters)) == 0);
    }
}

// Of three SMs, the second partition has one. A block takes 21 cycles with its messages.
TEST(blocks_can_be_dealt_strictly_round_the_partitions) {
    const char *settings = "sm.count=3 sm.max_blocks=1 l2.partitions=2 launch.by_partition=";
    CHECK_EQUAL(
        SIMULATE(.warps = {""}, .blocks = 6, .settings = formatted("%sfalse", settings)).cycles,
        100 + 2 + 2 * 21);
    CHECK_EQUAL(
        SIMULATE(.warps = {""}, .blocks = 6, .settings = formatted("%strue", settings)).cycles,
        100 + 1 + 3 * 21);
}

TEST(a_kernel_ends_by_writing_back_private_l2s) {
    const char *store = "0 STG.E 2 R2 R4 4 1 0x0 4";
    CHECK_EQUAL(SIMULATE(.warps = {store}).counters.dram_sectors_written, 0);
    CHECK_EQUAL(SIMULATE(.warps = {store}, .settings = "l2.partitions=2 l2.private=true")
                    .counters.dram_sectors_written,
                4);
}
