// Checking a launch: the state of its clusters while they run, and what each record does to it.
#include "sim/check/state.h"
#include "sim/source/filter.h"

CheckedLaunch *launch_begin(Checker *checker, Causality *causality, const Source *source) {
    const Launch *shape = &source->launch;
    CheckedWork *work = causality->work;
    CheckedLaunch *launch = NEW(CheckedLaunch);
    *launch = (CheckedLaunch){.checker = checker,
                              .work = work,
                              .launch = shape,
                              .sites = sites_of(checker, shape),
                              .error = source->error,
                              .access_log = source->access_log,
                              .warps = warps_per_block(shape),
                              .blocks = (unsigned)volume(shape->cluster)};
    causality->triggers = launch->sites->triggers;
    work->launch = shape->id;
    work->sites = launch->sites;
    work->grid = shape->grid;
    work->block = shape->block;
    work->cluster = shape->cluster;
    ARRAY_PUSH(&checker->launches, launch);
    return launch;
}

static CheckedCluster *begin_cluster(CheckedLaunch *launch, uint64_t number) {
    CheckedCluster *cluster = NEW(CheckedCluster);
    *cluster = (CheckedCluster){.launch = launch,
                                .blocks = NEW_ARRAY(CheckedBlock, launch->blocks),
                                .position = launch->clusters.count,
                                .blocks_left = launch->blocks,
                                .shadow.bytes_used = &launch->checker->bytes_used};
    for (unsigned rank = 0; rank < launch->blocks; rank++) {
        CheckedBlock *block = &cluster->blocks[rank];
        block->cluster = cluster;
        block->index = (uint32_t)(number * launch->blocks + rank);
        block->rank = rank;
        block->warps_left = launch->warps;
        block->warps = NEW_ARRAY(CheckedWarp, launch->warps);
        for (unsigned i = 0; i < launch->warps; i++) {
            block->warps[i].block = block;
            block->warps[i].index = (uint8_t)i;
            warp_begin(&block->warps[i]);
        }
    }
    ARRAY_PUSH(&launch->clusters, cluster);
    address_table_put(&launch->cluster_table, number, cluster);
    return cluster;
}

CheckedBlock *checked_block(CheckedLaunch *launch, uint64_t index) {
    CheckedCluster *cluster = address_table_get(&launch->cluster_table, index / launch->blocks);
    if (!cluster)
        cluster = begin_cluster(launch, index / launch->blocks);
    return &cluster->blocks[index % launch->blocks];
}

static void end_cluster(CheckedLaunch *launch, CheckedCluster *cluster) {
    check_remote_accesses(cluster);
    CheckedCluster *last = launch->clusters.items[--launch->clusters.count];
    launch->clusters.items[last->position = cluster->position] = last;
    address_table_remove(&launch->cluster_table, cluster->blocks->index / launch->blocks);
    for (CheckedBlock *block = cluster->blocks; block < cluster->blocks + launch->blocks; block++) {
        for (unsigned i = 0; i < launch->warps; i++)
            warp_end(&block->warps[i]);
        for (size_t id = 0; id < COUNT_OF(block->barriers); id++) {
            gathering_clear(&block->barriers[id].gathered);
            gathering_clear(&block->barriers[id].fenced);
        }
        gathering_clear(&block->ended);
        clock_release(block->known_to_l1);
        free(block->warps);
    }
    shadow_free(&cluster->shadow);
    flags_free(launch->checker, &cluster->flags);
    free_mbarriers(cluster);
    gathering_clear(&cluster->arrivals);
    clock_release(cluster->opened);
    free(cluster->remote);
    free(cluster->blocks);
    free(cluster);
}

void checked_block_end(CheckedBlock *block) {
    if (!--block->cluster->blocks_left)
        end_cluster(block->cluster->launch, block->cluster);
}

void launch_end(CheckedLaunch *launch) {
    Checker *checker = launch->checker;
    while (launch->clusters.count)
        end_cluster(launch, launch->clusters.items[launch->clusters.count - 1]);
    size_t position = 0;
    while (checker->launches.items[position] != launch)
        position++;
    checker->launches.items[position] = checker->launches.items[--checker->launches.count];
    flush_findings(checker);
    flags_free(checker, &launch->flags);
    checker->clock_bytes = 0;
    gathering_clear(&launch->grid_barrier);
    address_table_free(&launch->cluster_table);
    free(launch->clusters.items);
    free(launch->origins);
    free(launch);
}

static void check_order(Visit *visit) {
    switch (visit->site->action) {
    case ACTION_BARRIER:
    case ACTION_BARRIER_ARRIVE:
        check_block_barrier(visit);
        return;
    case ACTION_CLUSTER_ARRIVE:
    case ACTION_CLUSTER_WAIT:
        check_cluster_barrier(visit);
        return;
    case ACTION_MBARRIER_INIT:
    case ACTION_MBARRIER_SIGNAL:
    case ACTION_MBARRIER_WAIT:
    case ACTION_SIGNAL_AFTER_COPIES:
    case ACTION_SIGNAL_AFTER_MMAS:
    case ACTION_BULK_COPY:
        check_mbarrier(visit);
        return;
    case ACTION_AWAIT_LAST_KERNEL:
        warp_learn_of(visit->warp, visit->record->guard, PRIOR_LAUNCH, 1);
        return;
    case ACTION_INVALIDATE:
        visit->warp->block->has_stale_l1 = false;
        break;
    case ACTION_EXIT:
        check_exit(visit);
        return;
    default:
        break;
    }
    Role role = visit->site->role;
    if (role == ROLE_WARP_BARRIER)
        check_warp_barrier(visit);
    else if (role == ROLE_FENCE)
        check_fence(visit);
    else if (role == ROLE_GRID_BARRIER)
        check_grid_barrier(visit);
    else if (role == ROLE_CALL)
        visit->warp->last_call = visit->site;
    visit->warp->is_at_grid_barrier = role == ROLE_GRID_BARRIER;
    end_asynchronous(visit);
}

void check_record(CheckedWarp *warp, const Record *record) {
    CheckedLaunch *launch = warp->block->cluster->launch;
    const Sites *sites = launch->sites;
    const Site *site = &sites->sites.items[record->instruction];
    bool touches = launch->access_log->touches.count != 0;
    // Most instructions only compute, with nothing undefined and nothing running beside them.
    if (site->is_plain && !touches && !launch->access_log->fault && !warp->busy_mma &&
        !warp->agents[ENDS_WITH_LOAD_WAIT] && !(warp->undefined && warp->undefined->count))
        return;
    if ((site->is_collective || sites->is_lockstep) && record->guard)
        warp_synchronise(warp, record->guard);
    Visit visit = {.checker = launch->checker,
                   .work = launch->work,
                   .launch = launch,
                   .warp = warp,
                   .site = site,
                   .record = record,
                   .access = {.work = launch->work,
                              .agent = warp->agents[ENDS_AT_ONCE],
                              .time = warp->time,
                              .site = record->instruction,
                              .block = warp->block->index,
                              .warp = warp->index}};
    if (launch->access_log->fault) {
        report_fault(&visit);
        return;
    }
    if (touches || site->action == ACTION_MBARRIER_INIT)
        warp->unsynced |= site->is_collective ? ALL_LANES : record->guard;
    begin_asynchronous(&visit);
    read_operands(&visit);
    if (touches && site->action != ACTION_EXCHANGE && site->role != ROLE_WARP_BARRIER &&
        checker_make_room(launch->checker, launch->error))
        check_accesses(&visit);
    write_results(&visit);
    if (writes_memory(site) && record->guard)
        warp->sites_stored |= bit(record->instruction % 64);
    if ((writes_memory(site) || site->is_comparison) && record->guard)
        note_effect(&visit);
    if (record->guard || sites->is_amd)
        check_order(&visit);
}

static void watch_record(void *context, const SourceBlock *block, unsigned index, void *state,
                         Record *record) {
    CheckedWarp **warp = (CheckedWarp **)state;
    if (!*warp)
        *warp = &checked_block(context, block->index)->warps[index];
    check_record(*warp, record);
}

static void watch_end_of_block(void *context, const SourceBlock *block, void *warps) {
    (void)warps;
    checked_block_end(checked_block(context, block->index));
}

static void watch_end(void *context) {
    launch_end(context);
}

Source *checker_watch(Checker *checker, Causality *causality, Source *executor) {
    Source *source = filter_open(executor, (Filter){launch_begin(checker, causality, executor),
                                                    sizeof(CheckedWarp *), watch_record,
                                                    watch_end_of_block, watch_end});
    source->runs_once = true;
    return source;
}
