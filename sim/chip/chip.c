#include "sim/chip/windows.h"

#include <assert.h>

static void divide_into_sides(Chip *chip) {
    const Config *config = chip->config;
    Tick dispatch = ticks_of(config->launch_block_latency);
    MemoryLatencies least = memory_least_latencies(&chip->memory);
    chip->calendar.sides[0] = (Side){0, config->sm_count, min_u64(least.from_sm, dispatch), NEVER};
    chip->calendar.sides[1] = (Side){config->sm_count, chip->network.node_count,
                                     min_u64(least.to_sm, dispatch), least.within};
}

void chip_init(Chip *chip, const Config *config, unsigned threads, bool eager) {
    Layout layout = layout_of(config);
    size_t nodes = copy_engine_node(&layout, COPY_ENGINES);
    *chip = (Chip){.config = &chip->clocked, .clocked = *config};
    config = chip->config;
    hook_host_init(&chip->hooks, config, nodes);
    network_init(&chip->network, nodes);
    uint64_t useful = min_u64(eager ? MOST_SHARDS : divide_up(config->sm_count, 4), MOST_SHARDS);
    shards_init(&chip->shards, &chip->network, (unsigned)min_u64(threads, useful),
                OWNERS * sizeof(Account), eager);
    memory_init(&chip->memory, &chip->hooks, chip->shards.nodes);
    chip_share_out_memory(chip);
    dispatcher_init(&chip->dispatcher, &chip->hooks, dispatcher_node(&layout), chip->grids);
    shards_adopt(&chip->shards, &chip->dispatcher.node);
    for (uint32_t i = 0; i < COPY_ENGINES; i++) {
        copy_engine_init(&chip->copy_engines[i], config, i);
        shards_adopt(&chip->shards, &chip->copy_engines[i].node);
    }
    chip->calendar = (Calendar){.network = &chip->network,
                                .run_nodes = chip_run_nodes,
                                .context = chip,
                                .list = NEW_ARRAY(NodeId, nodes)};
    divide_into_sides(chip);
}

static void destroy_sms(Chip *chip) {
    for (Node **sm = chip->shards.nodes; sm < chip->shards.nodes + chip->config->sm_count; sm++) {
        if (*sm)
            (*sm)->ops->destroy(*sm);
        free(*sm);
        *sm = NULL;
    }
}

static void free_grid(Grid *grid) {
    for (size_t i = 0; i < MAX_PLACE_LISTS; i++)
        free(grid->lists[i].sms.items);
    free(grid->kernel.programs);
    free(grid->blocks_on);
    free(grid->room_on);
    free(grid->room_in_gpc.items);
    free(grid->next_in_excerpt.items);
    free(grid->unfinished.items);
    free(grid);
}

void chip_free(Chip *chip) {
    destroy_sms(chip);
    for (size_t owner = 0; owner < MOST_GRIDS && chip->grids[owner]; owner++)
        free_grid(chip->grids[owner]);
    chip->dispatcher.node.ops->destroy(&chip->dispatcher.node);
    memory_free(&chip->memory);
    hook_host_free(&chip->hooks);
    shards_free(&chip->shards);
    network_free(&chip->network);
    free(chip->calendar.list);
    free(chip->running.items);
}

static Account *account_in(const Chip *chip, unsigned shard, const Grid *grid) {
    return (Account *)chip->shards.items[shard].accounts + grid->owner;
}

static Grid *unused_grid(Chip *chip) {
    Owner owner = 0;
    while (chip->grids[owner] && chip->grids[owner]->kernel.source)
        owner++;
    if (!chip->grids[owner]) {
        Grid *grid = chip->grids[owner] = NEW(Grid);
        *grid = (Grid){.kernel.programs = allocate_lines(chip->shards.count, sizeof(Program)),
                       .owner = owner,
                       .blocks_on = NEW_ARRAY(uint16_t, chip->config->sm_count),
                       .room_on = NEW_ARRAY(uint16_t, chip->config->sm_count)};
        chip->kernels[owner] = &grid->kernel;
    }
    return chip->grids[owner];
}

// Only the SMs of a cluster write to one another.
static void set_lookahead(Chip *chip) {
    chip->calendar.sides[0].within = NEVER;
    ARRAY_FOR_EACH(Grid *const, grid, &chip->running) {
        if (volume(grid_launch(*grid)->cluster) > 1)
            chip->calendar.sides[0].within = ticks_of(chip->config->cluster_latency);
    }
}

Grid *chip_begin_grid(Chip *chip, GridRequest request) {
    Source *source = request.kernel.source;
    if (chip_is_idle(chip)) {
        chip->sm_time = request.start;
        chip->calendar.horizon = 0;
        if (chip->memory.mmu->routes.is_needed) {
            mmu_choose_routes(chip->memory.mmu, true);
            divide_into_sides(chip);
        }
    }
    if (!chip->running.count)
        chip_share_out_sms(chip, source);
    Grid *grid = unused_grid(chip);
    request.kernel.serial = ++chip->grids_begun;
    request.kernel.original = program_of(&source->launch, chip->config);
    request.kernel.programs = grid->kernel.programs;
    request.kernel.routes = &chip->memory.mmu->routes;
    grid->kernel = request.kernel;
    grid->stage = GRID_RUNNING;
    grid->priority = request.priority;
    grid->cooperative = request.cooperative;
    grid->sms = sm_set_within(request.sms, chip->config->sm_count);
    grid->start = request.start;
    grid->unfinished.count = 0;
    program_copy(grid->kernel.programs, grid->kernel.original);
    for (unsigned shard = 0; shard < chip->shards.count; shard++)
        *account_in(chip, shard, grid) =
            (Account){.hints = source->launch.hints.window.bytes ? &source->launch.hints : NULL};
    if (source->domain_ops)
        source->domain_ops->provide(source->executor, (uint32_t)chip->config->sm_count);
    ARRAY_PUSH(&chip->running, grid);
    set_lookahead(chip);
    dispatcher_add(&chip->dispatcher, grid);
    return grid;
}

static bool nodes_at_rest(const Chip *chip, Owner owner) {
    for (size_t id = 0; id < chip->network.node_count; id++) {
        if (chip->shards.nodes[id] && !node_at_rest(chip->shards.nodes[id], owner))
            return false;
    }
    return true;
}

void chip_end_grid(Chip *chip, Grid *grid) {
    size_t kept = 0;
    for (size_t i = 0; i < chip->running.count; i++) {
        if (chip->running.items[i] != grid)
            chip->running.items[kept++] = chip->running.items[i];
    }
    chip->running.count = kept;
    set_lookahead(chip);
    memory_end_grid(&chip->memory, grid->owner);
    for (unsigned shard = 0; shard < chip->shards.count; shard++) {
        program_free(&grid->kernel.programs[shard]);
        grid->kernel.programs[shard] = (Program){0};
    }
    for (unsigned shard = 0; shard < chip->shards.count; shard++)
        account_in(chip, shard, grid)->hints = NULL;
    grid->kernel.source = NULL;
    assert(!chip_is_idle(chip) || nodes_at_rest(chip, EVERY_OWNER));
}

bool chip_grid_at_rest(const Chip *chip, const Grid *grid) {
    return !network_carries(&chip->network, grid->owner) && nodes_at_rest(chip, grid->owner);
}

static bool is_alone(const Chip *chip) {
    bool copies = false;
    for (size_t i = 0; i < COPY_ENGINES; i++)
        copies |= chip->copy_engines[i].task.lines || chip->copy_engines[i].outstanding;
    return chip->running.count == 1 && !copies;
}

// Looking through the mailboxes is needed only beside other work.
static bool has_drained(const Chip *chip, const Grid *grid) {
    return grid->stage <= GRID_RELEASING && grid->all_sent && !grid->blocks_out &&
           (calendar_next(&chip->calendar) == NEVER ||
            (!is_alone(chip) && chip_grid_at_rest(chip, grid)));
}

void chip_advance(Chip *chip, Tick stop) {
    calendar_advance(&chip->calendar, stop);
    ARRAY_FOR_EACH(Grid *const, entry, &chip->running) {
        Grid *grid = *entry;
        while (has_drained(chip, grid)) {
            bool releases = grid->stage == GRID_RUNNING && chip->config->l2_private;
            if (releases)
                chip_release_writes(chip, grid);
            grid->stage = releases ? GRID_RELEASING : GRID_DONE;
        }
    }
}

void chip_run_until_quiet(Chip *chip) {
    while (calendar_next(&chip->calendar) != NEVER)
        calendar_advance(&chip->calendar, NEVER);
}

void chip_change_clock(Chip *chip, uint64_t hertz, Tick now) {
    chip->clocked.core_clock = hertz;
    for (size_t id = 0; id < chip->network.node_count; id++) {
        Node *node = chip->shards.nodes[id];
        if (node && node->ops->change_clock)
            node->ops->change_clock(node, now);
    }
    divide_into_sides(chip);
    set_lookahead(chip);
}

Movement chip_change_pages(Chip *chip, const Command *command) {
    if (command->change == PAGES_RESET_PERSISTING) {
        memory_reset_priorities(&chip->memory);
        return (Movement){0};
    }
    Movement movement = mmu_change_pages(chip->memory.mmu, command->change, command->to.address,
                                         command->extent.width, chip_is_idle(chip));
    divide_into_sides(chip);
    set_lookahead(chip);
    return movement;
}

void chip_tell_prior_done(Chip *chip, Grid *grid, Cycle time) {
    grid->kernel.prior_done = max_u64(time, cycle_at(chip->calendar.horizon));
    for (NodeId sm = 0; sm < chip->config->sm_count; sm++) {
        Message message = {.time = ticks_of(grid->kernel.prior_done),
                           .kind = MESSAGE_PRIOR_DONE,
                           .owner = grid->owner};
        if (grid->blocks_on[sm])
            node_send(&chip->dispatcher.node, sm, BOX_PASSED_ON, &message);
    }
}

void chip_describe_grid(const Chip *chip, const Grid *grid, Text *text) {
    Description description = {text, WARPS_DESCRIBED, 0};
    for (size_t id = 0; id < chip->network.node_count; id++) {
        const Node *node = chip->shards.nodes[id];
        if (node && node->ops->describe)
            node->ops->describe(node, grid->owner, &description);
    }
}

uint64_t chip_count_starved(const Chip *chip, const Grid *grid) {
    uint64_t count = 0;
    for (uint64_t i = 0; chip->config->plugins && i < chip->config->sm_count; i++)
        count += chip_sm(chip, i) ? sm_count_starved(chip_sm(chip, i), grid->owner) : 0;
    return count;
}

void chip_explain_starvation(const Chip *chip, const Grid *grid, Text *text) {
    uint64_t starved = chip_count_starved(chip, grid);
    Policy scheduler = config_policy(chip->config, KEY_sm_scheduler);
    Policy placement = config_policy(chip->config, KEY_launch_placement);
    if (starved)
        text_add(text,
                 "\nThe scheduler policy '%s' of %s starves %s warp%s: it passes over some that "
                 "are ready for %s cycles and more.",
                 scheduler.hooks->name, scheduler.file, label_count(starved).text, plural(starved),
                 label_count(STARVATION_CYCLES).text);
    if (grid->is_held)
        text_add(text,
                 "\nThe placement policy '%s' of %s starves block %s: an SM has room, but it waits "
                 "for a block to end.",
                 placement.hooks->name, placement.file, label_count(grid->next_block).text);
}

void chip_count(const Chip *chip, const Grid *grid, Counters *counters) {
    chip_count_at(chip, grid, chip->sm_time, counters);
}

void chip_count_at(const Chip *chip, const Grid *grid, Cycle now, Counters *counters) {
    *counters = account_in(chip, 0, grid)->counters;
    for (unsigned shard = 1; shard < chip->shards.count; shard++)
        counters_merge(counters, &account_in(chip, shard, grid)->counters);
    for (uint64_t i = 0; i < chip->config->sm_count; i++) {
        if (chip_sm(chip, i))
            sm_add_counts(chip_sm(chip, i), grid->owner, now, counters);
    }
    memory_add_counts(&chip->memory, grid->owner, counters);
}

uint64_t chip_count_executions(const Chip *chip, const Grid *grid, uint64_t *executed) {
    uint64_t total = 0;
    for (unsigned shard = 0; shard < chip->shards.count; shard++) {
        const Program *program = &grid->kernel.programs[shard];
        for (size_t i = 0; i < program->count; i++) {
            total += program->counters[i].executed;
            if (executed)
                executed[i] += program->counters[i].executed;
        }
    }
    return total;
}

Program *chip_sum_programs(const Chip *chip, Grid *grid) {
    Program *sum = grid->kernel.programs;
    for (const Program *part = sum + 1; part < sum + chip->shards.count; part++) {
        for (size_t i = 0; i < part->count; i++)
            counters_add_instruction(&sum->counters[i], &part->counters[i]);
    }
    return sum;
}

// The write-backs that a grid has started are part of it. Otherwise their time would be nobody's.
Cycle chip_grid_end(const Chip *chip, const Grid *grid) {
    Cycle end = cycle_at(grid->last_end);
    for (unsigned shard = 0; shard < chip->shards.count; shard++) {
        const Account *account = account_in(chip, shard, grid);
        end = max_u64(end, max_u64(cycle_at(account->last_transfer), account->last_write_done));
    }
    return end;
}

void chip_release_writes(Chip *chip, const Grid *grid) {
    bool is_quiet = calendar_next(&chip->calendar) == NEVER;
    memory_release(&chip->memory, grid->owner,
                   max_u64(ticks_of(chip_grid_end(chip, grid)),
                           is_quiet ? shards_latest(&chip->shards) : chip->calendar.horizon));
}

void chip_abandon(Chip *chip) {
    dispatcher_abandon(&chip->dispatcher);
    for (NodeId node = 0; node < chip->config->sm_count; node++) {
        Mailbox *starts = &chip->network.inboxes[node].boxes[BOX_REQUESTS];
        while (mailbox_next(starts) != NEVER) {
            Message start = mailbox_take(starts);
            ARRAY_PUSH(&chip->grids[start.owner]->unfinished, start.block);
        }
        chip_empty_mailboxes(chip, node);
        if (chip_sm(chip, node))
            sm_catch_up(chip_sm(chip, node));
        for (size_t i = 0; chip_sm(chip, node) && i < chip->running.count; i++) {
            Grid *grid = chip->running.items[i];
            sm_list_blocks(chip_sm(chip, node), grid->owner, &grid->unfinished);
        }
    }
    destroy_sms(chip);
    ARRAY_FOR_EACH(Grid *const, grid, &chip->running)
        (*grid)->stage = GRID_ABANDONED;
    for (size_t i = 0; i < COPY_ENGINES; i++)
        chip->copy_engines[i].task.lines = 0;
    chip->drops_sm_work = true;
    chip_run_until_quiet(chip);
    chip->drops_sm_work = false;
}

void chip_flush_caches(Chip *chip) {
    for (size_t id = 0; id < chip->network.node_count; id++) {
        Node *node = chip->shards.nodes[id];
        if (node && node->ops->flush)
            node->ops->flush(node);
    }
}
