// Proves that a kernel will never end: every warp has come back to a state that it was in, or waits
// at a barrier, and meanwhile nothing has happened that could end a wait. Most checks fail at the
// first store. Each comes twice as late as the last, and looks for loops twice as long.
#include "isa/sass/semantics/signals.h"
#include "sim/exec/running.h"

#include <sys/stat.h>
#include <xxhash.h>

enum { FIRST_LONGEST_LOOP = 64 };

static uint64_t hash_of_state(const SourceWarp *warp) {
    const SassWarp *state = &warp->state;
    uint64_t hash =
        XXH3_64bits(state->registers, warp->executor->code->register_rows * sizeof(Row));
    hash = XXH3_64bits_withSeed(state->predicates, sizeof state->predicates, hash);
    hash = XXH3_64bits_withSeed(state->uniforms, sizeof state->uniforms, hash);
    hash = XXH3_64bits_withSeed(state->convergence, sizeof state->convergence, hash);
    for (const SassPath *path = state->paths; path < state->paths + state->path_count; path++) {
        uint32_t fields[] = {path->next, path->lanes, path->wait, path->yielded};
        hash = XXH3_64bits_withSeed(fields, sizeof fields, hash);
    }
    return hash;
}

static void begin_check(Executor *executor) {
    executor->watch = (SpinWatch){
        .due = executor->watch.due, .checks = executor->watch.checks + 1, .checking = true};
    for (RunningBlock *block = executor->blocks; block; block = block->next_made)
        block->state.barrier_opened = false;
    executor->machine.base.disturbed = false;
    executor->machine.base.valid_bytes = 0; // so that each allocation that is read gets noticed
}

static void end_check(Executor *executor) {
    executor->watch.checking = false;
    executor->watch.due = 2 * executor->executed;
    executor->machine.base.disturbed = true;
}

// Linux gives this folder two links, and one more for each thread.
static bool host_has_other_threads(void) {
    struct stat status;
    return stat("/proc/self/task", &status) != 0 || status.st_nlink != 3;
}

typedef enum { ALL_STUCK, NOT_YET_KNOWN, CANNOT_TELL } Verdict;

// A warp at a barrier is stuck if the others of its block have gone round without opening any.
static Verdict look_over_warps(const Executor *executor) {
    Verdict verdict = ALL_STUCK;
    uint64_t running = 0;
    for (const RunningBlock *block = executor->blocks; block; block = block->next_made) {
        running += block->state.warps_left != 0;
        for (unsigned i = 0; i < block->state.warp_count; i++) {
            const SourceWarp *warp = &block->warps[i];
            if (!warp->state.live || is_known_to_loop(warp))
                continue;
            if (!warp_is_blocked(&warp->state))
                return NOT_YET_KNOWN;
            if (block->state.barrier_opened)
                verdict = CANNOT_TELL;
        }
    }
    bool more_can_start =
        running + executor->machine.base.cluster_blocks <= executor->base.resident_blocks &&
        executor->next_block < volume(executor->base.launch.grid);
    return more_can_start ? CANNOT_TELL : verdict;
}

bool spins_for_ever(SourceWarp *warp) {
    Executor *executor = warp->executor;
    SpinWatch *watch = &executor->watch;
    LoopMark *mark = &warp->loop;
    uint32_t next = warp->state.paths[0].next;
    if (!watch->checking)
        begin_check(executor);
    if (mark->check != watch->checks)
        *mark = (LoopMark){watch->checks, hash_of_state(warp), warp->executed, next, false};
    uint64_t since = warp->executed - mark->executed;
    if (executor->machine.base.disturbed || !warp->state.live ||
        (!mark->repeats && since > (uint64_t)FIRST_LONGEST_LOOP << watch->checks)) {
        end_check(executor);
        return false;
    }
    if (since && !mark->repeats && next == mark->instruction)
        mark->repeats = hash_of_state(warp) == mark->hash;
    if (executor->executed < watch->next_count)
        return false;
    watch->next_count = executor->executed + FIRST_SPIN_CHECK;
    Verdict verdict = look_over_warps(executor);
    if (verdict != NOT_YET_KNOWN)
        end_check(executor);
    return verdict == ALL_STUCK && !(watch->reads_host_memory && host_has_other_threads());
}
