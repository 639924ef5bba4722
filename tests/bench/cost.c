#include "tests/bench/bench.h"

#include <jansson.h>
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
                   fmax(cost->mebibytes, finished.peak_mebibytes)};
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
