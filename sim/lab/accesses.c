// The labs on what one load costs.
#include "sim/lab/lab.h"

#include "sim/base/sectors.h"

#include <inttypes.h>

static double sectors_per_load(const Trial *trial) {
    const CachedAccessCounters *loads = &trial->result.counters.global[ACCESS_LOAD];
    return ratio(loads->sectors, loads->requests);
}

static double kibibytes_from_dram(const Trial *trial) {
    return metric_named(&trial->metrics, "dram__bytes_read.sum") / 1024;
}

static double passes_per_load(const Trial *trial) {
    const SharedAccessCounters *loads = &trial->result.counters.shared[ACCESS_LOAD];
    return ratio(loads->passes, loads->requests);
}

// Sectors count from the load's lowest.
static uint64_t place_of(const Trial *trial, Space space, unsigned lane) {
    const Addresses *load = &trial->loads[space];
    if (space == SPACE_SHARED)
        return lane_address(load, lane) / WORD_BYTES % trial->config->shared_banks;
    uint64_t lowest = UINT64_MAX;
    FOR_EACH_BIT(other, load->lanes)
        lowest = min_u64(lowest, lane_address(load, (unsigned)other));
    return lane_address(load, lane) / SECTOR_BYTES - lowest / SECTOR_BYTES;
}

static void draw_lane_map(Experiment *experiment, Space space, const char *noun) {
    Text *picture = &experiment->picture;
    json_t *maps = json_array();
    text_add(picture, "The %s that each lane asks for, in the first warp's first load\n  lane\n  ",
             noun);
    for (unsigned lane = 0; lane < experiment->trials.items->result.lanes; lane++)
        text_add(picture, "%3u", lane);
    ARRAY_FOR_EACH(const Trial, trial, &experiment->trials) {
        json_t *map = json_array();
        text_add(picture, "\n  %s\n  ", trial->name);
        for (unsigned lane = 0; lane < trial->result.lanes; lane++) {
            bool loads = trial->loads[space].lanes & bit(lane);
            uint64_t place = loads ? place_of(trial, space, lane) : 0;
            text_add(picture, loads ? " %2" PRIu64 : "  .%.0" PRIu64, place);
            json_array_append_new(map, loads ? json_integer((json_int_t)place) : json_null());
        }
        json_array_append_new(maps, map);
    }
    text_add(picture, "\n");
    json_object_set_new(experiment->facts, "lane_maps", maps);
}

static void draw_sectors(Experiment *experiment) {
    draw_lane_map(experiment, SPACE_GLOBAL, "sector");
}

static void draw_banks(Experiment *experiment) {
    draw_lane_map(experiment, SPACE_SHARED, "bank");
}

const Lab coalescing_lab = {
    .name = "coalescing",
    .topic = "Coalescing",
    .question = "The 32 lanes of a warp each load 4 bytes, and memory is moved in sectors of 32. "
                "How many sectors does one load take, if the "
                "lanes read neighbouring words, every second, every eighth, or neighbours that "
                "start one word late?",
    .explanation = "A load costs as many sectors as its lanes touch, however little of each they "
                   "use. With a stride the same useful bytes take "
                   "more traffic, and the time follows the traffic. A shifted load straddles one "
                   "more sector, but the next warp needs that one "
                   "too, so the caches keep it from costing more of DRAM.",
    .gpus = {"h100"},
    .sms = 1,
    .starts_cold = true,
    .columns = {{"sectors_per_load", "Sectors\na load", 1, NULL, sectors_per_load},
                {"dram_kib", "KiB from\nDRAM", 0, NULL, kibibytes_from_dram},
                CYCLES_COLUMN,
                DRAM_COLUMN},
    .draw = draw_sectors,
};

const Lab banks_lab = {
    .name = "banks",
    .topic = "Bank conflicts",
    .question = "Shared memory has {shared.banks} banks, and consecutive words lie in consecutive "
                "banks. How "
                "many passes does a load take, if the lanes are "
                "1, 2, 32 or 33 words apart, or all read one word?",
    .explanation = "A bank gives one word in a pass, so a load takes as many passes as the most "
                   "different words that it needs from any one bank. "
                   "A column of an array whose rows are a multiple of {shared.banks} words lies "
                   "all in one; a word of padding "
                   "in each row spreads it over them all. Lanes "
                   "that read the very same word share a pass.",
    .gpus = {"h100"},
    .sms = 1,
    .columns = {{"passes_per_load", "Passes\na load", 1, NULL, passes_per_load},
                {"conflicts", "Conflicts", 0,
                 "l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_ld.sum", NULL},
                CYCLES_COLUMN},
    .draw = draw_banks,
};
