// The order that fences give through flags, locks and counters in memory.
//
// A fence takes a copy of what its thread knows, and the flag that follows releases that. A
// volatile load or an atomic acquires what has been released at its address. A thread that waits
// for a flag then needs a fence too, before ordinary loads. One that only takes a ticket is not
// asked for one, because NVIDIA's own reduction in the last block has none.
#include "sim/check/state.h"

// An atomic that is repeated this often after a fence is taken to be no flag. That bounds what a
// kernel with a grid barrier and a histogram costs.
enum { RELEASES_AFTER_FENCE = 64, FLAG_BYTES = 96 };

void check_fence(const Visit *visit) {
    CheckedWarp *warp = visit->warp;
    Gathering known = {0};
    warp_publish(warp, visit->record->guard, &known);
    clock_join(&warp->fenced_near, known.clock);
    if (visit->site->scope != SCOPE_BLOCK)
        clock_join(&warp->fenced_far, known.clock);
    warp->block->has_stale_l1 &=
        visit->site->scope == SCOPE_BLOCK || visit->site->action == ACTION_COUNTER_WAIT;
    warp->sites_released = warp->repeated_releases = 0;
    gathering_clear(&known);
}

void inherit_fence(CheckedWarp *warp, VectorClock *fenced) {
    clock_assign(&warp->fenced_far, fenced);
    warp->sites_released = warp->repeated_releases = 0;
}

// A wave runs this instruction again and again until all have come.
void check_grid_barrier(const Visit *visit) {
    Gathering *barrier = &visit->launch->grid_barrier;
    if (!visit->warp->is_at_grid_barrier)
        warp_publish(visit->warp, ALL_LANES, barrier);
    warp_learn(visit->warp, ALL_LANES, barrier->clock);
}

bool may_release(const Visit *visit) {
    const Site *site = visit->site;
    CheckedWarp *warp = visit->warp;
    if (site->action == ACTION_SIGNAL_AFTER_COPIES)
        return true;
    if ((!warp->fenced_near && !warp->fenced_far) || !writes_memory(site) ||
        !(site->is_strong || site->follows_fence))
        return false;
    uint64_t mark = bit(visit->record->instruction % 64);
    bool is_repeated = is_atomic(site) && !site->is_idempotent && warp->sites_released & mark;
    warp->sites_released |= mark;
    warp->repeated_releases += is_repeated && warp->repeated_releases <= RELEASES_AFTER_FENCE;
    return !is_repeated || warp->repeated_releases <= RELEASES_AFTER_FENCE;
}

// Ampere's mbarriers are updated whole, and polled by their upper word.
static uint64_t key_of(const Visit *visit, const Touch *touch) {
    return touch->space == SPACE_GLOBAL
               ? touch->address
               : place_in_cluster(visit->warp->block, SPACE_SHARED, touch->address) / 8;
}

static VectorClock *released_at(const Flags *flags, uint64_t key) {
    VectorClock **clock = flags->addresses_seen >> scramble(key) % 64 & 1
                              ? (VectorClock **)address_table_get(&flags->table, key)
                              : NULL;
    return clock ? *clock : NULL;
}

static VectorClock **flag_at(Checker *checker, Flags *flags, uint64_t key) {
    VectorClock **clock = (VectorClock **)address_table_get(&flags->table, key);
    if (!clock) {
        clock = NEW(VectorClock *);
        address_table_put(&flags->table, key, (void *)clock);
        ARRAY_PUSH(&flags->clocks, clock);
        flags->addresses_seen |= bit(scramble(key) % 64);
        checker->bytes_used += FLAG_BYTES;
    }
    return clock;
}

void flags_free(Checker *checker, Flags *flags) {
    ARRAY_FOR_EACH(VectorClock **const, clock, &flags->clocks) {
        clock_release(**clock);
        free((void *)*clock);
    }
    checker->bytes_used -= flags->clocks.count * FLAG_BYTES;
    free((void *)flags->clocks.items);
    address_table_free(&flags->table);
}

// Clocks share their nodes, so this is estimated from some of them.
uint64_t flags_bytes(const Flags *flags) {
    enum { SAMPLES = 16 };
    size_t count = flags->clocks.count;
    double bytes = 0;
    for (size_t i = 0; count && i < SAMPLES; i++)
        bytes += clock_share(*flags->clocks.items[i * count / SAMPLES]);
    return (uint64_t)(bytes * (double)count / SAMPLES);
}

void acquire_flag(const Visit *visit, const Touch *touch) {
    const Site *site = visit->site;
    bool returns = site->action == ACTION_LOAD || site->action == ACTION_ATOMIC;
    if (!returns || (!site->is_strong && touch->space != SPACE_SHARED))
        return;
    uint64_t key = key_of(visit, touch);
    warp_learn(visit->warp, bit(touch->lane),
               released_at(&visit->warp->block->cluster->flags, key));
    bool goes_far = touch->space == SPACE_GLOBAL && site->scope != SCOPE_BLOCK;
    VectorClock *released = goes_far ? released_at(&visit->launch->flags, key) : NULL;
    CheckedBlock *block = visit->warp->block;
    block->last_flag = released ? touch->address : block->last_flag;
    if (released && site->is_poll && !block->has_stale_l1) {
        block->has_stale_l1 = true;
        clock_assign(&block->known_to_l1, clock_of_lane(visit->warp, touch->lane));
    }
    warp_learn(visit->warp, bit(touch->lane), released);
}

void release_flag(const Visit *visit, const Touch *touch) {
    CheckedWarp *warp = visit->warp;
    const Site *site = visit->site;
    Flags *near = &warp->block->cluster->flags;
    uint64_t key = key_of(visit, touch);
    if (!visit->launch->sites->can_acquire)
        return;
    if (site->action == ACTION_SIGNAL_AFTER_COPIES) {
        clock_raise(flag_at(visit->checker, near, key), agent_of(warp, ENDS_WITH_COPY_GROUP),
                    ALL_LANES, ++warp->time);
        return;
    }
    bool goes_far =
        touch->space == SPACE_GLOBAL && (site->scope != SCOPE_BLOCK || !site->is_strong);
    if (goes_far && warp->fenced_far)
        clock_join(flag_at(visit->checker, &visit->launch->flags, key), warp->fenced_far);
    if (warp->fenced_near && (!goes_far || warp->fenced_near != warp->fenced_far))
        clock_join(flag_at(visit->checker, near, key), warp->fenced_near);
}
