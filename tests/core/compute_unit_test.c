// Cycle counts on tests/data/plain-cu.cfg. SIMD k has its turns in cycles k, k + 4 and so on, and a
// wave ends a turn after its s_endpgm. So a wave alone that never waits takes 4 for each
// instruction, s_endpgm among them.
#include "sim/base/clock.h"
#include "tests/support/capture.h"

#define ADD "v_add_f32_e32 v0, v0, v0"
#define SCALAR_ADD "s_add_u32 s0, s0, 1"
#define MFMA "v_mfma_f32_16x16x16_f16 a[0:3], v[0:1], v[2:3], a[0:3]"
#define LDS_READ "ds_read_b32 v1, v0"
#define LOAD "global_load_dword v1, v[2:3], off"

enum { MOST_WORDS = 30 };

// `settings` are KEY=VALUE, with blanks between. Release the result.
static json_t *replay(const char *gpu, const char *folder, const char *settings) {
    const char *words[MOST_WORDS] = {"run", folder, "--gpu", gpu};
    size_t count = 4;
    char *rest = NULL;
    for (char *setting = strtok_r(keep(copy_string(settings)), " ", &rest); setting;
         setting = strtok_r(NULL, " ", &rest))
        words[count++] = formatted("--set=%s", setting);
    return run_for_json(words);
}

static Cycle end_of(size_t wave, const char *gpu, const char *folder, const char *settings) {
    json_t *result = replay(gpu, folder, settings);
    Cycle end =
        count_in(json_array_get(json_object_get(kernel_at(result, 0), "warps"), wave), "end");
    json_decref(result);
    return end;
}

static Cycle alone_with(const char *program, const char *settings) {
    return end_of(0, PLAIN_CU, CAPTURE(.waves = {program}), settings);
}

static Cycle alone(const char *program) {
    return alone_with(program, "");
}

// Two waves of a workgroup on SIMD 0, of which the first is the older.
typedef struct {
    Cycle first, second;
} Ends;

static Ends together(const char *first, const char *second) {
    const char *folder = CAPTURE(.waves = {first, "", "", "", second});
    return (Ends){end_of(0, PLAIN_CU, folder, ""), end_of(4, PLAIN_CU, folder, "")};
}

TEST(a_wave_issues_once_in_four_cycles_and_the_simds_take_turns) {
    CHECK_EQUAL(alone("10* " ADD), 44);
    CHECK_EQUAL(alone("5* " ADD "; 5* " SCALAR_ADD), 44);
    const char *folder = CAPTURE(.waves = {"10* " ADD, "10* " ADD, "10* " ADD, "10* " ADD});
    for (size_t simd = 0; simd < 4; simd++)
        CHECK_EQUAL(end_of(simd, PLAIN_CU, folder, ""), simd + 44);
}

TEST(a_turn_has_one_instruction_of_each_kind) {
    CHECK_EQUAL(together("10* " ADD, "10* " ADD).second, 84);
    CHECK_EQUAL(together("10* " SCALAR_ADD, "10* " SCALAR_ADD).second, 84);
    CHECK_EQUAL(together("10* " ADD, "10* v_and_b32_e32 v0, v0, v0").second, 84);
    CHECK_EQUAL(together("12* " ADD, "10* " SCALAR_ADD).second, 44);
    CHECK_EQUAL(together("12* " SCALAR_ADD, "10* " ADD).second, 44);
    // The last of ten reads issues at 36, or at 76 behind another wave's, and takes 40.
    CHECK_EQUAL(together("12* " ADD, "10* " LDS_READ).second, 36 + 40);
    CHECK_EQUAL(together("10* " LDS_READ, "10* " LDS_READ).second, 76 + 40);
}

TEST(a_raised_priority_goes_before_age) {
    Ends equal = together("s_setprio 0; 10* " ADD, "s_setprio 0; 10* " ADD);
    Ends raised = together("s_setprio 1; 10* " ADD, "s_setprio 2; 10* " ADD);
    CHECK_EQUAL(equal.first, 48);
    CHECK_EQUAL(equal.second, 88);
    CHECK_EQUAL(raised.first, 88);
    CHECK_EQUAL(raised.second, 48);
}

TEST(nops_and_sleeps_idle_for_whole_turns) {
    CHECK_EQUAL(alone("s_nop 0"), 4 + 4);
    CHECK_EQUAL(alone("s_nop 7"), 32 + 4);
    CHECK_EQUAL(alone("s_sleep 2"), 128 + 4);
    CHECK_EQUAL(together("s_nop 15", "10* " ADD).second, 44);
}

TEST(only_a_taken_branch_leaves_a_bubble) {
    CHECK_EQUAL(alone("s_cbranch_scc0 4; " ADD), 4 + 8);
    CHECK_EQUAL(alone("s_cbranch_scc0 4; @" ADD), 20 + 8);
}

TEST(scalar_work_waits_for_a_vector_instruction_that_writes_a_scalar_register) {
    CHECK_EQUAL(alone("v_readfirstlane_b32 s0, v0; " SCALAR_ADD), 20 + 8);
    CHECK_EQUAL(alone("v_cmp_eq_u32_e32 vcc, v0, v1; s_cbranch_vccz 4"), 20 + 8);
    CHECK_EQUAL(alone("v_cmp_eq_u32_e32 vcc, v0, v1; " ADD), 4 + 8);
}

TEST(transcendentals_take_four_turns_and_fp64_and_packed_maths_one) {
    CHECK_EQUAL(alone("10* v_rcp_f32_e32 v0, v0"), 160 + 4);
    CHECK_EQUAL(together("10* v_exp_f32_e32 v0, v0", ADD).second, 160 + 8);
    CHECK_EQUAL(alone("10* v_fma_f64 v[0:1], v[0:1], v[0:1], v[0:1]"), 44);
    CHECK_EQUAL(alone_with("10* v_add_f64 v[0:1], v[0:1], v[0:1]", "sm.fp64_lanes=32"), 84);
    CHECK_EQUAL(alone("10* v_pk_fma_f32 v[0:1], v[0:1], v[0:1], v[0:1]"), 44);
    CHECK_EQUAL(alone("10* v_pk_add_f16 v0, v0, v0"), 44);
}

// The cycles are those that AMD documents for each.
TEST(an_mfma_keeps_its_pipe_for_a_time_that_its_shape_and_type_give) {
    static const struct {
        const char *gpu, *text;
        Cycle cycles;
    } rows[] = {
        {"mi300a", MFMA, 16},
        {"mi300a", "v_mfma_f32_32x32x8_bf16 a[0:15], v[0:1], v[2:3], a[0:15]", 32},
        {"mi300a", "v_mfma_f32_32x32x4_2b_f16 a[0:31], v[0:1], v[2:3], a[0:31]", 64},
        {"mi300a", "v_mfma_f32_4x4x4_16b_f16 a[0:3], v[0:1], v[2:3], a[0:3]", 8},
        {"mi300a", "v_mfma_f32_16x16x8_xf32 a[0:3], v[0:1], v[2:3], a[0:3]", 16},
        {"mi300a", "v_mfma_f32_32x32x2_f32 a[0:15], v0, v1, a[0:15]", 64},
        {"mi300a", "v_mfma_i32_16x16x32_i8 a[0:3], v[0:1], v[2:3], a[0:3]", 16},
        {"mi300a", "v_mfma_f32_32x32x16_fp8_fp8 a[0:15], v[0:1], v[2:3], a[0:15]", 32},
        {"mi300a", "v_smfmac_f32_16x16x32_f16 a[0:3], v[0:1], v[2:5], v6", 16},
        {"mi300a", "v_mfma_f64_16x16x4_f64 a[0:7], v[0:1], v[2:3], a[0:7]", 32},
        {"mi300a", "v_mfma_f64_4x4x4_4b_f64 a[0:1], v[0:1], v[2:3], a[0:1]", 16},
        {"mi250x", "v_mfma_f32_16x16x16f16 a[0:3], v[0:1], v[2:3], a[0:3]", 32},
        {"mi250x", "v_mfma_f32_32x32x4bf16 a[0:15], v0, v1, a[0:15]", 64},
        {"mi250x", "v_mfma_f32_16x16x4f32 a[0:3], v0, v1, a[0:3]", 32},
        {"mi250x", "v_mfma_i32_32x32x8i8 a[0:15], v0, v1, a[0:15]", 64},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        Cycle ends[2];
        for (unsigned more = 0; more < 2; more++)
            ends[more] =
                end_of(0, rows[i].gpu,
                       CAPTURE(.waves = {formatted("%u* %s", 2 + more, rows[i].text)}), "");
        CHECK_EQUAL(ends[1] - ends[0], rows[i].cycles);
    }
}

TEST(vector_work_overlaps_an_mfma_unless_that_needs_the_lanes) {
    const char *fp32 = "v_mfma_f32_16x16x4_f32 a[0:3], v0, v1, a[0:3]; 3* " ADD;
    CHECK_EQUAL(alone(MFMA "; 3* " ADD "; " MFMA), 16 + 8);
    CHECK_EQUAL(alone(MFMA "; 4* " ADD "; " MFMA), 20 + 8);
    CHECK_EQUAL(alone("v_mfma_f64_16x16x4_f64 a[0:7], v[0:1], v[2:3], a[0:7]; 3* " ADD), 32 + 16);
    CHECK_EQUAL(alone(fp32), 32 + 16);
    CHECK_EQUAL(alone_with(fp32, "tensor.fp32_on_lanes=false"), 4 + 16);
    // Three of each four turns are free, so the other wave's twelve end with the fourth MFMA.
    CHECK_EQUAL(together("5* " MFMA, "12* " ADD).second, 64 + 4);
}

// A load of 64 words takes two passes. From LDS it is back after 1 + 39, and from L2 after
// 100 + 2 * 50 + 40 and a cycle for the second line, which is 244 in whole turns.
TEST(a_wait_holds_a_wave_until_no_more_than_its_counts_are_pending) {
    CHECK_EQUAL(alone("s_waitcnt vmcnt(0) lgkmcnt(0)"), 8);
    CHECK_EQUAL(alone(LDS_READ "; s_waitcnt lgkmcnt(0)"), 40 + 8);
    CHECK_EQUAL(alone("s_load_dword s0, s[0:1], 0x0; s_waitcnt lgkmcnt(0)"), 40 + 8);
    CHECK_EQUAL(alone(LOAD "; s_waitcnt vmcnt(0)"), 244 + 8);
    CHECK_EQUAL(alone("global_store_dword v[2:3], v1, off; s_waitcnt vmcnt(0)"), 244 + 8);
    CHECK_EQUAL(alone("3* " LDS_READ "; s_waitcnt lgkmcnt(2); s_sleep 1"), 40 + 4 + 64 + 4);
    CHECK_EQUAL(alone("3* " LDS_READ "; s_waitcnt lgkmcnt(1); s_sleep 1"), 44 + 4 + 64 + 4);
    CHECK_EQUAL(alone(LOAD "; s_waitcnt lgkmcnt(0); s_sleep 5"), 8 + 320 + 4);
    CHECK_EQUAL(alone(LDS_READ "; s_waitcnt vmcnt(0); s_sleep 5"), 8 + 320 + 4);
}

TEST(a_barrier_lets_waves_go_eight_cycles_after_the_last_arrives) {
    Ends ends = together("s_barrier; " ADD, "10* " ADD "; s_barrier; s_nop 7");
    CHECK_EQUAL(ends.first, 40 + 8 + 8);
    CHECK_EQUAL(ends.second, 40 + 8 + 32 + 4);
    // A wave that ends no longer holds it up.
    CHECK_EQUAL(together("s_barrier", "10* " ADD).first, 40 + 8 + 4);
}

// The first of 20 reads enters the banks in cycle 1, and the last is back 38 after its last pass.
TEST(lds_serves_32_banks_a_cycle_and_conflicts_take_more_passes) {
    const char *words = "20* " LDS_READ "; s_waitcnt lgkmcnt(0)";
    CHECK_EQUAL(alone_with(words, "capture.shared_stride=1"), 76 + 40 + 8);
    CHECK_EQUAL(alone_with(words, "capture.shared_stride=4"), round_up(20 * 8 + 38, 4) + 8);
    CHECK_EQUAL(alone_with(words, "capture.shared_stride=5"), 76 + 40 + 8);
    CHECK_EQUAL(alone("20* ds_read_b128 v[0:3], v4; s_waitcnt lgkmcnt(0)"),
                round_up(20 * 8 + 38, 4) + 8);
}

TEST(a_store_to_lds_takes_as_long_as_sending_its_addresses_and_data) {
    CHECK_EQUAL(alone("10* ds_write_b32 v0, v1; s_sleep 1"), 80 + 64 + 4);
    CHECK_EQUAL(alone("10* ds_write_b64 v0, v[2:3]; s_sleep 1"), 120 + 64 + 4);
    CHECK_EQUAL(alone("10* ds_write_b128 v0, v[4:7]; s_sleep 1"), 200 + 64 + 4);
}

static const char *chase(const char *load, unsigned steps) {
    Text program = {0};
    for (unsigned i = 0; i < steps; i++)
        text_add(&program, "%s; s_waitcnt vmcnt(0) lgkmcnt(0);", load);
    return CAPTURE(.waves = {keep(program.items)});
}

// MT4G's medians, to which the presets were fitted. The first steps warm the caches.
TEST(the_presets_give_the_measured_latency_of_each_level) {
    static const char *const levels[][2] = {{LDS_READ, ""},
                                            {"s_load_dword s0, s[0:1], 0x0", ""},
                                            {LOAD, "capture.l1_hits=100"},
                                            {LOAD, "capture.l2_hits=100"},
                                            {LOAD, "capture.l2_hits=0 capture.llc_hits=100"},
                                            {LOAD, "capture.l2_hits=0 capture.llc_hits=0"}};
    static const struct {
        const char *gpu;
        double cycles[COUNT_OF(levels)];
    } rows[] = {{"mi250x", {48, 48, 124, 292, 684, 684}},
                {"mi300a", {48, 48, 112, 268, 492, 844}},
                {"mi300x", {52, 48, 116, 288, 288 + 209, 876}}};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        for (size_t level = 0; level < COUNT_OF(levels); level++) {
            const char *settings = formatted(
                "capture.stride=0 capture.load=0 icache.miss_latency=0 %s", levels[level][1]);
            Cycle shorter = end_of(0, rows[i].gpu, chase(levels[level][0], 4), settings);
            Cycle longer = end_of(0, rows[i].gpu, chase(levels[level][0], 104), settings);
            CHECK_NEAR((double)(longer - shorter) / 100, rows[i].cycles[level],
                       0.03 * rows[i].cycles[level]);
        }
    }
}

// Four engines of four busy CUs share the L2's 512 bytes a cycle, and the other 48 CUs are idle.
TEST(only_as_many_cus_share_the_memory_as_the_capture_shows_busy) {
    const char *loads = "40* global_load_dwordx4 v[4:7], v[2:3], off";
    const char *folder = CAPTURE(.waves = {loads}, .busy_cus = 4);
    const char *converted = scratch("converted.lst");
    CHECK_EQUAL(LANESIM("trace", "convert", folder, converted).status, 0);
    const char *inputs[] = {folder, converted, "tests/data/version8.lst"};
    for (size_t i = 0; i < COUNT_OF(inputs); i++) {
        json_t *result =
            replay(PLAIN_CU, inputs[i], "sm.count=64 capture.load=100 capture.engines=4");
        CHECK_NEAR((double)count_in(kernel_at(result, 0), "cycles"), (40 * 1024 - 128) / 32.0 + 240,
                   250);
        CHECK_CONTAINS(keep(json_dumps(json_object_get(kernel_at(result, 0), "notes"), 0)),
                       "100% of the 15 other busy CUs");
        json_decref(result);
    }
    edit_file(folder, "occupancy.json", ",0,0,1,0]", "]");
    CHECK_REFUSED(LANESIM("run", folder, "--gpu", PLAIN_CU),
                  "occupancy.json: [\"0\"][0] is not [time, CU");
}

// Forty loads of 1 KiB. The L2 moves 512 bytes a cycle, and DRAM 32.
TEST(a_traced_cu_gets_its_share_of_the_level_with_least_to_spare) {
    const char *loads = "40* global_load_dwordx4 v[4:7], v[2:3], off";
    double last_line = 40 * 1024 - 128;
    CHECK_NEAR((double)alone_with(loads, "sm.count=64 capture.load=100"), last_line / 8 + 240, 4);
    CHECK_NEAR((double)alone_with(loads, "sm.count=63 capture.load=50"), last_line / 16 + 240, 4);
    CHECK_NEAR((double)alone_with(loads, "sm.count=64"), 40 * 8 + 240, 8);
    json_t *result = replay(PLAIN_CU, CAPTURE(.waves = {loads}),
                            "sm.count=64 capture.load=100 capture.l2_hits=50 capture.llc_hits=0");
    CHECK_NEAR((double)count_in(kernel_at(result, 0), "cycles"), last_line + 240, 250);
    CHECK_STRING(string_in(kernel_at(result, 0), "limiter"), "dram");
    json_decref(result);
}
