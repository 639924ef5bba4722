// What AMDGPU instructions mean to the checker. The code for each fence and scope is from LLVM's
// "User Guide for AMDGPU Backend", under "Memory Model".
#include "isa/amdgpu/opcode.h"
#include "sim/check/sites.h"

#include <string.h>

static void add_argument(Spans *spans, const Argument *argument, bool takes_masks) {
    if (argument->kind == ARGUMENT_VECTOR)
        spans_add(spans, argument->first, argument->count);
    else if (argument->kind == ARGUMENT_ACCUMULATOR)
        spans_add(spans, VECTOR_REGISTERS + argument->first, argument->count);
    else if (argument->kind == ARGUMENT_SCALAR && takes_masks && argument->first != EXEC)
        spans_add(spans, FIRST_MASK_VALUE + argument->first, 1);
}

// A result comes first. A buffer instruction then has its data, and the others their address.
static void describe_access(const AmdStatement *statement, const MemoryForm *form, Site *site) {
    bool is_buffer = form->route == VIA_BUFFER;
    bool has_result =
        (site->action == ACTION_LOAD && !form->to_lds) || site->action == ACTION_ATOMIC;
    unsigned address = is_buffer ? !form->to_lds : has_result;
    for (unsigned i = 0; i < statement->count; i++)
        add_argument(i == address       ? &site->addresses
                     : !i && has_result ? &site->results
                                        : &site->operands,
                     &statement->arguments[i], !i && has_result);
    bool is_device = is_given(statement, SETTING_SC1) || is_given(statement, SETTING_GLC);
    site->is_strong = is_atomic(site) || is_device || is_given(statement, SETTING_SC0);
    // A workgroup's atomics have the same code as the device's.
    bool is_system = is_given(statement, SETTING_GLC) ||
                     (is_device && (is_atomic(site) || is_given(statement, SETTING_SC0)));
    site->scope = is_system                      ? SCOPE_SYSTEM
                  : is_device || is_atomic(site) ? SCOPE_DEVICE
                                                 : SCOPE_BLOCK;
    AtomicKind kind = form->atomic.kind;
    site->compares = is_atomic(site) && kind == ATOMIC_COMPARE;
    site->exchanges = is_atomic(site) && kind == ATOMIC_EXCHANGE;
    site->is_idempotent = site->compares || site->exchanges || kind == ATOMIC_MIN ||
                          kind == ATOMIC_MAX || kind == ATOMIC_OR || kind == ATOMIC_AND;
    site->ending = form->to_lds ? ENDS_WITH_COPY_GROUP : ENDS_AT_ONCE;
}

static Spread spread_of(const AmdStatement *statement, const AmdForm *form, const Site *site) {
    static const char *const pickers[] = {"v_perm", "v_pack",    "v_bfi",   "v_and_",
                                          "v_or",   "v_lshl_or", "v_align", "v_cvt_pk"};
    const char *name = statement->mnemonic;
    if (starts_with(name, "ds_bpermute"))
        return SPREAD_SHUFFLE;
    if (starts_with(name, "v_cndmask"))
        return site->operands.count > 1 ? SPREAD_ALL : SPREAD_NONE;
    for (size_t i = 0; i < COUNT_OF(pickers); i++) {
        if (starts_with(name, pickers[i]))
            return SPREAD_ALL;
    }
    if (strstr(name, "lane"))
        return SPREAD_NONE;
    return statement->is_dpp || form->family == FAMILY_MATRIX || site->action == ACTION_EXCHANGE
               ? SPREAD_MIXED
               : SPREAD_ANY;
}

// A mask that a comparison has made is followed only as far as a select or a branch on it alone.
static void describe_dataflow(const AmdStatement *statement, const AmdForm *form, Site *site) {
    const char *name = statement->mnemonic;
    if (statement->count && !starts_with(name, "s_cmp"))
        add_argument(&site->results, statement->arguments, true);
    for (unsigned i = starts_with(name, "ds_bpermute") ? 2 : 1; i < statement->count; i++) {
        bool decides =
            starts_with(name, "s_and_saveexec") || (starts_with(name, "v_cndmask") && i == 3);
        add_argument(decides ? &site->conditions : &site->operands, &statement->arguments[i],
                     decides);
    }
    if (starts_with(name, "v_fmac") || starts_with(name, "v_mac"))
        add_argument(&site->operands, statement->arguments, false);
    site->spread = spread_of(statement, form, site);
}

// A branch counts words from the next instruction.
static uint32_t earlier_target(const Launch *launch, const Instruction *branch, uint64_t words) {
    uint64_t pc = branch->pc + branch->size + 4 * (uint64_t)sign_extend(words, 16);
    const Instruction *target = branch;
    while (target > launch->code.items && target->pc > pc)
        target--;
    return (uint32_t)(target - launch->code.items);
}

void describe_amdgpu_site(const Launch *launch, const Instruction *instruction, Site *site) {
    AmdStatement statement;
    AmdForm form;
    if (amdgpu_parse(instruction->text, &statement) || !amdgpu_find_form(&statement, &form))
        return;
    if (form.family == FAMILY_MEMORY)
        describe_access(&statement, &form.memory, site);
    else
        describe_dataflow(&statement, &form, site);
    bool is_fence = starts_with(statement.mnemonic, "buffer_wb");
    site->role = is_fence                                    ? ROLE_FENCE
                 : starts_with(statement.mnemonic, "ds_gws") ? ROLE_GRID_BARRIER
                                                             : ROLE_NONE;
    bool for_system = starts_with(statement.mnemonic, "buffer_wbl2") &&
                      (launch->arch == ARCH_GFX90A || is_given(&statement, SETTING_SC0));
    site->scope = !is_fence ? site->scope : for_system ? SCOPE_SYSTEM : SCOPE_DEVICE;
    if (starts_with(statement.mnemonic, "s_cbranch") || starts_with(statement.mnemonic, "s_branch"))
        site->target = earlier_target(launch, instruction, statement.arguments[0].value);
    site->is_move = starts_with(statement.mnemonic, "v_mov");
    site->is_comparison = starts_with(statement.mnemonic, "v_cmp_");
    site->yields = site->action == ACTION_SLEEP;
}

// Returns `from` if none comes soon.
static size_t next_access(const Launch *launch, const Site *sites, size_t from) {
    enum { NEARBY = 16 };
    for (size_t i = from + 1; i < min_u64(from + NEARBY, launch->code.count); i++) {
        if (launch->code.items[i].access_bytes && launch->code.items[i].space != SPACE_CONSTANT)
            return i;
        if (sites[i].action == ACTION_BARRIER || sites[i].role == ROLE_FENCE)
            break;
    }
    return from;
}

// gfx90a has one L2, so waiting for its stores is all that a wave need do for the whole device. Its
// atomic stores are ordinary ones.
void find_amdgpu_fences(const Launch *launch, Site *sites) {
    for (size_t i = 0; i < launch->code.count; i++) {
        const Instruction *wait = &launch->code.items[i];
        const Site *next =
            &sites[wait->action == ACTION_COUNTER_WAIT ? next_access(launch, sites, i) : i];
        if (next == &sites[i] || !writes_memory(next))
            continue;
        bool is_global = launch->code.items[next - sites].space != SPACE_SHARED;
        bool for_device =
            launch->arch == ARCH_GFX90A && !wait->amounts[COUNTER_GLOBAL] && is_global;
        if (!for_device && (!next->is_strong || wait->amounts[COUNTER_ON_CHIP]))
            continue;
        sites[i].role = ROLE_FENCE;
        sites[i].scope = for_device ? SCOPE_DEVICE : SCOPE_BLOCK;
    }
}
