#include "tests/support/cli.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_WORDS = 32 };

static Finished run_with(const char *const *arguments, const char *option, const char *value) {
    const char *words[MOST_WORDS] = {lanesim_path()};
    size_t count = 1;
    for (; *arguments; arguments++) {
        REQUIRE(count < MOST_WORDS - 3);
        words[count++] = *arguments;
    }
    words[count] = option;
    words[count + 1] = value;
    Finished finished = run_process(words, NULL);
    keep(finished.out);
    keep(finished.err);
    return finished;
}

Finished run_lanesim(const char *const *arguments) {
    return run_with(arguments, NULL, NULL);
}

int interrupted(const char *const *words, const char *cue, int signal_number) {
    int ends[2];
    REQUIRE(pipe(ends) == 0);
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        signal(signal_number, SIG_DFL);
        dup2(ends[1], STDOUT_FILENO);
        dup2(ends[1], STDERR_FILENO);
        execv(words[0], (char *const *)words);
        _exit(127);
    }
    close(ends[1]);
    FILE *output = fdopen(ends[0], "r");
    for (char line[1024]; fgets(line, sizeof line, output);) {
        if (strstr(line, cue))
            kill(child, signal_number);
    }
    fclose(output);
    int status = 0;
    waitpid(child, &status, 0);
    return status;
}

json_t *run_for_json(const char *const *arguments) {
    const char *path = scratch("result.json");
    Finished finished = run_with(arguments, "--json", path);
    if (finished.status != 0)
        fail_now(finished.err, __FILE__, __LINE__);
    json_t *result = json_load_file(path, JSON_REJECT_DUPLICATES, NULL);
    REQUIRE(result);
    return result;
}

json_t *kernel_at(const json_t *result, size_t index) {
    json_t *kernel = json_array_get(json_object_get(result, "kernels"), index);
    REQUIRE(kernel);
    return kernel;
}

size_t kernel_count(const json_t *result) {
    return json_array_size(json_object_get(result, "kernels"));
}

uint64_t count_in(const json_t *kernel, const char *field) {
    const json_t *value = json_object_get(kernel, field);
    REQUIRE(json_is_integer(value));
    return (uint64_t)json_integer_value(value);
}

uint64_t sum_over_kernels(const json_t *result, const char *field) {
    uint64_t sum = 0;
    for (size_t i = 0; i < kernel_count(result); i++)
        sum += count_in(kernel_at(result, i), field);
    return sum;
}

double metric_in(const json_t *kernel, const char *name) {
    const json_t *value = json_object_get(json_object_get(kernel, "metrics"), name);
    REQUIRE(json_is_number(value));
    return json_number_value(value);
}

const char *string_in(const json_t *object, const char *field) {
    const char *text = json_string_value(json_object_get(object, field));
    REQUIRE(text);
    return text;
}

bool same_results(json_t *a, json_t *b) {
    json_object_del(a, "host");
    json_object_del(b, "host");
    bool same = json_equal(a, b);
    json_decref(a);
    json_decref(b);
    return same;
}

void check_refused(Finished finished, const char *part, const char *file, int line) {
    check_equal((uint64_t)finished.status, 2, "the exit status", file, line);
    check_contains(finished.err, part, file, line);
}
