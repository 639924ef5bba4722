// A GPU as data. keys.def defines every key; each is a field of Config.
#pragma once

#include "sim/base/clock.h"
#include "sim/base/error.h"
#include "sim/config/value.h"
#include "sim/plugin/plugins.h"

// The parameters of a configuration's plug-ins are keys too, and are numbered after these.
typedef enum {
#define KEY(field, name, kind, least, most, meaning) KEY_##field,
#include "sim/config/keys.def"
#undef KEY
    CONFIG_KEY_COUNT
} KeyId;

typedef struct {
    const char *name;
    ValueType type;
    const char *meaning;
    size_t offset;
} KeyInfo;

extern const KeyInfo config_keys[CONFIG_KEY_COUNT];

typedef struct {
    char *origin; // "measured: ...", "documented: ...", "fitted: ...", "estimated" or "set by ..."
    char *place;  // where it was set, for errors; NULL if it never was
    unsigned sequence; // later settings have higher numbers
} Provenance;

// Stored presets and sweep files may have this key, which power.limit replaces.
#define POWER_CLOCK_KEY "tensor.power_clock"

// Of the latencies that a compiler builds into the stall counts of its code.
enum { COMPILED_KEY_COUNT = 9 };

typedef struct {
#define KEY(field, name, kind, least, most, meaning) uint64_t field;
#include "sim/config/keys.def"
#undef KEY
    uint64_t core_clock;                   // in hertz, as --clock chose
    uint64_t clock_is_locked;              // The power limit does not lower it.
    uint64_t power_is_checked;             // power.idle was measured or fitted, not estimated.
    uint64_t drops_power_clock;            // It was given a value for POWER_CLOCK_KEY.
    uint64_t compiled[COMPILED_KEY_COUNT]; // as the preset for its architecture has them
    uint64_t seed;
    uint64_t parameters[MOST_PLUGIN_PARAMETERS];
    char *name, *description;
    Plugins *plugins;   // or NULL
    Notes files;        // that it was read from
    char *applications; // whose times were compared with this very GPU's, or NULL
    Provenance provenance[CONFIG_KEY_COUNT + MOST_PLUGIN_PARAMETERS];
    unsigned settings_made;
} Config;

// keys.c. These know the keys of plug-ins too.
KeyId config_key_count(const Config *config);
KeyInfo config_key(const Config *config, KeyId key);
uint64_t config_value(const Config *config, KeyId key);
// As value_parse, value_format and value_describe, for a key of any kind.
bool config_parse(const Config *config, KeyId key, const char *text, uint64_t *value);
void config_format(const Config *config, KeyId key, uint64_t value, Text *text);
void config_describe(const Config *config, KeyId key, Text *text);
// The one that a key of the kind VALUE_POLICY names.
Policy config_policy(const Config *config, KeyId key);

// Makes the parameters of `plugins`, which may be NULL, into keys. Call it before anything is set.
bool config_add_plugins(Config *config, Plugins *plugins, Error *error);
// Sets the keys that choose their policies. Call it after the GPU is loaded, and before --set.
void config_use_plugins(Config *config);

bool config_find_key(const Config *config, const char *name, KeyId *key, Place place, Error *error);

// `place` is what an error message starts with.
bool config_set(Config *config, const char *key, const char *value, const char *origin, Place place,
                Error *error);

// "KEY=VALUE", as given to --set.
bool config_override(Config *config, const char *assignment, Error *error);

// Sets the keys that are newer than the file. config_finish does so too.
bool config_add_defaults(Config *config, Error *error);

// Chooses the core clock ("boost", "base" or a number of MHz) and checks that every key is set and
// that the values fit together. Nothing may simulate a configuration before this.
bool config_finish(Config *config, const char *clock, Error *error);

// Takes the fixed latencies of `real` to be those that compilers assume.
void config_set_compiled(Config *config, const Config *real);
// Makes `compiled` the GPU that compilers assume, and returns whether that differs. It shares the
// original's strings, so do not free it.
bool config_as_compiled(const Config *config, Config *compiled);

// Equal for configurations that simulate alike.
uint64_t config_hash(const Config *config);

void config_copy(Config *copy, const Config *original);
void config_free(Config *config);

// How many warps of sm.warp_width an SM holds.
uint64_t warp_places(const Config *config);

// Whether the host's memory is apart from the GPU's, so that managed pages move between them.
static inline bool has_migration(const Config *config) {
    return config->host_link_latency && !config->host_unified_memory;
}

// Of the L2, for lines that persist.
static inline uint64_t most_set_aside(const Config *config) {
    return config->l2_size / 8 * 5;
}

// Conversions to the time of the simulation.
Tick ticks_of_picoseconds(const Config *config, uint64_t picoseconds);
Tick ticks_of_fine_cycles(uint64_t thousandths);
uint64_t l2_hertz(const Config *config);
Tick l2_cycle_ticks(const Config *config);
// Most of it is spent on the chip, so it grows as the L2 slows.
uint64_t dram_latency_picoseconds(const Config *config);
Cycle launch_latency_cycles(const Config *config);
Tick dispatch_interval_ticks(const Config *config);
double nanoseconds_of(const Config *config, Cycle cycles);
