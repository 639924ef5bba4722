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

void pages_of_preview(System *system, const Preview *preview) {
    ARRAY_FOR_EACH(const Range, range, &preview->touched)
        mmu_use_range(system->chip.memory.mmu, range->first * LINE_BYTES,
                      (range->end - range->first) * LINE_BYTES);
}
