// Checks that the values of a configuration fit together.
#include "isa/arch.h"
#include "sim/base/sectors.h"
#include "sim/config/config.h"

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

static bool choose_clock(Config *config, const char *clock, Error *error) {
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

// Files that are older than a key do not set it.
static const struct {
    KeyId key;
    const char *value;
} defaults[] = {{KEY_dram_size, "16GiB"},
                {KEY_sm_reconvergence, "recorded"},
                {KEY_launch_placement, "first-free"},
                {KEY_l1_prefetch, "none"},
                {KEY_l1_bypass, "none"},
                {KEY_l2_prefetch, "none"},
                {KEY_l2_bypass, "none"},
                {KEY_dram_scheduler, "fr-fcfs"},
                {KEY_sm_compaction, "none"},
                {KEY_tensor_fp4, "0"},
                {KEY_tensor_rated_clock, "0MHz"},
                {KEY_tensor_power_clock, "0MHz"},
                {KEY_tensor_group_latency, "0"},
                {KEY_tensor_queue_latency, "0"},
                {KEY_tensor_pair_latency, "0"},
                {KEY_tensor_queue, "1"},
                {KEY_tensor_async_interval, "13"},
                {KEY_tmem_columns, "0"},
                {KEY_tmem_latency, "10"},
                {KEY_tmem_read_bytes, "256B"},
                {KEY_tmem_write_bytes, "512B"},
                {KEY_tma_latency, "0"},
                {KEY_tma_descriptor_latency, "15"},
                {KEY_tma_issue_interval, "48"},
                {KEY_tma_read_bytes, "110B"},
                {KEY_tma_max_requests, "512"},
                {KEY_tma_bank_bytes, "256B"},
                {KEY_l2_coalescer_entries, "0"},
                {KEY_mbarrier_latency, "0"},
                {KEY_cluster_max_blocks, "1"},
                {KEY_cluster_gpcs, "1"},
                {KEY_cluster_latency, "80"},
                {KEY_cluster_bytes, "20B"},
                {KEY_launch_by_partition, "false"},
                {KEY_sm_issue_interval, "1"},
                {KEY_sm_scalar_registers, "0"},
                {KEY_sm_barriers, "0"},
                {KEY_sm_shared_lanes, "false"},
                {KEY_sm_uniform_margin, "0"},
                {KEY_tensor_fp32, "0"},
                {KEY_tensor_sum_lanes, "0"},
                {KEY_tensor_fp32_on_lanes, "false"},
                {KEY_shared_own_pipe, "false"},
                {KEY_shared_store_bytes, "0B"},
                {KEY_l1_fetch_size, "32B"},
                {KEY_l2_private, "false"},
                {KEY_l2_base_percent, "0"},
                {KEY_host_link_latency, "0ns"},
                {KEY_host_unified_memory, "false"},
                {KEY_l1_write_queue, "0"},
                {KEY_l1_write_hold, "0"},
                {KEY_l1_write_interval, "1"},
                {KEY_l1_tag_banks, "false"},
                {KEY_l2_dirty_ways, "16"},
                {KEY_l2_interleave, "128B"},
                {KEY_l2_write_bytes, "0B"},
                {KEY_sm_sfu_queue, "0"},
                {KEY_sm_sfu_converts_fp64, "false"},
                {KEY_dram_write_batch, "0"},
                {KEY_dram_bus_width, "0"},
                {KEY_dram_refresh_together, "false"},
                {KEY_l1_return_queues, "0"},
                {KEY_host_graph_saving, "0ns"},
                {KEY_dram_ecc_percent, "0"},
                {KEY_launch_fixed_time, "false"},
                {KEY_icache_cold_latency, "0"},
                {KEY_l1_write_sharers, "1"},
                {KEY_llc_size, "0B"},
                {KEY_llc_ways, "16"},
                {KEY_llc_latency, "100ns"},
                {KEY_llc_bandwidth, "10000GB/s"},
                {KEY_capture_l1_hits, "0"},
                {KEY_capture_l2_hits, "75"},
                {KEY_capture_llc_hits, "50"},
                {KEY_capture_load, "100"},
                {KEY_capture_stride, "1"},
                {KEY_capture_shared_stride, "1"},
                {KEY_host_launch_time, "4000ns"},
                {KEY_host_copy_latency, "2000ns"},
                {KEY_host_pin_above, "0B"},
                {KEY_host_pin_time, "0ns"},
                {KEY_host_wake_time, "0ns"},
                {KEY_host_link_bandwidth, "12GB/s"},
                {KEY_host_pageable_bandwidth, "10GB/s"}};

bool config_add_defaults(Config *config, Error *error) {
    for (size_t i = 0; i < COUNT_OF(defaults); i++) {
        if (!config->provenance[defaults[i].key].place)
            config_set(config, config_keys[defaults[i].key].name, defaults[i].value, "estimated",
                       in_file(config->name), error);
    }
    if (!config->provenance[KEY_sm_warp_width].place)
        config_set(config, "sm.warp_width", isa_of(config->gpu_arch) == ISA_SASS ? "32" : "64",
                   "documented: the instruction set", in_file(config->name), error);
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
    return config_add_defaults(config, error) && check_complete(config, error) &&
           choose_clock(config, clock, error) && check_reconvergence(config, error) &&
           check_sm(config, error) && check_formation(config, error) &&
           check_caches(config, error) && check_dram(config, error);
}
