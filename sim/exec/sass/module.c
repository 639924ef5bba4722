#include "isa/sass/toolkit.h"
#include "sim/exec/sass/code.h"

#include <string.h>

// Returns the architecture of the image that was chosen.
static unsigned obtain_cubin(const void *data, unsigned arch, Cubin *cubin, Error *error) {
    CodeImages images = {0};
    const CodeImage *image = fatbin_list(data, image_extent(data), &images, NOWHERE, error)
                                 ? choose_image(&images, arch)
                                 : NULL;
    if (image)
        cubin_of_image(image, arch, cubin, NOWHERE, error);
    else
        error_set(error, NOWHERE, "the program has no code that sm_%u can run or compile", arch);
    unsigned chosen = image ? image->arch : 0;
    free(images.items);
    return chosen;
}

static bool is_constant(const CubinSection *section) {
    return starts_with(section->name, ".nv.constant");
}

// Bank 0 is made for each launch.
static bool place_sections(SassModule *module, Error *error) {
    const Cubin *cubin = &module->cubin;
    module->section_addresses = NEW_ARRAY(uint64_t, cubin->sections.count);
    for (size_t i = 0; i < cubin->sections.count; i++) {
        const CubinSection *section = &cubin->sections.items[i];
        bool wanted = starts_with(section->name, ".nv.global") ||
                      (is_constant(section) && !starts_with(section->name, ".nv.constant0"));
        if (!wanted || !section->size)
            continue;
        module->section_addresses[i] =
            device_allocate(module->base.memory, section->size, MEMORY_INTERNAL);
        if (!module->section_addresses[i])
            return FAIL(error, NOWHERE, "there is no room for the %s of %s",
                        label_bytes((double)section->size).text, section->name);
        if (section->data)
            memcpy(host_pointer(module->section_addresses[i]), section->data, section->size);
    }
    return true;
}

// Pascal's have only 32 bits, so there a section is placed as it is in the cubin.
uint64_t module_code_address(const SassModule *module, uint32_t section, uint64_t offset) {
    const Cubin *cubin = &module->cubin;
    if (!is_before_volta(cubin->arch))
        return code_address(section, offset);
    const uint8_t *data = cubin->sections.items[section].data;
    return section && data
               ? bit(SECTION_ADDRESS_BITS) + (uint64_t)(data - cubin->image.items) + offset
               : offset;
}

uint64_t module_relocated(const SassModule *module, const Relocation *relocation) {
    const CubinSymbol *symbol = &module->cubin.symbols.items[relocation->symbol];
    const CubinSection *section = &module->cubin.sections.items[symbol->section];
    uint64_t offset = symbol->value + relocation->addend;
    if (!symbol->section)
        return module_code_address(module, 0,
                                   (uint64_t)relocation->symbol * SASS_INSTRUCTION_BYTES);
    if (starts_with(section->name, ".text."))
        return module_code_address(module, symbol->section, offset);
    // A constant is named by its offset in its bank, unless a generic address is asked for.
    bool in_bank = is_constant(section) && relocation->type != RELOCATE_GENERIC_64;
    return in_bank ? offset : module->section_addresses[symbol->section] + offset;
}

const char *module_undefined_at(const SassModule *module, uint64_t address) {
    uint64_t index = (address - module_code_address(module, 0, 0)) / SASS_INSTRUCTION_BYTES;
    bool undefined =
        index < module->cubin.symbols.count && !module->cubin.symbols.items[index].section;
    return undefined ? module->cubin.symbols.items[index].name : NULL;
}

static bool relocate_data(SassModule *module, Error *error) {
    for (size_t i = 0; i < module->cubin.sections.count; i++) {
        const CubinSection *section = &module->cubin.sections.items[i];
        if (!module->section_addresses[i])
            continue;
        ARRAY_FOR_EACH(const Relocation, relocation, &section->relocations) {
            unsigned size = relocation->type == RELOCATE_32 ? 4 : 8;
            if ((size == 8 && relocation->type != RELOCATE_64 &&
                 relocation->type != RELOCATE_KERNEL_64 &&
                 relocation->type != RELOCATE_GENERIC_64) ||
                relocation->offset + size > section->size)
                return FAIL(error, NOWHERE, "relocations of type 0x%x in %s are not supported",
                            relocation->type, section->name);
            uint8_t *place = host_pointer(module->section_addresses[i] + relocation->offset);
            store_little_endian(
                place, load_little_endian(place, size) + module_relocated(module, relocation),
                size);
        }
    }
    return true;
}

// CUB picks its tuning by the virtual architecture, and must pick what the code was compiled with.
static void add_kernel(SassModule *module, const CubinSymbol *symbol, unsigned virtual_arch) {
    const Cubin *cubin = &module->cubin;
    const CubinSection *shared = cubin_section(cubin, ".nv.shared.", symbol->name);
    const CubinSection *constants = cubin_section(cubin, ".nv.constant3", "");
    uint64_t reserved = cubin->arch >= FIRST_ARCH_WITH_RESERVE_IN_FRONT ? RESERVED_SHARED_BYTES : 0;
    uint64_t shared_end = max_u64(shared ? shared->size : 0, reserved);
    KernelAttributes attributes = cubin_kernel_attributes(cubin, symbol->name);
    Kernel kernel = {
        .mangled = symbol->name,
        .arch = cubin->arch,
        .virtual_arch = virtual_arch,
        .registers = symbol->registers,
        .static_shared_bytes = (uint32_t)(shared_end - reserved),
        .local_bytes = symbol->stack_bytes,
        .constant_bytes = constants ? (uint32_t)constants->size : 0,
        .barriers = attributes.barriers,
        .max_threads = attributes.max_threads,
        .max_cluster_blocks = attributes.max_cluster_blocks,
        .block = {attributes.block[0], attributes.block[1], attributes.block[2]},
        .needs_cluster = attributes.needs_cluster,
        .blocks_are_clusters = attributes.blocks_are_clusters,
        .cluster = {attributes.cluster[0], attributes.cluster[1], attributes.cluster[2]},
        .parameters = attributes.parameters.items,
        .parameter_count = (uint32_t)attributes.parameters.count,
        .parameter_bytes = attributes.parameter_bytes,
        .module = &module->base,
        .index = module->kernels.count};
    ARRAY_PUSH(&module->base.kernels, kernel);
    ARRAY_PUSH(&module->kernels, (LoadedKernel){attributes, symbol, (uint32_t)shared_end, NULL});
}

bool sass_load(Module *base, const void *image, unsigned arch, Error *error) {
    SassModule *module = (SassModule *)base;
    unsigned virtual_arch = obtain_cubin(image, arch, &module->cubin, error);
    if (failed(error) || !place_sections(module, error) || !relocate_data(module, error))
        return false;
    module->fetch_base = device_reserve_code(base->memory, (uint64_t)module->cubin.sections.count
                                                               << SECTION_ADDRESS_BITS);
    ARRAY_FOR_EACH(const CubinSymbol, symbol, &module->cubin.symbols) {
        uint64_t section = module->section_addresses[symbol->section];
        if (symbol->is_kernel && symbol->section)
            add_kernel(module, symbol, virtual_arch);
        else if (symbol->is_variable && section)
            ARRAY_PUSH(&base->variables,
                       (Variable){symbol->name, section + symbol->value, symbol->size});
    }
    return true;
}

void sass_unload(Module *base) {
    SassModule *module = (SassModule *)base;
    ARRAY_FOR_EACH(LoadedKernel, kernel, &module->kernels) {
        code_free(kernel->code);
        kernel_attributes_free(&kernel->attributes);
    }
    for (size_t i = 0; module->section_addresses && i < module->cubin.sections.count; i++)
        device_release(base->memory, module->section_addresses[i]);
    free(module->section_addresses);
    free(module->kernels.items);
    cubin_free(&module->cubin);
}
