// The SM as a whole: its event loop, and the coming and going of blocks.
#include "sim/core/state.h"

#include <assert.h>
#include <inttypes.h>
#include <string.h>

static const SchedulerPolicy *const schedulers[] = {
#define SCHEDULER(id, name) &id##_scheduler,
#include "sim/config/policies.def"
};

enum { CODE_LINES_IN_L2 = 1 << 14 };

Sm *sm_create(const Config *config, Network *network, NodeId node, SmKernel *kernel,
              Counters *counters) {
    Sm *sm = NEW(Sm);
    *sm = (Sm){.config = config,
               .scheduler = schedulers[config->sm_scheduler],
               .network = network,
               .node = node,
               .counters = counters,
               .kernel = kernel,
               .subcores = NEW_ARRAY(Subcore, config->sm_subcores),
               .blocks = NEW_ARRAY(Block, config->sm_max_blocks),
               .warps = NEW_ARRAY(Warp, config->sm_max_warps)};
    lsu_init(&sm->lsu, sm);
    tma_init(&sm->tma, sm);
    fetch_cache_init(&sm->code_in_l2, CODE_LINES_IN_L2, config->icache_cold_latency, NULL);
    fetch_cache_init(&sm->instructions, config->icache_l1_size / CODE_LINE_BYTES,
                     config->icache_miss_latency,
                     config->icache_cold_latency ? &sm->code_in_l2 : NULL);
    fetch_cache_init(&sm->second_constants, config->constant_l2_size / CONSTANT_LINE_BYTES,
                     config->constant_miss_latency, NULL);
    fetch_cache_init(&sm->constants, config->constant_l1_size / CONSTANT_LINE_BYTES,
                     config->constant_l2_latency, &sm->second_constants);
    for (unsigned i = 0; i < config->sm_subcores; i++) {
        Subcore *subcore = &sm->subcores[i];
        subcore->sm = sm;
        subcore->index = i;
        subcore->turn_mask = config->sm_issue_interval - 1;
        subcore->view.active_limit = (unsigned)config->sm_active_warps;
        fetch_cache_init(&subcore->instructions, config->icache_l0_size / CODE_LINE_BYTES,
                         config->icache_l1_latency, &sm->instructions);
        subcore_begin_kernel(subcore);
    }
    return sm;
}

void sm_free(Sm *sm) {
    for (unsigned i = 0; i < sm->config->sm_subcores; i++)
        fetch_cache_free(&sm->subcores[i].instructions);
    fetch_cache_free(&sm->instructions);
    fetch_cache_free(&sm->code_in_l2);
    fetch_cache_free(&sm->constants);
    fetch_cache_free(&sm->second_constants);
    lsu_free(&sm->lsu);
    pool_free(&sm->tma.copies);
    for (const Block *block = sm->blocks; block < sm->blocks + sm->config->sm_max_blocks; block++) {
        free(block->lists.mbarriers.items);
        free(block->lists.waiters.items);
    }
    free(sm->slots.items);
    free(sm->slot_owners.items);
    for (Warp *warp = sm->warps; warp < sm->warps + sm->config->sm_max_warps; warp++)
        divergence_free(&warp->divergence);
    free(sm->subcores);
    free(sm->blocks);
    free(sm->warps);
    free(sm);
}

void sm_move(Sm *sm, Network *network, SmKernel *kernel, Counters *counters) {
    sm->network = sm->lsu.l1.network = network;
    sm->counters = sm->lsu.l1.counters = counters;
    sm->kernel = kernel;
}

void sm_flush(Sm *sm) {
    fetch_cache_empty(&sm->code_in_l2);
    fetch_cache_empty(&sm->instructions);
    for (unsigned i = 0; i < sm->config->sm_subcores; i++)
        fetch_cache_empty(&sm->subcores[i].instructions);
}

// The first blocks go to SMs that share no path, so those of a small grid have one each.
static Cycle write_interval_for(const Sm *sm, uint64_t blocks) {
    const Config *config = sm->config;
    uint64_t paths = divide_up(config->sm_count, config->l1_write_sharers);
    uint64_t busy = max_u64(min_u64(blocks, config->sm_count), sm->node + 1);
    return config->l1_write_interval * divide_up(busy - sm->node % paths, paths);
}

// Done when a kernel's first block comes, so that SMs that it does not reach cost nothing.
static void begin_kernel(Sm *sm) {
    const SmKernel *kernel = sm->kernel;
    sm->prepared_for = kernel->serial;
    sm->log = kernel->logs && kernel->logs[sm->node].room ? &kernel->logs[sm->node] : NULL;
    ARRAY_RESERVE(&sm->slots, kernel->occupancy.blocks * kernel->occupancy.warps_per_block *
                                  kernel->program.slot_count);
    sm->interleaves = kernel->source->avoids_stalls;
    if (sm->interleaves)
        memset(ARRAY_RESERVE(&sm->slot_owners, sm->slots.capacity), 0,
               sm->slots.capacity * sizeof(SlotOwners));
    l1_begin_kernel(&sm->lsu.l1, kernel->occupancy.shared_carveout,
                    write_interval_for(sm, volume(kernel->source->launch.grid)),
                    kernel->ticks_per_shared_sector);
    fetch_cache_empty(&sm->constants);
    fetch_cache_empty(&sm->second_constants);
    for (unsigned i = 0; i < sm->config->sm_subcores; i++)
        subcore_begin_kernel(&sm->subcores[i]);
}

static void start_warp(Sm *sm, Block *block, unsigned index, Cycle now) {
    const Program *program = &sm->kernel->program;
    Warp *warp = &block->warps[index];
    unsigned place = (unsigned)(warp - sm->warps);
    unsigned subcores = (unsigned)sm->config->sm_subcores;
    // Consecutive warps go round the sub-cores.
    Subcore *subcore = &sm->subcores[place % subcores];
    subcore->warps[place / subcores] = warp;
    *warp = (Warp){.slots = sm->slots.items + (size_t)place * program->slot_count,
                   .source = block->source->warps[index],
                   .subcore = subcore,
                   .position = (uint8_t)(place / subcores),
                   .resident = true,
                   .logged = sm->log != NULL,
                   .divergence = warp->divergence,
                   .block = block,
                   .live = lanes_of_warp(program->launch, index),
                   .registers =
                       round_up(program->launch->registers,
                                divide_up(sm->config->sm_register_unit, program->launch->lanes)),
                   .incarnation = warp->incarnation + 1};
    memset(warp->slots, 0, program->slot_count * sizeof *warp->slots);

    Tick start = max_u64(sm->starter_free, ticks_of(now));
    sm->starter_free = start + ticks_of_fine_cycles(sm->config->launch_warp_interval);
    if (subcore->resident_warps++ == 0)
        subcore->active_since = cycle_at(start);
    subcore->view.births[warp->position] = sm->warps_started++;
    warp_start(warp, cycle_at(start));
    block->unfinished_warps += !warp->ending;
    sm->counters->warps += !warp->ending;
}

static void start_block(Sm *sm, SourceBlock *source, Cycle now) {
    if (sm->prepared_for != sm->kernel->serial)
        begin_kernel(sm);
    Block *block = sm->blocks;
    while (block->source)
        block++;
    unsigned warps = (unsigned)sm->kernel->occupancy.warps_per_block;
    *block = (Block){.source = source,
                     .warps = sm->warps + (block - sm->blocks) * warps,
                     .started = now,
                     .resident_warps = warps,
                     .lists = block->lists};
    signals_begin_block(sm, block);
    source->sm = source->seat = sm->node;
    if (sm->resident_blocks++ == 0)
        sm->active_since = now;
    sm->counters->blocks++;
    for (unsigned i = 0; i < warps; i++)
        start_warp(sm, block, i, now);
}

static void end_block(Sm *sm, Block *block, Cycle now) {
    Message message = {.time = ticks_of(now + sm->config->launch_block_latency),
                       .block = block->source,
                       .kind = MESSAGE_BLOCK_END};
    network_send(sm->network, sm->node, dispatcher_node(&sm->lsu.l1.layout), BOX_REPLIES, &message);
    free_columns(block->warps, block->columns, now);
    if (sm->log)
        log_event(sm->log, (SmEvent){.begin = block->started,
                                     .end = now,
                                     .value = block->source->index,
                                     .place = (uint16_t)(block - sm->blocks),
                                     .kind = EVENT_BLOCK});
    if (!block->released_next_kernel)
        sm->kernel->next_released = max_u64(sm->kernel->next_released, now);
    block->source = NULL;
    if (--sm->resident_blocks == 0)
        sm->counters->sm_active_cycles += now - sm->active_since;
}

void sm_retire_warp(Sm *sm, Warp *warp, Cycle now) {
    Subcore *subcore = warp->subcore;
    assert(warp->charged == now);
    warp->resident = false;
    size_t index = warp->block->source->index * sm->kernel->occupancy.warps_per_block +
                   (size_t)(warp - warp->block->warps);
    if (sm->kernel->spans && warp->op)
        sm->kernel->spans[index] = (WarpSpan){
            sm->kernel->program.launch->excerpt.warp_names.items[index], warp->started, now};
    if (warp->logged)
        log_warp_event(warp, NULL, EVENT_WARP, (Interval){warp->started, now}, index);
    sm->counters->warp_cycles += now - warp->started;
    subcore->view.running &= ~bit(warp->position);
    if (subcore->raised)
        subcore_set_priority(warp, 0);
    if (subcore->view.last == warp->position)
        subcore->view.last_goes_on = false;
    if (--subcore->resident_warps == 0)
        sm->counters->subcore_active_cycles += now - subcore->active_since;
    if (--warp->block->resident_warps == 0)
        end_block(sm, warp->block, now);
}

static void take_messages(Sm *sm, Mailbox *starts, Mailbox *signals, Cycle now) {
    while (cycle_at(mailbox_next(starts)) == now)
        start_block(sm, mailbox_take(starts).block, now);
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

bool sm_resume(Sm *sm) {
    uint64_t due = sm->paused_subcores;
    sm->paused_subcores = 0;
    sm->stores_held = false;
    return due && step_subcores(sm, due);
}

Tick sm_run(Sm *sm, Tick until, bool stores_held) {
    sm->stores_held = stores_held;
    Mailbox *starts = &sm->network->nodes[sm->node].boxes[BOX_REQUESTS];
    Mailbox *signals = &sm->network->nodes[sm->node].boxes[BOX_PASSED_ON];
    Subcore *const end = sm->subcores + sm->config->sm_subcores;
    l1_prefetch(&sm->lsu.l1, until);
    for (Cycle limit = cycle_at(until);;) {
        Cycle next_message = cycle_at(min_u64(mailbox_next(starts), mailbox_next(signals)));
        Cycle next_access = lsu_due(&sm->lsu);
        Cycle now = min_u64(min_u64(next_message, next_access), sm->tma.due);
        for (const Subcore *subcore = sm->subcores; subcore < end; subcore++)
            now = min_u64(now, subcore->due);
        if (now >= limit)
            return now == NEVER ? NEVER : ticks_of(now);

        sm->now = now;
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

void sm_add_counts(const Sm *sm, Cycle now, Counters *counters) {
    if (sm->prepared_for != sm->kernel->serial)
        return;
    const L1 *l1 = &sm->lsu.l1;
    counters->busy[RESOURCE_CROSSBAR] +=
        max_u64(l1->in_busy, max_u64(l1->out_busy, l1->write_busy));
    if (!sm->resident_blocks)
        return;
    counters->sm_active_cycles += now - min_u64(sm->active_since, now);
    for (const Subcore *subcore = sm->subcores; subcore < sm->subcores + sm->config->sm_subcores;
         subcore++)
        counters->subcore_active_cycles +=
            subcore->resident_warps ? now - min_u64(subcore->active_since, now) : 0;
    for (const Warp *warp = sm->warps; warp < sm->warps + sm->config->sm_max_warps; warp++) {
        if (!warp->resident)
            continue;
        counters->warp_cycles += now - min_u64(warp->started, now);
        counters->active_histogram[count_bits(warp->divergence.active)] += warp->divergence.issued;
    }
}

unsigned sm_warp_speeds(const Sm *sm, unsigned subcore, Cycle now, double *speeds) {
    unsigned count = 0;
    for (const Warp *warp = sm->warps; warp < sm->warps + sm->config->sm_max_warps; warp++) {
        if (!warp->resident || warp->subcore->index != subcore || warp->started >= now)
            continue;
        Cycle waiting =
            warp->subcore->eligible & bit(warp->position) ? now - min_u64(warp->charged, now) : 0;
        speeds[count++] = 1 - ratio(warp->passed_over + waiting, now - warp->started + 1);
    }
    return count;
}

void sm_end_kernel(Sm *sm) {
    assert(!sm->resident_blocks && lsu_at_rest(&sm->lsu) && !pool_in_use(&sm->tma.copies));
}

void sm_list_blocks(const Sm *sm, BlockList *blocks) {
    for (const Block *block = sm->blocks; block < sm->blocks + sm->config->sm_max_blocks; block++) {
        if (block->source)
            ARRAY_PUSH(blocks, block->source);
    }
}

static void describe_warp(const Sm *sm, const Warp *warp, Text *text) {
    text_add(text, "\n  SM %u, block %s, warp %td", sm->node,
             label_block(sm->kernel->program.launch, warp->block->source->index).text,
             warp - warp->block->warps);
    if (waiter_describe(warp, text))
        return;
    if (warp->op)
        text_add(text, ", next PC 0x%04" PRIx64 " (%s)", warp->op->pc, warp->op->instruction->text);
    text_add(text, ": ");
    if (warp->hold == HOLD_BARRIER)
        barrier_describe(warp, text);
    else if (warp->hold == HOLD_FENCE)
        text_add(text, "waits at a fence for its earlier accesses");
    else if (warp->hold == HOLD_COUNTERS)
        text_add(text, "waits for asynchronous copies");
    else
        text_add(text, warp->blocked ? "waits for memory" : "is running");
}

uint64_t sm_describe_warps(const Sm *sm, unsigned *lines_left, Text *text) {
    uint64_t resident = 0;
    for (const Warp *warp = sm->warps; warp < sm->warps + sm->config->sm_max_warps; warp++) {
        resident += warp->resident;
        if (warp->resident && *lines_left) {
            --*lines_left;
            describe_warp(sm, warp, text);
        }
    }
    return resident;
}
