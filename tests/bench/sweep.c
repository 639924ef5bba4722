// A sweep of 60 points over 5 sample traces, whole and killed half-way.
#include "tests/bench/bench.h"

static char *write_study(const Bench *bench) {
    static const char *const traces[] = {"transpose", "reduction", "mandelbrot", "gemm_wgmma",
                                         "gemm_mma"};
    char *here = require_memory(realpath("traces", NULL));
    FILE *file = create_in(bench->folder, "study.cfg");
    fputs("gpu = \"h100\";\nvary = (\n"
          "{ key = \"l2.size\"; values = [ \"0.125x\", \"0.25x\", \"0.5x\", \"1x\", \"2x\" ]; },\n"
          "{ key = \"dram.bandwidth\"; values = [ \"0.25x\", \"0.5x\", \"1x\", \"2x\" ]; },\n"
          "{ key = \"sm.sfu_lanes\"; values = [ 8, 16, 32 ]; } );\ntraces = [",
          file);
    for (size_t i = 0; i < COUNT_OF(traces); i++)
        fprintf(file, "%s \"%s/%s.lst\"", i ? "," : "", here, traces[i]);
    fputs(" ];\n", file);
    fclose(file);
    free(here);
    return format_string("%s/study.cfg", bench->folder);
}

bool sweep_speed(const Bench *bench) {
    char *study = write_study(bench);
    Cost whole = unmeasured;
    Cost again = unmeasured;
    Cost rest = unmeasured;
    Cost comparing = unmeasured;
    puts("\nA sweep of 60 points over 5 traces, by the clock; the target on two cores is 120 s");
    measure(&whole, WORDS(bench->lanesim, "sweep", study, "--out=whole"), bench->folder,
            "300 to run");
    measure(&again, WORDS(bench->lanesim, "sweep", study, "--out=whole"), bench->folder,
            " 0 to run");
    char *half = format_string("%.1f", whole.wall_seconds / 2);
    Finished killed = run_process(
        WORDS("timeout", "--signal=KILL", half, bench->lanesim, "sweep", study, "--out=broken"),
        bench->folder);
    if (killed.status == 0)
        give_up("the sweep", "ended before it could be killed");
    measure(&rest, WORDS(bench->lanesim, "sweep", study, "--out=broken"), bench->folder, NULL);
    measure(&comparing, WORDS("cmp", "whole/results.csv", "broken/results.csv"), bench->folder,
            NULL);
    printf("  whole %.1f s, and again %.2f s; killed half-way, %.1f s more gave the same table\n",
           whole.wall_seconds, again.wall_seconds, rest.wall_seconds);
    printf("  %.2f cores were at work\n", whole.seconds / whole.wall_seconds);
    double share = again.wall_seconds / whole.wall_seconds;
    free(killed.out);
    free(killed.err);
    free(half);
    free(study);
    return verdict("  a second run, over the first", share, "0.05", share <= 0.05);
}
