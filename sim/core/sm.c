// The SM as a whole: its parts, and its event loop.
#include "sim/core/state.h"

#include <inttypes.h>

enum { BUSY_WINDOW = 48 };

static void destroy(Node *node) {
    Sm *sm = (Sm *)node;
    fetches_free(sm);
    lsu_free(&sm->lsu);
    pool_free(&sm->tma.copies);
    for (const Block *block = sm->blocks; block < sm->blocks + sm->config->sm_max_blocks; block++) {
        free(block->lists.warps.items);
        free(block->lists.mbarriers.items);
        free(block->lists.waiters.items);
    }
    for (Warp *warp = sm->warps; warp < sm->warps + sm->warp_count; warp++) {
        divergence_free(&warp->divergence);
        free(warp->slots);
        free(warp->slot_owners);
    }
    for (size_t owner = 0; owner < MOST_GRIDS; owner++)
        free(sm->grids[owner]);
    free(sm->plugins);
    free(sm->subcores);
    free(sm->blocks);
    free(sm->warps);
}

static void flush(Node *node) {
    fetches_forget_code((Sm *)node);
}

static void take_messages(Sm *sm, Mailbox *starts, Mailbox *signals, Cycle now) {
    while (cycle_at(mailbox_next(starts)) == now) {
        Message message = mailbox_take(starts);
        block_start(sm, &message, now);
    }
    while (cycle_at(mailbox_next(signals)) == now) {
        Message message = mailbox_take(signals);
        signals_receive(sm, &message, now);
    }
}

// False if one has paused.
static bool step_subcores(Sm *sm, uint64_t due) {
    FOR_EACH_BIT(index, due) {
        if (!subcore_step(&sm->subcores[index], sm->now)) {
            sm->paused_subcores = due & ~low_bits((unsigned)index);
            return false;
        }
    }
    return true;
}

void sm_hold_stores(Sm *sm) {
    sm->stores_held = true;
}

bool sm_resume(Sm *sm) {
    uint64_t due = sm->paused_subcores;
    sm->paused_subcores = 0;
    sm->stores_held = false;
    return due && step_subcores(sm, due);
}

// The warps have left the host's cache since the last window. Asking for all of them at once takes
// far less time than missing on each.
static void prefetch_warps(const Sm *sm) {
    for (size_t word = 0; word < COUNT_OF(sm->warps_taken); word++) {
        FOR_EACH_BIT(offset, sm->warps_taken[word]) {
            const Warp *warp = &sm->warps[64 * word + offset];
            for (size_t at = 0; at < offsetof(Warp, block); at += HOST_LINE_BYTES)
                host_prefetch((const char *)warp + at);
            host_prefetch(warp->slots);
        }
    }
}

static Tick run(Node *node, Tick until) {
    Sm *sm = (Sm *)node;
    Mailbox *starts = node_mailbox(node, BOX_REQUESTS);
    Mailbox *signals = node_mailbox(node, BOX_PASSED_ON);
    Subcore *const end = sm->subcores + sm->config->sm_subcores;
    l1_prefetch(&sm->lsu.l1, until);
    if (sm->steps >= BUSY_WINDOW)
        prefetch_warps(sm);
    sm->steps = 0;
    for (Cycle limit = cycle_at(until);;) {
        Cycle next_message = cycle_at(min_u64(mailbox_next(starts), mailbox_next(signals)));
        Cycle next_access = lsu_due(&sm->lsu);
        Cycle now = min_u64(min_u64(next_message, next_access), sm->tma.due);
        for (const Subcore *subcore = sm->subcores; subcore < end; subcore++)
            now = min_u64(now, subcore->due);
        if (now >= limit)
            return now == NEVER ? NEVER : ticks_of(now);

        sm->now = now;
        sm->steps++;
        if (next_access == now)
            lsu_step(&sm->lsu, now);
        if (next_message == now)
            take_messages(sm, starts, signals, now);
        if (sm->tma.due == now)
            tma_step(&sm->tma, now);
        // No sub-core can give another work for the same cycle, so who is due is known now.
        unsigned due = 0;
        for (unsigned index = 0; index < sm->config->sm_subcores; index++)
            due |= (unsigned)(sm->subcores[index].due <= now) << index;
        if (!step_subcores(sm, due))
            return NEVER;
    }
}

// NULL if none of its blocks has come here.
static const SmGrid *grid_here(const Sm *sm, Owner owner) {
    const SmGrid *grid = owner < MOST_GRIDS ? sm->grids[owner] : NULL;
    return grid && grid->serial == sm->kernels[owner]->serial ? grid : NULL;
}

static Cycle time_active(Activeness activeness, Cycle now) {
    return activeness.residents ? now - min_u64(activeness.since, now) : 0;
}

void sm_add_counts(const Sm *sm, Owner owner, Cycle now, Counters *counters) {
    const SmGrid *grid = grid_here(sm, owner);
    if (!grid)
        return;
    PortTimes ports = sm->lsu.l1.busy[owner];
    counters->busy[RESOURCE_CROSSBAR] += max_u64(ports.in, max_u64(ports.out, ports.write));
    if (!grid->blocks.residents)
        return;
    counters->sm_active_cycles += time_active(grid->blocks, now);
    for (unsigned i = 0; i < sm->config->sm_subcores; i++)
        counters->subcore_active_cycles += time_active(grid->warps_in_subcore[i], now);
    for (const Warp *warp = sm->warps; warp < sm->warps + sm->warp_count; warp++) {
        if (!warp->resident || warp->grid != grid)
            continue;
        counters->warp_cycles += now - min_u64(warp->started, now);
        counters->active_histogram[warp->divergence.active_count] += warp->divergence.issued;
    }
}

unsigned sm_warp_speeds(const Sm *sm, unsigned subcore, Cycle now, double *speeds) {
    unsigned count = 0;
    for (const Warp *warp = sm->warps; warp < sm->warps + sm->warp_count; warp++) {
        if (!warp->resident || warp->subcore->index != subcore || warp->started >= now)
            continue;
        Cycle waiting =
            warp->subcore->eligible & bit(warp->position) ? now - min_u64(warp->charged, now) : 0;
        speeds[count++] = 1 - ratio(warp->passed_over + waiting, now - warp->started + 1);
    }
    return count;
}

static bool is_starved(const Warp *warp) {
    return warp->subcore->sm->plugins && plugins_starve(warp);
}

uint64_t sm_count_starved(const Sm *sm, Owner owner) {
    uint64_t count = 0;
    for (const Warp *warp = sm->warps; warp < sm->warps + sm->warp_count; warp++)
        count += warp->resident && warp->grid->owner == owner && is_starved(warp);
    return count;
}

static bool at_rest(const Node *node, Owner owner) {
    const Sm *sm = (const Sm *)node;
    if (owner == EVERY_OWNER)
        return !sm->resident_blocks && lsu_at_rest(&sm->lsu) && !pool_in_use(&sm->tma.copies) &&
               !pool_in_use(&sm->fetches.refills);
    const SmGrid *grid = grid_here(sm, owner);
    for (uint64_t i = 0; grid && grid->blocks.residents && i < sm->warp_count; i++) {
        const Warp *warp = &sm->warps[i];
        if (warp->resident && warp->grid == grid && !warp->blocked &&
            !(is_starved(warp) && warp->subcore->due == NEVER))
            return false;
    }
    return !grid || !grid->accesses;
}

void sm_catch_up(Sm *sm) {
    for (Warp *warp = sm->warps; warp < sm->warps + sm->warp_count; warp++)
        warp_catch_up(warp);
}

void sm_list_blocks(const Sm *sm, Owner owner, BlockList *blocks) {
    for (const Block *block = sm->blocks; block < sm->blocks + sm->config->sm_max_blocks; block++) {
        if (block->source && block->grid->owner == owner)
            ARRAY_PUSH(blocks, block->source);
    }
}

static void describe_warp(const Sm *sm, const Warp *warp, Text *text) {
    text_add(text, "\n  SM %u, block %s, warp %u", sm->node.id,
             label_block(warp->grid->launch, warp->block->source->index).text, warp->index);
    if (waiter_describe(warp, text))
        return;
    if (warp->is_idle) {
        warp->grid->source->ops->describe_wait(warp->source, text);
        return;
    }
    if (warp->op)
        text_add(text, ", next PC 0x%04" PRIx64 " (%s)", warp->op->pc, warp->op->instruction->text);
    text_add(text, ": ");
    if (warp->hold == HOLD_BARRIER)
        barrier_describe(warp, text);
    else if (warp->hold == HOLD_FENCE)
        text_add(text, "waits at a fence for its earlier accesses");
    else if (warp->hold == HOLD_COUNTERS)
        text_add(text, "waits for asynchronous copies");
    else if (is_starved(warp))
        text_add(text, "is ready, but is never picked");
    else
        text_add(text, warp->blocked ? "waits for memory" : "is running");
}

static void describe(const Node *node, Owner owner, Description *description) {
    const Sm *sm = (const Sm *)node;
    for (const Warp *warp = sm->warps; warp < sm->warps + sm->warp_count; warp++) {
        if (!warp->resident || warp->grid->owner != owner)
            continue;
        if (description->lines_left) {
            description->lines_left--;
            describe_warp(sm, warp, description->text);
        } else {
            description->left_out++;
        }
    }
}

Sm *sm_create(HookHost *host, Network *network, NodeId id, SmKernel *const *kernels) {
    static const NodeOps ops = {
        .run = run, .at_rest = at_rest, .flush = flush, .describe = describe, .destroy = destroy};
    const Config *config = host->config;
    NodeHooks *hooks = l1_hooks(host, id);
    const Instance *scheduler = hooks_instance(hooks, LANESIM_SCHEDULER);
    Sm *sm = NEW(Sm);
    *sm = (Sm){.node = {.ops = &ops, .network = network, .id = id},
               .config = config,
               .pick_warp = scheduler->policy.hooks->pick_warp,
               .scheduler = scheduler,
               .plugins = plugins_for_sm(hooks),
               .kernels = kernels,
               .subcores = NEW_ARRAY(Subcore, config->sm_subcores),
               .blocks = NEW_ARRAY(Block, config->sm_max_blocks),
               .warps = NEW_ARRAY(Warp, warp_places(config)),
               .warp_count = warp_places(config)};
    lsu_init(&sm->lsu, sm, hooks);
    tma_init(&sm->tma, sm);
    fetches_init(sm);
    for (unsigned i = 0; i < config->sm_subcores; i++) {
        Subcore *subcore = &sm->subcores[i];
        subcore->sm = sm;
        subcore->index = i;
        subcore->banks = (unsigned)config->sm_register_banks;
        subcore->issue_mask = config->sm_issue_interval - 1;
        subcore->view.subcore = i;
        subcore_reset(subcore);
    }
    return sm;
}
