// Proves that a kernel will never end: every warp has come back to a state that it was in, or waits
// at a barrier, and meanwhile nothing has happened that could end a wait. Most checks fail at the
// first store. Whether other work could end the wait is for the executor's user to say. Each comes
// at least twice as late as the last, and looks for loops twice as long.
#include "isa/sass/encoding.h"
#include "sim/exec/running.h"

#include <inttypes.h>

#include <xxhash.h>

// A check is slow and keeps to one thread, so the pause after it is many times as long.
enum { FIRST_LONGEST_LOOP = 64, PAUSE_FACTOR = 16 };

static uint64_t hash_of_state(const SourceWarp *warp) {
    const Executor *executor = warp->executor;
    uint64_t hash = XXH3_64bits(warp->registers, executor->register_bytes);
    return executor->backend->hash_state(
        warp, XXH3_64bits_withSeed(warp->steerer.state, warp->steerer.state_bytes, hash));
}

bool is_spinning(const Source *source) {
    const Executor *executor = (const Executor *)source;
    bool spins = executor->watch.was_proved && !executor->watch.block_started;
    for (size_t i = 0; spins && i < executor->domain_count; i++)
        spins = !machine_in(domain_at(executor, i))->disturbed;
    return spins;
}

void begin_spin_check(Executor *executor) {
    executor->watch = (SpinWatch){.due = executor->watch.due,
                                  .checks = executor->watch.checks + 1,
                                  .checking = true,
                                  .was_proved = is_spinning(&executor->base)};
    for (RunningBlock *block = executor->blocks; block; block = block->next_made)
        *block->barrier_opened = false;
    for (size_t i = 0; i < executor->domain_count; i++) {
        Domain *domain = domain_at(executor, i);
        machine_in(domain)->disturbed = false;
        forget_valid_ranges(
            machine_in(domain)); // so that each allocation that is read gets noticed
        domain->reads_host_memory = false;
    }
}

// After a proof, stores go on being noticed.
static void end_check(Executor *executor, bool proved) {
    uint64_t length = executor->executed - min_u64(executor->watch.due, executor->executed);
    executor->watch.checking = false;
    executor->watch.was_proved = proved;
    executor->watch.due = executor->executed + max_u64(executor->executed, PAUSE_FACTOR * length);
    for (size_t i = 0; !proved && i < executor->domain_count; i++)
        machine_in(domain_at(executor, i))->disturbed = true;
}

static bool is_hopeless(Executor *executor, Spin spin) {
    for (size_t i = 0; i < executor->domain_count; i++)
        spin.reads_host_memory |= domain_at(executor, i)->reads_host_memory;
    SpinJudge judge = executor->base.spin_judge;
    SpinVerdict verdict = judge.judge            ? judge.judge(judge.context, spin)
                          : spin.has_blocks_left ? SPIN_MAY_END
                                                 : SPIN_HOPELESS;
    if (verdict == SPIN_CHECK_AGAIN)
        executor->watch.due = executor->executed + FIRST_SPIN_CHECK;
    return verdict == SPIN_HOPELESS;
}

typedef enum { ALL_STUCK, NOT_YET_KNOWN, CANNOT_TELL } Verdict;

// A warp at a barrier is stuck if the others of its block have gone round without opening any. So
// are those that have not run in this check, if the scheduler is known to starve as many.
static Verdict look_over_warps(const Executor *executor, Spin *spin) {
    Verdict verdict = ALL_STUCK;
    uint64_t running = 0;
    SpinJudge judge = executor->base.spin_judge;
    uint64_t starved = judge.judge ? judge.count_starved(judge.context) : 0;
    for (const RunningBlock *block = executor->blocks; block; block = block->next_made) {
        bool any_live = false;
        for (unsigned i = 0; i < warps_per_block(&executor->base.launch); i++) {
            Path path;
            bool live = executor->base.ops->peek(block->base.warps[i], &path);
            any_live |= live;
            if (!live || is_known_to_loop(block->base.warps[i]))
                continue;
            if (!path.blocked && starved &&
                block->base.warps[i]->loop.check != executor->watch.checks) {
                starved--;
                continue;
            }
            if (!path.blocked)
                return NOT_YET_KNOWN;
            if (*block->barrier_opened)
                verdict = CANNOT_TELL;
        }
        running += any_live;
    }
    spin->has_blocks_left =
        running + executor->machine->cluster_blocks <= executor->base.resident_blocks &&
        executor->next_block < volume(executor->base.launch.grid);
    return verdict;
}

bool spins_for_ever(SourceWarp *warp, LaneMask lanes) {
    Executor *executor = warp->executor;
    SpinWatch *watch = &executor->watch;
    LoopMark *mark = &warp->loop;
    Path path;
    bool live = executor->base.ops->peek(warp, &path);
    uint32_t next = path.instruction;
    if (!watch->checking)
        begin_spin_check(executor);
    if (mark->check != watch->checks)
        *mark = (LoopMark){watch->checks, hash_of_state(warp), warp->executed, next, false, 0};
    else
        mark->ran |= lanes;
    uint64_t since = warp->executed - mark->executed;
    if (machine_in(domain_of(warp))->disturbed || watch->block_started || !live ||
        (!mark->repeats && since > (uint64_t)FIRST_LONGEST_LOOP << min_u64(watch->checks, 32))) {
        end_check(executor, false);
        return false;
    }
    if (since && !mark->repeats && next == mark->instruction)
        mark->repeats = hash_of_state(warp) == mark->hash;
    if (executor->executed < watch->next_count)
        return false;
    watch->next_count = executor->executed + FIRST_SPIN_CHECK;
    Spin spin = {0};
    Verdict verdict = look_over_warps(executor, &spin);
    if (verdict != NOT_YET_KNOWN)
        end_check(executor, verdict == ALL_STUCK);
    return verdict == ALL_STUCK && is_hopeless(executor, spin);
}

static void describe_lanes(const Executor *executor, LaneMask lanes, const char *doing,
                           uint32_t index, Text *text) {
    const Instruction *instruction = &executor->base.launch.code.items[index];
    text_add(text, "\n  %s %s %s PC 0x%04" PRIx64 ": %s", lanes & (lanes - 1) ? "lanes" : "lane",
             label_lanes(lanes).text, doing, instruction->pc, instruction->text);
    if (instruction->line)
        text_add(text, " (source line %u)", instruction->line);
}

static bool explain_warp(const SourceWarp *warp, Text *text) {
    const Executor *executor = warp->executor;
    LanePlaces places;
    executor->base.ops->steering->locate(warp, &places);
    LaneMask spinning = places.live & warp->loop.ran;
    LaneMask starved = places.live & ~places.held & ~spinning;
    if (!spinning || !starved || !is_known_to_loop(warp))
        return false;
    const char *habit =
        warp->steerer.habit ? warp->steerer.habit
        : is_before_volta(executor->base.launch.arch)
            ? "Pascal's stack runs one side of a branch until it ends, and only then the other"
            : "lanes run until they wait or yield, and this loop has no YIELD";
    text_add(text, "\nThis is a deadlock within warp %u of block %s:", warp->index,
             label_dim3(warp->block->position).text);
    describe_lanes(executor, spinning, "spinning round", places.next[lowest_bit(spinning)], text);
    describe_lanes(executor, starved, "free to go on, but never chosen, from",
                   places.next[lowest_bit(starved)], text);
    text_add(text,
             "\nIf the loop waits for what those other lanes would do next, such as releasing a "
             "lock, it waits for ever,\n"
             "because %s.\nTo cure it, do the locked work inside the loop that takes the lock, or "
             "compile for Volta or later and\n"
             "use sm.reconvergence=barrier, under which spinning lanes yield to the rest.",
             habit);
    return true;
}

void explain_starvation(const Executor *executor, Text *text) {
    for (const RunningBlock *block = executor->blocks; block && executor->base.ops->steering;
         block = block->next_made) {
        for (unsigned i = 0; i < warps_per_block(&executor->base.launch); i++) {
            if (explain_warp(block->base.warps[i], text))
                return;
        }
    }
}
