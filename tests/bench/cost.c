#include "tests/bench/bench.h"

#include "sim/base/tools.h"
#include <stdlib.h>
#include <string.h>

_Noreturn void give_up(const char *what, const char *why) {
    fprintf(stderr, "bench: %s: %s\n", what, why);
    exit(2);
}

void measure(Cost *cost, const char *const *words, const char *folder, const char *success) {
    Finished finished = run_process(words, folder);
    if (finished.status != 0 || (success && !strstr(finished.out, success)))
        give_up(words[0], *finished.err ? finished.err : "it did not finish");
    *cost = (Cost){fmin(cost->seconds, finished.cpu_seconds),
                   fmax(cost->mebibytes, finished.peak_mebibytes),
                   fmin(cost->wall_seconds, finished.wall_seconds)};
    free(finished.out);
    free(finished.err);
}

void print_cost(const char *what, Cost cost) {
    printf("  %-52s %8.3f s %7.1f MiB\n", what, cost.seconds, cost.mebibytes);
    fflush(stdout);
}

double total_in_results(const char *path, const char *field) {
    json_t *results = json_load_file(path, 0, NULL);
    json_t *kernels = json_object_get(results, "kernels");
    double total = 0;
    for (size_t i = 0; i < json_array_size(kernels); i++)
        total += json_number_value(json_object_get(json_array_get(kernels, i), field));
    json_decref(results);
    if (total == 0)
        give_up(path, "lists no instructions");
    return total;
}

bool verdict(const char *what, double value, const char *target, bool met) {
    printf("  %-52s %8.2f   target %s: %s\n", what, value, target, met ? "met" : "MISSED");
    fflush(stdout);
    return met;
}

FILE *create_in(const char *folder, const char *name) {
    char *path = format_string("%s/%s", folder, name);
    FILE *file = fopen(path, "w");
    if (!file)
        give_up(path, "cannot create");
    free(path);
    return file;
}

char *compile_cuda(const Bench *bench, const char *target, const char *source) {
    Error error = {0};
    free(find_cuda_tool("nvdisasm", &error));
    char *nvcc = find_cuda_tool("nvcc", &error);
    char *program =
        failed(&error) ? NULL : format_string("%s/%s", bench->folder, base_name(source));
    if (program) {
        *strrchr(program, '.') = '\0';
        measure(&(Cost){0}, WORDS(nvcc, "-O2", "-cudart", "shared", target, source, "-o", program),
                NULL, NULL);
    } else {
        printf("\nSkipped %s: %s\n", source, text_string(&error.message));
    }
    free(nvcc);
    error_free(&error);
    return program;
}

char *find_capture(const Bench *bench, const char *name) {
    char *folder = format_string("%s/traces/nvbit/%s", bench->shared, name);
    if (is_folder(folder))
        return folder;
    printf("\nSkipped %s, which is absent\n", folder);
    free(folder);
    return NULL;
}

char *convert_capture(const Bench *bench, const char *name) {
    char *capture = find_capture(bench, name);
    char *trace = capture ? format_string("%s/%s.lst", bench->folder, name) : NULL;
    if (capture)
        measure(&(Cost){0}, WORDS(bench->lanesim, "trace", "convert", capture, trace), NULL, NULL);
    free(capture);
    return trace;
}
