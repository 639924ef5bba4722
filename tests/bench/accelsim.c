// lanesim on one thread beside Accel-Sim, on four captures.
#include "sim/base/line_reader.h"
#include "tests/bench/bench.h"

#include <string.h>
#include <unistd.h>

enum { RUNS = 20 };

// Of Accel-Sim c4d00b5 with its A100 configuration, on a machine where the yardstick took this
// long.
#define BASELINE_YARDSTICK 0.13

static const struct {
    const char *name;
    Cost baseline;
} captures[] = {{"sm75-vecaddsub-v5-xz", {201.6, 848, 0}},
                {"sm80-bfs-v3", {62.7, 596, 0}},
                {"sm70-cublas-dot-v3-pair", {7.0, 600, 0}},
                {"sm80-vectoradd-v5", {7.5, 624, 0}}};

enum { CAPTURES = COUNT_OF(captures) };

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

static void unpack_capture(const char *capture, const char *folder) {
    Error error = {0};
    char *path = format_string("%s/kernelslist.g", capture);
    LineReader *reader = line_reader_open(path, &error);
    FILE *list = create_in(folder, "kernelslist.g");
    for (Line line; reader && line_reader_next(reader, &line, &error);) {
        char *name = copy_string(line.text);
        if (ends_with(name, ".xz"))
            *strrchr(name, '.') = '\0';
        char *packed = format_string("%s/%s.xz", capture, name);
        if (starts_with(name, "kernel"))
            unpack(packed, create_in(folder, name));
        fprintf(list, "%s\n", name);
        free(packed);
        free(name);
    }
    if (failed(&error) || fclose(list) != 0)
        give_up(path, "cannot copy");
    line_reader_close(reader);
    free(path);
}

// Accel-Sim gets the traces unpacked.
static Cost run_accelsim(const char *root, const char *capture) {
    char *folder = new_scratch_folder();
    unpack_capture(capture, folder);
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

static bool compare(const char *title, const Cost *ours, const Cost *theirs) {
    double mean = 1;
    puts(title);
    for (size_t i = 0; i < CAPTURES; i++) {
        char *what = format_string("%s: %.0f times lanesim's", captures[i].name,
                                   theirs[i].seconds / ours[i].seconds);
        print_cost(what, theirs[i]);
        mean *= pow(theirs[i].seconds / ours[i].seconds, 1.0 / CAPTURES);
        free(what);
    }
    double first = theirs->seconds / ours->seconds;
    double memory = theirs->mebibytes / ours->mebibytes;
    bool met = verdict("  its CPU time over lanesim's, on the first", first, "750", first >= 750);
    met = verdict("  the geometric mean of that over all", mean, "700", mean >= 700) && met;
    return verdict("  its memory over lanesim's, on the first", memory, "8", memory >= 8) && met;
}

static void replay(const Bench *bench, const char *trace, Cost *cost) {
    measure(cost, WORDS(bench->lanesim, "run", trace, "--gpu", "a100", "--threads", "1"), NULL,
            NULL);
}

static bool compare_all(const Bench *bench, char *const *folders, char *const *traces) {
    Cost yardstick = unmeasured;
    Cost as_shipped = unmeasured;
    Cost ours[CAPTURES];
    Cost theirs[CAPTURES];
    for (int run = 0; run < RUNS; run++) {
        measure(&yardstick,
                WORDS("xz", "-t", "-T1", "kernel-1-ctx_0x2356c30.traceg.xz",
                      "kernel-2-ctx_0x2356c30.traceg.xz"),
                folders[0], NULL);
        for (size_t i = 0; i < CAPTURES; i++) {
            ours[i] = run ? ours[i] : unmeasured;
            replay(bench, traces[i], &ours[i]);
        }
        replay(bench, folders[0], &as_shipped);
    }
    puts("\nlanesim on a100 with one thread, from native traces");
    for (size_t i = 0; i < CAPTURES; i++) {
        print_cost(captures[i].name, ours[i]);
        theirs[i] = captures[i].baseline;
        theirs[i].seconds *= yardstick.seconds / BASELINE_YARDSTICK;
    }
    print_cost("the first from its xz text", as_shipped);
    print_cost("the yardstick, xz -t", yardstick);
    bool met = compare("Accel-Sim c4d00b5, estimated from the yardstick", ours, theirs);
    double from_text = theirs->seconds / as_shipped.seconds;
    met = verdict("  its CPU time over lanesim's from text", from_text, "100", from_text >= 100) &&
          met;
    if (!bench->accelsim)
        return met;
    char *root = accelsim_root(bench->accelsim);
    // Accel-Sim is run only once, so lanesim is too.
    for (size_t i = 0; i < CAPTURES; i++) {
        theirs[i] = run_accelsim(root, folders[i]);
        ours[i] = unmeasured;
        replay(bench, traces[i], &ours[i]);
    }
    free(root);
    return compare("Accel-Sim, measured here", ours, theirs) && met;
}

bool against_accelsim(const Bench *bench) {
    char *folders[CAPTURES];
    char *traces[CAPTURES];
    bool all_there = true;
    for (size_t i = 0; i < CAPTURES; i++) {
        folders[i] = find_capture(bench, captures[i].name);
        traces[i] = folders[i] ? convert_capture(bench, captures[i].name) : NULL;
        all_there &= traces[i] != NULL;
    }
    bool met = !all_there || compare_all(bench, folders, traces);
    for (size_t i = 0; i < CAPTURES; i++) {
        free(folders[i]);
        free(traces[i]);
    }
    return met;
}
