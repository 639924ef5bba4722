// Constant bank 0: what the driver tells a kernel about its launch. The offsets are those that
// nvcc's code reads.
#include "isa/sass/semantics/formats.h"
#include "isa/sass/semantics/image_table.h"
#include "sim/exec/sass/running.h"

#include <string.h>

#define ABSENT UINT16_MAX

enum { GRID_WORKSPACE_BYTES = 16 };

typedef struct {
    unsigned first_arch;
    uint16_t block_size, grid_size, stack_pointer;
    uint16_t shared_window, local_window, generic_constants, generic_parameters;
    uint16_t dynamic_shared, grid_id, sm_count, grid_workspace, reserved_shared;
    uint16_t cluster_size, cluster_reciprocals, cluster_counts, cluster_blocks, has_clusters;
    uint16_t parameters_end, all_shared, reserved_end, second_reserved;
    uint16_t texture_table, surface_table;
} BankLayout;

static const BankLayout layouts[] = {
    {100,   0x360, 0x370, 0x37c, ABSENT, 0x2f8, 0x120, 0x348, 0x2ac, 0x140, 0x2d0, 0x254,
     0x16c, 0x2a0, 0x2b0, 0x2c0, 0x2cc,  0x36c, 0x350, 0x2bc, 0x278, 0x27c, 0x150, 0x160},
    {90,    0x00,  0x0c,  0x28,  ABSENT, 0x20,  0xd0,  0x198, 0x2c, 0x30, 0x10c, 0x44,
     0x114, 0x144, 0x150, 0x15c, 0x188,  0x140, 0x1a0, 0x13c, 0x68, 0x6c, 0xf0,  0x100},
    {80,    0x00,   0x0c,   0x28,   0x18,   0x20,   0x50,  0x40,   0x2c,  0x30,  0x10c, 0x8c,
     0x114, ABSENT, ABSENT, ABSENT, ABSENT, ABSENT, 0x12c, ABSENT, 0x120, 0x124, 0x70,  0x80},
    {70,     0x00,   0x0c,   0x28,   0x18,   0x20,   0x50,  0x40,   0x2c,   0x30,   0x10c, 0x8c,
     ABSENT, ABSENT, ABSENT, ABSENT, ABSENT, ABSENT, 0x114, ABSENT, ABSENT, ABSENT, 0x70,  0x80},
    {0,      0x08,   0x14,   0x20,   ABSENT, ABSENT, 0xd0,   ABSENT,
     0xfc,   0x28,   ABSENT, 0x34,   ABSENT, ABSENT, ABSENT, ABSENT,
     ABSENT, ABSENT, ABSENT, ABSENT, ABSENT, ABSENT, ABSENT, ABSENT},
};

enum { LARGEST_LAYOUT = 0x380 };
// Pascal keeps the high words of the two windows apart from their low ones, which are 0.
enum { PASCAL_WINDOW_TOPS = 0x100 };

static void put(uint8_t *bank, unsigned offset, uint64_t value, unsigned size) {
    if (offset != ABSENT)
        store_little_endian(bank + offset, value, size);
}

static void put_dim3(uint8_t *bank, unsigned offset, Dim3 size) {
    const uint32_t words[] = {size.x, size.y, size.z};
    if (offset != ABSENT)
        memcpy(bank + offset, words, sizeof words);
}

static void point_at_banks(SassExecutor *executor) {
    const SassModule *module = executor->module;
    for (unsigned bank = 1; bank < CONSTANT_BANKS; bank++) {
        char name[32];
        int length = snprintf(name, sizeof name, ".nv.constant%u.", bank);
        const CubinSection *section =
            cubin_section(&module->cubin, name, executor->base.request.command->kernel->mangled);
        name[length - 1] = '\0';
        section = section ? section : cubin_section(&module->cubin, name, "");
        if (section)
            executor->machine.banks[bank] = (ConstantBank){
                host_pointer(module->section_addresses[section - module->cubin.sections.items]),
                (uint32_t)round_up(section->size, 4)};
    }
}

// Code divides by multiplying with this float and truncating, so it is rounded up.
static uint32_t reciprocal(uint32_t size) {
    float value = 1.0F / (float)size;
    return bits_of_float(value) + ((double)value * size < 1);
}

// Before sm_90, code adds the parameters' offsets to the address of the bank.
static void describe_parameters(const SassExecutor *executor, const BankLayout *at, uint8_t *bank) {
    const KernelAttributes *attributes = &executor->kernel->attributes;
    uint64_t address = executor->base.launch_memory;
    uint64_t end = attributes->parameter_base + attributes->parameter_bytes;
    bool has_addresses = at->first_arch >= 90;
    put(bank, at->generic_parameters, address + (has_addresses ? attributes->parameter_base : 0),
        8);
    put(bank, at->parameters_end, has_addresses ? address + end : end, has_addresses ? 8 : 4);
}

// Cooperative groups keep the state of large tiles at the second offset in the reserved bytes.
static void describe_shared_memory(const SassExecutor *executor, const BankLayout *at,
                                   uint8_t *bank) {
    uint32_t all = executor->machine.allocated_shared_bytes;
    uint32_t start =
        at->first_arch >= FIRST_ARCH_WITH_RESERVE_IN_FRONT ? 0 : all - RESERVED_SHARED_BYTES;
    put(bank, at->reserved_shared, RESERVED_SHARED_BYTES, 4);
    put(bank, at->all_shared, all, 4);
    put(bank, at->reserved_end, start + RESERVED_SHARED_BYTES, 4);
    put(bank, at->second_reserved, start + TILE_SCRATCH_OFFSET, 4);
}

static void describe_launch(const SassExecutor *executor, const BankLayout *at, uint8_t *bank,
                            uint64_t workspace) {
    const LaunchRequest *request = &executor->base.request;
    Dim3 cluster = executor->base.base.launch.cluster;
    put_dim3(bank, at->block_size, request->command->block);
    put_dim3(bank, at->grid_size, request->command->grid);
    put(bank, at->stack_pointer, executor->machine.base.stack_bytes, 4);
    put(bank, at->shared_window, SHARED_WINDOW, 8);
    put(bank, at->local_window, LOCAL_WINDOW, 8);
    if (is_before_volta(request->command->kernel->arch))
        put(bank, PASCAL_WINDOW_TOPS, SHARED_WINDOW >> 32 | LOCAL_WINDOW, 8);
    put(bank, at->generic_constants, (uintptr_t)executor->machine.banks[3].data, 8);
    describe_parameters(executor, at, bank);
    describe_shared_memory(executor, at, bank);
    put(bank, at->dynamic_shared, request->command->dynamic_shared_bytes, 4);
    put(bank, at->grid_id, request->command->launch, 8);
    put(bank, at->texture_table, TEXTURE_TABLE, 8);
    put(bank, at->surface_table, SURFACE_TABLE, 8);
    put(bank, at->sm_count, request->sm_count, 4);
    put(bank, at->grid_workspace, workspace >> 32, 4);
    put(bank, at->grid_workspace + 4U, workspace, 4);
    put(bank, at->has_clusters, volume(request->command->cluster) != 0, 4);
    put_dim3(bank, at->cluster_size, cluster);
    put_dim3(bank, at->cluster_reciprocals,
             (Dim3){reciprocal(cluster.x), reciprocal(cluster.y), reciprocal(cluster.z)});
    put_dim3(bank, at->cluster_counts,
             (Dim3){request->command->grid.x / cluster.x, request->command->grid.y / cluster.y,
                    request->command->grid.z / cluster.z});
    put(bank, at->cluster_blocks, volume(cluster), 4);
}

static const BankLayout *layout_for(const Executor *executor) {
    const BankLayout *layout = layouts;
    while (executor->request.command->kernel->arch < layout->first_arch)
        layout++;
    return layout;
}

bool reads_grid_id(const Executor *executor) {
    const Code *code = ((const SassExecutor *)executor)->code;
    for (size_t i = 0; i < code->listing.count; i++) {
        const Operation *operation = &code->operations[i];
        for (const Term *term = operation->sources;
             term < operation->sources + operation->source_count; term++) {
            if (term->kind == TERM_CONSTANT && !term->bank &&
                term->value == layout_for(executor)->grid_id)
                return true;
        }
    }
    return false;
}

bool set_up_constants(SassExecutor *executor, Error *error) {
    const LaunchRequest *request = &executor->base.request;
    const BankLayout *layout = layout_for(&executor->base);
    uint32_t parameters = executor->kernel->attributes.parameter_base;
    uint64_t size =
        round_up(max_u64(parameters + request->command->kernel->parameter_bytes, LARGEST_LAYOUT),
                 GRID_WORKSPACE_BYTES);
    // It is in device memory because kernels can take the address of a parameter.
    uint8_t *bank = executor_launch_memory(&executor->base, size + GRID_WORKSPACE_BYTES, error);
    if (!bank)
        return false;
    executor->machine.banks[0] = (ConstantBank){bank, (uint32_t)size};
    point_at_banks(executor);
    describe_launch(executor, layout, bank,
                    request->command->cooperative ? executor->base.launch_memory + size : 0);
    if (request->command->kernel->parameter_bytes)
        memcpy(bank + parameters, request->command->data,
               request->command->kernel->parameter_bytes);
    return true;
}
