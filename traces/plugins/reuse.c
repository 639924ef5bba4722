// A histogram of reuse distances (Mattson et al., IBM Systems Journal, 1970) for each L1 and L2
// slice. A load's distance is the number of other lines that the node has been asked for since it
// was last asked for this one. A fully associative LRU cache hits when it has more lines than that.
#include <lanesim_plugin.h>

#include <string.h>

// The first bucket is of distances below 16, and each bound is four times the last. The last
// bucket also has a line's first use.
enum { BUCKETS = 6, FIRST_BOUND = 16, DEPTH = 4096 };

typedef struct {
    uint64_t stack[DEPTH + 1]; // from the most recently used
    size_t count;
} State;

static void on_access(const LanesimNode *node, const LanesimRequest *request,
                      LanesimOutcome outcome) {
    (void)outcome;
    State *state = node->state;
    size_t distance = 0;
    while (distance < state->count && state->stack[distance] != request->address)
        distance++;
    bool is_found = distance < state->count;
    memmove(state->stack + 1, state->stack, distance * sizeof *state->stack);
    state->stack[0] = request->address;
    state->count += !is_found && state->count < DEPTH;
    size_t bucket = is_found ? 0 : BUCKETS - 1;
    for (size_t bound = FIRST_BOUND; is_found && distance >= bound; bound *= 4)
        bucket++;
    node->counters[(node->unit == LANESIM_L2 ? BUCKETS : 0) + bucket] +=
        request->kind == LANESIM_LOAD;
}

static const LanesimPolicy reuse = {
    .name = "reuse",
    .kind = LANESIM_OBSERVER,
    .units = LANESIM_SM | LANESIM_L2,
    .state_bytes = sizeof(State),
    .counters = {"l1_under_16", "l1_16_to_63", "l1_64_to_255", "l1_256_to_1023", "l1_1024_to_4095",
                 "l1_farther", "l2_under_16", "l2_16_to_63", "l2_64_to_255", "l2_256_to_1023",
                 "l2_1024_to_4095", "l2_farther"},
    .access = on_access,
};

LANESIM_PLUGIN(1, &reuse);
