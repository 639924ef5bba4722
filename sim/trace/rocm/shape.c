#include "sim/trace/rocm/shape.h"

#include "isa/amdgpu/opcode.h"
#include "sim/trace/rocm/needs.h"
#include "sim/trace/rocm/occupancy.h"

#include <inttypes.h>

enum { MOST_CUS = 1024 };

static bool check_given(const LaunchShape *given, Error *error) {
    const struct {
        const char *option;
        uint64_t value, most;
    } limits[] = {{"--block-size", given->threads, MOST_WORKGROUP_THREADS},
                  {"--registers", given->registers, MAX_KERNEL_REGISTERS},
                  {"--shared-bytes", given->shared_bytes, MAX_SHARED_BYTES}};
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        if (limits[i].value > limits[i].most)
            return FAIL(error, in_file(limits[i].option),
                        "%" PRIu64 " is more than the most, %" PRIu64, limits[i].value,
                        limits[i].most);
    }
    return true;
}

static void choose_block(Launch *launch, const TracedCus *cus, const KernelNeeds *needs,
                         const LaunchShape *given) {
    uint64_t threads = given->threads;
    if (!threads) {
        unsigned waves =
            waves_starting_together(cus, (unsigned)divide_up(needs->most_threads, WAVE_LANES));
        threads = min_u64((uint64_t)waves * WAVE_LANES, needs->most_threads);
        notes_add(&launch->notes,
                  "waves that start together were taken for one workgroup, of %" PRIu64
                  " threads (--block-size changes this)",
                  threads);
    }
    launch->block = (Dim3){(uint32_t)threads, 1, 1};
}

// A code object does not know of LDS that is asked for at launch.
static void choose_resources(Launch *launch, const TracedCus *cus, const KernelNeeds *needs,
                             const LaunchShape *given) {
    launch->arch = needs->arch;
    launch->registers = (uint32_t)(given->registers ? given->registers : needs->registers);
    launch->scalar_registers = (uint32_t)needs->scalar_registers;
    launch->shared_bytes =
        (uint32_t)(given->has_shared_bytes ? given->shared_bytes : needs->shared_bytes);
    if (!given->registers && !needs->known)
        notes_add(&launch->notes,
                  "no code object describes the kernel, so it was taken to have the %u vector "
                  "registers that it names (--registers changes this)",
                  launch->registers);
    uint32_t seen = resident_workgroups(cus, warps_per_block(launch));
    if (given->has_shared_bytes || !seen)
        return;
    launch->excerpt.resident_blocks = seen;
    notes_add(&launch->notes,
              "the capture does not give the LDS asked for at launch, so a CU holds at most the %u "
              "workgroup%s that it was seen to (--shared-bytes changes this)",
              seen, plural(seen));
}

static bool check_whole(Launch *launch, const TracedCus *cus, const TraceOptions *options,
                        Place place, Error *error) {
    if (cus->count > MOST_CUS)
        return FAIL(error, place, "it lists more shader engines than any GPU has");
    unsigned size = warps_per_block(launch);
    ARRAY_FOR_EACH(const TracedCu, cu, cus) {
        if (cu->count % size == 0)
            continue;
        char *defect = format_string("the %zu waves of shader engine %" PRIu64
                                     " are not a whole number of workgroups of %u",
                                     cu->count, cu->waves->engine, size);
        if (options->allow_incomplete)
            notes_add(&launch->defects, "%s", defect);
        else
            error_set(
                error, place,
                "%s; give the kernel's --block-size, or --allow-incomplete if waves were lost",
                defect);
        free(defect);
    }
    return !failed(error);
}

bool shape_launch(Launch *launch, Members *members, Dispatch *dispatch, const RocmFolder *folder,
                  uint64_t code_object, const TraceOptions *options, Error *error) {
    KernelNeeds needs;
    if (!check_given(&options->shape, error) ||
        !find_needs(&needs, dispatch, folder, code_object, launch->mangled, error) ||
        !count_busy_cus(dispatch, &launch->excerpt.busy_in_engine, error))
        return false;
    TracedCus cus = {0};
    find_cus(dispatch, &cus);
    launch->lanes = WAVE_LANES;
    launch->cluster = (Dim3){1, 1, 1};
    notes_add(&launch->notes,
              "the capture covers %zu CU%s: counts and cycles are those of the %s traced wave%s, "
              "and not of the whole kernel. It has no EXEC masks, so every lane counts as active",
              cus.count, plural(cus.count), label_count(dispatch->waves.count).text,
              plural(dispatch->waves.count));
    choose_block(launch, &cus, &needs, &options->shape);
    choose_resources(launch, &cus, &needs, &options->shape);
    if (check_whole(launch, &cus, options, in_file(dispatch->index_path), error))
        form_workgroups(&cus, warps_per_block(launch), &launch->excerpt, members);
    launch->grid = (Dim3){(uint32_t)launch->excerpt.blocks.count, 1, 1};
    free(cus.items);
    return !failed(error);
}
