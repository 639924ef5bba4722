// The links of a chain that join one warp to another: barriers, and the stages of a pipeline of
// bulk copies, mbarriers and asynchronous MMAs.
#include "sim/analytic/path.h"

#include "sim/analytic/overlap.h"

typedef struct {
    double steps, most; // by a group of warps, and by the busiest of them
} Effort;

static void add_effort(Effort *effort, const PathWarp *warp) {
    effort->steps += (double)warp->phase_steps;
    effort->most = later(effort->most, (double)warp->phase_steps);
}

// A phase lasts as long as its chain, or its warps' use of the busiest unit. That cannot begin
// until their first loads are back.
static double close_phase(const Search *search, PathBlock *block, double end) {
    const Config *config = search->config;
    Phase *phase = &block->phase;
    Effort all = {0};
    Effort of_subcore[MOST_SUBCORES] = {0};
    double stalls = 0;
    for (PathWarp *warp = block->warps; warp < block->warps + search->in_block; warp++) {
        add_effort(&all, warp);
        add_effort(&of_subcore[warp->subcore], warp);
        stalls += warp->phase_stall * (double)warp->phase_steps;
        warp->phase_steps = 0;
        warp->phase_stall = 0;
    }
    double busiest = 0;
    const Effort *users = &all;
    for (unsigned demand = 0; demand < SM_DEMANDS; demand++)
        busiest = later(busiest, phase->of_sm[demand]);
    for (unsigned subcore = 0; subcore < config->sm_subcores; subcore++) {
        double *demands = phase->of_subcore[subcore];
        demands[UNIT_NONE] *= ratio(config->sm_issue_interval, config->sm_issue_width);
        for (Unit unit = 0; unit < UNIT_COUNT; unit++) {
            users = demands[unit] > busiest ? &of_subcore[subcore] : users;
            busiest = later(busiest, demands[unit]);
        }
    }
    double length = overlap_part(later(end - phase->start, 0), busiest,
                                 busiest * share_of(users->most, users->steps), ORDER_OF_WARPS);
    end = phase->start + later(length, busiest + share_of(stalls, all.steps));
    *phase = (Phase){.start = end};
    return end;
}

static void open_if_complete(const Search *search, PathBlock *block, unsigned id) {
    PathBarrier *barrier = &block->barriers[id];
    if (!barrier->arrived ||
        barrier->arrived < (barrier->expected ? barrier->expected : block->unfinished))
        return;
    double time = barrier->expected ? barrier->latest : close_phase(search, block, barrier->latest);
    time += (double)(search->config->sm_barrier_latency + search->config->sm_barrier_interval);
    block->phase.start = barrier->expected ? block->phase.start : time;
    *barrier = (PathBarrier){0};
    for (PathWarp *warp = block->warps; warp < block->warps + search->in_block; warp++) {
        if (warp->wait == WAITS_AT_BARRIER && warp->awaited.address == id) {
            warp->wait = WAITS_FOR_NOTHING;
            warp->next = later(warp->next, time);
        }
    }
}

static void arrive(const Search *search, PathWarp *warp, Cue cue, bool waits) {
    PathBlock *block = &search->blocks[warp->rank];
    PathBarrier *barrier = &block->barriers[cue.address];
    *barrier = (PathBarrier){barrier->arrived + 1, cue.count, later(barrier->latest, warp->issued)};
    warp->wait = waits ? WAITS_AT_BARRIER : WAITS_FOR_NOTHING;
    warp->awaited = cue;
    open_if_complete(search, block, cue.address);
}

void path_end_warp(Search *search, PathWarp *warp) {
    PathBlock *block = &search->blocks[warp->rank];
    warp->ended = true;
    block->end = later(block->end, later(warp->next, warp->accesses_done));
    if (!--block->unfinished)
        block->end = close_phase(search, block, block->end);
    for (unsigned id = 0; id <= UNNAMED_BARRIER; id++)
        open_if_complete(search, block, id);
}

static PathMbarrier *mbarrier_at(Search *search, uint32_t address) {
    ARRAY_FOR_EACH(PathMbarrier, barrier, &search->mbarriers) {
        if (barrier->address == address)
            return barrier;
    }
    ARRAY_PUSH(&search->mbarriers, (PathMbarrier){.address = address});
    return &search->mbarriers.items[search->mbarriers.count - 1];
}

void path_begin_pairs(Search *search) {
    unsigned blocks = search->warp_count / search->in_block;
    for (unsigned rank = 0; blocks > 1 && rank < blocks; rank++)
        mbarrier_at(search, PAIR_HANDSHAKE_ADDRESS | rank << RANK_SHIFT)->state =
            pair_handshake(rank);
}

static void signal_all(Search *search, const PathWarp *warp, const Cue *cues, unsigned count,
                       double time) {
    for (const Cue *cue = cues; cue < cues + count; cue++) {
        PathMbarrier *barrier = mbarrier_at(search, cue->address);
        bool is_remote = cue->address >> RANK_SHIFT != warp->rank;
        bool phase = mbarrier_has_passed(barrier->state, false);
        barrier->state =
            mbarrier_updated(barrier->state, (MbarrierUpdate){cue->count, cue->drops, cue->bytes});
        barrier->latest = later(barrier->latest,
                                time + (is_remote ? (double)search->config->cluster_latency : 0));
        if (mbarrier_has_passed(barrier->state, phase))
            barrier->opened = barrier->latest;
    }
}

static void copy_in_bulk(Search *search, PathWarp *warp, Step step, const Cue *cues) {
    const Config *config = search->config;
    const Instruction *instruction = &search->chains->survey->launch->code.items[step.instruction];
    PathBlock *block = &search->blocks[warp->rank];
    double accepted = later(warp->issued, warp->next_copy);
    double start =
        accepted + (double)(config->tma_latency +
                            (instruction->reads_descriptor ? config->tma_descriptor_latency : 0));
    warp->next = later(warp->next, accepted);
    warp->next_copy = accepted + (double)config->tma_issue_interval;
    double done = block->tma_free = later(block->tma_free, start) + cues[0].count;
    Pending *groups = &warp->counters[COUNTER_GLOBAL];
    if (cues[0].address == BULK_STORE || cues[0].address == BULK_REDUCE)
        groups->latest = later(groups->latest, done);
    else if (cues[0].address == BULK_LOAD)
        done += trip_of(search, step);
    warp->accesses_done = later(warp->accesses_done, done);
    signal_all(search, warp, cues + 1, step.amount - 1U, done);
}

static void multiply(const Search *search, PathWarp *warp, const Instruction *instruction,
                     Cue cue) {
    const Config *config = search->config;
    PathBlock *block = &search->blocks[warp->rank];
    bool is_queued = instruction->action == ACTION_QUEUED_MMA;
    double *pipe_free = &block->tensor_free[is_queued ? 0 : warp->subcore];
    double start = later(*pipe_free, warp->issued);
    if (cue.count) {
        *pipe_free = start + cue.count;
        warp->next = later(warp->next, start - (double)(config->tensor_queue - 1) * cue.count);
    }
    if (is_queued)
        block->mmas_done =
            *pipe_free + (double)(config->tensor_queue_latency +
                                  (instruction->paired ? config->tensor_pair_latency : 0));
    else if (cue.count)
        warp->mma_groups.latest = *pipe_free + (double)config->tensor_group_latency;
    if (!is_queued && cue.drops)
        pending_close(&warp->mma_groups);
}

static double fence_end(const Search *search, const PathWarp *warp, Scope scope) {
    const Config *config = search->config;
    if (scope == SCOPE_BLOCK)
        return later(warp->issued, warp->accesses_done) + (double)config->fence_block_latency;
    return later(later(warp->accesses_done, warp->writes_done),
                 warp->issued + (double)(scope == SCOPE_DEVICE ? config->fence_device_latency
                                                               : config->fence_system_latency));
}

static void act_on_cues(Search *search, PathWarp *warp, const Instruction *instruction, Step step) {
    const Cue *cues = &warp->trail->cues.items[warp->cue];
    double signalled = warp->issued + (double)search->config->mbarrier_latency;
    switch (instruction->action) {
    case ACTION_BARRIER:
    case ACTION_BARRIER_ARRIVE:
        arrive(search, warp, cues[0], instruction->action == ACTION_BARRIER);
        break;
    case ACTION_ASYNC_WAIT:
        warp->next =
            later(warp->next, pending_wait(&warp->counters[COUNTER_GLOBAL], cues[0].count));
        break;
    case ACTION_GROUP_MMA_WAIT:
        warp->next = later(warp->next, pending_wait(&warp->mma_groups, cues[0].count));
        break;
    case ACTION_SLEEP:
        warp->next += cues[0].count;
        break;
    case ACTION_MBARRIER_INIT:
        for (const Cue *cue = cues; cue < cues + step.amount; cue++)
            mbarrier_at(search, cue->address)->state = mbarrier_make(cue->count, cue->drops);
        break;
    case ACTION_MBARRIER_WAIT:
        warp->wait = WAITS_AT_MBARRIER;
        warp->awaited = cues[0];
        break;
    case ACTION_SIGNAL_AFTER_COPIES:
        signal_all(search, warp, cues, step.amount, later(signalled, warp->loads_done));
        break;
    case ACTION_SIGNAL_AFTER_MMAS:
        signal_all(search, warp, cues, step.amount,
                   later(signalled, search->blocks[warp->rank].mmas_done));
        break;
    case ACTION_BULK_COPY:
        copy_in_bulk(search, warp, step, cues);
        break;
    case ACTION_GROUP_MMA:
    case ACTION_QUEUED_MMA:
        multiply(search, warp, instruction, cues[0]);
        break;
    default:
        signal_all(search, warp, cues, step.amount, signalled);
    }
}

void path_act(Search *search, PathWarp *warp, Step step) {
    const Instruction *instruction = &search->chains->survey->launch->code.items[step.instruction];
    if (step.amount) {
        act_on_cues(search, warp, instruction, step);
    } else if (instruction->action == ACTION_ASYNC_COMMIT) {
        pending_close(&warp->counters[COUNTER_GLOBAL]);
    } else if (instruction->action == ACTION_FENCE) {
        warp->next = fence_end(search, warp, instruction->scope);
    } else if (instruction->action == ACTION_CLUSTER_ARRIVE) {
        warp->cluster_arrivals++;
        warp->cluster_arrived = warp->issued;
    } else if (instruction->action == ACTION_CLUSTER_WAIT) {
        warp->wait = WAITS_FOR_CLUSTER;
    }
}

// Negative while some warp has yet to arrive.
static double cluster_opens(const Search *search, const PathWarp *warp) {
    double latest = 0;
    for (const PathWarp *other = search->warps; other < search->warps + search->warp_count;
         other++) {
        if (other->cluster_arrivals < warp->cluster_arrivals && !other->ended)
            return -1;
        if (other->cluster_arrivals == warp->cluster_arrivals)
            latest = later(latest, other->cluster_arrived);
    }
    return latest + (double)search->config->cluster_latency;
}

bool path_release(Search *search, PathWarp *warp, bool regardless) {
    double time = warp->wait == WAITS_AT_BARRIER ? -1 : 0;
    if (warp->wait == WAITS_FOR_CLUSTER) {
        time = cluster_opens(search, warp);
    } else if (warp->wait == WAITS_AT_MBARRIER) {
        const PathMbarrier *barrier = mbarrier_at(search, warp->awaited.address);
        time = mbarrier_has_passed(barrier->state, warp->awaited.count)
                   ? barrier->opened + (double)search->config->mbarrier_latency
                   : -1;
    }
    if (time < 0 && !regardless)
        return false;
    if (warp->wait == WAITS_AT_BARRIER)
        search->blocks[warp->rank].barriers[warp->awaited.address].arrived--;
    warp->next = later(warp->next, time);
    warp->wait = WAITS_FOR_NOTHING;
    return true;
}
