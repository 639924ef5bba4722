// Narrow and compacted warps on tests/data/plain.cfg, where consecutive warps go round four
// sub-cores, a branch that falls through costs 5 cycles and a jump 12.
#include "tests/exec/cuda.h"
#include "tests/support/capture.h"
#include "tests/support/kernel.h"

#define COMPACTED "sm.compaction=block"
#define NARROW "sm.warp_width=8"

// An FADD issues each cycle if it does not need the one before.
#define WORK "1 R1 FADD 2 R2 R3 0"
#define BAR "0 BAR.SYNC 0 0"

// The `taken` lanes jump to 0x100 and the `others` fall through. Each side has 10 instructions of
// work, and they meet at 0x1a0.
#define IF_ELSE(taken, others, after)                                                              \
    "/" taken " 0 BRA 0 0; 10* /" others " " WORK "; /" others " 0 BRA 0 0;"                       \
    "10* @100 /" taken " " WORK ";" after

static const char low_taken[] = IF_ELSE("0000ffff", "ffff0000", "");
static const char high_taken[] = IF_ELSE("ffff0000", "0000ffff", "");

static uint64_t instructions_of(Outcome outcome) {
    CHECK_STRING(outcome.failure ? outcome.failure : "", "");
    return outcome.counters.total.executed;
}

#define INSTRUCTIONS(...) instructions_of(SIMULATE(__VA_ARGS__))

TEST(compaction_packs_two_half_warps_into_one) {
    Outcome apart = SIMULATE(.warps = {low_taken, high_taken});
    CHECK_EQUAL(instructions_of(apart), 2 * (1 + 11 + 10 + 1));
    CHECK_EQUAL(apart.active, 5 + 10 + 12 + 10 + 1);
    // The threads move three times: to each side, and back to their own warps for the EXIT.
    Outcome packed = SIMULATE(.warps = {low_taken, high_taken}, .settings = COMPACTED);
    CHECK_EQUAL(instructions_of(packed), 2 + 11 + 10 + 2);
    CHECK_EQUAL(packed.counters.active_histogram[32], 2 + 11 + 10 + 2);
    CHECK_EQUAL(packed.active, 12 + (10 + 12) + (9 + 12) + 1);
}

TEST(a_compacted_thread_keeps_its_lane) {
    CHECK_EQUAL(INSTRUCTIONS(.warps = {low_taken, low_taken}, .settings = COMPACTED), 2 * 23);
    // Lanes 0 to 15 have three threads that jump and one that does not, and the rest the reverse.
    CHECK_EQUAL(
        INSTRUCTIONS(.warps = {low_taken, low_taken, low_taken, high_taken}, .settings = COMPACTED),
        4 + 3 * 11 + 3 * 10 + 4);
}

TEST(threads_that_stay_after_a_guarded_exit_are_compacted) {
    CHECK_EQUAL(
        INSTRUCTIONS(.warps = {"/0000ffff 0 EXIT 0 0; 10* /ffff0000 " WORK "; /ffff0000 0 EXIT 0 0",
                               "/ffff0000 0 EXIT 0 0; 10* /0000ffff " WORK
                               "; /0000ffff 0 EXIT 0 0"},
                     .settings = COMPACTED),
        2 + 11);
}

// Both warps go round a loop twice, and one sleeps for 100 cycles in each round.
#define SLEEPS(first, second)                                                                      \
    "0 NANOSLEEP 0 0 " first "; 0 BRA 0 0; @0 0 NANOSLEEP 0 0 " second "; /00000000 0 BRA 0 0"

TEST(compacted_warps_wait_for_one_another_at_each_branch) {
    TestKernel kernel = KERNEL(.warps = {SLEEPS("100", "1"), SLEEPS("1", "100")});
    CHECK_EQUAL(simulate(kernel).active, 100 + 12 + 1 + 5 + 1);
    kernel.settings = COMPACTED;
    Outcome outcome = simulate(kernel);
    CHECK_EQUAL(outcome.active, 100 + 12 + 100 + 5 + 1);
    CHECK_EQUAL(outcome.counters.total.stalls[STALL_BARRIER], 2 * (101 - 2));
}

// The load takes 20 cycles, and nothing needs it.
#define LOAD_THEN_SKIP(taken, others)                                                              \
    "1 R9 LDS 1 R0 4 1 0x7f0002000000 4; /" taken " 0 BRA 0 0; /" others " " WORK

TEST(threads_change_warps_only_when_their_loads_have_returned) {
    const char *low = LOAD_THEN_SKIP("0000ffff", "ffff0000");
    const char *high = LOAD_THEN_SKIP("ffff0000", "0000ffff");
    // The second warp's load follows the first through the pipe.
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {low, high}, .settings = COMPACTED), 21 + 12 + 1);
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {low, low}, .settings = COMPACTED), 21);
}

TEST(a_collective_is_not_compacted) {
#define SHUFFLES(taken, others)                                                                    \
    "/" taken " 0 BRA 0 0; 10* /" others " " WORK "; /" others " 1 R4 SHFL.IDX 1 R2 0"
    CHECK_EQUAL(
        INSTRUCTIONS(.warps = {SHUFFLES("0000ffff", "ffff0000"), SHUFFLES("ffff0000", "0000ffff")},
                     .settings = COMPACTED),
        2 + 10 + 2 + 2);
}

TEST(a_thread_keeps_its_local_memory_in_any_warp) {
#define SPILLS(taken, others)                                                                      \
    "0 STL 2 R1 R2 4 1 0x7f0000000010 0; /" taken " 0 BRA 0 0; /" others                           \
    " 1 R4 LDL 1 R1 4 1 0x7f0000000010 0"
    static const char *const settings[] = {"", COMPACTED, NARROW};
    static const uint64_t requests[] = {2, 1, 4};
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        Outcome outcome =
            SIMULATE(.warps = {SPILLS("0000ffff", "ffff0000"), SPILLS("ffff0000", "0000ffff")},
                     .settings = settings[i]);
        CachedAccessCounters loads = outcome.counters.local[ACCESS_LOAD];
        CHECK_EQUAL(loads.requests, requests[i]);
        CHECK_EQUAL(loads.sectors, 4);
        CHECK_EQUAL(loads.sector_hits, 4);
    }
}

TEST(narrow_warps_run_the_two_sides_of_a_branch_at_once) {
    Outcome outcome = SIMULATE(.warps = {low_taken}, .settings = "sm.warp_width=16");
    CHECK_EQUAL(instructions_of(outcome), (1 + 11 + 1) + (1 + 10 + 1));
    CHECK_EQUAL(outcome.active, 5 + 10 + 12 + 1);
    CHECK_EQUAL(outcome.counters.warps, 2);
    CHECK_EQUAL(INSTRUCTIONS(.warps = {low_taken}, .settings = NARROW), 2 * 13 + 2 * 12);
    // Every narrow warp is split here, so each runs everything.
    CHECK_EQUAL(INSTRUCTIONS(.warps = {IF_ELSE("0f0f0f0f", "f0f0f0f0", "")}, .settings = NARROW),
                4 * 23);
}

TEST(a_narrow_warp_takes_an_issue_slot_and_its_share_of_a_pipe) {
    // A sub-core has 32 FP32 lanes and 8 for FP64, and here has one full warp or four narrow ones.
    TestKernel singles = KERNEL(.warps = {"100* " WORK}, .threads = 128);
    TestKernel doubles = KERNEL(.warps = {"100* 1 R0 DADD 2 R2 R4 0"}, .threads = 128);
    CHECK_EQUAL(simulate(singles).active, 101);
    CHECK_EQUAL(simulate(doubles).active, 99 * 4 + 2);
    singles.settings = doubles.settings = NARROW;
    CHECK_EQUAL(simulate(singles).active, 4 * 101);
    CHECK_EQUAL(simulate(doubles).active, 4 * 101);
}

TEST(narrow_warps_share_an_mma) {
    TestKernel kernel = KERNEL(.warps = {"10* 1 R8 HMMA.16816.F32 3 R0 R4 R12 0"});
    Counters whole = simulate(kernel).counters;
    kernel.settings = NARROW;
    Counters shared = simulate(kernel).counters;
    CHECK_EQUAL(shared.tensor_products, 10 * 16 * 8 * 16);
    CHECK_EQUAL(shared.busy[RESOURCE_TENSOR], whole.busy[RESOURCE_TENSOR]);
}

// The low half sleeps before `between`, and the high half after it.
#define SLEEPS_IN_TURN(between)                                                                    \
    "/0000ffff 0 NANOSLEEP 0 0 100;" between "; /ffff0000 0 NANOSLEEP 1 R4 0 100"

TEST(narrow_warps_wait_for_one_another_at_a_collective) {
    const char *width = "sm.warp_width=16";
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {SLEEPS_IN_TURN(WORK)}, .settings = width), 2 + 100 + 1);
    // A NOP is what __syncwarp() becomes. The high half goes on in the cycle after the low half's.
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {SLEEPS_IN_TURN("0 NOP 0 0")}, .settings = width),
                100 + 1 + 100 + 1);
    // The high half shuffled long before, but has its result only 24 cycles after the low half's.
    // The sleep runs in the branch unit, which needs its operand 9 cycles ahead.
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {SLEEPS_IN_TURN("1 R4 SHFL.IDX 1 R2 0")}, .settings = width),
                100 + 24 + 9 + 100 + 1);
}

TEST(a_barrier_counts_each_narrow_warp) {
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {"10* " BAR}, .settings = NARROW), 10 * (4 * 2 + 12) + 1);
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {"10* " BAR}, .threads = 128, .settings = COMPACTED),
                10 * (4 * 2 + 12) + 1);
    CHECK_EQUAL(
        INSTRUCTIONS(.warps = {"10* " BAR}, .threads = 1024, .blocks = 3, .settings = NARROW),
        3 * 128 * 11);
}

TEST(a_barrier_with_a_count_counts_the_programs_warps) {
    // Half of warp 0 has exited, and it still stands for 32 threads. Warp 2 is left out.
    Outcome outcome =
        SIMULATE(.warps = {"/0000ffff 0 EXIT 0 0; /ffff0000 " BAR
                           " 64; /ffff0000 0 NANOSLEEP 0 0 100;"
                           "/ffff0000 0 EXIT 0 0",
                           "@100 0 NANOSLEEP 0 0 50;" BAR " 64", "@200 0 NANOSLEEP 0 0 150"},
                 .settings = "sm.warp_width=16 sm.subcores=8");
    CHECK_EQUAL(outcome.active, 50 + 2 * 2 + 12 + 100 + 1);
}

TEST(lane_efficiency_is_counted_against_the_width) {
    const char *trace = write_scratch("kernel-1.traceg", kernel_text(KERNEL(.warps = {low_taken})));
    for (unsigned i = 0; i < 2; i++) {
        json_t *result = RESULT_OF(trace, "--set", NARROW, "--mode", i ? "functional" : "cycle");
        const json_t *kernel = kernel_at(result, 0);
        CHECK_EQUAL(count_in(kernel, "warp_instructions"), 50);
        CHECK_NEAR(metric_in(kernel, "lanesim__lane_efficiency.pct"), 100, 0.01);
        CHECK_EQUAL(metric_in(kernel, "smsp__warps_launched.sum"), 4);
        if (!i)
            CHECK_EQUAL(json_array_size(json_object_get(kernel, "active_lane_histogram")), 9);
        json_decref(result);
    }
}

TEST(an_sm_holds_as_many_threads_at_any_width) {
    TestKernel kernel =
        KERNEL(.warps = {"0 NANOSLEEP 0 0 1000"}, .threads = 256, .blocks = 8, .settings = NARROW);
    Outcome outcome = simulate(kernel);
    CHECK_EQUAL(outcome.result.occupancy.blocks * outcome.result.occupancy.warps_per_block, 256);
    CHECK_EQUAL(outcome.result.max_warps, 256);
    CHECK(outcome.active < 2000);
    kernel.blocks = 9;
    CHECK(simulate(kernel).active > 2000);
}

TEST(what_cannot_be_formed_is_refused) {
    const char *trace = write_scratch("kernel-1.traceg", kernel_text(KERNEL(.warps = {WORK})));
    const char *capture = CAPTURE(.waves = {"v_mov_b32 v0, 0"});
    CHECK_REFUSED(LANESIM("run", capture, "--gpu", "mi300x", "--set", COMPACTED),
                  "sm.compaction must be none on mi300x");
    CHECK_REFUSED(LANESIM("run", capture, "--gpu", "mi300x", "--set", "sm.warp_width=32"),
                  "sm.warp_width must be 64 on mi300x");
    CHECK_REFUSED(LANESIM("run", trace, "--set", "sm.warp_width=12"), "8, 16 or 32");
    CHECK_REFUSED(LANESIM("run", trace, "--set", "sm.warp_width=64"), "8, 16 or 32");
    CHECK_REFUSED(LANESIM("run", trace, "--set", "sm.compaction=warp"), "none or block");
    CHECK_REFUSED(LANESIM("run", trace, "--gpu", "p100", "--set", NARROW),
                  "sm.max_warps is 64, but must be few enough");
    CHECK_REFUSED(LANESIM("run", trace, "--set", COMPACTED, "--set", "sm.reconvergence=stack"),
                  "sm.reconvergence must be recorded");
    CHECK_REFUSED(LANESIM("run", trace, "--set", NARROW, "--set", "sm.reconvergence=interleave"),
                  "interleaves paths");
    CHECK_REFUSED(LANESIM("run", trace, "--set", NARROW, "--mode", "analytic"),
                  "sm.warp_width cannot be combined with the analytical model");
    CHECK_REFUSED(LANESIM("run", trace, "--set", COMPACTED, "--sample"),
                  "sm.compaction cannot be combined with --sample");
    CHECK_REFUSED(LANESIM("run", "traces/gemm_wgmma.lst", "--set", COMPACTED),
                  "sm.compaction cannot be applied to kernel");
}

TEST(formed_warps_give_one_result_on_any_number_of_threads) {
    const char *trace = write_scratch(
        "kernel-1.traceg",
        kernel_text(KERNEL(.warps = {low_taken, high_taken}, .threads = 256, .blocks = 64)));
    CHECK(same_results(RESULT_OF(trace, "--set", COMPACTED, "--set", NARROW, "--threads", "1"),
                       RESULT_OF(trace, "--set", COMPACTED, "--set", NARROW, "--threads", "3")));
    if (!have_cuda_tools())
        return;
    const char *program = compiled_from("tests/simt/formation.cu", hopper);
    json_t *results[2];
    for (size_t i = 0; i < COUNT_OF(results); i++) {
        CHECK_EQUAL(LANESIM("exec", "--set", COMPACTED, "--set", NARROW, "--threads", i ? "3" : "1",
                            "--json", scratch("result.json"), "--", program)
                        .status,
                    0);
        results[i] = json_load_file(scratch("result.json"), 0, NULL);
    }
    CHECK(same_results(results[0], results[1]));
}

TEST(threads_that_wait_for_one_another_finish_in_formed_warps) {
    static const char *const sources[] = {"tests/simt/formation.cu", "tests/programs/warp.cu",
                                          "tests/programs/lock.cu"};
    if (!have_cuda_tools())
        return;
    CudaProgram programs[2 * COUNT_OF(sources)];
    for (size_t i = 0; i < COUNT_OF(programs); i++)
        programs[i] = (CudaProgram){sources[i / 2], hopper, .setting = i % 2 ? NARROW : COMPACTED};
    check_programs_pass(programs, COUNT_OF(programs));
}
