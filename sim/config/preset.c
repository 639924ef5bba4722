#include "sim/config/preset.h"

#include "isa/arch.h"
#include "sim/base/bits.h"
#include "sim/base/files.h"
#include "sim/config/settings_file.h"

#include <string.h>
#include <strings.h>

enum { DEEPEST_BASE = 32 };

typedef struct {
    Config *config;
    SettingsFile file;
    Error *error;
} Loading;

static bool load(Config *config, const char *name, Place named_at, unsigned depth, Error *error);

static Place place_of(const Loading *loading, const config_setting_t *setting) {
    return settings_place(&loading->file, setting);
}

// A setting is a value, or (value, "where it comes from").
static void apply_value(const Loading *loading, const char *key, const config_setting_t *setting) {
    Place place = place_of(loading, setting);
    const char *origin = NULL;
    if (config_setting_is_list(setting) && config_setting_length(setting) == 2)
        origin = config_setting_get_string_elem(setting, 1);
    if (origin)
        setting = config_setting_get_elem(setting, 0);
    Text value = {0};
    char *default_origin = format_string("set by %s", base_name(loading->file.path));
    if (!settings_scalar(&loading->file, setting, key, &value, loading->error))
        error_set(loading->error, place, "%s must be one value, or (value, \"origin\")", key);
    else if (!failed(loading->error))
        config_set(loading->config, key, text_string(&value), origin ? origin : default_origin,
                   place, loading->error);
    free(default_origin);
    text_free(&value);
}

static void apply_group(const Loading *loading, const config_setting_t *group) {
    for (int i = 0; i < config_setting_length(group) && !failed(loading->error); i++) {
        const config_setting_t *setting = config_setting_get_elem(group, (unsigned)i);
        char *key =
            format_string("%s.%s", config_setting_name(group), config_setting_name(setting));
        apply_value(loading, key, setting);
        free(key);
    }
}

static void replace_text(char **text, const config_setting_t *setting) {
    free(*text);
    *text = copy_string(config_setting_get_string(setting));
    make_printable(*text, false);
}

static void apply_top_level(const Loading *loading, const config_setting_t *setting) {
    const char *name = config_setting_name(setting);
    char **text = strcmp(name, "description") == 0    ? &loading->config->description
                  : strcmp(name, "applications") == 0 ? &loading->config->applications
                                                      : NULL;
    bool is_text = text || strcmp(name, "base") == 0;
    if (is_text && config_setting_type(setting) != CONFIG_TYPE_STRING) {
        error_set(loading->error, place_of(loading, setting), "%s must be a string", name);
    } else if (text) {
        replace_text(text, setting);
    } else if (config_setting_is_group(setting)) {
        apply_group(loading, setting);
    } else if (!is_text) {
        error_set(loading->error, place_of(loading, setting),
                  "unknown setting '%s'; expected base, description, applications, or a group "
                  "such as sm = { count = 66; };",
                  name);
    }
}

static void apply_file(const Loading *loading, unsigned depth) {
    const config_setting_t *root = config_root_setting(&loading->file.parsed);
    const config_setting_t *base = config_setting_get_member(root, "base");
    if (base && config_setting_get_string(base))
        load(loading->config, config_setting_get_string(base), place_of(loading, base), depth + 1,
             loading->error);
    // What was checked on the base says nothing of this GPU.
    free(loading->config->applications);
    loading->config->applications = NULL;
    for (int i = 0; i < config_setting_length(root) && !failed(loading->error); i++)
        apply_top_level(loading, config_setting_get_elem(root, (unsigned)i));
}

static const BuiltInPreset *find_built_in(const char *name) {
    for (const BuiltInPreset *preset = built_in_presets; preset->name; preset++) {
        if (strcasecmp(name, preset->name) == 0)
            return preset;
    }
    return NULL;
}

bool is_built_in(const char *name) {
    return find_built_in(name) != NULL;
}

static void report_unknown(const char *name, Place named_at, Error *error) {
    Suggestion suggestion = suggest_for(name);
    for (const BuiltInPreset *preset = built_in_presets; preset->name; preset++)
        suggestion_offer(&suggestion, preset->name);
    error_set(error, named_at,
              "'%s' is neither a preset nor a file; did you mean '%s'? The presets are", name,
              suggestion.nearest);
    for (const BuiltInPreset *preset = built_in_presets; preset->name; preset++)
        text_add(&error->message, " %s", preset->name);
}

static bool load(Config *config, const char *name, Place named_at, unsigned depth, Error *error) {
    if (depth > DEEPEST_BASE)
        return FAIL(error, named_at, "the chain of bases goes round in a circle");
    const BuiltInPreset *preset = find_built_in(name);
    char *path = preset          ? format_string("configs/%s.cfg", preset->name)
                 : named_at.file ? path_beside(named_at.file, name)
                                 : copy_string(name);
    static const char example[] = "l2 = { size = \"25MiB\"; };";
    Loading loading = {.config = config, .error = error};
    if (preset || path_exists(path)) {
        if (!preset)
            notes_add(&config->files, "%s", path);
        if (preset ? settings_read_text(&loading.file, path, (const char *)preset->text, example,
                                        error)
                   : settings_read_file(&loading.file, path, example, error))
            apply_file(&loading, depth);
        settings_close(&loading.file);
    } else {
        report_unknown(name, named_at, error);
    }
    free(path);
    return !failed(error);
}

bool config_load(Config *config, const char *name_or_path, Error *error) {
    const BuiltInPreset *preset = find_built_in(name_or_path);
    config->name = copy_string(preset ? preset->name : name_or_path);
    make_printable(config->name, false);
    if (!load(config, name_or_path, NOWHERE, 0, error))
        return false;
    if (!config->provenance[KEY_clock_nominal].place && config->clock_boost) {
        Text boost = {0};
        value_format(VALUE_FREQUENCY, config->clock_boost, &boost);
        config_set(config, config_keys[KEY_clock_nominal].name, text_string(&boost),
                   config->provenance[KEY_clock_boost].origin, in_file(config->name), error);
        text_free(&boost);
    }
    Config real = {0};
    if (!preset)
        load(&real, preset_for_arch((unsigned)config->gpu_arch), NOWHERE, 0, error);
    config_set_compiled(config, preset ? config : &real);
    config_free(&real);
    return !failed(error);
}

const char *preset_for_arch(unsigned arch) {
    static const struct {
        unsigned first_arch;
        const char *preset;
    } fits[] = {{ARCH_GFX942, "mi300a"},
                {ARCH_GFX90A, "mi250x"},
                {ARCH_GFX9, "mi300x"},
                {120, "rtx5090"},
                {110, "b200"},
                {103, "b300"},
                {100, "b200"},
                {90, "h100"},
                {89, "rtx4090"},
                {86, "rtx3080"},
                {80, "a100"},
                {75, "t4"},
                {70, "v100"}};
    for (size_t i = 0; i < COUNT_OF(fits); i++) {
        if (arch >= fits[i].first_arch)
            return fits[i].preset;
    }
    return "p100";
}
