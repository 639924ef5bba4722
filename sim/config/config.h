// A GPU as data. keys.def defines every key; each is a field of Config.
#pragma once

#include "sim/base/clock.h"
#include "sim/base/error.h"
#include "sim/config/value.h"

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

// Of the latencies that a compiler builds into the stall counts of its code.
enum { COMPILED_KEY_COUNT = 9 };

typedef struct {
#define KEY(field, name, kind, least, most, meaning) uint64_t field;
#include "sim/config/keys.def"
#undef KEY
    uint64_t core_clock;                   // in hertz, as --clock chose
    uint64_t compiled[COMPILED_KEY_COUNT]; // as the preset for its architecture has them
    char *name, *description;
    Notes files;        // that it was read from
    char *applications; // whose times were compared with this very GPU's, or NULL
    Provenance provenance[CONFIG_KEY_COUNT];
    unsigned settings_made;
} Config;

uint64_t config_value(const Config *config, KeyId key);

bool config_find_key(const char *name, KeyId *key, Place place, Error *error);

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
