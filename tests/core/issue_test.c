// Cycle counts on tests/data/plain.cfg. A block's first instruction issues in cycle 0, and a warp
// leaves in the cycle after its EXIT; so a program whose last other instruction issues in cycle t
// is active for t + 2.
#include "tests/support/cli.h"
#include "tests/support/kernel.h"

TEST(a_lone_exit_takes_one_cycle) {
    Outcome outcome = SIMULATE(.warps = {""});
    CHECK_EQUAL(outcome.active, 1);
    CHECK_EQUAL(outcome.cycles, 100 + 10 + 1 + 10);
}

TEST(each_pipe_has_its_latency) {
    static const struct {
        const char *opcode;
        Cycle latency;
    } pipes[] = {{"IADD3", 4}, {"FMUL", 4},      {"IMAD", 5},     {"HADD2", 6},
                 {"DADD", 8},  {"MUFU.RCP", 18}, {"SHFL.IDX", 24}};
    for (size_t i = 0; i < COUNT_OF(pipes); i++) {
        const char *program = formatted("10* 1 R2 %s 1 R2 0; 1 R4 MOV 1 R2 0", pipes[i].opcode);
        CHECK_EQUAL(ACTIVE_CYCLES(.warps = {program}), 10 * pipes[i].latency + 2);
    }
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {"1 R2 S2R 0 0; 1 R4 MOV 1 R2 0"}), 25 + 2);
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {"1 R2 LDC 0 0; 1 R4 MOV 1 R2 0"}), 26 + 2);
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {"1 UR4 UMOV 0 0; 1 R4 MOV 1 UR4 0"}), 7 + 2);
}

// 32 lanes over a sub-core's quarter of the SM's.
TEST(each_pipe_has_its_issue_interval) {
    static const struct {
        const char *opcode;
        Cycle interval;
    } pipes[] = {{"FMUL", 1}, {"IADD3", 2},     {"IMAD", 2}, {"HADD2", 2},
                 {"UMOV", 2}, {"IMAD.WIDE", 4}, {"DADD", 4}, {"MUFU.RCP", 8}};
    for (size_t i = 0; i < COUNT_OF(pipes); i++) {
        Outcome outcome = SIMULATE(.warps = {formatted("11* 0 %s 0 0", pipes[i].opcode)});
        CHECK_EQUAL(outcome.active, 10 * pipes[i].interval + 2);
        CHECK_EQUAL(outcome.counters.total.stalls[STALL_MATH_PIPE_THROTTLE],
                    10 * (pipes[i].interval - 1));
    }
}

TEST(an_interval_need_not_be_whole) {
    // 24 lanes take 5 1/3 cycles: 16 for three.
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {"31* 0 MUFU.EX2 0 0"}, .settings = "sm.sfu_lanes=24"),
                160 + 2);
}

TEST(integer_products_take_fp32_lanes_too) {
    const char *program = "0 IMAD 0 0; 0 FMUL 0 0; 0 IMAD 0 0; 0 FMUL 0 0";
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {program}), 3 + 2);
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {program}, .settings = "sm.fma_lanes=64"), 6 + 2);
}

TEST(tensor_time_follows_shape_and_type) {
    // 16 x 8 x 16 products at 256 a cycle take 8 cycles, and the result comes 18 later.
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {"5* 1 R8 HMMA.16816.F32 3 R0 R4 R8 0"}), 4 * 26 + 2);
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {"5* 1 R8 HMMA.16816.F32 3 R0 R4 R255 0"}), 4 * 8 + 2);
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {"5* 1 R8 HMMA.1684.F32.TF32 3 R0 R4 R255 0"}), 4 * 4 + 2);
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {"5* 1 R8 HMMA.16816.F32 3 R0 R4 R255 0"},
                              .settings = "tensor.warp_percent=50"),
                4 * 16 + 2);
}

TEST(a_dependence_on_the_second_half_of_a_pair_is_seen) {
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {"1 R2 DADD 2 R4 R6 0; 1 R8 MOV 1 R3 0"}), 8 + 2);
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {"1 R2 DADD 2 R4 R6 0; 1 R8 MOV 1 R4 0"}), 1 + 2);
}

TEST(the_zero_register_and_disabled_instructions_make_no_dependence) {
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {"1 R255 MUFU.RCP 0 0; 1 R8 MOV 1 R255 0"}), 1 + 2);
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {"/0 1 R2 MUFU.RCP 0 0; 1 R8 MOV 1 R2 0"}), 1 + 2);
}

TEST(a_write_waits_for_a_slower_earlier_write) {
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {"1 R2 MUFU.RCP 0 0; 1 R2 MOV 0 0"}), 18 + 2);
}

TEST(subcores_run_side_by_side_and_warps_hide_latency) {
    const char *chain = "10* 1 R3 FADD 2 R3 R2 0";
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {chain}, .threads = 4 * 32), 36 + 2);
    // Four chains fill one sub-core: 4 x 11 instructions, with no gap.
    Outcome full = SIMULATE(.warps = {chain}, .threads = 4 * 32,
                            .settings = "sm.subcores=1 sm.fma_lanes=32 sm.scheduler=lrr");
    CHECK_EQUAL(full.active, 44);
    CHECK_EQUAL(full.counters.total.stalls[STALL_SELECTED], 44);
}

TEST(two_instructions_issue_together_when_the_width_allows) {
    const char *pairs = "0 FMUL 0 0; 0 NOP 0 0; 0 FMUL 0 0; 0 NOP 0 0; 0 FMUL 0 0";
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {pairs}), 6);
    Outcome dual = SIMULATE(.warps = {pairs}, .settings = "sm.issue_width=2");
    CHECK_EQUAL(dual.active, 3);
    CHECK_EQUAL(dual.counters.warp_cycles, 3);
    // One pipe still takes one a cycle; the EXIT pairs with the last.
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {"4* 0 FMUL 0 0"}, .settings = "sm.issue_width=2"), 4);
}

TEST(operands_in_one_bank_are_read_in_turn) {
    const char *one_bank = "11* 1 R3 FFMA 3 R2 R4 R6 0";
    // The second issues in cycle 1; from then on the bank's three reads set the pace.
    Outcome conflicts = SIMULATE(.warps = {one_bank}, .settings = "sm.register_reuse=false");
    CHECK_EQUAL(conflicts.active, 1 + 10 * 3 + 1);
    CHECK_EQUAL(conflicts.counters.total.stalls[STALL_DISPATCH], 10 * 2);
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {one_bank},
                              .settings = "sm.register_reuse=false sm.register_banks=8"),
                10 + 2);
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {one_bank}), 10 + 2);
}

TEST(a_branch_costs_more_when_taken) {
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {"/0 0 BRA 0 0; 0 NOP 0 0"}), 5 + 2);
    Outcome taken = SIMULATE(.warps = {"0 BRA 0 0; @80 0 NOP 0 0"});
    CHECK_EQUAL(taken.active, 12 + 2);
    CHECK_EQUAL(taken.counters.total.stalls[STALL_BRANCH_RESOLVING], 11);
    // The comparison takes 4, and the branch needs its predicate 9 earlier than arithmetic would.
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {"0 ISETP.GE.AND 0 0; 0 BRA 0 0; @80 0 NOP 0 0"}),
                13 + 12 + 2);
}

TEST(each_path_of_a_split_warp_pays_for_the_switch) {
    // BSSY 0, BRA 1, first path 6, BSYNC 7; switch: second path 19, BRA 20, BSYNC 32; switch:
    // EXIT 37.
    Outcome outcome =
        SIMULATE(.warps = {
                     "0 BSSY 0 0; /ffff0000 0 BRA 0 0; /0000ffff 0 NOP 0 0; /0000ffff 0 BSYNC 0 0;"
                     "@80 /ffff0000 0 NOP 0 0; /ffff0000 0 BRA 0 0; @30 /ffff0000 0 BSYNC 0 0"});
    CHECK_EQUAL(outcome.active, 38);
    CHECK_EQUAL(outcome.counters.branches, 2);
    CHECK_EQUAL(outcome.counters.divergent_branches, 1);
}

TEST(sleep_takes_its_nanoseconds) {
    Outcome outcome = SIMULATE(.warps = {"0 NANOSLEEP 0 0 500"});
    CHECK_EQUAL(outcome.active, 500 + 1);
    CHECK_EQUAL(outcome.counters.total.stalls[STALL_SLEEPING], 499);
}

TEST(instruction_misses_are_hidden_by_prefetch) {
    // 24 NOPs and the EXIT lie in four lines of eight.
    const char *misses = "icache.l1_latency=20 icache.miss_latency=100";
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {"24* 0 NOP 0 0"}, .settings = misses), 120 + 25);
    Outcome bare = SIMULATE(.warps = {"24* 0 NOP 0 0"},
                            .settings = formatted("%s icache.prefetch_lines=0", misses));
    CHECK_EQUAL(bare.active, 4 * 120 + 25);
    CHECK_EQUAL(bare.counters.total.stalls[STALL_NO_INSTRUCTION], 4 * 120);
}

TEST(a_loop_that_outgrows_l0_fetches_from_l1) {
    // Two lines, twice: 15 NOPs and a branch back, then 15 NOPs and the EXIT.
    const char *loop = "15* 0 NOP 0 0; 0 BRA 0 0; @0 0 NOP 0 0; 14* 0 NOP 0 0; 0 EXIT 0 0";
    const char *misses = "icache.l1_latency=20 icache.miss_latency=100 icache.prefetch_lines=0";
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {loop}, .settings = misses), 2 * 120 + 15 + 12 + 16);
    CHECK_EQUAL(
        ACTIVE_CYCLES(.warps = {loop}, .settings = formatted("%s icache.l0_size=128", misses)),
        2 * 120 + 15 + 12 + 16 + 2 * 20);
}

TEST(the_first_constant_misses_and_later_ones_hit) {
    const char *misses = "constant.l2_latency=80 constant.miss_latency=300";
    Outcome operand = SIMULATE(.warps = {"0 ULDC 0 0; 0 NOP 0 0; 0 ULDC 0 0"}, .settings = misses);
    CHECK_EQUAL(operand.active, 380 + 2 + 2);
    CHECK_EQUAL(operand.counters.total.stalls[STALL_IMC_MISS], 380);
    CHECK_EQUAL(
        ACTIVE_CYCLES(.warps = {"1 R2 LDC 0 0; 1 R2 LDC 1 R2 0; 0 MOV 1 R2 0"}, .settings = misses),
        380 + 2 * 26 + 2);
    // Lanes that want different constants are served one after another.
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {"1 R2 LDC 0 4 1 0x0 4; 0 MOV 1 R2 0"}), 31 + 26 + 2);
}

#define NONE NO_CONTROL_BARRIER
#define CONTROL(stall, write, read, wait)                                                          \
    { stall, false, write, read, wait, 0 }

TEST(control_bits_replace_the_register_scoreboard) {
    // The hardware trusts the compiler: a stall of 2 or 7 is kept though the latency is 4.
    static const Control stalls[] = {CONTROL(2, NONE, NONE, 0), CONTROL(7, NONE, NONE, 0),
                                     CONTROL(1, NONE, NONE, 0), CONTROL(1, NONE, NONE, 0)};
    CHECK_EQUAL(
        ACTIVE_CYCLES(.warps = {"1 R3 FADD 1 R3 0; 2* 1 R3 FADD 1 R3 0"}, .controls = stalls),
        9 + 2);
}

TEST(control_barriers_count_results_and_operand_reads) {
    // Two loads, done in cycles 20 and 24, share barrier 3. The NOP names no register, but waits.
    const char *program = "2* 1 R2 LDS 1 R4 4 1 0x0 4; 0 NOP 0 0; 30* 0 NOP 0 0";
    Control controls[34];
    for (size_t i = 0; i < COUNT_OF(controls); i++)
        controls[i] = (Control)CONTROL(1, i < 2 ? 3 : NONE, i == 0 ? 1 : NONE, 0);
    controls[2].wait_mask = 1 << 3;
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {program}, .controls = controls), 24 + 30 + 2);
    controls[2].wait_mask = 1 << 1;
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {program}, .controls = controls), 11 + 30 + 2);
}

TEST(reuse_follows_the_control_bits) {
    Control controls[12];
    for (size_t i = 0; i < COUNT_OF(controls); i++)
        controls[i] = (Control)CONTROL(1, NONE, NONE, 0);
    const char *one_bank = "11* 1 R3 FFMA 3 R2 R4 R6 0";
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {one_bank}, .controls = controls), 1 + 10 * 3 + 1);
    for (size_t i = 0; i < COUNT_OF(controls); i++)
        controls[i].reuse = 0x3;
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {one_bank}, .controls = controls), 10 + 2);
}

TEST(a_warp_goes_on_while_its_instructions_queue_for_the_sfu) {
    const char *three = "3* 0 MUFU.EX2 0 0";
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {three}), 2 * 8 + 2);
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {three}, .settings = "sm.sfu_queue=2"), 2 + 2);
    const char *used = "2* 0 MUFU.EX2 0 0; 1 R2 MUFU.EX2 0 0; 0 MOV 1 R2 0";
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {used}, .settings = "sm.sfu_queue=2"), 2 * 8 + 18 + 2);
}

TEST(a_conversion_of_64_bits_takes_the_sfu_or_the_fp64_pipe) {
    const char *program = "1 R2 F2F.F64.F32 0 0; 0 MOV 1 R2 0";
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {program}), 8 + 2);
    CHECK_EQUAL(ACTIVE_CYCLES(.warps = {program}, .settings = "sm.sfu_converts_fp64=true"), 18 + 2);
}

// What 100 more of the instruction cost each of `warps` warps, which are in different sub-cores.
static Cycle a_hundred_of(const char *instruction, unsigned warps, const char *settings) {
    return ACTIVE_CYCLES(.warps = {formatted("200* %s", instruction)}, .threads = 32 * warps,
                         .settings = settings) -
           ACTIVE_CYCLES(.warps = {formatted("100* %s", instruction)}, .threads = 32 * warps,
                         .settings = settings);
}

TEST(a_conversion_of_64_bits_goes_at_the_lower_rate_of_the_two) {
    CHECK_EQUAL(a_hundred_of("1 R255 F2F.F64.F32 0 0", 4, "sm.fp64_lanes=32"), 100 * 4 * 32 / 16);
    CHECK_EQUAL(a_hundred_of("1 R255 F2F.F64.F32 0 0", 4, "sm.fp64_lanes=2"), 100 * 4 * 32 / 2);
}

TEST(a_conversion_of_64_bits_is_refused_with_no_sfu) {
    TestKernel kernel = {.warps = {"1 R2 F2F.F64.F32 0 0"}};
    CHECK_REFUSED(LANESIM("run", write_scratch("kernel.traceg", kernel_text(kernel)), "--set",
                          "sm.sfu_lanes=0"),
                  "sm.sfu_lanes is 0");
}

TEST(subcores_share_an_fp64_unit_that_is_too_small_to_divide) {
    CHECK_EQUAL(a_hundred_of("1 R255 DADD 0 0", 1, "sm.fp64_lanes=2"), 100 * 32 / 2);
    CHECK_EQUAL(a_hundred_of("1 R255 DADD 0 0", 4, "sm.fp64_lanes=2"), 100 * 4 * 32 / 2);
    CHECK_EQUAL(a_hundred_of("1 R255 DADD 0 0", 1, "sm.fp64_lanes=4"), 100 * 32);
}

TEST(fp16_sums_can_be_faster_than_fp32_ones) {
    const char *geforce = "tensor.fp16=256 tensor.fp16_sum_speedup=2";
    CHECK_EQUAL(a_hundred_of("1 R255 HMMA.16816.F32 0 0", 1, geforce), 100 * 2048 / 64);
    CHECK_EQUAL(a_hundred_of("1 R255 HMMA.16816.F16 0 0", 1, geforce), 100 * 2048 / 128);
}

TEST(only_the_first_fetch_of_a_line_is_cold) {
    const char *loop = "@0 0 NOP 0 0; @80 0 NOP 0 0; @0 0 NOP 0 0; @80 0 EXIT 0 0";
    const char *tiny = "icache.l0_size=128 icache.l1_size=128 icache.prefetch_lines=0";
    Cycle warm = ACTIVE_CYCLES(.warps = {loop}, .settings = tiny);
    Cycle cold =
        ACTIVE_CYCLES(.warps = {loop}, .settings = formatted("%s icache.cold_latency=1000", tiny));
    CHECK_NEAR((double)(cold - warm), 2 * 1000, 20);
}
