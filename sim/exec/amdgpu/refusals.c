#include "sim/exec/refusals.h"

#include "isa/amdgpu/bundle.h"
#include "sim/exec/amdgpu/running.h"

static void check_kernel(const AmdCode *code, const char *kernel, Refusals *refusals) {
    for (size_t i = 0; i < code->instructions.count; i++) {
        const Instruction *instruction = &code->instructions.items[i];
        if (code->operations[i].problem)
            refusals_add(refusals, instruction->opcode, code->operations[i].problem,
                         instruction->text, kernel);
    }
    refusals->kernels++;
    refusals->instructions += code->instructions.count;
}

bool find_amdgpu_refusals(const uint8_t *image, size_t size, unsigned arch, Refusals *refusals,
                          Error *error) {
    AmdModule module = {0};
    size_t kernels = code_object_of_image(image, size, arch, &module.object, error)
                         ? module.object.kernels.count
                         : 0;
    module.code = NEW_ARRAY(AmdCode, kernels + 1);
    for (size_t i = 0; i < kernels && !failed(error); i++) {
        if (amd_code_of(&module, i, error))
            check_kernel(&module.code[i], module.object.kernels.items[i].name, refusals);
        amd_code_free(&module.code[i]);
    }
    free(module.code);
    amd_listing_free(&module.listing);
    code_object_free(&module.object);
    return !failed(error);
}
