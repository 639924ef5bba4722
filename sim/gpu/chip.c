#include "sim/gpu/chip.h"

#include "sim/rules/occupancy.h"

enum {
    WARPS_FOR_A_SHARD = 32,
    // SMs that have paused go on together this often in a window, and then one by one.
    HELD_ROUNDS = 4,
};

static Sm *sm_at(Chip *chip, NodeId node) {
    Shard *shard = shard_of(&chip->shards, node);
    if (!shard->kernel.program.ops)
        program_copy(&shard->kernel.program, &chip->kernel.program);
    if (!chip->sms[node])
        chip->sms[node] =
            sm_create(chip->config, &shard->network, node, &shard->kernel, &shard->counters);
    return chip->sms[node];
}

static Tick run_sm(void *context, NodeId node, Tick until) {
    Chip *chip = context;
    return sm_run(sm_at(chip, node), until, chip->stores_held);
}

static Tick run_other(void *context, NodeId node, Tick until) {
    Chip *chip = context;
    return node == chip->dispatcher.node ? dispatcher_run(&chip->dispatcher, until)
                                         : memory_run_node(&chip->memory, node, until);
}

static void run_sms(Chip *chip, Window window) {
    const Source *source = chip->kernel.source;
    for (; window.count && source->seating && source->seating->needs_one_thread(source->executor);
         window.count--, window.nodes++) {
        Window first = window;
        first.count = 1;
        shards_run_alone(&chip->shards, first);
    }
    if (source->allows_threads && window.count)
        shards_run(&chip->shards, window, &chip->sm_pace);
    else
        shards_run_alone(&chip->shards, window);
}

#define NO_SM ((NodeId)-1)

// Runs the SMs on memory that stands still, commits their stores in order, and then lets those that
// paused finish that cycle. Leaves only those in the window, and notes the first SM that faults.
static void run_held_round(Chip *chip, Window *window, NodeId *faulted) {
    const Source *source = chip->kernel.source;
    size_t count = window->count;
    for (size_t i = 0; i < count; i++)
        source->seating->hold(source->executor, window->nodes[i]);
    chip->stores_held = true;
    run_sms(chip, *window);
    chip->stores_held = false;
    for (size_t i = 0; i < count; i++) {
        if (source->seating->commit(source->executor, window->nodes[i]) && *faulted == NO_SM)
            *faulted = window->nodes[i];
    }
    window->count = 0;
    for (size_t i = 0; i < count; i++) {
        if (sm_resume(chip->sms[window->nodes[i]]))
            window->nodes[window->count++] = window->nodes[i];
    }
}

// The other SMs finish the turn before a fault stops them, so that what they print is not lost.
static void run_executing_sms(Chip *chip, Window window) {
    const Source *source = chip->kernel.source;
    NodeId faulted = NO_SM;
    for (unsigned round = 0; round < HELD_ROUNDS && window.count > 1; round++)
        run_held_round(chip, &window, &faulted);
    shards_run_alone(&chip->shards, window);
    if (faulted != NO_SM)
        source->seating->report(source->executor, faulted);
}

static void empty_mailboxes(Chip *chip, NodeId node) {
    for (Box box = 0; box < BOX_COUNT; box++)
        mailbox_empty(&chip->network.nodes[node].boxes[box]);
}

static void run_nodes(void *context, NodeId *nodes, size_t count, Tick until) {
    Chip *chip = context;
    Window window = {nodes, count, until, run_sm, chip};
    if (nodes[0] >= chip->config->sm_count) {
        window.run_node = run_other;
        shards_run(&chip->shards, window, &chip->memory_pace);
    } else if (chip->drops_sm_work) {
        for (size_t i = 0; i < count; i++)
            empty_mailboxes(chip, nodes[i]);
    } else if (chip->kernel.source->seating) {
        run_executing_sms(chip, window);
    } else {
        run_sms(chip, window);
    }
    if (window.run_node == run_sm)
        chip->sm_time = cycle_at(until);
}

static void divide_into_sides(Chip *chip) {
    const Config *config = chip->config;
    Tick dispatch = ticks_of(config->launch_block_latency);
    MemoryLatencies least = memory_least_latencies(&chip->memory);
    chip->calendar.sides[0] = (Side){0, config->sm_count, min_u64(least.from_sm, dispatch), NEVER};
    chip->calendar.sides[1] = (Side){config->sm_count, chip->network.node_count,
                                     min_u64(least.to_sm, dispatch), least.within};
}

// Opposite slices, which talk to each other, stay together.
static void share_out_memory(Chip *chip) {
    const Layout *layout = &chip->memory.layout;
    for (NodeId node = slice_node(layout, 0); node < dispatcher_node(layout); node++) {
        chip->shards.of_node[node] =
            (uint8_t)((node - layout->sms) / layout->partitions % chip->shards.count);
        Shard *shard = shard_of(&chip->shards, node);
        memory_move_node(&chip->memory, node, &shard->network, &shard->counters);
    }
}

void chip_init(Chip *chip, const Config *config, unsigned threads, bool eager) {
    Layout layout = layout_of(config);
    size_t nodes = (size_t)dispatcher_node(&layout) + 1;
    *chip = (Chip){.config = config, .sms = NEW_ARRAY(Sm *, config->sm_count)};
    network_init(&chip->network, nodes);
    uint64_t useful = min_u64(eager ? MOST_SHARDS : divide_up(config->sm_count, 4), MOST_SHARDS);
    shards_init(&chip->shards, &chip->network, (unsigned)min_u64(threads, useful), eager);
    Shard *first = chip->shards.items;
    memory_init(&chip->memory, config, &first->network, &first->counters);
    share_out_memory(chip);
    chip->dispatcher = (Dispatcher){.config = config,
                                    .network = &first->network,
                                    .node = dispatcher_node(&layout),
                                    .counters = &first->counters};
    chip->calendar = (Calendar){.network = &chip->network,
                                .run_nodes = run_nodes,
                                .context = chip,
                                .list = NEW_ARRAY(NodeId, nodes)};
    divide_into_sides(chip);
}

static void for_each_sm(const Chip *chip, void (*visit)(Sm *sm)) {
    for (uint64_t i = 0; i < chip->config->sm_count; i++) {
        if (chip->sms[i])
            visit(chip->sms[i]);
    }
}

void chip_free(Chip *chip) {
    for_each_sm(chip, sm_free);
    dispatcher_free(&chip->dispatcher);
    memory_free(&chip->memory);
    shards_free(&chip->shards);
    network_free(&chip->network);
    free(chip->calendar.list);
    free(chip->sms);
}

// The blocks of a cluster reach into each other's shared memory, so a GPC then stays together.
// Otherwise each shard has SMs of all partitions, since one's may be far busier than another's.
static void share_out_sms(Chip *chip, const Launch *launch) {
    const Config *config = chip->config;
    uint64_t warps = volume(launch->grid) * warps_per_block(launch);
    uint64_t count = chip->shards.eager ? chip->shards.count
                     : chip->kernel.source->allows_threads
                         ? min_u64(chip->shards.count, divide_up(warps, WARPS_FOR_A_SHARD))
                         : 1;
    for (NodeId node = 0; node < config->sm_count; node++) {
        uint64_t group =
            volume(launch->cluster) > 1 ? gpc_of(config, node) : node / config->l2_partitions;
        chip->shards.of_node[node] = (uint8_t)(group % count);
        Shard *shard = shard_of(&chip->shards, node);
        if (chip->sms[node])
            sm_move(chip->sms[node], &shard->network, &shard->kernel, &shard->counters);
    }
}

void chip_begin_kernel(Chip *chip, SmKernel kernel, Cycle start) {
    const Config *config = chip->config;
    Source *source = kernel.source;
    kernel.serial = chip->kernel.serial + 1;
    kernel.last_awaited = NEVER;
    for (unsigned i = 0; i < chip->shards.count; i++) {
        chip->shards.items[i].counters = (Counters){0};
        chip->shards.items[i].kernel = kernel;
    }
    chip->kernel = kernel;
    program_build(&chip->kernel.program, config, &source->launch);
    chip->shards.items[0].kernel = chip->kernel;
    share_out_sms(chip, &source->launch);
    if (source->seating)
        source->seating->provide(source->executor, (uint32_t)config->sm_count);
    chip->sm_time = start;
    chip->calendar.sides[0].within =
        volume(source->launch.cluster) > 1 ? ticks_of(config->cluster_latency) : NEVER;
    dispatcher_begin_kernel(&chip->dispatcher, source, kernel.occupancy.blocks, start);
}

void chip_count(const Chip *chip, Counters *counters) {
    *counters = chip->shards.items[0].counters;
    for (unsigned i = 1; i < chip->shards.count; i++)
        counters_merge(counters, &chip->shards.items[i].counters);
    for (uint64_t i = 0; i < chip->config->sm_count; i++) {
        if (chip->sms[i])
            sm_add_counts(chip->sms[i], chip->sm_time, counters);
    }
    memory_add_counts(&chip->memory, counters);
}

uint64_t chip_count_executions(const Chip *chip, uint64_t *executed) {
    uint64_t total = 0;
    for (unsigned shard = 0; shard < chip->shards.count; shard++) {
        const Program *program = &chip->shards.items[shard].kernel.program;
        for (size_t i = 0; program->ops && i < program->launch->code.count; i++) {
            total += program->counters[i].executed;
            if (executed)
                executed[i] += program->counters[i].executed;
        }
    }
    return total;
}

// The first shard uses the chip's own program.
void chip_sum_kernel(Chip *chip) {
    SmKernel *sum = &chip->kernel;
    for (unsigned shard = 0; shard < chip->shards.count; shard++) {
        SmKernel *part = &chip->shards.items[shard].kernel;
        sum->next_released = max_u64(sum->next_released, part->next_released);
        sum->last_awaited = min_u64(sum->last_awaited, part->last_awaited);
        for (size_t i = 0; shard && part->program.ops && i < sum->program.launch->code.count; i++)
            counters_add_instruction(&sum->program.counters[i], &part->program.counters[i]);
    }
}

// The write-backs that a kernel has started are part of it. Otherwise their time would be nobody's.
Cycle chip_kernel_end(const Chip *chip) {
    Cycle end = cycle_at(max_u64(chip->dispatcher.last_end, memory_last_transfer(&chip->memory)));
    for (unsigned i = 0; i < chip->shards.count; i++)
        end = max_u64(end, chip->shards.items[i].kernel.last_write_done);
    return end;
}

static void run_until_quiet(const Chip *chip) {
    while (calendar_next(&chip->calendar) != NEVER)
        calendar_advance(&chip->calendar, NEVER);
}

void chip_release_writes(Chip *chip) {
    memory_release(&chip->memory,
                   max_u64(ticks_of(chip_kernel_end(chip)), shards_latest(&chip->shards)));
    run_until_quiet(chip);
}

void chip_abandon_kernel(Chip *chip, BlockList *unfinished) {
    dispatcher_abandon_kernel(&chip->dispatcher);
    for (NodeId node = 0; node < chip->config->sm_count; node++) {
        Mailbox *starts = &chip->network.nodes[node].boxes[BOX_REQUESTS];
        while (mailbox_next(starts) != NEVER)
            ARRAY_PUSH(unfinished, mailbox_take(starts).block);
        empty_mailboxes(chip, node);
        if (!chip->sms[node])
            continue;
        sm_list_blocks(chip->sms[node], unfinished);
        sm_free(chip->sms[node]);
        chip->sms[node] = NULL;
    }
    chip->drops_sm_work = true;
    run_until_quiet(chip);
    chip->drops_sm_work = false;
}

void chip_end_kernel(Chip *chip) {
    for_each_sm(chip, sm_end_kernel);
    memory_end_kernel(&chip->memory);
    shards_dismiss_crew(&chip->shards);
    for (unsigned i = 0; i < chip->shards.count; i++)
        program_free(&chip->shards.items[i].kernel.program);
}

void chip_flush_caches(Chip *chip) {
    memory_flush(&chip->memory);
    for_each_sm(chip, sm_flush);
}
