// The coming and going of blocks and their warps.
#include "sim/core/state.h"

#include <assert.h>
#include <string.h>

static void arrive(Activeness *activeness, Cycle now) {
    if (activeness->residents++ == 0)
        activeness->since = now;
}

// Returns the length of the active time that this ends, if it does.
static Cycle depart(Activeness *activeness, Cycle now) {
    return --activeness->residents ? 0 : now - activeness->since;
}

// Done when a grid's first block comes, so that SMs that it does not reach cost nothing.
static void begin_grid(Sm *sm, SmGrid *grid, Owner owner) {
    const SmKernel *kernel = sm->kernels[owner];
    Program *program = &kernel->programs[sm->node.network->shard];
    if (!program->ops)
        program_copy(program, kernel->original);
    EventLog *log = kernel->logs ? &kernel->logs[sm->node.id] : NULL;
    Account *account = account_of(&sm->node, owner);
    *grid = (SmGrid){.ops = program->ops,
                     .source = kernel->source,
                     .counters = &account->counters,
                     .log = log && log->room ? log : NULL,
                     .interleaves = kernel->source->avoids_stalls,
                     .owner = owner,
                     .program = program,
                     .launch = &kernel->source->launch,
                     .kernel = kernel,
                     .account = account,
                     .serial = kernel->serial};
    l1_begin_grid(&sm->lsu.l1, owner, kernel->ticks_per_shared_sector, kernel->routes);
    fetches_forget_constants(sm);
    for (unsigned i = 0; !sm->resident_blocks && i < sm->config->sm_subcores; i++)
        subcore_reset(&sm->subcores[i]);
}

static SmGrid *grid_of(Sm *sm, Owner owner) {
    if (!sm->grids[owner])
        sm->grids[owner] = NEW(SmGrid);
    if (sm->grids[owner]->serial != sm->kernels[owner]->serial)
        begin_grid(sm, sm->grids[owner], owner);
    return sm->grids[owner];
}

static Warp *take_warp_place(Sm *sm) {
    uint64_t *word = sm->warps_taken;
    while (*word == UINT64_MAX)
        word++;
    unsigned offset = lowest_bit(~*word);
    size_t place = (size_t)(word - sm->warps_taken) * 64 + offset;
    assert(place < sm->warp_count);
    *word |= bit(offset);
    return &sm->warps[place];
}

static void clear_slots(Warp *warp) {
    size_t count = warp->grid->program->slot_count;
    if (count > warp->slot_capacity) {
        free(warp->slots);
        free(warp->slot_owners);
        warp->slots = NEW_ARRAY(Slot, count);
        warp->slot_owners = NULL;
        warp->slot_capacity = count;
    }
    memset(warp->slots, 0, count * sizeof *warp->slots);
    if (warp->grid->interleaves && !warp->slot_owners)
        warp->slot_owners = NEW_ARRAY(SlotOwners, warp->slot_capacity);
}

static void start_warp(Sm *sm, Block *block, unsigned index, Cycle now) {
    SmGrid *grid = block->grid;
    const Launch *launch = grid->launch;
    Warp *warp = block->lists.warps.items[index];
    unsigned place = (unsigned)(warp - sm->warps);
    unsigned subcores = (unsigned)sm->config->sm_subcores;
    // Consecutive warps go round the sub-cores.
    Subcore *subcore = &sm->subcores[place % subcores];
    subcore->warps[place / subcores] = warp;
    *warp = (Warp){.slots = warp->slots,
                   .source = block->source->warps[index],
                   .subcore = subcore,
                   .grid = grid,
                   .position = (uint8_t)(place / subcores),
                   .index = (uint8_t)index,
                   .resident = true,
                   .logged = grid->log != NULL,
                   .is_formed = grid->source->forms_warps,
                   .defers = grid->source->ops->catch_up && !grid->log && !grid->interleaves,
                   .divergence = warp->divergence,
                   .block = block,
                   .live = lanes_of_warp(launch, index),
                   .registers = round_up(launch->registers,
                                         divide_up(sm->config->sm_register_unit, launch->lanes)),
                   .incarnation = warp->incarnation + 1,
                   .slot_capacity = warp->slot_capacity,
                   .slot_owners = warp->slot_owners};
    clear_slots(warp);

    Tick start = max_u64(sm->starter_free, ticks_of(now));
    sm->starter_free = start + ticks_of_fine_cycles(sm->config->launch_warp_interval);
    arrive(&grid->warps_in_subcore[subcore->index], cycle_at(start));
    rank_as_youngest(&subcore->view, warp->position);
    if (sm->plugins)
        plugins_begin_warp(warp, now);
    warp_start(warp, cycle_at(start));
    block->unfinished_warps += !warp->ending;
    grid->counters->warps += !warp->ending;
}

void block_start(Sm *sm, const Message *message, Cycle now) {
    SmGrid *grid = grid_of(sm, message->owner);
    l1_set_carveout(&sm->lsu.l1, message->words);
    Block *block = sm->blocks;
    while (block->source)
        block++;
    unsigned warps = (unsigned)grid->kernel->occupancy.warps_per_block;
    *block = (Block){.source = message->block,
                     .grid = grid,
                     .started = now,
                     .resident_warps = warps,
                     .lists = block->lists};
    signals_begin_block(block);
    block->source->sm = block->source->domain = sm->node.id;
    sm->resident_blocks++;
    arrive(&grid->blocks, now);
    grid->counters->blocks++;
    for (block->lists.warps.count = 0; block->lists.warps.count < warps;)
        ARRAY_PUSH(&block->lists.warps, take_warp_place(sm));
    for (unsigned i = 0; i < warps; i++)
        start_warp(sm, block, i, now);
}

static void tell_dispatcher(const Sm *sm, const Block *block, MessageKind kind, Cycle now) {
    Message message = {.time = ticks_of(now + sm->config->launch_block_latency),
                       .block = block->source,
                       .words = !block->has_triggered,
                       .kind = (uint8_t)kind,
                       .owner = block->grid->owner};
    node_send(&sm->node, dispatcher_node(&sm->lsu.l1.layout), BOX_REPLIES, &message);
}

void block_trigger(Sm *sm, Block *block, Cycle now) {
    if (!block->has_triggered)
        tell_dispatcher(sm, block, MESSAGE_BLOCK_TRIGGER, now);
    block->has_triggered = true;
}

static void end_block(Sm *sm, Block *block, Cycle now) {
    SmGrid *grid = block->grid;
    tell_dispatcher(sm, block, MESSAGE_BLOCK_END, now);
    free_columns(sm, block, block->columns, now);
    if (grid->log)
        log_event(grid->log, (SmEvent){.begin = block->started,
                                       .end = now,
                                       .value = block->source->index,
                                       .place = (uint16_t)(block - sm->blocks),
                                       .kind = EVENT_BLOCK});
    ARRAY_FOR_EACH(Warp *const, warp, &block->lists.warps) {
        size_t place = (size_t)(*warp - sm->warps);
        sm->warps_taken[place / 64] &= ~bit(place % 64);
    }
    block->source = NULL;
    sm->resident_blocks--;
    grid->counters->sm_active_cycles += depart(&grid->blocks, now);
}

void block_retire_warp(Sm *sm, Warp *warp, Cycle now) {
    Subcore *subcore = warp->subcore;
    SmGrid *grid = warp->grid;
    assert(warp->charged == now);
    warp->resident = false;
    size_t index = warp->block->source->index * warp->block->lists.warps.count + warp->index;
    if (grid->kernel->spans && warp->op)
        grid->kernel->spans[index] =
            (WarpSpan){grid->launch->excerpt.warp_names.items[index], warp->started, now};
    if (warp->logged)
        log_warp_event(warp, NULL, EVENT_WARP, (Interval){warp->started, now}, index);
    if (sm->plugins)
        plugins_end_warp(warp, now);
    grid->counters->warp_cycles += now - warp->started;
    subcore->view.running &= ~bit(warp->position);
    if (subcore->raised)
        subcore_set_priority(warp, 0);
    if (subcore->view.last == warp->position)
        subcore->view.last_goes_on = false;
    grid->counters->subcore_active_cycles += depart(&grid->warps_in_subcore[subcore->index], now);
    if (--warp->block->resident_warps == 0)
        end_block(sm, warp->block, now);
}
