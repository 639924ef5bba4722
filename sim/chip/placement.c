#include "sim/chip/placement.h"

#include <string.h>

static uint64_t cluster_size(const Grid *grid) {
    return volume(grid_launch(grid)->cluster);
}

static uint64_t room_on(const Grid *grid, const Config *config, const Ledger *ledgers,
                        uint64_t sm) {
    if (!sm_set_has(&grid->offered, sm))
        return 0;
    return ledgers[sm].amounts[LEDGER_BLOCKS] ? ledger_room(config, &ledgers[sm], &grid->claim)
                                              : grid->kernel.occupancy.blocks;
}

static void list_room(Grid *grid, const Config *config, uint64_t sm) {
    grid->room_on[sm]++;
    if (cluster_size(grid) > 1)
        grid->room_in_gpc.items[gpc_of(config, sm)]++;
    else
        ARRAY_PUSH(&grid->lists[sm % grid->list_count].sms, (NodeId)sm);
}

void placement_free(Grid *grid, const Config *config, const Ledger *ledgers, NodeId sm) {
    for (uint64_t room = room_on(grid, config, ledgers, sm); grid->room_on[sm] < room;)
        list_room(grid, config, sm);
}

// A small grid lists only as much as it needs.
static void fill_list(Grid *grid, const Config *config, const Ledger *ledgers, uint64_t first) {
    const Places *list = &grid->lists[first];
    uint64_t left = volume(grid_launch(grid)->grid) - grid->next_block;
    uint64_t most = grid->is_plugged ? UINT64_MAX : divide_up(left, grid->list_count);
    uint64_t members = divide_up(config->sm_count - first, grid->list_count);
    uint64_t start = first_by_seed(config, members);
    bool more = true;
    for (uint64_t load = 0; more; load++) {
        more = false;
        for (uint64_t i = start; i < start + members && list->sms.count < most; i++) {
            uint64_t sm = first + (i < members ? i : i - members) * grid->list_count;
            bool has_room = grid->room_on[sm] < room_on(grid, config, ledgers, sm);
            if (has_room && ledgers[sm].amounts[LEDGER_BLOCKS] <= load)
                list_room(grid, config, sm);
            more |= has_room;
        }
    }
}

void placement_begin(Grid *grid, const Config *config, const Ledger *ledgers) {
    bool by_partition =
        config->launch_by_partition && sm_set_size(&grid->offered) == config->sm_count;
    grid->list_count = by_partition ? min_u64(config->l2_partitions, config->sm_count) : 1;
    grid->is_held = false;
    memset(grid->room_on, 0, config->sm_count * sizeof *grid->room_on);
    for (grid->room_in_gpc.count = 0; grid->room_in_gpc.count < gpc_count(config);)
        ARRAY_PUSH(&grid->room_in_gpc, 0);
    for (NodeId sm = 0; cluster_size(grid) > 1 && sm < config->sm_count; sm++)
        placement_free(grid, config, ledgers, sm);
    for (uint64_t i = 0; cluster_size(grid) == 1 && i < grid->list_count; i++) {
        grid->lists[i].sms.count = grid->lists[i].first = 0;
        fill_list(grid, config, ledgers, i);
    }
}

// The next GPC that has room for a cluster, or their count if none has.
static uint64_t gpc_with_room(const Grid *grid) {
    uint64_t count = grid->room_in_gpc.count;
    for (uint64_t i = 0; i < count; i++) {
        uint64_t gpc = (grid->next_gpc + i) % count;
        if (grid->room_in_gpc.items[gpc] >= cluster_size(grid))
            return gpc;
    }
    return count;
}

static uint32_t first_of(const Places *list) {
    return list->first < list->sms.count ? list->sms.items[list->first] : LANESIM_NONE;
}

static uint32_t usual_place(const Grid *grid) {
    if (cluster_size(grid) == 1)
        return first_of(&grid->lists[grid->next_block % max_u64(grid->list_count, 1)]);
    uint64_t gpc = gpc_with_room(grid);
    return gpc < grid->room_in_gpc.count ? (uint32_t)(2 * gpc) : LANESIM_NONE;
}

bool placement_has_room(const Grid *grid) {
    for (uint64_t i = 0; grid->is_plugged && cluster_size(grid) == 1 && i < grid->list_count; i++) {
        if (first_of(&grid->lists[i]) != LANESIM_NONE)
            return true;
    }
    return usual_place(grid) != LANESIM_NONE;
}

// Every SM of a GPC shows the room that the GPC has for whole clusters.
static uint32_t ask_plugin(const Grid *grid, const Config *config, const Instance *policy,
                           LanesimBlock block) {
    const Launch *launch = grid_launch(grid);
    Dim3 at = block_position(launch, grid->next_block);
    uint16_t room[MAX_SMS];
    for (uint64_t sm = 0; sm < config->sm_count; sm++)
        room[sm] =
            cluster_size(grid) == 1
                ? grid->room_on[sm]
                : (uint16_t)(grid->room_in_gpc.items[gpc_of(config, sm)] / cluster_size(grid));
    block = (LanesimBlock){launch->id,
                           grid->next_block,
                           {at.x, at.y, at.z},
                           {launch->grid.x, launch->grid.y, launch->grid.z},
                           (uint32_t)cluster_size(grid),
                           (uint32_t)config->sm_count,
                           room,
                           grid->blocks_on,
                           block.usual};
    uint32_t sm = policy->policy.hooks->place(&policy->node, &block);
    if (sm == LANESIM_NONE || (sm < block.sms && room[sm]))
        return sm;
    instance_fail(policy, "sent block %s to SM %u, which %s", label_count(block.block).text, sm,
                  sm < block.sms ? "has no room for it" : "does not exist");
    return block.usual;
}

uint32_t placement_choose(const Grid *grid, const Config *config, const Instance *policy) {
    LanesimBlock block = {.usual = usual_place(grid)};
    return grid->is_plugged ? ask_plugin(grid, config, policy, block)
                            : policy->policy.hooks->place(&policy->node, &block);
}

// Each block goes to the GPC's emptiest SM, so that they share one only if they must.
static void place_cluster(Grid *grid, const Config *config, uint64_t gpc, uint16_t *sms) {
    uint16_t *room = grid->room_on;
    for (uint64_t rank = 0; rank < cluster_size(grid); rank++) {
        uint64_t best = 2 * gpc;
        for (uint64_t sm = best; sm < config->sm_count;
             sm += sm % 2 ? 2 * gpc_count(config) - 1 : 1)
            best = room[sm] > room[best] ? sm : best;
        room[best]--;
        sms[rank] = (uint16_t)best;
    }
    grid->room_in_gpc.items[gpc] -= cluster_size(grid);
    grid->next_gpc = gpc + 1;
}

void placement_take(Grid *grid, const Config *config, NodeId chosen, uint16_t *sms) {
    if (cluster_size(grid) > 1) {
        place_cluster(grid, config, gpc_of(config, chosen), sms);
        return;
    }
    Places *list = &grid->lists[chosen % grid->list_count];
    NodeId *first = &list->sms.items[list->first++];
    size_t passed = 0;
    while (first[passed] != chosen)
        passed++;
    memmove(first + 1, first, passed * sizeof *first);
    sms[0] = chosen;
    grid->room_on[chosen]--;
    if (2 * list->first < list->sms.count)
        return;
    list->sms.count -= list->first;
    memmove(list->sms.items, list->sms.items + list->first, list->sms.count * sizeof(NodeId));
    list->first = 0;
}
