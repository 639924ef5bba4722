// make bench: run-bench LANESIM SHARED [ACCELSIM]. docs/performance.md gives the method.
#include "tests/bench/bench.h"
#include "sim/base/bits.h"
#include "sim/base/files.h"
#include "sim/base/line_reader.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

// Accel-Sim c4d00b5 with its A100 configuration, on the capture below.
enum { BASELINE_IN_YARDSTICKS = 1500, BASELINE_MEBIBYTES = 848 };
enum { YARDSTICK_RUNS = 20, LANESIM_RUNS = 10, SCALING_ROUNDS = 3 };

static const char capture[] = "traces/nvbit/sm75-vecaddsub-v5-xz";
static const char *const capture_files[] = {"kernel-1-ctx_0x2356c30.traceg",
                                            "kernel-2-ctx_0x2356c30.traceg"};

bool verdict(const char *what, double value, const char *target, bool met) {
    printf("  %-52s %8.1f   target %s: %s\n", what, value, target, met ? "met" : "MISSED");
    return met;
}

static FILE *create_in(const char *folder, const char *name) {
    char *path = format_string("%s/%s", folder, name);
    FILE *file = fopen(path, "w");
    if (!file)
        give_up(path, "cannot create");
    free(path);
    return file;
}

static void unpack(const char *packed, FILE *out) {
    Error error = {0};
    LineReader *reader = line_reader_open(packed, &error);
    Line line;
    while (reader && line_reader_next(reader, &line, &error))
        fprintf(out, "%s\n", line.text);
    if (failed(&error) || fclose(out) != 0)
        give_up(packed, "cannot unpack");
    line_reader_close(reader);
}

// `given` is a checkout of accel-sim-framework, or anything inside one, such as its binary.
static char *accelsim_root(const char *given) {
    char *root = realpath(given, NULL);
    for (char *end = root ? root + strlen(root) : NULL; end && end > root;
         end = strrchr(root, '/')) {
        *end = '\0';
        char *binary = format_string("%s/gpu-simulator/bin/release/accel-sim.out", root);
        bool found = access(binary, X_OK) == 0;
        free(binary);
        if (found)
            return root;
    }
    give_up(given, "no gpu-simulator/bin/release/accel-sim.out here or above");
}

// Accel-Sim gets the traces unpacked, so its time leaves out what lanesim's includes.
static Cost run_accelsim(const char *root, char *const *packed) {
    char *folder = new_scratch_folder();
    FILE *list = create_in(folder, "kernelslist.g");
    for (size_t i = 0; i < COUNT_OF(capture_files); i++) {
        unpack(packed[i], create_in(folder, capture_files[i]));
        fprintf(list, "%s\n", capture_files[i]);
    }
    fclose(list);
    char *paths[] = {
        format_string("%s/gpu-simulator/bin/release/accel-sim.out", root),
        format_string("%s/gpu-simulator/gpgpu-sim/configs/tested-cfgs/SM80_A100/gpgpusim.config",
                      root),
        format_string("%s/gpu-simulator/configs/tested-cfgs/SM80_A100/trace.config", root),
    };
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        if (!path_exists(paths[i]))
            give_up(paths[i], "is missing");
    }
    Cost cost = unmeasured;
    measure(&cost,
            (const char *const[]){paths[0], "-trace", "./kernelslist.g", "-config", paths[1],
                                  "-config", paths[2], NULL},
            folder, "exit detected");
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        free(paths[i]);
    remove_scratch_folder(folder);
    return cost;
}

static bool compare(Cost ours, Cost theirs) {
    double speed = theirs.seconds / ours.seconds;
    double memory = theirs.mebibytes / ours.mebibytes;
    bool fast = verdict("  its CPU time over lanesim's", speed, "100 or more", speed >= 100);
    return verdict("  its memory over lanesim's", memory, "8 or more", memory >= 8) && fast;
}

static bool against_accelsim(const char *lanesim, const char *shared, const char *accelsim) {
    char *folder = format_string("%s/%s", shared, capture);
    if (!is_folder(folder)) {
        printf("Skipped the comparison with Accel-Sim: %s is absent\n", folder);
        free(folder);
        return true;
    }
    char *packed[] = {format_string("%s/%s.xz", folder, capture_files[0]),
                      format_string("%s/%s.xz", folder, capture_files[1])};
    printf("%s on a100, read as shipped (983,040 warp instructions)\n", base_name(capture));
    Cost yardstick = unmeasured;
    Cost ours = unmeasured;
    for (int run = 0; run < YARDSTICK_RUNS; run++) {
        measure(&yardstick, (const char *const[]){"xz", "-t", "-T1", packed[0], packed[1], NULL},
                NULL, NULL);
        if (run % (YARDSTICK_RUNS / LANESIM_RUNS) == 0)
            measure(&ours, (const char *const[]){lanesim, "run", folder, "--gpu", "a100", NULL},
                    NULL, "983,040 warp instructions");
    }
    print_cost("lanesim", ours);
    print_cost("the yardstick, xz -t", yardstick);
    Cost baseline = {BASELINE_IN_YARDSTICKS * yardstick.seconds, BASELINE_MEBIBYTES};
    print_cost("Accel-Sim c4d00b5, estimated as 1,500 yardsticks", baseline);
    bool met = compare(ours, baseline);
    if (accelsim) {
        Cost measured = run_accelsim(accelsim, packed);
        print_cost("Accel-Sim, measured here", measured);
        met = compare(ours, measured) && met;
    }
    free(packed[0]);
    free(packed[1]);
    free(folder);
    return met;
}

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

static bool scaling(const char *lanesim) {
    // Even the shortest is larger than the L2, so that all three are in the same steady state.
    enum { BLOCKS = 2592, TRIPS = 10 };
    static const struct {
        const char *file, *what;
        unsigned blocks, trips;
    } traces[] = {{"base.traceg", "1.1 million warp instructions", BLOCKS, TRIPS},
                  {"wide.traceg", "ten times the blocks", 10 * BLOCKS, TRIPS},
                  {"long.traceg", "warps ten times as long", BLOCKS, 10 * TRIPS}};
    puts("\nA synthetic streaming kernel on a100, from text");
    char *folder = new_scratch_folder();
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
            measure(&cost, (const char *const[]){lanesim, "run", traces[i].file, NULL}, folder,
                    NULL);
            costs[i].seconds += cost.seconds / (runs * SCALING_ROUNDS);
            costs[i].mebibytes = fmax(costs[i].mebibytes, cost.mebibytes);
        }
    }
    remove_scratch_folder(folder);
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

int main(int argc, char **argv) {
    char *lanesim = argc >= 3 ? realpath(argv[1], NULL) : NULL;
    if (!lanesim)
        give_up("usage", "run-bench LANESIM SHARED [ACCELSIM]");
    char *accelsim = argc > 3 ? accelsim_root(argv[3]) : NULL;
    bool met = against_accelsim(lanesim, argv[2], accelsim);
    met = scaling(lanesim) && met;
    met = policy_speeds(lanesim, argv[2]) && met;
    met = execution_rates(lanesim) && met;
    free(accelsim);
    free(lanesim);
    return !met;
}
