#include "sim/base/files.h"
#include "tests/support/cli.h"
#include "tests/support/kernel.h"

#include <dirent.h>

#define SAXPY "traces/saxpy"
#define PLAIN "tests/data/plain.cfg"

TEST(the_demo_shows_why_a_padded_tile_is_fastest) {
    json_t *result = RESULT_OF("traces/transpose.lst", "--gpu", "h100");
    json_t *naive = kernel_at(result, 0);
    json_t *tiled = kernel_at(result, 1);
    json_t *padded = kernel_at(result, 2);
    CHECK_NEAR(metric_in(naive, "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum"), 1024 * 1024, 0);
    CHECK_NEAR(metric_in(tiled, "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum"), 1024 * 128, 0);
    CHECK_NEAR(metric_in(tiled, "l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_ld.sum"),
               31 * 32 * 1024, 0);
    CHECK_NEAR(metric_in(padded, "l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_ld.sum"), 0, 0);
    CHECK_STRING(string_in(naive, "limiter"), "crossbar");
    CHECK_STRING(string_in(tiled, "limiter"), "shared");
    CHECK(count_in(naive, "cycles") > count_in(tiled, "cycles"));
    CHECK(count_in(tiled, "cycles") > count_in(padded, "cycles"));
    json_decref(result);
}

TEST(the_json_has_the_fixed_fields) {
    json_t *result = RESULT_OF(SAXPY, "--clock", "1000");
    json_t *kernel = kernel_at(result, 0);
    CHECK_EQUAL(count_in(result, "schema"), 1);
    CHECK_STRING(string_in(result, "gpu"), "h100");
    CHECK_STRING(string_in(kernel, "name"), "saxpy(float, float const*, float*)");
    CHECK_STRING(string_in(kernel, "mangled"), "_Z5saxpyfPKfPf");
    CHECK_STRING(keep(json_dumps(json_object_get(kernel, "grid"), 0)), "[2, 1, 1]");
    CHECK_STRING(keep(json_dumps(json_object_get(kernel, "block"), 0)), "[32, 2, 1]");
    CHECK_EQUAL(count_in(kernel, "warp_instructions"), 60);
    CHECK_EQUAL(count_in(kernel, "thread_instructions"), 1920);
    CHECK_NEAR(json_real_value(json_object_get(kernel, "time_ns")),
               (double)count_in(kernel, "cycles"), 1e-6);
    CHECK_STRING(string_in(kernel, "limiter"), "launch");
    // x was copied in and is in L2; y is not.
    CHECK_NEAR(metric_in(kernel, "dram__bytes_read.sum"), 512, 0);
    CHECK_NEAR(metric_in(kernel, "lanesim__l2_read_hit_rate.pct"), 50, 0);
    CHECK(json_real_value(json_object_get(json_object_get(result, "host"), "cpu_seconds")) > 0);

    double stalls = 0;
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(json_object_get(kernel, "metrics"), name, value) {
        stalls += strstr(name, "_issue_stalled_") ? json_number_value(value) : 0;
    }
    CHECK_NEAR(stalls, metric_in(kernel, "smsp__average_warp_latency_per_inst_issued.ratio"), 1e-6);
    json_decref(result);
}

TEST(functional_mode_counts_and_gives_no_times) {
    json_t *result = RESULT_OF(SAXPY, "--mode", "functional");
    json_t *kernel = kernel_at(result, 0);
    CHECK_EQUAL(count_in(kernel, "warp_instructions"), 60);
    CHECK(!json_object_get(kernel, "cycles"));
    CHECK(!json_object_get(json_object_get(kernel, "metrics"), "dram__bytes_read.sum"));
    json_decref(result);
}

TEST(the_summary_names_what_a_newcomer_needs) {
    const char *out = LANESIM("run", SAXPY).out;
    static const char *const parts[] = {
        "Kernel 1: saxpy", "Time ",          "Limited by ",
        "Occupancy ",      "100% efficient", "long_scoreboard: waiting for global",
        "Hit rates ",      "bandwidth ",     "0x00c0  FFMA R11, R10, R11"};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        CHECK_CONTAINS(out, parts[i]);
}

TEST(csv_quotes_names_and_defuses_formulas) {
    const char *path =
        write_scratch("k.traceg", kernel_text(KERNEL(.warps = {""}, .name = "=a,\"b\"\033")));
    Finished finished = LANESIM("run", path, "--gpu", PLAIN, "--csv", "-");
    CHECK(starts_with(finished.out, "name,mangled,gpu,id,stream,grid_x,"));
    CHECK_CONTAINS(finished.out, "\n\"'=a,\"\"b\"\"?\",");
    CHECK_CONTAINS(finished.out, ",1,0,1,1,1,32,1,1,121,121,launch,1,32,\"\",121,");
}

// Three launches that load the same line: a, b, a.
static const char *three_launches(void) {
    for (unsigned i = 1; i <= 3; i++)
        write_scratch(formatted("kernel-%u.traceg", i),
                      kernel_text(KERNEL(.warps = {"1 R2 LDG.E 1 R2 4 1 0x1000 4"},
                                         .name = i == 2 ? "_Z4betav" : "_Z5alphai")));
    return scratch("");
}

// Each timed launch as its initial and the bytes that it read from DRAM.
static const char *reads_of(json_t *result) {
    Text text = {0};
    for (size_t i = 0; i < kernel_count(result); i++)
        text_add(&text, "%c%.0f ", string_in(kernel_at(result, i), "name")[0],
                 metric_in(kernel_at(result, i), "dram__bytes_read.sum"));
    json_decref(result);
    return keep(text.items);
}

TEST(caches_are_kept_or_flushed_and_launches_can_be_chosen) {
    const char *forms[] = {three_launches(), scratch("all.lst")};
    REQUIRE(LANESIM("trace", "convert", forms[0], forms[1]).status == 0);
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        CHECK_STRING(reads_of(RESULT_OF(forms[i])), "a128 b0 a0 ");
        CHECK_STRING(reads_of(RESULT_OF(forms[i], "--cache-control", "flush")), "a128 b128 a128 ");
        CHECK_STRING(reads_of(RESULT_OF(forms[i], "--kernel", "^beta$")), "b0 ");
        CHECK_STRING(reads_of(RESULT_OF(forms[i], "--kernel=_Z4b", "--rest", "skip")), "b128 ");
        CHECK_STRING(reads_of(RESULT_OF(forms[i], "--kernel", "alpha\\(int", "--stop-after", "1")),
                     "a128 ");
        CHECK_STRING(reads_of(RESULT_OF(forms[i], "--invocations", "1")), "a128 b0 ");
        CHECK_REFUSED(LANESIM("run", forms[i], "--kernel", "gamma", "--rest", "skip"),
                      "no kernel matches 'gamma'");
    }
}

// Bug table, rows 9 and 13.
TEST(two_thousand_queued_kernels_all_come_out_in_order) {
    const char *stream = "18446744073709551557";
    const char *program = "0 STG.E 2 R2 R4 4 1 0x1000 4; 0 STL 2 R1 R4 4 1 0x10 0; 1 R2 SHFL.UP 1 "
                          "R2 0; 0 MEMBAR.SC.GPU 0 0";
    Text list = {0};
    for (unsigned i = 0; i < 2000; i++) {
        if (i < 7)
            write_scratch(formatted("kernel-%u.traceg", i),
                          kernel_text(KERNEL(.warps = {program}, .name = formatted("k%u", i),
                                             .stream = stream)));
        text_add(&list, "kernel-%u.traceg\n", i % 7);
    }
    json_t *result = RESULT_OF(write_scratch("kernelslist.g", keep(list.items)), "--gpu", PLAIN);
    REQUIRE(kernel_count(result) == 2000);
    for (unsigned i = 0; i < 2000; i++) {
        CHECK_STRING(string_in(kernel_at(result, i), "name"), formatted("k%u", i % 7));
        CHECK_STRING(string_in(kernel_at(result, i), "stream"), stream);
    }
    CHECK_EQUAL(sum_over_kernels(result, "warp_instructions"), 10000);
    json_decref(result);
}

// Bug table, row 10.
TEST(code_for_another_generation_runs_with_a_notice_or_is_refused_before_cycle_0) {
    const char *path = write_scratch(
        "kernel-1.traceg",
        kernel_text(KERNEL(.warps = {"0 UMOV 0 0; 1 R8 HMMA.1688.F32 3 R0 R4 R8 0"}, .arch = 75)));
    Finished remapped = LANESIM("run", path, "--gpu", "v100", "--json", "-");
    CHECK_EQUAL(remapped.status, 0);
    CHECK_CONTAINS(remapped.err, "notice: code compiled for sm_75 ran as it is on v100");
    CHECK_CONTAINS(remapped.out, "uniform instructions such as UMOV ran on the ALU");
    CHECK_STRING(LANESIM("run", path).err, "");
    CHECK_REFUSED(LANESIM("run", path, "--set", "tensor.fp16=0"),
                  "kernel-1.traceg:18: HMMA.1688.F32 needs the tensor unit, and tensor.fp16 is 0");

    write_scratch(
        "kernel-2.traceg",
        kernel_text(KERNEL(.warps = {"0 LDGSTS.E 0 4 1 0x0 4; 1 R8 HMMA.1688.F32.TF32 0 0"})));
    Finished refused = LANESIM("run", scratch(""), "--gpu", "v100");
    CHECK_REFUSED(refused, "LDGSTS.E needs the asynchronous copy unit, and lsu.async_copy is 0");
    CHECK_CONTAINS(refused.err, "tensor.tf32 is 0");
    CHECK_STRING(refused.out, "");
}

TEST(a_block_that_cannot_fit_is_refused_at_the_line_that_asks_too_much) {
    CHECK_REFUSED(
        LANESIM("run",
                write_scratch("k.traceg", kernel_text(KERNEL(.warps = {""}, .threads = 1056)))),
        "k.traceg:4: a block of kernel 1 cannot fit on an SM of a100: it needs 1,056 threads");
    CHECK_REFUSED(
        LANESIM("run", write_scratch("k.traceg",
                                     kernel_text(KERNEL(.warps = {""}, .shared_bytes = 200000)))),
        "k.traceg:5: a block of kernel 1 cannot fit on an SM of a100: it needs 201,088 bytes of "
        "shared memory");
    CHECK_REFUSED(
        LANESIM("run", write_scratch("k.traceg", kernel_text(KERNEL(.warps = {""}, .threads = 1024,
                                                                    .registers = 72)))),
        "k.traceg:6: a block of kernel 1 cannot fit on an SM of a100: it needs 73,728 registers, "
        "and sm.registers is 65,536");
}

static uint64_t peak_memory_for(unsigned iterations) {
    const char *path = scratch("long.traceg");
    const char *small = kernel_text(KERNEL(.warps = {""}, .threads = 64));
    FILE *file = fopen(path, "w");
    REQUIRE(file);
    fprintf(file, "%.*s", (int)(strstr(small, "warp = 0") - small), small);
    for (unsigned warp = 0; warp < 2; warp++) {
        fprintf(file, "warp = %u\ninsts = %u\n", warp, 2 * iterations + 1);
        for (unsigned i = 0; i < iterations; i++)
            fprintf(file, "0000 ffffffff 1 R2 LDG.E 1 R2 4 1 0x%x00 4 0\n0010 %s 0 BRA 0 0 0\n",
                    scramble(i), i + 1 < iterations ? "ffffffff" : "00000000");
        fputs("0020 ffffffff 0 EXIT 0 0 0\n", file);
    }
    fputs("#END_TB\n", file);
    fclose(file);
    json_t *result = RESULT_OF(path, "--gpu", PLAIN);
    uint64_t bytes = count_in(json_object_get(result, "host"), "peak_memory_bytes");
    json_decref(result);
    return bytes;
}

// Bug table, row 14. The longer trace is 57 MB of text; the margin is for caches of fixed size,
// and one huge page.
TEST(warps_a_hundred_times_as_long_need_about_the_same_memory) {
    // ASan would otherwise hold on to all that is freed.
    setenv("ASAN_OPTIONS", "quarantine_size_mb=0:thread_local_quarantine_size_kb=0", 1);
    CHECK_NEAR((double)peak_memory_for(400000), (double)peak_memory_for(4000), 5 << 20);
    unsetenv("ASAN_OPTIONS");
}

static size_t files_in_scratch(void) {
    DIR *folder = opendir(scratch(""));
    REQUIRE(folder);
    size_t count = 0;
    while (readdir(folder))
        count++;
    closedir(folder);
    return count - 2;
}

TEST(a_failed_run_leaves_earlier_outputs_as_they_were) {
    const char *json = write_scratch("out.json", "old");
    CHECK_REFUSED(LANESIM("run", SAXPY, "--json", json, "--set", "sm.registers=1024"),
                  "cannot fit");
    Finished bounded =
        LANESIM("run", SAXPY, "--json", json, "--csv", scratch("out.csv"), "--max-cycles", "10");
    CHECK_EQUAL(bounded.status, 1);
    CHECK_STRING(read_whole(json, NULL), "old");
    CHECK_EQUAL(files_in_scratch(), 1);

    // With a limit on file size the draft cannot be written.
    Finished limited = run_process(
        (const char *const[]){"sh", "-c", "ulimit -f 8; exec \"$0\" run traces/saxpy --json \"$1\"",
                              lanesim_path(), json, NULL},
        NULL);
    keep(limited.out);
    keep(limited.err);
    CHECK_REFUSED(limited, "cannot write");
    CHECK_STRING(read_whole(json, NULL), "old");
    CHECK_EQUAL(files_in_scratch(), 1);
}

TEST(kernels_that_finished_before_a_failure_are_kept_and_marked) {
    write_scratch("kernel-1.traceg", kernel_text(KERNEL(.warps = {""})));
    write_scratch("kernel-2.traceg", kernel_text(KERNEL(.warps = {"0 NANOSLEEP 0 0 900"})));
    CHECK_EQUAL(LANESIM("run", scratch(""), "--gpu", PLAIN, "--max-cycles", "500", "--json",
                        scratch("out.json"))
                    .status,
                1);
    json_t *result = json_load_file(scratch("out.json"), 0, NULL);
    CHECK_EQUAL(kernel_count(result), 1);
    CHECK(json_is_true(json_object_get(result, "partial")));
    CHECK_CONTAINS(string_in(result, "error"), "ran past --max-cycles 500");
    json_decref(result);
}

TEST(outputs_are_checked_first_and_never_replace_an_input) {
    const char *text = read_whole(SAXPY "/kernel-1.traceg", NULL);
    const char *input = write_scratch("kernel-1.traceg", text);
    CHECK_REFUSED(LANESIM("run", scratch(""), "--csv", input), "will not overwrite");
    CHECK_REFUSED(LANESIM("trace", "convert", input, input), "will not overwrite");
    CHECK_STRING(read_whole(input, NULL), text);
    CHECK_REFUSED(LANESIM("run", input, "--json", scratch("a"), "--csv", scratch("./a")),
                  "two outputs");
    CHECK_REFUSED(LANESIM("run", input, "--json", "/dev/full"), "No space left");
    Finished early = LANESIM("run", input, "--json", scratch("no/such/folder.json"));
    CHECK_REFUSED(early, "cannot write");
    CHECK_STRING(early.out, "");
}

TEST(usage_errors_say_what_was_meant) {
    CHECK_REFUSED(LANESIM("rnu"), "did you mean 'run'?");
    CHECK_REFUSED(LANESIM("run"), "too few operands");
    CHECK_REFUSED(LANESIM("run", "nowhere"), "nowhere: cannot open");
    CHECK_REFUSED(LANESIM("run", SAXPY, "--jsn", "x"), "did you mean --json?");
    CHECK_REFUSED(LANESIM("run", SAXPY, "--json", "--csv", "x"), "--json needs a value");
    CHECK_REFUSED(LANESIM("run", SAXPY, "--gpu", "a1000"), "did you mean 'a100'?");
    CHECK_REFUSED(LANESIM("run", SAXPY, "--set", "l2.siz=1MiB"), "did you mean 'l2.size'?");
    CHECK_REFUSED(LANESIM("run", SAXPY, "--mode", "analytc"), "'analytc'");
    CHECK_REFUSED(LANESIM("run", SAXPY, "--sample", "--mode", "functional"), "--sample");
    CHECK_REFUSED(LANESIM("run", SAXPY, "--max-cycles", "-1"), "not a whole number");
    CHECK_REFUSED(LANESIM("run", SAXPY, "--kernel", "("), "not a regular expression");
    CHECK_CONTAINS(LANESIM("run", "--help").out, "--cache-control none|flush");
    CHECK_CONTAINS(LANESIM("--help").out, "lanesim trace convert TRACE OUT.lst");
}

TEST(trace_info_gives_counts_and_footprint) {
    const char *out = LANESIM("trace", "info", SAXPY).out;
    CHECK_CONTAINS(out, "Warp instructions:    60\nThread instructions:  1920\n");
    CHECK_CONTAINS(out, "Memory footprint:     1 KiB, which fits in the L2 of h100");
    CHECK_CONTAINS(out, "20.0%  S2R");
    // This one allocates, and copies nothing.
    CHECK_CONTAINS(LANESIM("trace", "info", "tests/data/version7.lst").out, "0, of 0 B");
}
