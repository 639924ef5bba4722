// Checking a recorded launch. A trace has each warp's records but not their order among warps, so
// the warps take turns here, and wait as the checker's own barriers say.
#include "sim/check/state.h"

typedef struct {
    SourceWarp *source; // NULL once it has ended
    CheckedWarp *checked;
} WalkedWarp;

static bool is_waiting(const CheckedWarp *warp) {
    return warp->has_arrived || warp->at_mbarrier || warp->at_cluster_barrier;
}

// A wait names only a phase's parity, so a warp must not run a second phase ahead of one that
// waits.
static bool gives_way(const Site *site) {
    return site->action >= ACTION_MBARRIER_INIT;
}

static void take_turn(Source *source, const CheckedLaunch *launch, WalkedWarp *warp) {
    Path path;
    Record record;
    while (!failed(source->error)) {
        if (!source->ops->peek(warp->source, &path)) {
            warp->source = NULL;
            return;
        }
        access_log_clear(source->access_log);
        source->ops->issue(warp->source, 0, &record);
        check_record(warp->checked, &record);
        if (is_waiting(warp->checked) || gives_way(&launch->sites->sites.items[path.instruction]))
            return;
    }
}

// If all are waiting, the trace lacks something that would let them go. The first then goes on.
static void walk_cluster(Source *source, CheckedLaunch *launch, WalkedWarp *warps, size_t count,
                         Notes *notes) {
    for (bool is_stuck = false, is_left = true; is_left && !failed(source->error);) {
        bool has_moved = is_left = false;
        for (WalkedWarp *warp = warps; warp < warps + count; warp++) {
            is_left |= warp->source != NULL;
            if (!warp->source || (is_waiting(warp->checked) && !is_stuck))
                continue;
            take_turn(source, launch, warp);
            has_moved = true;
            is_stuck = false;
        }
        is_stuck = is_left && !has_moved;
        if (!is_stuck)
            continue;
        launch->skips_shared_races = launch->skips_uninitialised = true;
        notes_add(notes, "--check: the trace does not show what ends one of its waits, so races "
                         "within it were looked for only up to there");
    }
}

static void note_limits(CheckedLaunch *launch, Notes *notes) {
    const Sites *sites = launch->sites;
    launch->skips_global_races = sites->has_global_flags;
    launch->skips_shared_races = launch->skips_uninitialised = sites->has_shared_flags;
    if (sites->can_acquire)
        notes_add(notes, "--check: a trace does not show which store to a flag each load saw, so "
                         "some races within it were not looked for; check the program instead");
    if (launch->launch->has_access_logs || !sites->has_hidden_writes)
        return;
    launch->skips_uninitialised = true;
    notes_add(notes,
              "--check: the trace lacks some of what it touches in shared and tensor memory, "
              "so those accesses were not checked; save it again with lanesim exec");
}

void checker_walk(Checker *checker, Causality *causality, Source *source, Notes *notes) {
    if (is_excerpt(&source->launch)) {
        notes_add(notes, "--check: the capture has no addresses, so it was not checked");
        return;
    }
    CheckedLaunch *launch = launch_begin(checker, causality, source);
    note_limits(launch, notes);
    WalkedWarp *warps = NEW_ARRAY(WalkedWarp, (size_t)launch->blocks * launch->warps);
    SourceBlock *blocks[MAX_CLUSTER_BLOCKS];
    uint64_t next = 0;
    for (size_t count = 0;
         !failed(source->error) && (count = source_open_cluster(source, &next, blocks));) {
        for (size_t i = 0; i < count * launch->warps; i++) {
            const SourceBlock *block = blocks[i / launch->warps];
            warps[i] = (WalkedWarp){block->warps[i % launch->warps],
                                    &checked_block(launch, block->index)->warps[i % launch->warps]};
        }
        walk_cluster(source, launch, warps, count * launch->warps, notes);
        for (size_t rank = 0; rank < count; rank++) {
            checked_block_end(checked_block(launch, blocks[rank]->index));
            source->ops->close_block(source, blocks[rank]);
        }
    }
    free(warps);
    launch_end(launch);
}
