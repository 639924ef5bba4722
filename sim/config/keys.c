// The keys of a configuration: those of keys.def, and the parameters of its plug-ins.
#include "sim/config/config.h"

#include "sim/base/files.h"

#include <string.h>
#include <strings.h>

const KeyInfo config_keys[CONFIG_KEY_COUNT] = {
#define KEY(field, name, kind, least, most, meaning)                                               \
    {name, {VALUE_##kind, least, most}, meaning, offsetof(Config, field)},
#include "sim/config/keys.def"
#undef KEY
};

KeyId config_key_count(const Config *config) {
    return (KeyId)(CONFIG_KEY_COUNT + (config->plugins ? config->plugins->parameters.count : 0));
}

KeyInfo config_key(const Config *config, KeyId key) {
    if (key < CONFIG_KEY_COUNT)
        return config_keys[key];
    size_t index = key - CONFIG_KEY_COUNT;
    const PluginParameter *parameter = &config->plugins->parameters.items[index];
    const LanesimParameter *declared = parameter->declared;
    return (KeyInfo){parameter->key,
                     {VALUE_COUNT, declared->least, declared->most},
                     declared->meaning ? declared->meaning : "",
                     offsetof(Config, parameters) + index * sizeof(uint64_t)};
}

uint64_t config_value(const Config *config, KeyId key) {
    uint64_t value = 0;
    memcpy(&value, (const char *)config + config_key(config, key).offset, sizeof value);
    return value;
}

bool config_find_key(const Config *config, const char *name, KeyId *key, Place place,
                     Error *error) {
    for (*key = 0; *key < config_key_count(config); ++*key) {
        if (strcmp(name, config_key(config, *key).name) == 0)
            return true;
    }
    *key = KEY_power_limit;
    if (strcmp(name, POWER_CLOCK_KEY) == 0)
        return true;
    Suggestion suggestion = suggest_for(name);
    for (KeyId other = 0; other < config_key_count(config); other++)
        suggestion_offer(&suggestion, config_key(config, other).name);
    return FAIL(error, place, "unknown key '%s'; did you mean '%s'? (lanesim help keys lists them)",
                name, suggestion.nearest);
}

static Policy choice_of(const Config *config, KeyId key, uint64_t number) {
    return policy_numbered(config->plugins, (LanesimKind)config_keys[key].type.least, number);
}

Policy config_policy(const Config *config, KeyId key) {
    return choice_of(config, key, config_value(config, key));
}

bool config_parse(const Config *config, KeyId key, const char *text, uint64_t *value) {
    ValueType type = config_key(config, key).type;
    if (type.kind != VALUE_POLICY)
        return value_parse(type, text, value);
    for (*value = 0; choice_of(config, key, *value).hooks; ++*value) {
        if (strcasecmp(text, choice_of(config, key, *value).hooks->name) == 0)
            return true;
    }
    return false;
}

void config_format(const Config *config, KeyId key, uint64_t value, Text *text) {
    ValueKind kind = config_key(config, key).type.kind;
    if (kind == VALUE_POLICY)
        text_add(text, "%s", choice_of(config, key, value).hooks->name);
    else
        value_format(kind, value, text);
}

void config_describe(const Config *config, KeyId key, Text *text) {
    ValueType type = config_key(config, key).type;
    if (type.kind != VALUE_POLICY) {
        value_describe(type, text);
        return;
    }
    for (uint64_t i = 0; choice_of(config, key, i).hooks; i++)
        text_add(text, "%s%s", i ? ", " : "", choice_of(config, key, i).hooks->name);
    text_add(text, " or a policy from --plugin");
}

static void set_for_plugin(Config *config, KeyId key, uint64_t value, const char *file,
                           Error *error) {
    Text text = {0};
    char *origin = format_string("set by %s", base_name(file));
    config_format(config, key, value, &text);
    config_set(config, config_key(config, key).name, text_string(&text), origin, in_file(file),
               error);
    text_free(&text);
    free(origin);
}

bool config_add_plugins(Config *config, Plugins *plugins, Error *error) {
    config->plugins = plugins_retain(plugins);
    const Policy *owner = plugins ? plugins->policies.items : NULL;
    for (size_t i = 0; plugins && i < plugins->parameters.count && !failed(error); i++) {
        while (owner + 1 < plugins->policies.items + plugins->policies.count &&
               owner[1].first_parameter <= i)
            owner++;
        const PluginParameter *parameter = &plugins->parameters.items[i];
        KeyId first = 0;
        if (config_find_key(config, parameter->key, &first, NOWHERE, error) &&
            first != CONFIG_KEY_COUNT + i)
            error_set(error, in_file(owner->file), "there is already a key called %s",
                      parameter->key);
        else
            set_for_plugin(config, first, parameter->declared->value, owner->file, error);
    }
    return !failed(error);
}

static bool is_meant_for(const LanesimPolicy *policy, const char *key) {
    return starts_with(key, "l2.")   ? policy->units & LANESIM_L2
           : starts_with(key, "l1.") ? !policy->units || (policy->units & LANESIM_SM)
                                     : true;
}

// Of several policies for one key, the last is used.
void config_use_plugins(Config *config) {
    Error none = {0};
    for (KeyId key = 0; config->plugins && key < CONFIG_KEY_COUNT; key++) {
        if (config_keys[key].type.kind != VALUE_POLICY)
            continue;
        for (uint64_t i = 0; choice_of(config, key, i).hooks; i++) {
            Policy policy = choice_of(config, key, i);
            if (policy.file && is_meant_for(policy.hooks, config_keys[key].name))
                set_for_plugin(config, key, i, policy.file, &none);
        }
    }
}
