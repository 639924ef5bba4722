// Holding a touch against shadow memory: which earlier accesses it follows, and which to remember.
#include "sim/check/state.h"

#include <string.h>

typedef struct {
    Cell cells[PLANES];
} History;

typedef struct {
    Visit *visit;
    const Touch *touch;
    const VectorClock *clock; // of its lane
    bool is_update;           // it joins the updates, and does not replace all that came before
    bool may_be_stale;        // it reads through an L1 that has not been emptied since a flag
    bool is_defined;          // the last history is
    Contents contents;
} Probe;

static bool follows_other_work(const Probe *probe, CheckedWork *earlier) {
    const CheckedWork *work = probe->visit->work;
    if (clock_covers(work->early, earlier->chain, 0, earlier->position)) {
        earlier->precedes = work->serial;
        return true;
    }
    return clock_covers(probe->clock, PRIOR_LAUNCH, 0, 0) &&
           clock_covers(work->before, earlier->chain, 0, earlier->position);
}

// A tensor core takes its MMAs, and a warp its stores to tensor memory, in the order of their
// issue.
static bool follows_in_pipeline(const Probe *probe, const Access *earlier, unsigned lane) {
    const Visit *visit = probe->visit;
    if (earlier->ending != visit->access.ending || earlier->block != visit->access.block)
        return false;
    if (earlier->ending == ENDS_WITH_COMMIT && earlier->warp != visit->access.warp)
        return clock_covers(probe->clock,
                            visit->warp->block->warps[earlier->warp].agents[ENDS_AT_ONCE], lane,
                            earlier->time);
    if (earlier->agent != visit->access.agent)
        return false;
    return earlier->ending == ENDS_WITH_COMMIT || earlier->ending == ENDS_WITH_STORE_WAIT ||
           (earlier->site == visit->access.site && earlier->time == visit->access.time &&
            lane == probe->touch->lane);
}

static inline bool follows(const Probe *probe, Cell cell) {
    const Visit *visit = probe->visit;
    const Access *earlier = access_of(visit->checker, cell);
    if (earlier->work != visit->work)
        return earlier->work->precedes == visit->work->serial ||
               follows_other_work(probe, earlier->work);
    const CheckedWarp *warp = visit->warp;
    unsigned lane = cell & (unsigned)low_bits(CELL_LANE_BITS);
    if (!warp || (earlier->agent == warp->agents[ENDS_AT_ONCE] &&
                  (lane == probe->touch->lane || earlier->time < warp->synced)))
        return true;
    return clock_covers(probe->clock, earlier->agent, lane, earlier->time) ||
           (earlier->ending != ENDS_AT_ONCE && follows_in_pipeline(probe, earlier, lane));
}

static Cell own_cell(const Probe *probe) {
    return number_access(probe->visit) << CELL_LANE_BITS | probe->touch->lane;
}

static inline void join_pair(const Probe *probe, Cell *pair) {
    const Visit *visit = probe->visit;
    bool keeps_second = pair[1] && !follows(probe, pair[1]);
    if (!pair[0] || follows(probe, pair[0])) {
        pair[0] = own_cell(probe);
        pair[1] = keeps_second ? pair[1] : 0;
        return;
    }
    const Access *first = access_of(visit->checker, pair[0]);
    if (!keeps_second || reach_between(first, &visit->access) >=
                             reach_between(first, access_of(visit->checker, pair[1])))
        pair[1] = own_cell(probe);
}

static void check_staleness(const Probe *probe, Cell write, uint64_t offset) {
    Visit *visit = probe->visit;
    const Access *earlier = access_of(visit->checker, write);
    Touch part = *probe->touch;
    part.address += offset;
    if (reach_between(earlier, &visit->access) == IN_LAUNCH && follows(probe, write) &&
        !clock_covers(visit->warp->block->known_to_l1, earlier->agent, write % MAX_LANES,
                      earlier->time))
        report_stale_read(visit, &part, write);
}

static inline void note_contents(Probe *probe, const History *history) {
    Cell write = history->cells[WRITE];
    const Access *access = access_of(probe->visit->checker, write);
    probe->is_defined = history->cells[FIRST_UPDATE] ||
                        (write && (!access->origin || access->work != probe->visit->work));
    if (probe->is_defined)
        probe->contents.has_defined = true;
    else if (write)
        probe->contents.origin = access->origin;
    else
        probe->contents.has_unwritten = true;
}

static bool is_own_warps(const Visit *visit, Cell cell) {
    return cell && reach_between(access_of(visit->checker, cell), &visit->access) == IN_WARP;
}

// Lanes in lockstep all read before any of them writes, and so their sums agree.
static bool loses_update(const Visit *visit, Cell write) {
    return visit->overwrites_own_read && is_own_warps(visit, write);
}

static inline History check_history(Probe *probe, History history, uint64_t offset) {
    Visit *visit = probe->visit;
    const Touch *touch = probe->touch;
    bool is_read = touch->kind == TOUCH_READ;
    bool is_repeat = false;
    visit->overwrites_own_read |= !is_read && (is_own_warps(visit, history.cells[FIRST_READ]) ||
                                               is_own_warps(visit, history.cells[SECOND_READ]));
    for (Plane plane = 0; plane < PLANES; plane++) {
        Cell cell = history.cells[plane];
        if (!cell || (is_read && (plane == FIRST_READ || plane == SECOND_READ)) ||
            follows(probe, cell))
            continue;
        is_repeat |= plane == WRITE && touch->is_silent && !loses_update(visit, cell);
        Touch part = *touch;
        part.address += offset;
        judge_conflict(visit, &part, cell, plane, is_repeat);
    }
    if (probe->may_be_stale && history.cells[WRITE])
        check_staleness(probe, history.cells[WRITE], offset);
    if (touch->kind != TOUCH_WRITE)
        note_contents(probe, &history);
    if (visit->leaves_no_trace)
        return history;
    visit->access.is_repeat = is_repeat;
    if (is_read || probe->is_update)
        join_pair(probe, &history.cells[is_read ? FIRST_READ : FIRST_UPDATE]);
    else
        history = (History){.cells[WRITE] = own_cell(probe)};
    return history;
}

// Neighbouring cells mostly have the same history, and then get the same again.
static inline void check_cells(Probe *probe, Shadow *shadow, ShadowPage *page, size_t first,
                               size_t end, uint64_t offset) {
    History before = {0};
    History after = {0};
    for (size_t i = first; i < end; i++) {
        History history;
        for (Plane plane = 0; plane < PLANES; plane++)
            history.cells[plane] = page->planes[plane] ? page->planes[plane][i] : 0;
        if (i == first || memcmp(&history, &before, sizeof history) != 0) {
            before = history;
            after = check_history(probe, history, offset + ((i - first) << page->cell_bits));
        }
        uint64_t at = offset + ((i - first) << page->cell_bits);
        if (probe->is_defined && at < 4UL * MOST_LOADED_WORDS)
            probe->contents.defined_words |=
                (uint8_t)(low_bits((unsigned)divide_up(bit(page->cell_bits), 4)) << at / 4);
        for (Plane plane = 0; plane < PLANES; plane++) {
            if (after.cells[plane] != history.cells[plane])
                shadow_plane(shadow, page, plane)[i] = after.cells[plane];
        }
    }
}

Contents check_touch(Visit *visit, Shadow *shadow, uint64_t place, const Touch *touch) {
    Probe probe = {.visit = visit,
                   .touch = touch,
                   .clock = visit->warp ? clock_of_lane(visit->warp, touch->lane) : NULL,
                   .is_update = visit->site && visit->site->is_strong};
    bool is_initialised = false;
    probe.may_be_stale = visit->warp && visit->warp->block->has_stale_l1 && !probe.is_update &&
                         !visit->access.ending && touch->kind == TOUCH_READ &&
                         touch->space == SPACE_GLOBAL;
    for (uint64_t done = 0, bytes = 0; done < touch->bytes; done += bytes) {
        ShadowPage *page = shadow_page(shadow, place + done);
        size_t first = (place + done) % SHADOW_PAGE_BYTES;
        bytes = min_u64(touch->bytes - done, SHADOW_PAGE_BYTES - first);
        shadow_refine(shadow, page, first | bytes);
        is_initialised |= page->is_initialised;
        check_cells(&probe, shadow, page, first >> page->cell_bits,
                    (first + bytes) >> page->cell_bits, done);
    }
    return is_initialised ? (Contents){.has_defined = true} : probe.contents;
}
