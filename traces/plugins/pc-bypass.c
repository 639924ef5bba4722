// Bypassing the L1 by PC, after Tian et al., "Adaptive GPU Cache Bypassing" (GPGPU 2015).
//
// A counter for each load rises when one of its lines is evicted unused, and falls when one has
// been reused. The data of a load whose counter is high are not kept. The paper corrects a wrong
// prediction with a bit in the L2. Nodes share no state here, so a few fills are kept instead.
#include <lanesim_plugin.h>

enum { THRESHOLD, SAMPLE }; // parameters
enum { BYPASSED };          // counters
enum { ENTRIES = 128, SATURATED = 15, INSTRUCTION_BYTES = 16 };

typedef struct {
    uint8_t deadness[ENTRIES];
    uint64_t predicted_dead;
} State;

static uint8_t *counter_of(const LanesimNode *node, uint64_t pc) {
    return &((State *)node->state)->deadness[pc / INSTRUCTION_BYTES % ENTRIES];
}

static void on_evict(const LanesimNode *node, const LanesimEviction *eviction) {
    uint8_t *deadness = counter_of(node, eviction->origin.pc);
    *deadness =
        (uint8_t)(eviction->was_reused ? *deadness / 2 : *deadness + (*deadness < SATURATED));
}

static void on_access(const LanesimNode *node, const LanesimRequest *request,
                      LanesimOutcome outcome) {
    uint8_t *deadness = counter_of(node, request->origin.pc);
    *deadness = (uint8_t)(*deadness - (*deadness && outcome == LANESIM_HIT));
}

static bool bypass(const LanesimNode *node, const LanesimRequest *fill) {
    State *state = node->state;
    bool bypasses = *counter_of(node, fill->origin.pc) >= node->parameters[THRESHOLD] &&
                    ++state->predicted_dead % node->parameters[SAMPLE] != 0;
    node->counters[BYPASSED] += bypasses;
    return bypasses;
}

static const LanesimPolicy pc_bypass = {
    .name = "pc-bypass",
    .kind = LANESIM_BYPASS,
    .state_bytes = sizeof(State),
    .parameters = {[THRESHOLD] = {"threshold", 12, 1, SATURATED + 1,
                                  "The count from which a load is bypassed"},
                   [SAMPLE] = {"sample", 16, 1, 1000000,
                               "One such fill in so many is kept all the same"}},
    .counters = {[BYPASSED] = "bypassed"},
    .bypass = bypass,
    .access = on_access,
    .evict = on_evict,
};

LANESIM_PLUGIN(1, &pc_bypass);
