// Loading a code object, and decoding its kernels.
#include "isa/amdgpu/bundle.h"
#include "isa/amdgpu/decode.h"
#include "sim/exec/amdgpu/running.h"

enum { PAGE_BYTES = 4096 };

static Kernel describe_kernel(AmdModule *module, const AmdKernel *kernel) {
    uint64_t parameter_bytes = 0;
    ARRAY_FOR_EACH(const Parameter, parameter, &kernel->parameters)
        parameter_bytes = max_u64(parameter_bytes, parameter->offset + parameter->size);
    return (Kernel){.mangled = kernel->name,
                    .arch = module->object.arch,
                    .virtual_arch = module->object.arch,
                    .registers = kernel->registers,
                    .scalar_registers = kernel->scalar_registers,
                    .static_shared_bytes = kernel->lds_bytes,
                    .local_bytes = kernel->stack_bytes,
                    .max_threads = kernel->max_threads,
                    .parameters = kernel->parameters.items,
                    .parameter_count = (uint32_t)kernel->parameters.count,
                    .parameter_bytes = (uint32_t)parameter_bytes,
                    .module = &module->base,
                    .index = module->base.kernels.count};
}

// A managed variable's own symbol is a pointer, for the runtime to aim at NAME.managed.
static void add_variable(AmdModule *module, const AmdSymbol *symbol) {
    char *name = format_string("%s.managed", symbol->name);
    const AmdSymbol *managed =
        symbol->size == sizeof(uint64_t) ? code_object_symbol(&module->object, name) : NULL;
    const AmdSymbol *data = managed ? managed : symbol;
    free(name);
    if (managed)
        store_little_endian(host_pointer(module->address + symbol->address),
                            module->address + managed->address, sizeof(uint64_t));
    ARRAY_PUSH(&module->base.variables,
               (Variable){symbol->name, module->address + data->address, data->size});
}

bool amdgpu_load(Module *base, const void *image, unsigned arch, Error *error) {
    AmdModule *module = (AmdModule *)base;
    CodeObject *object = &module->object;
    if (!code_object_of_image(image, module_image_extent(image), arch, object, error))
        return false;
    module->address =
        device_allocate_aligned(base->memory, object->loaded_size, PAGE_BYTES, MEMORY_INTERNAL);
    if (!module->address)
        return FAIL(error, NOWHERE, "there is no room for a code object of %s",
                    label_bytes((double)object->loaded_size).text);
    memcpy(host_pointer(module->address), object->loaded.items, object->loaded.count);
    ARRAY_FOR_EACH(const AmdRelocation, relocation, &object->relocations)
        store_little_endian(host_pointer(module->address + relocation->address),
                            module->address + relocation->target, sizeof(uint64_t));
    ARRAY_FOR_EACH(const AmdSymbol, symbol, &object->symbols) {
        if (!symbol->is_function)
            add_variable(module, symbol);
    }
    ARRAY_FOR_EACH(const AmdKernel, kernel, &object->kernels) {
        Kernel described = describe_kernel(module, kernel);
        ARRAY_PUSH(&base->kernels, described);
    }
    module->code = NEW_ARRAY(AmdCode, object->kernels.count);
    return true;
}

void amd_code_free(AmdCode *code) {
    ARRAY_FOR_EACH(Instruction, instruction, &code->instructions)
        instruction_free(instruction);
    free(code->instructions.items);
    free(code->operations);
    translation_free(&code->translation);
}

void amdgpu_unload(Module *base) {
    AmdModule *module = (AmdModule *)base;
    for (size_t i = 0; i < base->kernels.count; i++)
        amd_code_free(&module->code[i]);
    free(module->code);
    device_release(base->memory, module->address);
    amd_listing_free(&module->listing);
    code_object_free(&module->object);
}

typedef ARRAY(ListedInstruction) Chosen;

// Calls go through registers, so a kernel that makes any is given every function.
static Chosen choose_instructions(const AmdModule *module, const AmdKernel *kernel) {
    const AmdSymbol *symbol = code_object_symbol(&module->object, kernel->name);
    Chosen chosen = {0};
    bool calls = false;
    for (int pass = 0; symbol && pass <= calls; pass++) {
        chosen.count = 0;
        ARRAY_FOR_EACH(const ListedInstruction, listed, &module->listing.instructions) {
            if (listed->address - symbol->address >= symbol->size && (!pass || listed->in_kernel))
                continue;
            calls |= starts_with(listed->text, "s_swappc") || starts_with(listed->text, "s_call");
            ARRAY_PUSH(&chosen, *listed);
        }
    }
    return chosen;
}

static bool acts_in_order(const AmdOperation *operation) {
    if (operation->run == amd_memory)
        return operation->form.memory.atomic.bits && operation->form.memory.route != VIA_LDS;
    return operation->run == amd_grid_barrier || operation->run == amd_send_message;
}

static bool names_exec(const Argument *argument) {
    return argument->kind == ARGUMENT_SCALAR && argument->first <= EXEC + 1 &&
           argument->first + argument->count > EXEC;
}

static bool is_straight(const AmdOperation *operation, const Instruction *instruction) {
    if (operation->run == amd_nothing)
        return instruction->action == ACTION_COMPUTE || instruction->action == ACTION_COUNTER_WAIT;
    return instruction->action == ACTION_COMPUTE && !operation->problem &&
           operation->form.family != FAMILY_MEMORY && operation->form.family != FAMILY_SPECIAL &&
           !operation->form.sets_exec && !names_exec(&operation->result) &&
           !names_exec(&operation->flags);
}

// Operands may lie past the registers that a damaged or hand-written kernel declares.
static unsigned rows_named(const AmdOperation *operation) {
    enum { WIDEST_OPERAND = 32 };
    unsigned rows = operation->result.kind == ARGUMENT_VECTOR ? operation->result.first : 0;
    for (size_t i = 0; i < COUNT_OF(operation->sources); i++) {
        if (operation->sources[i].kind == ARGUMENT_VECTOR && operation->sources[i].first > rows)
            rows = operation->sources[i].first;
    }
    return rows + (operation->form.family == FAMILY_MATRIX ? WIDEST_OPERAND : 4);
}

static void bind_code(AmdCode *code, const Chosen *chosen, const AmdKernel *kernel) {
    code->operations = NEW_ARRAY(AmdOperation, chosen->count);
    code->register_rows = (unsigned)max_u64(min_u64(kernel->registers, MAX_KERNEL_REGISTERS), 1);
    for (size_t i = 0; i < chosen->count; i++) {
        const ListedInstruction *listed = &chosen->items[i];
        const char *problem = NULL;
        Instruction instruction =
            amdgpu_instruction(listed->text, listed->address, listed->size, &problem);
        instruction.line = listed->line;
        instruction.file = listed->file;
        amd_bind(&code->operations[i], &instruction, listed->words, kernel->accumulators);
        instruction.acts_in_order = acts_in_order(&code->operations[i]);
        instruction.is_straight =
            i + 1 < chosen->count && is_straight(&code->operations[i], &instruction);
        ARRAY_PUSH(&code->instructions, instruction);
        code->register_rows =
            (unsigned)max_u64(code->register_rows, rows_named(&code->operations[i]));
    }
    for (AmdOperation *operation = code->operations; operation < code->operations + chosen->count;
         operation++) {
        if (operation->form.action == ACTION_BRANCH)
            operation->target = amd_index_of(
                code->operations, chosen->count,
                operation->next_pc + 4 * (uint64_t)sign_extend(operation->words[0], 16));
    }
    code->operations[chosen->count - 1].may_stop_wave = true;
    code->entry = amd_index_of(code->operations, chosen->count, kernel->entry);
}

const AmdCode *amd_code_of(AmdModule *module, size_t index, Error *error) {
    AmdCode *code = &module->code[index];
    const AmdKernel *kernel = &module->object.kernels.items[index];
    if (code->operations)
        return code;
    if (!module->listing.text.count && !amd_listing_build(&module->listing, &module->object, error))
        return NULL;
    Chosen chosen = choose_instructions(module, kernel);
    if (chosen.count)
        bind_code(code, &chosen, kernel);
    free(chosen.items);
    if (code->operations && code->entry != UINT32_MAX)
        return code;
    error_set(error, NOWHERE, "the code object is damaged: %s has no code at its entry",
              kernel->name);
    return NULL;
}
