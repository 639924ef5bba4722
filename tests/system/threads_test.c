// Results do not depend on the host's threads. `make races` runs these under ThreadSanitizer.
#include "isa/store_buffer.h"
#include "tests/exec/cuda.h"
#include "tests/support/kernel.h"

static const char *const thread_counts[] = {"2", "5"};

TEST(replays_are_the_same_on_any_number_of_threads) {
    static const char *const traces[] = {"traces/transpose.lst", "traces/gemm_tcgen05.lst"};
    for (size_t i = 0; i < COUNT_OF(traces); i++) {
        json_t *alone = RESULT_OF(traces[i], "--threads", "1");
        for (size_t j = 0; j < COUNT_OF(thread_counts); j++)
            CHECK(same_results(json_deep_copy(alone),
                               RESULT_OF(traces[i], "--threads", thread_counts[j])));
        json_decref(alone);
    }
}

TEST(packed_text_is_the_same_when_a_thread_unpacks_it) {
    const char *plain = write_scratch(
        "kernel.traceg", kernel_text(KERNEL(.warps = {"60* 1 R1 LDG.E 1 R2 4 1 0x1000 8"},
                                            .threads = 256, .blocks = 200)));
    Finished packing = run_process((const char *const[]){"xz", "-0k", plain, NULL}, NULL);
    keep(packing.out);
    keep(packing.err);
    REQUIRE(packing.status == 0);
    CHECK(same_results(RESULT_OF(formatted("%s.xz", plain), "--threads", "1"),
                       RESULT_OF(formatted("%s.xz", plain), "--threads", "2")));
}

TEST(memory_partitions_are_the_same_on_threads_of_their_own) {
    TestKernel kernel = {
        .warps = {"1 R1 LDG.E 1 R2 4 1 0x0 4096; 0 STG.E 2 R2 R1 4 1 0x100000 512; "
                  "1 R1 LDG.E 1 R2 4 1 0x200000 128; 1 R1 LDG.E 1 R2 4 1 0x300000 384",
                  "1 R1 ATOMG.E.ADD 1 R2 4 1 0x40 640"},
        .blocks = 40,
        .settings = "sm.count=4 l2.partitions=2 l2.slices=6 l2.size=12KiB"};
    Outcome alone = simulate(kernel);
    kernel.options = (SystemOptions){.threads = 3, .eager_threads = true};
    Outcome shared = simulate(kernel);
    CHECK(alone.counters.dram_sectors_written > 0);
    CHECK_EQUAL(shared.cycles, alone.cycles);
    CHECK(memcmp(&shared.counters, &alone.counters, sizeof(Counters)) == 0);
}

static json_t *executed(const char *binary, const char *mode, const char *threads,
                        const char **output) {
    const char *path = scratch("live.json");
    Finished finished =
        LANESIM("exec", "--mode", mode, "--threads", threads, "--json", path, "--", binary);
    if (finished.status != 0)
        fail_now(finished.err, __FILE__, __LINE__);
    *output = finished.out;
    return json_load_file(path, 0, NULL);
}

static void check_races(Target target) {
    const char *binary = compiled_from("tests/system/races.cu", target);
    for (int timed = 0; timed < 2; timed++) {
        const char *mode = timed ? "cycle" : "functional";
        const char *expected = NULL;
        const char *output = NULL;
        json_t *alone = executed(binary, mode, "1", &expected);
        CHECK_CONTAINS(expected, "hash");
        for (size_t i = 0; i < COUNT_OF(thread_counts); i++) {
            CHECK(same_results(json_deep_copy(alone),
                               executed(binary, mode, thread_counts[i], &output)));
            CHECK_STRING(output, expected);
        }
        json_decref(alone);
    }
}

TEST(races_and_atomics_end_the_same_on_any_number_of_threads) {
    if (have_cuda_tools())
        check_races((Target){90, false, "h100"});
}

TEST(races_and_atomics_end_the_same_on_any_number_of_threads_as_hip) {
    if (have_hip_tools())
        check_races(cdna3);
}

TEST(a_fault_among_many_blocks_is_reported_at_its_own_place) {
    if (!have_cuda_tools())
        return;
    const char *binary = compiled_from("tests/system/races.cu", (Target){90, false, "h100"});
    for (int run = 0; run < 4; run++) {
        Finished finished = LANESIM("exec", "--mode", run / 2 ? "cycle" : "functional", "--threads",
                                    run % 2 ? "2" : "1", "--", binary, "stray");
        CHECK_EQUAL(finished.status, 1);
        CHECK_CONTAINS(finished.err, "block (333,0,0), thread (77,0,0): out-of-bounds");
        CHECK_CONTAINS(finished.err, "STG");
    }
}

TEST(blocks_that_wait_for_each_other_do_not_spin_on_memory_that_stands_still) {
    if (have_cuda_tools())
        CHECK_EQUAL(LANESIM("exec", "--mode", "functional", "--max-cycles", "100000", "--",
                            compiled_from("tests/system/races.cu", (Target){90, false, "h100"}),
                            "baton")
                        .status,
                    0);
}

TEST(buffered_stores_are_seen_by_their_maker_and_by_memory_only_when_committed) {
    enum { BYTES = 40 * LINE_BYTES, LONGEST = 300 };
    static _Alignas(LINE_BYTES) uint8_t memory[BYTES];
    static uint8_t expected[BYTES];
    static uint8_t before[BYTES];
    StoreBuffer buffer = {0};
    uint64_t seed = 7;
    for (int step = 1; step <= 2000; step++) {
        uint8_t bytes[LONGEST];
        size_t count = 1 + random_below(&seed, step % 3 ? 8 : LONGEST);
        size_t at = random_below(&seed, BYTES - LONGEST);
        memcpy(bytes, memory + at, count);
        store_buffer_overlay(&buffer, bytes, memory + at, count);
        CHECK(memcmp(bytes, expected + at, count) == 0);
        for (size_t i = 0; i < count; i++)
            expected[at + i] = bytes[i] = (uint8_t)random_below(&seed, 256);
        store_buffer_write(&buffer, memory + at, bytes, count);
        if (step % 100)
            continue;
        CHECK(memcmp(memory, before, BYTES) == 0);
        store_buffer_commit(&buffer);
        CHECK(memcmp(memory, expected, BYTES) == 0);
        memcpy(before, memory, BYTES);
    }
    store_buffer_free(&buffer);
}
