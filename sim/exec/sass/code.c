#include "sim/exec/sass/code.h"

#include "isa/sass/semantics/atomic.h"
#include "isa/sass/semantics/image_table.h"
#include "isa/sass/semantics/quads.h"
#include "isa/sass/semantics/signals.h"
#include "isa/sass/semantics/special_registers.h"

// In registers. Only fragments of matrices are more than eight.
static unsigned widest_operand(const Operation *operation) {
    const SassMma *mma = &operation->mma;
    return (unsigned)max_u64(max_u64(max_u64(mma->a_registers, mma->c_registers), operation->count),
                             8);
}

// Code is disassembled as it is stored, so that the cache does not depend on addresses, and its
// immediates are set afterwards. Returns why that cannot be done, or NULL.
static const char *relocate(const SassModule *module, const Relocation *relocation,
                            Statement *statement) {
    Term *immediate = statement->terms;
    while (immediate < statement->terms + statement->count && immediate->kind != TERM_IMMEDIATE)
        immediate++;
    uint64_t value = module_relocated(module, relocation);
    bool is_entry_size =
        ends_with(module->cubin.symbols.items[relocation->symbol].name, "refDescSize");
    if (is_entry_size && is_before_volta(module->cubin.arch))
        return "of a texture or surface, only the size can be asked";
    if (immediate == statement->terms + statement->count)
        return "its relocation is not supported";
    if (is_entry_size)
        immediate->value = IMAGE_ENTRY_BYTES;
    else if (relocation->type == RELOCATE_LOW_32 || relocation->type == RELOCATE_LOW_32_SM60 ||
             relocation->type == RELOCATE_KERNEL_LOW_32)
        immediate->value = (uint32_t)value;
    else if (relocation->type == RELOCATE_HIGH_32 || relocation->type == RELOCATE_HIGH_32_SM60 ||
             relocation->type == RELOCATE_KERNEL_HIGH_32)
        immediate->value = value >> 32;
    else if (relocates_call(relocation))
        immediate->value = value;
    else
        return "its relocation is not supported";
    return NULL;
}

static void relocate_listing(const SassModule *module, Listing *listing) {
    ARRAY_FOR_EACH(const ListedFunction, function, &listing->functions) {
        ARRAY_FOR_EACH(const Relocation, relocation,
                       &module->cubin.sections.items[function->section].relocations) {
            size_t index = function->first + sass_index_at(listing->arch, relocation->offset);
            if (index < listing->count && !listing->problems[index])
                listing->problems[index] =
                    relocate(module, relocation, &listing->statements[index]);
        }
    }
}

static unsigned highest_register(const Statement *statement) {
    unsigned highest = 0;
    for (const Term *term = statement->terms; term < statement->terms + statement->count; term++) {
        bool names_register = term->kind == TERM_REGISTER || term->kind == TERM_ADDRESS ||
                              term->kind == TERM_CONSTANT;
        if (names_register && term->reg != ZERO_REGISTER && term->reg > highest)
            highest = term->reg;
    }
    return highest;
}

// No instruction writes more than eight, from one that it names.
static unsigned uniforms_reached(const Statement *statement) {
    unsigned count = 0;
    for (const Term *term = statement->terms; term < statement->terms + statement->count; term++) {
        if (term->kind == TERM_UNIFORM && term->reg != ZERO_REGISTER)
            count = (unsigned)max_u64(count, term->reg + 8U);
    }
    return count;
}

static bool may_call_driver(const Operation *operation) {
    return (operation->run == run_call || operation->run == run_push_and_call) &&
           has_modifier(operation, MOD_ABS);
}

static bool acts_in_order(const Operation *operation) {
    if (operation->run == run_bulk_copy || operation->run == run_tensor_store)
        return operation->space == SPACE_GLOBAL && names_reduction(&(Step){.operation = operation});
    return may_call_driver(operation) || operation->run == run_take_work ||
           operation->run == run_uniform_atomic || operation->run == run_surface_reduction ||
           (operation->run == run_atomic && operation->space != SPACE_SHARED);
}

static bool is_straight(const Operation *operation, const Instruction *instruction) {
    if (operation->guard != TRUE_PREDICATE || operation->guard_inverted || operation->problem ||
        operation->is_collective || instruction->action != ACTION_COMPUTE)
        return false;
    if (operation->run == run_read_special || operation->run == run_read_special_pair)
        return operation->sources[0].value < SPECIAL_CLOCK;
    const uint64_t others = bit(UNIT_BRANCH) | bit(UNIT_SPECIAL) | bit(UNIT_LSU) | bit(UNIT_TMEM);
    return instruction->writes.count && !(others & bit(instruction->unit));
}

// Plain arithmetic writes a pair at most.
static unsigned rows_written(const Code *code) {
    unsigned rows = 0;
    for (size_t i = 0; i < code->listing.count; i++) {
        const Instruction *instruction = &code->listing.instructions[i];
        const Operation *operation = &code->operations[i];
        unsigned words = (unsigned)max_u64(instruction->access_bytes / sizeof(uint32_t), 2);
        if (instruction->unit == UNIT_TENSOR || instruction->unit == UNIT_TMEM ||
            instruction->through_texture_unit || operation->count || words > 4)
            return code->register_rows;
        if (operation->result.kind == TERM_REGISTER && operation->result.reg != ZERO_REGISTER)
            rows = (unsigned)max_u64(rows, operation->result.reg + words);
    }
    return rows;
}

// A kernel loads its stack pointer, and moves it once if it has a frame. Only alloca does more.
static bool uses_alloca(const Code *code, const CubinSymbol *kernel) {
    unsigned writes = 0;
    for (size_t i = 0; i < code->listing.count; i++)
        writes += code->operations[i].result.kind == TERM_REGISTER &&
                  code->operations[i].result.reg == STACK_POINTER;
    return writes > (kernel->stack_bytes ? 2U : 1U);
}

const Code *code_of(const SassModule *module, LoadedKernel *kernel, Error *error) {
    if (kernel->code)
        return kernel->code;

    Code *code = NEW(Code);
    Listing *listing = &code->listing;
    if (!listing_build(listing, &module->cubin, kernel->symbol, error)) {
        code_free(code);
        return NULL;
    }
    relocate_listing(module, listing);
    code->operations = NEW_ARRAY(Operation, listing->count);
    // The driver's functions use the registers of the calling convention, named in the code or not.
    code->register_rows = 24;
    for (size_t i = 0; i < listing->count; i++) {
        operation_bind(&code->operations[i], &listing->statements[i], &listing->instructions[i],
                       listing->arch, listing->problems[i]);
        code->register_rows =
            (unsigned)max_u64(code->register_rows, highest_register(&listing->statements[i]) +
                                                       widest_operand(&code->operations[i]));
        code->uniform_registers =
            (unsigned)max_u64(code->uniform_registers, uniforms_reached(&listing->statements[i]));
        code->has_dynamic_stack |= code->operations[i].run == run_call ||
                                   code->operations[i].run == run_push_and_call ||
                                   has_modifier(&code->operations[i], MOD_RETURN);
        listing->instructions[i].acts_in_order = acts_in_order(&code->operations[i]);
        listing->instructions[i].may_call_host = may_call_driver(&code->operations[i]);
        code->allocates_columns |= code->operations[i].run == run_allocate_columns;
        code->cancels_clusters |= code->operations[i].run == run_take_work;
    }
    code->has_dynamic_stack |= uses_alloca(code, kernel->symbol);
    code->written_rows = code->has_dynamic_stack ? code->register_rows : rows_written(code);
    find_quad_operations(code->operations, listing->count);
    find_mbarrier_waits(code->operations, listing->count);
    find_mbarrier_stores(code->operations, listing->instructions, listing->count);
    for (size_t i = 0; i + 1 < listing->count; i++)
        listing->instructions[i].is_straight =
            is_straight(&code->operations[i], &listing->instructions[i]);
    code->operations[listing->count - 1].may_stop_warp = true;
    free(listing->statements);
    listing->statements = NULL;
    return kernel->code = code;
}

Shortcut *shortcuts_for_launch(Code *code, const Machine *machine) {
    size_t count = code->listing.count;
    Shortcut *shortcuts = NEW_ARRAY(Shortcut, count);
    for (uint32_t i = 0; i < count; i++)
        shortcuts[i] = code->shortcuts && !code->shortcuts[i].reads_constants
                           ? code->shortcuts[i]
                           : shortcut_for(&code->operations[i], i, code->register_rows, machine);
    if (!code->shortcuts)
        code->shortcuts = memcpy(NEW_ARRAY(Shortcut, count), shortcuts, count * sizeof *shortcuts);
    return shortcuts;
}

void code_free(Code *code) {
    if (!code)
        return;
    for (size_t i = 0; code->operations && i < code->listing.count; i++)
        operation_free(&code->operations[i]);
    free(code->operations);
    free(code->shortcuts);
    translation_free(&code->translation);
    listing_free(&code->listing);
    free(code);
}
