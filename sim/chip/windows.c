#include "sim/chip/windows.h"

enum {
    WARPS_FOR_A_SHARD = 32,
    // SMs that have paused go on together this often in a window, and then one by one.
    BUFFERED_ROUNDS = 4,
};

#define NO_SM ((NodeId)-1)

// Opposite slices, which talk to each other, stay together.
void chip_share_out_memory(Chip *chip) {
    const Layout *layout = &chip->memory.layout;
    for (NodeId node = slice_node(layout, 0); node < dispatcher_node(layout); node++)
        shards_assign(&chip->shards, node,
                      (node - layout->sms) / layout->partitions % chip->shards.count);
}

// The blocks of a cluster reach into each other's shared memory, so a GPC then stays together.
// Otherwise each shard has SMs of all partitions, since one's may be far busier than another's.
void chip_share_out_sms(Chip *chip, const Source *source) {
    const Config *config = chip->config;
    const Launch *launch = &source->launch;
    uint64_t warps = volume(launch->grid) * warps_per_block(launch);
    uint64_t count = chip->shards.count;
    if (!chip->shards.eager && !source->allows_threads)
        count = 1;
    else if (!chip->shards.eager && !chip->expects_overlap)
        count = min_u64(count, divide_up(warps, WARPS_FOR_A_SHARD));
    chip->keeps_gpcs_together =
        volume(launch->cluster) > 1 || (chip->expects_overlap && config->cluster_max_blocks > 1);
    for (NodeId node = 0; node < config->sm_count; node++) {
        uint64_t group =
            chip->keeps_gpcs_together ? gpc_of(config, node) : node / config->l2_partitions;
        shards_assign(&chip->shards, node, (unsigned)(group % count));
    }
}

static bool allows_threads(const Chip *chip) {
    ARRAY_FOR_EACH(Grid *const, grid, &chip->running) {
        const Source *source = (*grid)->kernel.source;
        if (!source->allows_threads ||
            (volume(source->launch.cluster) > 1 && !chip->keeps_gpcs_together))
            return false;
    }
    return true;
}

static bool needs_one_thread(const Chip *chip) {
    ARRAY_FOR_EACH(Grid *const, grid, &chip->running) {
        const Source *source = (*grid)->kernel.source;
        if (source->domain_ops && source->domain_ops->needs_one_thread(source->executor))
            return true;
    }
    return false;
}

static void run_sms(Chip *chip, Window window) {
    for (; window.count && needs_one_thread(chip); window.count--, window.nodes++)
        shards_run_alone(&chip->shards, (Window){window.nodes, 1, window.until});
    if (window.count && allows_threads(chip))
        shards_run(&chip->shards, window, &chip->sm_pace);
    else
        shards_run_alone(&chip->shards, window);
}

static void hold_stores(const Chip *chip, NodeId sm) {
    sm_hold_stores(chip_sm(chip, sm));
    ARRAY_FOR_EACH(Grid *const, grid, &chip->running) {
        const Source *source = (*grid)->kernel.source;
        if ((*grid)->blocks_on[sm])
            source->domain_ops->hold(source->executor, sm);
    }
}

static void commit_stores(const Chip *chip, NodeId sm) {
    ARRAY_FOR_EACH(Grid *const, entry, &chip->running) {
        Grid *grid = *entry;
        const Source *source = grid->kernel.source;
        if (grid->blocks_on[sm] && source->domain_ops->commit(source->executor, sm) &&
            grid->faulted_sm == NO_SM)
            grid->faulted_sm = sm;
    }
}

// Runs the SMs on memory that stands still, commits their stores in order, and then lets those that
// paused finish that cycle. Leaves only those in the window.
static void run_buffered_round(Chip *chip, Window *window) {
    size_t count = window->count;
    for (size_t i = 0; i < count; i++)
        hold_stores(chip, window->nodes[i]);
    run_sms(chip, *window);
    for (size_t i = 0; i < count; i++)
        commit_stores(chip, window->nodes[i]);
    window->count = 0;
    for (size_t i = 0; i < count; i++) {
        if (sm_resume(chip_sm(chip, window->nodes[i])))
            window->nodes[window->count++] = window->nodes[i];
    }
}

// The other SMs finish the window before a fault stops them, so that what they print is not lost.
static void run_executing_sms(Chip *chip, Window window) {
    ARRAY_FOR_EACH(Grid *const, grid, &chip->running)
        (*grid)->faulted_sm = NO_SM;
    for (unsigned round = 0; round < BUFFERED_ROUNDS && window.count > 1; round++)
        run_buffered_round(chip, &window);
    shards_run_alone(&chip->shards, window);
    ARRAY_FOR_EACH(Grid *const, grid, &chip->running) {
        const Source *source = (*grid)->kernel.source;
        if ((*grid)->faulted_sm != NO_SM)
            source->domain_ops->report(source->executor, (*grid)->faulted_sm);
    }
}

void chip_empty_mailboxes(Chip *chip, NodeId node) {
    for (Box box = 0; box < BOX_COUNT; box++)
        mailbox_empty(&chip->network.inboxes[node].boxes[box]);
}

void chip_run_nodes(void *context, NodeId *nodes, size_t count, Tick until) {
    Chip *chip = context;
    Window window = {nodes, count, until};
    if (nodes[0] >= chip->config->sm_count) {
        shards_run(&chip->shards, window, &chip->memory_pace);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        if (chip->drops_sm_work)
            chip_empty_mailboxes(chip, nodes[i]);
        else if (!chip_sm(chip, nodes[i]))
            shards_adopt(&chip->shards,
                         sm_node(sm_create(&chip->hooks, &chip->network, nodes[i], chip->kernels)));
    }
    // The grids of one chip are all recorded, or all execute.
    bool executes = chip->running.count && chip->running.items[0]->kernel.source->domain_ops;
    if (!chip->drops_sm_work)
        (executes ? run_executing_sms : run_sms)(chip, window);
    chip->sm_time = cycle_at(until);
}
