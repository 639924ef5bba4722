// The signature-based hit predictor SHiP-PC over SRRIP, after Wu et al. (MICRO 2011).
//
// A table learns whether the lines that each instruction brings in are used again. Those of an
// instruction whose lines never are go in as the next to be evicted, so a scan cannot push out a
// working set.
#include <lanesim_plugin.h>

enum { COUNTER_BITS }; // parameters
enum { DISTANT };      // counters
enum { SIGNATURES = 1 << 14, FARTHEST = 3 };

typedef struct {
    uint8_t reuse[SIGNATURES];
} State;

typedef struct {
    uint16_t signature;
    uint8_t distance; // to its next use, as predicted
    bool was_reused;
} Line;

static void start(const LanesimNode *node) {
    State *state = node->state;
    for (size_t i = 0; i < SIGNATURES; i++)
        state->reuse[i] = 1;
}

// A fill of more sectors of a line is no reuse.
static void touch(const LanesimNode *node, void *set, uint32_t way, const LanesimRequest *request) {
    if (request->is_fill || request->kind == LANESIM_UNTIMED)
        return;
    Line *line = (Line *)set + way;
    uint8_t *reuse = &((State *)node->state)->reuse[line->signature];
    *reuse = (uint8_t)(*reuse + (*reuse + 1U < 1U << node->parameters[COUNTER_BITS]));
    line->distance = 0;
    line->was_reused = true;
}

static void insert(const LanesimNode *node, void *set, uint32_t way,
                   const LanesimRequest *request) {
    uint16_t signature =
        (uint16_t)((request->origin.pc * UINT64_C(0x9e3779b97f4a7c15) >> 32) % SIGNATURES);
    bool is_dead = !((const State *)node->state)->reuse[signature];
    ((Line *)set)[way] = (Line){signature, is_dead ? FARTHEST : FARTHEST - 1, false};
    node->counters[DISTANT] += is_dead;
}

static uint32_t victim(const LanesimNode *node, void *set, const LanesimRequest *request) {
    (void)request;
    Line *lines = set;
    uint32_t chosen = 0;
    for (uint32_t way = 1; way < node->ways; way++)
        chosen = lines[way].distance > lines[chosen].distance ? way : chosen;
    int ageing = FARTHEST - lines[chosen].distance;
    for (uint32_t way = 0; way < node->ways; way++)
        lines[way].distance = (uint8_t)(lines[way].distance + ageing);
    uint8_t *reuse = &((State *)node->state)->reuse[lines[chosen].signature];
    *reuse = (uint8_t)(*reuse - (*reuse && !lines[chosen].was_reused));
    return chosen;
}

static const LanesimPolicy ship = {
    .name = "ship",
    .kind = LANESIM_REPLACEMENT,
    .units = LANESIM_L2,
    .state_bytes = sizeof(State),
    .parameters = {[COUNTER_BITS] = {"counter_bits", 3, 1, 8, "Of each entry in the table"}},
    .counters = {[DISTANT] = "distant_insertions"},
    .set_bytes = LANESIM_MOST_WAYS * sizeof(Line),
    .touch = touch,
    .insert = insert,
    .victim = victim,
    .start = start,
};

LANESIM_PLUGIN(1, &ship);
