// Cache-conscious wavefront scheduling, after Rogers, O'Connor and Aamodt (MICRO 2012).
//
// Each warp remembers the tags of its lines that the L1 has evicted. A miss on one of them is lost
// locality, and raises the warp's score. The scores are stacked, highest first, and the warps that
// are pushed above a cutoff may issue no loads. That leaves the cache to the warps that need it.
#include <lanesim_plugin.h>

enum { THROTTLE, TAGS };           // parameters
enum { LOST_LOCALITY, HELD_BACK }; // counters
enum { BASE_SCORE = 100, MOST_TAGS = 256 };

typedef struct {
    bool is_resident;
    uint64_t birth;
    uint64_t peak, peak_cycle;                 // the score falls by one each cycle from there
    uint64_t victims[MOST_TAGS], victim_count; // a ring
} Warp;

typedef struct {
    uint64_t issued, victim_hits, births;
    uint32_t residents, slots; // the latter bounds those that have been used
    Warp warps[LANESIM_MOST_SLOTS];
} State;

static uint64_t score_of(const Warp *warp, uint64_t cycle) {
    uint64_t fallen = cycle - warp->peak_cycle;
    return warp->peak > BASE_SCORE + fallen ? warp->peak - fallen : BASE_SCORE;
}

static uint64_t cutoff_of(const State *state) {
    return (uint64_t)state->residents * BASE_SCORE;
}

static void begin_warp(const LanesimNode *node, const LanesimOrigin *origin) {
    State *state = node->state;
    state->warps[origin->slot] = (Warp){.is_resident = true, .birth = state->births++};
    state->residents++;
    state->slots = origin->slot < state->slots ? state->slots : origin->slot + 1U;
}

static void end_warp(const LanesimNode *node, const LanesimOrigin *origin) {
    State *state = node->state;
    state->warps[origin->slot].is_resident = false;
    state->residents--;
}

static void on_evict(const LanesimNode *node, const LanesimEviction *eviction) {
    Warp *owner = &((State *)node->state)->warps[eviction->origin.slot];
    owner->victims[owner->victim_count++ % node->parameters[TAGS]] = eviction->address;
}

static void on_access(const LanesimNode *node, const LanesimRequest *request,
                      LanesimOutcome outcome) {
    State *state = node->state;
    Warp *warp = &state->warps[request->origin.slot];
    for (uint64_t i = 0; outcome == LANESIM_MISS && i < node->parameters[TAGS]; i++) {
        if (warp->victims[i] != request->address)
            continue;
        warp->victims[i] = 0;
        node->counters[LOST_LOCALITY]++;
        warp->peak =
            ++state->victim_hits * node->parameters[THROTTLE] * cutoff_of(state) / state->issued;
        warp->peak_cycle = node->cycle;
    }
}

static bool may_load(const State *state, const Warp *warp, uint64_t cycle) {
    uint64_t own = score_of(warp, cycle);
    uint64_t below = 0;
    for (const Warp *other = state->warps; other < state->warps + state->slots; other++) {
        uint64_t score = other->is_resident ? score_of(other, cycle) : 0;
        below += score > own || (score == own && other->birth < warp->birth) ? score : 0;
    }
    return below < cutoff_of(state);
}

// It is greedy-then-oldest among the warps that may issue.
static uint32_t pick_warp(const LanesimNode *node, const LanesimWarps *warps, uint64_t ready) {
    State *state = node->state;
    while (ready) {
        uint32_t position =
            lanesim_can_stay(warps, ready) ? warps->last : lanesim_oldest(warps, ready);
        const LanesimReadyWarp *warp = &warps->warps[position];
        if (!warp->loads || may_load(state, &state->warps[warp->origin.slot], node->cycle)) {
            state->issued++;
            return position;
        }
        ready &= ~lanesim_bit(position);
    }
    node->counters[HELD_BACK]++;
    return LANESIM_NONE;
}

static const LanesimPolicy ccws = {
    .name = "ccws",
    .kind = LANESIM_SCHEDULER,
    .state_bytes = sizeof(State),
    .parameters = {[THROTTLE] = {"throttle", 8, 0, 1024,
                                 "How strongly lost locality holds other warps back"},
                   [TAGS] = {"tags", 64, 1, MOST_TAGS, "Evicted lines that each warp remembers"}},
    .counters = {[LOST_LOCALITY] = "lost_locality", [HELD_BACK] = "cycles_held_back"},
    .pick_warp = pick_warp,
    .begin_warp = begin_warp,
    .end_warp = end_warp,
    .access = on_access,
    .evict = on_evict,
};

LANESIM_PLUGIN(1, &ccws);
