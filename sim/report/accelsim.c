#include "sim/report/accelsim.h"

#include "sim/base/sectors.h"
#include "sim/base/thread_pool.h"
#include "sim/base/version.h"

#include <inttypes.h>
#include <math.h>

void accelsim_begin(AccelsimReport *report, FILE *out, const Config *config) {
    report->out = out;
    report->config = config;
    fputs("Accel-Sim format, from lanesim [build lanesim-" LANESIM_VERSION "]\n"
          "GPGPU-Sim format, from lanesim [build lanesim-" LANESIM_VERSION "]\n",
          out);
}

static void put_count(const AccelsimReport *report, const char *name, uint64_t count) {
    fprintf(report->out, "%s = %" PRIu64 "\n", name, count);
}

static uint64_t l2_sectors_in(const Counters *counters) {
    uint64_t sectors = 0;
    for (AccessKind kind = 0; kind < ACCESS_KIND_COUNT; kind++)
        sectors += counters->l2_sectors[kind];
    return sectors;
}

static void put_rates(const AccelsimReport *report, const KernelResult *result) {
    const Counters *counters[] = {&result->counters, &report->totals};
    const Cycle cycles[] = {result->cycles, report->cycles};
    for (size_t i = 0; i < COUNT_OF(cycles); i++) {
        const char *total = i ? "_tot" : "";
        uint64_t instructions = counters[i]->total.enabled_lanes;
        fprintf(report->out,
                "gpu%s_sim_cycle = %" PRIu64 "\ngpu%s_sim_insn = %" PRIu64 "\ngpu%s_ipc = %12.4f\n",
                total, cycles[i], total, instructions, total, ratio(instructions, cycles[i]));
    }
    put_count(report, "gpu_tot_issued_cta", report->totals.blocks);
    for (size_t i = 0; i < COUNT_OF(cycles); i++)
        fprintf(
            report->out, "gpu%s_occupancy = %.4f%% \n", i ? "_tot" : "",
            percent(counters[i]->warp_cycles, counters[i]->sm_active_cycles * result->max_warps));
    for (size_t i = 0; i < COUNT_OF(cycles); i++)
        fprintf(report->out, "L2_BW%s  = %12.4f GB/Sec\n", i ? "_total" : "",
                ratio(l2_sectors_in(counters[i]) * SECTOR_BYTES, cycles[i]) /
                    nanoseconds_of(report->config, 1));
}

typedef struct {
    const char *type;
    uint64_t sectors, hits;
} Breakdown;

// lanesim tells only hits from misses, and a request that finds no room waits and is not retried.
static void put_cache(const AccelsimReport *report, const char *name, const char *summary,
                      const Breakdown *rows, size_t count) {
    static const char *const outcomes[] = {
        "HIT",         "HIT_RESERVED", "MISS",        "RESERVATION_FAIL",
        "SECTOR_MISS", "MSHR_HIT",     "TOTAL_ACCESS"};
    uint64_t sectors = 0;
    uint64_t misses = 0;
    for (const Breakdown *row = rows; row < rows + count; row++) {
        const uint64_t counts[] = {row->hits, 0, row->sectors - row->hits, 0, 0, 0, row->sectors};
        for (size_t i = 0; i < COUNT_OF(outcomes); i++)
            fprintf(report->out, "\t%s_stats_breakdown[%s][%s] = %" PRIu64 "\n", name, row->type,
                    outcomes[i], counts[i]);
        sectors += row->sectors;
        misses += row->sectors - row->hits;
    }
    fprintf(report->out,
            "%s_accesses = %" PRIu64 "\n%s_misses = %" PRIu64 "\n%s_miss_rate = %.4f\n"
            "%s_pending_hits = 0\n%s_reservation_fails = 0\n",
            summary, sectors, summary, misses, summary, ratio(misses, sectors), summary, summary);
}

// Accel-Sim counts atomics among the reads.
static void put_memory(const AccelsimReport *report) {
    const Counters *totals = &report->totals;
    Breakdown l1[] = {{.type = "GLOBAL_ACC_R"},
                      {.type = "GLOBAL_ACC_W"},
                      {.type = "LOCAL_ACC_R"},
                      {.type = "LOCAL_ACC_W"}};
    Breakdown l2[] = {l1[0], l1[1]};
    uint64_t conflicts = 0;
    uint64_t requests = 0;
    for (AccessKind kind = 0; kind < ACCESS_KIND_COUNT; kind++) {
        size_t row = kind == ACCESS_STORE;
        l1[row].sectors += totals->global[kind].sectors;
        l1[row].hits += totals->global[kind].sector_hits;
        l1[row + 2].sectors += totals->local[kind].sectors;
        l1[row + 2].hits += totals->local[kind].sector_hits;
        l2[row].sectors += totals->l2_sectors[kind];
        l2[row].hits += totals->l2_sectors[kind] - totals->l2_misses[kind];
        conflicts += totals->shared[kind].conflicts;
        requests += totals->global[kind].requests + totals->local[kind].requests;
    }
    uint64_t passes = (totals->busy[RESOURCE_L1] >> TICK_BITS) / report->config->l1_pass_cycles;
    put_cache(report, "Total_core_cache", "\tL1D_total_cache", l1, COUNT_OF(l1));
    put_count(report, "gpgpu_n_shmem_bkconflict", conflicts);
    put_count(report, "gpgpu_n_l1cache_bkconflict", passes - min_u64(passes, requests));
    put_count(report, "total dram reads", totals->dram_sectors_read);
    put_count(report, "total dram writes", totals->dram_sectors_written);
    put_cache(report, "L2_cache", "L2_total_cache", l2, COUNT_OF(l2));
}

// Scripts take whole seconds, and some divide by them.
static void put_host_times(const AccelsimReport *report) {
    double seconds = fmax((double)(host_nanoseconds() - report->started) / 1e9, 1e-6);
    uint64_t whole = (uint64_t)ceil(seconds);
    double cycle_rate = fmax((double)report->cycles / seconds, 1);
    fprintf(report->out,
            "\ngpgpu_simulation_time = %" PRIu64 " days, %" PRIu64 " hrs, %" PRIu64 " min, %" PRIu64
            " sec (%" PRIu64 " sec)\n"
            "gpgpu_simulation_rate = %.0f (inst/sec)\ngpgpu_simulation_rate = %.0f "
            "(cycle/sec)\ngpgpu_silicon_slowdown = %.0fx\n",
            whole / 86400, whole / 3600 % 24, whole / 60 % 60, whole % 60, whole,
            (double)report->totals.total.enabled_lanes / seconds, cycle_rate,
            (double)report->config->core_clock / cycle_rate);
}

void accelsim_add_kernel(AccelsimReport *report, const KernelResult *result) {
    counters_merge(&report->totals, &result->counters);
    report->cycles += result->cycles;
    fprintf(report->out, "\nkernel_name = %s \nkernel_launch_uid = %" PRIu64 " \n", result->mangled,
            result->id);
    put_count(report, "kernel_stream_id", result->stream);
    put_rates(report, result);
    put_count(report, "gpgpu_n_tot_thrd_icount", report->totals.total.executed * result->lanes);
    put_count(report, "gpgpu_n_tot_w_icount", report->totals.total.executed);
    put_memory(report);
    put_host_times(report);
    fflush(report->out);
}

void accelsim_end(const AccelsimReport *report) {
    fputs("GPGPU-Sim: *** simulation thread exiting ***\nGPGPU-Sim: *** exit detected ***\n",
          report->out);
}
