#include "sim/system/assumed.h"

#include "sim/analytic/untraced.h"
#include "sim/mem/dram.h"
#include "sim/source/filter.h"

#include <inttypes.h>
#include <math.h>

typedef enum { IN_L1, IN_L2, IN_LLC, IN_DRAM, LEVEL_COUNT } Level;

enum { POOL_BITS = 36, POOL_SETS = 256, L1S_IN_L2_POOL = 4, L2S_IN_LLC_POOL = 2 };

typedef struct {
    uint64_t used[LEVEL_COUNT];   // bytes of each pool, over all laps
    uint64_t credit[LEVEL_COUNT]; // hundredths of a hit
} Pools;

typedef struct {
    const Launch *launch;
    const Config *config;
    uint64_t pool_bytes[LEVEL_COUNT];
    Pools *of_sm;
    uint64_t serial;
} Assumed;

// Each kernel has new pools, or it would find the last one's misses in the caches.
static uint64_t pool_address(const Assumed *assumed, uint64_t sm, Level level) {
    return ((sm * LEVEL_COUNT + level + 1) * POOL_SETS + assumed->serial % POOL_SETS) << POOL_BITS;
}

// Hits are spread evenly. Only a load can hit in the L1, which writes through.
static Level choose_level(const Config *config, Pools *pools, bool may_hit_l1) {
    const uint64_t percents[] = {config->capture_l1_hits, config->capture_l2_hits,
                                 config->llc_size ? config->capture_llc_hits : 0};
    Level level = may_hit_l1 ? IN_L1 : IN_L2;
    for (; level < IN_DRAM; level++) {
        pools->credit[level] += percents[level];
        if (pools->credit[level] >= 100) {
            pools->credit[level] -= 100;
            break;
        }
    }
    return level;
}

static uint64_t take_from_pool(const Assumed *assumed, uint32_t sm, const Instruction *instruction,
                               uint64_t bytes) {
    Pools *pools = &assumed->of_sm[sm];
    Level level = choose_level(assumed->config, pools,
                               instruction->action == ACTION_LOAD && !instruction->bypasses_l1);
    uint64_t offset = pools->used[level] % assumed->pool_bytes[level];
    pools->used[level] += round_up(bytes, LINE_BYTES);
    return pool_address(assumed, sm, level) + offset;
}

static void add_addresses(void *context, const SourceBlock *block, unsigned index, void *warp,
                          Record *record) {
    (void)index;
    (void)warp;
    const Assumed *assumed = context;
    const Instruction *instruction = &assumed->launch->code.items[record->instruction];
    if (instruction->unit != UNIT_LSU || instruction->space == SPACE_NONE || !record->guard)
        return;
    Addresses *addresses = &record->addresses;
    bool shared = instruction->space == SPACE_SHARED;
    addresses->lanes = record->guard;
    addresses->space = shared ? SPACE_SHARED : SPACE_GLOBAL;
    addresses->strided = true;
    addresses->stride = instruction->access_bytes * (shared ? assumed->config->capture_shared_stride
                                                            : assumed->config->capture_stride);
    addresses->base = shared ? 0
                             : take_from_pool(assumed, block->sm, instruction,
                                              addresses->stride * (assumed->launch->lanes - 1) +
                                                  instruction->access_bytes);
}

static void release(void *context) {
    Assumed *assumed = context;
    free(assumed->of_sm);
    free(assumed);
}

static void load_pools(const Assumed *assumed, MemorySystem *memory, NodeId sm) {
    for (Level level = IN_L1; level < IN_DRAM; level++) {
        uint64_t first = pool_address(assumed, sm, level) / LINE_BYTES;
        for (uint64_t line = first; line < first + assumed->pool_bytes[level] / LINE_BYTES;
             line++) {
            if (level == IN_LLC)
                memory_preload_far(memory, line, (WordMask)-1);
            else
                memory_preload_near(memory, line, sm);
        }
    }
}

void note_assumption(const Config *config, Launch *launch) {
    Text further = {0};
    if (config->llc_size)
        text_add(&further,
                 ", and %" PRIu64 "%% of the rest in the last-level cache (capture.llc_hits)",
                 config->capture_llc_hits);
    notes_add(&launch->notes,
              "the capture has no addresses, so hit rates and conflicts are assumed and not found: "
              "lanes are %" PRIu64 " element%s apart in global memory (capture.stride) and %" PRIu64
              " in LDS (capture.shared_stride); "
              "%" PRIu64 "%% of loads hit in L1 (capture.l1_hits), %" PRIu64
              "%% of other accesses in L2 (capture.l2_hits)%s; and %" PRIu64 "%% of the %" PRIu64
              " other busy CUs use memory as much (capture.load). --set changes these",
              config->capture_stride, plural(config->capture_stride), config->capture_shared_stride,
              config->capture_l1_hits, config->capture_l2_hits, text_string(&further),
              config->capture_load, untraced_busy_sms(config, &launch->excerpt));
    text_free(&further);
}

Source *assume_addresses(Source *inner, MemorySystem *memory, uint64_t serial) {
    const Config *config = memory->config;
    uint32_t sms = inner->launch.excerpt.sms;
    uint64_t l2_for_each = config->l2_size / max_u64(sms, config->l2_partitions);
    Assumed *assumed = NEW(Assumed);
    *assumed = (Assumed){
        &inner->launch,
        config,
        {LINE_BYTES, round_up(L1S_IN_L2_POOL * (config->l1_size - config->shared_size), LINE_BYTES),
         round_up(L2S_IN_LLC_POOL * l2_for_each, LINE_BYTES), bit(POOL_BITS)},
        NEW_ARRAY(Pools, sms),
        serial};
    for (uint32_t sm = 0; sm < sms; sm++)
        load_pools(assumed, memory, (NodeId)sm);
    note_assumption(config, &inner->launch);
    return filter_open(inner, (Filter){assumed, 0, add_addresses, NULL, release});
}

typedef struct {
    Resource resource;
    uint64_t instances;
    double ticks; // for which a sector that leaves an L1 keeps one of them, on average
} SharedLevel;

static SharedLevel shared_level(const Config *config, Level level) {
    double past_l2 = 1 - ratio(config->capture_l2_hits, 100);
    double past_llc = past_l2 * (config->llc_size ? 1 - ratio(config->capture_llc_hits, 100) : 1);
    if (level == IN_L2)
        return (SharedLevel){RESOURCE_L2, config->l2_slices,
                             ratio(l2_cycle_ticks(config) * SECTOR_BYTES, config->l2_slice_bytes)};
    if (level == IN_LLC)
        return (SharedLevel){RESOURCE_LLC, config->dram_channels,
                             config->llc_size ? past_l2 * (double)channel_ticks_per_sector(
                                                              config, config->llc_bandwidth)
                                              : 0};
    return (SharedLevel){RESOURCE_DRAM, config->dram_channels,
                         past_llc *
                             (double)channel_ticks_per_sector(config, config->dram_bandwidth)};
}

Tick assume_shared_bandwidth(const Config *config, const Excerpt *excerpt) {
    double others = untraced_users(config, excerpt);
    if (others <= 0)
        return 0;
    double slowest = 0;
    for (Level level = IN_L2; level < LEVEL_COUNT; level++) {
        SharedLevel shared = shared_level(config, level);
        slowest = fmax(slowest, shared.ticks / (double)shared.instances);
    }
    return (Tick)(slowest * (excerpt->sms + others));
}

void assume_untraced_load(const Config *config, const Excerpt *excerpt, Counters *counters) {
    double sectors = ratio(counters->sectors_to_sms + counters->sectors_from_sms, excerpt->sms) *
                     untraced_users(config, excerpt);
    for (Level level = IN_L2; level < LEVEL_COUNT; level++) {
        SharedLevel shared = shared_level(config, level);
        Tick busy = (Tick)(sectors * shared.ticks);
        counters->busy[shared.resource] += busy;
        counters->busiest_slice += level == IN_L2 ? busy / shared.instances : 0;
    }
}
