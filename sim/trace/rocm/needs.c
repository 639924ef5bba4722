#include "sim/trace/rocm/needs.h"

#include "isa/amdgpu/code_object.h"
#include "isa/amdgpu/statement.h"
#include "sim/source/launch.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

enum {
    ACCUMULATOR_ALIGNMENT = 4,
    SPECIAL_SCALARS = 6, // VCC, FLAT_SCRATCH and XNACK_MASK
};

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
    put_stream(&object->image, file);
    fclose(file);
    if (!code_object_read(object, in_file(path), error))
        text_add(&error->message,
                 ". To replay the capture all the same, move this file away and give --gpu");
    return !failed(error);
}

// Each process numbers its own objects, so several files may have the id.
bool find_needs(KernelNeeds *needs, const Dispatch *dispatch, const RocmFolder *folder, uint64_t id,
                const char *kernel_name, Error *error) {
    *needs = needs_of_listing(dispatch);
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
