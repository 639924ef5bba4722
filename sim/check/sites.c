#include "sim/check/sites.h"

#include <string.h>

// Idioms are looked for within this many instructions.
enum { NEARBY = 48 };

void spans_add(Spans *spans, unsigned first, unsigned count) {
    if (count && first + count <= VALUE_COUNT && spans->count < MOST_SPANS)
        spans->items[spans->count++] = (Span){(uint16_t)first, (uint16_t)count};
}

static Ending ending_of(const Instruction *instruction) {
    switch (instruction->action) {
    case ACTION_ASYNC_COPY:
        return ENDS_WITH_COPY_GROUP;
    case ACTION_BULK_COPY: // unless it is a store, as its record will say
    case ACTION_MBARRIER_SIGNAL:
        return ENDS_WITH_MBARRIER;
    case ACTION_GROUP_MMA:
        return ENDS_WITH_MMA_GROUP;
    case ACTION_QUEUED_MMA:
        return ENDS_WITH_COMMIT;
    default:
        return instruction->unit != UNIT_TMEM       ? ENDS_AT_ONCE
               : instruction->action == ACTION_LOAD ? ENDS_WITH_LOAD_WAIT
                                                    : ENDS_WITH_STORE_WAIT;
    }
}

static bool is_barrier(const Site *site) {
    return site->action == ACTION_BARRIER || site->action == ACTION_BARRIER_ARRIVE ||
           site->action == ACTION_CLUSTER_ARRIVE || site->action == ACTION_MBARRIER_SIGNAL;
}

// The next that writes memory or is a barrier, or NULL.
static Site *next_effect(Sites *sites, size_t from) {
    size_t end = min_u64(from + NEARBY, sites->sites.count);
    for (Site *site = &sites->sites.items[from + 1]; site < sites->sites.items + end; site++) {
        if (writes_memory(site) || is_barrier(site))
            return site;
    }
    return NULL;
}

// The first turn of the loop may have been peeled off, and put some way from it.
static void find_peeled_polls(const Launch *launch, Sites *sites, size_t poll) {
    Site *all = sites->sites.items;
    size_t reach = all[poll].line ? 4 * NEARBY : NEARBY / 2;
    for (size_t i = poll - min_u64(poll, reach); i < min_u64(poll + reach, sites->sites.count);
         i++) {
        if (all[i].line == all[poll].line &&
            strcmp(launch->code.items[i].opcode, launch->code.items[poll].opcode) == 0 &&
            (all[i].is_strong || launch->code.items[i].space == SPACE_SHARED))
            all[i].is_poll = all[i].is_strong = true;
    }
}

// A short loop that polls memory writes nothing else. A volatile load of shared memory looks like
// any other, but its loop has a yield.
static void find_polls(const Launch *launch, Sites *sites, size_t branch) {
    Site *all = sites->sites.items;
    size_t first = all[branch].target;
    if (first >= branch || branch - first > NEARBY)
        return;
    bool yields = false;
    for (size_t i = first; i < branch; i++) {
        if ((writes_memory(&all[i]) && all[i].action != ACTION_ATOMIC) || is_barrier(&all[i]))
            return;
        yields |= all[i].yields;
    }
    for (size_t i = first; i < branch; i++) {
        all[i].is_strong |=
            yields && all[i].action == ACTION_LOAD && launch->code.items[i].space == SPACE_SHARED;
        all[i].is_poll = all[i].is_strong;
        if (all[i].is_poll)
            find_peeled_polls(launch, sites, i);
    }
}

static void find_idioms(const Launch *launch, Sites *sites) {
    for (size_t i = 0; i < sites->sites.count; i++) {
        Site *site = &sites->sites.items[i];
        // Pascal's __syncthreads() ends with a fence, which is for no flag.
        if (site->role == ROLE_FENCE && site->scope == SCOPE_BLOCK && !sites->is_amd &&
            sites->is_lockstep && i && site[-1].action == ACTION_BARRIER)
            site->role = ROLE_NONE;
        bool may_lead = site->role == ROLE_FENCE || site->action == ACTION_LOAD;
        Site *next = may_lead ? next_effect(sites, i) : NULL;
        if (next && site->role == ROLE_FENCE)
            next->follows_fence = true;
        site->is_retried = next && site->action == ACTION_LOAD && next->compares;
        site->is_plain = (site->action == ACTION_COMPUTE || site->action == ACTION_BRANCH ||
                          site->action == ACTION_CONVERGE) &&
                         site->role == ROLE_NONE && !site->is_collective && !site->is_comparison;
        find_polls(launch, sites, i);
    }
}

static void survey(const Launch *launch, Sites *sites) {
    bool has_fences = false;
    for (size_t i = 0; i < sites->sites.count; i++) {
        const Site *site = &sites->sites.items[i];
        const Instruction *instruction = &launch->code.items[i];
        bool acquires =
            site->is_strong && site->action != ACTION_STORE && site->action != ACTION_REDUCE;
        bool is_shared = instruction->space == SPACE_SHARED;
        has_fences |= site->role == ROLE_FENCE || site->role == ROLE_GRID_BARRIER;
        sites->has_system_fence |= site->role == ROLE_FENCE && site->scope == SCOPE_SYSTEM;
        sites->has_mbarriers_in_memory |= site->is_mbarrier;
        sites->triggers |= site->action == ACTION_RELEASE_NEXT_KERNEL;
        sites->has_barriers |= site->action == ACTION_BARRIER;
        sites->has_global_flags |= (acquires && !is_shared) || site->role == ROLE_GRID_BARRIER;
        sites->has_shared_flags |=
            (is_shared && site->follows_fence && (site->is_strong || !sites->is_amd)) ||
            (acquires && instruction->space == SPACE_GENERIC);
        sites->has_hidden_writes |= site->ending != ENDS_AT_ONCE ||
                                    (site->action == ACTION_STORE && instruction->passes > 1);
    }
    sites->has_global_flags &= has_fences;
    sites->has_shared_flags &= has_fences;
    sites->can_acquire = sites->has_global_flags || sites->has_shared_flags;
}

Sites *sites_create(const Launch *launch) {
    Sites *sites = NEW(Sites);
    sites->mangled = copy_string(launch->mangled);
    sites->is_amd = isa_of(launch->arch) == ISA_AMDGPU;
    sites->is_lockstep = sites->is_amd || !arch_has(launch->arch, HAS_INDEPENDENT_THREADS);
    ARRAY_RESERVE(&sites->sites, launch->code.count);
    ARRAY_FOR_EACH(const Instruction, instruction, &launch->code) {
        const char *name =
            instruction->file || !instruction->line ? instruction->file : launch->source_name;
        uint32_t file = name ? name_table_add(&sites->files, name) : 0;
        Site site = {.text = copy_string(instruction->text),
                     .file = name ? sites->files.names.items[file] : NULL,
                     .pc = instruction->pc,
                     .line = instruction->line,
                     .access_bytes = instruction->access_bytes,
                     .action = instruction->action,
                     .ending = ending_of(instruction),
                     .target = UINT32_MAX};
        (sites->is_amd ? describe_amdgpu_site : describe_sass_site)(launch, instruction, &site);
        ARRAY_PUSH(&sites->sites, site);
    }
    if (sites->is_amd)
        find_amdgpu_fences(launch, sites->sites.items);
    find_idioms(launch, sites);
    survey(launch, sites);
    return sites;
}

void sites_free(Sites *sites) {
    ARRAY_FOR_EACH(Site, site, &sites->sites)
        free(site->text);
    free(sites->sites.items);
    name_table_free(&sites->files);
    free(sites->mangled);
    free(sites);
}
