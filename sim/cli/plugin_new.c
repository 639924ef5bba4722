// lanesim plugin new
#include "sim/base/files.h"
#include "sim/cli/commands.h"
#include "sim/cli/installation.h"
#include "sim/plugin/built_in.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

enum { LONGEST_STEM = 32 };

// What the templates call their policy.
static const char placeholder[] = "mine";

static LanesimKind find_kind(const char *name, Error *error) {
    Text kinds = {0};
    LanesimKind found = 0;
    for (LanesimKind kind = LANESIM_SCHEDULER; kind <= LANESIM_PAGES; kind++) {
        found = strcmp(name, policy_kind_name(kind)) == 0 ? kind : found;
        text_add(&kinds, "%s%s", kinds.count ? ", " : "", policy_kind_name(kind));
    }
    if (!found)
        error_set(error, NOWHERE, "'%s' is no kind of policy; the kinds are %s", name,
                  text_string(&kinds));
    text_free(&kinds);
    return found;
}

static bool is_taken(const char *name) {
    bool taken = false;
    for (const LanesimPolicy *const *policy = built_in_policies; *policy; policy++)
        taken |= strcmp(name, (*policy)->name) == 0;
    for (KeyId key = 0; key < CONFIG_KEY_COUNT; key++)
        taken |=
            starts_with(config_keys[key].name, name) && config_keys[key].name[strlen(name)] == '.';
    return taken;
}

// The file's own, as far as a policy can have that. Newly allocated.
static char *name_for(const char *path) {
    const char *file = base_name(path);
    char *stem = copy_chars(file, min_u64(strlen(file) - strlen(".c"), LONGEST_STEM));
    for (char *at = stem; *at; at++)
        *at = (char)(isalnum((unsigned char)*at) ? tolower((unsigned char)*at)
                     : *at == '-'                ? '-'
                                                 : '_');
    char *name =
        format_string("%s%s", islower((unsigned char)*stem) && !is_taken(stem) ? "" : "my-", stem);
    free(stem);
    return name;
}

static void fill_in(const char *template, const char *name, Text *text) {
    for (const char *at = NULL; (at = strstr(template, placeholder));
         template = at + strlen(placeholder))
        text_add(text, "%.*s%s", (int)(at - template), template, name);
    text_add(text, "%s", template);
}

static void read_template(LanesimKind kind, Bytes *template, Error *error) {
    char *samples = find_samples(error);
    if (!samples)
        return;
    char *path = format_string("%s/plugins/new/%s.c", samples, policy_kind_name(kind));
    FILE *file = fopen(path, "re");
    if (file) {
        put_stream(template, file);
        put_byte(template, 0);
        fclose(file);
    } else {
        error_set(error, in_file(path), "cannot open: %s", strerror(errno));
    }
    free(path);
    free(samples);
}

bool command_plugin_new(const Arguments *arguments, Error *error) {
    LanesimKind kind = find_kind(arguments->operands.items[0], error);
    const char *path = arguments->operands.items[1];
    if (!kind)
        return false;
    if (!ends_with(path, ".c"))
        return FAIL(error, in_file(path), "a plug-in's name must end in .c");
    if (path_exists(path))
        return FAIL(error, in_file(path), "it exists already, and will not be overwritten");
    Bytes template = {0};
    read_template(kind, &template, error);
    char *name = name_for(path);
    Text text = {0};
    if (template.count)
        fill_in((const char *)template.items, name, &text);
    if (!failed(error) && publish_text(text_string(&text), path, error))
        printf("Wrote the %s policy '%s'. Use it with --plugin %s\n", policy_kind_name(kind), name,
               path);
    text_free(&text);
    free(name);
    bytes_free(&template);
    return !failed(error);
}
