// Commands that change pages, and the pages of launches that the chip does not time in full.
#include "sim/system/run.h"

void pages_start(System *system, Job *job) {
    const Command *command = &job->command;
    // Pages count as the GPU's only when the prefetch has ended, so other streams fault till then.
    if (command->change == PAGES_PREFETCH_TO_GPU && command->ordering != ORDER_DETACHED)
        job->prefetched_bytes = pages_cost_to_bring(&system->chip.memory.mmu->pages,
                                                    command->to.address, command->extent.width);
    if (!job->prefetched_bytes) {
        Movement movement = chip_change_pages(&system->chip, command);
        job->prefetched_bytes = command->ordering == ORDER_DETACHED ? 0 : movement.out;
    }
    if (job->prefetched_bytes)
        transfer_start(system, job);
    else
        job_finish(system, job, job->begin);
}

// What it would have touched is not known. Its faults must not fall to a later launch.
void pages_of_skipped_launch(System *system) {
    pages_bring(&system->chip.memory.mmu->pages, 0, UINT64_MAX);
}

bool would_fault(const System *system, const Preview *preview) {
    ARRAY_FOR_EACH(const Range, range, &preview->touched) {
        if (pages_are_lacking(&system->chip.memory.mmu->pages, range->first * LINE_BYTES,
                              (range->end - range->first) * LINE_BYTES))
            return true;
    }
    return false;
}

// A kernel goes through its arrays side by side.
Migration pages_of_preview(System *system, const Preview *preview) {
    Migration migration = {0};
    enum { PIECES = 64 };
    Mmu *mmu = system->chip.memory.mmu;
    for (uint64_t piece = 0; mmu->routes.is_needed && piece < PIECES; piece++) {
        ARRAY_FOR_EACH(const Range, range, &preview->touched) {
            uint64_t first = (range->end - range->first) * piece / PIECES;
            uint64_t end = (range->end - range->first) * (piece + 1) / PIECES;
            add_movement(&migration, mmu_use_range(mmu, (range->first + first) * LINE_BYTES,
                                                   (end - first) * LINE_BYTES));
        }
    }
    return migration;
}

// Only its start is timed, which must meet the misses that the rest will, once it has pushed its
// own pages out.
void crowd_tlb(System *system, const Preview *preview) {
    enum { ROUNDS_TO_SETTLE = 3 };
    const Config *config = system->config;
    bool outgrows =
        lines_in(&preview->touched) > config->tlb_entries * (config->tlb_page_size / LINE_BYTES);
    for (unsigned round = 0; outgrows && round < ROUNDS_TO_SETTLE; round++)
        pages_of_preview(system, preview);
}

// Faults hide behind other warps' work in part, so the closed form may be out by half.
void add_sampled_faults(Run *run) {
    const Config *config = run->system->config;
    KernelResult *result = &run->result;
    Counters *counters = &result->counters;
    Migration migration = run->migration;
    if (migration.faults == 0)
        return;
    uint64_t warps = min_u64(counters->blocks, result->occupancy.blocks * result->sm_count) *
                     result->occupancy.warps_per_block;
    Cycle cycles = (Cycle)paging_cycles(config, migration, (double)max_u64(warps, 1));
    result->sampling.error =
        (result->sampling.error * (double)result->cycles + (double)cycles / 2) /
        (double)(result->cycles + cycles);
    result->cycles += cycles;
    counters->page_faults += (uint64_t)migration.faults;
    counters->pages_evicted += (uint64_t)migration.evictions;
    counters->bytes_migrated_in += (uint64_t)migration.bytes_in;
    counters->bytes_migrated_out += (uint64_t)migration.bytes_out;
    notes_add(&run->opened->launch.notes,
              "the time of its page faults was estimated; run without --sample to simulate them");
}
