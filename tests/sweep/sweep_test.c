// lanesim sweep on one machine.
#include "sim/base/files.h"
#include "tests/exec/cuda.h"
#include "tests/support/browser.h"
#include "tests/support/kernel.h"
#include "tests/support/table.h"

#include <math.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define SFU_LANES "{ key = \"sm.sfu_lanes\"; values = [ \"8\", \"16\", \"32\" ]; }"
#define TWO_KEYS "vary = ( " SFU_LANES ", { key = \"sm.count\"; values = [ \"1\", \"2\" ]; } );"

// One trace is limited by the SFU, and the other does not use it.
static const char *sweep_with(const char *lines) {
    write_scratch("plain.cfg", read_whole("tests/data/plain.cfg", NULL));
    write_scratch("sines.traceg",
                  kernel_text(KERNEL(.warps = {"200* 1 R255 MUFU.SIN 1 R2 0"}, .threads = 256,
                                     .blocks = 2, .name = "sines")));
    write_scratch("sums.traceg", kernel_text(KERNEL(.warps = {"200* 1 R1 FADD 2 R2 R3 0"},
                                                    .threads = 256, .blocks = 2, .name = "sums")));
    return write_scratch(
        "study.cfg",
        formatted("%s%s\n%s\n", strstr(lines, "gpu") == lines ? "" : "gpu = \"plain.cfg\"; ",
                  strstr(lines, "traces =") ? ""
                                            : "traces = [ \"sines.traceg\", \"sums.traceg\" ];",
                  lines));
}

#define SWEEP(lines, ...) LANESIM("sweep", sweep_with(lines), "--out", scratch("out"), __VA_ARGS__)

static const char *sample(const char *name) {
    return keep(realpath(formatted("traces/%s.lst", name), NULL));
}

static json_t *rows_of(const char *name) {
    return read_table(scratch(formatted("out/%s", name)), "point");
}

TEST(a_grid_gives_the_rows_that_single_runs_would) {
    CHECK_EQUAL(SWEEP(TWO_KEYS, NULL).status, 0);
    json_t *rows = rows_of("results.csv");
    CHECK_EQUAL(json_array_size(rows), 3 * 2 * 2);
    const json_t *wide = ROW_WITH(rows, "sm.sfu_lanes", "32", "sm.count", "2", "name", "sines");
    const json_t *usual = ROW_WITH(rows, "sm.sfu_lanes", "16", "sm.count", "1", "name", "sines");
    json_t *alone = RESULT_OF(scratch("sines.traceg"), "--gpu", scratch("plain.cfg"),
                              "--set=sm.sfu_lanes=32", "--set=sm.count=2");
    CHECK_EQUAL(number_in_row(wide, "cycles"), count_in(kernel_at(alone, 0), "cycles"));
    CHECK_STRING(string_in(wide, "config_hash"), string_in(alone, "config_hash"));
    CHECK_STRING(string_in(wide, "trace_hash"), string_in(usual, "trace_hash"));
    CHECK(path_exists(scratch(formatted("out/results/%s.json", string_in(wide, "result_hash")))));
    // Unless one is named, the baseline is the point that leaves the GPU as it is.
    CHECK_STRING(string_in(wide, "baseline"), string_in(usual, "point"));
    CHECK_NEAR(number_in_row(wide, "speedup"),
               number_in_row(usual, "cycles") / number_in_row(wide, "cycles"), 1e-5);
    CHECK_NEAR(number_in_row(wide, "speedup"), 3.8, 0.2);

    json_t *points = rows_of("points.csv");
    double other = number_in_row(
        ROW_WITH(rows, "sm.sfu_lanes", "32", "sm.count", "2", "name", "sums"), "speedup");
    CHECK_NEAR(number_in_row(ROW_WITH(points, "point", string_in(wide, "point")), "speedup"),
               sqrt(other * number_in_row(wide, "speedup")), 1e-5);
    json_decref(points);
    json_decref(alone);
    json_decref(rows);
}

TEST(listed_points_may_change_several_keys_and_the_gpu_and_be_the_baseline) {
    CHECK_EQUAL(SWEEP("points = ( { name = \"usual\"; }, { name = \"narrow\"; set = [ "
                      "\"sm.sfu_lanes=0.5x\", \"sm.fma_lanes=64\" ]; },"
                      "{ name = \"slow\"; clock = \"base\"; }, { name = \"real\"; gpu = \"h100\"; "
                      "} ); baseline = \"narrow\";",
                      NULL)
                    .status,
                0);
    json_t *rows = rows_of("results.csv");
    CHECK_NEAR(
        number_in_row(ROW_WITH(rows, "point", "narrow", "sm.sfu_lanes", "8", "name", "sines"),
                      "speedup"),
        1, 0);
    CHECK_NEAR(
        number_in_row(ROW_WITH(rows, "point", "usual", "sm.sfu_lanes", "16", "name", "sines"),
                      "speedup"),
        2, 0.05);
    CHECK_NEAR(
        number_in_row(ROW_WITH(rows, "point", "slow", "clock", "base", "name", "sines"), "speedup"),
        1, 0.05);
    CHECK_STRING(string_in(ROW_WITH(rows, "point", "real", "name", "sums"), "gpu"), "h100");
    json_decref(rows);
}

TEST(a_second_sweep_runs_only_what_is_missing_or_has_changed) {
    CHECK_CONTAINS(SWEEP("vary = ( " SFU_LANES " );", NULL).out, "0 done already, 6 to run");
    CHECK_CONTAINS(SWEEP("vary = ( " SFU_LANES " );", NULL).out, "6 done already, 0 to run");
    CHECK_CONTAINS(SWEEP(TWO_KEYS, NULL).out, "6 done already, 6 to run");
    const char *whole = read_whole(scratch("out/results.csv"), NULL);
    json_t *rows = rows_of("results.csv");
    write_scratch(
        formatted("out/results/%s.json", string_in(json_array_get(rows, 3), "result_hash")),
        "{ \"kernels\": [");
    json_decref(rows);
    CHECK_CONTAINS(SWEEP(TWO_KEYS, NULL).out, "11 done already, 1 to run");
    CHECK_STRING(read_whole(scratch("out/results.csv"), NULL), whole);
    write_scratch("sums.traceg", kernel_text(KERNEL(.warps = {"0 NOP 0 0"}, .name = "sums")));
    CHECK_CONTAINS(LANESIM("sweep", scratch("study.cfg"), "--out", scratch("out")).out,
                   "6 done already, 6 to run");
    write_scratch("plain.cfg", replaced(read_whole(scratch("plain.cfg"), NULL), "alu_latency = 4",
                                        "alu_latency = 5"));
    CHECK_CONTAINS(LANESIM("sweep", scratch("study.cfg"), "--out", scratch("out")).out,
                   "0 done already, 12 to run");
}

TEST(a_sweep_that_was_killed_half_way_ends_as_an_unbroken_one_does) {
    const char *study = sweep_with(
        formatted("gpu = \"h100\"; traces = [ \"%s\" ];"
                  "vary = ( " SFU_LANES ", { key = \"sm.count\"; values = [ 8, 16, 32, 64 ]; } );",
                  sample("gemm_wgmma")));
    CHECK_EQUAL(LANESIM("sweep", study, "--out", scratch("unbroken"), "--jobs=3").status, 0);
    int status = interrupted((const char *const[]){lanesim_path(), "sweep", study, "--out",
                                                   scratch("out"), "--jobs=1", NULL},
                             "5 of 12 runs", SIGKILL);
    CHECK(WIFSIGNALED(status));
    CHECK(!path_exists(scratch("out/results.csv")));
    Finished again = LANESIM("sweep", study, "--out", scratch("out"));
    CHECK_EQUAL(again.status, 0);
    CHECK_NEAR(number_after(again.out, "cycle: "), 8, 3);
    CHECK_STRING(read_whole(scratch("out/results.csv"), NULL),
                 read_whole(scratch("unbroken/results.csv"), NULL));
}

TEST(failed_points_are_listed_with_their_reasons_and_the_rest_are_kept) {
    Finished slow = SWEEP("vary = ( " SFU_LANES " ); options = \"--max-cycles 10000\";", NULL);
    CHECK_EQUAL(slow.status, 1);
    CHECK_CONTAINS(slow.err, "sm.sfu_lanes=8, on sines.traceg: ");
    CHECK_CONTAINS(read_whole(scratch("out/failures.txt"), NULL), "--max-cycles");
    json_t *rows = rows_of("results.csv");
    json_t *points = rows_of("points.csv");
    CHECK_EQUAL(json_array_size(rows), 5);
    CHECK_STRING(string_in(ROW_WITH(points, "sm.sfu_lanes", "8"), "status"), "failed");
    json_decref(rows);
    json_decref(points);
    CHECK_REFUSED(SWEEP("vary = ( { key = \"sm.max_warps\"; values = [ 4, 64 ]; } );", NULL),
                  "sm.max_warps=4, on sums.traceg: ");
    CHECK_REFUSED(
        SWEEP("vary = ( { key = \"l2.size\"; values = [ \"big\", \"40MiB\" ]; } );", NULL),
        "l2.size=big: ");
    CHECK_EQUAL(SWEEP("", NULL).status, 0);
    CHECK(!path_exists(scratch("out/failures.txt")));
}

TEST(a_dry_run_shows_what_values_change_and_which_cannot_matter) {
    Finished dry = SWEEP("vary = ( { key = \"l2.size\"; values = [ \"0.5x\", \"1x\" ]; }, { key = "
                         "\"sm.fp64_lanes\"; values = [ 32, 64 ]; }, " SFU_LANES " );",
                         "--dry-run");
    CHECK_EQUAL(dry.status, 0);
    CHECK_CONTAINS(dry.out, "1MiB -> 512KiB");
    CHECK_CONTAINS(dry.out, "128 -> 64 sets");
    CHECK_CONTAINS(dry.out, "sm.fp64_lanes cannot matter: no trace has FP64");
    CHECK_CONTAINS(dry.out, "l2.size cannot matter to sines.traceg");
    CHECK(!strstr(dry.out, "sm.sfu_lanes cannot"));
    CHECK(!path_exists(scratch("out")));
    const char *latency = "vary = ( { key = \"sm.fma_latency\"; values = [ 4, 8 ]; } );";
    CHECK(!strstr(
        SWEEP(formatted("gpu = \"h100\"; traces = \"%s\"; %s", sample("gemm_wgmma"), latency),
              "--dry-run")
            .out,
        "cannot matter"));
    CHECK_REFUSED(SWEEP("vary = ( { key = \"sm.max_warps\"; values = [ 4, 64 ]; } );", "--dry-run"),
                  "sm.max_warps=4: sines.traceg: ");
    CHECK_CONTAINS(SWEEP("vary = ( { key = \"sm.fp64_lanes\"; values = [ 32, 64 ]; } );", NULL).out,
                   "sm.fp64_lanes changed no time: no trace has FP64");
}

TEST(a_screen_simulates_only_the_best_points_and_the_baseline) {
    CHECK_EQUAL(SWEEP(TWO_KEYS, "--screen=1").status, 0);
    json_t *estimated = rows_of("screen.csv");
    json_t *simulated = rows_of("results.csv");
    json_t *points = rows_of("points.csv");
    CHECK_EQUAL(json_array_size(estimated), 12);
    CHECK_EQUAL(json_array_size(simulated), 4);
    CHECK_STRING(string_in(json_array_get(estimated, 0), "mode"), "analytic");
    CHECK_STRING(
        string_in(ROW_WITH(simulated, "sm.sfu_lanes", "32", "sm.count", "2", "name", "sines"),
                  "mode"),
        "cycle");
    CHECK_STRING(string_in(ROW_WITH(points, "sm.sfu_lanes", "8", "sm.count", "1"), "status"),
                 "screened out");
    json_decref(estimated);
    json_decref(simulated);
    json_decref(points);
}

TEST(a_sweep_compiles_a_program_once_and_runs_it_at_each_point) {
    if (!have_cuda_tools())
        return;
    write_scratch("spin.cu", "#include <cstdlib>\n__global__ void spin(float *x, int n) { while "
                             "(n--) *x = __sinf(*x); }\n"
                             "int main(int, char **words) { float *x; cudaMalloc(&x, 4); spin<<<1, "
                             "32>>>(x, atoi(words[1])); return cudaDeviceSynchronize(); }\n");
    const char *study = write_scratch(
        "study.cfg", "gpu = \"h100\"; programs = ( { path = \"spin.cu\"; args = \"100\"; } );"
                     "vary = ( { key = \"sm.sfu_latency\"; values = [ 20, 120 ]; } );");
    CHECK_EQUAL(LANESIM("sweep", study, "--out", scratch("out")).status, 0);
    json_t *rows = rows_of("results.csv");
    CHECK_NEAR(number_in_row(ROW_WITH(rows, "sm.sfu_latency", "120"), "cycles") -
                   number_in_row(ROW_WITH(rows, "sm.sfu_latency", "20"), "cycles"),
               100 * 100, 500);
    json_decref(rows);
    CHECK_CONTAINS(LANESIM("sweep", study, "--out", scratch("out")).out, "2 done already");
}

TEST(a_bad_sweep_file_is_refused_with_its_place) {
    static const char *const rows[][2] = {
        {"vray = ();", "study.cfg:2: unknown setting 'vray'; did you mean 'vary'?"},
        {"vary = ( { key = \"l2.sise\"; values = [ 1 ]; } );", "did you mean 'l2.size'"},
        {"vary = ( { key = \"l2.size\"; values = [ ]; } );", "study.cfg:2: expected { key"},
        {"vary = ( " SFU_LANES ", " SFU_LANES " );", "sm.sfu_lanes is given twice"},
        {"vary = ( " SFU_LANES " ); baseline = \"sm.sfu_lanes=4\";", "is none of the sweep's"},
        {"traces = [ \"absent.lst\" ];", "study.cfg:2: cannot open"},
        {"traces = [ ];", "it names no traces"},
        {"gpu = \"h1000\";", "h1000"},
        {"mode = \"functional\";", "must be cycle, analytic or both"},
        {"options = \"--json x\";", "--json"},
        {"vary = (", "study.cfg:"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        CHECK_REFUSED(SWEEP(rows[i][0], NULL), rows[i][1]);
    CHECK_REFUSED(LANESIM("sweep", sweep_with("")), "--out");
    CHECK_REFUSED(SWEEP("", "--no-wait"), "it needs --slurm");
}

TEST(names_stay_text_in_a_sweeps_tables_and_figures) {
    write_scratch("odd.traceg",
                  kernel_text(KERNEL(.warps = {"0 NOP 0 0"}, .name = "=cmd|'a',\"b\"")));
    CHECK_EQUAL(SWEEP("traces = ( { path = \"odd.traceg\"; name = \"@<img src=x onerror=f()>\"; }, "
                      "\"sums.traceg\" );"
                      "points = ( { name = \"+1&<b>\"; }, { name = \"]]><u>\"; set = "
                      "\"sm.count=2\"; } ); vary = ( " SFU_LANES " );",
                      NULL)
                    .status,
                0);
    json_t *rows = rows_of("results.csv");
    CHECK_STRING(string_in(json_array_get(rows, 0), "mangled"), "'=cmd|'a',\"b\"");
    CHECK_STRING(string_in(json_array_get(rows, 0), "trace"), "'@<img src=x onerror=f()>");
    CHECK_CONTAINS(string_in(json_array_get(rows, 0), "point"), "'+1");
    json_decref(rows);
    if (!have_browser())
        return;
    const char *page = open_in_browser(scratch("out/report.html"), "", NULL);
    CHECK_EQUAL(occurrences(page, "<figure"), 6);
    CHECK_EQUAL(occurrences(page, "<img") + occurrences(page, "<u>"), 0);
    const char *figure = open_in_browser(scratch("out/figures/plain.cfg-point.svg"), "", NULL);
    CHECK_CONTAINS(figure, "]]&gt;&lt;u&gt;");
    CHECK(!strstr(figure, "parsererror"));
}

TEST(the_notices_of_runs_reach_the_terminal_the_tables_and_the_page) {
    const char *whole = kernel_text(KERNEL(.warps = {"0 NOP 0 0"}, .blocks = 2));
    write_scratch("part.traceg", replaced(whole, "(2,1,1)", "(2000,1,1)"));
    const char *notice = "2 of the grid's 2,000 blocks";
    CHECK_CONTAINS(
        SWEEP("traces = [ \"part.traceg\" ]; options = \"--allow-incomplete\";", NULL).err, notice);
    CHECK_CONTAINS(read_whole(scratch("out/results.csv"), NULL), notice);
    CHECK_CONTAINS(read_whole(scratch("out/points.csv"), NULL), notice);
    CHECK_CONTAINS(read_whole(scratch("out/report.html"), NULL), "2,000 blocks");
}

TEST(the_page_names_the_best_point_and_why_and_joins_no_categories) {
    CHECK_EQUAL(SWEEP("vary = ( " SFU_LANES
                      ", { key = \"sm.scheduler\"; values = [ \"gto\", \"lrr\" ]; } );",
                      NULL)
                    .status,
                0);
    const char *page = read_whole(scratch("out/report.html"), NULL);
    CHECK_CONTAINS(page, "Best point: sm.sfu_lanes=32");
    CHECK_CONTAINS(page, "over the baseline, sm.sfu_lanes=16");
    CHECK_CONTAINS(page, "sines.traceg gains most");
    CHECK_CONTAINS(page, "The largest saving is");
    CHECK_CONTAINS(read_whole(scratch("out/figures/plain.cfg-workloads.svg"), NULL),
                   ">geometric mean<");
    CHECK_CONTAINS(read_whole(scratch("out/figures/plain.cfg-sm.sfu_lanes.svg"), NULL),
                   "stroke-linejoin");
    CHECK(!strstr(read_whole(scratch("out/figures/plain.cfg-sm.scheduler.svg"), NULL),
                  "stroke-linejoin"));
    if (!have_browser())
        return;
    const char *shown = open_in_browser(
        scratch("out/report.html"), "",
        "const table = document.querySelector('.sorts'), first = () => "
        "table.rows[1].textContent.slice(0, 15);"
        "const before = first(); table.rows[0].cells[1].click(); table.rows[0].cells[1].click();"
        "document.body.textContent = before + '/' + first();");
    CHECK_CONTAINS(strstr(shown, "<body"), "sm.sfu_lanes=32/sm.sfu_lanes=8 ");
}

TEST(a_screen_is_refused_on_a_key_that_the_analytical_model_does_not_follow) {
    CHECK_REFUSED(
        SWEEP("vary = ( { key = \"sm.scheduler\"; values = [ \"gto\", \"lrr\" ]; } ); screen = 1;",
              NULL),
        "cannot screen on sm.scheduler");
}

// The tools are stand-ins, since a second cluster needs a database.
TEST(slurm_is_asked_about_the_cluster_that_has_the_jobs) {
    static const char *const tools[][2] = {
        {"scontrol", "[ \"$1\" = --clusters=far ] && echo 'MaxArraySize = 100'"},
        {"sbatch", "echo '41;far'"},
        {"squeue", "case \"$*\" in *--clusters=far*) printf 'CLUSTER: far\\n41\\n' ;; esac"}};
    for (size_t i = 0; i < COUNT_OF(tools); i++)
        REQUIRE(chmod(write_scratch(tools[i][0], formatted("#!/bin/sh\n%s\n", tools[i][1])),
                      0700) == 0);
    const char *usual = formatted("%s", getenv("PATH"));
    setenv("PATH", formatted("%s:%s", scratch("."), usual), true);
    Finished finished = SWEEP(TWO_KEYS, "--slurm", "--no-wait", "--", "--clusters=far");
    setenv("PATH", usual, true);
    CHECK_CONTAINS(finished.out, "The jobs are in Slurm's queue");
}

TEST(several_seeds_give_a_mean_and_its_spread) {
    const char *lines =
        formatted("gpu = \"h100\"; traces = [ \"%s\" ]; options = \"--kernel naive\"; seeds = 3;"
                  "vary = ( { key = \"sm.count\"; values = [ 132, 32 ]; } );",
                  sample("transpose"));
    CHECK_EQUAL(SWEEP(lines, NULL).status, 0);
    json_t *rows = rows_of("results.csv");
    CHECK_EQUAL(json_array_size(rows), 2 * 3);
    double product = 1, least = INFINITY, most = 0;
    for (unsigned seed = 0; seed < 3; seed++) {
        double speedup = number_in_row(
            ROW_WITH(rows, "sm.count", "32", "seed", formatted("%u", seed)), "speedup");
        product *= speedup;
        least = fmin(least, speedup);
        most = fmax(most, speedup);
    }
    json_t *points = rows_of("points.csv");
    const json_t *point = ROW_WITH(points, "sm.count", "32");
    CHECK(least < most);
    CHECK_NEAR(number_in_row(point, "speedup"), cbrt(product), 1e-4);
    CHECK_NEAR(number_in_row(point, "speedup_least"), least, 1e-4);
    CHECK_NEAR(number_in_row(point, "speedup_most"), most, 1e-4);
    CHECK_CONTAINS(read_whole(scratch("out/report.html"), NULL), "class=\"spread\"");
    CHECK_CONTAINS(SWEEP(lines, "--dry-run", "--seeds=4").out, "6 done already, 2 to run");
    json_decref(points);
    json_decref(rows);
}

TEST(a_plug_in_is_compared_with_the_built_in_policy_and_an_edit_runs_it_again) {
    const char *plugin = scratch("mine.c");
    CHECK_EQUAL(LANESIM("plugin", "new", "scheduler", plugin).status, 0);
    const char *lines = "plugins = [ \"mine.c\" ]; baseline = \"sm.scheduler=lrr\";"
                        "vary = ( { key = \"sm.scheduler\"; values = [ \"lrr\", \"mine\" ]; } );";
    CHECK_EQUAL(SWEEP(lines, NULL).status, 0);
    json_t *rows = rows_of("results.csv");
    const char *counter = "mine__switches.sum";
    CHECK(number_in_row(ROW_WITH(rows, "sm.scheduler", "mine", "name", "sums"), counter) > 0);
    CHECK_EQUAL(number_in_row(ROW_WITH(rows, "sm.scheduler", "lrr", "name", "sums"), counter), 0);
    CHECK_CONTAINS(SWEEP(lines, "--dry-run").out, "4 done already");
    write_scratch("mine.c",
                  replaced(read_whole(plugin, NULL), "lanesim_oldest", "lanesim_youngest"));
    CHECK_CONTAINS(SWEEP(lines, "--dry-run").out, "4 to run");
    json_decref(rows);
}
