// Checks that the values of a configuration fit together.
#include "isa/arch.h"
#include "sim/base/sectors.h"
#include "sim/config/config.h"
#include "sim/config/voltage.h"

#include <math.h>
#include <string.h>

enum { MAX_WARPS_PER_SUBCORE = 64 };

// Fails at whichever of two conflicting keys was set later: that is the one that the user changed.
static bool conflict(const Config *config, KeyId key, KeyId other, const char *rule,
                     uint64_t nearest, Error *error) {
    const Provenance *first = &config->provenance[key];
    const Provenance *second = &config->provenance[other];
    Text values[3] = {{0}};
    value_format(config_keys[key].type.kind, config_value(config, key), &values[0]);
    value_format(config_keys[other].type.kind, config_value(config, other), &values[1]);
    value_format(config_keys[key].type.kind, nearest, &values[2]);
    error_set(error, in_file(first->sequence > second->sequence ? first->place : second->place),
              "%s is %s, but must be %s", config_keys[key].name, values[0].items, rule);
    if (other != key)
        text_add(&error->message, " (%s is %s)", config_keys[other].name, values[1].items);
    text_add(&error->message, "; the nearest valid value is %s", values[2].items);
    if (config_keys[key].type.kind == VALUE_SIZE && config_value(config, key) % 1000 == 0)
        text_add(&error->message, " (MB and kB are decimal here; MiB and KiB are binary)");
    for (size_t i = 0; i < COUNT_OF(values); i++)
        text_free(&values[i]);
    return false;
}

static uint64_t nearest_multiple(uint64_t value, uint64_t unit) {
    return max_u64((value + unit / 2) / unit, 1) * unit;
}

static bool check_power_of_two(const Config *config, KeyId key, const char *rule, Error *error) {
    uint64_t value = config_value(config, key);
    uint64_t nearest = 1;
    while (2 * value >= 3 * nearest)
        nearest *= 2;
    return value == nearest || conflict(config, key, key, rule, nearest, error);
}

static bool check_caches(const Config *c, Error *error) {
    uint64_t set_bytes = c->l2_ways * LINE_BYTES;
    if (c->l2_size < c->l2_slices * set_bytes)
        return conflict(c, KEY_l2_size, KEY_l2_slices, "at least one set for each slice",
                        c->l2_slices * set_bytes, error);
    if (c->l2_size % set_bytes)
        return conflict(c, KEY_l2_size, KEY_l2_ways, "a whole number of sets of 128-byte lines",
                        nearest_multiple(c->l2_size, set_bytes), error);
    if (!check_power_of_two(c, KEY_l2_fetch_size, "32, 64 or 128 bytes", error) ||
        !check_power_of_two(c, KEY_l2_interleave, "a power of two", error) ||
        !check_power_of_two(c, KEY_l1_fetch_size, "32, 64 or 128 bytes", error))
        return false;
    uint64_t llc_unit = c->dram_channels * c->llc_ways * LINE_BYTES;
    if (c->llc_size && c->llc_size < llc_unit)
        return conflict(c, KEY_llc_size, KEY_dram_channels,
                        "0, or at least one set for each channel", llc_unit, error);
    uint64_t least_l1 = c->shared_size + c->l1_ways * LINE_BYTES;
    if (c->l1_size < least_l1)
        return conflict(c, KEY_l1_size, KEY_shared_size,
                        "enough for the shared memory, which it includes, and one set of the cache",
                        least_l1, error);
    return true;
}

static bool check_dram(const Config *c, Error *error) {
    if (c->dram_interleave % LINE_BYTES)
        return conflict(c, KEY_dram_interleave, KEY_dram_interleave, "a multiple of 128 bytes",
                        nearest_multiple(c->dram_interleave, LINE_BYTES), error);
    if (c->dram_row_size % c->dram_interleave)
        return conflict(c, KEY_dram_row_size, KEY_dram_interleave, "a multiple of the interleave",
                        nearest_multiple(c->dram_row_size, c->dram_interleave), error);
    if (c->dram_refresh_time > c->dram_refresh_interval / 2)
        return conflict(c, KEY_dram_refresh_time, KEY_dram_refresh_interval,
                        "at most half the time between refreshes", c->dram_refresh_interval / 2,
                        error);
    // A row that took longer to open would be closed by the next refresh, for ever.
    if (c->dram_refresh_time && c->dram_activate > c->dram_refresh_interval / 4)
        return conflict(c, KEY_dram_activate, KEY_dram_refresh_interval,
                        "at most a quarter of the time between refreshes",
                        c->dram_refresh_interval / 4, error);
    return true;
}

static bool check_sm(const Config *c, Error *error) {
    if (c->sm_max_warps > c->sm_subcores * MAX_WARPS_PER_SUBCORE)
        return conflict(c, KEY_sm_max_warps, KEY_sm_subcores, "at most 64 for each sub-core",
                        c->sm_subcores * MAX_WARPS_PER_SUBCORE, error);
    return check_power_of_two(c, KEY_sm_issue_interval, "a power of two", error);
}

static bool check_power(const Config *c, Error *error) {
    if (c->power_least_voltage > c->power_voltage)
        return conflict(c, KEY_power_least_voltage, KEY_power_voltage, "at most the full voltage",
                        c->power_voltage, error);
    if (c->power_limit && !c->power_idle)
        return FAIL(error, in_file(c->provenance[KEY_power_limit].place),
                    "power.limit needs a model of energy, and %s has none: power.idle is 0W",
                    c->name);
    uint64_t idle = (uint64_t)floor(static_watts(c, 0)) * WATTS(1) + WATTS(1);
    return !c->power_limit || (double)c->power_limit > static_watts(c, 0) * WATTS(1) ||
           conflict(c, KEY_power_limit, KEY_power_idle,
                    "above what the idle GPU draws, with its static power, or 0W for no limit",
                    idle, error);
}

// A boost clock that was changed after the GPU was loaded is a number like any other.
static bool choose_clock(Config *config, const char *clock, Error *error) {
    config->clock_is_locked =
        strcmp(clock, "boost") != 0 || config->provenance[KEY_clock_boost].sequence >
                                           config->provenance[KEY_clock_nominal].sequence;
    if (strcmp(clock, "boost") == 0 || strcmp(clock, "base") == 0) {
        config->core_clock = strcmp(clock, "boost") == 0 ? config->clock_boost : config->clock_base;
        return true;
    }
    ValueType type = config_keys[KEY_clock_boost].type;
    char *in_megahertz = format_string("%sMHz", clock);
    if (!value_parse(type, in_megahertz, &config->core_clock) &&
        !value_parse(type, clock, &config->core_clock)) {
        error_set(error, in_file("--clock"), "'%s' is not boost, base or ", clock);
        value_describe(type, &error->message);
    }
    free(in_megahertz);
    return !failed(error);
}

static bool check_complete(const Config *config, Error *error) {
    for (KeyId key = 0; key < CONFIG_KEY_COUNT; key++) {
        if (config->provenance[key].place)
            continue;
        error_set(error, in_file(config->name), "the key %s is missing; it must be ",
                  config_keys[key].name);
        config_describe(config, key, &error->message);
        text_add(&error->message, ". To start from a preset, add a line such as: base = \"h100\";");
        return false;
    }
    return true;
}

static bool check_reconvergence(const Config *config, Error *error) {
    return !config->sm_reconvergence || isa_of(config->gpu_arch) == ISA_SASS ||
           FAIL(error, in_file(config->provenance[KEY_sm_reconvergence].place),
                "sm.reconvergence must be recorded on %s. A wave has one program counter, and the "
                "compiler "
                "turns divergence into writes of the EXEC mask, so the hardware has no choice to "
                "make",
                config->name);
}

uint64_t warp_places(const Config *config) {
    return config->sm_max_warps * lanes_of_arch(config->gpu_arch) / config->sm_warp_width;
}

static bool check_formation(const Config *c, Error *error) {
    uint64_t lanes = lanes_of_arch(c->gpu_arch);
    if (isa_of(c->gpu_arch) != ISA_SASS && (c->sm_compaction || c->sm_warp_width != lanes)) {
        KeyId key = c->sm_compaction ? KEY_sm_compaction : KEY_sm_warp_width;
        return FAIL(error, in_file(c->provenance[key].place),
                    "%s must be %s on %s. AMD's code keeps a wave's EXEC mask in its scalar "
                    "registers, so no other waves can be formed of its threads",
                    config_keys[key].name, c->sm_compaction ? "none" : "64", c->name);
    }
    if (c->sm_compaction && c->sm_reconvergence)
        return FAIL(error, in_file(c->provenance[KEY_sm_compaction].place),
                    "sm.compaction=block has a reconvergence stack of its own, so "
                    "sm.reconvergence must be recorded");
    if (c->sm_warp_width > lanes)
        return conflict(c, KEY_sm_warp_width, KEY_sm_warp_width, "8, 16 or 32", lanes, error);
    if (!check_power_of_two(c, KEY_sm_warp_width, "8, 16 or 32", error))
        return false;
    uint64_t most =
        min_u64(c->sm_subcores * MAX_WARPS_PER_SUBCORE, config_keys[KEY_sm_max_warps].type.most);
    return warp_places(c) <= most ||
           conflict(c, KEY_sm_max_warps, KEY_sm_warp_width,
                    "few enough to make at most 64 narrow warps in a sub-core, and 256 in all",
                    most * c->sm_warp_width / lanes, error);
}

bool config_finish(Config *config, const char *clock, Error *error) {
    const char *origin = config->provenance[KEY_power_idle].origin;
    config->power_is_checked =
        origin && (starts_with(origin, "fitted") || starts_with(origin, "measured"));
    return config_add_defaults(config, error) && check_complete(config, error) &&
           choose_clock(config, clock, error) && check_reconvergence(config, error) &&
           check_sm(config, error) && check_formation(config, error) &&
           check_caches(config, error) && check_dram(config, error) && check_power(config, error);
}
