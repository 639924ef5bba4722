#include "tests/validate/request.h"

#include "sim/base/bits.h"
#include "sim/base/files.h"
#include "sim/base/thread_pool.h"
#include "tests/validate/fingerprint.h"

#include <string.h>

enum { DEFAULT_LIMIT_SECONDS = 300, MOST = 1000000 };

static bool read_count(const char *name, const char *text, uint64_t *count, Error *error) {
    return !text || (parse_unsigned(text, 10, count) && *count >= 1 && *count <= MOST) ||
           FAIL(error, NOWHERE, "%s is '%s', and must be a whole number from 1 to %d", name, text,
                MOST);
}

static bool make_out_folder(Request *request, const char *out, Error *error) {
    char *path = format_string("%s/results", out);
    make_folders(path, error);
    free(path);
    request->out = failed(error) ? NULL : require_memory(realpath(out, NULL));
    return request->out;
}

static bool find_simulator(Request *request, const char *path, Error *error) {
    request->lanesim = realpath(path, NULL);
    if (!request->lanesim)
        return FAIL(error, in_file(path), "there is no such program");
    char *runtime = path_beside(request->lanesim, "lib/lanesim/liblanesim-runtime.so");
    request->simulator_hash = with_file(with_file(0, request->lanesim), runtime);
    free(runtime);
    return true;
}

bool request_read(Request *request, int count, char **arguments, Error *error) {
    *request = (Request){.shared = "../shared",
                         .measured = "tests/data/measured",
                         .only = "",
                         .set = "",
                         .mode = "cycle",
                         .jobs = available_cores(),
                         .limit_seconds = DEFAULT_LIMIT_SECONDS};
    const char *out = "build/validate", *jobs = NULL, *limit = NULL, *verbose = "0";
    const struct {
        const char *prefix, **value;
    } names[] = {
        {"SHARED=", &request->shared},
        {"MEASURED=", &request->measured},
        {"ONLY=", &request->only},
        {"SET=", &request->set},
        {"MODE=", &request->mode},
        {"PROGRAMS=", &request->programs},
        {"TABLE=", &request->table},
        {"OUT=", &out},
        {"JOBS=", &jobs},
        {"LIMIT=", &limit},
        {"VERBOSE=", &verbose},
    };
    if (count < 1)
        return FAIL(error, NOWHERE, "usage: run-validate LANESIM [NAME=VALUE...]");
    for (int i = 1; i < count; i++) {
        size_t name = 0;
        while (name < COUNT_OF(names) && !starts_with(arguments[i], names[name].prefix))
            name++;
        if (name == COUNT_OF(names))
            return FAIL(error, NOWHERE, "'%s' is not a setting; docs/validation.md lists them",
                        arguments[i]);
        const char *value = arguments[i] + strlen(names[name].prefix);
        if (*value)
            *names[name].value = value;
    }
    if (strcmp(request->mode, "cycle") != 0 && strcmp(request->mode, "analytic") != 0 &&
        strcmp(request->mode, "both") != 0)
        return FAIL(error, NOWHERE, "MODE is '%s', and must be cycle, analytic or both",
                    request->mode);
    request->verbose = strcmp(verbose, "0") != 0;
    if (!request->programs != !request->table)
        return FAIL(error, NOWHERE, "PROGRAMS=DIR and TABLE=FILE.csv go together");
    return read_count("JOBS", jobs, &request->jobs, error) &&
           read_count("LIMIT", limit, &request->limit_seconds, error) &&
           find_simulator(request, arguments[0], error) && make_out_folder(request, out, error);
}

void request_free(Request *request) {
    free(request->lanesim);
    free(request->out);
}
