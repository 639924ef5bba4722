// How time, memory and files grow with the trace.
#include "tests/bench/bench.h"

#include <glob.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

enum { SCALING_ROUNDS = 3 };

// A streaming kernel: each warp loops `trips` times over a load, an addition and a store.
static void write_stream(FILE *out, unsigned blocks, unsigned trips) {
    enum { WARPS = 8 };
    fprintf(out,
            "-kernel name = stream\n-grid dim = (%u,1,1)\n-block dim = (256,1,1)\n-shmem = "
            "0\n-nregs = 16\n"
            "-binary version = 80\n-accelsim tracer version = 3\n#traces format = synthetic\n",
            blocks);
    for (uint64_t warp = 0; warp < (uint64_t)blocks * WARPS; warp++) {
        if (warp % WARPS == 0)
            fprintf(out, "#BEGIN_TB\nthread block = %" PRIu64 ",0,0\n", warp / WARPS);
        fprintf(out, "warp = %" PRIu64 "\ninsts = %u\n", warp % WARPS, 5 * trips + 1);
        for (uint64_t trip = 0; trip < trips; trip++) {
            uint64_t offset = (trip * blocks * WARPS + warp) * 128;
            fprintf(
                out,
                "0000 ffffffff 1 R2 IMAD.WIDE 2 R0 R2 0\n0010 ffffffff 1 R4 LDG.E 1 R2 4 1 "
                "0x%" PRIx64 " 4\n"
                "0020 ffffffff 1 R5 FADD 2 R4 R5 0\n0030 ffffffff 0 STG.E 2 R2 R5 4 1 0x%" PRIx64
                " 4\n0040 %s 0 BRA 0 0\n",
                bit(40) + offset, bit(41) + offset, trip + 1 < trips ? "ffffffff" : "00000000");
        }
        fputs(warp % WARPS == WARPS - 1 ? "0050 ffffffff 0 EXIT 0 0\n#END_TB\n"
                                        : "0050 ffffffff 0 EXIT 0 0\n",
              out);
    }
    if (fclose(out) != 0)
        give_up("the synthetic trace", "cannot write");
}

bool growth(const Bench *bench) {
    // Even the shortest is larger than the L2, so that all three are in the same steady state.
    enum { BLOCKS = 2592, TRIPS = 10 };
    static const struct {
        const char *file, *what;
        unsigned blocks, trips;
    } traces[] = {{"base.traceg", "1.1 million warp instructions", BLOCKS, TRIPS},
                  {"wide.traceg", "ten times the blocks", 10 * BLOCKS, TRIPS},
                  {"long.traceg", "warps ten times as long", BLOCKS, 10 * TRIPS}};
    puts("\nA synthetic streaming kernel on a100, from text");
    const char *folder = bench->folder;
    Cost costs[COUNT_OF(traces)] = {0};
    for (size_t i = 0; i < COUNT_OF(traces); i++)
        write_stream(create_in(folder, traces[i].file), traces[i].blocks, traces[i].trips);
    // Means, over equal work and in turn: a short run slips between a host's busy spells more often
    // than a long one, so the least times would not be comparable.
    for (size_t round = 0; round < SCALING_ROUNDS * COUNT_OF(traces); round++) {
        size_t i = round % COUNT_OF(traces);
        int runs = i == 0 ? 10 : 1;
        for (int run = 0; run < runs; run++) {
            Cost cost = unmeasured;
            measure(&cost, WORDS(bench->lanesim, "run", traces[i].file, "--threads", "1"), folder,
                    NULL);
            costs[i].seconds += cost.seconds / (runs * SCALING_ROUNDS);
            costs[i].mebibytes = fmax(costs[i].mebibytes, cost.mebibytes);
        }
    }
    print_cost(traces[0].what, costs[0]);
    bool met = true;
    for (size_t i = 1; i < COUNT_OF(traces); i++) {
        double time = costs[i].seconds / costs[0].seconds;
        double memory = costs[i].mebibytes / costs[0].mebibytes;
        print_cost(traces[i].what, costs[i]);
        met = verdict("  times the CPU time", time, "about 10, at most 13", time <= 13) && met;
        met = verdict("  times the memory", memory, "about 1, at most 1.3", memory <= 1.3) && met;
    }
    return met;
}

static double kibibytes_matching(const char *pattern) {
    glob_t found = {0};
    double bytes = 0;
    glob(pattern, 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        struct stat status;
        bytes += stat(found.gl_pathv[i], &status) == 0 ? (double)status.st_size : 0;
    }
    globfree(&found);
    return bytes / 1024;
}

// Those that have a list of grouped kernels.
bool trace_sizes(const Bench *bench) {
    char *pattern = format_string("%s/traces/nvbit/*/kernelslist.g", bench->shared);
    glob_t lists = {0};
    double native = 0;
    double text = 0;
    glob(pattern, 0, NULL, &lists);
    printf("\n%zu NVBit captures, in KiB as native traces and as grouped xz text\n",
           lists.gl_pathc);
    for (size_t i = 0; i < lists.gl_pathc; i++) {
        char *kernels = path_beside(lists.gl_pathv[i], "*.traceg.xz");
        *strrchr(lists.gl_pathv[i], '/') = '\0';
        char *trace = convert_capture(bench, base_name(lists.gl_pathv[i]));
        printf("  %-52s %8.1f %8.1f\n", base_name(lists.gl_pathv[i]), kibibytes_matching(trace),
               kibibytes_matching(kernels));
        native += kibibytes_matching(trace);
        text += kibibytes_matching(kernels);
        free(trace);
        free(kernels);
    }
    globfree(&lists);
    free(pattern);
    return text == 0 ||
           verdict("  native over text, in all", native / text, "at most 1", native <= text);
}

bool long_replay(const Bench *bench) {
    char *program = compile_cuda(bench, "-arch=sm_90", "tests/bench/large.cu");
    if (!program)
        return true;
    char *trace = format_string("%s/long.lst", bench->folder);
    Cost saving = unmeasured;
    Cost replay = unmeasured;
    measure(&saving,
            WORDS(bench->lanesim, "exec", "--mode", "functional", "--save-trace", trace, "--",
                  program, "filter", "310000"),
            NULL, NULL);
    measure(&replay, WORDS(bench->lanesim, "run", trace, "--json", bench->json), NULL, NULL);
    double instructions = total_in_results(bench->json, "warp_instructions");
    printf("\nA trace of %.2f billion warp instructions in %.0f MiB, on h100\n", instructions / 1e9,
           kibibytes_matching(trace) / 1024);
    print_cost("saving it, with the program's own memory", saving);
    print_cost("replaying it in full detail", replay);
    free(trace);
    free(program);
    return verdict("  MiB to replay it", replay.mebibytes, "under 512",
                   replay.mebibytes < 512 && instructions >= 1e9);
}
