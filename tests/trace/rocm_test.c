#include "sim/base/tools.h"
#include "tests/support/capture.h"

#include <unistd.h>

#define WORK "10* v_add_f32_e32 v0, v0, v0"
#define FOUR_WAVES                                                                                 \
    { WORK, WORK, WORK, WORK }
#define REPLAY(...) RESULT_OF(__VA_ARGS__, "--gpu", PLAIN_CU)
#define RUN(...) LANESIM("run", __VA_ARGS__, "--gpu", PLAIN_CU)
#define WAVE_0 "se0_sm0_sl0_wv0.json"

static uint64_t size_in(const json_t *result, const char *field) {
    const json_t *size = json_object_get(kernel_at(result, 0), field);
    return (uint64_t)json_integer_value(json_array_get(size, 0));
}

static const json_t *wave_in(const json_t *result, size_t index) {
    return json_array_get(json_object_get(kernel_at(result, 0), "warps"), index);
}

// These release the result.

static uint64_t threads_of(json_t *result) {
    uint64_t threads = size_in(result, "block");
    json_decref(result);
    return threads;
}

static uint64_t total_of(json_t *result, const char *field) {
    uint64_t total = sum_over_kernels(result, field);
    json_decref(result);
    return total;
}

TEST(a_capture_gives_its_counts_and_says_what_is_missing_and_assumed) {
    const char *folder = CAPTURE(.waves = FOUR_WAVES, .workgroups = 3, .resident = 1, .engines = 2);
    json_t *result = REPLAY(folder);
    const json_t *kernel = kernel_at(result, 0);
    CHECK_STRING(string_in(kernel, "name"), "test(float*)");
    CHECK_EQUAL(count_in(kernel, "warp_instructions"), UINT64_C(2) * 3 * 4 * 11);
    CHECK_EQUAL(count_in(kernel, "thread_instructions"), UINT64_C(2) * 3 * 4 * 11 * 64);
    CHECK_EQUAL(count_in(kernel, "traced_sms"), 2);
    CHECK_EQUAL(size_in(result, "grid"), 6);
    CHECK_EQUAL(size_in(result, "block"), 256);
    CHECK_EQUAL(count_in(json_array_get(json_object_get(kernel, "instructions"), 0), "line"), 12);
    const char *notes = keep(json_dumps(json_object_get(kernel, "notes"), 0));
    static const char *const said[] = {"covers 2 CUs",    "no EXEC masks", "no addresses",
                                       "capture.l2_hits", "capture.load",  "--block-size",
                                       "--registers",     "--shared-bytes"};
    for (size_t i = 0; i < COUNT_OF(said); i++)
        CHECK_CONTAINS(notes, said[i]);
    json_decref(result);
    CHECK_REFUSED(RUN(folder, "--set", "sm.count=1"), "captured on 2 CUs");
    CHECK_REFUSED(LANESIM("run", folder), "no code object to say which GPU it is from; give --gpu");
    CHECK_REFUSED(LANESIM("run", folder, "--gpu", "h100"), "code for gfx9 cannot run on h100");
}

TEST(the_top_folder_a_dispatch_and_a_converted_file_replay_alike) {
    const char *program =
        "global_load_dword v1, v[2:3], off; s_waitcnt vmcnt(0); s_barrier; @" WORK;
    const char *folder = CAPTURE(.waves = {program, program}, .workgroups = 5, .resident = 2);
    const char *converted = scratch("converted.lst");
    CHECK_EQUAL(LANESIM("trace", "convert", folder, converted).status, 0);
    CHECK(same_results(REPLAY(folder), REPLAY(converted)));
    CHECK(same_results(REPLAY(folder), REPLAY(scratch("capture"))));
    CHECK(same_results(REPLAY(folder), REPLAY(formatted("%s/", folder))));
    CHECK_CONTAINS(LANESIM("trace", "check", converted).out, "OK: the trace is whole");
    CHECK_CONTAINS(LANESIM("trace", "dump", folder).out, "s_waitcnt vmcnt(0)");
    CHECK_REFUSED(RUN(converted, "--block-size", "64"), "give it when you convert");
    CHECK_REFUSED(RUN(folder, "--json", formatted("%s/" WAVE_0, folder)), "will not overwrite");
}

TEST(dispatches_run_in_order_and_one_with_no_waves_is_left_out) {
    CAPTURE(.waves = {WORK}, .dispatch = 10, .name = "later");
    CAPTURE(.waves = {WORK, WORK}, .dispatch = 9, .name = "earlier");
    CAPTURE(.dispatch = 11);
    json_t *result = REPLAY(scratch("capture"));
    CHECK_EQUAL(kernel_count(result), 2);
    CHECK_STRING(string_in(kernel_at(result, 0), "name"), "earlier");
    CHECK_EQUAL(count_in(kernel_at(result, 1), "id"), 10);
    json_decref(result);
    CHECK_CONTAINS(RUN(scratch("capture")).err, "dispatch 11 is left out");
    CHECK_EQUAL(total_of(REPLAY(scratch("capture"), "--kernel", "later"), "warp_instructions"), 11);
    CHECK_EQUAL(total_of(REPLAY(scratch("capture"), "--stop-after", "1"), "warp_instructions"), 22);
}

TEST(every_dispatch_gets_the_hit_rates_that_are_assumed) {
    for (unsigned dispatch = 1; dispatch <= 2; dispatch++)
        CAPTURE(.waves = {"400* global_load_dword v1, v[2:3], off"}, .dispatch = dispatch);
    json_t *result = REPLAY(scratch("capture"), "--set", "capture.l1_hits=20", "--set",
                            "capture.l2_hits=60", "--set", "capture.llc_hits=25");
    for (size_t i = 0; i < 2; i++) {
        CHECK_NEAR(metric_in(kernel_at(result, i), "l1tex__t_sector_hit_rate.pct"), 20, 1);
        CHECK_NEAR(metric_in(kernel_at(result, i), "lanesim__l2_hit_rate.pct"), 60, 1);
        CHECK_NEAR(metric_in(kernel_at(result, i), "lanesim__llc_read_hit_rate.pct"), 25, 1);
    }
    json_decref(result);
}

// A workgroup's last wave ends 47 after its first starts, and a message takes 20 each way.
TEST(only_the_first_round_starts_when_it_was_recorded_to) {
    const char *folder = CAPTURE(.waves = FOUR_WAVES, .workgroups = 4, .resident = 2);
    json_t *result = REPLAY(folder);
    CHECK_EQUAL(count_in(wave_in(result, 4), "begin"), 200);
    CHECK_EQUAL(count_in(wave_in(result, 8), "begin"), round_up(47 + 2 * 20, 4));
    edit_file(folder, "filenames.json", "1600,1644", "91600,99999");
    edit_file(folder, "filenames.json", "1604,1648", "91604,99999");
    edit_file(folder, "filenames.json", "1608,1652", "91608,99999");
    edit_file(folder, "filenames.json", "1612,1656", "91612,99999");
    edit_file(folder, WAVE_0, "[1004,6,0,4,", "[7004,6,500,504,");
    CHECK(same_results(result, REPLAY(folder)));
}

TEST(waves_that_start_together_are_a_workgroup_unless_the_user_says_otherwise) {
    CHECK_EQUAL(threads_of(REPLAY(CAPTURE(.waves = {WORK}, .workgroups = 6))), 64);
    CHECK_EQUAL(threads_of(REPLAY(CAPTURE(.waves = {WORK, WORK, WORK}, .workgroups = 4))), 192);
    const char *folder = CAPTURE(.waves = {WORK, WORK}, .workgroups = 3);
    edit_file(folder, "filenames.json", "1200,", "1008,"); // two workgroups start back to back
    edit_file(folder, "filenames.json", "1204,", "1012,");
    CHECK_EQUAL(threads_of(REPLAY(folder)), 128);
    CHECK_EQUAL(threads_of(REPLAY(folder, "--block-size", "384")), 384);
    CHECK_EQUAL(total_of(REPLAY(folder, "--block-size", "100"), "thread_instructions"),
                UINT64_C(3) * 100 * 11);
    CHECK_REFUSED(RUN(folder, "--block-size", "256"),
                  "filenames.json: the 6 waves of shader engine 0 are not a whole number");
    CHECK_EQUAL(
        total_of(REPLAY(folder, "--block-size", "256", "--allow-incomplete"), "warp_instructions"),
        66);
    CHECK_REFUSED(RUN(folder, "--block-size", "2048"), "--block-size: 2048 is more than the most");
}

TEST(a_wave_stays_on_its_simd_whatever_the_order_of_starts) {
    const char *folder = CAPTURE(.waves = FOUR_WAVES);
    edit_file(folder, "filenames.json", "1012,", "996,");
    json_t *result = REPLAY(folder);
    for (size_t simd = 0; simd < 4; simd++)
        CHECK_STRING(string_in(wave_in(result, simd), "name"),
                     formatted("se0_sm%zu_sl0_wv0", simd));
    json_decref(result);
}

TEST(a_cu_holds_the_workgroups_that_it_was_seen_to_unless_resources_are_given) {
    const char *wide = "v_accvgpr_write_b32 a59, v65";
    const char *folder = CAPTURE(.waves = {wide, wide, wide, wide}, .workgroups = 6, .resident = 3);
    CHECK_CONTAINS(RUN(folder).out, "3 workgroups in a CU");
    CHECK_CONTAINS(RUN(folder).err, "the 128 vector registers that it names");
    CHECK_CONTAINS(RUN(folder, "--shared-bytes", "0").out,
                   "4 workgroups in a CU, limited by VGPRs");
    CHECK_CONTAINS(RUN(folder, "--shared-bytes", "32768").out,
                   "2 workgroups in a CU, limited by LDS");
    CHECK_CONTAINS(RUN(folder, "--registers", "512").out, "1 workgroup in a CU, limited by VGPRs");
    CHECK_REFUSED(RUN(folder, "--shared-bytes", "70000"), "cannot fit");
}

TEST(later_versions_and_other_writers_are_accepted) {
    const char *folder = CAPTURE(.waves = {"s_nop 0; s_nop 1"});
    json_t *result = REPLAY(folder);
    edit_file(folder, "filenames.json", "\"3.0.0\"", "\"3.1.0\",\r\n\"occupancy_fields\":[\"a\"]");
    edit_file(folder, "filenames.json", "{", "\xef\xbb\xbf{");
    edit_file(folder, "filenames.json", "1012]", "1012,7]");
    edit_file(folder, "filenames.json", "\"wave_filenames\":{", "\"wave_filenames\":{\"1\":null,");
    // Rows need not be in the order of their ids, and one that never runs need not be known.
    edit_file(folder, "code.json", "[[",
              "[[\"v_unheard_of\",0,9,null,7,900],[\"; f\",0,8,\"f\",7,900],[");
    edit_file(folder, WAVE_0, ",4,1]", ",4,1,0]");
    CHECK(same_results(result, REPLAY(folder)));
}

TEST(a_wave_that_does_not_end_is_refused_unless_allowed) {
    const char *folder = CAPTURE(.waves = {"s_barrier; s_nop 0", "s_nop 0; ...", "..."});
    Finished refused = RUN(folder);
    CHECK_REFUSED(refused, "se0_sm1_sl0_wv0.json: the wave ends in s_nop, and not in s_endpgm");
    CHECK_CONTAINS(refused.err, "--att-buffer-size");
    CHECK_EQUAL(total_of(REPLAY(folder, "--allow-incomplete"), "warp_instructions"), 4);
    CHECK_CONTAINS(RUN(folder, "--allow-incomplete").err, "2 of its waves stop before s_endpgm");
    CHECK_REFUSED(LANESIM("trace", "check", folder, "--allow-incomplete"), "records are missing");
}

TEST(a_capture_with_no_waves_is_refused_with_what_to_do) {
    CHECK_REFUSED(RUN(CAPTURE(.dispatch = 1)), "the capture has no waves");
    CHECK_REFUSED(RUN(scratch("capture"), "--allow-incomplete"), "--att-target-cu");
    CHECK_REFUSED(RUN(CAPTURE(.waves = {"..."}), "--allow-incomplete"), "the capture has no waves");
    write_scratch("12_gfx942_code_object_id_1.out", "");
    CHECK_REFUSED(RUN(scratch("")), "no ui_output_* folder");
    CHECK_REFUSED(RUN(write_scratch("12_5_shader_engine_0_1.att", "raw")), "name the ui_output_*");
}

TEST(damaged_files_are_refused_with_their_place) {
    static const char *const cases[][4] = {
        {"filenames.json", "}}}}}", "}}", "filenames.json:1: damaged JSON at column"},
        {"filenames.json", "3.0.0", "2.1.0", "version 2.1.0, and only 3 is supported"},
        {"filenames.json", "\"gfxip\":9", "\"gfxip\":11", "it is from a gfx11 GPU"},
        {"filenames.json", "1000,", "-4,", "wave_filenames[\"0\"][\"0\"][\"0\"][\"0\"] is damaged"},
        {"filenames.json", "{\"0\":", "{\"x\":", "wave_filenames[\"x\"] is damaged"},
        {"filenames.json", "[\"se0", "[\"../se0", "must be [file, begin, end]"},
        {"filenames.json", "[\"se0", "[\"gone", "gone_sm0_sl0_wv0.json: cannot open"},
        {"code.json", "\"code\":", "\"code\":null,\"x\":", "without --att-no-detail"},
        {"code.json", "\"s_nop 0\"", "5", "code.json: code[1] is not [text,"},
        {"code.json", "\"s_nop 0\",0,1", "\"s_nop 0\",0,2", "two rows have the id 2"},
        {"code.json", "s_nop 0", "v_unheard_of v0", "code.json: v_unheard_of: unknown opcode"},
        {WAVE_0, ",4,1]", ",4,77]", WAVE_0 ": instructions[0] has the row id 77, which is not"},
        {WAVE_0, ",4,1]", ",4,0]", "the row id 0, which is a label"},
        {WAVE_0, ",4,2]", "]", "instructions[1] is not [time,"},
        {WAVE_0, "\"instructions\"", "\"other\"", "no list wave.instructions"},
        {WAVE_0, "{", "\n\n[", WAVE_0 ":3: damaged JSON"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *folder = CAPTURE(.waves = {"s_nop 0"});
        edit_file(folder, cases[i][0], cases[i][1], cases[i][2]);
        CHECK_REFUSED(RUN(folder), cases[i][3]);
    }
    const char *unknown = CAPTURE(.waves = {"v_unheard_of v0"});
    CHECK_CONTAINS(RUN(unknown, "--unknown-opcodes", "alu").err, "was timed as ALU work");
}

// A kernel of 128 threads at most, with 20,000 bytes of LDS and 100 VGPRs. NULL without clang.
static const char *write_code_object(const char *target) {
    Error error = {0};
    char *clang = find_llvm_tool("clang", &error);
    error_free(&error);
    if (!clang) {
        skip_for_lack_of("clang");
        return NULL;
    }
    const char *source = write_scratch(
        "kernel.cl",
        "__attribute__((amdgpu_flat_work_group_size(1, 128))) kernel void sum(void) {\n"
        "    local int words[5000];\n"
        "    __asm volatile(\"\" :: \"v\"(words) : \"v99\");\n}\n");
    const char *path = scratch("capture/12_gfx_code_object_id_7.out");
    Finished built = run_process((const char *[]){keep(clang), "--target=amdgcn-amd-amdhsa",
                                                  formatted("-mcpu=%s", target), "-nogpulib", "-O1",
                                                  source, "-o", path, NULL},
                                 NULL);
    keep(built.out);
    CHECK_STRING(keep(built.err), "");
    return path;
}

TEST(a_code_object_gives_the_target_and_the_resources) {
    const char *folder = CAPTURE(.waves = FOUR_WAVES, .name = "sum");
    if (!write_code_object("gfx90a"))
        return;
    CHECK_CONTAINS(LANESIM("run", folder).out, "mi250x:");
    const char *path = write_code_object("gfx942");
    write_scratch("capture/12_gfx_code_object_id_8.out", "another, which is not read");
    CHECK_CONTAINS(LANESIM("trace", "dump", scratch("capture")).out,
                   "sum gfx942 stream 0 grid (2,1,1) block (128,1,1) registers 100 shared 20000");
    CHECK(!strstr(LANESIM("run", folder).err, "--registers"));
    write_code_object("gfx908");
    CHECK_REFUSED(RUN(folder), "code_object_id_7.out: its code is for gfx908, and lanesim models");
    REQUIRE(truncate(path, 20) == 0);
    CHECK_REFUSED(RUN(folder), "code_object_id_7.out: the code object is damaged");
}
