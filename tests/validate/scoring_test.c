#include "sim/base/files.h"
#include "tests/exec/cuda.h"

#include <sys/stat.h>
#include <unistd.h>

static Finished validate(const char *first, const char *second, const char *third) {
    const char *const words[] = {keep(path_beside(lanesim_path(), "run-validate")),
                                 lanesim_path(),
                                 formatted("OUT=%s", scratch("out")),
                                 formatted("MEASURED=%s", scratch(".")),
                                 "JOBS=2",
                                 first,
                                 second,
                                 third,
                                 NULL};
    Finished finished = run_process(words, NULL);
    keep(finished.out);
    keep(finished.err);
    return finished;
}

static Finished score(const char *table, const char *setting) {
    return validate(formatted("PROGRAMS=%s", scratch(".")),
                    formatted("TABLE=%s", write_scratch("table.csv", table)), setting);
}

static void write_script(const char *name, const char *commands) {
    REQUIRE(chmod(write_scratch(name, formatted("#!/bin/sh\n%s\n", commands)), 0755) == 0);
}

TEST(errors_are_summed_up_by_class) {
    const char *table = "program,gpu,args,pattern,value,unit_ns\n";
    static const char *const figures[] = {"101", "98", "103", "110", "150"};
    for (size_t i = COUNT_OF(figures); i--;) {
        write_script(formatted("p%zu", i), "echo warming up; echo \"took $1 us\"");
        table = formatted("%sp%zu,h100,%s,took ([0-9]+),100,%d\n", table, i, figures[i],
                          i < 2 ? 1 : 1000);
    }
    table = formatted("%sq,h100,,(x),1,\np0,h100,7,absent (.),1,\n", table);
    Finished finished = score(table, NULL);
    CHECK_EQUAL(finished.status, 0);
    CHECK_CONTAINS(finished.out, "h100: 5 of 7 kernels scored, 2 failed");
    CHECK_CONTAINS(finished.out, "all             5 of    7    13.2%     3.0%    34.0%");
    CHECK_CONTAINS(finished.out, "under 10 us     2 of    2     1.5%");
    CHECK_CONTAINS(finished.out, "over 10 us      3 of    3    21.0%");
    CHECK_CONTAINS(finished.out, "held out        1 of    1    50.0%");
    CHECK_CONTAINS(finished.out, "Worst:\n      +50.0%  p4");
    CHECK_CONTAINS(finished.out, "Failed: q (x): PROGRAMS has no such program");
    CHECK_CONTAINS(finished.out, "the output does not match the pattern");
    CHECK_CONTAINS(read_whole(scratch("out/errors.csv"), NULL), "printed,100,98,-2.00,0,");
    CHECK_CONTAINS(read_whole(scratch("out/h100.svg"), NULL), "</svg>");
    CHECK_CONTAINS(score(table, "ONLY=p4").out, "held out        1 of    1");
}

TEST(the_speed_up_between_two_gpus_is_scored) {
    write_script("p", "echo 100");
    const char *out = score("program,gpu,args,pattern,value\np,a100,1,(.+),200\np,h100,1,(.+),100\n"
                            "p,a100,2,(.+),90\np,h100,2,(.+),100\np,h100,3,(.+),7\n",
                            NULL)
                          .out;
    // Both are simulated as 1, where 2 and 0.9 were measured.
    CHECK_CONTAINS(out, "Speed-up from a100 to h100\n  kernels on both         2    30.6%");
}

TEST(results_are_reused_until_something_changes) {
    const char *table = "gpu,pattern,value,program\nh100,([0-9]+),10,p\n";
    REQUIRE(mkdir(scratch("p"), 0777) == 0);
    write_script("p/main", "echo ran >> log; echo 11");
    CHECK_CONTAINS(score(table, NULL).out, "1 run, 0 from earlier results");
    CHECK_CONTAINS(score(table, NULL).out, "1 run, 1 from earlier results");
    CHECK_STRING(read_whole(scratch("p/log"), NULL), "ran\n");
    CHECK_CONTAINS(score(table, "SET=sm.count=66 l2.size=25MiB").out, "0 from earlier results");
    write_script("p/main", "echo 12");
    CHECK_CONTAINS(score(table, NULL).out, "+20.0%");
}

TEST(a_run_that_was_cut_short_is_repeated_only_with_more_time) {
    const char *table = "program,gpu,pattern,value\np,h100,([0-9]+),10\n";
    write_script("p", "[ -e seen ] || { touch seen; exec sleep 60; }; echo 10");
    Finished finished = score(table, "LIMIT=1");
    CHECK_EQUAL(finished.status, 1);
    CHECK_CONTAINS(finished.out, "not done in 1 s");
    CHECK_CONTAINS(score(table, "LIMIT=1").out, "1 from earlier results");
    CHECK_CONTAINS(score(table, "LIMIT=30").out, "1 of 1 kernels scored");
}

TEST(kernels_are_scored_and_tried_again) {
    if (!have_cuda_tools())
        return;
    const char *binary = keep(realpath(compiled_from("tests/validate/subject.cu", hopper), NULL));
    REQUIRE(symlink(binary, scratch("subject")) == 0);
    LANESIM("exec", "--gpu", "h100", "--clock", "1000", "--cache-control", "flush", "--json",
            scratch("direct.json"), "--", binary);
    json_t *result = json_load_file(scratch("direct.json"), 0, NULL);
    uint64_t cycles = count_in(kernel_at(result, 0), "cycles");
    json_decref(result);
    Finished finished =
        score(formatted("program,gpu,mangled,clock_mhz,args,duration_ns,cycles,regs_per_thread\n"
                        "subject,h100,fill,1000,,%" PRIu64 ",,200\n"
                        "subject,h100,fill,1000,,,%" PRIu64 ",\n"
                        "subject,h100,missing,1000,,1,,\n"
                        "subject,h100,fill,1000,overrun,1,,\n"
                        "subject,h100,fill,1000,slow,1,,\n",
                        2 * cycles, cycles),
              "LIMIT=3");
    CHECK_CONTAINS(finished.out, "4 of 5 kernels scored");
    CHECK_CONTAINS(finished.out, "-50.0%  subject fill");
    CHECK_CONTAINS(finished.out, "+0.0%  subject fill");
    CHECK_CONTAINS(finished.out, "Failed: subject missing: the kernel was never launched");
    CHECK_CONTAINS(finished.out, "Run with --rest skip: 1 kernel, of subject");
    CHECK_CONTAINS(finished.out, "Run with --overruns allow: 1 kernel, of subject");
    CHECK_CONTAINS(finished.out, "and was measured with 200");
}

TEST(hit_rates_dram_bytes_and_stall_reasons_are_scored) {
    if (!have_cuda_tools())
        return;
    const char *binary = keep(realpath(compiled_from("tests/validate/subject.cu", hopper), NULL));
    REQUIRE(symlink(binary, scratch("subject")) == 0);
    LANESIM("exec", "--cache-control", "flush", "--json", scratch("direct.json"), "--", binary);
    json_t *result = json_load_file(scratch("direct.json"), 0, NULL);
    const json_t *kernel = kernel_at(result, 0);
    double l2_hits = metric_in(kernel, "lts__t_sector_hit_rate.pct");
    double bytes = metric_in(kernel, "dram__bytes.sum");
    json_decref(result);
    // The kernel has no barrier, so a profile that has nothing else is wholly different.
    const char *out =
        score(
            formatted(
                "program,gpu,mangled,cycles,l1_hit_pct,l2_hit_pct,dram_bytes,"
                "avg_warp_latency_per_inst_issued,barrier_stall_ratio,membar_stall_ratio,"
                "long_scoreboard_stall_ratio,short_scoreboard_stall_ratio,lg_throttle_stall_ratio,"
                "math_pipe_throttle_stall_ratio,not_selected_stall_ratio,imc_miss_stall_ratio,"
                "no_instruction_stall_ratio\n"
                "subject,h100,fill,1,,%f,1e7,5,5,0,0,0,0,0,0,0,0\n",
                l2_hits + 7),
            NULL)
            .out;
    CHECK(!strstr(out, "L1 hit rate"));
    CHECK_CONTAINS(out, "L2 hit rate, points     1     7.0 ");
    CHECK_CONTAINS(out, "stalls, points          1   100.0 ");
    CHECK_CONTAINS(out, formatted("DRAM bytes              1  %6.1f%%", 100 * (1 - bytes / 1e7)));
}

TEST(bad_tables_are_refused_with_their_line) {
    static const char *const cases[][2] = {
        {"", "table.csv:1: the header has no column 'program'"},
        {"# note\nprogram,mangled\n", "table.csv:2: the header has no column 'gpu'"},
        {"program,gpu,mangled,cycles,l2_hit_pct\np,h100,k,1,high\n",
         "table.csv:2: l2_hit_pct is 'high'"},
        {"program,gpu\n", "table.csv: it has no rows"},
        {"program,gpu,mangled\np,h100,k\n", "table.csv:2: a row needs mangled with"},
        {"program,gpu,mangled,cycles\np,h100,k,1\np,h100,k\n", "table.csv:3: 3 fields under 4"},
        {"program,gpu,mangled,cycles\np,h100,k,-1\n", "table.csv:2: cycles is '-1'"},
        {"program,gpu,mangled,cycles\n,h100,k,1\n", "table.csv:2: a row needs a program"},
        {"program,gpu,pattern,value\np,h100,(,1\n", "table.csv:2: the pattern '(' is not"},
        {"program,gpu,pattern,value\np,h100,x,1\n", "table.csv:2: the pattern 'x' has no group"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        CHECK_REFUSED(score(cases[i][0], NULL), cases[i][1]);
    CHECK_REFUSED(validate("TABLE=x.csv", NULL, NULL), "go together");
    CHECK_REFUSED(validate("JOBS=none", NULL, NULL), "JOBS is 'none'");
}

static const char *shared_with_strides(const char *rows) {
    mkdir(scratch("hardware"), 0777);
    mkdir(scratch("hardware/curves"), 0777);
    write_scratch("hardware/curves/gpu-strides-h200.txt",
                  formatted("# made up\n# type pattern arg bytes_per_cycle\n%s", rows));
    return formatted("SHARED=%s", scratch("."));
}

TEST(absent_and_bad_curves_are_named) {
    Finished finished = validate("SHARED=/absent", NULL, NULL);
    CHECK_CONTAINS(finished.out, "NOT scored: /absent/hardware/curves is absent");
    CHECK_REFUSED(finished, "nothing to score");
    CHECK_REFUSED(validate(shared_with_strides("float stride 1\n"), "ONLY=h200/gpu-strides", NULL),
                  "gpu-strides-h200.txt:3: 3 fields under 4");
    write_scratch("h100.csv", "program,label,value\nabsent,x,1\n");
    CHECK_REFUSED(validate("SHARED=/absent", NULL, NULL), "h100.csv:2: there is no tests/micro/");
}

// With 32 floats between them, a warp's lanes are all in one bank, and get 4 bytes a cycle.
TEST(a_preset_must_be_within_five_percent) {
    if (!have_cuda_tools())
        return;
    write_scratch("h200.csv", "program,label,value\nstrides,float/stride/32,4\nstrides,none,1\n");
    const char *only = "ONLY=h200/gpu-strides";
    Finished finished = validate(shared_with_strides("float stride 32 4.1\n"), only, "VERBOSE=1");
    CHECK_EQUAL(finished.status, 0);
    CHECK_CONTAINS(finished.out, "float/stride/32");
    finished = validate(shared_with_strides("float stride 32 5\n"), only, NULL);
    CHECK_EQUAL(finished.status, 1);
    CHECK_CONTAINS(finished.out, "0 points failed: MISSED");
    finished = validate("SHARED=/absent", NULL, NULL);
    CHECK_EQUAL(finished.status, 1);
    CHECK_CONTAINS(finished.out, "FAILED: the program did not print it");
    CHECK_CONTAINS(finished.out, "over 1 curve, 1 points failed");
}
