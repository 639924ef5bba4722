#include "sim/analytic/levels.h"

#include "sim/analytic/overlap.h"
#include "sim/base/sectors.h"

static double of_picoseconds(const Config *config, uint64_t picoseconds) {
    return in_cycles(ticks_of_picoseconds(config, picoseconds));
}

double far_share(const Config *config) {
    return config->l2_private ? 0 : 1 - 1 / (double)config->l2_partitions;
}

Latencies latencies_of(const Config *config) {
    double l2_cycle = in_cycles(l2_cycle_ticks(config));
    double hop = 2 * far_share(config) * (double)config->l2_hop_latency * l2_cycle;
    double llc = config->llc_size ? of_picoseconds(config, config->llc_latency) : 0;
    return (Latencies){
        .l2 = 2 * (double)config->crossbar_latency + (double)config->l2_latency * l2_cycle,
        .llc = llc,
        .dram =
            hop + of_picoseconds(config, dram_latency_picoseconds(config) + config->dram_activate),
        .host = hop + of_picoseconds(config, config->host_link_latency)};
}

// Neighbouring channels take their turns one after another, so their refreshes overlap. A request
// that meets one waits for an evenly spread part of it.
static double refresh_wait(const Config *config, double lines) {
    double interval = (double)config->dram_refresh_interval;
    double length = (double)config->dram_refresh_time;
    double others = fmax(lines * LINE_BYTES / (double)config->dram_interleave - 1, 0);
    double stagger = fmin(others / (double)config->dram_channels, 1) * interval;
    return of_picoseconds(config, config->dram_refresh_time) *
           fmin((length / 2 + stagger) / interval, 1);
}

double straggler_cycles(const Config *config, double lines) {
    double hops = 2 * (double)config->l2_hop_latency * in_cycles(l2_cycle_ticks(config));
    double homes = fmax(lines * LINE_BYTES / (double)config->l2_interleave, 1);
    double any_far = 1 - pow(1 - far_share(config), homes);
    return hops * (any_far - far_share(config)) + refresh_wait(config, lines);
}

static double lines_in_batch(const Config *config) {
    return (double)max_u64(
        config->dram_write_batch ? config->dram_write_batch : config->dram_queue / 2, 1);
}

double write_batch_wait(const Config *config, double bytes, double writing) {
    double batch =
        cycles_to_move(config, lines_in_batch(config) * LINE_BYTES * (double)config->dram_channels,
                       config->dram_bandwidth) +
        2 * of_picoseconds(config, config->dram_turnaround);
    double channels = fmin(bytes / (double)config->dram_interleave, (double)config->dram_channels);
    // The mean of the greatest of so many waits, each 0 or else evenly spread over a batch.
    return writing > 1e-6
               ? batch * (1 - (1 - pow(1 - writing, channels + 1)) / ((channels + 1) * writing))
               : 0;
}

double cycles_to_move(const Config *config, double bytes, uint64_t bandwidth) {
    return bytes * (double)config->core_clock / (double)bandwidth;
}

double in_nanoseconds(const Config *config, double cycles) {
    return cycles * 1e9 / (double)config->core_clock;
}

double launch_cycles_of(const Config *config) {
    return (double)(launch_latency_cycles(config) + 2 * config->launch_block_latency);
}

// A slice looks up one line at a time, however little of it is wanted.
static double l2_cycles(const Config *config, double lines, double sectors, uint64_t width) {
    return fmax(lines * (double)ticks_of_fine_cycles(config->l2_lookup_interval) / TICKS_PER_CYCLE,
                sectors * SECTOR_BYTES / (double)width) *
           in_cycles(l2_cycle_ticks(config)) / (double)config->l2_slices;
}

double l2_read_cycles(const Config *config, double lines, double sectors) {
    return l2_cycles(config, lines, sectors, config->l2_slice_bytes);
}

double l2_write_cycles(const Config *config, double lines, double sectors) {
    return l2_cycles(config, lines, sectors,
                     config->l2_write_bytes ? config->l2_write_bytes : config->l2_slice_bytes);
}

// Readers in perfect step would share every answer, and readers far apart none.
double l2_reads_served(const Config *config, double reads, double distinct) {
    return config->l2_coalescer_entries
               ? sqrt(reads * fmin(distinct * (double)config->l2_partitions, reads))
               : reads;
}

// By Little's law, the L2's places for misses are a limit too.
double llc_cycles(const Config *config, double read_bytes, double written_bytes,
                  double missed_bytes) {
    Latencies latencies = latencies_of(config);
    double bytes = read_bytes + written_bytes;
    double held = (bytes * latencies.llc + missed_bytes * latencies.dram) / LINE_BYTES;
    return overlap(cycles_to_move(config, bytes, config->llc_bandwidth),
                   held / (double)(config->l2_slices * config->l2_max_misses), ORDER_OF_WARPS);
}

double dram_cycles(const Config *config, double read_bytes, double written_bytes) {
    double transfers = cycles_to_move(config, read_bytes + written_bytes, config->dram_bandwidth) *
                       (1 + (double)config->dram_ecc_percent / 100);
    // The bus turns round twice for a batch of writes, if there are reads to turn back for.
    double batches = fmin(written_bytes / lines_in_batch(config), read_bytes) / LINE_BYTES;
    double turns = 2 * batches / (double)config->dram_channels *
                   of_picoseconds(config, config->dram_turnaround);
    // While one bank is refreshed the others can be used.
    double refreshing = config->dram_refresh_together ? (double)config->dram_refresh_time /
                                                            (double)config->dram_refresh_interval
                                                      : 0;
    return (transfers + turns) / (1 - refreshing);
}

double row_gap_cycles(const Config *config, double read_bytes, double run_bytes) {
    double unread = fmax(1 - run_bytes / (double)config->dram_row_size, 0);
    return read_bytes / run_bytes * unread * of_picoseconds(config, config->dram_row_gap) /
           (double)config->dram_channels;
}

double host_read_cycles(const Config *config, double bytes) {
    double held = bytes / LINE_BYTES * of_picoseconds(config, config->host_link_latency);
    return fmax(cycles_to_move(config, bytes, config->host_link_bandwidth),
                share_of(held, (double)config->host_link_reads));
}

double first_fetch_cycles(const Config *config) {
    Latencies latencies = latencies_of(config);
    return config->l2_serves_fetches
               ? latencies.l2 + latencies.llc + latencies.dram
               : (double)(config->icache_miss_latency + config->icache_cold_latency);
}

double memory_cycles(const Config *config, double read_bytes, double written_bytes) {
    return fmax(dram_cycles(config, read_bytes, written_bytes),
                config->llc_size ? llc_cycles(config, read_bytes, written_bytes, read_bytes) : 0);
}

double miss_share(double bytes_between, double capacity) {
    return clamp(2 * (bytes_between / capacity - 1) + 0.5, 0, 1);
}
