#include "isa/sass/semantics/paths.h"

#include <string.h>

void warp_reset(SassWarp *warp, uint32_t lanes, unsigned uniforms) {
    warp->paths[0] = (SassPath){.lanes = lanes};
    warp->path_count = 1;
    warp->live = lanes;
    warp->gives_way = warp->at_barrier = false;
    warp->hold = NOT_HELD;
    warp->tokens.count = 0;
    warp->cluster_arrivals = warp->mma_groups = 0;
    memset(warp->predicates, 0, sizeof warp->predicates);
    warp->flags = (Flags){0};
    warp->offered_votes = warp->exchanged_votes = 0;
    // The compiler's own memset of this size takes longer to start than all the rest.
    for (unsigned half = 0; half < 2; half++)
        memset(warp->exchanged + half * SASS_LANES / 2, 0, sizeof warp->exchanged / 2);
    memset(warp->uniforms, 0, uniforms * sizeof *warp->uniforms);
    memset(warp->convergence, 0, sizeof warp->convergence);
    warp->predicates[TRUE_PREDICATE] = warp->predicates[FIRST_UNIFORM_PREDICATE + TRUE_PREDICATE] =
        UINT32_MAX;
}

void warp_free(SassWarp *warp) {
    free(warp->tokens.items);
    free(warp->steered);
}

#define EACH_PATH(path, warp)                                                                      \
    for (SassPath *path = (warp)->paths; path < (warp)->paths + (warp)->path_count; path++)

SassPath *paths_split(SassWarp *warp, uint32_t lanes) {
    SassPath *running = &warp->paths[0];
    if (lanes == running->lanes)
        return running;
    running->lanes &= ~lanes;
    warp->paths[warp->path_count] = (SassPath){.next = running->next, .lanes = lanes};
    return &warp->paths[warp->path_count++];
}

void paths_run_fewer_first(SassWarp *warp) {
    SassPath *newest = &warp->paths[warp->path_count - 1];
    SassPath running = warp->paths[0];
    if (count_bits(newest->lanes) < count_bits(running.lanes)) {
        warp->paths[0] = *newest;
        *newest = running;
    }
}

static bool same_wait(const SassPath *a, const SassPath *b) {
    return a->wait == b->wait && (a->wait != AWAITS_CONVERGENCE || a->awaited == b->awaited);
}

static uint32_t lanes_waiting_like(SassWarp *warp, const SassPath *waiter) {
    uint32_t lanes = 0;
    EACH_PATH(path, warp)
    lanes |= same_wait(path, waiter) ? path->lanes : 0;
    return lanes;
}

static void release(SassWarp *warp, SassPath waiter, uint32_t lanes) {
    if (waiter.wait == AWAITS_CONVERGENCE)
        warp->convergence[waiter.awaited] &= ~lanes;
    EACH_PATH(path, warp) {
        if (!same_wait(path, &waiter) || !(path->lanes & lanes))
            continue;
        path->wait = RUNS;
        uint32_t exchanging = path->collective ? path->lanes : 0;
        FOR_EACH_BIT(lane, exchanging)
            warp->exchanged[lane] = warp->offered[lane];
        warp->exchanged_votes ^= (warp->exchanged_votes ^ warp->offered_votes) & exchanging;
    }
}

static bool release_satisfied(SassWarp *warp) {
    uint32_t yielded = 0;
    EACH_PATH(path, warp)
    yielded |= path->yielded ? path->lanes : 0;
    bool at_block_barrier = false;
    EACH_PATH(path, warp) {
        if (path->wait == RUNS)
            continue;
        uint32_t come = lanes_waiting_like(warp, path);
        uint32_t needed = path->wait == AWAITS_CONVERGENCE
                              ? warp->convergence[path->awaited] & ~yielded
                          : path->wait == AWAITS_WARP ? path->awaited
                                                      : UINT32_MAX;
        if (needed & warp->live & ~come)
            continue;
        at_block_barrier |= path->wait == AWAITS_BLOCK;
        release(warp, *path, path->wait == AWAITS_WARP ? needed | path->lanes : come);
    }
    return at_block_barrier;
}

static bool can_join(const SassPath *a, const SassPath *b) {
    return a->next == b->next && a->wait == RUNS && b->wait == RUNS && a->apart == b->apart &&
           (!a->apart || a->awaited == b->awaited);
}

// Joins paths that are free to run at one instruction, and drops those with no lanes.
static void merge(SassWarp *warp) {
    SassPath *kept = warp->paths;
    EACH_PATH(path, warp) {
        SassPath *twin = warp->paths;
        while (twin < kept && !can_join(twin, path))
            twin++;
        if (twin < kept)
            twin->lanes |= path->lanes;
        else if (path->lanes)
            *kept++ = *path;
    }
    warp->path_count = (unsigned)(kept - warp->paths);
}

// The newest path that has not yielded, so that nested regions close in order; or else the one that
// yielded longest ago.
static SassPath *choose(SassWarp *warp) {
    SassPath *chosen = NULL;
    if (warp->paths[0].wait == RUNS && !warp->paths[0].yielded)
        return warp->paths;
    EACH_PATH(path, warp) {
        if (path->wait == RUNS && (!chosen || !path->yielded))
            chosen = path;
    }
    return chosen;
}

// Lanes that wait elsewhere will never come to a convergence barrier, so it gives up on them.
static SassPath *break_stalemate(SassWarp *warp) {
    SassPath *newest = NULL;
    EACH_PATH(path, warp)
    newest = path->wait == AWAITS_CONVERGENCE ? path : newest;
    if (!newest)
        return NULL;
    release(warp, *newest, lanes_waiting_like(warp, newest));
    merge(warp);
    return choose(warp);
}

bool paths_reschedule(Step *step) {
    SassWarp *warp = step->warp;
    bool at_block_barrier = release_satisfied(warp);
    merge(warp);
    if (!warp->path_count)
        return false;
    SassPath *chosen = choose(warp);
    chosen = chosen ? chosen : break_stalemate(warp);
    if (!chosen) {
        machine_fault(
            step->machine, FAULT_HANG, lowest_bit(step->lanes),
            "the warp is deadlocked: its lanes wait for one another at different barriers");
        return false;
    }
    SassPath running = *chosen;
    running.yielded = false;
    memmove(warp->paths + 1, warp->paths, (size_t)(chosen - warp->paths) * sizeof running);
    warp->paths[0] = running;
    return at_block_barrier;
}

static void release_block_if_complete(SassBlock *block, unsigned id) {
    SassBarrier *barrier = &block->barriers[id];
    bool for_all = !barrier->expected || barrier->expected == block->warp_count;
    if (!barrier->arrived || barrier->arrived < (for_all ? block->warps_left : barrier->expected))
        return;
    for (unsigned i = 0; i < block->warp_count; i++) {
        SassWarp *warp = block->warps[i];
        if (warp->at_barrier && warp->barrier == id) {
            warp->at_barrier = false;
            warp->reduced_count = barrier->true_threads;
            warp->reduced_all = barrier->true_threads == barrier->threads;
        }
    }
    *barrier = (SassBarrier){0};
    block->barrier_opened = true;
}

void block_barrier_arrive(SassWarp *warp, bool waits) {
    SassBarrier *barrier = &warp->block->barriers[warp->barrier];
    barrier->expected = warp->barrier_warps;
    barrier->arrived++;
    warp->at_barrier = waits;
    release_block_if_complete(warp->block, warp->barrier);
}

void block_warp_exited(SassBlock *block) {
    block->warps_left--;
    for (unsigned id = 0; id < BLOCK_BARRIERS; id++) {
        if (block->barriers[id].arrived)
            release_block_if_complete(block, id);
    }
}
