#include "tests/fuzz/parsers.h"

#include "sim/base/files.h"
#include "sim/config/derived.h"
#include "sim/config/preset.h"
#include "sim/report/nsight/profile.h"
#include "tests/support/process.h"

#include <string.h>

char *write_whole(FuzzInput input, const char *name) {
    char *path = format_string("%s/%s", input.folder, name);
    FILE *file = require_memory(fopen(path, "we"));
    fwrite(input.data, 1, input.size, file);
    fclose(file);
    return path;
}

char *write_files(FuzzInput input, const char *first) {
    static const char mark[] = "\n@@ ";
    const uint8_t *next = memmem(input.data, input.size, mark, strlen(mark));
    const uint8_t *end = input.data + input.size;
    char *path = write_whole(
        (FuzzInput){input.data, next ? (size_t)(next + 1 - input.data) : input.size, input.folder},
        first);
    const uint8_t *contents = next ? memchr(next + 1, '\n', (size_t)(end - next - 1)) : NULL;
    if (contents) {
        contents++;
        char *name = copy_chars((const char *)next + strlen(mark),
                                min_u64((size_t)(contents - next) - strlen(mark), 40));
        name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_-.")] = '\0';
        free(write_files((FuzzInput){contents, (size_t)(end - contents), input.folder},
                         *name && *name != '.' ? name : "unnamed"));
        free(name);
    }
    return path;
}

// A clock, and then --set's values, a line for each; or else a preset's file.
static void parse_settings(FuzzInput input, Error *error) {
    char *text = copy_chars((const char *)input.data, input.size);
    char *path = strchr(text, ';') ? write_whole(input, "gpu.cfg") : NULL;
    char *rest = NULL;
    const char *clock = path ? NULL : strtok_r(text, "\n", &rest);
    Config config = {0};
    config_load(&config, path ? path : "p100", error);
    for (const char *line = NULL; clock && !failed(error) && (line = strtok_r(NULL, "\n", &rest));)
        config_override(&config, line, error);
    if (!failed(error) && config_finish(&config, clock ? clock : "boost", error))
        derive(&config);
    config_free(&config);
    free(path);
    free(text);
}

static void parse_profile(FuzzInput input, Error *error) {
    char *path = write_whole(input, "profile.csv");
    Profile profile = {0};
    profile_read(&profile, path, error);
    profile_free(&profile);
    free(path);
}

const Parser parsers[] = {
    {"nvbit", parse_nvbit},
    {"lst", parse_lst},
    {"rocm", parse_rocm},
    {"binaries", parse_binary},
    {"disassembly", parse_disassembly},
    {"settings", parse_settings},
    {"profile", parse_profile},
    {NULL, NULL},
};

bool try_parser(const Parser *parser, const uint8_t *data, size_t size) {
    char *folder = new_scratch_folder();
    Error error = {0};
    parser->parse((FuzzInput){data, size, folder}, &error);
    bool accepted = !failed(&error);
    error_free(&error);
    remove_scratch_folder(folder);
    return accepted;
}
