// On tests/data/plain.cfg a cycle is a nanosecond. A kernel's first block leaves the dispatcher 100
// after its start, others follow one a cycle, and messages to and from an SM take 10. A block that
// sleeps for 1,000 therefore holds its place for 1,021, and alone makes a kernel of 1,121.
#include "tests/support/streams.h"

#define SLEEP(nanoseconds) "0 NANOSLEEP 0 0 " #nanoseconds
#define SLEEPER(...)                                                                               \
    { .warps = {SLEEP(1000)}, __VA_ARGS__ }
#define ONE_SLEEPER SLEEPER(.blocks = 1)

#define CHECK_ENDS(played, ...)                                                                    \
    check_ends(played, (const double[MOST_STEPS]){__VA_ARGS__}, __LINE__)

static void check_ends(const Played *played, const double *expected, int line) {
    if (played->failure)
        fail_now(played->failure, __FILE__, line);
    for (size_t i = 0; i < MOST_STEPS; i++)
        check_near(played->ends[i], expected[i], 0.01, formatted("the end of step %zu", i + 1),
                   __FILE__, line);
}

TEST(kernels_overlap_only_in_different_streams) {
    CHECK_ENDS(PLAY(STEPS({1, .kernel = ONE_SLEEPER}, {1, .kernel = ONE_SLEEPER})), 1121, 2242);
    CHECK_ENDS(PLAY(STEPS({1, .kernel = ONE_SLEEPER}, {2, .kernel = ONE_SLEEPER},
                          {3, .kernel = ONE_SLEEPER}, {4, .kernel = ONE_SLEEPER})),
               1121, 1122, 1123, 1124);
    CHECK_ENDS(PLAY(.settings = "host.launch_time=300ns",
                    STEPS({1, .kernel = ONE_SLEEPER}, {2, .kernel = ONE_SLEEPER})),
               300 + 1121, 600 + 1121);
}

TEST(a_stream_waits_for_an_event_of_another) {
    CHECK_ENDS(
        PLAY(STEPS({1, .kernel = ONE_SLEEPER}, {1, .kernel = ONE_SLEEPER},
                   {2, .command.kind = COMMAND_MARK, .after = 1}, {2, .kernel = ONE_SLEEPER})),
        1121, 2242, 1121, 2243);
}

TEST(the_default_stream_takes_turns_with_blocking_streams_only) {
    CHECK_ENDS(PLAY(.queues[2].kind = QUEUE_INDEPENDENT, .options.longest_window = ticks_of(50),
                    STEPS({1, .kernel = ONE_SLEEPER}, {0, .kernel = ONE_SLEEPER},
                          {2, .kernel = ONE_SLEEPER}, {3, .kernel = ONE_SLEEPER})),
               1121, 2242, 1122, 3363);
}

TEST(some_options_run_one_kernel_at_a_time) {
    const SystemOptions options[] = {
        {.serialises = true}, {.flush_caches = true}, {.samples = true}, {.mode = MODE_BOTH}};
    for (size_t i = 0; i < COUNT_OF(options); i++)
        CHECK_ENDS(PLAY(.options = options[i],
                        STEPS({1, .kernel = ONE_SLEEPER}, {2, .kernel = ONE_SLEEPER})),
                   1121, 2242);
}

TEST(a_kernel_waits_for_each_resource_that_another_holds) {
    CHECK_ENDS(PLAY(.settings = "sm.max_blocks=1",
                    STEPS({1, .kernel = ONE_SLEEPER}, {2, .kernel = ONE_SLEEPER})),
               1121, 1121 + 1021);
    CHECK_ENDS(PLAY(.settings = "sm.max_warps=4 sm.max_block_threads=128",
                    STEPS({1, .kernel = SLEEPER(.threads = 128)}, {2, .kernel = ONE_SLEEPER})),
               1121, 1121 + 1021);
    // Each of the four warps takes all of its sub-core's registers.
    CHECK_ENDS(PLAY(.settings = "sm.registers=32768",
                    STEPS({1, .kernel = SLEEPER(.threads = 128, .registers = 255)},
                          {2, .kernel = ONE_SLEEPER})),
               1121, 1121 + 1021);
    CHECK_ENDS(PLAY(STEPS({1, .kernel = SLEEPER(.shared_bytes = 100 << 10)},
                          {2, .kernel = SLEEPER(.shared_bytes = 70 << 10)})),
               1121, 1121 + 1021);
    CHECK_ENDS(PLAY(STEPS({1, .kernel = SLEEPER(.shared_bytes = 100 << 10)},
                          {2, .kernel = SLEEPER(.shared_bytes = 20 << 10)})),
               1121, 1122);
}

TEST(shared_memory_grows_only_when_an_sm_is_empty) {
    CHECK_ENDS(
        PLAY(STEPS({1, .kernel = ONE_SLEEPER}, {2, .kernel = SLEEPER(.shared_bytes = 100 << 10)})),
        1121, 1121 + 1021);
    CHECK_ENDS(
        PLAY(.settings = "sm.count=2",
             STEPS({1, .kernel = ONE_SLEEPER}, {2, .kernel = SLEEPER(.shared_bytes = 100 << 10)})),
        1121, 1122);
}

// The first kernel's second block is sent at 1,121, and the second kernel's a cycle later.
TEST(a_kernel_with_blocks_left_keeps_later_ones_back) {
    CHECK_ENDS(PLAY(STEPS({1, .kernel = SLEEPER(.blocks = 2, .shared_bytes = 100 << 10)},
                          {2, .kernel = ONE_SLEEPER})),
               2142, 2143);
}

// The first block runs from 300 to 1,321, and the second kernel has come by then.
TEST(a_higher_priority_takes_the_next_free_place) {
    const char *settings = "sm.max_blocks=1 host.launch_time=200ns";
    CHECK_ENDS(PLAY(.settings = settings,
                    STEPS({1, .kernel = SLEEPER(.blocks = 3)}, {2, .kernel = ONE_SLEEPER})),
               300 + 3 * 1021, 300 + 4 * 1021);
    CHECK_ENDS(PLAY(.settings = settings, STEPS({1, .kernel = SLEEPER(.blocks = 3)},
                                                {2, .kernel = ONE_SLEEPER, .command.priority = 1})),
               300 + 4 * 1021, 300 + 2 * 1021);
}

TEST(nothing_passes_a_cooperative_grid_that_has_begun) {
    CHECK_ENDS(PLAY(.settings = "sm.max_blocks=1 host.launch_time=200ns",
                    STEPS({1, .kernel = SLEEPER(.blocks = 3), .command.cooperative = true},
                          {2, .kernel = ONE_SLEEPER, .command.priority = 1})),
               300 + 3 * 1021, 300 + 4 * 1021);
}

TEST(a_queue_keeps_to_its_sms_and_leaves_the_rest_to_others) {
    CHECK_ENDS(
        PLAY(.settings = "sm.count=2 sm.max_blocks=1", .queues[1].sms = {{2}},
             STEPS({1, .kernel = SLEEPER(.blocks = 3)}, {2, .kernel = SLEEPER(.blocks = 2)})),
        100 + 3 * 1021, 101 + 2 * 1021);
}

TEST(small_kernels_go_to_empty_sms) {
    TestKernel busy = {.warps = {"500* 0 NOP 0 0"}, .threads = 128};
    double alone = PLAY(STEPS({1, .kernel = busy}))->ends[0];
    CHECK_NEAR(alone, 100 + 500 + 21, 0);
    CHECK_ENDS(PLAY(.settings = "sm.count=2", STEPS({1, .kernel = busy}, {2, .kernel = busy})),
               alone, alone + 1);
    // On one SM they share the issue slots.
    const Played *shared = PLAY(STEPS({1, .kernel = busy}, {2, .kernel = busy}));
    CHECK_NEAR(shared->ends[0] > shared->ends[1] ? shared->ends[0] : shared->ends[1], alone + 501,
               0);
}

// The first kernel's trigger issues at 110, and is heard at 120. The second then starts, and its
// block comes at 230. It sleeps for 300, and then waits until the first has ended, at 1,122.
// It hears of that a cycle later, and goes on after the instruction's latency of 4.
TEST(a_dependent_launch_overlaps_from_the_trigger_to_its_wait) {
    TestKernel first = {.warps = {"0 PREEXIT 0 0;" SLEEP(1000)}, .arch = 90};
    TestKernel second = {.warps = {SLEEP(300) "; 0 ACQBULK 0 0;" SLEEP(100)}, .arch = 90};
    CHECK_ENDS(PLAY(STEPS({1, .kernel = first}, {1, .kernel = second})), 1122, 1122 + 522);
    const Played *played =
        PLAY(.options.longest_window = ticks_of(1),
             STEPS({1, .kernel = first}, {1, .kernel = second, .command.programmatic = true}));
    CHECK_NEAR(played->results[1].begin_ns, 120, 0);
    CHECK_NEAR(played->ends[1], 1127 + 100 + 11, 0);
    CHECK_NEAR((double)played->results[1].counters.total.stalls[STALL_BARRIER], 1127 - 531, 0);
    // One that does not wait still ends, for its stream, only when the first has.
    played = PLAY(STEPS({1, .kernel = first},
                        {1, .kernel = {.warps = {SLEEP(300)}}, .command.programmatic = true},
                        {1, .kernel = ONE_SLEEPER}));
    CHECK_NEAR(played->results[1].end_ns, 120 + 421, 0);
    CHECK_ENDS(played, 1122, 1122, 1122 + 1121);
}

static Command transfer(CommandKind kind, uint64_t bytes) {
    return (Command){
        .kind = kind, .to.address = 1 << 28, .from.address = 1 << 29, .extent = {bytes, 1, 1}};
}

#define LINK "host.copy_latency=100ns host.link_bandwidth=8GB/s"

TEST(each_direction_has_one_copy_engine) {
    Command up = transfer(COMMAND_COPY_TO_DEVICE, 8000);
    CHECK_ENDS(
        PLAY(.settings = LINK, STEPS({1, .command = up}, {2, .command = up},
                                     {3, .command = transfer(COMMAND_COPY_TO_HOST, 8000)},
                                     {4, .command = transfer(COMMAND_COPY_ON_DEVICE, 8000)})),
        100 + 1000, 2 * 1100, 100 + 1000, 100 + 2 * 250);
}

TEST(a_copy_beside_a_kernel_that_leaves_memory_alone_costs_neither_anything) {
    for (uint64_t bytes = 4000; bytes <= 16000; bytes *= 4)
        CHECK_ENDS(
            PLAY(.settings = LINK, STEPS({1, .kernel = ONE_SLEEPER},
                                         {2, .command = transfer(COMMAND_COPY_TO_DEVICE, bytes)})),
            1121, 100 + (double)bytes / 8);
}

// Each load is of 512 bytes, and DRAM moves 32 bytes a nanosecond.
static TestKernel reader(unsigned loads, uint64_t first) {
    Text program = {0};
    for (unsigned i = 0; i < loads; i++)
        text_add(&program, "1 R%u LDG.E.128 1 R2 16 1 0x%" PRIx64 " 16;", 8 + i % 32 * 4,
                 first + i * 512);
    return (TestKernel){.warps = {keep(program.items)}};
}

static double last_end(const Played *played) {
    return played->ends[0] > played->ends[1] ? played->ends[0] : played->ends[1];
}

// Alone, each needs 32,000 ns of DRAM. The copy reads no faster than the kernel.
TEST(a_copy_and_a_kernel_share_dram) {
    const char *settings = "host.copy_latency=100ns host.link_bandwidth=32GB/s";
    CHECK_NEAR(PLAY(STEPS({1, .kernel = reader(2000, 0)}))->ends[0], 32000 + 500, 200);
    const Played *played = PLAY(.settings = settings,
                                STEPS({1, .kernel = reader(2000, 0)},
                                      {2, .command = transfer(COMMAND_COPY_TO_HOST, 2000 * 512)}));
    CHECK_NEAR(last_end(played), 2 * 32000, 1500);
    CHECK(played->ends[0] > 1.3 * 32000 && played->ends[1] > 1.3 * 32000);
    CHECK_EQUAL(played->results[0].counters.dram_sectors_read, 2000 * 16);
}

TEST(kernels_share_dram_and_keep_their_own_counters) {
    const Played *played = PLAY(.settings = "sm.count=2", STEPS({1, .kernel = reader(1000, 0)},
                                                                {2, .kernel = reader(500, 1 << 28)},
                                                                {3, .kernel = ONE_SLEEPER}));
    CHECK_NEAR(last_end(played), 1500 * 16 + 500, 800);
    const uint64_t loads[] = {1000, 500, 0};
    for (size_t i = 0; i < COUNT_OF(loads); i++) {
        const Counters *counters = &played->results[i].counters;
        CHECK_EQUAL(counters->total.executed, i < 2 ? loads[i] + 1 : 2);
        CHECK_EQUAL(counters->global[ACCESS_LOAD].sectors, loads[i] * 16);
        CHECK_EQUAL(counters->l2_sectors[ACCESS_LOAD], loads[i] * 16);
        CHECK_EQUAL(counters->dram_sectors_read, loads[i] * 16);
        CHECK_EQUAL(counters->sectors_to_sms, loads[i] * 16);
    }
    CHECK_EQUAL(played->results[2].counters.sm_active_cycles, 1001);
}

// An SM sends a store every 20 cycles, or every 40 while the other has a block.
TEST(sms_of_different_kernels_share_their_port_for_writes) {
    Text program = {0};
    for (unsigned i = 0; i < 100; i++)
        text_add(&program, "0 STG.E 1 R2 4 1 0x%x 4;", i * 128);
    TestKernel writer = {.warps = {keep(program.items)}};
    const char *settings = "sm.count=2 l1.write_sharers=2 l1.write_interval=20 l1.write_queue=4";
    double alone = PLAY(.settings = settings, STEPS({1, .kernel = writer}))->ends[0];
    CHECK_NEAR(alone, 100 * 20 + 250, 30);
    CHECK_NEAR(PLAY(.settings = settings,
                    STEPS({1, .kernel = writer}, {2, .kernel = {.warps = {SLEEP(9000)}}}))
                   ->ends[0],
               alone + 99 * 20, 20);
}

static TestKernel random_kernel(uint64_t *seed) {
    static const char *const kinds[] = {"1 R8 LDG.E 1 R2", "0 STG.E 1 R2", "1 R9 ATOMG.E.ADD 1 R2",
                                        "1 R10 LDS 1 R2"};
    Text program = {0};
    for (unsigned left = 1 + random_below(seed, 20); left; left--)
        text_add(&program, "%s 4 1 0x%x %u; %u* 1 R3 FADD 1 R8 0; %s", kinds[random_below(seed, 4)],
                 random_below(seed, 4096) * 128, 4 << random_below(seed, 6),
                 1 + random_below(seed, 5), random_below(seed, 4) ? "" : "0 BAR.SYNC 0 0;");
    return (TestKernel){.warps = {keep(program.items)},
                        .threads = 32 << random_below(seed, 4),
                        .blocks = 1 + random_below(seed, 24),
                        .registers = 32 << random_below(seed, 3),
                        .shared_bytes = random_below(seed, 3) * 30000};
}

TEST(random_streams_give_the_same_results_on_any_threads) {
    for (uint64_t round = 0; round < 12; round++) {
        uint64_t seed = round << 32;
        Scenario scenario = {
            .settings = round % 2 ? "sm.count=8 sm.max_blocks=4 l2.partitions=2 l2.size=64KiB "
                                    "dram.write_batch=4 host.copy_latency=50ns"
                                  : "sm.count=8 l2.partitions=2 l2.private=true "
                                    "host.launch_time=70ns host.copy_latency=50ns",
            .queues = {[2].sms = {{0x0f}}, [3].sms = {{0x3c}}},
            .count = MOST_STEPS};
        for (unsigned i = 0; i < MOST_STEPS; i++) {
            TestStep *step = &scenario.steps[i];
            *step = (TestStep){1 + random_below(&seed, 4),
                               .after = random_below(&seed, 4) ? 0 : random_below(&seed, i + 1)};
            if (random_below(&seed, 4)) {
                step->kernel = random_kernel(&seed);
                step->command = (Command){.priority = random_below(&seed, 2),
                                          .programmatic = random_below(&seed, 2)};
            } else {
                step->command = transfer((CommandKind)(1 + random_below(&seed, 4)),
                                         random_below(&seed, 100000));
            }
        }
        const Played *alone = play(&scenario);
        scenario.options = (SystemOptions){.threads = 3, .eager_threads = true};
        const Played *together = play(&scenario);
        check_ends(together, alone->ends, __LINE__);
        for (unsigned i = 0; i < MOST_STEPS; i++)
            CHECK(!memcmp(&alone->results[i].counters, &together->results[i].counters,
                          sizeof(Counters)));
    }
}
