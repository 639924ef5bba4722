// Commands that change pages, and the pages of launches that the chip does not time in full.
#include "sim/system/run.h"

void pages_start(System *system, Job *job) {
    const Command *command = &job->command;
    Movement movement = chip_change_pages(&system->chip, command);
    job->prefetched_bytes = command->ordering == ORDER_DETACHED ? 0 : movement.in + movement.out;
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
void pages_of_preview(System *system, const Preview *preview) {
    enum { PIECES = 64 };
    Mmu *mmu = system->chip.memory.mmu;
    for (uint64_t piece = 0; mmu->routes.is_needed && piece < PIECES; piece++) {
        ARRAY_FOR_EACH(const Range, range, &preview->touched) {
            uint64_t first = (range->end - range->first) * piece / PIECES;
            uint64_t end = (range->end - range->first) * (piece + 1) / PIECES;
            mmu_use_range(mmu, (range->first + first) * LINE_BYTES, (end - first) * LINE_BYTES);
        }
    }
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
