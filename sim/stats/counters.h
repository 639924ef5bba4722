// The raw counts of one kernel. metrics.def turns them into what is reported.
#pragma once

#include "isa/arithmetic.h"
#include "sim/base/clock.h"

typedef enum {
#define STALL(id, name, meaning) STALL_##id,
#include "sim/stats/stalls.def"
#undef STALL
    STALL_COUNT
} Stall;

typedef enum {
#define RESOURCE(id, name, scope, what) RESOURCE_##id,
#include "sim/stats/resources.def"
#undef RESOURCE
    RESOURCE_COUNT
} Resource;

// One static instruction, over all warps.
typedef struct {
    uint64_t executed;
    uint64_t active_lanes, enabled_lanes;
    uint64_t stalls[STALL_COUNT]; // warp-cycles spent with this as the warp's next instruction
    // How often its lanes parted, and the time and the issue slots that they then spent idle.
    uint64_t splits, lost_lane_cycles, lost_lane_slots;
    uint64_t sectors, passes; // of an access: in global or local memory, and through the banks
    uint64_t conflicts;       // the passes that bank conflicts added
} InstructionCounters;

enum { WIDEST_WARP = 64, PLUGIN_COUNTERS = 64 };

// The first bucket of load latencies is of those below 64 cycles, and each bound is twice the last.
enum { LATENCY_BUCKETS = 8, FIRST_LATENCY_BITS = 6 };

typedef enum { LEVEL_L1, LEVEL_L2, LEVEL_LLC, CACHE_LEVELS } CacheLevel;

typedef struct {
    uint64_t evictions;
    Tick mshr_time;                           // summed over the lines that were waited for
    uint64_t prefetched, useful, useful_late; // sectors
} CacheCounters;

typedef enum {
    ACCESS_LOAD,
    ACCESS_STORE,
    ACCESS_ATOMIC,
    ACCESS_REDUCE,
    ACCESS_KIND_COUNT
} AccessKind;

typedef struct {
    uint64_t requests, sectors, sector_hits;
} CachedAccessCounters;

typedef struct {
    uint64_t requests, passes, conflicts;
} SharedAccessCounters;

typedef struct {
    InstructionCounters total;
    uint64_t arithmetic[ARITHMETIC_COUNT]; // enabled lanes
    uint64_t warps, blocks;
    uint64_t branches, divergent_branches;
    uint64_t active_histogram[WIDEST_WARP + 1]; // instructions, by how many lanes were active
    Cycle split_cycles;                         // of warps that had idle lanes
    uint64_t reconvergence_wait;                // in lane-cycles
    uint64_t most_splits, most_regions;         // of a warp at once
    Cycle warp_cycles, sm_active_cycles, subcore_active_cycles;

    CachedAccessCounters global[ACCESS_KIND_COUNT], local[ACCESS_KIND_COUNT];
    SharedAccessCounters shared[ACCESS_KIND_COUNT];
    uint64_t tensor_products, operand_bytes; // the latter are read from shared memory
    uint64_t async_products[MMA_TYPE_COUNT]; // those of the former that only records tell of
    uint64_t bulk_copies, bulk_bytes_read, bulk_bytes_written, multicast_bytes;
    uint64_t remote_bytes; // to or from another block's shared memory
    uint64_t tmem_bytes_read, tmem_bytes_written, most_tmem_columns;
    uint64_t sectors_to_sms, sectors_from_sms;
    uint64_t sectors_fetched; // of code and constants, among the reads of the L2

    // Each sector that an SM asks for counts once, as a hit if any partition has it.
    uint64_t l2_sectors[ACCESS_KIND_COUNT], l2_misses[ACCESS_KIND_COUNT];
    uint64_t l2_far_sectors, l2_far_by_kind[ACCESS_KIND_COUNT];
    uint64_t l2_sectors_dirtied; // that were clean or absent
    uint64_t llc_sectors_read, llc_read_misses, llc_sectors_written;

    uint64_t dram_sectors_read, dram_sectors_written;
    uint64_t dram_requests, dram_row_hits;

    uint64_t sm_tlb_misses, page_walks;
    uint64_t page_faults, pages_evicted, bytes_migrated_in, bytes_migrated_out;

    CacheCounters caches[CACHE_LEVELS];
    uint64_t loads_by_latency[LATENCY_BUCKETS];
    Cycle load_latency; // in all

    // Summed over all instances of each resource.
    Tick busy[RESOURCE_COUNT];
    Tick busiest_slice;

    uint64_t of_plugins[PLUGIN_COUNTERS];
} Counters;
