// Judging two accesses that nothing orders: whether that is a mistake, and what is missing.
#include "sim/check/state.h"

// One of the two.
typedef struct {
    const Access *access;
    Witness witness;
} Side;

static bool is_strong(const Side *side) {
    return side->witness.site && side->witness.site->is_strong;
}

static bool is_read(const Side *side) {
    return side->witness.touch.kind == TOUCH_READ;
}

// Code does not show all that is volatile or atomic in its source, so idioms stand for that.
static bool is_excused(const Side *one, const Side *other) {
    const Site *site = one->witness.site;
    if (!site || !other->witness.site || one->access->ending || other->access->ending)
        return false;
    const Sites *sites = one->witness.work->sites;
    bool may_be_volatile = is_read(other) && other->witness.touch.space == SPACE_SHARED &&
                           (site->is_strong || !sites->is_amd);
    bool is_flag_too = other->witness.site->follows_fence && sites->can_acquire;
    // An atomic on a byte or a half swaps its whole word, and leaves the rest as it was.
    bool is_neighbour = (site->is_retried || site->compares) &&
                        other->witness.site->access_bytes < 4 && site->access_bytes == 4;
    // A warp sets up its lanes' mbarriers as one.
    bool is_set_up = site->action == ACTION_MBARRIER_INIT &&
                     reach_between(one->access, other->access) == IN_WARP;
    return is_neighbour || is_set_up || (site->is_retried && is_strong(other)) ||
           (site->follows_fence && (is_strong(other) || may_be_volatile || is_flag_too)) ||
           (sites->has_mbarriers_in_memory && site->is_strong && may_be_volatile);
}

// The whole of one launch is taken to come before the rest of the other.
static void link_launches(CheckedWork *later, const CheckedWork *earlier) {
    clock_join(&later->before, earlier->before);
    clock_raise(&later->before, earlier->chain, ALL_LANES, earlier->position + 1);
    clock_join(&later->early, earlier->before);
    clock_raise(&later->early, earlier->chain, ALL_LANES, earlier->position + 1);
}

static const char *advice_on_copy(const Side *copy) {
    bool is_amd = copy->witness.work->sites->is_amd;
    switch ((Ending)copy->access->ending) {
    case ENDS_WITH_COPY_GROUP:
        if (copy->witness.site->action == ACTION_BULK_COPY)
            return "The bulk copy may still be running: commit it and wait for it with "
                   "cp.async.bulk.wait_group, and then have a barrier if another thread comes "
                   "next.";
        return is_amd
                   ? "The load into LDS may not have landed: wait for it with s_waitcnt vmcnt, "
                     "and then have a barrier if another wave comes next."
                   : "The copy may still be running: commit it and wait for its group with "
                     "cp.async.wait_group, and then have a barrier if another thread comes next.";
    case ENDS_WITH_FULL_WAIT:
        return "The bulk store may not have reached global memory: commit it and wait for it with "
               "cp.async.bulk.wait_group, without .read, and then have a barrier.";
    case ENDS_WITH_MBARRIER:
        return "The copy may still be running: wait for the phase of the mbarrier that expects its "
               "bytes.";
    case ENDS_WITH_MMA_GROUP:
        return "The MMA may still be reading: wait for it with wgmma.wait_group before its "
               "operands "
               "are handed back.";
    case ENDS_WITH_COMMIT:
        return "The tcgen05 operation may still be running: wait for the mbarrier that a later "
               "tcgen05.commit signals.";
    case ENDS_WITH_LOAD_WAIT:
        return "The load from tensor memory may still be running: wait for it with "
               "tcgen05.wait::ld, "
               "and then have a barrier if another warp comes next.";
    default:
        return "The store to tensor memory may still be running: wait for it with "
               "tcgen05.wait::st, "
               "and then have a barrier if another warp comes next.";
    }
}

static const char *advice_on_race(const Side *earlier, const Side *later, Reach reach) {
    const CheckedWork *work = later->access->work;
    if (is_strong(earlier) && is_strong(later))
        return "The accesses are atomic only within one block; give them the device's scope.";
    if (reach == BETWEEN_COMMANDS && work->before != work->early &&
        clock_covers(work->before, earlier->access->work->chain, 0,
                     earlier->access->work->position))
        return "A dependent launch may overlap the one before it until it calls "
               "cudaGridDependencySynchronize().";
    if (reach == BETWEEN_COMMANDS)
        return "Nothing orders the two commands: put them in one stream, or join them with an "
               "event, "
               "a graph's edge or a synchronisation.";
    if (later->access->ending == ENDS_WITH_MBARRIER || later->access->ending == ENDS_WITH_COMMIT)
        return "The asynchronous operation may start before the other access: wait at a barrier "
               "or an mbarrier before issuing it.";
    if (reach == IN_CLUSTER && later->witness.touch.space != SPACE_GLOBAL)
        return "Two blocks of a cluster need cluster.sync() or an mbarrier between these accesses.";
    if (reach >= IN_CLUSTER)
        return "Blocks run in any order: use atomics, a grid barrier or a second launch, or put "
               "__threadfence() before the flag that passes the data on.";
    if (earlier->witness.site == later->witness.site)
        return "Several threads store different values to one place: use an atomic, or let one "
               "thread store, with a barrier between rounds.";
    if (reach == IN_WARP)
        return "A warp's threads need not run in step: put __syncwarp() between these accesses, or "
               "use an atomic if both update the value.";
    return "The threads need a barrier, such as __syncthreads(), between these accesses; or an "
           "atomic, if both update the value.";
}

// Returns NULL if the race may change a result.
static const char *why_harmless(const Visit *visit, const Side *earlier, const Side *later,
                                bool is_repeat) {
    const Site *site = earlier->witness.site;
    if (!site || !visit->site)
        return NULL;
    bool reads_repeat = is_read(later) && earlier->access->is_repeat &&
                        earlier->access->work->sites == visit->work->sites &&
                        visit->warp->sites_stored >> earlier->access->site % 64 & 1;
    if (is_repeat || reads_repeat)
        return "Several threads store the same value, which is harmless while it stays the same.";
    if (!visit->launch->launch->has_access_logs && site == visit->site)
        return "Several threads store to one place. The trace has no values to show whether they "
               "differ.";
    const Side *read = is_read(earlier) ? earlier : later;
    const Site *other = read == earlier ? visit->site : site;
    bool tests_first = read->witness.site < other && other - read->witness.site < 48 &&
                       earlier->access->work == visit->work;
    tests_first |= other->is_unoptimised;
    if (is_read(read) && is_atomic(other) && other->is_idempotent && tests_first)
        return "A thread looks at a value before it tries an atomic, which is harmless if a stale "
               "value only costs the atomic.";
    return NULL;
}

static bool is_skipped(const Visit *visit, const Touch *touch, Reach reach) {
    const CheckedLaunch *launch = visit->launch;
    return reach != BETWEEN_COMMANDS &&
           (launch->skips_shared_races ||
            (launch->skips_global_races && touch->space == SPACE_GLOBAL));
}

static Verdict verdict_on(const Visit *visit, const Side *earlier, const Side *later, Reach reach,
                          bool is_repeat) {
    if (later->access->work->kind == COMMAND_CALL)
        return (Verdict){
            FINDING_BOUNDS, reach,
            "The memory may be freed before this access: make the stream that frees it "
            "wait for the one that uses it.",
            false};
    if (earlier->access->work->kind == COMMAND_HOST_WAIT || visit->work->kind == COMMAND_HOST_WAIT)
        return (Verdict){
            FINDING_HOST_ACCESS, reach,
            "The host must wait for the work, by synchronising its stream, an event or "
            "the device, before it touches this memory.",
            false};
    const char *harmless = why_harmless(visit, earlier, later, is_repeat);
    if (harmless)
        return (Verdict){FINDING_RACE, reach, harmless, true};
    if (earlier->access->ending && reach != BETWEEN_COMMANDS)
        return (Verdict){FINDING_UNFINISHED_COPY, reach, advice_on_copy(earlier), false};
    return (Verdict){FINDING_RACE, reach, advice_on_race(earlier, later, reach), false};
}

static Side side_of(const Checker *checker, Cell cell, Plane plane, const Touch *touch) {
    const Access *access = access_of(checker, cell);
    const Sites *sites = access->work->sites;
    Side side = {access,
                 {.work = access->work,
                  .site = sites ? &sites->sites.items[access->site] : NULL,
                  .block = access->block,
                  .warp = access->warp,
                  .touch = *touch}};
    side.witness.touch.lane = (uint8_t)(cell & low_bits(CELL_LANE_BITS));
    side.witness.touch.kind = plane == FIRST_READ || plane == SECOND_READ         ? TOUCH_READ
                              : side.witness.site && is_atomic(side.witness.site) ? TOUCH_UPDATE
                                                                                  : TOUCH_WRITE;
    return side;
}

void report_stale_read(Visit *visit, const Touch *touch, Cell write) {
    Side earlier = side_of(visit->checker, write, WRITE, touch);
    Witness read = witness_of(visit, *touch);
    report_finding(visit->checker,
                   (Verdict){FINDING_RACE, IN_LAUNCH,
                             "The L1 may still hold the old value: put __threadfence() after the "
                             "loop that waits for the flag or the lock.",
                             false},
                   &read, &earlier.witness);
}

void judge_conflict(Visit *visit, const Touch *touch, Cell cell, Plane plane, bool is_repeat) {
    Side earlier = side_of(visit->checker, cell, plane, touch);
    Side later = {&visit->access, witness_of(visit, *touch)};
    Reach reach = reach_between(earlier.access, later.access);
    bool are_atomic = is_strong(&earlier) && is_strong(&later) &&
                      (reach <= IN_CLUSTER || (earlier.witness.site->scope && visit->site->scope));
    if (are_atomic || is_excused(&earlier, &later) || is_excused(&later, &earlier)) {
        if (reach == BETWEEN_COMMANDS && earlier.access->releases && touch->kind != TOUCH_WRITE)
            link_launches(visit->work, earlier.access->work);
        return;
    }
    // Whoever has acquired a flag may reset it, though a release leaves out the flag's own access.
    bool is_reset = reach != BETWEEN_COMMANDS && earlier.access->releases &&
                    touch->space == SPACE_GLOBAL && touch->address == visit->warp->block->last_flag;
    if (is_reset || is_skipped(visit, touch, reach))
        return;
    Verdict verdict = verdict_on(visit, &earlier, &later, reach, is_repeat);
    if (verdict.kind == FINDING_HOST_ACCESS &&
        (visit->work->talks_to_host || earlier.access->work->talks_to_host))
        return;
    // A kernel's line comes first; of two, the one that came too soon, or else the read.
    bool later_is_first = visit->site && (!earlier.witness.site || is_read(&later) ||
                                          verdict.kind == FINDING_UNFINISHED_COPY);
    report_finding(visit->checker, verdict, later_is_first ? &later.witness : &earlier.witness,
                   later_is_first ? &earlier.witness : &later.witness);
}
