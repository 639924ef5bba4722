#include "sim/base/json_file.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#define LARGEST_FILE (INT64_C(4) << 30)

json_t *read_json_object(const char *path, const char *advice, Error *error) {
    struct stat status;
    if (stat(path, &status) == 0 && status.st_size > LARGEST_FILE) {
        error_set(error, in_file(path), "a JSON file can have at most %s",
                  label_bytes(LARGEST_FILE).text);
        return NULL;
    }
    FILE *file = fopen(path, "re");
    if (!file) {
        error_set(error, in_file(path), "cannot open: %s; %s", strerror(errno), advice);
        return NULL;
    }
    // Editors on Windows add a byte-order mark, which Jansson refuses.
    static const char mark[] = "\xef\xbb\xbf";
    int next = getc(file);
    for (const char *byte = mark; *byte && next == (unsigned char)*byte; byte++)
        next = getc(file);
    ungetc(next, file);
    json_error_t problem;
    json_t *value = json_loadf(file, 0, &problem);
    fclose(file);
    if (json_is_object(value))
        return value;
    if (value)
        error_set(error, in_file(path), "expected a JSON object; %s", advice);
    else
        error_set(error, (Place){path, problem.line > 0 ? (uint64_t)problem.line : 0},
                  "damaged JSON at column %d: %s; %s", problem.column, problem.text, advice);
    json_decref(value);
    return NULL;
}
