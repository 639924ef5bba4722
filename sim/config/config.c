#include "sim/config/config.h"

#include "sim/base/bytes.h"

#include <math.h>
#include <string.h>
#include <xxhash.h>

bool config_set(Config *config, const char *key, const char *value, const char *origin, Place place,
                Error *error) {
    KeyId id = 0;
    uint64_t number = 0;
    // A stored 0 lifts the power limit. Any other clock gives way to the limit in watts.
    if (strcmp(key, POWER_CLOCK_KEY) == 0) {
        config->drops_power_clock = strtod(value, NULL) != 0;
        if (config->drops_power_clock)
            return true;
        value = "0W";
    }
    if (!config_find_key(config, key, &id, place, error))
        return false;
    if (!config_parse(config, id, value, &number)) {
        Text allowed = {0};
        config_describe(config, id, &allowed);
        error_set(error, place, "%s is '%s', but must be %s", key, value, text_string(&allowed));
        text_free(&allowed);
        return false;
    }
    memcpy((char *)config + config_key(config, id).offset, &number, sizeof number);
    Provenance *provenance = &config->provenance[id];
    free(provenance->origin);
    free(provenance->place);
    Text where = {0};
    text_add_place(&where, place);
    *provenance = (Provenance){copy_string(origin), where.items, ++config->settings_made};
    return true;
}

static char *copy_trimmed(const char *start, const char *end) {
    while (start < end && *start == ' ')
        start++;
    while (end > start && end[-1] == ' ')
        end--;
    return copy_chars(start, (size_t)(end - start));
}

bool config_override(Config *config, const char *assignment, Error *error) {
    const char *equals = strchr(assignment, '=');
    if (!equals)
        return FAIL(error, in_file("--set"), "expected KEY=VALUE, found '%s'", assignment);
    char *key = copy_trimmed(assignment, equals);
    char *value = copy_trimmed(equals + 1, equals + strlen(equals));
    bool done = config_set(config, key, value, "set by --set", in_file("--set"), error);
    free(key);
    free(value);
    return done;
}

static const KeyId compiled_keys[COMPILED_KEY_COUNT] = {
    KEY_sm_alu_latency,    KEY_sm_fma_latency,   KEY_sm_imad_latency,
    KEY_sm_fp16_latency,   KEY_sm_fp64_latency,  KEY_sm_uniform_latency,
    KEY_sm_uniform_margin, KEY_sm_guard_latency, KEY_tensor_latency};

void config_set_compiled(Config *config, const Config *real) {
    for (size_t i = 0; i < COMPILED_KEY_COUNT; i++)
        config->compiled[i] = config_value(real, compiled_keys[i]);
}

bool config_as_compiled(const Config *config, Config *compiled) {
    bool differs = false;
    for (size_t i = 0; i < COMPILED_KEY_COUNT; i++)
        differs |= config->compiled[i] != config_value(config, compiled_keys[i]);
    if (!differs)
        return false;
    *compiled = *config;
    for (size_t i = 0; i < COMPILED_KEY_COUNT; i++)
        memcpy((char *)compiled + config_keys[compiled_keys[i]].offset, &config->compiled[i],
               sizeof(uint64_t));
    return true;
}

uint64_t config_hash(const Config *config) {
    Bytes values = {0};
    for (KeyId key = 0; key < config_key_count(config); key++)
        put_number(&values, config_value(config, key));
    put_number(&values, config->seed);
    put_number(&values, config->plugins ? config->plugins->hash : 0);
    put_number(&values, config->core_clock);
    put_number(&values, config->clock_is_locked);
    put_bytes(&values, config->compiled, sizeof config->compiled);
    uint64_t hash = XXH3_64bits(values.items, values.count);
    bytes_free(&values);
    return hash;
}

static char *copy_if_there(const char *text) {
    return text ? copy_string(text) : NULL;
}

void config_copy(Config *copy, const Config *original) {
    *copy = *original;
    plugins_retain(copy->plugins);
    for (KeyId key = 0; key < config_key_count(original); key++) {
        copy->provenance[key].origin = copy_if_there(original->provenance[key].origin);
        copy->provenance[key].place = copy_if_there(original->provenance[key].place);
    }
    copy->files = (Notes){0};
    ARRAY_FOR_EACH(char *const, file, &original->files)
        notes_add(&copy->files, "%s", *file);
    copy->name = copy_if_there(original->name);
    copy->description = copy_if_there(original->description);
    copy->applications = copy_if_there(original->applications);
}

void config_free(Config *config) {
    for (KeyId key = 0; key < config_key_count(config); key++) {
        free(config->provenance[key].origin);
        free(config->provenance[key].place);
    }
    plugins_release(config->plugins);
    notes_free(&config->files);
    free(config->name);
    free(config->description);
    free(config->applications);
    *config = (Config){0};
}

Tick ticks_of_picoseconds(const Config *config, uint64_t picoseconds) {
    return (Tick)llround((double)picoseconds * (double)config->core_clock * TICKS_PER_CYCLE / 1e12);
}

Tick ticks_of_fine_cycles(uint64_t thousandths) {
    return thousandths * TICKS_PER_CYCLE / 1000;
}

// A GPU lowers its other clocks with the core's, though by less.
static double share_of_full_speed(const Config *config) {
    double core = (double)config->core_clock;
    double base = (double)config->clock_base;
    double at_base = (double)config->l2_base_percent / 100;
    if (!config->l2_base_percent || config->core_clock >= config->clock_nominal)
        return 1;
    if (config->core_clock <= config->clock_base)
        return at_base * core / base;
    return at_base + (1 - at_base) * (core - base) / ((double)config->clock_nominal - base);
}

uint64_t l2_hertz(const Config *config) {
    return (uint64_t)llround((double)config->l2_clock * share_of_full_speed(config));
}

uint64_t dram_latency_picoseconds(const Config *config) {
    double slowing = fmax((double)config->clock_nominal / (double)config->core_clock - 1, 0);
    return (uint64_t)llround((double)config->dram_latency *
                             (1 + (double)config->dram_clocked_percent / 100 * slowing));
}

Tick l2_cycle_ticks(const Config *config) {
    return config->core_clock * TICKS_PER_CYCLE / l2_hertz(config);
}

Cycle launch_latency_cycles(const Config *config) {
    return config->launch_fixed_time
               ? config->launch_latency * config->core_clock / config->clock_nominal
               : config->launch_latency;
}

Tick dispatch_interval_ticks(const Config *config) {
    Tick interval = ticks_of_fine_cycles(config->launch_block_interval);
    if (!config->l2_base_percent)
        return interval;
    double slowing =
        (double)config->core_clock / (double)config->clock_nominal / share_of_full_speed(config);
    // It never runs faster than the SMs that it feeds.
    return (Tick)ceil((double)interval * fmax(slowing, 1));
}

double nanoseconds_of(const Config *config, Cycle cycles) {
    return (double)cycles * 1e9 / (double)config->core_clock;
}
