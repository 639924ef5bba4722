// What an SM tells and asks its plug-ins.
#include "sim/core/state.h"

#include <inttypes.h>

struct SmPlugins {
    NodeHooks *hooks;
    bool observes;                     // instructions
    unsigned parked;                   // a bit for each sub-core
    Cycle refused_since[MAX_SUBCORES]; // NEVER if its last choice was a warp
    uint32_t held_pick[MAX_SUBCORES];  // of a cycle in which it has paused, or LANESIM_NONE
    LanesimReadyWarp ready[MAX_SUBCORE_WARPS];
};

SmPlugins *plugins_for_sm(NodeHooks *hooks) {
    if (!hooks->is_plugged)
        return NULL;
    SmPlugins *plugins = NEW(SmPlugins);
    plugins->hooks = hooks;
    ARRAY_FOR_EACH(const Instance, instance, &hooks->instances)
        plugins->observes |= instance->policy.hooks->issue != NULL;
    for (size_t i = 0; i < MAX_SUBCORES; i++) {
        plugins->refused_since[i] = NEVER;
        plugins->held_pick[i] = LANESIM_NONE;
    }
    return plugins;
}

LanesimOrigin origin_of(const Warp *warp, const Op *op) {
    const Sm *sm = warp->subcore->sm;
    return (LanesimOrigin){warp->grid->launch->id,
                           warp->block->source->index,
                           op ? op->pc : 0,
                           sm->node.id,
                           warp->index,
                           (uint16_t)(warp - sm->warps)};
}

// What one sub-core does may be what the policy was waiting for in another.
static void ask_parked_again(const Sm *sm, Cycle now) {
    FOR_EACH_BIT(index, sm->plugins->parked) {
        Subcore *subcore = &sm->subcores[index];
        subcore->due = min_u64(subcore->due, next_issue_cycle(subcore, now + 1));
    }
}

// What the scheduler counts is charged to the kernel of the first ready warp.
static uint32_t ask_scheduler(Subcore *subcore, WarpMask ready, Cycle now) {
    const Sm *sm = subcore->sm;
    SmPlugins *plugins = sm->plugins;
    FOR_EACH_BIT(position, sm->scheduler->policy.file ? ready : 0) {
        const Warp *warp = subcore->warps[position];
        bool loads = goes_to_lsu(warp->op) && warp->op->instruction->space != SPACE_SHARED &&
                     (warp->op->action == ACTION_LOAD || warp->op->action == ACTION_ASYNC_COPY);
        plugins->ready[position] =
            (LanesimReadyWarp){origin_of(warp, warp->op), min_u64(warp->charged, now), loads};
    }
    subcore->view.warps = plugins->ready;
    hooks_serve(plugins->hooks, subcore->warps[lowest_bit(ready)]->grid->counters, now);
    uint32_t position = sm->pick_warp(&sm->scheduler->node, &subcore->view, ready);
    if (position == LANESIM_NONE || (position < MAX_SUBCORE_WARPS && (ready & bit(position))))
        return position;
    instance_fail(sm->scheduler,
                  "picked position %u, which is not one of the ready warps 0x%" PRIx64, position,
                  ready);
    return lowest_bit(ready);
}

// A sub-core that pauses comes back for the same cycle, and the policy must not see that.
uint32_t plugins_pick(Subcore *subcore, WarpMask ready, Cycle now) {
    const Sm *sm = subcore->sm;
    SmPlugins *plugins = sm->plugins;
    uint32_t *held = &plugins->held_pick[subcore->index];
    uint32_t position = *held != LANESIM_NONE ? *held : ask_scheduler(subcore, ready, now);
    bool is_warp = position != LANESIM_NONE;
    *held = is_warp && subcore->warps[position]->op->acts_in_order && sm->stores_held
                ? position
                : LANESIM_NONE;
    Cycle *since = &plugins->refused_since[subcore->index];
    *since = is_warp ? NEVER : min_u64(*since, now);
    plugins->parked &= ~(1U << subcore->index);
    if (is_warp)
        ask_parked_again(sm, now);
    else if (now - *since >= STARVATION_CYCLES)
        plugins->parked |= 1U << subcore->index;
    return position;
}

bool plugins_is_parked(const Subcore *subcore) {
    return subcore->sm->plugins->parked >> subcore->index & 1;
}

bool plugins_starve(const Warp *warp) {
    const Subcore *subcore = warp->subcore;
    return subcore->sm->scheduler->policy.file && (subcore->eligible & bit(warp->position)) &&
           (plugins_is_parked(subcore) || subcore->sm->now >= warp->charged + STARVATION_CYCLES);
}

void plugins_begin_warp(Warp *warp, Cycle now) {
    const SmPlugins *plugins = warp->subcore->sm->plugins;
    LanesimOrigin origin = origin_of(warp, NULL);
    warp->observed = plugins->observes;
    warp->defers &= !plugins->observes;
    hooks_serve(plugins->hooks, warp->grid->counters, now);
    HOOKS_TELL(plugins->hooks, begin_warp, &origin)
}

void plugins_end_warp(const Warp *warp, Cycle now) {
    const Sm *sm = warp->subcore->sm;
    LanesimOrigin origin = origin_of(warp, warp->op);
    hooks_serve(sm->plugins->hooks, warp->grid->counters, now);
    HOOKS_TELL(sm->plugins->hooks, end_warp, &origin)
    ask_parked_again(sm, now);
}

static LanesimSpace space_of(const Addresses *addresses) {
    switch (addresses->lanes ? addresses->space : SPACE_NONE) {
    case SPACE_GLOBAL:
        return LANESIM_GLOBAL;
    case SPACE_LOCAL:
        return LANESIM_LOCAL;
    case SPACE_SHARED:
        return LANESIM_SHARED;
    case SPACE_CONSTANT:
        return LANESIM_CONSTANT;
    default:
        return LANESIM_NO_MEMORY;
    }
}

void plugins_issue(const Warp *warp, const Op *op, const Record *record, Cycle now) {
    NodeHooks *hooks = warp->subcore->sm->plugins->hooks;
    const Instruction *instruction = op->instruction;
    uint64_t addresses[WIDEST_WARP] = {0};
    LanesimRecord told = {.origin = origin_of(warp, op),
                          .text = instruction->text,
                          .opcode = instruction->opcode,
                          .active = record->active,
                          .enabled = record->guard,
                          .space = space_of(&record->addresses),
                          .addresses = addresses};
    if (told.space != LANESIM_NO_MEMORY) {
        told.bytes = instruction->access_bytes;
        told.accessing = record->addresses.lanes;
    }
    FOR_EACH_BIT(lane, told.accessing)
        addresses[lane] = lane_address(&record->addresses, (unsigned)lane);
    hooks_serve(hooks, warp->grid->counters, now);
    HOOKS_TELL(hooks, issue, &told)
}
