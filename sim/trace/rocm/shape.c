#include "sim/trace/rocm/shape.h"

#include "isa/amdgpu/code_object.h"
#include "isa/amdgpu/opcode.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

enum {
    MOST_WORKGROUP_THREADS = 1024,
    MOST_CUS = 1024,
    ACCUMULATOR_ALIGNMENT = 4,
    SPECIAL_SCALARS = 6, // VCC, FLAT_SCRATCH and XNACK_MASK
};

typedef struct {
    bool known; // from a code object
    unsigned arch;
    uint64_t registers, scalar_registers, shared_bytes;
    uint64_t most_threads;
} KernelNeeds;

static KernelNeeds needs_of_listing(const Dispatch *dispatch) {
    uint64_t named[ARGUMENT_SCALAR + 1] = {0};
    ARRAY_FOR_EACH(const CodeRow, row, &dispatch->rows) {
        AmdStatement statement;
        if (row->is_label || amdgpu_parse(row->text, &statement))
            continue;
        for (unsigned i = 0; i < statement.count; i++) {
            const Argument *argument = &statement.arguments[i];
            if (argument->kind < ARGUMENT_SCALAR ||
                (argument->kind == ARGUMENT_SCALAR && argument->first < FLAT_SCRATCH))
                named[argument->kind] =
                    max_u64(named[argument->kind], (uint64_t)argument->first + argument->count);
        }
    }
    uint64_t vectors = named[ARGUMENT_VECTOR];
    uint64_t accumulators = named[ARGUMENT_ACCUMULATOR];
    return (KernelNeeds){
        .arch = ARCH_GFX9,
        .registers =
            accumulators ? round_up(vectors, ACCUMULATOR_ALIGNMENT) + accumulators : vectors,
        .scalar_registers = min_u64(named[ARGUMENT_SCALAR], FLAT_SCRATCH) + SPECIAL_SCALARS,
        .most_threads = MOST_WORKGROUP_THREADS};
}

static bool load_code_object(CodeObject *object, const char *path, Error *error) {
    FILE *file = fopen(path, "re");
    if (!file)
        return FAIL(error, in_file(path), "cannot open: %s", strerror(errno));
    uint8_t buffer[1 << 14];
    for (size_t size = 0; (size = fread(buffer, 1, sizeof buffer, file)) > 0;)
        put_bytes(&object->image, buffer, size);
    fclose(file);
    if (!code_object_read(object, in_file(path), error))
        text_add(&error->message,
                 ". To replay the capture all the same, move this file away and give --gpu");
    return !failed(error);
}

// Each process numbers its own objects, so several files may have the id.
static bool add_needs_of_code_object(KernelNeeds *needs, const RocmFolder *folder, uint64_t id,
                                     const char *kernel_name, Error *error) {
    ARRAY_FOR_EACH(const NumberedPath, file, &folder->code_objects) {
        CodeObject object = {0};
        if (file->number == id && !needs->known && !failed(error) &&
            load_code_object(&object, file->path, error))
            needs->arch = object.arch;
        ARRAY_FOR_EACH(const AmdKernel, kernel, &object.kernels) {
            if (failed(error) || strcmp(kernel->name, kernel_name) != 0)
                continue;
            uint64_t threads = kernel->max_threads ? kernel->max_threads : MOST_WORKGROUP_THREADS;
            *needs = (KernelNeeds){true,
                                   object.arch,
                                   min_u64(kernel->registers, MAX_KERNEL_REGISTERS),
                                   min_u64(kernel->scalar_registers, SCALAR_REGISTERS),
                                   min_u64(kernel->lds_bytes, MAX_SHARED_BYTES),
                                   min_u64(threads, MOST_WORKGROUP_THREADS)};
        }
        code_object_free(&object);
    }
    return !failed(error);
}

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
    KernelNeeds needs = needs_of_listing(dispatch);
    if (!check_given(&options->shape, error) ||
        !add_needs_of_code_object(&needs, folder, code_object, launch->mangled, error))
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
