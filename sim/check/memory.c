// Checking the touches of an instruction in each space: their bounds, their order, and whether what
// they read had been written.
#include "sim/check/state.h"

// What a word of a stack holds, if it is not the origin of an undefined value.
enum { UNWRITTEN = 0, LARGEST_STACK = 1 << 20 };
#define WRITTEN UINT32_MAX

static const char *const advice_on_unwritten[] = {
    [SPACE_GLOBAL] = "Nothing has written this memory since it was allocated: set it first, with a "
                     "memset, a copy or a kernel.",
    [SPACE_SHARED] = "Shared memory starts with whatever was left in it: write this part first, "
                     "and then have a barrier.",
    [SPACE_LOCAL] = "The thread has not yet written this part of its local array or variable.",
    [SPACE_TENSOR] = "Tensor memory starts with whatever was left in it: store to these columns "
                     "first, or let the first MMA overwrite its sums."};

// A read may be only a compiler's guess, so it counts when its value is used.
static void leave_bounds(Visit *visit, const Touch *touch, const char *advice) {
    Witness witness = witness_of(visit, *touch);
    if (touch->kind == TOUCH_READ)
        note_undefined(visit, touch, FINDING_BOUNDS, advice);
    else
        report_finding(visit->checker, (Verdict){.kind = FINDING_BOUNDS, .advice = advice},
                       &witness, NULL);
}

// Wide loads may run past the end, as long as they start before it.
static bool is_past(const Touch *touch, uint64_t offset, uint64_t size) {
    return offset + (touch->kind == TOUCH_READ ? 1 : touch->bytes) > size;
}

static void talk_to_host(const Visit *visit) {
    CheckedWork *work = visit->work;
    if (work->talks_to_host)
        return;
    work->talks_to_host = true;
    clock_join(&visit->checker->host, work->before);
    clock_raise(&visit->checker->host, work->chain, ALL_LANES, work->position + 1);
}

static Contents check_global(Visit *visit, const Touch *touch) {
    Checker *checker = visit->checker;
    Buffer buffer = find_buffer(checker, touch->address);
    if (!buffer.reach)
        return (Contents){.has_defined = true};
    if (is_past(touch, touch->address - buffer.start, buffer.bytes)) {
        leave_bounds(visit, touch,
                     "The access is past the end of its allocation, where a GPU may not notice it: "
                     "check the index against the size.");
        return (Contents){0};
    }
    const Site *site = visit->site;
    if (buffer.is_host_visible && ((site->is_strong && site->scope == SCOPE_SYSTEM) ||
                                   (site->follows_fence && visit->launch->sites->has_system_fence)))
        talk_to_host(visit);
    if (touch->kind != TOUCH_READ && visit->undefined_operand >> touch->lane & 1 &&
        !(visit->operand_origin & MAY_BE_PADDING))
        report_use(visit, visit->operand_origin, bit(touch->lane), "stores the result");
    Contents contents = check_touch(visit, &checker->global, touch->address, touch);
    if (contents.has_unwritten &&
        (!buffer.is_fresh || (buffer.is_host_visible && visit->work->talks_to_host)))
        return (Contents){.has_defined = true};
    return contents;
}

static void note_remote_access(const Visit *visit, const Touch *touch, unsigned target) {
    const CheckedBlock *block = visit->warp->block;
    const CheckedLaunch *launch = visit->launch;
    size_t warps = (size_t)launch->blocks * launch->warps;
    if (!block->cluster->remote)
        block->cluster->remote = NEW_ARRAY(RemoteAccess, launch->blocks * warps);
    block->cluster
        ->remote[target * warps + (size_t)block->rank * launch->warps + visit->warp->index] =
        (RemoteAccess){witness_of(visit, *touch), visit->access.agent, visit->access.time};
}

void check_remote_accesses(CheckedCluster *cluster) {
    const CheckedLaunch *launch = cluster->launch;
    size_t warps = (size_t)launch->blocks * launch->warps;
    for (size_t i = 0; cluster->remote && !launch->skips_shared_races && i < launch->blocks * warps;
         i++) {
        const RemoteAccess *remote = &cluster->remote[i];
        const CheckedBlock *target = &cluster->blocks[i / warps];
        if (remote->witness.site && !target->warps_left &&
            !clock_covers(target->ended.clock, remote->agent, remote->witness.touch.lane,
                          remote->time))
            report_finding(launch->checker,
                           (Verdict){FINDING_RACE, IN_CLUSTER,
                                     "The block that owns this shared memory may have ended: call "
                                     "cluster.sync() before it does.",
                                     false},
                           &remote->witness, NULL);
    }
}

// The system's own code keeps its state in the reserved bytes, and is not the program's concern.
static Contents check_on_chip(Visit *visit, const Touch *touch) {
    enum { SHARED_GRANULE = 128 };
    const Launch *launch = visit->launch->launch;
    CheckedBlock *block = visit->warp->block;
    uint64_t offset = touch->address & SHARED_OFFSET_MASK;
    unsigned rank = rank_at((uint32_t)touch->address, block->rank);
    bool is_shared = touch->space == SPACE_SHARED;
    if (rank >= visit->launch->blocks ||
        (is_shared && launch->has_access_logs &&
         (offset < launch->shared_first || offset >= round_up(launch->shared_end, SHARED_GRANULE))))
        return (Contents){.has_defined = true};
    if (is_shared && launch->has_access_logs && is_past(touch, offset, launch->shared_end)) {
        leave_bounds(
            visit, touch,
            "The access is past the end of the block's shared memory: check the index, and "
            "the size that the launch asks for.");
        return (Contents){0};
    }
    if (rank != block->rank && !visit->access.ending)
        note_remote_access(visit, touch, rank);
    Contents contents = check_touch(visit, &block->cluster->shadow,
                                    place_in_cluster(block, touch->space, touch->address), touch);
    if (visit->site->action == ACTION_FREE_COLUMNS)
        shadow_forget(&block->cluster->shadow,
                      place_in_cluster(block, touch->space, touch->address), touch->bytes);
    return visit->launch->skips_uninitialised ? (Contents){.has_defined = true} : contents;
}

// No other thread can reach a stack, so it needs only to be known whether each word was written.
static Contents check_local(const Visit *visit, const Touch *touch) {
    CheckedWarp *warp = visit->warp;
    size_t lanes = visit->launch->launch->lanes;
    uint64_t end = divide_up(touch->address + touch->bytes, 4);
    Contents contents = {.has_defined = touch->address >= LARGEST_STACK};
    if (contents.has_defined)
        return contents;
    while (warp->stack.count < end * lanes)
        ARRAY_PUSH(&warp->stack, UNWRITTEN);
    for (uint64_t word = touch->address / 4; word < end; word++) {
        uint32_t *state = &warp->stack.items[word * lanes + touch->lane];
        contents.has_defined |= *state == WRITTEN;
        contents.defined_words |= (uint8_t)((*state == WRITTEN) << (word - touch->address / 4) % 8);
        contents.has_unwritten |= *state == UNWRITTEN;
        contents.origin = *state == WRITTEN ? contents.origin : *state;
        if (touch->kind != TOUCH_READ)
            *state = visit->access.origin && touch->bytes >= 4 ? visit->access.origin : WRITTEN;
    }
    return contents;
}

static Contents check_in_space(Visit *visit, const Touch *touch) {
    LaneMask lane = bit(touch->lane);
    // A copy into shared memory has read its source just before.
    bool copies_undefined =
        visit->site->action == ACTION_ASYNC_COPY && visit->undefined_result & lane;
    visit->access.origin = touch->kind != TOUCH_WRITE || touch->space == SPACE_GLOBAL ? 0
                           : visit->undefined_operand & lane ? visit->operand_origin
                           : copies_undefined                ? visit->result_origin
                                                             : 0;
    if (touch->space == SPACE_LOCAL)
        return check_local(visit, touch);
    if (visit->access.ending == ENDS_WITH_MBARRIER) {
        stamp_with_mbarrier(visit, touch);
    } else if (visit->site->action == ACTION_BULK_COPY) {
        Ending ending = touch->space == SPACE_GLOBAL ? ENDS_WITH_FULL_WAIT : ENDS_WITH_COPY_GROUP;
        visit->access.ending = (uint8_t)ending;
        visit->access.agent = agent_of(visit->warp, ending);
    }
    if (visit->launch->sites->can_acquire)
        acquire_flag(visit, touch);
    Contents contents =
        touch->space == SPACE_GLOBAL ? check_global(visit, touch) : check_on_chip(visit, touch);
    if (visit->access.releases)
        release_flag(visit, touch);
    return contents;
}

// Whether anything near it has been written, as the rest of a small struct would have been.
static bool is_among_written(const Visit *visit, const Touch *touch) {
    enum { NEAR = 16 };
    const ShadowPage *page = shadow_page(&visit->checker->global, touch->address);
    size_t first = touch->address % SHADOW_PAGE_BYTES / NEAR * NEAR;
    for (size_t at = first; page->planes[WRITE] && at < first + NEAR; at++) {
        if (page->planes[WRITE][at >> page->cell_bits])
            return true;
    }
    return false;
}

static void note_read(Visit *visit, const Touch *touch, Contents contents) {
    if (contents.has_unwritten) {
        note_undefined(visit, touch, FINDING_UNINITIALISED, advice_on_unwritten[touch->space]);
        if (touch->space == SPACE_GLOBAL && is_among_written(visit, touch))
            visit->result_origin |= MAY_BE_PADDING;
    } else if (contents.origin) {
        visit->undefined_result |= bit(touch->lane);
        visit->result_origin = contents.origin;
    }
}

// The touches before `*plain_end` have been checked the faster way. That is tried again after a
// touch that stopped it, unless it got nowhere.
static Contents check_next(Visit *visit, size_t index, size_t *plain_end) {
    const Touches *touches = &visit->launch->access_log->touches;
    if (index < *plain_end)
        return (Contents){.has_defined = true};
    Contents contents = check_in_space(visit, &touches->items[index]);
    if (index++ <= *plain_end + 1 && index < touches->count && may_be_plain(visit)) {
        size_t done = check_plain_touches(visit, touches->items + index, touches->count - index);
        *plain_end = done ? index + done : *plain_end;
    }
    return contents;
}

// An instruction that reads for the whole warp has an undefined operand only if all of it is: tiles
// often have unused rows.
static void check_as_one(Visit *visit, size_t first_plain) {
    const Touch *undefined[SPACE_LANES] = {0};
    Contents all[SPACE_LANES] = {0};
    const Touches *touches = &visit->launch->access_log->touches;
    for (size_t i = 0, plain_end = first_plain; i < touches->count; i++) {
        const Touch *touch = &touches->items[i];
        Contents contents = check_next(visit, i, &plain_end);
        if (touch->kind == TOUCH_WRITE || all[touch->space].has_defined)
            continue;
        if (contents.has_defined || !undefined[touch->space]) {
            undefined[touch->space] = touch;
            all[touch->space] = contents;
        }
    }
    for (Space space = 0; space < SPACE_LANES; space++) {
        if (undefined[space] && !all[space].has_defined)
            note_read(visit, undefined[space], all[space]);
    }
    visit->undefined_result = visit->undefined_result ? visit->record->guard : 0;
}

// A lane's words go to its result's registers in turn.
static void check_by_lane(Visit *visit, size_t first_plain) {
    uint8_t words_read[MAX_LANES] = {0};
    LaneMask has_defined = 0;
    const Touches *touches = &visit->launch->access_log->touches;
    for (size_t i = 0, plain_end = first_plain; i < touches->count; i++) {
        const Touch *touch = &touches->items[i];
        Contents contents = check_next(visit, i, &plain_end);
        if (touch->kind == TOUCH_WRITE || visit->site->exchanges)
            continue;
        unsigned first = words_read[touch->lane];
        unsigned words = (unsigned)min_u64(divide_up(touch->bytes, 4), MOST_LOADED_WORDS);
        words_read[touch->lane] = (uint8_t)min_u64(first + words, MOST_LOADED_WORDS);
        has_defined |= contents.has_defined ? bit(touch->lane) : 0;
        if (contents.has_defined && !contents.has_unwritten && !contents.origin)
            continue;
        if (contents.has_defined && visit->site->action != ACTION_LOAD)
            continue;
        note_read(visit, touch, contents);
        FOR_EACH_BIT(word, (low_bits(words) & ~contents.defined_words) << first &
                               low_bits(MOST_LOADED_WORDS))
            visit->undefined_words[word] |= bit(touch->lane);
    }
    visit->undefined_result &= ~has_defined;
}

void check_accesses(Visit *visit) {
    visit->access.releases = may_release(visit);
    const Touches *touches = &visit->launch->access_log->touches;
    size_t plain =
        may_be_plain(visit) ? check_plain_touches(visit, touches->items, touches->count) : 0;
    if (plain == touches->count)
        return;
    if (visit->site->is_collective || visit->access.ending == ENDS_WITH_MBARRIER)
        check_as_one(visit, plain);
    else
        check_by_lane(visit, plain);
}

void report_fault(const Visit *visit) {
    const AccessLog *log = visit->launch->access_log;
    Touch refused = log->refused;
    if (!log->is_out_of_bounds) {
        report_stalemate(visit);
        return;
    }
    char *action = format_string("faults: %s", log->fault);
    Witness witness = witness_of_lanes(visit, bit(refused.lane), action);
    bool is_freed =
        refused.space == SPACE_GLOBAL && find_buffer(visit->checker, refused.address).is_freed;
    report_finding(
        visit->checker,
        (Verdict){.kind = FINDING_BOUNDS,
                  .advice = is_freed ? "The memory has been freed: free it only after its last use."
                                     : "The address is outside the memory that the thread may "
                                       "touch: check the index and the pointer."},
        &witness, NULL);
    free(action);
}
