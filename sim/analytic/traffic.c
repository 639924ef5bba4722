#include "sim/analytic/traffic.h"

#include "sim/analytic/levels.h"
#include "sim/analytic/overlap.h"
#include "sim/analytic/untraced.h"
#include "sim/base/address_map.h"
#include "sim/base/sectors.h"

// What becomes of a region's first uses. The shares are of the sectors that reach each level.
typedef struct {
    double l1_hits;
    double in_partition, past_l2, past_llc; // sectors, over the launch
    double to_l2;                           // the same, in the L2's pieces
    double in_a_wave;                       // distinct ones, summed over the waves
    double warm_l2, warm_llc;
    double written;
    bool is_host;
    double l2_cycles; // of one slice, were it the only one
} Fate;

typedef struct {
    const Config *config;
    const Footprint *footprint;
    const History *history;
    Traffic *traffic;
    Latencies latencies;
    ARRAY(Remnant) remnants;
    Fate *fates;
    double clusters, sms;
    double blocks_in_sm, resident_in_sm; // over the launch, and at once
    double l1_bytes, l2_bytes;
    double fit_l2, fit_llc;
    double wave_sharing; // a wave's footprint over the sum of its clusters'
    double l2_misses[REUSE_CLASSES], llc_misses[REUSE_CLASSES];
    double far_sectors, reread_past_l2, reread_past_llc, writes_sent;
    double first_uses, first_latency, first_wave_latency;
} Finder;

static double partitions_of(const Finder *finder) {
    return fmin((double)finder->config->l2_partitions, finder->clusters);
}

// A line is at its home, and also in each other partition that reads it.
static void find_capacities(Finder *finder, Occupancy occupancy) {
    const Config *config = finder->config;
    const Footprint *footprint = finder->footprint;
    finder->wave_sharing = share_of(bytes_in_clusters(footprint, footprint->resident),
                                    bytes_in_clusters(footprint, 1) * footprint->resident);
    double readers = fmin(partitions_of(finder), 1 / fmax(finder->wave_sharing, 1e-9));
    double copies = config->l2_private ? readers : 1 + readers * far_share(config);
    finder->l1_bytes = (double)(config->l1_size - occupancy.shared_carveout);
    finder->l2_bytes = (double)config->l2_size / fmax(copies, 1);
    finder->fit_l2 = clusters_that_fit(footprint, finder->l2_bytes);
    finder->fit_llc =
        config->llc_size ? clusters_that_fit(footprint, (double)config->llc_size) : finder->fit_l2;
}

// The bytes that an SM's blocks touch while one cluster touches `bytes`.
static double bytes_in_sm(const Finder *finder, double bytes) {
    double shared = 0;
    double all = 0;
    ARRAY_FOR_EACH(const Region, region, &finder->footprint->regions) {
        shared += region->occupied * region->shared_in_sm;
        all += region->occupied;
    }
    double own = 1 - share_of(shared, all);
    return bytes / (double)volume(finder->footprint->survey->launch->cluster) *
           (1 + (finder->resident_in_sm - 1) * own);
}

static void find_reuse_misses(Finder *finder) {
    const Footprint *footprint = finder->footprint;
    const Latencies *latencies = &finder->latencies;
    double llc_bytes = (double)finder->config->llc_size;
    for (unsigned class = 0; class < REUSE_CLASSES; class ++) {
        double bytes = bytes_in_reuse(footprint, class);
        double in_gpu = bytes * footprint->resident * finder->wave_sharing;
        double past_l2 = finder->l2_misses[class] = miss_share(in_gpu, finder->l2_bytes);
        double past_llc = finder->llc_misses[class] =
            llc_bytes > 0 ? fmin(past_l2, miss_share(in_gpu, llc_bytes)) : past_l2;
        finder->traffic->l1_misses[class] =
            miss_share(bytes_in_sm(finder, bytes), finder->l1_bytes);
        finder->traffic->l2_latency[class] =
            latencies->l2 + past_l2 * latencies->llc + past_llc * latencies->dram;
    }
}

// On what other blocks have brought to the same SM.
static double l1_hits_from_others(const Finder *finder, const Region *region) {
    double blocks = finder->blocks_in_sm;
    double lost = miss_share(bytes_in_sm(finder, bytes_in_reuse(finder->footprint, FIRST_USE)),
                             finder->l1_bytes);
    // The first blocks keep in step, and share lines that would not last.
    double hits = region->shared_in_sm *
                  ((1 - lost) * (blocks - 1) + lost * (finder->resident_in_sm - 1)) / blocks;
    if (!is_random(region))
        return hits;
    double distinct = distinct_sectors(finder->footprint, region, region->read, blocks);
    double span = (double)(region->range.end - region->range.first) * LINE_BYTES;
    return fmin(1 - share_of(distinct, region->read * blocks), finder->l1_bytes / span);
}

static Fate fate_of(const Finder *finder, const Region *region) {
    const Config *config = finder->config;
    const Footprint *footprint = finder->footprint;
    const Remnant *kernel = finder->remnants.items;
    size_t count = finder->remnants.count;
    Fate fate = {.l1_hits = l1_hits_from_others(finder, region),
                 .is_host = config->host_link_latency &&
                            is_pinned_address(region->range.first * LINE_BYTES)};
    if (!fate.is_host) {
        fate.warm_l2 = history_find(finder->history, region->range, kernel, count, finder->l2_bytes,
                                    config->l2_private);
        fate.warm_llc = config->llc_size ? history_find(finder->history, region->range, kernel,
                                                        count, (double)config->llc_size, false)
                                         : fate.warm_l2;
    }
    double once = distinct_sectors(footprint, region, region->read, finder->clusters);
    double missed = sectors_missed(footprint, region, region->read, finder->fit_l2);
    fate.to_l2 = fmax(region->read * finder->clusters * (1 - fate.l1_hits), missed);
    fate.in_partition = fmin(missed * partitions_of(finder), fate.to_l2);
    fate.past_l2 = (config->l2_private ? fate.in_partition : missed) *
                   (1 - fate.warm_l2 * share_of(once, missed));
    fate.past_llc = fmin(sectors_missed(footprint, region, region->read, finder->fit_llc) -
                             once * fate.warm_llc,
                         fate.past_l2);
    fate.in_a_wave = distinct_sectors(footprint, region, region->read, footprint->resident) *
                     finder->clusters / footprint->resident;
    fate.written = sectors_missed(footprint, region, region->written, finder->fit_l2);
    return fate;
}

static Fate assumed_fate(const Finder *finder, const Region *region) {
    const Config *config = finder->config;
    Fate fate = {.l1_hits = ratio(config->capture_l1_hits, 100),
                 .warm_l2 = ratio(config->capture_l2_hits, 100)};
    fate.warm_llc =
        1 - (1 - fate.warm_l2) * (config->llc_size ? 1 - ratio(config->capture_llc_hits, 100) : 1);
    fate.in_a_wave = fate.to_l2 = region->read * finder->clusters * (1 - fate.l1_hits);
    fate.in_partition = fate.past_l2 = fate.to_l2 * (1 - fate.warm_l2);
    fate.past_llc = fate.to_l2 * (1 - fate.warm_llc);
    fate.written = region->written * finder->clusters * (1 - fate.warm_l2);
    return fate;
}

// Of the slowest of `lines`.
static double latency_with(const Finder *finder, const Fate *fate, double lines, double past_l2,
                           double past_llc) {
    const Latencies *latencies = &finder->latencies;
    double dram = latencies->dram + straggler_cycles(finder->config, lines * past_llc);
    return latencies->l2 +
           (fate->is_host ? past_l2 * latencies->host : past_l2 * latencies->llc + past_llc * dram);
}

static void route_first_uses(Finder *finder, const Accesses *accesses, double executed,
                             const Fate *fate, Route *route) {
    double past_l1 = route->passes_l1 ? 1 : 1 - fate->l1_hits;
    double lines = share_of(accesses->first_reads.lines, executed);
    // The L2 may have fetched a sector along with its neighbour.
    double pieces =
        accesses->fetched_sectors * SECTOR_BYTES / (double)finder->config->l2_fetch_size;
    double fetches = lines > 0 ? fmin(pieces / accesses->first_reads.lines * fmax(lines, 1), 1) : 1;
    route->first_use =
        past_l1 * latency_with(finder, fate, lines, fetches * share_of(fate->past_l2, fate->to_l2),
                               fetches * share_of(fate->past_llc, fate->to_l2));
    // In the first wave, all that share a line wait for its one miss.
    double at_first = latency_with(finder, fate, lines, fetches * (1 - fate->warm_l2),
                                   fetches * (1 - fate->warm_llc));
    double weight = accesses->fetched_sectors;
    finder->first_uses += weight;
    finder->first_latency += weight * route->first_use;
    finder->first_wave_latency += weight * fmax(at_first, route->first_use);
}

// For a cluster.
static Volume reads_to_l2(Finder *finder, const Accesses *accesses, const Fate *fate,
                          bool passes_l1) {
    double past_l1 = passes_l1 ? 1 : 1 - fate->l1_hits;
    Volume reads = {accesses->first_reads.lines * past_l1, accesses->first_reads.sectors * past_l1};
    finder->traffic->sectors_loaded += accesses->first_reads.sectors * finder->clusters;
    for (unsigned class = 0; class < REUSE_CLASSES; class ++) {
        Volume rereads = accesses->rereads[class];
        double misses = passes_l1 ? 1 : finder->traffic->l1_misses[class];
        double distinct = rereads.sectors * misses * finder->clusters * finder->wave_sharing;
        reads.lines += rereads.lines * misses;
        reads.sectors += rereads.sectors * misses;
        finder->traffic->sectors_loaded += rereads.sectors * finder->clusters;
        finder->reread_past_l2 += distinct * finder->l2_misses[class];
        finder->reread_past_llc += distinct * finder->llc_misses[class];
    }
    return reads;
}

static void route_access(Finder *finder, size_t instruction_index) {
    const Config *config = finder->config;
    const Survey *survey = finder->footprint->survey;
    const Instruction *instruction = &survey->launch->code.items[instruction_index];
    const Work *work = &survey->work[instruction_index];
    uint32_t index = survey->access_index[instruction_index];
    const Accesses *accesses = &survey->accesses[index];
    Traffic *traffic = finder->traffic;
    Route *route = &traffic->routes[index];
    Fate *fate = &finder->fates[finder->footprint->region_of[index]];
    bool is_bulk = instruction->action == ACTION_BULK_COPY;
    route->passes_l1 = is_bulk || instruction->bypasses_l1 || accesses->atomic_lookups > 0;
    route_first_uses(finder, accesses, work->executed, fate, route);

    Volume reads = reads_to_l2(finder, accesses, fate, route->passes_l1);
    Volume sent = accesses->sent;
    double answers = reads.sectors + (instruction->action == ACTION_ATOMIC ? sent.sectors : 0);
    double in = is_bulk ? work->copied_in / (double)config->tma_read_bytes
                        : fmax(answers * SECTOR_BYTES / (double)config->crossbar_read_bytes,
                               reads.lines * route->first_use / (double)config->l1_max_misses);
    double out = (reads.lines + sent.sectors + accesses->atomic_overhead) * SECTOR_BYTES /
                 (double)config->crossbar_write_bytes;
    if (config->l1_write_queue && instruction->action == ACTION_STORE)
        out = fmax(out, sent.lines * (double)config->l1_write_interval *
                            ceil(fmin(finder->sms, finder->clusters) *
                                 (double)config->l1_write_sharers / (double)config->sm_count));
    route->port_in = share_of(in, work->executed);
    route->port_out = share_of(out, work->executed);
    traffic->port_in += in * finder->clusters;
    traffic->port_out += out * finder->clusters;
    traffic->l1_missed += reads.sectors * finder->clusters;
    traffic->has_writes |= sent.lines > 0;

    double served = l2_reads_served(config, 1, share_of(fate->in_a_wave, fate->to_l2));
    double far = far_share(config);
    fate->l2_cycles +=
        finder->clusters * (double)config->l2_slices *
        (served * l2_read_cycles(config, reads.lines, reads.sectors) +
         far * l2_write_cycles(config, sent.lines, sent.sectors) +
         l2_write_cycles(config, fmax(sent.lines, accesses->atomic_lookups), sent.sectors));
    finder->far_sectors += far * sent.sectors * finder->clusters;
    finder->writes_sent += fate->is_host ? sent.sectors * finder->clusters : 0;
}

// A small region lies in few slices, and those are a limit before the rest are.
static void load_l2(Finder *finder) {
    const Config *config = finder->config;
    double *cycles = finder->traffic->cycles;
    double slices = (double)config->l2_slices;
    double hottest = 0;
    for (size_t i = 0; i < finder->footprint->regions.count; i++) {
        const Region *region = &finder->footprint->regions.items[i];
        const Fate *fate = &finder->fates[i];
        double passed_on = far_share(config) * fate->in_partition;
        double pieces = ceil((double)(region->range.end - region->range.first) * LINE_BYTES /
                             (double)config->l2_interleave);
        double copies = region->written > 0 ? 1 + far_share(config) : partitions_of(finder);
        cycles[RESOURCE_L2] += fate->l2_cycles / slices + l2_read_cycles(config, 0, passed_on);
        hottest = fmax(hottest, share_of(fate->l2_cycles, pieces * copies));
        finder->far_sectors += passed_on;
    }
    cycles[RESOURCE_L2] = fmax(cycles[RESOURCE_L2], hottest);
    cycles[RESOURCE_L2_LINK] = finder->far_sectors * SECTOR_BYTES / (double)config->l2_hop_bytes *
                               in_cycles(l2_cycle_ticks(config)) / slices;
}

// What is written stays in the last cache until there is too much of it, or reads push it out.
static double sectors_written_back(const Finder *finder, double written, double read) {
    const Config *config = finder->config;
    double capacity = config->llc_size ? (double)config->llc_size : finder->l2_bytes;
    double dirty_capacity =
        config->llc_size
            ? capacity
            : (double)config->l2_size * fmin(ratio(config->l2_dirty_ways, config->l2_ways), 1);
    Contents earlier =
        history_contents(finder->history, finder->remnants.items, finder->remnants.count, capacity);
    double dirty = written + fmin(earlier.dirty, dirty_capacity) / SECTOR_BYTES;
    double all = written + read + (earlier.dirty + earlier.clean) / SECTOR_BYTES;
    double kept = fmin(dirty_capacity, capacity * share_of(dirty, all)) / SECTOR_BYTES;
    return clamp(dirty - kept, 0, written + read);
}

static void load_memory(Finder *finder) {
    const Config *config = finder->config;
    Traffic *traffic = finder->traffic;
    double written = 0;
    double from_host = 0;
    double scattered = 0;
    traffic->l2_missed = finder->reread_past_l2;
    traffic->dram_read = finder->reread_past_llc;
    for (size_t i = 0; i < finder->footprint->regions.count; i++) {
        const Fate *fate = &finder->fates[i];
        *(fate->is_host ? &from_host : &traffic->l2_missed) += fate->past_l2;
        traffic->dram_read += fate->is_host ? 0 : fate->past_llc;
        scattered +=
            !fate->is_host && is_random(&finder->footprint->regions.items[i]) ? fate->past_llc : 0;
        written += fate->is_host ? 0 : fate->written;
    }
    traffic->dram_written = sectors_written_back(finder, written, traffic->dram_read);
    double *cycles = traffic->cycles;
    if (config->l2_private && !config->llc_size) {
        traffic->dram_written = fmin(traffic->dram_written, written);
        traffic->release = dram_cycles(config, 0, (written - traffic->dram_written) * SECTOR_BYTES);
    }
    cycles[RESOURCE_DRAM] =
        dram_cycles(config, traffic->dram_read * SECTOR_BYTES,
                    traffic->dram_written * SECTOR_BYTES) +
        row_gap_cycles(config, scattered * SECTOR_BYTES, (double)config->l2_fetch_size);
    if (traffic->release > 0)
        traffic->dram_written = written;
    if (config->llc_size) {
        double spilled =
            config->l2_private ? written : fmax(written - finder->l2_bytes / SECTOR_BYTES, 0);
        cycles[RESOURCE_LLC] =
            llc_cycles(config, traffic->l2_missed * SECTOR_BYTES, spilled * SECTOR_BYTES,
                       traffic->dram_read * SECTOR_BYTES);
    }
    cycles[RESOURCE_FROM_HOST] = host_read_cycles(config, from_host * SECTOR_BYTES);
    cycles[RESOURCE_TO_HOST] =
        cycles_to_move(config, finder->writes_sent * SECTOR_BYTES, config->host_link_bandwidth);
}

// The SMs that were not traced use memory too.
static void add_untraced_load(Finder *finder) {
    double others = untraced_users(finder->config, &finder->footprint->survey->launch->excerpt);
    for (Resource resource = 0; resource < RESOURCE_COUNT; resource++)
        finder->traffic->cycles[resource] *= 1 + others / finder->sms;
}

static void find_fates(Finder *finder) {
    const Footprint *footprint = finder->footprint;
    bool is_assumed = is_excerpt(footprint->survey->launch);
    ARRAY_FOR_EACH(const Region, region, &footprint->regions) {
        if (region->range.end)
            ARRAY_PUSH(&finder->remnants, remnant_of(footprint, region));
    }
    for (size_t i = 0; i < footprint->regions.count; i++) {
        const Region *region = &footprint->regions.items[i];
        Fate *fate = &finder->fates[i];
        *fate = is_assumed ? assumed_fate(finder, region) : fate_of(finder, region);
        double distinct =
            is_assumed ? fate->past_llc + fate->written
                       : distinct_sectors(footprint, region, region->read, finder->clusters) +
                             distinct_sectors(footprint, region, region->written, finder->clusters);
        finder->traffic->distinct_bytes += region->range.end ? distinct * SECTOR_BYTES : 0;
    }
}

void traffic_find(Traffic *traffic, const Config *config, const Footprint *footprint,
                  const History *history, Occupancy occupancy, double sms) {
    const Survey *survey = footprint->survey;
    double blocks = (double)(survey->clusters * volume(survey->launch->cluster));
    *traffic = (Traffic){.routes = NEW_ARRAY(Route, survey->access_count + 1)};
    Finder finder = {.config = config,
                     .footprint = footprint,
                     .history = history,
                     .traffic = traffic,
                     .latencies = latencies_of(config),
                     .fates = NEW_ARRAY(Fate, footprint->regions.count),
                     .clusters = (double)survey->clusters,
                     .sms = sms,
                     .blocks_in_sm = fmax(blocks / sms, 1),
                     .resident_in_sm = clamp(blocks / sms, 1, (double)occupancy.blocks)};
    find_capacities(&finder, occupancy);
    find_reuse_misses(&finder);
    find_fates(&finder);
    for (size_t i = 0; i < survey->launch->code.count; i++) {
        if (survey->access_index[i] != NO_ACCESSES)
            route_access(&finder, i);
    }
    load_l2(&finder);
    load_memory(&finder);
    if (is_excerpt(survey->launch))
        add_untraced_load(&finder);
    traffic->first_wave = fmax(share_of(finder.first_wave_latency, finder.first_latency), 1);
    traffic->first_trip = share_of(finder.first_wave_latency, finder.first_uses);
    traffic->write_latency = finder.latencies.l2;
    free(finder.fates);
    free(finder.remnants.items);
}

void traffic_free(Traffic *traffic) {
    free(traffic->routes);
}
