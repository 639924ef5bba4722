#include "sim/cli/plugins.h"

#include "sim/base/files.h"
#include "sim/base/tool_cache.h"
#include "sim/base/tools.h"
#include "sim/cli/installation.h"
#include "sim/cli/run_options.h"

#include <errno.h>
#include <string.h>

// The first two warnings are of mistakes that would otherwise crash the run.
static bool run_compiler(const char *target, const char *input, const char *output, Text *printed,
                         Error *error) {
    (void)target;
    char *cc = find_c_compiler(error);
    const char *const words[] = {cc,
                                 "-Werror=implicit-function-declaration",
                                 "-Werror=incompatible-pointer-types",
                                 "-Werror=return-type",
                                 "-Werror=int-conversion",
                                 "-std=gnu11",
                                 "-O2",
                                 "-ffp-contract=off",
                                 "-fPIC",
                                 "-fvisibility=hidden",
                                 "-shared",
                                 "-Wl,-z,defs",
                                 "-xcpp-output",
                                 input,
                                 "-xnone",
                                 "-lm",
                                 "-o",
                                 output,
                                 NULL};
    bool has_compiled = cc && run_tool(words, printed, error);
    free(cc);
    return has_compiled;
}

// The cache goes by the preprocessed text, so a change to any header is noticed too.
static void compile(const char *path, Bytes *image, Error *error) {
    char *headers = find_headers(error);
    char *cc = headers ? find_c_compiler(error) : NULL;
    char *source = format_string("%s%s", *path == '-' ? "./" : "", path);
    const char *const words[] = {cc, "-std=gnu11", "-O2", "-E", "-I", headers, source, NULL};
    Text text = {0};
    if (cc && run_tool(words, &text, error))
        run_cached(run_compiler, copy_string("plug-in.so"),
                   &(Bytes){(uint8_t *)text.items, text.count, text.capacity}, image, error);
    text_free(&text);
    free(source);
    free(cc);
    free(headers);
}

static bool read_whole(const char *path, Bytes *contents, Error *error) {
    FILE *file = is_folder(path) ? NULL : fopen(path, "re");
    if (!file)
        return FAIL(error, in_file(path), "cannot open: %s",
                    strerror(is_folder(path) ? EISDIR : errno));
    put_stream(contents, file);
    fclose(file);
    return true;
}

static void make_image(const char *path, Bytes *image, Error *error) {
    if (!read_whole(path, image, error) || !ends_with(path, ".c"))
        return;
    Error cause = {0};
    if (image->count && memchr(image->items, 0, image->count))
        error_set(&cause, NOWHERE, "it has zero bytes, as UTF-16 does; save it as UTF-8");
    else
        compile(path, image, &cause);
    if (failed(&cause))
        error_set(error, in_file(path), "the plug-in does not compile: %s",
                  text_string(&cause.message));
    error_free(&cause);
}

// Newly allocated. A file of that name comes before an example.
static char *path_of(const char *name, Error *error) {
    if (strpbrk(name, "./") || path_exists(name))
        return copy_string(name);
    char *samples = find_samples(error);
    char *path = samples ? format_string("%s/plugins/%s.c", samples, name) : NULL;
    if (path && !path_exists(path))
        error_set(error, in_file("--plugin"),
                  "'%s' is neither a file nor one of the examples in %s/plugins", name, samples);
    free(samples);
    return path;
}

bool load_plugin(Plugins **plugins, const char *name, Error *error) {
    char *path = path_of(name, error);
    Bytes image = {0};
    if (!failed(error))
        make_image(path, &image, error);
    if (!failed(error))
        plugins_add(plugins, name, &image, error);
    bytes_free(&image);
    free(path);
    return !failed(error);
}

bool add_plugins_to(Config *config, const Arguments *arguments, Error *error) {
    Plugins *plugins = NULL;
    for (size_t i = 0; i < arguments->plugins.count && !failed(error); i++) {
        const char *name = arguments->plugins.items[i];
        if (names_an_output(arguments, name))
            error_set(error, in_file(name), "will not overwrite the plug-in");
        else
            load_plugin(&plugins, name, error);
    }
    if (!failed(error))
        config_add_plugins(config, plugins, error);
    plugins_release(plugins);
    return !failed(error);
}

static bool is_in_use(const Config *config, const LanesimPolicy *policy) {
    bool is_used = policy->kind == LANESIM_OBSERVER;
    for (KeyId key = 0; key < CONFIG_KEY_COUNT; key++)
        is_used |= config_keys[key].type.kind == VALUE_POLICY &&
                   config_policy(config, key).hooks == policy;
    return is_used;
}

bool check_plugins_take_effect(const Config *config, Mode mode, Error *error) {
    for (size_t i = 0;
         config->plugins && !mode_simulates(mode) && i < config->plugins->policies.count; i++) {
        const Policy *policy = &config->plugins->policies.items[i];
        if (policy->hooks->kind != LANESIM_RECONVERGENCE && is_in_use(config, policy->hooks))
            return FAIL(error, in_file(policy->file),
                        "the %s policy '%s' needs the cycle model, which --mode %s does not run",
                        policy_kind_name(policy->hooks->kind), policy->hooks->name,
                        mode_name(mode));
    }
    return true;
}
