#include "sim/exec/refusals.h"

#include "isa/sass/routines.h"
#include "isa/sass/toolkit.h"
#include "sim/exec/sass/code.h"

static void check_function(const Cubin *cubin, uint32_t index, const char *kernel,
                           Refusals *refusals) {
    const CubinSymbol *symbol = &cubin->symbols.items[index];
    if (!symbol->section && symbol->is_function && !sass_has_routine(symbol->name) &&
        find_system_function(symbol->name) == SYSTEM_COUNT)
        refusals_add(refusals, symbol->name, "this device function is not supported", NULL, kernel);
}

// Whole programs list what a kernel calls. Relocatable code names it where it makes the call.
static void check_calls(const Cubin *cubin, const Listing *listing, const char *kernel,
                        Refusals *refusals) {
    KernelAttributes attributes = cubin_kernel_attributes(cubin, kernel);
    ARRAY_FOR_EACH(const uint32_t, symbol, &attributes.externals) {
        // Only the device runtime's own code calls these, and that is never run.
        if (!starts_with(cubin->symbols.items[*symbol].name, "__cuda_syscall_cnp"))
            check_function(cubin, *symbol, kernel, refusals);
    }
    kernel_attributes_free(&attributes);
    ARRAY_FOR_EACH(const ListedFunction, function, &listing->functions) {
        ARRAY_FOR_EACH(const Relocation, relocation,
                       &cubin->sections.items[function->section].relocations)
            check_function(cubin, relocation->symbol, kernel, refusals);
    }
}

static void check_kernel(const SassModule *module, const CubinSymbol *symbol, Refusals *refusals,
                         Error *error) {
    LoadedKernel kernel = {.symbol = symbol};
    const Code *code = code_of(module, &kernel, error);
    if (!code)
        return;
    for (size_t i = 0; i < code->listing.count; i++) {
        const Instruction *instruction = &code->listing.instructions[i];
        if (code->operations[i].problem)
            refusals_add(refusals, instruction->opcode, code->operations[i].problem,
                         instruction->text, symbol->name);
    }
    check_calls(&module->cubin, &code->listing, symbol->name, refusals);
    refusals->kernels++;
    refusals->instructions += code->listing.count;
    code_free(kernel.code);
}

bool find_sass_refusals(const CodeImage *image, unsigned arch, Refusals *refusals, Place place,
                        Error *error) {
    // Decoding does not depend on where the module's data is, so none is placed in memory.
    SassModule module = {0};
    if (cubin_of_image(image, arch, &module.cubin, place, error)) {
        module.section_addresses = NEW_ARRAY(uint64_t, module.cubin.sections.count);
        ARRAY_FOR_EACH(const CubinSymbol, symbol, &module.cubin.symbols) {
            if (symbol->is_kernel && symbol->section && !failed(error))
                check_kernel(&module, symbol, refusals, error);
        }
    }
    free(module.section_addresses);
    cubin_free(&module.cubin);
    return !failed(error);
}
